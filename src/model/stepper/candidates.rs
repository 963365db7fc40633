//! What a model without merges weighs before a step: prefixes, or competing paths.

use super::{Span, Step, StepKind, Stepper};
use crate::{
    model::{Algorithm, Edge, Lattice, LookupUnit, Symbol},
    text::char_ranges,
};
use std::ops::Range;

/// Failed prefixes longer than this many characters are not listed.
const MAX_PREFIX_CHARS: usize = 40;
/// Competing paths cover a word, or about this many bytes of a long one.
const MAX_PATH_BYTES: usize = 48;

/// One option that a model considers.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// A prefix, or a path through the word. A span without an id is not a token.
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
    pub fn candidates(&self, step: &Step, most_paths: usize) -> Vec<Candidate> {
        let piece = self.layout.piece(self.layout.piece_at(step.at.start)).at;
        match self.model.algorithm() {
            Algorithm::Bpe(_) => Vec::new(),
            Algorithm::Unigram(_) => {
                // A run of unknown text is one token, however long it is.
                let word = Some(self.short_word_at(step.at.start, MAX_PATH_BYTES))
                    .filter(|word| word.len() <= 16 * MAX_PATH_BYTES);
                word.map_or_else(Vec::new, |word| self.best_paths(&self.lattice(word), most_paths))
            }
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

    /// What the model looks up for a prefix: with `##` before it if it does not start its word.
    pub fn prefix_label(&self, prefix: &Span) -> Vec<u8> {
        let is_inside = prefix.id.is_none() && prefix.at.start > self.piece_of(prefix).at.start;
        let mark = self.model.vocab().notation().continuation.as_deref().filter(|_| is_inside);
        [mark.unwrap_or("").as_bytes(), self.label(prefix)].concat()
    }

    /// Every token that could stand within `at` of the [model's text](Self::text).
    pub fn lattice(&self, at: Range<usize>) -> Lattice {
        let pieces = (self.layout.piece_at(at.start)..=self.layout.piece_at(at.end.saturating_sub(1)))
            .filter(|_| !at.is_empty());
        let pieces = Vec::from_iter(pieces.map(|index| self.layout.piece(index)));
        Lattice::new(&self.model, &self.layout.text, at, &pieces)
    }

    /// Up to `count` paths through one of its lattices: by Unigram's score, or else from the shortest.
    pub fn best_paths(&self, lattice: &Lattice, count: usize) -> Vec<Candidate> {
        let unigram = if let Algorithm::Unigram(unigram) = self.model.algorithm() { Some(unigram) } else { None };
        let given =
            Vec::from_iter(self.final_spans_from(lattice.at.start).take_while(|span| span.at.start < lattice.at.end));
        let candidate = |path: Vec<&Edge>| {
            let mut spans = Vec::new();
            for edges in path.chunk_by(|a, b| self.layout.piece_at(a.at().start) == self.layout.piece_at(b.at().start))
            {
                let mut tokens = Vec::from_iter(edges.iter().map(|edge| edge.symbol));
                if let Some(unigram) = unigram.filter(|_| self.piece_at(edges[0].at().start).fixed.is_none()) {
                    unigram.settle(self.model.vocab(), &self.layout.text, &mut tokens).ok()?;
                }
                spans.extend(tokens.into_iter().map(|token| self.span(token)));
            }
            Some(Candidate {
                score: unigram.map(|_| path.iter().map(|edge| edge.score).sum()),
                chosen: spans == given,
                spans,
            })
        };
        lattice.best_paths(count).into_iter().filter_map(candidate).collect()
    }
}
