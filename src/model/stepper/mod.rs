//! Tokenization one step at a time, forwards and backwards.
//!
//! A walk has two phases. First come the merges, from one queue for the whole text. Then come the
//! steps that are not merges, from left to right; a model without merges has only these.

mod candidates;
mod chain;
mod display;
mod forest;
mod history;
mod kind;
mod layout;
mod plan;
mod real;
mod spans;
mod step;
mod take;
#[cfg(test)]
mod tests;
mod timeline;
mod word;

pub use candidates::Candidate;
pub use forest::{Growth, StepTree};
pub use kind::StepKind;
pub(crate) use layout::Layout;
pub use layout::{Piece, Role};
pub use real::RealTokens;
pub use step::{Pair, Span, Step};
pub use take::Take;

use super::{Model, error::EncodeError};
use crate::{text::Origin, vocab::Rank};
use chain::Chain;
use plan::Plan;
use std::ops::Range;

const MAX_SKIPPED_LISTED: usize = 3;

/// A text part of the way through its tokenization.
///
/// ```
/// let tokenizer = mergewalk::load::open("cl100k")?;
/// let mut walk = tokenizer.walk("strawberry jam")?;
/// assert_eq!(walk.step_count(), 10);
///
/// let first = walk.merge().expect("there are ten steps");
/// assert_eq!(first.rank, Some(261)); // e + r
/// walk.undo();
///
/// while walk.merge().is_some() {}
/// assert_eq!(walk.ids(), [496, 675, 15717, 20673]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stepper {
    model: Model,
    layout: Layout,
    chain: Chain,
    plan: Plan,
    /// How many of the plan's rewrites have been made. None is made before the last merge.
    rewrites_made: usize,
    /// For the walk of one word, where its text starts in that of the whole walk.
    offset_in_whole: usize,
}

impl Stepper {
    /// The number of steps taken.
    pub fn position(&self) -> usize {
        self.chain.merges_made() + self.rewrites_made
    }

    /// The number of steps from the start to the final tokens.
    pub fn step_count(&self) -> usize {
        self.plan.timeline.merge_count() + self.plan.rewrites.len()
    }

    /// Takes exactly one step and says what it did, or that none is left. It costs O(log n).
    pub fn merge(&mut self) -> Option<Step> {
        self.advance().then(|| self.last_step())?
    }

    /// Reverses the last step and says what that had done, or that this is step 0.
    pub fn undo(&mut self) -> Option<Step> {
        let step = self.last_step()?;
        self.retreat();
        Some(step)
    }

    /// Steps either way until `position` steps are taken, or all of them.
    pub fn seek(&mut self, position: usize) {
        while self.position() < position && self.advance() {}
        while self.position() > position {
            self.retreat();
        }
    }
}

