//! Finds the steps that belong together: those of one rank, of one word, or at one boundary.

use super::{Pair, Span, Stepper, plan::Rewrite};
use crate::vocab::TokenId;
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

    /// The same numbers in order, each with the bytes of the original text that its step works on.
    pub(crate) fn step_sources_within(&self, at: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let timeline = &self.plan.timeline;
        let mut numbers = Vec::from_iter(self.steps_within(at));
        numbers.sort_unstable();
        numbers.into_iter().map(move |number| {
            let at = match timeline.merge(number) {
                Some(merge) => merge.result.range(),
                None => {
                    let at = &self.plan.rewrites[number - timeline.merge_count() - 1].at;
                    at.start as usize..at.end as usize
                }
            };
            (number, self.layout.source(at))
        })
    }

    /// The two spans that meet at `offset` after `position` merges, if no merge has joined them by then.
    pub(crate) fn neighbours_at(&self, offset: usize, position: usize) -> Option<[Span; 2]> {
        let timeline = &self.plan.timeline;
        let right = Some(timeline.seed_from(offset)).filter(|&seed| (1..timeline.seeds.len()).contains(&seed))?;
        let [left, right] =
            [right - 1, right].map(|seed| timeline.symbol_around(seed, position.min(timeline.merge_count())));
        (left != right).then(|| [left, right].map(|seeds| self.span(timeline.symbol(seeds))))
    }

    /// The number of the first step that makes the token `id`.
    pub fn first_step_making(&self, id: TokenId) -> Option<usize> {
        let merges =
            self.plan.timeline.seeds.iter().filter(|seed| seed.merged == id).filter_map(|seed| seed.joined_at());
        let makes_it = |rewrite: &Rewrite| {
            self.plan.finals[rewrite.tokens.start as usize..rewrite.tokens.end as usize]
                .iter()
                .any(|token| token.id == id)
        };
        merges.min().or_else(|| Some(self.number_of_rewrite(self.plan.rewrites.iter().position(makes_it)?)))
    }

    /// The spans that `at` starts as.
    pub(crate) fn seeds_within(&self, at: Range<usize>) -> impl Iterator<Item = Span> {
        let timeline = &self.plan.timeline;
        let seeds = timeline.seeds[timeline.seed_from(at.start)..].iter().map(|seed| seed.symbol);
        seeds.take_while(move |symbol| (symbol.start as usize) < at.end).map(|symbol| self.span(symbol))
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
