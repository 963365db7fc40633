//! The merges that can actually happen, which is what two merge rules must agree on.
//!
//! Wherever a token is made, it is made from the same two halves as when its own bytes are merged
//! alone, because text outside it can only prevent that. So these merges, in rank order, decide
//! every id, and any other pair in the rule never fires.

use super::{Derivation, Model, Scratch};
use crate::vocab::{ListedMerge, Rank, TokenId};

pub(crate) struct MergeOrder {
    /// By rank.
    pub merges: Vec<(Rank, ListedMerge)>,
    /// The tokens that merging their own bytes does not produce, by id.
    pub unreachable: Vec<TokenId>,
}

impl MergeOrder {
    pub fn of(model: &Model) -> Self {
        let mut order = MergeOrder { merges: Vec::new(), unreachable: Vec::new() };
        let mut scratch = Scratch::default();
        for token in model.vocab().tokens() {
            match model.derivation(token, &mut scratch) {
                Derivation::Merge { rank, halves: [left, right] } => {
                    order.merges.push((rank, ListedMerge { left, right, merged: token.id() }))
                }
                Derivation::Unreachable => order.unreachable.push(token.id()),
                Derivation::Leaf => {}
            }
        }
        order.merges.sort_by_key(|&(rank, _)| rank);
        order
    }

    pub fn pairs(&self) -> impl Iterator<Item = ListedMerge> {
        self.merges.iter().map(|&(_, merge)| merge)
    }
}
