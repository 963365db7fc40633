//! The merge that makes each token, and what each token goes on to build.

use super::Query;
use crate::{
    model::{MergeOrder, Model},
    vocab::{Rank, Token, TokenId, Vocab},
};

/// A row of the merge table: the two tokens that a third is made from, wherever it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MergeRule {
    /// Its priority: the lowest goes first.
    pub rank: Rank,
    /// Its halves. A character that is no token has no id.
    pub halves: [Option<TokenId>; 2],
    /// The token that it makes.
    pub result: TokenId,
}

/// What the merge table is sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MergeColumn {
    #[default]
    Rank,
    /// The bytes of the left half.
    Left,
    /// The bytes of the right half.
    Right,
    /// The bytes of the result.
    Result,
}

impl MergeColumn {
    /// Every column, from left to right.
    pub const ALL: &[MergeColumn] = &[MergeColumn::Rank, MergeColumn::Left, MergeColumn::Right, MergeColumn::Result];

    /// Its heading.
    pub fn name(self) -> &'static str {
        match self {
            MergeColumn::Rank => "rank",
            MergeColumn::Left => "left",
            MergeColumn::Right => "right",
            MergeColumn::Result => "result",
        }
    }
}

/// Every token's last merge, indexed by its halves. Building it merges the whole vocabulary once.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    /// By the id of the result.
    rules: Vec<MergeRule>,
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
        let id_of = |half| model.vocab().token(half).map(Token::id);
        let mut rules: Vec<_> = merges
            .into_iter()
            .map(|(rank, merge)| MergeRule { rank, halves: [merge.left, merge.right].map(id_of), result: merge.merged })
            .collect();
        rules.sort_unstable_by_key(|rule| rule.result);
        Lineage { rules, halves, wholes, unreachable }
    }

    /// The merge that makes `id`, if one does.
    pub fn merge_of(&self, id: TokenId) -> Option<MergeRule> {
        Some(self.rules[self.rules.binary_search_by_key(&id, |rule| rule.result).ok()?])
    }

    /// The merges whose result matches `query`. A number finds the merge of that rank, and `#` and a
    /// number the one that makes that id.
    pub fn search(&self, vocab: &Vocab, query: &Query, column: MergeColumn) -> Vec<MergeRule> {
        let mut found: Vec<_> = query.matches_by_text(vocab).into_iter().filter_map(|id| self.merge_of(id)).collect();
        found.sort_by_key(|rule| rule.rank);
        let label = |id: Option<TokenId>| Some(vocab.token(id?)?.label());
        match column {
            MergeColumn::Rank => {}
            MergeColumn::Left => found.sort_by_cached_key(|rule| label(rule.halves[0])),
            MergeColumn::Right => found.sort_by_cached_key(|rule| label(rule.halves[1])),
            MergeColumn::Result => found.sort_by_cached_key(|rule| label(Some(rule.result))),
        }
        if let Some(rank) = query.bare_number() {
            found.retain(|rule| rule.rank != rank);
            found.splice(..0, self.rules.iter().copied().filter(|rule| rule.rank == rank));
        }
        found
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
