//! The standard cache: `models--owner--name/refs/<revision>` names a folder under `snapshots`,
//! and an empty file under `.no_exist` records that a commit lacks it.

use super::{
    environment::setting,
    id::Id,
    wanted::{Repository, ask_for_all},
};
use crate::load::{Result, folder::best_file};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

pub(super) fn home() -> Option<PathBuf> {
    let user_cache = || setting("XDG_CACHE_HOME").map(expand).or_else(|| Some(env::home_dir()?.join(".cache")));
    setting("HF_HOME").map(expand).or_else(|| Some(user_cache()?.join("huggingface")))
}

fn root() -> Option<PathBuf> {
    setting("HF_HUB_CACHE")
        .or_else(|| setting("HUGGINGFACE_HUB_CACHE"))
        .map(expand)
        .or_else(|| Some(home()?.join("hub")))
}

/// Replaces `~` and variables, as huggingface_hub does. A variable that is not set stays as it is written.
pub(super) fn expand(path: String) -> PathBuf {
    let home = || env::home_dir()?.into_os_string().into_string().ok();
    shellexpand::full_with_context_no_errors(&path, home, |name| env::var(name).ok()).as_ref().into()
}

pub(super) fn repo_folder(id: &Id<'_>) -> Option<PathBuf> {
    Some(root()?.join(format!("models--{}", id.repo.replace('/', "--"))))
}

/// What the cache holds of one commit.
pub(super) struct Commit {
    /// Its hash, or the revision's name if the server gave none.
    #[cfg_attr(not(feature = "hub"), allow(dead_code))]
    pub name: String,
    pub folder: PathBuf,
    pub absences: PathBuf,
}

impl Commit {
    pub fn new(repo: &Path, name: &str) -> Self {
        Commit {
            name: name.to_owned(),
            folder: repo.join("snapshots").join(name),
            absences: repo.join(".no_exist").join(name),
        }
    }

    /// Whether the commit has this file, if the cache knows.
    pub fn has(&self, file: &str) -> Option<bool> {
        let is_present = self.folder.join(file).is_file();
        (is_present || self.absences.join(file).exists()).then_some(is_present)
    }

    /// The wanted files of which the cache knows nothing.
    pub fn unknown(&self) -> Vec<String> {
        let mut survey = CachedFiles { commit: self, unknown: Vec::new() };
        ask_for_all(&mut survey).ok();
        survey.unknown
    }

    /// Whether it has a tokenizer, or names a base model that may have one.
    pub fn is_usable(&self) -> bool {
        matches!(best_file(&self.folder), Ok(Some(_)))
            || matches!(ask_for_all(&mut CachedFiles { commit: self, unknown: Vec::new() }), Ok(Some(_)))
    }
}

struct CachedFiles<'c> {
    commit: &'c Commit,
    unknown: Vec<String>,
}

impl Repository for CachedFiles<'_> {
    fn has(&mut self, file: &str) -> Result<bool> {
        let known = self.commit.has(file);
        self.unknown.extend(known.is_none().then(|| file.to_owned()));
        Ok(known == Some(true))
    }

    fn contents(&self, file: &str) -> Option<Vec<u8>> {
        fs::read(self.commit.folder.join(file)).ok()
    }
}

pub(super) fn find(id: &Id<'_>) -> Option<Commit> {
    let repo = repo_folder(id)?;
    let hash = fs::read_to_string(repo.join("refs").join(id.revision)).ok();
    let names = hash.as_deref().map(str::trim).filter(|hash| is_hash(hash)).into_iter().chain([id.revision]);
    names.map(|name| Commit::new(&repo, name)).find(|commit| commit.folder.is_dir())
}

pub(super) fn is_hash(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The hub ids whose tokenizers are in the Hugging Face cache, sorted.
pub fn cached_models() -> Vec<String> {
    let folders = root().and_then(|root| fs::read_dir(root).ok()).into_iter().flatten().flatten();
    let names = folders
        .filter_map(|folder| Some(folder.file_name().to_str()?.strip_prefix("models--")?.replacen("--", "/", 1)));
    let is_usable = |name: &String| Id::parse(name).and_then(|id| find(&id)).is_some_and(|commit| commit.is_usable());
    let mut names: Vec<_> = names.filter(is_usable).collect();
    names.sort();
    names
}
