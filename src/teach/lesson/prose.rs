//! A page's paragraph: words, `tokens` in backticks, and {figures} in braces.

use super::{Attempt, LessonError, Scene, figure};
use crate::text::{printable, visible};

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

pub(super) fn fill(lines: &[(usize, &str)], scene: &Scene) -> Result<Vec<Phrase>, LessonError> {
    let mut phrases = Vec::new();
    for &(number, line) in lines {
        phrases.extend((!phrases.is_empty()).then(|| Phrase::Words(" ".into())));
        fill_line(line, scene, &mut phrases).map_err(LessonError::at(number))?;
    }
    Ok(phrases)
}

fn fill_line(mut rest: &str, scene: &Scene, phrases: &mut Vec<Phrase>) -> Attempt<()> {
    while let Some(at) = rest.find(['`', '{']) {
        let (words, marked) = rest.split_at(at);
        phrases.push(Phrase::Words(plain(words)));
        rest = if let Some(after) = marked.strip_prefix("{{") {
            phrases.push(Phrase::Words("{".into()));
            after
        } else if let Some(inside) = marked.strip_prefix('`') {
            let (token, after) = inside.split_once('`').ok_or("a ` is not closed on its line")?;
            phrases.push(Phrase::Token(visible(token.as_bytes())));
            after
        } else {
            figure::fill(&marked[1..], scene, phrases)?
        };
    }
    phrases.push(Phrase::Words(plain(rest)));
    Ok(())
}
