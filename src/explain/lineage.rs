//! What each token goes on to build.

use crate::{
    model::{MergeOrder, Model},
    vocab::TokenId,
};

/// Every token's last merge, indexed by its halves. Building it merges the whole vocabulary once.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    /// Sorted by half, and within one half by rank.
    halves: Vec<TokenId>,
    wholes: Vec<TokenId>,
    unreachable: Vec<TokenId>,
}

impl Lineage {
    /// Works out the lineage of a model. One without merges has none.
    pub fn of(model: &Model) -> Self {
        let MergeOrder { merges, unreachable } = MergeOrder::of(model);
        let edges =
            merges.iter().flat_map(|&(rank, merge)| [merge.left, merge.right].map(|half| (half, rank, merge.merged)));
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        edges.dedup();
        let (halves, wholes) = edges.into_iter().map(|(half, _, whole)| (half, whole)).unzip();
        Lineage { halves, wholes, unreachable }
    }

    /// The tokens that have `id` as one of their two halves, by rank.
    pub fn builds(&self, id: TokenId) -> &[TokenId] {
        &self.wholes[self.halves.partition_point(|&half| half < id)..self.halves.partition_point(|&half| half <= id)]
    }

    /// The tokens that merging their own bytes does not produce, by id.
    pub fn unreachable(&self) -> &[TokenId] {
        &self.unreachable
    }
}
