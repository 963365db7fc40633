//! Merges many short pieces in a batch, one merge of each per round.
//!
//! Within a piece, each merge must wait for the table lookups of the one before, and those mostly
//! miss the processor's cache. Across pieces the waits overlap: a round prefetches all its pairs
//! first, and only then reads them. Nothing branches on what it reads, since the processor could
//! not predict that.

use super::{Bpe, Symbol, WordPart};
use crate::{
    text::{Places, accelerated},
    vocab::{Joiner, NO_RANK, Probe, Rank, TokenId, Vocab},
};
use std::ops::Range;

/// A symbol's place is its first byte in its piece, and takes this many bits. The end of the piece needs a place too.
const PLACE_BITS: u32 = 5;
const PLACES: usize = 1 << PLACE_BITS;
const SLOTS: usize = 128;
/// A slot has fewer first pairs than places, and each of its merges makes at most two.
const MAX_PAIRS: usize = SLOTS * PLACES;

/// Rank above place, so that a tie goes leftmost. Signed, as every processor's vectors can compare that.
type Priority = i32;
/// The ranks from this one on do not fit in a priority.
const RANK_BOUND: Rank = (Priority::MAX >> PLACE_BITS) as Rank;

/// The priority that a merge has at place 0, and its result.
type Merge = (Priority, TokenId);

/// The ranks from `rank_limit` on, that of no merge among them, all get the priority of that one.
#[inline(always)]
fn prioritized((rank, result): (Rank, TokenId), rank_limit: Rank) -> Merge {
    ((rank.min(rank_limit) << PLACE_BITS) as Priority, result)
}

/// Two neighbours that are to be looked up.
#[derive(Clone, Copy, Debug, Default)]
struct Pair {
    /// The cell of the left one.
    left: u16,
    /// The cell of the right one for a rule that goes by ids, and otherwise the cell after its end.
    right: u16,
}

/// The pieces of a batch, each in a slot with a cell for every place. The counts are powers of two, so that a
/// remainder can stand in for a check of bounds.
#[derive(Debug)]
#[repr(C, align(64))]
struct Cells {
    /// For each symbol, the priority and result of joining it with the next.
    priorities: [Priority; SLOTS * PLACES],
    results: [TokenId; SLOTS * PLACES],
    ids: [TokenId; SLOTS * PLACES],
    /// With room to read on past any symbol.
    text: [u8; (SLOTS + 1) * PLACES],
    /// For each slot, the places where a symbol starts or the piece ends. There are none if it has failed.
    edges: [u32; SLOTS],
    /// The slots that may have a merge left, each with the priority of its best.
    running: [(u32, Priority); SLOTS],
    pairs: [Pair; MAX_PAIRS],
    probes: [Probe; MAX_PAIRS],
}

#[inline(always)]
fn cell(number: impl Into<u32>) -> usize {
    number.into() as usize % (SLOTS * PLACES)
}

impl Cells {
    fn new() -> Box<Cells> {
        Box::new(Cells {
            priorities: [0; _],
            results: [0; _],
            ids: [0; _],
            text: [0; _],
            edges: [0; _],
            running: [(0, 0); _],
            pairs: [Pair::default(); _],
            probes: [Probe::default(); _],
        })
    }

    #[inline(always)]
    fn set_merge(&mut self, cell: usize, (priority, result): Merge) {
        self.priorities[cell] = priority | (cell % PLACES) as Priority;
        self.results[cell] = result;
    }

    /// Looks up the first `count` pairs. Those that a hash has found go to `unconfirmed`.
    #[inline(always)]
    fn look_up<const BY_IDS: bool>(
        &mut self,
        joiner: Joiner<'_>,
        rank_limit: Rank,
        count: usize,
        unconfirmed: &mut Vec<(Pair, TokenId)>,
    ) {
        let count = count.min(MAX_PAIRS);
        for (probe, &Pair { left, right }) in self.probes[..count].iter_mut().zip(&self.pairs) {
            *probe = match BY_IDS {
                true => joiner.ask_by_ids(self.ids[cell(left)], self.ids[cell(right)]),
                false => joiner.ask_by_bytes(&self.text, cell(left)..cell(left) + usize::from(right - left)),
            };
        }
        for number in 0..count {
            let (merge, is_by_hash) = joiner.answer(self.probes[number]);
            self.set_merge(cell(self.pairs[number].left), prioritized(merge, rank_limit));
            if !BY_IDS && is_by_hash {
                unconfirmed.push((self.pairs[number], merge.1));
            }
        }
    }

