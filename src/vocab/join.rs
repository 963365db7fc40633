//! What two neighbours join to. The lookup has two steps, so that its cache line can be prefetched.

use super::{
    ListedMerge, Merges, Vocab,
    id::{Rank, TokenId},
    index::{ABSENT, Buckets, Located},
    merges::{MergeList, NO_RANK, pair_tag},
    table::{TokenTable, is_doubtful, is_packed, tag_within},
};
use crate::text::prefetch;
use std::{hint::select_unpredictable, ops::Range};

/// A lookup whose entry is being fetched. The default finds nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Probe(Located);

/// What the index alone says about a key.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeyGuess {
    id: Option<TokenId>,
    /// The token whose bytes must be compared with it, or 0 if there is none.
    compared: TokenId,
}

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
        let found = match joiner.rule {
            Rule::Listed { .. } => joiner.buckets.get(pair_tag(left, right)),
            _ => self.table.get(joined).unwrap_or(ABSENT),
        };
        Some(joiner.merge_of(found)).filter(|&(rank, _)| rank != NO_RANK)
    }

    /// Starts to look up the key at `range` in `text`.
    #[inline(always)]
    pub(crate) fn ask_for_key(&self, text: &[u8], range: Range<usize>) -> Probe {
        ask(self.table.buckets(), tag_within(text, range))
    }

    /// The id that the key may have. It starts to fetch what [`expect_key`](Self::expect_key) reads.
    #[inline(always)]
    pub(crate) fn guess_id(&self, Probe(located): Probe) -> KeyGuess {
        let id = self.table.buckets().get_located(located);
        let compared = select_unpredictable(is_doubtful(located.tag, id), id, 0);
        prefetch(self.table.offset_of(compared));
        KeyGuess { id: (id != ABSENT).then_some(id), compared }
    }

    /// Starts to fetch the bytes that a [lookup](Self::lookup) would compare.
    #[inline(always)]
    pub(crate) fn expect_key(&self, guess: KeyGuess) {
        if let Some(start) = self.table.start_of(guess.compared) {
            prefetch(start);
        }
    }

    /// The id of `key`, which led to `guess`.
    #[inline(always)]
    pub(crate) fn confirm(&self, guess: KeyGuess, key: &[u8]) -> Option<TokenId> {
        let id = guess.id?;
        if is_packed(key) || self.table.key(id) == key { Some(id) } else { self.table.get(key) }
    }
}

impl Joiner<'_> {
    /// Whether a pair is looked up by its ids, and not by its bytes.
    #[inline(always)]
    pub fn goes_by_ids(self) -> bool {
        matches!(self.rule, Rule::Listed { .. })
    }

    /// Starts to fetch what [`answer`](Self::answer) will read, for a rule that [goes by ids](Self::goes_by_ids).
    #[inline(always)]
    pub fn ask_by_ids(self, left: TokenId, right: TokenId) -> Probe {
        ask(self.buckets, pair_tag(left, right))
    }

    /// The same for any other rule.
    #[inline(always)]
    pub fn ask_by_bytes(self, text: &[u8], joined: Range<usize>) -> Probe {
        ask(self.buckets, tag_within(text, joined))
    }

    /// The rank of a pair, or [`NO_RANK`], and its result if it has one. With true, an answer by bytes
    /// came by their hash, and holds only if the result [has](Self::has_key) them.
    #[inline(always)]
    pub fn answer(self, Probe(located): Probe) -> ((Rank, TokenId), bool) {
        let found = self.buckets.get_located(located);
        (self.merge_of(found), is_doubtful(located.tag, found))
    }

    #[inline(always)]
    pub fn has_key(self, id: TokenId, key: &[u8]) -> bool {
        self.table.key(id) == key
    }

    #[inline(always)]
    pub fn expect_key(self, id: TokenId) {
        if let Some(start) = self.table.start_of(id) {
            prefetch(start);
        }
    }

    #[inline(always)]
    fn merge_of(self, found: u32) -> (Rank, TokenId) {
        match self.rule {
            Rule::Listed { first_id: Some(first_id), .. } => (found, found.wrapping_add(first_id)),
            Rule::Listed { list, first_id: None } => {
                let (rank, merge) = clamped(list, found);
                (rank, merge.map_or(0, |merge| merge.merged))
            }
            Rule::ByRank { first_id } => {
                (select_unpredictable(found == ABSENT, NO_RANK, found.wrapping_sub(first_id)), found)
            }
            Rule::ByScore { rank_by_id } => {
                let (id, rank) = clamped(rank_by_id, found);
                (select_unpredictable(id == ABSENT, NO_RANK, rank.copied().unwrap_or(NO_RANK)), id)
            }
        }
    }
}

#[inline(always)]
fn ask(buckets: Buckets<'_>, tag: u64) -> Probe {
    let located = buckets.locate(tag);
    prefetch(buckets.home(located));
    Probe(located)
}

/// Reads `list` without a branch: beyond its end come [`NO_RANK`] for `at`, and some other entry.
#[inline(always)]
fn clamped<T>(list: &[T], at: u32) -> (u32, Option<&T>) {
    let is_within = (at as usize) < list.len();
    (select_unpredictable(is_within, at, NO_RANK), list.get(select_unpredictable(is_within, at as usize, 0)))
}
