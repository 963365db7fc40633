//! A page's paragraph: words, `tokens` in backticks, and {figures} in braces.

use super::{
    Scene,
    error::{Attempt, LessonError},
    figure,
    phrase::{Phrase, plain},
};
use crate::text::visible;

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
