//! Models on the Hugging Face hub, by way of the cache that its other clients share.

mod cache;
#[cfg(feature = "hub")]
mod download;

pub use cache::cached_models;

use super::{Problem, Result, formats::has_known_extension};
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
        let is_word = |word: &str| {
            !word.is_empty()
                && !word.starts_with(['.', '-'])
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_valid = repo.split('/').count() <= 2 && repo.split('/').chain(revision.split('/')).all(is_word);
        (is_valid && !has_known_extension(repo)).then_some(Id { repo, revision })
    }
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A folder that holds the model's tokenizer, downloading it first if need be.
pub(super) fn fetch(id: &Id<'_>, progress: &dyn Fn(Download<'_>)) -> Result<PathBuf> {
    if let Some(folder) = cache::find(id) {
        return Ok(folder);
    }
    let is_offline = setting("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()));
    if is_offline {
        return Err(not_at_hand("HF_HUB_OFFLINE forbids a download"));
    }
    #[cfg(feature = "hub")]
    return download::download(id, progress);
    #[cfg(not(feature = "hub"))]
    {
        let _ = progress;
        Err(not_at_hand("this build cannot download"))
    }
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
