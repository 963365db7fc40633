//! Merging a whole piece at once. Property tests hold both methods equal to the stepper.

use super::{Bpe, Resolve, Symbol};
use crate::vocab::{Merges, Rank, TokenId, Vocab};
use std::{cell::Cell, cmp::Reverse, collections::BinaryHeap};

/// Up to this many symbols, scanning for the best pair beats keeping a queue.
const SWEEP_LIMIT: usize = 48;

const RECENT_BITS: u32 = 14;

const NO_PAIR: (Rank, TokenId) = (Rank::MAX, Symbol::NO_ID);
const NO_LINK: u32 = u32::MAX;

/// Buffers that are reused from piece to piece.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// For each symbol, the rank and result of joining it with the next.
    pairs: Vec<(Rank, TokenId)>,
    /// For each symbol, its live neighbours.
    links: Vec<[u32; 2]>,
    /// Rank above position, so that a tie goes leftmost. Stale entries are skipped when they surface.
    queue: BinaryHeap<Reverse<u64>>,
    /// Recent pairs of ids with what they join to, small enough to stay in the processor's cache.
    recent: Vec<Cell<(u64, (Rank, TokenId))>>,
}

impl Scratch {
    /// From here on, it must be used with one model only.
    pub fn remember_pairs(&mut self) {
        self.recent.resize(1 << RECENT_BITS, Cell::new((u64::MAX, NO_PAIR)));
    }
}

/// One merge, as it is reported to an observer.
#[derive(Clone, Copy)]
pub(crate) struct Merged {
    pub rank: Rank,
    pub halves: [Symbol; 2],
    pub result: Symbol,
    /// The index, among the starting symbols, of the first one in its right half.
    pub right: usize,
}

impl Bpe {
    pub fn merge_observed(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        scratch: &mut Scratch,
        symbols: &mut Vec<Symbol>,
        observe: impl FnMut(Merged),
    ) {
        let Scratch { pairs, links, queue, recent } = scratch;
        // A stand-in's id does not tell which bytes it covers, and only a list of merges goes by ids.
        let goes_by_ids = self.resolve == Resolve::AfterMerging || matches!(vocab.merges(), Some(Merges::Listed(_)));
        let recent = if goes_by_ids { &recent[..] } else { &[] };
        let pair = |left: Symbol, right: Symbol| {
            let look_up = || self.join(vocab, piece, left, right).unwrap_or(NO_PAIR);
            let ids = u64::from(left.id) << 32 | u64::from(right.id);
            let slot = recent.get((ids.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize);
            // A symbol without an id is known only by its bytes.
            let Some(slot) = slot.filter(|_| left.id != Symbol::NO_ID && right.id != Symbol::NO_ID) else {
                return look_up();
            };
            if slot.get().0 != ids {
                slot.set((ids, look_up()));
            }
            slot.get().1
        };
        pairs.clear();
        pairs.extend(symbols.windows(2).map(|two| pair(two[0], two[1])));
        if symbols.len() <= SWEEP_LIMIT {
            sweep(symbols, pairs, pair, observe);
        } else {
            drain_queue(symbols, pairs, links, queue, pair, observe);
        }
    }
}

fn merge_into(symbols: &mut [Symbol], left: usize, right: usize, (rank, id): (Rank, TokenId)) -> Merged {
    let halves = [symbols[left], symbols[right]];
    symbols[left] = Symbol { start: halves[0].start, end: halves[1].end, id };
    Merged { rank, halves, result: symbols[left], right }
}

fn sweep(
    symbols: &mut Vec<Symbol>,
    pairs: &mut Vec<(Rank, TokenId)>,
    pair: impl Fn(Symbol, Symbol) -> (Rank, TokenId),
    mut observe: impl FnMut(Merged),
) {
    // A bit for each starting symbol that still starts one.
    let mut live = u64::MAX;
    while let Some((at, &best)) = pairs.iter().enumerate().min_by_key(|(_, (rank, _))| *rank)
        && best != NO_PAIR
    {
        let right = (0..=at).fold(live, |bits, _| bits & bits.wrapping_sub(1)).trailing_zeros() as usize;
        live &= !(1 << right);
        observe(Merged { right, ..merge_into(symbols, at, at + 1, best) });
        symbols.remove(at + 1);
        pairs.remove(at);
        if at < pairs.len() {
            pairs[at] = pair(symbols[at], symbols[at + 1]);
        }
        if at > 0 {
            pairs[at - 1] = pair(symbols[at - 1], symbols[at]);
        }
    }
}

fn drain_queue(
    symbols: &mut Vec<Symbol>,
    pairs: &mut Vec<(Rank, TokenId)>,
    links: &mut Vec<[u32; 2]>,
    queue: &mut BinaryHeap<Reverse<u64>>,
    pair: impl Fn(Symbol, Symbol) -> (Rank, TokenId),
    mut observe: impl FnMut(Merged),
) {
    let count = symbols.len() as u32;
    let entry = |at: u32, (rank, _): (Rank, TokenId)| {
        (rank != Rank::MAX).then_some(Reverse(u64::from(rank) << 32 | u64::from(at)))
    };
    queue.extend((0..).zip(&*pairs).filter_map(|(at, &pair)| entry(at, pair)));
    pairs.push(NO_PAIR);
    links.clear();
    links.extend(
        (0..count).map(|at| [at.checked_sub(1).unwrap_or(NO_LINK), if at + 1 < count { at + 1 } else { NO_LINK }]),
    );

    while let Some(Reverse(best)) = queue.pop() {
        let rank = (best >> 32) as Rank;
        let left = best as u32;
        if pairs[left as usize].0 != rank {
            continue;
        }
        let [before, right] = links[left as usize];
        let [_, after] = links[right as usize];
        observe(merge_into(symbols, left as usize, right as usize, pairs[left as usize]));
        (pairs[left as usize], pairs[right as usize]) = (NO_PAIR, NO_PAIR);
        links[left as usize][1] = after;
        for (first, second) in [(before, left), (left, after)] {
            if first != NO_LINK && second != NO_LINK {
                links[second as usize][0] = first;
                pairs[first as usize] = pair(symbols[first as usize], symbols[second as usize]);
                queue.extend(entry(first, pairs[first as usize]));
            }
        }
    }

    let mut live = 0;
    let mut at = 0;
    while at != NO_LINK {
        symbols[live] = symbols[at as usize];
        live += 1;
        at = links[at as usize][1];
    }
    symbols.truncate(live);
}
