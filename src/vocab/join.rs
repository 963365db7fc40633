//! What two neighbours join to. The lookup has two steps, so that its cache line can be prefetched.

use super::{
    ListedMerge, Merges, Rank, TokenId, Vocab,
    index::{ABSENT, Buckets},
    merges::{MergeList, pair_tag},
    table::{TokenTable, tag_of, tag_within},
};
use crate::text::prefetch;
use std::{hint::select_unpredictable, ops::Range};

/// The rank of a pair that does not join.
pub(crate) const NO_RANK: Rank = ABSENT;

/// A pair in the form that its rule looks up. The default is no pair.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Probe(u64);

/// A vocabulary's merge rule, borrowed for a run of lookups.
#[derive(Clone, Copy)]
pub(crate) struct Joiner<'v> {
    buckets: Buckets<'v>,
    table: &'v TokenTable,
    rule: Rule<'v>,
}

#[derive(Clone, Copy)]
enum Rule<'v> {
    Listed { list: &'v [ListedMerge], first_id: Option<TokenId> },
    ByRank { first_id: TokenId },
    ByScore { rank_by_id: &'v [Rank] },
}

impl Vocab {
    #[inline(always)]
    pub(crate) fn joiner(&self) -> Joiner<'_> {
        let (buckets, rule) = match self.merges() {
            Some(Merges::Listed(MergeList { list, rank_by_pair, first_id, .. })) => {
                (rank_by_pair.buckets(), Rule::Listed { list, first_id: *first_id })
            }
            Some(&Merges::ByRank { first_id, .. }) => (self.table.buckets(), Rule::ByRank { first_id }),
            Some(Merges::ByScore { rank_by_id, .. }) => (self.table.buckets(), Rule::ByScore { rank_by_id }),
            None => (self.table.buckets(), Rule::Listed { list: &[], first_id: None }),
        };
        Joiner { buckets, table: &self.table, rule }
    }

    /// The rank and result of joining `left` and `right`, which together cover `joined`.
    #[inline]
    pub(crate) fn join(&self, left: TokenId, right: TokenId, joined: &[u8]) -> Option<(Rank, TokenId)> {
        let joiner = self.joiner();
        let tag = if let Rule::Listed { .. } = joiner.rule { pair_tag(left, right) } else { tag_of(joined) };
        Some(joiner.answer(Probe(tag), || joined)).filter(|&(rank, _)| rank != NO_RANK)
    }
}

impl Joiner<'_> {
    /// Runs `work` in a copy of its code for this rule, which then never asks what the rule is.
    #[inline(always)]
    pub fn specialized(self, mut work: impl FnMut(Self)) {
        match self.rule {
            Rule::Listed { list, first_id: None } => {
                work(Joiner { rule: Rule::Listed { list, first_id: None }, ..self })
            }
            Rule::Listed { list, first_id: Some(id) } => {
                work(Joiner { rule: Rule::Listed { list, first_id: Some(id) }, ..self })
            }
            Rule::ByRank { first_id } => work(Joiner { rule: Rule::ByRank { first_id }, ..self }),
            Rule::ByScore { rank_by_id } => work(Joiner { rule: Rule::ByScore { rank_by_id }, ..self }),
        }
    }

    /// The pair of `left` and `right`, which cover `joined` in `text`.
    #[inline(always)]
    pub fn probe(self, left: TokenId, right: TokenId, text: &[u8], joined: Range<usize>) -> Probe {
        Probe(if let Rule::Listed { .. } = self.rule { pair_tag(left, right) } else { tag_within(text, joined) })
    }

    /// Starts to fetch what [`answer`](Self::answer) will read.
    #[inline(always)]
    pub fn ask(self, probe: Probe) {
        prefetch(self.buckets.home(probe.0));
    }

    /// The rank of a pair, or [`NO_RANK`], and its result if it has one.
    #[inline(always)]
    pub fn answer<'t>(self, Probe(tag): Probe, joined: impl Fn() -> &'t [u8]) -> (Rank, TokenId) {
        let found = self.buckets.get(tag);
        match self.rule {
            Rule::Listed { first_id: Some(first_id), .. } => (found, found.wrapping_add(first_id)),
            Rule::Listed { list, first_id: None } => {
                let (rank, merge) = clamped(list, found);
                (rank, merge.map_or(0, |merge| merge.merged))
            }
            Rule::ByRank { first_id } => {
                let id = self.table.confirm(tag, found, joined);
                (select_unpredictable(id == ABSENT, NO_RANK, id.wrapping_sub(first_id)), id)
            }
            Rule::ByScore { rank_by_id } => {
                let (id, rank) = clamped(rank_by_id, self.table.confirm(tag, found, joined));
                (select_unpredictable(id == ABSENT, NO_RANK, rank.copied().unwrap_or(NO_RANK)), id)
            }
        }
    }
}

/// Reads `list` without a branch: beyond its end come [`NO_RANK`] for `at`, and some other entry.
#[inline(always)]
fn clamped<T>(list: &[T], at: u32) -> (u32, Option<&T>) {
    let is_within = (at as usize) < list.len();
    (select_unpredictable(is_within, at, NO_RANK), list.get(select_unpredictable(is_within, at as usize, 0)))
}