    /// Finds the best merge in each of `count` running slots, and keeps and counts those that have one.
    #[inline(always)]
    fn find_best(&mut self, count: usize, rank_limit: Rank) -> usize {
        let mut kept = 0;
        for turn in 0..count.min(SLOTS) {
            let (slot, _) = self.running[turn];
            let priorities: &[Priority; PLACES] = &self.priorities.as_chunks().0[slot as usize % SLOTS];
            let best = priorities.iter().copied().fold(Priority::MAX, Priority::min);
            self.running[kept % SLOTS] = (slot, best);
            kept += usize::from(best < (rank_limit << PLACE_BITS) as Priority);
        }
        kept
    }

    /// Makes those merges, and lists and counts the pairs that they lead to.
    #[inline(always)]
    fn merge_best<const BY_IDS: bool>(&mut self, count: usize) -> usize {
        let mut pair_count = 0;
        for &(slot, best) in &self.running[..count] {
            let edges = &mut self.edges[slot as usize % SLOTS];
            let place = best as u32 % PLACES as u32;
            let before = *edges & !(u32::MAX << place);
            let from_right = *edges & u32::MAX << 1 << place;
            let from_next = from_right & from_right.wrapping_sub(1);
            let beyond = from_next & from_next.wrapping_sub(1);
            *edges ^= from_right ^ from_next;

            let [own, previous, right, next, after_next] = [
                place,
                (before | 1).ilog2(),
                from_right.trailing_zeros(),
                from_next.trailing_zeros(),
                beyond.trailing_zeros(),
            ]
            .map(|place| (slot << PLACE_BITS | place) as u16);
            self.ids[cell(own)] = self.results[cell(own)];
            (self.priorities[cell(own)], self.priorities[cell(right)]) = (Priority::MAX, Priority::MAX);
            // Both are always written, and kept only if the count moves past them.
            self.pairs[pair_count % MAX_PAIRS] = Pair { left: previous, right: if BY_IDS { own } else { next } };
            pair_count += usize::from(before != 0);
            self.pairs[pair_count % MAX_PAIRS] = Pair { left: own, right: if BY_IDS { next } else { after_next } };
            pair_count += usize::from(beyond != 0);
        }
        pair_count
    }
}

/// What two single bytes join to, or zeros until they are first met.
#[derive(Debug)]
struct BytePairs(Vec<Merge>);

impl BytePairs {
    /// With a power of two, the letters of all rows would compete for the same few lines of the processor's cache.
    const ROW_LEN: usize = 256 + 32;

    #[inline(always)]
    fn joiner<'a>(&'a mut self, bpe: &'a Bpe, vocab: &'a Vocab) -> impl FnMut([u8; 2]) -> Merge + 'a {
        #[cold]
        fn look_up(bpe: &Bpe, vocab: &Vocab, two: u16) -> Merge {
            let [left, right] = two.to_le_bytes().map(|byte| bpe.single_ids[usize::from(byte)]);
            let merge = vocab.join(left, right, &two.to_le_bytes()).unwrap_or((NO_RANK, 0));
            prioritized(merge, bpe.rank_limit.min(RANK_BOUND))
        }
        let known = &mut self.0[..256 * BytePairs::ROW_LEN];
        #[inline(always)]
        move |two| {
            let merge = &mut known[usize::from(two[0]) * BytePairs::ROW_LEN + usize::from(two[1])];
            if *merge == (0, 0) {
                *merge = look_up(bpe, vocab, u16::from_le_bytes(two));
            }
            *merge
        }
    }
}

