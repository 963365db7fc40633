//! Merges many short pieces in a batch, one merge of each per round.
//!
//! Within a piece, each merge must wait for the table lookups of the one before, and those mostly
//! miss the processor's cache. Across pieces the waits overlap: a round prefetches all its pairs
//! first, and only then reads them. Nothing branches on what it reads, since the processor could
//! not predict that.

use super::{Bpe, Symbol, WordPart};
use crate::{
    text::{Places, accelerated, lowest_bits},
    vocab::{Joiner, NO_RANK, Probe, Rank, TokenId, Vocab},
};
use std::{array, hint::select_unpredictable, ops::Range};

/// A symbol's place in its piece takes this many bits.
const PLACE_BITS: u32 = 5;
const MAX_SYMBOLS: usize = 1 << PLACE_BITS;
const MAX_TEXT_LEN: usize = 64;

/// Rank above place, so that a tie goes leftmost. Signed, as every processor's vectors can compare that.
type Priority = i32;
const NO_PAIR: Priority = Priority::MAX;

/// The priority that a merge has at place 0, and its result.
type Merge = (Priority, TokenId);

#[inline(always)]
fn prioritized((rank, result): (Rank, TokenId), rank_limit: Rank) -> Merge {
    (select_unpredictable(rank < rank_limit, (rank << PLACE_BITS) as Priority, NO_PAIR), result)
}

/// The state of one piece in the batch.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Slot {
    /// For each symbol, the priority and result of joining it with the next.
    priorities: [Priority; MAX_SYMBOLS],
    results: [TokenId; MAX_SYMBOLS],
    ids: [TokenId; MAX_SYMBOLS],
    starts: [u8; MAX_SYMBOLS],
    ends: [u8; MAX_SYMBOLS],
    /// The places of the symbols that have not been merged into their left neighbour. None, if it has failed.
    live: u32,
    /// With room to read on past any symbol.
    text: [u8; MAX_TEXT_LEN + 24],
}

/// Two neighbours in a slot that are to be looked up, by their places.
#[derive(Clone, Copy, Debug, Default)]
struct Pair {
    slot: u32,
    left: u16,
    right: u16,
}

/// A pair whose entry is being fetched, with the start and end of its bytes.
#[derive(Clone, Copy, Debug, Default)]
struct Lookup {
    probe: Probe,
    slot: u32,
    left: u16,
    bytes: [u8; 2],
}

/// The place of a new symbol, and those of the live ones on either side as bits.
struct Merged {
    place: u32,
    before: u32,
    after: u32,
}

/// A place as an index that needs no check.
#[inline(always)]
fn at(place: impl Into<u32>) -> usize {
    place.into() as usize % MAX_SYMBOLS
}

impl Slot {
    const EMPTY: Slot = Slot {
        priorities: [NO_PAIR; _],
        results: [0; _],
        ids: [0; _],
        starts: [0; _],
        ends: [0; _],
        live: 0,
        text: [0; _],
    };

    #[inline(always)]
    fn set_merge(&mut self, place: usize, (priority, result): Merge) {
        self.priorities[place] = priority | place as Priority;
        self.results[place] = result;
    }

    /// Makes the best merge, if there is one left.
    #[inline(always)]
    fn merge_best(&mut self) -> Option<Merged> {
        let best = self.priorities.iter().copied().fold(NO_PAIR, Priority::min);
        if best == NO_PAIR {
            return None;
        }
        let place = best as u32 % MAX_SYMBOLS as u32;
        let before = self.live & !(u32::MAX << place);
        let after = self.live & u32::MAX << place << 1;
        let right = after.trailing_zeros();
        let beyond = after & after.wrapping_sub(1);
        self.ids[at(place)] = self.results[at(place)];
        self.ends[at(place)] = self.ends[at(right)];
        (self.priorities[at(place)], self.priorities[at(right)]) = (NO_PAIR, NO_PAIR);
        self.live ^= after ^ beyond;
        Some(Merged { place, before, after: beyond })
    }
}

/// The remainder changes nothing, and tells the compiler that there is room to read on.
#[inline(always)]
fn range_of([start, end]: [u8; 2]) -> Range<usize> {
    usize::from(start) % MAX_TEXT_LEN..usize::from(end)
}

/// Some pieces on their way to tokens. It can be reused, but with one model only.
#[derive(Debug, Default)]
pub(crate) struct BatchedMerger {
    /// The first `len` are in use.
    slots: Vec<Slot>,
    len: usize,
    /// The slots that may have a merge left.
    running: Vec<u32>,
    /// The first `pair_count` are to be looked up. This and the next two have room for all that the slots can need.
    pairs: Vec<Pair>,
    pair_count: usize,
    lookups: Vec<Lookup>,
    /// The lookups that found a token by a hash. Their bytes are compared at the end, when those waits overlap too.
    unconfirmed: Vec<Lookup>,
    spare: Vec<Symbol>,
    byte_pairs: BytePairs,
}

/// What two single bytes join to, or zeros until they are first met.
#[derive(Debug, Default)]
struct BytePairs(Vec<Merge>);

