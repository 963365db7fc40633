//! Sentences that mention tokens, marked so that each view can style the tokens in its own way.

use super::visible::push_visible_within;
use std::fmt;

/// Delimits each token. Escaped text has no control characters, so this cannot clash with it.
const QUOTE: char = '\u{1}';
const MAX_TOKEN_COLUMNS: usize = 32;

/// Text that is safe to print. It displays with tokens bare, or in backticks with `{:#}`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sentence(pub(crate) String);

impl Sentence {
    /// The parts of the sentence in order, each with a flag that says whether it is a token.
    pub fn parts(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.split(QUOTE).zip([false, true].into_iter().cycle()).filter(|(text, _)| !text.is_empty())
    }

    /// The same sentence with its control characters made visible, for one that names a user's file.
    pub(crate) fn printable(&self) -> Sentence {
        let parts = Vec::from_iter(self.0.split(QUOTE).map(super::printable));
        Sentence(parts.join(QUOTE.encode_utf8(&mut [0; 4])))
    }

    /// Adds words, which must already be safe to print.
    pub(crate) fn say(&mut self, words: &str) -> &mut Self {
        self.0.push_str(words);
        self
    }

    /// Adds any bytes as a token.
    pub(crate) fn quote(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.push(QUOTE);
        push_visible_within(&mut self.0, bytes, MAX_TOKEN_COLUMNS);
        self.0.push(QUOTE);
        self
    }

    /// Adds `left + right`, each as a token.
    pub(crate) fn quote_pair(&mut self, left: &[u8], right: &[u8]) -> &mut Self {
        self.quote(left).say(" + ").quote(right)
    }
}

/// Tokens are serialized in backticks, since JSON has no styles.
impl serde::Serialize for Sentence {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:#}"))
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(QUOTE, if f.alternate() { "`" } else { "" }))
    }
}

/// Any bytes as a token within a [`Sentence`].
pub(crate) fn quote(bytes: &[u8]) -> String {
    let mut quoted = Sentence::default();
    quoted.quote(bytes);
    quoted.0
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}
