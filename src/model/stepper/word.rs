//! The words and characters of a walk's text.

use super::{Span, Stepper};
use crate::{model::Symbol, text::starts_char};
use std::ops::Range;

#[doc(hidden)]
impl Stepper {
    /// The word around `span` in the [model's text](Self::text): its piece, or the part of that
    /// between two spaces at which tokens start. Those are looked for within `reach` tokens.
    pub fn word_of(&self, span: &Span, reach: usize) -> Range<usize> {
        let piece = self.piece_of(span).at;
        let marker = self.model.vocab().notation().space_marker.unwrap_or(' ').to_string();
        let starts_word =
            |at: usize| self.layout.text[at..].starts_with(marker.as_bytes()) || self.layout.text[at] == b'\n';
        // No merge crosses the edge of a final token, so the text beyond one cannot matter.
        let finals = &self.plan.finals;
        let (before, after) = finals.split_at(finals.partition_point(|token| token.start as usize <= span.at.start));
        let starts = |tokens: &mut dyn Iterator<Item = &Symbol>| {
            tokens
                .take(reach)
                .map(|token| token.start as usize)
                .take_while(|at| piece.contains(at))
                .find(|&at| starts_word(at))
        };
        starts(&mut before.iter().rev()).unwrap_or(piece.start)..starts(&mut after.iter()).unwrap_or(piece.end)
    }

    /// A new walk of just the word around `span`, which takes the steps that it takes in this one.
    /// Sources still point into the whole text. `None` if the word is longer than `max_len` bytes.
    pub fn word_around(&self, span: &Span, max_len: usize) -> Option<Stepper> {
        let ranges = [self.word_of(span, max_len), self.piece_of(span).at];
        ranges.into_iter().filter(|range| range.len() <= max_len).find_map(|range| {
            let walk = Self::from_layout(self.model.clone(), self.layout.slice(range.clone())).ok()?;
            let expected = self.final_spans_from(range.start).take_while(|span| span.at.start < range.end);
            walk.final_ids().eq(expected.filter_map(|span| span.id)).then_some(walk)
        })
    }

    /// The character that `offset` lies inside of, if it does not lie between two.
    pub fn character_cut_at(&self, offset: usize) -> Option<Range<usize>> {
        let is_edge = |&at: &usize| self.layout.text.get(at).is_none_or(|&byte| starts_char(byte));
        let character = (0..=offset).rev().find(is_edge)?..(offset..).find(is_edge)?;
        Some(character).filter(|character| !character.is_empty())
    }

    /// The characters of which `at` holds only a part: none, one, or one at each end.
    pub fn characters_cut_by(&self, at: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let first = self.character_cut_at(at.start);
        let last = self.character_cut_at(at.end);
        first.clone().into_iter().chain(last.filter(|last| Some(last) != first.as_ref()))
    }
}
