//! The merges that can actually happen, which is what two merge rules must agree on.
//!
//! Wherever a token is made, it is made from the same two halves as when its own bytes are merged
//! alone, because text outside it can only prevent that. So these merges, in rank order, decide
//! every id, and any other pair in the rule never fires.

use crate::{
    model::{Derivation, Model, Scratch},
    vocab::{ListedMerge, Rank},
};

pub(super) struct MergeOrder {
    /// By rank.
    pub merges: Vec<(Rank, ListedMerge)>,
    pub has_unreachable: bool,
}

impl MergeOrder {
    pub fn of(model: &Model) -> Self {
        let (mut order, mut scratch) = (MergeOrder { merges: Vec::new(), has_unreachable: false }, Scratch::default());
        for token in model.vocab().tokens() {
            match model.derivation(token, &mut scratch) {
                Derivation::Merge { rank, halves: [left, right] } => {
                    order.merges.push((rank, ListedMerge { left, right, merged: token.id() }))
                }
                Derivation::Unreachable => order.has_unreachable = true,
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
