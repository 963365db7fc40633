//! A stretch of a walk as trees, from the starting symbols up to the final tokens.

use super::{Span, StepKind, Stepper, timeline::Seed};
use crate::{model::Symbol, vocab::Rank};
use std::ops::Range;

/// A starting symbol, or what one step makes of its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepTree {
    /// Its place in the [model's text](Stepper::text).
    pub at: Range<usize>,
    /// Its token. A fallback makes several at once, and a drop makes none.
    pub spans: Vec<Span>,
    /// The step that makes it, unless it is a starting symbol.
    pub growth: Option<Growth>,
    /// What that step joins or replaces.
    pub parts: Vec<StepTree>,
    /// The longest way down to a starting symbol.
    pub height: usize,
}

/// The step that makes a [`StepTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    /// Its number, from 1.
    pub step: usize,
    /// What it does.
    pub kind: StepKind,
    /// The rank of a merge.
    pub rank: Option<Rank>,
}

impl Growth {
    /// `rank 267`, or the kind of a step that is not a merge.
    pub fn reason(self) -> String {
        self.rank.map_or_else(|| self.kind.name().replace('-', " "), |rank| format!("rank {rank}"))
    }
}

impl StepTree {
    fn grown(at: Range<usize>, spans: Vec<Span>, growth: Growth, parts: Vec<StepTree>) -> StepTree {
        let height = parts.iter().map(|part| part.height + 1).max().unwrap_or(0);
        StepTree { at, spans, growth: Some(growth), parts, height }
    }

    /// The symbol of a leaf or a merge.
    fn symbol(&self) -> Symbol {
        Symbol::new(self.at.clone(), self.spans.first().and_then(|span| span.id).unwrap_or(Symbol::NO_ID))
    }
}

#[doc(hidden)]
impl Stepper {
    /// `at`, widened so that it cuts no tree. A [`forest`](Self::forest) costs as much as this is long.
    pub fn whole_trees(&self, mut at: Range<usize>) -> Range<usize> {
        let timeline = &self.plan.timeline;
        let rewrites = &self.plan.rewrites[self.rewrites_within(at.clone())];
        if let (Some(first), Some(last)) = (rewrites.first(), rewrites.last()) {
            at = at.start.min(first.at.start as usize)..at.end.max(last.at.end as usize);
        }
        let merged_at = |offset| {
            let seed = Some(timeline.seed_from(offset)).filter(|&seed| seed < timeline.seeds.len())?;
            let token = timeline.symbol(timeline.symbol_around(seed, timeline.merge_count())).range();
            Some(token).filter(|token| token.start < offset)
        };
        merged_at(at.start).map_or(at.start, |token| token.start)..merged_at(at.end).map_or(at.end, |token| token.end)
    }

    /// The trees over `at` in the [model's text](Self::text), as they stand after the last step.
    pub fn forest(&self, at: Range<usize>) -> Vec<StepTree> {
        let at = self.whole_trees(at);
        let timeline = &self.plan.timeline;
        let seeds = timeline.seeds.get(timeline.seed_from(at.start)..timeline.seed_from(at.end)).unwrap_or_default();
        let mut merged = self.merge_trees(seeds).into_iter().peekable();
        let mut trees = Vec::new();
        for number in self.rewrites_within(at).map(|index| self.number_of_rewrite(index)) {
            let Some(step) = self.step(number) else { continue };
            trees.extend(std::iter::from_fn(|| merged.next_if(|tree| tree.at.end <= step.at.start)));
            let parts = std::iter::from_fn(|| merged.next_if(|tree| tree.at.start < step.at.end)).collect();
            let growth = Growth { step: number, kind: step.kind, rank: None };
            trees.push(StepTree::grown(step.at, step.made, growth, parts));
        }
        trees.extend(merged);
        trees
    }

    /// A tree joins the one on its left once nothing more is to be joined to it first.
    fn merge_trees(&self, seeds: &[Seed]) -> Vec<StepTree> {
        let mut open: Vec<(Seed, StepTree)> = Vec::new();
        for next in seeds.iter().copied().map(Some).chain([None]) {
            let next_joins_at = next.and_then(Seed::joined_at).unwrap_or(usize::MAX);
            while let Some(step) = open.last().and_then(|(seed, _)| seed.joined_at()).filter(|&at| at < next_joins_at)
                && let (Some((_, right)), Some((first, left))) = (open.pop(), open.pop())
                && let Some(pair) = self.pair(left.symbol(), right.symbol())
            {
                let growth = Growth { step, kind: StepKind::Merge, rank: Some(pair.rank) };
                open.push((
                    first,
                    StepTree::grown(pair.merged.at.clone(), vec![pair.merged], growth, vec![left, right]),
                ));
            }
            open.extend(next.map(|seed| {
                let spans = vec![self.span(seed.symbol)];
                (seed, StepTree { at: seed.symbol.range(), spans, growth: None, parts: Vec::new(), height: 0 })
            }));
        }
        open.into_iter().map(|(_, tree)| tree).collect()
    }
}
