//! What a model without merges weighs before a step: prefixes, or competing paths.

use super::{Span, Step, StepKind, Stepper};
use crate::{
    model::{Algorithm, LookupUnit, Symbol, Unigram},
    text::char_ranges,
};
use std::ops::Range;

/// Failed prefixes longer than this many characters are not listed.
const MAX_PREFIX_CHARS: usize = 40;
/// Competing paths are followed to the end of the word, or for about this many bytes.
const MAX_PATH_BYTES: usize = 48;

/// One option that a model considers.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// A prefix, or a path to the end of the word. A span without an id is not a token.
    pub spans: Vec<Span>,
    /// The sum of a path's scores.
    pub score: Option<f64>,
    /// Whether the model takes it.
    pub chosen: bool,
}

#[doc(hidden)]
impl Stepper {
    /// The options behind a step that is not BPE's: prefixes in the order tried, or paths from
    /// the best down. For an unknown word, they are the prefixes at the place where it got stuck.
    ///
    /// # Panics
    ///
    /// It may if `step` is from another walk.
    pub fn candidates(&self, step: &Step) -> Vec<Candidate> {
        let piece = self.layout.piece(self.layout.piece_at(step.at.start)).at;
        match self.model.algorithm() {
            Algorithm::Bpe(_) => Vec::new(),
            Algorithm::Unigram(unigram) => self.competing_paths(unigram, step, piece.end),
            Algorithm::WordPiece(model) if step.kind == StepKind::Unknown => {
                let word = &self.layout.text[piece.clone()];
                if model.is_too_long(word) {
                    return Vec::new();
                }
                self.prefixes(piece.start + model.take_prefixes(word, &mut Vec::new())..piece.end, None)
            }
            Algorithm::Lookup(lookup) if lookup.unit != LookupUnit::Longest => {
                let found = step.made.first().filter(|_| step.kind == StepKind::Lookup);
                vec![self.prefix(step.at.clone(), found)]
            }
            Algorithm::WordPiece(_) | Algorithm::Lookup(_) => {
                let found = step.made.first().filter(|_| step.kind != StepKind::Unknown);
                self.prefixes(step.at.start..piece.end, found)
            }
        }
    }

    fn prefix(&self, at: Range<usize>, found: Option<&Span>) -> Candidate {
        let found = found.filter(|found| found.at == at);
        let span = found.cloned().unwrap_or_else(|| self.span(Symbol::new(at, Symbol::NO_ID)));
        Candidate { spans: vec![span], score: None, chosen: found.is_some() }
    }

    fn prefixes(&self, rest: Range<usize>, found: Option<&Span>) -> Vec<Candidate> {
        let ends = char_ranges(&self.layout.text[rest.clone()]).map(|range| rest.start + range.end);
        let tried = ends.skip_while(|&end| found.is_some_and(|found| end < found.at.end)).take(MAX_PREFIX_CHARS);
        let mut candidates: Vec<_> = tried.map(|end| self.prefix(rest.start..end, found)).collect();
        candidates.reverse();
        candidates
    }

    /// The best path passes through both ends of the window, so it is also the best within it.
    fn competing_paths(&self, unigram: &Unigram, step: &Step, piece_end: usize) -> Vec<Candidate> {
        let vocab = self.model.vocab();
        let text = &self.layout.text;
        let start = step.at.start;
        let marker = vocab.notation().space_marker.unwrap_or(' ').to_string();
        let in_window = |span: &Span| {
            span.at.end <= piece_end
                && span.at.end - start <= MAX_PATH_BYTES
                && !text[span.at.start..].starts_with(marker.as_bytes())
        };
        let end =
            self.final_spans_from(step.at.end).take_while(in_window).last().map_or(step.at.end, |last| last.at.end);
        let window = &text[start..end];
        let Some(first_char) = char_ranges(window).next().filter(|_| window.len() <= 16 * MAX_PATH_BYTES) else {
            return Vec::new();
        };

        let mut paths = Vec::new();
        unigram.for_each_edge(window, first_char.len(), |len, id| {
            let mut rest = Vec::new();
            unigram.best_path(vocab, &window[len..], &mut rest);
            let path: Vec<_> =
                [Symbol::new(0..len, id)].into_iter().chain(rest.iter().map(|token| token.shifted(len))).collect();
            paths.push(Candidate {
                score: Some(path.iter().map(|token| unigram.score(vocab, token.id)).sum()),
                spans: path.iter().map(|token| self.span(token.shifted(start))).collect(),
                chosen: if step.kind == StepKind::BestPath { len == step.at.len() } else { id == Symbol::NO_ID },
            });
        });
        paths.sort_by(|a, b| b.chosen.cmp(&a.chosen).then(b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0))));
        paths
    }
}