/// Some pieces on their way to tokens. It can be reused, but with one model only.
#[derive(Debug)]
pub(crate) struct BatchedMerger {
    cells: Box<Cells>,
    /// The slots in use.
    len: usize,
    /// The pairs of starting symbols that are not two single bytes.
    first_pairs: usize,
    /// Their bytes are compared at the end, when those waits overlap too.
    unconfirmed: Vec<(Pair, TokenId)>,
    spare: Vec<Symbol>,
    byte_pairs: BytePairs,
}

impl BatchedMerger {
    /// The most pieces that it takes at once.
    pub const CAPACITY: usize = SLOTS;

    pub fn suits(bpe: &Bpe, vocab: &Vocab) -> bool {
        bpe.banned.is_empty() && vocab.merges().is_none_or(|merges| merges.rank_bound() <= RANK_BOUND as usize)
    }

    pub fn new() -> Self {
        let byte_pairs = BytePairs(vec![(0, 0); 256 * BytePairs::ROW_LEN]);
        let cells = Cells::new();
        BatchedMerger { cells, len: 0, first_pairs: 0, unconfirmed: Vec::new(), spare: Vec::new(), byte_pairs }
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.first_pairs = 0;
    }

    /// Takes on the `piece` of `text`, unless it is one to leave to [`Bpe::tokenize`].
    #[inline(always)]
    pub fn add(&mut self, bpe: &Bpe, vocab: &Vocab, text: &[u8], piece: Range<usize>) -> bool {
        let len = piece.len();
        if !(1..PLACES).contains(&len) || self.len >= SLOTS {
            return false;
        }
        let first = self.len * PLACES;
        let room = &mut self.cells.text[first..][..PLACES];
        // Reading on past the end spares a copy of varying length.
        match text[piece.start..].first_chunk::<PLACES>() {
            Some(bytes) => room.copy_from_slice(bytes),
            None => room[..len].copy_from_slice(&text[piece.clone()]),
        }
        self.cells.priorities[first..][..PLACES].fill(Priority::MAX);
        let edges = match bpe.starts_from_bytes {
            true => Some(self.seed_bytes(bpe, vocab, &text[piece], first)),
            false => self.seed(bpe, vocab, &text[piece], first),
        };
        let Some(edges) = edges else { return false };
        self.cells.edges[self.len] = edges;
        self.len += 1;
        true
    }

