//! What two neighbours join to. It can be asked in two steps, to do other work while memory answers.

use super::{
    Merges, Rank, TokenId, Vocab,
    pairs::pair_key,
    table::{tag_of, tag_within},
};
use crate::text::prefetch;
use std::ops::Range;

/// A pair in the form that its rule looks up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe(u64);

impl Vocab {
    /// The rank and result of joining `left` and `right`, which together cover `joined`.
    #[inline]
    pub(crate) fn join(&self, left: TokenId, right: TokenId, joined: &[u8]) -> Option<(Rank, TokenId)> {
        let is_listed = matches!(self.merges(), Some(Merges::Listed(_)));
        self.answer_join(Probe(if is_listed { pair_key(left, right) } else { tag_of(joined) }), || joined)
    }

    /// Starts to fetch what [`answer_join`](Self::answer_join) will read.
    #[inline(always)]
    pub(crate) fn ask_join(&self, left: TokenId, right: TokenId, text: &[u8], joined: Range<usize>) -> Probe {
        if let Some(Merges::Listed(list)) = self.merges() {
            let key = pair_key(left, right);
            prefetch(list.by_pair.home(key));
            return Probe(key);
        }
        let tag = tag_within(text, joined);
        prefetch(self.table.home(tag));
        Probe(tag)
    }

    #[inline(always)]
    pub(crate) fn answer_join<'t>(&self, probe: Probe, joined: impl Fn() -> &'t [u8]) -> Option<(Rank, TokenId)> {
        match self.merges()? {
            Merges::Listed(list) => list.by_pair.get(probe.0),
            Merges::ByRank { first_id, .. } => self.table.get_tagged(probe.0, joined).map(|id| (id - first_id, id)),
            Merges::ByScore { rank_by_id, .. } => {
                let id = self.table.get_tagged(probe.0, joined)?;
                Some((rank_by_id[id as usize]?, id))
            }
        }
    }
}
