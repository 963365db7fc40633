//! The words and characters of a walk's text.

use super::{Pair, Span, Stepper, Take};
use crate::{model::Symbol, text::starts_char};
use std::ops::Range;

#[doc(hidden)]
impl Stepper {
    /// The word around `span` in the [model's text](Self::text): its piece, or the part of that
    /// between two spaces at which tokens start. Those are looked for within `reach` tokens.
    pub fn word_of(&self, span: &Span, reach: usize) -> Range<usize> {
        let piece = self.piece_of(span).at;
        let starts_word = |at: usize| self.has_blank_at(at);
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

    fn has_blank_at(&self, offset: usize) -> bool {
        let marker = self.model.vocab().notation().space_marker.unwrap_or(' ');
        let rest = &self.layout.text[offset..];
        rest.starts_with(marker.encode_utf8(&mut [0; 4]).as_bytes()) || rest.starts_with(b"\n")
    }

    pub(crate) fn starts_word(&self, span: &Span) -> bool {
        self.has_blank_at(span.at.start) || self.layout.start_of(span.piece) == span.at.start
    }

    /// A new walk of just the word around `span`, which takes the steps that it takes in this one.
    /// Sources still point into the whole text. `None` if the word is longer than `max_len` bytes.
    pub fn word_around(&self, span: &Span, max_len: usize) -> Option<Stepper> {
        let ranges = [self.word_of(span, max_len), self.piece_of(span).at];
        // Dropout draws for a whole piece.
        let ranges = ranges.into_iter().skip(usize::from(self.model.steering().dropout.is_some()));
        ranges.filter(|range| range.len() <= max_len).find_map(|range| {
            let walk = Self::from_layout(
                self.model.clone(),
                self.layout.slice(range.clone()),
                &self.takes_within(range.clone()),
            )
            .ok()?;
            let walk = Stepper { offset_in_whole: range.start, ..walk };
            let expected = self.final_spans_from(range.start).take_while(|span| span.at.start < range.end);
            walk.final_ids().eq(expected.filter_map(|span| span.id)).then_some(walk)
        })
    }

    /// For the walk of one word, where its text starts in that of the whole walk.
    pub fn offset_in_whole(&self) -> usize {
        self.offset_in_whole
    }

    /// The merges that were taken out of turn within `word`, as a walk of only that word counts them.
    fn takes_within(&self, word: Range<usize>) -> Vec<Take> {
        let in_word = |&number: &usize| {
            let pair = self.step(number)?.pair().filter(|pair| word.contains(&pair.left.at.start))?;
            let step = self.steps_within(word.clone()).filter(|&other| other <= number).count();
            Some(Take { step, at: pair.right.at.start - word.start, id: pair.merged.id? })
        };
        self.plan.timeline.taken.iter().filter_map(in_word).collect()
    }

    /// The take that makes `pair` the next merge of `shown`, which is this walk or that of [one of its words](Self::word_around).
    pub fn take_for(&self, shown: &Stepper, pair: &Pair) -> Option<Take> {
        let at = shown.offset_in_whole + pair.right.at.start;
        let made = if shown.text().len() == self.text().len() {
            shown.position()
        } else {
            let mut numbers =
                Vec::from_iter(self.steps_within(shown.offset_in_whole..shown.offset_in_whole + shown.text().len()));
            numbers.sort_unstable();
            numbers.into_iter().take(shown.position()).next_back().unwrap_or(0)
        };
        Some(Take { step: made + 1, at, id: pair.merged.id? })
    }

    /// The word at `offset`, or if that has more than `max_len` bytes, about that much of it in whole final tokens.
    pub fn short_word_at(&self, offset: usize, max_len: usize) -> Range<usize> {
        let Some(token) = self.final_spans_from(offset).next() else { return 0..0 };
        let word = self.word_of(&token, max_len);
        if word.len() <= max_len {
            return word;
        }
        let block = word.start + token.at.start.saturating_sub(word.start) / max_len * max_len;
        let edge_from = |offset: usize| {
            let next = self.final_spans_from(offset).find(|span| span.at.start >= offset);
            next.map_or(word.end, |span| span.at.start.min(word.end))
        };
        edge_from(block)..edge_from(block + max_len)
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