#[doc(hidden)]
impl Stepper {
    /// Starts at step 0 of `pieces`, which never merge with each other. To walk a text through a
    /// whole pipeline, use [`Tokenizer::walk`](crate::Tokenizer::walk).
    pub fn new<'a>(model: &Model, pieces: impl IntoIterator<Item = &'a str>) -> Result<Self, EncodeError> {
        let mut layout = Layout::default();
        let mut origin = Origin::default();
        for piece in pieces {
            layout.push(piece.as_bytes(), origin, None);
            origin = origin.advanced(piece.len());
        }
        Self::from_layout(model.clone(), layout, &[])
    }

    pub(crate) fn from_layout(model: Model, layout: Layout, takes: &[Take]) -> Result<Self, EncodeError> {
        let plan = Plan::new(&model, &layout, takes)?;
        let chain = Chain::new(&model, &layout.text, &plan.timeline);
        Ok(Stepper { model, layout, chain, plan, rewrites_made: 0, offset_in_whole: 0 })
    }

    /// The model being walked.
    pub fn model(&self) -> &Model {
        &self.model
    }

    fn advance(&mut self) -> bool {
        let timeline = &self.plan.timeline;
        let number = self.chain.merges_made() + 1;
        let is_by_rank = self.model.steering().dropout.is_none() && !timeline.taken.contains(&number);
        let right = if is_by_rank { self.chain.best() } else { timeline.right_seed(number) };
        if right.and_then(|right| self.chain.merge(&self.model, &self.layout.text, right)).is_some() {
            return true;
        }
        let has_rewrite = self.rewrites_made < self.plan.rewrites.len();
        self.rewrites_made += usize::from(has_rewrite);
        has_rewrite
    }

    fn retreat(&mut self) {
        match self.rewrites_made {
            0 => self.chain.unmerge(&self.model, &self.layout.text, &self.plan.timeline),
            _ => self.rewrites_made -= 1,
        }
    }

    /// The live entries of the queue by rank, then by position. Listing them copies nothing.
    pub fn queue(&self) -> impl Iterator<Item = Pair> {
        self.chain.queued().filter_map(|(left, right)| self.pair(left, right))
    }

    /// The number of live entries in the queue.
    pub fn queue_len(&self) -> usize {
        self.chain.queue_len()
    }

    /// The queue with equal pairs as one entry: the first of them, and how many there are. Under dropout,
    /// it starts just before the next merge, because a long text has thousands of skipped pairs.
    pub fn grouped_queue(&self) -> impl Iterator<Item = (Pair, usize)> {
        self.chain
            .queued_kinds(self.first_listed_rank())
            .filter_map(|(left, right, count)| Some((self.pair(left, right)?, count)))
    }

    /// The number of entries in the [grouped queue](Self::grouped_queue).
    pub fn grouped_queue_len(&self) -> usize {
        self.chain.kind_count(self.first_listed_rank())
    }

    fn first_listed_rank(&self) -> Rank {
        let Some(next) = self.model.steering().dropout.and_then(|_| self.next_pair()) else { return 0 };
        self.chain.ranks_before(next.rank).take(MAX_SKIPPED_LISTED).last().unwrap_or(next.rank)
    }

    /// The pair that the next step merges. It heads the queue, unless dropout skips that or another is taken out of turn.
    pub fn next_pair(&self) -> Option<Pair> {
        let [left, right] = self.plan.timeline.merge(self.position() + 1)?.halves;
        self.pair(left, right)
    }

    /// Whether it may differ from the walk of the real tokenizer.
    pub fn is_steered(&self) -> bool {
        !self.model.steering().is_empty() || !self.plan.timeline.taken.is_empty()
    }

    /// Whether `pair` is still waiting in the queue.
    pub fn is_queued(&self, pair: &Pair) -> bool {
        let left = self.span_at(pair.left.at.start);
        let right = self.span_at(pair.right.at.start);
        self.queue_len() > 0
            && left.is_some_and(|left| left == pair.left)
            && right.is_some_and(|right| right == pair.right)
    }

    /// The text as the model sees it, after normalizing and splitting. A [`Span`]'s `at` indexes it.
    pub fn text(&self) -> &[u8] {
        &self.layout.text
    }

    /// The pieces that the text was split into, in order.
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = Piece> {
        self.layout.pieces()
    }

    /// The piece that a span lies in.
    pub fn piece_of(&self, span: &Span) -> Piece {
        self.layout.piece(span.piece)
    }

    /// The piece that holds `offset` of [`text`](Self::text).
    pub fn piece_at(&self, offset: usize) -> Piece {
        self.layout.piece(self.layout.piece_at(offset))
    }

    /// The offset in [`text`](Self::text) of the first byte that comes from `source` or after it,
    /// in the original text that plays `role`.
    pub fn offset_of(&self, role: Role, source: usize) -> usize {
        self.layout.offset_of(role, source)
    }

    /// Where a stretch of [`text`](Self::text) comes from in the original text.
    pub fn source_of(&self, at: Range<usize>) -> Range<usize> {
        self.layout.source(at)
    }
}
