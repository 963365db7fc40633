//! The things that a splitter or a replacement can look for.

use super::{Known, Regex, regex::Outcome};
use crate::text::{Class, class_of, visible};
use std::{fmt, ops::Range, sync::Arc};
use unicode_categories::UnicodeCategories;

/// A set of characters, each of which is a match of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CharKind {
    Whitespace,
    /// ASCII punctuation and symbols, and Unicode punctuation by BERT's old tables.
    Punctuation,
    Numeric,
}

impl CharKind {
    #[inline]
    pub fn contains(self, c: char) -> bool {
        match self {
            CharKind::Whitespace => c.is_whitespace(),
            CharKind::Punctuation if c.is_ascii() => c.is_ascii_punctuation(),
            CharKind::Punctuation => !('\u{4E00}'..='\u{9FFF}').contains(&c) && c.is_punctuation(),
            CharKind::Numeric => c.is_numeric(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Matcher {
    /// A well-known pattern, matched by a scanner of its own.
    Known(Known),
    Regex(Arc<Regex>),
    Literal(String),
    Kind(CharKind),
    WordsAndSymbols,
}

impl Matcher {
    pub fn for_each_match(&self, text: &str, mut found: impl FnMut(Range<usize>) -> Outcome) -> Outcome {
        match self {
            Matcher::Known(known) => known.scanner().pieces(text).try_for_each(found),
            Matcher::Regex(regex) => regex.for_each_match(text, found),
            Matcher::Literal(literal) => match literal.as_bytes() {
                &[byte] => memchr::memchr_iter(byte, text.as_bytes()).try_for_each(|at| found(at..at + 1)),
                _ => text.match_indices(literal.as_str()).try_for_each(|(at, _)| found(at..at + literal.len())),
            },
            Matcher::Kind(kind) => text
                .char_indices()
                .filter(|&(_, c)| kind.contains(c))
                .try_for_each(|(at, c)| found(at..at + c.len_utf8())),
            Matcher::WordsAndSymbols => {
                let mut rest = text.trim_start();
                while let Some(first) = rest.chars().next() {
                    let is_word = |c| class_of(c).has(Class::WORD);
                    let after = rest.trim_start_matches(|c: char| !c.is_whitespace() && is_word(c) == is_word(first));
                    found(text.len() - rest.len()..text.len() - after.len())?;
                    rest = after.trim_start();
                }
                Ok(())
            }
        }
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Matcher::Known(known) => write!(f, "the {} pattern", known.name()),
            Matcher::Regex(regex) => write!(f, "/{}/", visible(regex.source().as_bytes())),
            Matcher::Literal(literal) => write!(f, "`{}`", visible(literal.as_bytes())),
            Matcher::Kind(CharKind::Whitespace) => f.write_str("whitespace"),
            Matcher::Kind(CharKind::Punctuation) => f.write_str("punctuation"),
            Matcher::Kind(CharKind::Numeric) => f.write_str("digits"),
            Matcher::WordsAndSymbols => f.write_str("words and runs of symbols"),
        }
    }
}
