//! Finds the steps that belong together: those of one rank, of one word, or at one boundary.

use super::{Pair, Stepper};
use std::ops::Range;

#[doc(hidden)]
impl Stepper {
    /// The positions around `position` at which a rank is done with: the nearest before and after it.
    ///
    /// A merge can queue a better rank than its own, which then belongs to the same round. Each
    /// step that is not a merge is a round of its own.
    pub fn round_around(&self, position: usize) -> Range<usize> {
        let ends = &self.plan.timeline.round_ends;
        let merges = self.plan.timeline.merge_count();
        let end_of = |round: usize| ends.get(round).map(|&end| end as usize);
        let before = match ends.partition_point(|&end| (end as usize) < position).checked_sub(1) {
            _ if position > merges => position - 1,
            round => round.and_then(end_of).unwrap_or(0),
        };
        let after = end_of(ends.partition_point(|&end| end as usize <= position));
        before..after.unwrap_or(position.saturating_add(1)).min(self.step_count())
    }

    /// The numbers of the steps that work within `at` of the [model's text](Self::text), in no order.
    pub fn steps_within(&self, at: Range<usize>) -> impl Iterator<Item = usize> {
        let timeline = &self.plan.timeline;
        let seeds = timeline.seeds
            [timeline.seed_from(at.start)..timeline.seed_from(at.end).max(timeline.seed_from(at.start))]
            .iter();
        let rewrites = self.rewrites_within(at).map(|index| self.number_of_rewrite(index));
        seeds.skip(1).filter_map(|seed| seed.joined_at()).chain(rewrites)
    }

    /// The pairs across `offset` that were queued and never fired, each after the step that took a half of it.
    pub fn beaten_across(&self, offset: usize) -> Vec<(usize, Pair)> {
        let timeline = &self.plan.timeline;
        let seed = self.plan.timeline.seed_from(offset);
        if timeline.seeds.get(seed).is_none_or(|seed| seed.starts_piece()) {
            return Vec::new();
        }
        let beaten_by = |number| {
            let pair = self.step(number)?.cancelled.into_iter().find(|pair| pair.right.at.start == offset)?;
            Some((number, pair))
        };
        timeline.merges_beside(seed).into_iter().filter_map(beaten_by).collect()
    }

    /// The number of the first step other than a merge that reaches or covers `offset`.
    pub(crate) fn rewrite_touching(&self, offset: usize) -> Option<usize> {
        let index = self.plan.rewrites.partition_point(|rewrite| (rewrite.at.end as usize) < offset);
        (self.plan.rewrites.get(index)?.at.start as usize <= offset).then(|| self.number_of_rewrite(index))
    }

    /// The indices of the rewrites that cover any of `at`.
    pub(super) fn rewrites_within(&self, at: Range<usize>) -> Range<usize> {
        let first = self.plan.rewrites.partition_point(|rewrite| rewrite.at.end as usize <= at.start);
        first..self.plan.rewrites.partition_point(|rewrite| (rewrite.at.start as usize) < at.end).max(first)
    }

    pub(super) fn number_of_rewrite(&self, index: usize) -> usize {
        self.plan.timeline.merge_count() + index + 1
    }
}
