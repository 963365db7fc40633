//! When each merge happens, so that any step can be read without walking to it.
//!
//! Every merge closes the gap before one starting symbol. The step at which each gap closes
//! therefore gives the tokens around any place at any time, at the cost of their length.

use crate::{
    model::{Symbol, bpe::Merged},
    vocab::{Rank, TokenId},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Both are later than any step.
const NEVER: u32 = u32::MAX - 1;
const STARTS_PIECE: u32 = u32::MAX;

/// A starting symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seed {
    pub symbol: Symbol,
    /// The number of the step that joins it to what stands before it.
    joined_at: u32,
    /// The token that this step makes.
    pub merged: TokenId,
}

impl Seed {
    pub fn joined_at(self) -> Option<usize> {
        (self.joined_at < NEVER).then_some(self.joined_at as usize)
    }

    pub fn starts_piece(self) -> bool {
        self.joined_at == STARTS_PIECE
    }
}

/// One merge, with the neighbours that it changes.
pub(super) struct Merge {
    pub before: Option<Symbol>,
    pub halves: [Symbol; 2],
    pub result: Symbol,
    pub after: Option<Symbol>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    pub seeds: Vec<Seed>,
    /// For each merge in turn, the seed that starts its right half.
    order: Vec<u32>,
    /// The number of merges that are made when each rank is done with.
    pub round_ends: Vec<u32>,
    /// The numbers of the merges that were taken out of turn, in order.
    pub taken: Vec<usize>,
    /// Under dropout: by the right seed of a merge, the right seed of the best pair that was skipped for it.
    skipped: FxHashMap<u32, u32>,
}

/// Takes the merges of one piece after another, and puts them in the order of a single queue.
#[derive(Default)]
pub(super) struct Recorder {
    seeds: Vec<Seed>,
    /// Each merge's seed, after the worst rank that its piece has merged so far.
    merges: Vec<(Rank, u32)>,
    skipped: FxHashMap<u32, u32>,
    piece_start: usize,
    worst_rank: Rank,
}

impl Recorder {
    pub fn begin_piece(&mut self, symbols: impl Iterator<Item = Symbol>) {
        self.piece_start = self.seeds.len();
        self.worst_rank = 0;
        self.seeds.extend(symbols.enumerate().map(|(place, symbol)| Seed {
            symbol,
            joined_at: if place == 0 { STARTS_PIECE } else { NEVER },
            merged: Symbol::NO_ID,
        }));
    }

    pub fn record(&mut self, merge: Merged, skipped: Option<usize>) {
        let seed = self.piece_start + merge.right;
        self.skipped.extend(skipped.map(|right| (seed as u32, (self.piece_start + right) as u32)));
        self.seeds[seed].merged = merge.result.id;
        self.worst_rank = self.worst_rank.max(merge.rank);
        self.merges.push((self.worst_rank, seed as u32));
    }

    /// A merge that queues a better rank than its own is followed by that at once, and equal ranks
    /// go from left to right. A stable sort by the worst rank so far does both.
    pub fn finish(self) -> Timeline {
        let Recorder { mut seeds, mut merges, skipped, .. } = self;
        seeds.shrink_to_fit();
        merges.sort_by_key(|&(rank, _)| rank);
        for (number, &(_, seed)) in (1..).zip(&merges) {
            seeds[seed as usize].joined_at = number;
        }
        let round_ends = merges.chunk_by(|a, b| a.0 == b.0).scan(0, |end, round| {
            *end += round.len() as u32;
            Some(*end)
        });
        Timeline {
            seeds,
            skipped,
            taken: Vec::new(),
            round_ends: round_ends.collect(),
            order: merges.iter().map(|&(_, seed)| seed).collect(),
        }
    }
}

impl Timeline {
    /// Forgets its merges, so that others can be [added](Self::push).
    pub fn clear_merges(&mut self) {
        for seed in self.seeds.iter_mut().filter(|seed| !seed.starts_piece()) {
            seed.joined_at = NEVER;
        }
        self.order.clear();
        self.round_ends.clear();
    }

