//! The groups that a vocabulary's tokens fall into, by kind and by script.

use crate::vocab::{Token, TokenId, TokenKind, Vocab};
use std::{cmp::Reverse, collections::BTreeMap};
use unicode_script::{Script, UnicodeScript};

/// The tokens of one kind, or with characters of one script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facet {
    /// `kind` or `script`.
    pub family: &'static str,
    /// Such as `special` or `Cyrillic`.
    pub name: &'static str,
    /// Its tokens, by id. One with letters of two scripts is in both.
    pub ids: Vec<TokenId>,
}

impl Facet {
    /// The facets that `vocab` has tokens for: kinds and then scripts, each from the largest down.
    pub fn all(vocab: &Vocab) -> Vec<Facet> {
        let mut groups = BTreeMap::<_, Vec<TokenId>>::new();
        for token in vocab.tokens() {
            let scripts = scripts_of(token).into_iter().map(|name| ("script", name));
            for key in scripts.chain([("kind", token.kind().name())]) {
                groups.entry(key).or_default().push(token.id());
            }
        }
        let mut facets: Vec<_> = groups.into_iter().map(|((family, name), ids)| Facet { family, name, ids }).collect();
        facets.sort_by_key(|facet| (facet.family, Reverse(facet.ids.len())));
        facets
    }
}

/// Control tokens stand for no text, and so have no script.
pub(crate) fn scripts_of(token: Token<'_>) -> Vec<&'static str> {
    if matches!(token.kind(), TokenKind::Special | TokenKind::Unknown | TokenKind::Unused) {
        return Vec::new();
    }
    let bytes = token.text();
    let characters = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let scripts = characters().map(|c| c.script());
    let mut names: Vec<_> =
        scripts.filter(|script| !matches!(script, Script::Common | Script::Inherited)).map(Script::full_name).collect();
    names.sort_unstable();
    names.dedup();
    if token.is_partial_character() {
        names.push("part of a character");
    } else if names.is_empty() {
        names.push(match () {
            () if characters().any(char::is_numeric) => "digits",
            () if characters().all(char::is_whitespace) => "whitespace",
            () => "symbols",
        });
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_tokens_by_kind_and_script() {
        let tokenizer = crate::load::open("cl100k").unwrap();
        let facets = Facet::all(tokenizer.vocab());
        let names_of = |text: &str| {
            let [id] = tokenizer.encode(text).unwrap()[..] else { panic!("`{text}` is not one token") };
            facets.iter().filter(|facet| facet.ids.contains(&id)).map(|facet| facet.name).collect::<Vec<_>>()
        };
        assert_eq!(names_of(" the"), ["ordinary", "Latin"]);
        assert_eq!(names_of("中"), ["ordinary", "Han"]);
        assert_eq!(names_of("123"), ["ordinary", "digits"]);
        assert_eq!(names_of("\n\n"), ["ordinary", "whitespace"]);
        assert_eq!(names_of("<|endoftext|>"), ["special"]);
    }
}
