//! The three rules that give a pair its priority. A lower rank merges first.

use super::{
    id::{Rank, TokenId},
    index::{ABSENT, Index},
    table::TokenTable,
};
use crate::text::prefetch;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// While a list is indexed, memory is asked this many merges early.
const LOOK_AHEAD: usize = 16;

/// One entry of a merge list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ListedMerge {
    pub left: TokenId,
    pub right: TokenId,
    pub merged: TokenId,
}

/// Which place counts when a list names a pair twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeats {
    FirstWins,
    LastWins,
}

#[derive(Debug)]
pub(crate) enum Merges {
    /// The pair's place in a list, as in `tokenizer.json`.
    Listed(MergeList),
    /// The id of the joined bytes less `first_id`, as in tiktoken.
    ByRank { first_id: TokenId, end_id: TokenId },
    /// The place of the joined piece by falling score, as in SentencePiece. Equal scores tie.
    ByScore { rank_by_id: Vec<Rank>, id_by_rank: Vec<TokenId> },
}

#[derive(Debug)]
pub(crate) struct MergeList {
    pub(super) list: Vec<ListedMerge>,
    pub(super) rank_by_pair: Index,
    /// The id that rank 0 makes, if each later rank makes the next id.
    pub(super) first_id: Option<TokenId>,
    has_repeats: bool,
    best_rank_by_id: OnceLock<FxHashMap<TokenId, Rank>>,
}

/// Two ids in one integer, which is 0 only if neither names a token.
#[inline(always)]
pub(super) fn pair_tag(left: TokenId, right: TokenId) -> u64 {
    !(u64::from(left) << 32 | u64::from(right))
}

impl MergeList {
    /// The entries that count, in rank order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Rank, ListedMerge)> {
        let ranked = self.list.iter().enumerate().map(|(rank, merge)| (rank as Rank, *merge));
        ranked.filter(|&(rank, merge)| {
            !self.has_repeats || self.rank_by_pair.buckets().get(pair_tag(merge.left, merge.right)) == rank
        })
    }
}

impl Merges {
    pub fn listed(list: Vec<ListedMerge>, repeats: Repeats) -> Self {
        let mut rank_by_pair = Index::with_capacity(list.len());
        let mut has_repeats = false;
        for (rank, merge) in (0..).zip(&list) {
            if let Some(later) = list.get(rank as usize + LOOK_AHEAD) {
                let buckets = rank_by_pair.buckets();
                prefetch(buckets.home(buckets.locate(pair_tag(later.left, later.right))));
            }
            let tag = pair_tag(merge.left, merge.right);
            let earlier = rank_by_pair.insert(tag, rank, |_| true);
            has_repeats |= earlier.is_some();
            if let (Some(earlier), Repeats::FirstWins) = (earlier, repeats) {
                rank_by_pair.insert(tag, earlier, |_| true);
            }
        }
        let is_in_order = list.windows(2).all(|two| two[1].merged == two[0].merged + 1);
        let first_id = list.first().map(|merge| merge.merged).filter(|_| is_in_order);
        Merges::Listed(MergeList { list, rank_by_pair, first_id, has_repeats, best_rank_by_id: OnceLock::new() })
    }

    /// Ranks the `mergeable` tokens by their `scores`, in which +0.0 is above -0.0.
    pub fn by_score(mergeable: impl Iterator<Item = TokenId>, scores: &[f64]) -> Self {
        let score = |id: TokenId| scores[id as usize];
        let mut id_by_rank: Vec<TokenId> = mergeable.collect();
        id_by_rank.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        let mut rank_by_id = vec![NO_RANK; scores.len()];
        let mut rank = 0;
        for tied in id_by_rank.chunk_by(|&a, &b| score(a).total_cmp(&score(b)).is_eq()) {
            for &id in tied {
                rank_by_id[id as usize] = rank;
            }
            rank += tied.len() as Rank;
        }
        Merges::ByScore { rank_by_id, id_by_rank }
    }

    /// Every rank is below this.
    pub fn rank_bound(&self) -> usize {
        match self {
            Merges::Listed(list) => list.list.len(),
            Merges::ByRank { end_id, .. } => *end_id as usize,
            Merges::ByScore { id_by_rank, .. } => id_by_rank.len(),
        }
    }

    pub fn rank_of(&self, id: TokenId) -> Option<Rank> {
        match self {
            Merges::Listed(list) => {
                let index = || list.iter().rev().map(|(rank, merge)| (merge.merged, rank)).collect();
                list.best_rank_by_id.get_or_init(index).get(&id).copied()
            }
            Merges::ByRank { first_id, end_id } => id.checked_sub(*first_id).filter(|_| id < *end_id),
            Merges::ByScore { rank_by_id, .. } => rank_by_id.get(id as usize).copied().filter(|&rank| rank != NO_RANK),
        }
    }

    pub fn id_at(&self, rank: Rank) -> Option<TokenId> {
        match self {
            Merges::Listed(list) => list.list.get(rank as usize).map(|merge| merge.merged),
            Merges::ByRank { first_id, end_id } => rank.checked_add(*first_id).filter(|id| id < end_id),
            Merges::ByScore { id_by_rank, .. } => id_by_rank.get(rank as usize).copied(),
        }
    }

    /// The rank of every merge, in order.
    pub fn ranks<'a>(&'a self, table: &'a TokenTable) -> Box<dyn Iterator<Item = Rank> + 'a> {
        match self {
            Merges::Listed(list) => Box::new(list.iter().map(|(rank, _)| rank)),
            Merges::ByRank { first_id, end_id } => {
                Box::new((*first_id..*end_id).filter(|&id| table.key(id).len() > 1).map(move |id| id - first_id))
            }
            Merges::ByScore { id_by_rank, .. } => Box::new(id_by_rank.iter().filter_map(|&id| self.rank_of(id))),
        }
    }
}

/// The rank of a pair that does not join.
pub(crate) const NO_RANK: Rank = ABSENT;
