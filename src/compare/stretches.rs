//! The differences between tokenizations, grouped by their text and ranked by what they cost.

use crate::text::{counted, visible_within};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, ops::Range};

/// In a corpus, past twice this many stretches, the cheaper half is forgotten.
const KEPT: usize = 4096;
/// A longer one is not going to occur again.
const MAX_KEPT_LEN: usize = 1024;

/// A text that the tokenizers cut differently, with all its occurrences.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Stretch {
    pub text: String,
    /// How often it is a difference.
    pub count: usize,
    /// The tokens that those take in all, under each tokenizer.
    pub tokens: Vec<usize>,
    /// The byte at which it first occurs, unless it is from a corpus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<usize>,
    /// If it starts a line, the blanks there. The last of them may go with the word, and so be no difference.
    #[serde(skip)]
    indentation: usize,
}

impl Stretch {
    /// The most tokens that a tokenizer takes, less the fewest. One that drops the text is left out.
    pub fn extra(&self) -> usize {
        spread(self.tokens.iter().copied().filter(|&tokens| tokens > 0))
    }

    /// Whether the text of a difference is an occurrence of it.
    pub fn is_in(&self, difference: &str) -> bool {
        parts_of(difference).map_or(difference == self.text, |parts| parts.contains(&&*self.text))
    }

    /// Its text made visible within `columns`, with a run of blanks at its start put in words.
    pub fn describe(&self, columns: usize) -> String {
        let names = [(' ', "space"), ('\t', "tab"), ('\n', "newline")];
        let Some((blank, name)) = names.into_iter().find(|&(blank, _)| self.text.starts_with(blank)) else {
            return visible_within(self.text.as_bytes(), columns);
        };
        let rest = self.text.trim_start_matches(blank);
        let len = self.text.len() - rest.len();
        let run = counted(self.text.len() - rest.len(), name);
        match (len, rest) {
            (2.., "") if self.indentation > 0 && columns >= 24 => {
                format!("{} of indentation", counted(self.indentation, name))
            }
            (2.., "") if self.indentation > 0 => format!("{}-{name} indent", self.indentation),
            (2.., "") => run,
            (4.., _) => {
                format!("{run}, {}", visible_within(rest.as_bytes(), columns.saturating_sub(run.len() + 2).max(1)))
            }
            _ => visible_within(self.text.as_bytes(), columns),
        }
    }
}

/// Indentation and the word after it. They are one difference where only some rows join the last blank
/// to the word, and are ranked apart, or else the indentation would be scattered over all words.
fn parts_of(difference: &str) -> Option<[&str; 2]> {
    let word = difference.trim_start_matches([' ', '\t']);
    let blanks = &difference[..difference.len() - word.len()];
    (blanks.len() > 1 && !word.is_empty()).then_some([blanks, word])
}

/// The length of the run of spaces or of tabs that starts a line at `at`.
fn indentation_at(text: &str, at: usize) -> usize {
    let (before, line) = text.as_bytes().split_at(at);
    let blank = line.first().filter(|blank| b" \t".contains(blank) && before.last().is_none_or(|&last| last == b'\n'));
    line.iter().take_while(|&byte| Some(byte) == blank).count()
}

/// The most of some counts less the least.
#[doc(hidden)]
pub fn spread(counts: impl Iterator<Item = usize> + Clone) -> usize {
    counts.clone().max().unwrap_or(0) - counts.min().unwrap_or(0)
}

/// Each of `differences` with its tokens in each of `rows`.
#[doc(hidden)]
pub fn tokens_within<'a>(
    differences: &'a [Range<usize>],
    rows: &'a [Vec<Range<usize>>],
) -> impl Iterator<Item = (&'a Range<usize>, Vec<usize>)> {
    let mut rest = Vec::from_iter(rows.iter().map(Vec::as_slice));
    differences.iter().map(move |range| {
        let count = |spans: &mut &[Range<usize>]| {
            let before = spans.iter().take_while(|span| span.start < range.start).count();
            let within = spans[before..].iter().take_while(|span| span.start < range.end).count();
            *spans = &spans[before + within..];
            within
        };
        (range, rest.iter_mut().map(count).collect())
    })
}

/// The `limit` stretches with the most [extra](Stretch::extra) tokens, among the `differences` of `rows`.
pub fn costliest(text: &str, rows: &[Vec<Range<usize>>], differences: &[Range<usize>], limit: usize) -> Vec<Stretch> {
    Stretches::of(text, rows, differences).costliest(limit)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stretches(FxHashMap<String, Stretch>);

impl Stretches {
    pub fn of(text: &str, rows: &[Vec<Range<usize>>], differences: &[Range<usize>]) -> Self {
        let mut found = Stretches::default();
        for (range, tokens) in tokens_within(differences, rows) {
            let indentation = indentation_at(text, range.start);
            let at = Some(range.start);
            let Some([blanks, word]) = parts_of(&text[range.clone()]) else {
                found.add(Stretch { text: text[range.clone()].to_owned(), count: 1, tokens, at, indentation });
                continue;
            };
            let word_at = range.start + blanks.len();
            let in_blanks = Vec::from_iter(rows.iter().map(|spans| {
                let spans = &spans[spans.partition_point(|span| span.start < range.start)..];
                spans.iter().take_while(|span| span.end <= word_at).count()
            }));
            let in_word =
                Vec::from_iter(tokens.iter().zip(&in_blanks).map(|(all, blanks)| all.saturating_sub(*blanks)));
            found.add(Stretch { text: blanks.to_owned(), count: 1, tokens: in_blanks, at, indentation });
            if spread(in_word.iter().copied()) > 0 {
                found.add(Stretch {
                    text: word.to_owned(),
                    count: 1,
                    tokens: in_word,
                    at: Some(word_at),
                    indentation: 0,
                });
            }
        }
        found
    }

    fn add(&mut self, more: Stretch) {
        let Some(known) = self.0.get_mut(&more.text) else {
            self.0.insert(more.text.clone(), more);
            return;
        };
        known.count += more.count;
        known.tokens.iter_mut().zip(more.tokens).for_each(|(sum, tokens)| *sum += tokens);
    }

    /// Takes in those of another part of a corpus, in bounded memory.
    pub fn absorb(&mut self, other: Stretches) {
        let short = other.0.into_values().filter(|stretch| stretch.text.len() <= MAX_KEPT_LEN);
        short.for_each(|stretch| self.add(Stretch { at: None, ..stretch }));
        if self.0.len() > 2 * KEPT {
            for stretch in std::mem::take(self).costliest(KEPT) {
                self.add(stretch);
            }
        }
    }

    pub fn costliest(self, limit: usize) -> Vec<Stretch> {
        let mut all: Vec<_> = self.0.into_values().collect();
        let cost = |stretch: &Stretch| Reverse((stretch.extra(), stretch.count));
        all.sort_unstable_by(|a, b| (cost(a), a.at, &a.text).cmp(&(cost(b), b.at, &b.text)));
        all.truncate(limit);
        all
    }
}