    /// Adds the merge that joins `seed` to what stands before it, and makes the token `merged`.
    pub fn push(&mut self, seed: usize, merged: TokenId, starts_round: bool) {
        self.order.push(seed as u32);
        let number = self.order.len() as u32;
        self.seeds[seed].joined_at = number;
        self.seeds[seed].merged = merged;
        self.round_ends.pop_if(|_| !starts_round);
        self.round_ends.push(number);
    }

    /// The symbols that a piece's `seeds` end as.
    pub fn merged_symbols(seeds: &[Seed]) -> impl Iterator<Item = Symbol> {
        seeds.chunk_by(|_, next| next.joined_at().is_some()).map(merged_from)
    }

    /// The halves of the best pair that dropout skipped for merge `number`.
    pub fn skipped_for(&self, number: usize) -> Option<[Symbol; 2]> {
        let right = *self.skipped.get(&(self.right_seed(number)? as u32))? as usize;
        Some([right - 1, right].map(|seed| self.symbol(self.symbol_around(seed, number - 1))))
    }

    pub fn merge_count(&self) -> usize {
        self.order.len()
    }

    /// The seed that starts the right half of merge `number`, which counts from 1.
    pub fn right_seed(&self, number: usize) -> Option<usize> {
        Some(*self.order.get(number.checked_sub(1)?)? as usize)
    }

    /// The seeds of the symbol that holds `seed` once `position` merges are made.
    pub fn symbol_around(&self, seed: usize, position: usize) -> Range<usize> {
        let is_apart = |seed: &Seed| seed.joined_at as usize > position;
        let after = self.seeds[seed + 1..].iter().position(is_apart);
        self.seeds[..=seed].iter().rposition(is_apart).unwrap_or(0)
            ..after.map_or(self.seeds.len(), |len| seed + 1 + len)
    }

    /// The symbol that these seeds merge into.
    pub fn symbol(&self, seeds: Range<usize>) -> Symbol {
        merged_from(&self.seeds[seeds])
    }

    pub fn merge(&self, number: usize) -> Option<Merge> {
        let (seed, around) = (self.right_seed(number)?, |seed| self.symbol_around(seed, number - 1));
        let left = around(seed - 1);
        let right = around(seed);
        let goes_on_at = |seed: usize| self.seeds.get(seed).is_some_and(|seed| !seed.starts_piece());
        Some(Merge {
            before: goes_on_at(left.start).then(|| self.symbol(around(left.start - 1))),
            after: goes_on_at(right.end).then(|| self.symbol(around(right.end))),
            result: self.symbol(left.start..right.end),
            halves: [self.symbol(left), self.symbol(right)],
        })
    }

    /// The first seed that is not wholly before `offset`.
    pub fn seed_from(&self, offset: usize) -> usize {
        self.seeds.partition_point(|seed| (seed.symbol.start as usize) < offset && seed.symbol.end as usize <= offset)
    }

    /// The merges that change a symbol on either side of the gap before `seed` while it is open, in order.
    pub fn merges_beside(&self, seed: usize) -> Vec<usize> {
        let closed_at = self.seeds[seed].joined_at.min(NEVER);
        let mut found = Vec::new();
        let mut follow = |outwards: &mut dyn Iterator<Item = &Seed>| {
            let mut latest = 0;
            for number in outwards.map(|seed| seed.joined_at).take_while(|&number| number < closed_at) {
                if number > latest {
                    found.push(number as usize);
                    latest = number;
                }
            }
        };
        follow(&mut self.seeds[..seed].iter().rev());
        follow(&mut self.seeds[seed + 1..].iter());
        found.sort_unstable();
        found
    }
}

fn merged_from(seeds: &[Seed]) -> Symbol {
    let first = seeds[0].symbol;
    let last_joined = seeds[1..].iter().max_by_key(|seed| seed.joined_at);
    Symbol { end: seeds[seeds.len() - 1].symbol.end, id: last_joined.map_or(first.id, |seed| seed.merged), ..first }
}