impl BytePairs {
    /// With a power of two, the letters of all rows would compete for the same few lines of the processor's cache.
    const ROW_LEN: usize = 256 + 32;

    #[inline(always)]
    fn joiner<'a>(&'a mut self, bpe: &'a Bpe, vocab: &'a Vocab) -> impl FnMut([u8; 2]) -> Merge + 'a {
        #[cold]
        fn look_up(bpe: &Bpe, vocab: &Vocab, two: u16) -> Merge {
            let [left, right] = two.to_le_bytes().map(|byte| bpe.single_ids[usize::from(byte)]);
            prioritized(vocab.join(left, right, &two.to_le_bytes()).unwrap_or((NO_RANK, 0)), bpe.rank_limit)
        }
        let known = &mut self.0[..256 * BytePairs::ROW_LEN];
        #[inline(always)]
        move |two| {
            let merge = &mut known[usize::from(two[0]) * BytePairs::ROW_LEN + usize::from(two[1])];
            if merge.0 == 0 {
                *merge = look_up(bpe, vocab, u16::from_le_bytes(two));
            }
            *merge
        }
    }
}

impl BatchedMerger {
    pub fn clear(&mut self) {
        self.len = 0;
        self.pair_count = 0;
    }

    /// Takes on a piece, unless it is one to leave to [`Bpe::tokenize`].
    #[inline(always)]
    pub fn add(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8]) -> bool {
        let has_too_many_ranks =
            vocab.merges().is_some_and(|merges| merges.rank_bound() > (NO_PAIR >> PLACE_BITS) as usize);
        if has_too_many_ranks || !bpe.banned.is_empty() {
            return false;
        }
        if self.len == self.slots.len() {
            self.add_slot();
        }
        let count =
            if bpe.starts_from_bytes { self.seed_bytes(bpe, vocab, piece) } else { self.seed(bpe, vocab, piece) };
        self.slots[self.len].live = lowest_bits(count) as u32;
        self.len += usize::from(count > 0);
        count > 0
    }

    #[cold]
    fn add_slot(&mut self) {
        self.slots.push(Slot::EMPTY);
        // A slot has fewer first pairs than symbols, and each merge makes two more.
        let most_pairs = MAX_SYMBOLS * self.slots.len();
        self.pairs.resize(most_pairs, Pair::default());
        self.lookups.resize(most_pairs, Lookup::default());
        self.unconfirmed.resize(3 * most_pairs, Lookup::default());
        if self.byte_pairs.0.is_empty() {
            self.byte_pairs.0 = vec![(0, 0); 256 * BytePairs::ROW_LEN];
        }
    }

    /// Fills the next slot with a symbol for each byte, and counts them, or gives 0 if they do not fit.
    #[inline(always)]
    fn seed_bytes(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8]) -> usize {
        if !(1..=MAX_SYMBOLS).contains(&piece.len()) {
            return 0;
        }
        let slot = &mut self.slots[self.len];
        let ids = &*bpe.single_ids;
        let mut join = self.byte_pairs.joiner(bpe, vocab);
        slot.priorities = [NO_PAIR; _];
        slot.starts = array::from_fn(|place| place as u8);
        slot.ends = array::from_fn(|place| place as u8 + 1);
        slot.text[0] = piece[0];
        slot.ids[0] = ids[usize::from(piece[0])];
        for place in 1..piece.len() {
            slot.text[place] = piece[place];
            slot.ids[place] = ids[usize::from(piece[place])];
            slot.set_merge(place - 1, join([piece[place - 1], piece[place]]));
        }
        piece.len()
    }

    /// The same for any starting symbols.
    #[inline(always)]
    fn seed(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8]) -> usize {
        self.spare.clear();
        let is_seeded = piece.len() <= MAX_TEXT_LEN && bpe.seed(vocab, piece, WordPart::WHOLE, &mut self.spare).is_ok();
        if !is_seeded || self.spare.len() > MAX_SYMBOLS {
            return 0;
        }
        let slot = &mut self.slots[self.len];
        let mut join = self.byte_pairs.joiner(bpe, vocab);
        slot.priorities = [NO_PAIR; _];
        slot.text[..piece.len()].copy_from_slice(piece);
        for (place, symbol) in self.spare.iter().enumerate() {
            slot.starts[place] = symbol.start as u8;
            slot.ends[place] = symbol.end as u8;
            slot.ids[place] = symbol.id;
        }
        for (left, two) in (0..).zip(self.spare.windows(2)) {
            match piece[two[0].start as usize..two[1].end as usize] {
                [a, b] if [two[0].id, two[1].id] == [a, b].map(|byte| bpe.single_ids[usize::from(byte)]) => {
                    slot.set_merge(at(left), join([a, b]));
                }
                _ => {
                    self.pairs[self.pair_count] = Pair { slot: self.len as u32, left, right: left + 1 };
                    self.pair_count += 1;
                }
            }
        }
        self.spare.len()
    }

    /// Makes every merge of every piece.
    pub fn merge(&mut self, bpe: &Bpe, vocab: &Vocab) {
        self.running.clear();
        self.running.extend(0..self.len as u32);
        let joiner = vocab.joiner();
        accelerated(
            #[inline(always)]
            || match joiner.goes_by_ids() {
                true => self.run_rounds::<true>(joiner, bpe.rank_limit),
                false => self.run_rounds::<false>(joiner, bpe.rank_limit),
            },
        );
    }

    /// Appends the final tokens of the piece that was added as this `number`, unless it is left to [`Bpe::tokenize`].
    #[inline(always)]
    pub fn append_ids(&mut self, bpe: &Bpe, vocab: &Vocab, number: usize, ids: &mut Vec<TokenId>) -> bool {
        let slot = &self.slots[number];
        let places = Places { origin: 0, bits: slot.live.into() }.iter().map(|place| place % MAX_SYMBOLS);
        if bpe.starts_from_bytes && !bpe.splits_unused {
            ids.extend(places.map(|place| slot.ids[place]));
            return slot.live != 0;
        }
        self.spare.clear();
        self.spare.extend(places.map(|at| Symbol::new(slot.starts[at].into()..slot.ends[at].into(), slot.ids[at])));
        let is_settled = slot.live != 0 && bpe.settle(vocab, &slot.text, &mut self.spare).is_ok();
        ids.extend(self.spare.iter().map(|token| token.id));
        is_settled
    }

    /// Each list is written to at every turn, and keeps the entry only if its count moves on.
    #[inline(always)]
    fn run_rounds<const BY_IDS: bool>(&mut self, joiner: Joiner<'_>, rank_limit: Rank) {
        let slots = &mut self.slots[..self.len];
        let mut running = &mut self.running[..];
        let pairs = &mut self.pairs[..];
        let mut pair_count = self.pair_count;
        let unconfirmed = &mut self.unconfirmed[..];
        let mut unconfirmed_count = 0;
        while !running.is_empty() {
            let lookups = &mut self.lookups[..pair_count];
            for (lookup, &Pair { slot: number, left, right }) in lookups.iter_mut().zip(&*pairs) {
                let slot = &slots[number as usize];
                let bytes = [slot.starts[at(left)], slot.ends[at(right)]];
                let probe = if BY_IDS {
                    Probe::of_ids(slot.ids[at(left)], slot.ids[at(right)])
                } else {
                    Probe::of_bytes(&slot.text, range_of(bytes))
                };
                joiner.ask(probe);
                *lookup = Lookup { probe, slot: number, left, bytes };
            }
            for lookup in &*lookups {
                let (merge, is_by_hash) = joiner.answer(lookup.probe);
                slots[lookup.slot as usize].set_merge(at(lookup.left), prioritized(merge, rank_limit));
                if !BY_IDS {
                    unconfirmed[unconfirmed_count] = *lookup;
                    unconfirmed_count += usize::from(is_by_hash);
                }
            }

            let mut kept = 0;
            pair_count = 0;
            for turn in 0..running.len() {
                let slot = running[turn];
                let Some(Merged { place, before, after }) = slots[slot as usize].merge_best() else { continue };
                let room = &mut pairs[pair_count..pair_count + 2];
                room[0] = Pair { slot, left: (before | 1).ilog2() as u16, right: place as u16 };
                room[usize::from(before != 0)] =
                    Pair { slot, left: place as u16, right: after.trailing_zeros() as u16 };
                pair_count += usize::from(before != 0) + usize::from(after != 0);
                running[kept] = slot;
                kept += 1;
            }
            running = &mut running[..kept];
        }

        let found = |lookup: &Lookup| joiner.answer(lookup.probe).0.1;
        unconfirmed[..unconfirmed_count].iter().for_each(|lookup| joiner.expect_key(found(lookup)));
        for lookup in &unconfirmed[..unconfirmed_count] {
            let slot = &mut slots[lookup.slot as usize];
            if !joiner.has_key(found(lookup), &slot.text[range_of(lookup.bytes)]) {
                slot.live = 0;
            }
        }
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
        // Keys of one length that end with these bytes all have the same hash.
        let ending = 0x7F4A_7C15_9E37_79B9_u64.to_le_bytes();
        let [token, other] = [b"a", b"b"].map(|first| [first, &ending[..]].concat());
        let keys = (0..=255).map(|byte| vec![byte]).chain((2..=8).map(|len| ending[..len].to_vec()));
        let mut builder = Vocab::byte_level_builder();
        (0..).zip(keys.chain([token.clone()])).for_each(|(id, key)| _ = builder.token(id, &key, TokenKind::Ordinary));
        let vocab = builder.build().unwrap().ranked_by_id();
        let bpe =
            Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::AfterMerging, WholePiece::Never);

        let mut merger = BatchedMerger::default();
        let mut ids = Vec::new();
        assert!(merger.add(&bpe, &vocab, &token) && merger.add(&bpe, &vocab, &other));
        merger.merge(&bpe, &vocab);
        assert_eq!([0, 1].map(|number| merger.append_ids(&bpe, &vocab, number, &mut ids)), [true, false]);
        assert_eq!(ids, [263]);
    }
}