    /// Fills the cells from `first` on with a symbol for each byte, and gives their edges.
    #[inline(always)]
    fn seed_bytes(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8], first: usize) -> u32 {
        let Cells { priorities, results, ids, .. } = &mut *self.cells;
        let priorities = &mut priorities[first..][..PLACES];
        let [results, ids] = [results, ids].map(|all| &mut all[first..][..PLACES]);
        let single_ids = &*bpe.single_ids;
        let mut join = self.byte_pairs.joiner(bpe, vocab);
        ids[0] = single_ids[usize::from(piece[0])];
        for right in 1..piece.len() {
            let (priority, result) = join([piece[right - 1], piece[right]]);
            (priorities[right - 1], results[right - 1]) = (priority | (right - 1) as Priority, result);
            ids[right] = single_ids[usize::from(piece[right])];
        }
        u32::MAX >> (PLACES - 1 - piece.len())
    }

    /// The same for any starting symbols, if each has some bytes and together they have all.
    #[inline(always)]
    fn seed(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8], first: usize) -> Option<u32> {
        self.spare.clear();
        bpe.seed(vocab, piece, WordPart::WHOLE, &mut self.spare).ok()?;
        let mut edges = 1_u32;
        let mut end = 0;
        for symbol in &self.spare {
            (symbol.start == end && symbol.end > end).then_some(())?;
            self.cells.ids[first + end as usize] = symbol.id;
            end = symbol.end;
            edges |= 1 << end;
        }
        (end as usize == piece.len()).then_some(())?;
        let goes_by_ids = vocab.joiner().goes_by_ids();
        let mut join = self.byte_pairs.joiner(bpe, vocab);
        for two in self.spare.windows(2) {
            match piece[two[0].start as usize..two[1].end as usize] {
                [a, b] if [two[0].id, two[1].id] == [a, b].map(|byte| bpe.single_ids[usize::from(byte)]) => {
                    self.cells.set_merge(first + two[0].start as usize, join([a, b]));
                }
                _ => {
                    let right = if goes_by_ids { two[1].start } else { two[1].end };
                    let [left, right] = [two[0].start, right].map(|place| first as u16 + place as u16);
                    self.cells.pairs[self.first_pairs] = Pair { left, right };
                    self.first_pairs += 1;
                }
            }
        }
        Some(edges)
    }

    /// Makes every merge of every piece.
    pub fn merge(&mut self, bpe: &Bpe, vocab: &Vocab) {
        let joiner = vocab.joiner();
        let rank_limit = bpe.rank_limit.min(RANK_BOUND);
        accelerated(
            #[inline(always)]
            || match joiner.goes_by_ids() {
                true => self.run_rounds::<true>(joiner, rank_limit),
                false => self.run_rounds::<false>(joiner, rank_limit),
            },
        );
        let BatchedMerger { cells, unconfirmed, .. } = self;
        unconfirmed.iter().for_each(|&(_, id)| joiner.expect_key(id));
        for (Pair { left, right }, id) in unconfirmed.drain(..) {
            if !joiner.has_key(id, &cells.text[left.into()..right.into()]) {
                cells.edges[usize::from(left) / PLACES] = 0;
            }
        }
    }

    #[inline(always)]
    fn run_rounds<const BY_IDS: bool>(&mut self, joiner: Joiner<'_>, rank_limit: Rank) {
        let cells = &mut *self.cells;
        let mut running = self.len;
        let mut pairs = self.first_pairs;
        (0..).zip(&mut cells.running[..running]).for_each(|(slot, running)| running.0 = slot);
        while running > 0 {
            cells.look_up::<BY_IDS>(joiner, rank_limit, pairs, &mut self.unconfirmed);
            running = cells.find_best(running, rank_limit);
            pairs = cells.merge_best::<BY_IDS>(running);
        }
    }

    /// Appends the final tokens of the piece that was added as this `number`, unless it is left to [`Bpe::tokenize`].
    #[inline(always)]
    pub fn append_ids(&mut self, bpe: &Bpe, vocab: &Vocab, number: usize, ids: &mut Vec<TokenId>) -> bool {
        let edges = self.cells.edges[number];
        let Some(end) = edges.checked_ilog2() else { return false };
        let own_ids: &[TokenId; PLACES] = &self.cells.ids.as_chunks().0[number];
        let places = |bits: u32| Places { origin: 0, bits: bits.into() }.iter().map(|place| place % PLACES);
        let starts = places(edges ^ 1 << end);
        if bpe.starts_from_bytes && !bpe.splits_unused {
            ids.extend(starts.map(|place| own_ids[place]));
            return true;
        }
        self.spare.clear();
        self.spare.extend(starts.zip(places(edges ^ 1)).map(|(start, end)| Symbol::new(start..end, own_ids[start])));
        let is_settled = bpe.settle(vocab, &self.cells.text[number * PLACES..], &mut self.spare).is_ok();
        ids.extend(self.spare.iter().map(|token| token.id));
        is_settled
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{Missing, Resolve, Unmatched, WholePiece},
        vocab::TokenKind,
    };

    #[test]
    fn a_pair_that_only_has_the_hash_of_a_token_is_not_taken_for_it() {
        // The hash of eight bytes lacks the top bit of the last.
        let [token, other] = [*b"abcdefgh", *b"abcdefg\xE8"];
        let keys = (0..=255).map(|byte| vec![byte]).chain((2..=8).map(|len| token[..len].to_vec()));
        let mut builder = Vocab::byte_level_builder();
        (0..).zip(keys).for_each(|(id, key)| _ = builder.token(id, &key, TokenKind::Ordinary));
        let vocab = builder.build().unwrap().ranked_by_id();
        let bpe =
            Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::AfterMerging, WholePiece::Never);

        let mut merger = BatchedMerger::new();
        let mut ids = Vec::new();
        assert!(merger.add(&bpe, &vocab, &token, 0..8) && merger.add(&bpe, &vocab, &other, 0..8));
        merger.merge(&bpe, &vocab);
        assert_eq!([0, 1].map(|number| merger.append_ids(&bpe, &vocab, number, &mut ids)), [true, false]);
        assert_eq!(ids, [262]);
    }
}
