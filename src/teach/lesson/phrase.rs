//! The parts of a page's paragraph.

use crate::text::printable;

/// A stretch of a page's paragraph. Its text is safe to print, and has no line breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phrase {
    /// The author's words.
    Words(String),
    /// A token, or other text whose every character matters.
    Token(String),
    /// A number from the engine.
    Number(String),
    /// A key to press.
    Key(String),
}

impl Phrase {
    /// What to show.
    pub fn text(&self) -> &str {
        let (Phrase::Words(text) | Phrase::Token(text) | Phrase::Number(text) | Phrase::Key(text)) = self;
        text
    }
}

/// In prose any space is a space: word processors put in no-break ones unasked.
pub(super) fn plain(text: &str) -> String {
    printable(&text.replace(char::is_whitespace, " "))
}
