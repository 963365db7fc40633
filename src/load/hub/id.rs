//! The name of a model on the hub.

use crate::load::formats::has_known_extension;

/// `owner/name@revision`. Both parts are safe to use in a URL and in a path.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::load) struct Id<'a> {
    pub(super) repo: &'a str,
    pub(super) revision: &'a str,
}

impl<'a> Id<'a> {
    /// `None` if `name` can only be a path.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (repo, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_valid = repo.split('/').count() <= 2 && repo.split('/').chain(revision.split('/')).all(Id::is_word);
        (is_valid && !has_known_extension(repo)).then_some(Id { repo, revision })
    }

    /// Whether it names a commit, which cannot change, and not a branch or a tag.
    pub(super) fn is_pinned(&self) -> bool {
        self.revision.len() == 40 && self.revision.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    pub(super) fn is_word(word: &str) -> bool {
        !word.is_empty()
            && !word.starts_with(['.', '-'])
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    }
}
