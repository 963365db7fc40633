//! Models on the Hugging Face hub, by way of the cache that its other clients share.

mod cache;
#[cfg(feature = "hub")]
mod client;
#[cfg(feature = "hub")]
mod download;

pub use cache::cached_models;

use super::{
    Problem, Result, config,
    folder::best_file,
    formats::{FORMATS, has_known_extension},
};
use crate::text::list;
use std::{env, path::PathBuf};

/// How far the download of one file has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes received.
    pub received: u64,
    /// The bytes expected, if the server said.
    pub total: Option<u64>,
}

/// `owner/name@revision`. Both parts are safe to use in a URL and in a path.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Id<'a> {
    repo: &'a str,
    revision: &'a str,
}

impl<'a> Id<'a> {
    /// `None` if `name` can only be a path.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (repo, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_valid = repo.split('/').count() <= 2 && repo.split('/').chain(revision.split('/')).all(Id::is_word);
        (is_valid && !has_known_extension(repo)).then_some(Id { repo, revision })
    }

    fn is_word(word: &str) -> bool {
        !word.is_empty()
            && !word.starts_with(['.', '-'])
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    }
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    setting(name).is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()))
}

/// Goes through the files that a folder would use. `has` says whether the model has one.
fn for_each_wanted<E>(mut has: impl FnMut(&'static str) -> Result<bool, E>) -> Result<(), E> {
    for files in FORMATS.iter().flat_map(|format| format.hub_names) {
        if has(files[0])? {
            files[1..].iter().try_for_each(|file| has(file).map(drop))?;
            break;
        }
    }
    config::FILES.into_iter().try_for_each(|file| has(file).map(drop))
}

/// A folder in the cache that holds a model's tokenizer.
pub(super) struct Snapshot {
    pub folder: PathBuf,
    /// The files that it lacks and the hub may have.
    pub unknown: Vec<String>,
    /// Why the hub could not settle that.
    pub obstacle: String,
}

impl Snapshot {
    pub fn note(&self) -> Option<String> {
        let files = list(self.unknown.iter().cloned(), "or");
        (!files.is_empty()).then(|| {
            format!(
                "the cache does not say whether the model has {files}, so the ids may differ from its own ({})",
                self.obstacle
            )
        })
    }
}

/// The model's snapshot, with whatever it lacks downloaded first.
pub(super) fn fetch(id: &Id<'_>, progress: &dyn Fn(Download<'_>)) -> Result<Snapshot> {
    let cached = cache::find(id);
    let usable = cached.as_ref().filter(|cached| matches!(best_file(&cached.folder), Ok(Some(_))));
    let as_cached = |cached: &cache::Commit, obstacle| Snapshot {
        folder: cached.folder.clone(),
        unknown: cached.unknown(),
        obstacle,
    };
    if let Some(complete) = usable.filter(|cached| cached.unknown().is_empty()) {
        return Ok(as_cached(complete, String::new()));
    }
    let obstacle = match ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| is_on(name)) {
        Some(switch) => format!("{switch} forbids a download"),
        #[cfg(feature = "hub")]
        None => match download::download(id, cached.as_ref(), usable.is_some(), progress) {
            Ok(commit) => return Ok(as_cached(&commit, String::new())),
            Err(problem) if usable.is_none() => return Err(problem),
            Err(Problem::Within { problem, .. }) => problem.to_string(),
            Err(problem) => problem.to_string(),
        },
        #[cfg(not(feature = "hub"))]
        None => {
            let _ = progress;
            "this build cannot download".to_owned()
        }
    };
    usable.map(|cached| as_cached(cached, obstacle.clone())).ok_or_else(|| not_at_hand(&obstacle))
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
