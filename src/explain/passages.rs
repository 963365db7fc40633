//! A long text as a series of short walks, since one walk takes nearly a hundred bytes for each byte of text.
//!
//! A walk always takes the pair with the lowest rank, wherever it is. So a merge's number in the walk of the whole text
//! can be worked out from how many merges each of the other passages makes before it would need a higher rank.

use crate::{
    Stepper, Tokenizer,
    model::{EncodeError, Role},
    pipeline::Input,
    text::floor_char,
    vocab::Rank,
};
use std::ops::Range;

const PASSAGE_LEN: usize = if cfg!(test) { 8 } else { 128 << 10 };

/// Cuts a text where that changes no id. A pair of texts is never cut.
pub(super) fn cut(tokenizer: &Tokenizer, input: Input<'_>) -> Vec<Range<usize>> {
    let mut passages = Vec::new();
    let mut start = 0;
    for from in (PASSAGE_LEN..input.text.len()).step_by(PASSAGE_LEN).filter(|_| input.pair.is_none()) {
        let end = tokenizer.find_cut(input.text, from..input.text.len().min(from + PASSAGE_LEN));
        passages.extend(end.map(|end| std::mem::replace(&mut start, end)..end));
    }
    passages.push(start..input.text.len());
    passages
}

/// The walk of part of a text, with the character before it so that no prefix is added a second time.
pub(super) struct Excerpt<'a> {
    pub input: Input<'a>,
    pub walk: Stepper,
    /// Where its input starts in the whole text.
    pub offset: usize,
    /// Where the part itself starts in the walk's text.
    pub start: usize,
}

impl<'a> Excerpt<'a> {
    pub fn of(tokenizer: &Tokenizer, whole: Input<'a>, part: Range<usize>) -> Result<Self, EncodeError> {
        let offset = floor_char(whole.text, part.start.saturating_sub(1));
        let is_all = part.len() == whole.text.len();
        let input = if is_all { whole } else { whole.options.add_special(false).input(&whole.text[offset..part.end]) };
        let walk = tokenizer.walk(input)?;
        let start = if part.start == 0 { 0 } else { walk.offset_of(Role::Text, part.start - offset) };
        Ok(Excerpt { input, walk, offset, start })
    }

    /// Its own steps up to the one with the number `last`.
    pub fn steps_to(&self, last: usize) -> Steps {
        let mut steps = Steps::default();
        let own = (1..=last).filter_map(|number| self.walk.rank_and_start(number)).filter(|&(_, at)| at >= self.start);
        for (rank, _) in own {
            match (rank, steps.merges.last_mut()) {
                (None, _) => steps.others += 1,
                (Some(rank), Some((highest, count))) if rank <= *highest => *count += 1,
                (Some(rank), last) => {
                    let count = last.map_or(0, |(_, count)| *count) + 1;
                    steps.merges.push((rank, count));
                }
            }
        }
        steps
    }
}

/// The steps of a passage, in short.
#[derive(Default)]
pub(super) struct Steps {
    /// Each rank that is higher than all before it, with the number of merges until the next such rank.
    merges: Vec<(Rank, u32)>,
    /// The steps that follow the last merge.
    others: usize,
}

impl Steps {
    fn merges_while(&self, is_earlier: impl Fn(Rank) -> bool) -> usize {
        let earlier = &self.merges[..self.merges.partition_point(|&(rank, _)| is_earlier(rank))];
        earlier.last().map_or(0, |&(_, count)| count as usize)
    }

    /// The number that the last of these steps has in the whole text, which has these passages around it.
    pub fn last_among(&self, before: &[Steps], after: &[Steps]) -> usize {
        let highest = self.merges.last().filter(|_| self.others == 0).map(|&(rank, _)| rank);
        // Of equal ranks the leftmost goes first, and the other steps go from left to right.
        let left = before.iter().map(|steps| match highest {
            Some(highest) => steps.merges_while(|rank| rank <= highest),
            None => steps.merges_while(|_| true) + steps.others,
        });
        let right = after.iter().map(|steps| steps.merges_while(|rank| highest.is_none_or(|highest| rank < highest)));
        self.merges_while(|_| true) + self.others + left.chain(right).sum::<usize>()
    }
}
