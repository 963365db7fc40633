//! Merges many short pieces in a batch, one merge of each per round.
//!
//! Within a piece, each merge must wait for the table lookups of the one before, and those mostly
//! miss the processor's cache. Across pieces the waits overlap: a round asks for all its pairs
//! first, and reads the answers only when the next begins. Nothing branches on an answer, since
//! the processor could not guess it.

use super::{Bpe, Symbol, WordPart};
use crate::{
    text::{accelerated, lowest_bits, set_bits},
    vocab::{Joiner, NO_RANK, Probe, Rank, TokenId, Vocab},
};
use std::{hint::select_unpredictable, ops::Range};

/// A symbol's place in its piece takes this many bits.
const PLACE_BITS: u32 = 5;
const MAX_SYMBOLS: usize = 1 << PLACE_BITS;
const MAX_TEXT_LEN: usize = 64;

/// Rank above place, so that a tie goes leftmost. Signed, as every processor's vectors can compare that.
type Priority = i32;
const NO_PAIR: Priority = Priority::MAX;

/// One piece among the others.
#[derive(Clone, Debug)]
struct Lane {
    /// For each symbol, the priority and result of joining it with the next.
    priorities: [Priority; MAX_SYMBOLS],
    results: [TokenId; MAX_SYMBOLS],
    /// The places of the symbols that have not been merged into their left neighbour.
    live: u32,
    /// The two pairs that the last merge made.
    questions: [Question; 2],
    /// With room to read a whole word at any symbol.
    text: [u8; MAX_TEXT_LEN + size_of::<u64>()],
    symbols: [Symbol; MAX_SYMBOLS],
}

/// A pair that has been asked for, by the places of its halves.
#[derive(Clone, Copy, Debug, Default)]
struct Question {
    probe: Probe,
    left: u32,
    right: u32,
}

/// A place as an index that needs no check.
#[inline(always)]
fn at(place: u32) -> usize {
    place as usize % MAX_SYMBOLS
}

impl Lane {
    fn new() -> Self {
        Lane {
            priorities: [NO_PAIR; MAX_SYMBOLS],
            results: [0; MAX_SYMBOLS],
            live: 0,
            questions: Default::default(),
            text: [0; MAX_TEXT_LEN + size_of::<u64>()],
            symbols: [Symbol::new(0..0, 0); MAX_SYMBOLS],
        }
    }

    #[inline(always)]
    fn joined(&self, left: u32, right: u32) -> Range<usize> {
        // The remainder changes nothing, and tells the compiler that a word can be read there.
        self.symbols[at(left)].start as usize % MAX_TEXT_LEN..self.symbols[at(right)].end as usize
    }

    /// A question that is not `is_real` has no pair for its answer.
    #[inline(always)]
    fn ask(&self, joiner: Joiner<'_>, left: u32, right: u32, is_real: bool) -> Question {
        let [left_id, right_id] = [left, right].map(|place| self.symbols[at(place)].id);
        let probe = joiner.probe(left_id, right_id, &self.text, self.joined(left, right));
        let probe = select_unpredictable(is_real, probe, Probe::default());
        joiner.ask(probe);
        Question { probe, left, right }
    }

    #[inline(always)]
    fn answer(&self, joiner: Joiner<'_>, question: &Question) -> (Rank, TokenId) {
        joiner.answer(question.probe, || &self.text[self.joined(question.left, question.right)])
    }

    #[inline(always)]
    fn set_pair(&mut self, place: u32, (rank, result): (Rank, TokenId), rank_limit: Rank) {
        let priority = (rank << PLACE_BITS | place) as Priority;
        self.priorities[at(place)] = select_unpredictable(rank < rank_limit, priority, NO_PAIR);
        self.results[at(place)] = result;
    }

    /// Makes one merge, if there is one left, and asks for the pairs on either side of it.
    #[inline(always)]
    fn merge_best(&mut self, joiner: Joiner<'_>) -> bool {
        let best = self.priorities.iter().copied().fold(NO_PAIR, Priority::min);
        if best == NO_PAIR {
            return false;
        }
        let place = best as u32 % MAX_SYMBOLS as u32;
        let (before, after) = (self.live & !(u32::MAX << place), self.live & u32::MAX << place << 1);
        let (right, beyond) = (after.trailing_zeros(), after & after.wrapping_sub(1));
        self.symbols[at(place)].end = self.symbols[at(right)].end;
        self.symbols[at(place)].id = self.results[at(place)];
        self.priorities[at(right)] = NO_PAIR;
        self.live = before | 1 << place | beyond;
        // The first symbol is at place 0 for good, so with nothing before it, `previous` is `place`.
        let (previous, next) =
            ((before | 1).ilog2(), select_unpredictable(beyond == 0, place, beyond.trailing_zeros()));
        self.questions = [self.ask(joiner, previous, place, before != 0), self.ask(joiner, place, next, beyond != 0)];
        true
    }
}

