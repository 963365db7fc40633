//! The tokens of a text that is being edited, redone only around each edit.

use super::{Chunk, Options, Tokenizer};
use crate::{
    model::{EncodeError, Role, Stepper},
    vocab::TokenId,
};
use std::ops::Range;

/// An edit is handled on the spot only if the text to redo is no longer than this.
const MAX_REDONE_LEN: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Placed {
    id: TokenId,
    start: u32,
    end: u32,
}

/// The final tokens of one text, without a template.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveEncoding(Vec<Placed>);

impl LiveEncoding {
    pub fn new(tokenizer: &Tokenizer, options: Options, text: &str) -> Result<Self, EncodeError> {
        Self::part(tokenizer, options, text, 0..text.len()).map(LiveEncoding)
    }

    /// The final tokens of a walk, for the text that plays `role` in it.
    pub fn of_walk(walk: &Stepper, role: Role) -> Self {
        let own = walk.final_spans_from(0).filter(|span| walk.piece_of(span).role == role);
        let placed = own.filter_map(|span| {
            Some(Placed { id: span.id?, start: span.source.start as u32, end: span.source.end as u32 })
        });
        LiveEncoding(placed.collect())
    }

    fn part(
        tokenizer: &Tokenizer,
        options: Options,
        text: &str,
        range: Range<usize>,
    ) -> Result<Vec<Placed>, EncodeError> {
        let offset = u32::try_from(text.len()).map(|_| range.start as u32).map_err(|_| EncodeError::TooLong)?;
        let encoding = tokenizer.encoder().encode_chunk_with_spans(Chunk::new(text, range), options)?;
        let place = |(id, span): (TokenId, Range<usize>)| Placed {
            id,
            start: offset + span.start as u32,
            end: offset + span.end as u32,
        };
        Ok(encoding.ids.into_iter().zip(encoding.spans).map(place).collect())
    }

    /// Follows an edit that replaced `old` with `new_len` bytes, giving `text`.
    ///
    /// Returns false if that would take long, or fails. The tokens are then only moved along with
    /// the text, which is near enough to draw until a [`new`](Self::new) encoding is ready.
    pub fn follow_edit(
        &mut self,
        tokenizer: &Tokenizer,
        options: Options,
        text: &str,
        old: Range<usize>,
        new_len: usize,
    ) -> bool {
        let new_end = old.start + new_len;
        let redone = around(tokenizer, text, old.start..new_end);
        let tokens = redone.clone().and_then(|range| Self::part(tokenizer, options, text, range).ok());
        let is_exact = tokens.is_some();
        let range = redone.filter(|_| is_exact).unwrap_or(old.start..new_end);

        let first = self.0.partition_point(|token| (token.start as usize) < range.start);
        let old_end = range.end - new_end + old.end;
        let last = if range.end == text.len() {
            self.0.len()
        } else {
            self.0.partition_point(|token| (token.start as usize) < old_end)
        };
        let shift = (new_end as u32).wrapping_sub(old.end as u32);
        for token in &mut self.0[last..] {
            token.start = token.start.wrapping_add(shift);
            token.end = token.end.wrapping_add(shift);
        }
        self.0.splice(first..last, tokens.unwrap_or_default());
        is_exact
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The id and span of each token from the one at `index` on.
    pub fn tokens_from(&self, index: usize) -> impl Iterator<Item = (TokenId, Range<usize>)> {
        self.0.get(index..).unwrap_or_default().iter().map(|token| (token.id, token.start as usize..token.end as usize))
    }

    /// The index of the first token that ends after byte `at`.
    pub fn index_from(&self, at: usize) -> usize {
        self.0.partition_point(|token| token.end as usize <= at)
    }

    /// The index of the first token that covers any of `range`.
    pub fn index_in(&self, range: Range<usize>) -> Option<usize> {
        let index = self.index_from(range.start);
        self.0.get(index).filter(|token| (token.start as usize) < range.end).map(|_| index)
    }
}

/// The nearest cuts around an edit that are too far from it to have been affected.
fn around(tokenizer: &Tokenizer, text: &str, edit: Range<usize>) -> Option<Range<usize>> {
    let margin = tokenizer.cut_margin() + 4;
    let reach = MAX_REDONE_LEN / 2;
    let before = edit.start.saturating_sub(margin);
    let after = edit.end + margin;
    let start = tokenizer.find_cut(text, (before.saturating_sub(reach)..before).rev()).unwrap_or(0);
    let end = tokenizer.find_cut(text, after..text.len().min(after + reach)).unwrap_or(text.len());
    (end - start <= MAX_REDONE_LEN).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        testing::{awkward_text, seeded},
        text::floor_char,
    };
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn following_edits_equals_a_full_encode(
            name in prop::sample::select(&["gpt2", "cl100k", "o200k", "tiny"][..]),
            parts in vec(prop_oneof![4 => awkward_text().boxed(), 1 => "<\\|endoftext\\|>|\\[SEP\\]".boxed()], 30),
            edits in vec((0..1000_usize, 0..20_usize, awkward_text()), 6),
        ) {
            let tokenizer = crate::load::open(name).unwrap();
            let options = Options::default();
            let mut text = parts.concat();
            let mut live = LiveEncoding::new(&tokenizer, options, &text).unwrap();
            for (at, len, insertion) in edits {
                let old = floor_char(&text, at)..floor_char(&text, at + len);
                text.replace_range(old.clone(), &insertion);
                prop_assert!(live.follow_edit(&tokenizer, options, &text, old, insertion.len()));
                prop_assert_eq!(&live, &LiveEncoding::new(&tokenizer, options, &text).unwrap());
            }
        }
    }

    #[test]
    fn a_long_text_is_redone_only_near_the_edit_if_it_can_be_cut() {
        let tokenizer = crate::load::open("cl100k").unwrap();
        let options = Options::default();
        for (unit, can_be_cut) in [("word ", true), ("words", false)] {
            let mut text = unit.repeat(20_000);
            let mut live = LiveEncoding::new(&tokenizer, options, &text).unwrap();
            text.insert(50_000, 'x');
            assert_eq!(live.follow_edit(&tokenizer, options, &text, 50_000..50_000, 1), can_be_cut);
        }
    }
}
