//! Reading the current spans of a walk, from any place and in either direction.
//!
//! The rewrites go from left to right, so the state is always some final tokens followed by the
//! rest of the chain.

use super::{Span, Stepper};
use crate::{
    model::Symbol,
    vocab::{Token, TokenId},
};

impl Stepper {
    /// The current spans, in order.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.spans_from(0)
    }

    /// The ids of the current spans that have one. After the last step, these are the text's ids.
    pub fn ids(&self) -> Vec<TokenId> {
        let (settled, frontier) = self.settled();
        settled.iter().copied().chain(self.chain.symbols_from(frontier)).filter_map(Symbol::token_id).collect()
    }

    /// What to show for a span: its token's [label](Token::label), or else the text that it covers.
    pub fn label(&self, span: &Span) -> &[u8] {
        let token = span.id.and_then(|id| self.model.vocab().token(id));
        token.map_or_else(|| self.layout.text.get(span.at.clone()).unwrap_or_default(), Token::label)
    }
}

#[doc(hidden)]
impl Stepper {
    /// The spans that are not wholly before `offset` in the [model's text](Self::text).
    pub fn spans_from(&self, offset: usize) -> impl Iterator<Item = Span> {
        let (settled, frontier) = self.settled();
        let settled = &settled[count_before(settled, offset)..];
        settled.iter().copied().chain(self.chain.symbols_from(offset.max(frontier))).map(|symbol| self.span(symbol))
    }

    /// The spans that are wholly before `offset`, nearest first.
    pub fn spans_before(&self, offset: usize) -> impl Iterator<Item = Span> {
        let (settled, frontier) = self.settled();
        let unsettled = self.chain.symbols_before(offset).take_while(move |symbol| symbol.start as usize >= frontier);
        unsettled.chain(settled[..count_before(settled, offset)].iter().rev().copied()).map(|symbol| self.span(symbol))
    }

    /// The span that covers `offset`, or else the next one.
    pub fn span_at(&self, offset: usize) -> Option<Span> {
        self.spans_from(offset).find(|span| !span.at.is_empty())
    }

    /// The number of current spans.
    pub fn span_count(&self) -> usize {
        let replaced = self.plan.rewrites[..self.rewrites_made].last().map_or(0, |last| last.symbols_done as usize);
        self.settled().0.len() + self.chain.live_count() - replaced
    }

    /// The spans as they will be after the last step, from `offset` on.
    pub fn final_spans_from(&self, offset: usize) -> impl Iterator<Item = Span> {
        self.plan.finals[count_before(&self.plan.finals, offset)..].iter().map(|&symbol| self.span(symbol))
    }

    /// The spans after the last step that are wholly before `offset`, nearest first.
    pub fn final_spans_before(&self, offset: usize) -> impl Iterator<Item = Span> {
        self.plan.finals[..count_before(&self.plan.finals, offset)].iter().rev().map(|&symbol| self.span(symbol))
    }

    /// The place, among the final tokens, of the one that covers `offset`.
    pub fn final_index_at(&self, offset: usize) -> usize {
        count_before(&self.plan.finals, offset)
    }

    /// The ids after the last step.
    pub fn final_ids(&self) -> impl ExactSizeIterator<Item = TokenId> {
        self.plan.finals.iter().map(|symbol| symbol.id)
    }

    /// The final tokens that are in place, and the offset from which the chain takes over.
    fn settled(&self) -> (&[Symbol], usize) {
        match self.plan.rewrites[..self.rewrites_made].last() {
            Some(last) => (&self.plan.finals[..last.tokens.end as usize], last.at.end as usize),
            None => (&[], 0),
        }
    }

    pub(super) fn span(&self, symbol: Symbol) -> Span {
        let at = symbol.range();
        Span {
            id: symbol.token_id(),
            source: self.layout.source(at.clone()),
            piece: self.layout.piece_at(at.start),
            at,
        }
    }
}

fn count_before(symbols: &[Symbol], offset: usize) -> usize {
    symbols.partition_point(|symbol| (symbol.start as usize) < offset && symbol.end as usize <= offset)
}