/// Some pieces on their way to tokens. It can be reused, but with one model only.
#[derive(Debug, Default)]
pub(crate) struct BatchedMerger {
    /// The first `len` are in use.
    lanes: Vec<Lane>,
    len: usize,
    /// The lanes that may have a merge left.
    running: Vec<usize>,
    /// Pairs of starting symbols, each with its lane.
    first_questions: Vec<(usize, Question)>,
    spare: Vec<Symbol>,
    /// What two single bytes join to, or zeros until they are first met.
    byte_pairs: Vec<(Rank, TokenId)>,
}

impl BatchedMerger {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Takes on a piece, unless it is one to leave to [`Bpe::tokenize`].
    #[inline]
    pub fn add(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8]) -> bool {
        self.spare.clear();
        let fits = piece.len() <= MAX_TEXT_LEN
            && vocab.merges().is_none_or(|merges| merges.rank_bound() <= (NO_PAIR >> PLACE_BITS) as usize)
            && bpe.seed(vocab, piece, WordPart::WHOLE, &mut self.spare).is_ok()
            && (1..=MAX_SYMBOLS).contains(&self.spare.len());
        if fits {
            self.len += 1;
            self.lanes.resize_with(self.lanes.len().max(self.len), Lane::new);
            let lane = &mut self.lanes[self.len - 1];
            (lane.priorities, lane.live) = ([NO_PAIR; MAX_SYMBOLS], lowest_bits(self.spare.len()) as u32);
            lane.symbols[..self.spare.len()].copy_from_slice(&self.spare);
            lane.text[..piece.len()].copy_from_slice(piece);
        }
        fits
    }

    /// Makes every merge of every piece.
    pub fn merge(&mut self, bpe: &Bpe, vocab: &Vocab) {
        if self.byte_pairs.is_empty() {
            self.byte_pairs = vec![(0, 0); 1 << u16::BITS];
        }
        accelerated(
            #[inline(always)]
            || {
                self.rank_first_pairs(bpe, vocab);
                vocab.joiner().specialized(
                    #[inline(always)]
                    |joiner| self.run_rounds(joiner, bpe.rank_limit),
                );
            },
        );
    }

    /// The final tokens of the piece that was added as this `number`, unless it cannot be encoded.
    #[inline]
    pub fn ids(&mut self, bpe: &Bpe, vocab: &Vocab, number: usize) -> Option<impl Iterator<Item = TokenId>> {
        let lane = &self.lanes[number];
        self.spare.clear();
        self.spare.extend(set_bits(lane.live.into()).map(|place| lane.symbols[place]));
        bpe.settle(vocab, &lane.text, &mut self.spare).ok()?;
        Some(self.spare.iter().map(|token| token.id))
    }

    #[inline(always)]
    fn rank_first_pairs(&mut self, bpe: &Bpe, vocab: &Vocab) {
        let joiner = vocab.joiner();
        let byte_pairs = &mut self.byte_pairs[..1 << u16::BITS];
        let mut join_bytes = |two: [u8; 2]| {
            let known = &mut byte_pairs[usize::from(u16::from_le_bytes(two))];
            if *known == (0, 0) {
                let [left, right] = two.map(|byte| bpe.single_ids[usize::from(byte)]);
                *known = vocab.join(left, right, &two).unwrap_or((NO_RANK, 0));
            }
            *known
        };
        for (number, lane) in self.lanes[..self.len].iter_mut().enumerate() {
            let places = 0..lane.live.trailing_ones() - 1;
            if bpe.starts_from_bytes {
                for place in places {
                    lane.set_pair(place, join_bytes([lane.text[at(place)], lane.text[at(place) + 1]]), bpe.rank_limit);
                }
                continue;
            }
            for place in places {
                let ids = [place, place + 1].map(|place| lane.symbols[at(place)].id);
                match lane.text[lane.joined(place, place + 1)] {
                    [a, b] if ids == [a, b].map(|byte| bpe.single_ids[usize::from(byte)]) => {
                        lane.set_pair(place, join_bytes([a, b]), bpe.rank_limit);
                    }
                    _ => self.first_questions.push((number, lane.ask(joiner, place, place + 1, true))),
                }
            }
        }
        for (number, question) in self.first_questions.drain(..) {
            let lane = &mut self.lanes[number];
            lane.set_pair(question.left, lane.answer(joiner, &question), bpe.rank_limit);
        }
    }

    #[inline(always)]
    fn run_rounds(&mut self, joiner: Joiner<'_>, rank_limit: Rank) {
        let lanes = &mut self.lanes[..self.len];
        self.running.clear();
        self.running.extend(0..lanes.len());
        let mut running = &mut self.running[..];
        loop {
            let mut kept = 0;
            for turn in 0..running.len() {
                let number = running[turn];
                running[kept] = number;
                kept += usize::from(lanes[number].merge_best(joiner));
            }
            running = &mut running[..kept];
            if running.is_empty() {
                break;
            }
            for &number in &*running {
                let lane = &mut lanes[number];
                lane.set_pair(lane.questions[0].left, lane.answer(joiner, &lane.questions[0]), rank_limit);
                lane.set_pair(lane.questions[1].left, lane.answer(joiner, &lane.questions[1]), rank_limit);
            }
        }
    }
}
