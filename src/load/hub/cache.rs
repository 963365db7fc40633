//! The standard cache: `models--owner--name/refs/<revision>` names a folder under `snapshots`.

use super::{Id, setting};
use crate::load::folder::best_file;
use std::{env, fs, path::PathBuf};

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

fn expand(path: String) -> PathBuf {
    path.strip_prefix("~/").zip(env::home_dir()).map_or_else(|| PathBuf::from(&path), |(rest, home)| home.join(rest))
}

pub(super) fn repo_folder(id: &Id<'_>) -> Option<PathBuf> {
    Some(root()?.join(format!("models--{}", id.repo.replace('/', "--"))))
}

/// The cached snapshot of `id`, if it holds a tokenizer.
pub(super) fn find(id: &Id<'_>) -> Option<PathBuf> {
    let repo = repo_folder(id)?;
    let commit = fs::read_to_string(repo.join("refs").join(id.revision)).ok();
    let snapshots =
        commit.as_deref().map(str::trim).into_iter().chain([id.revision]).map(|name| repo.join("snapshots").join(name));
    snapshots.into_iter().find(|snapshot| matches!(best_file(snapshot), Ok(Some(_))))
}

/// The hub ids whose tokenizers are in the Hugging Face cache, sorted.
pub fn cached_models() -> Vec<String> {
    let folders = root().and_then(|root| fs::read_dir(root).ok()).into_iter().flatten().flatten();
    let names = folders
        .filter_map(|folder| Some(folder.file_name().to_str()?.strip_prefix("models--")?.replacen("--", "/", 1)));
    let mut names: Vec<_> = names.filter(|name| Id::parse(name).and_then(|id| find(&id)).is_some()).collect();
    names.sort();
    names
}
