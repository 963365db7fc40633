//! What a step did, as plain data.

use super::{Stepper, kind::StepKind, plan::Rewrite, timeline::Merge};
use crate::{
    model::Symbol,
    vocab::{Rank, TokenId},
};
use std::ops::Range;

/// A token in the making.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// Its token, unless it has none yet.
    pub id: Option<TokenId>,
    /// Its place in the [model's text](Stepper::text).
    pub at: Range<usize>,
    /// Its bytes in the original text. They are empty for something that the pipeline inserted.
    pub source: Range<usize>,
    /// The index of its [piece](Stepper::pieces).
    pub piece: usize,
}

impl Span {
    fn symbol(&self) -> Symbol {
        Symbol::new(self.at.clone(), self.id.unwrap_or(Symbol::NO_ID))
    }
}

/// Two neighbouring spans that can merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// Its priority: the lowest goes first.
    pub rank: Rank,
    /// The first span.
    pub left: Span,
    /// The second span.
    pub right: Span,
    /// The span that they become.
    pub merged: Span,
}

/// One step of a walk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What it does.
    pub kind: StepKind,
    /// Its place in the [model's text](Stepper::text).
    pub at: Range<usize>,
    /// Its bytes in the original text.
    pub source: Range<usize>,
    /// The rank of a merge.
    pub rank: Option<Rank>,
    /// The two spans that a merge joins.
    pub joined: Option<[Span; 2]>,
    /// The spans that it makes.
    pub made: Vec<Span>,
    /// The queue entries that lose a half to it.
    pub cancelled: Vec<Pair>,
    /// The queue entries that it makes possible.
    pub queued: Vec<Pair>,
    /// The best pair of its piece that dropout skipped in its favour.
    #[doc(hidden)]
    pub skipped: Option<Pair>,
    /// Whether it is a merge that was taken out of turn.
    #[doc(hidden)]
    pub is_taken: bool,
}

#[doc(hidden)]
impl Step {
    /// The queue entry that it fires, if it is a merge.
    pub fn pair(&self) -> Option<Pair> {
        let [left, right] = self.joined.clone()?;
        Some(Pair { rank: self.rank?, left, right, merged: self.made.first()?.clone() })
    }
}

#[doc(hidden)]
impl Stepper {
    /// The step that led here, however the walk arrived.
    pub fn last_step(&self) -> Option<Step> {
        self.step(self.position())
    }

    /// Any step by its number, from 1, wherever the walk stands.
    pub fn step(&self, number: usize) -> Option<Step> {
        self.step_in_short(number, usize::MAX)
    }

    /// The same with at most `most` of the spans that it makes, since a fallback can make millions.
    pub fn step_in_short(&self, number: usize, most: usize) -> Option<Step> {
        match number.checked_sub(self.plan.timeline.merge_count() + 1) {
            Some(index) => Some(self.describe_rewrite(self.plan.rewrites.get(index)?, most)),
            None => self.describe_merge(number),
        }
    }

    /// The rank of a step if it is a merge, and its offset. This is much quicker than describing it.
    pub(crate) fn rank_and_start(&self, number: usize) -> Option<(Option<Rank>, usize)> {
        if let Some(index) = number.checked_sub(self.plan.timeline.merge_count() + 1) {
            return Some((None, self.plan.rewrites.get(index)?.at.start as usize));
        }
        let [left, right] = self.plan.timeline.merge(number)?.halves;
        let (rank, _) = self.model().as_bpe()?.join(self.model().vocab(), self.text(), left, right)?;
        Some((Some(rank), left.start as usize))
    }

    /// The steps to come that are not merges. They follow the last merge, from left to right.
    pub fn steps_after_merging(&self) -> impl ExactSizeIterator<Item = Step> {
        self.plan.rewrites[self.rewrites_made..].iter().map(|rewrite| self.describe_rewrite(rewrite, usize::MAX))
    }

    fn describe_merge(&self, number: usize) -> Option<Step> {
        let timeline = &self.plan.timeline;
        let Merge { before, halves: [left, right], result, after } = timeline.merge(number)?;
        let pairs_around = |first: Symbol, last: Symbol| {
            let pairs = [before.map(|before| (before, first)), after.map(|after| (last, after))];
            pairs.into_iter().flatten().filter_map(|(left, right)| self.pair(left, right)).collect()
        };
        let pair = self.pair(left, right)?;
        Some(Step {
            kind: StepKind::Merge,
            at: pair.merged.at.clone(),
            source: pair.merged.source.clone(),
            rank: Some(pair.rank),
            joined: Some([pair.left, pair.right]),
            made: vec![pair.merged],
            cancelled: pairs_around(left, right),
            queued: pairs_around(result, result),
            skipped: timeline.skipped_for(number).and_then(|[left, right]| self.pair(left, right)),
            is_taken: timeline.taken.contains(&number),
        })
    }

    fn describe_rewrite(&self, rewrite: &Rewrite, most: usize) -> Step {
        let at = rewrite.at.start as usize..rewrite.at.end as usize;
        let tokens = &self.plan.finals[rewrite.tokens.start as usize..rewrite.tokens.end as usize];
        Step {
            kind: rewrite.kind,
            source: self.layout.source(at.clone()),
            at,
            rank: None,
            joined: None,
            made: tokens.iter().take(most).map(|&token| self.span(token)).collect(),
            cancelled: Vec::new(),
            queued: Vec::new(),
            skipped: None,
            is_taken: false,
        }
    }

    /// What two neighbours would merge to, if they can.
    pub(crate) fn pair_of(&self, left: &Span, right: &Span) -> Option<Pair> {
        self.pair(left.symbol(), right.symbol()).filter(|_| left.piece == right.piece)
    }

    /// The banned token that two neighbours would merge to.
    pub(crate) fn banned_join(&self, left: &Span, right: &Span) -> Option<TokenId> {
        let bpe = self.model.as_bpe().filter(|_| left.piece == right.piece)?;
        bpe.banned_join(self.model.vocab(), &self.layout.text, left.symbol(), right.symbol())
    }

    pub(super) fn pair(&self, left: Symbol, right: Symbol) -> Option<Pair> {
        let (rank, id) = self.model.as_bpe()?.join(self.model.vocab(), &self.layout.text, left, right)?;
        let merged = self.span(Symbol { start: left.start, end: right.end, id });
        Some(Pair { rank, left: self.span(left), right: self.span(right), merged })
    }
}
