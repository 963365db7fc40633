//! The tokens that a steered walk would have ended in without its changes.

use super::Stepper;
use crate::{
    model::{Scratch, Steering, Symbol, error::EncodeError},
    vocab::TokenId,
};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct RealTokens {
    tokens: Vec<Symbol>,
    /// Where the walk's tokens differ from these, in the model's text: from where they part to where they meet again.
    pub differences: Vec<Range<usize>>,
}

impl RealTokens {
    pub fn of(walk: &Stepper) -> Result<RealTokens, EncodeError> {
        let model = walk.model.with_steering(Steering::default());
        let mut scratch = Scratch::default();
        let mut tokens = Vec::new();
        let mut of_piece = Vec::new();
        for (at, fixed) in walk.layout.ranges() {
            match fixed {
                Some(id) => of_piece = vec![Symbol::new(0..at.len(), id)],
                None => model.tokenize(&walk.layout.text[at.clone()], &mut scratch, &mut of_piece)?,
            }
            tokens.extend(of_piece.iter().map(|token| token.shifted(at.start)));
        }
        Ok(RealTokens { differences: differences([&tokens, &walk.plan.finals]), tokens })
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    /// The id and place of each token that ends after `offset` in the model's text.
    pub fn from(&self, offset: usize) -> impl Iterator<Item = (TokenId, Range<usize>)> {
        let first = self.tokens.partition_point(|token| token.end as usize <= offset);
        self.tokens[first..].iter().map(|token| (token.id, token.range()))
    }
}

fn differences(mut lists: [&[Symbol]; 2]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    while let Some(first) = lists.iter().filter_map(|list| list.first()).min_by_key(|token| token.start).copied() {
        if lists[0].first() == lists[1].first() {
            lists = lists.map(|list| &list[1..]);
            continue;
        }
        let mut end = first.end.max(first.start + 1);
        let is_within = |list: &[Symbol], end| list.first().is_some_and(|token| token.start < end);
        while let Some(list) = lists.iter_mut().find(|list| is_within(list, end)) {
            end = end.max(list[0].end);
            *list = &list[1..];
        }
        found.push(first.start as usize..end as usize);
    }
    found
}
