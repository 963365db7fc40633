//! Models on the Hugging Face hub, by way of the cache that its other clients share.

mod cache;
#[cfg(feature = "hub")]
mod client;
#[cfg(feature = "hub")]
mod download;
mod environment;
mod id;
mod wanted;
#[cfg(feature = "hub")]
mod weights;

pub use cache::cached_models;

#[cfg(feature = "hub")]
use super::Download;
use super::{Loader, Problem, Result, bearing};
use crate::{
    account::{Account, Remark, Topic},
    text::list,
};
use cache::Commit;
use environment::is_on;
pub(super) use id::Id;
use std::path::{Path, PathBuf};

/// Whether the hub may be asked for `name`. A missing file in an existing folder is a mistyped path.
pub(super) fn could_be_id(name: &str) -> bool {
    !Path::new(name).exists() && !Path::new(name).parent().is_some_and(Path::is_dir)
}

/// A folder in the cache that holds a model's files.
pub(super) struct Snapshot {
    pub folder: PathBuf,
    /// What the hub could not confirm about it.
    pub account: Account,
    /// The hub was not asked, although it could have been.
    pub is_unconfirmed: bool,
}

impl Snapshot {
    /// `unknown` lists the files that it lacks and the hub may have, and `obstacle` says why that is not settled.
    fn of(commit: &Commit, unknown: &[String], obstacle: &str) -> Snapshot {
        // A missing `modules.json` is the rule in a cache that transformers has filled.
        let is_notable = unknown.iter().any(|file| bearing::of_file(file) != [Topic::Lengths]);
        let files = list(unknown.iter().cloned(), "or");
        let why = format!("the cache does not say whether the model has {files}, since {obstacle}");
        let remark = |affects| Remark { is_notable: false, ..Remark::assumed(&why) }.affecting(affects);
        let remarks = unknown.iter().map(|file| match bearing::of_file(file.rsplit('/').next().unwrap_or(file)) {
            [] => remark(&[Topic::Ids]).in_file(file),
            topics => remark(topics).in_file(file),
        });
        let in_all = (!unknown.is_empty()).then(|| Remark { is_notable, ..remark(&[Topic::Files]) });
        let account = remarks.chain(in_all).collect();
        Snapshot { folder: commit.folder.clone(), account, is_unconfirmed: false }
    }

    fn as_cached(commit: &Commit, obstacle: &str) -> Snapshot {
        Snapshot::of(commit, &commit.unknown(), obstacle)
    }
}

/// The model's snapshot. Where the hub can be reached, it is that of the latest commit, with all its files.
pub(super) fn fetch(id: &Id<'_>, loader: &Loader<'_>) -> Result<Snapshot> {
    let cached = cache::find(id);
    let usable = cached.as_ref().filter(|cached| cached.is_usable());
    if let Some(pinned) = usable.filter(|cached| id.is_pinned() && cached.unknown().is_empty()) {
        return Ok(Snapshot::as_cached(pinned, ""));
    }
    if let Some(ban) = download_ban() {
        return usable.map(|cached| Snapshot::as_cached(cached, &ban)).ok_or_else(|| not_at_hand(&ban));
    }
    if let Some(cached) = usable.filter(|_| loader.trusts_cache) {
        let remark = Remark::assumed("the cached copy has yet to be checked against the hub");
        let account = Account::from_iter([Remark { is_notable: false, ..remark }.affecting(&[Topic::Files])]);
        return Ok(Snapshot { folder: cached.folder.clone(), account, is_unconfirmed: true });
    }

    #[cfg(feature = "hub")]
    let downloaded = download::download(id, cached.as_ref(), loader.progress.unwrap_or(&|_| {}));
    #[cfg(not(feature = "hub"))]
    let downloaded = Err(not_at_hand("this build cannot download"));
    downloaded.or_else(|problem| {
        let Some(cached) = usable else { return Err(problem) };
        let obstacle = problem.with_causes();
        let mut snapshot = Snapshot::as_cached(cached, &obstacle);
        let note = format!("the cached copy could not be checked against the hub: {obstacle}");
        snapshot.account.extend((!id.is_pinned()).then(|| Remark::assumed(note).affecting(&[Topic::Files])));
        Ok(snapshot)
    })
}

/// Adds the model's safetensors to its snapshot.
#[cfg_attr(not(feature = "hub"), expect(unused_variables, reason = "this build cannot download"))]
pub(super) fn fetch_weights(id: &Id<'_>, snapshot: &Path, loader: &Loader<'_>) -> Result<()> {
    match download_ban() {
        #[cfg(feature = "hub")]
        None => weights::download(id.repo, snapshot, loader.progress.unwrap_or(&|_| {})),
        ban => Err(Problem::Hub(ban.unwrap_or_default())),
    }
}

fn download_ban() -> Option<String> {
    let switch = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| is_on(name));
    let ban = switch.map(|switch| format!("{switch} forbids a download"));
    ban.or_else(|| (!cfg!(feature = "hub")).then(|| "this build cannot download".to_owned()))
}

fn not_at_hand(why: &str) -> Problem {
    Problem::Hub(format!("it is not a built-in, a file or a model in the Hugging Face cache, and {why}"))
}

#[cfg(test)]
mod tests {
    use super::Id;

    #[test]
    fn only_hub_ids_parse() {
        assert_eq!(Id::parse("openai-community/gpt2"), Some(Id { repo: "openai-community/gpt2", revision: "main" }));
        assert_eq!(Id::parse("t5-small@refs/pr/1"), Some(Id { repo: "t5-small", revision: "refs/pr/1" }));
        for path in ["", "./gpt2", "/gpt2", "a/b/c", "a/../b", "a/b@../c", "a/b@", "model/tokenizer.json", "a b"] {
            assert_eq!(Id::parse(path), None, "{path}");
        }
    }
}
