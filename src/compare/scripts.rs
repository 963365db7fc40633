//! Shares the figures of a text out among its Unicode scripts.

use super::{
    Figures,
    figures::{Traits, count_words},
};
use crate::{pipeline::Encoding, vocab::TokenId};
use unicode_script::{Script, UnicodeScript};

/// The runs of one script in a text, each by its end. Characters that all scripts share join the
/// run before them, or else the first.
pub(super) struct ScriptRuns(Vec<(usize, Script)>);

fn own_script(c: char) -> Option<Script> {
    match c {
        '\0'..='\x7F' => c.is_ascii_alphabetic().then_some(Script::Latin),
        _ => Some(c.script()).filter(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown)),
    }
}

impl ScriptRuns {
    pub fn of(text: &str) -> Self {
        let mut runs = Vec::new();
        let mut current = None;
        for (at, script) in text.char_indices().filter_map(|(at, c)| Some((at, own_script(c)?))) {
            runs.extend(current.replace(script).filter(|&before| before != script).map(|before| (at, before)));
        }
        runs.push((text.len(), current.unwrap_or(Script::Common)));
        ScriptRuns(runs)
    }

    /// The figures of each script, in the order in which they occur. A token goes where its last byte is.
    pub fn share(
        &self,
        (text, follows_cut): (&str, bool),
        encoding: &Encoding,
        lost: &[(char, usize)],
        mut traits_of: impl FnMut(TokenId) -> Traits,
    ) -> Vec<(Script, Figures)> {
        let mut shares: Vec<(Script, Figures)> = Vec::new();
        let mut start = 0;
        let mut tokens = encoding.ids.iter().zip(&encoding.spans).peekable();
        for &(end, script) in &self.0 {
            let place = shares.iter().position(|(known, _)| *known == script).unwrap_or_else(|| {
                shares.push((script, Figures::default()));
                shares.len() - 1
            });
            let is_within_word =
                text[..start].bytes().next_back().map_or(follows_cut, |last| !last.is_ascii_whitespace());
            let figures = &mut shares[place].1;
            figures.bytes += end - start;
            figures.words += count_words(&text[start..end], is_within_word);
            while let Some((&id, _)) = tokens.next_if(|(_, span)| span.end <= end) {
                figures.add_token(traits_of(id));
            }
            start = end;
        }
        let largest = (0..shares.len()).max_by_key(|&place| shares[place].1.bytes).unwrap_or(0);
        for &(c, bytes) in lost {
            let place = shares.iter().position(|&(script, _)| Some(script) == own_script(c));
            shares[place.unwrap_or(largest)].1.lost += bytes;
        }
        shares
    }
}
