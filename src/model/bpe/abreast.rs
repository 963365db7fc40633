//! Merges many short pieces abreast, one merge of each per round.
//!
//! Within a piece, each merge must wait for the table lookups of the one before, and those mostly
//! miss the processor's cache. Across pieces the waits overlap: a round asks for all its pairs
//! first, and reads the answers only when the next begins.

use super::{Bpe, Symbol, WordPart};
use crate::{
    text::{lowest_bits, set_bits},
    vocab::{Probe, Rank, TokenId, Vocab},
};

/// A symbol's place in its piece takes this many bits, and a piece has a `u64` of places.
const PLACE_BITS: u32 = 6;
const MAX_LANE_LEN: usize = 1 << PLACE_BITS;
/// Priorities are compared this many at a time.
const CHUNK_LEN: usize = 8;
/// Rank above place, so that a tie goes leftmost. Signed, as every processor's vectors can compare that.
type Priority = i32;
const NO_PAIR: Priority = Priority::MAX;
const NO_MERGE: (Rank, TokenId) = (Rank::MAX, Symbol::NO_ID);

#[inline(always)]
fn priority(rank: Rank, rank_limit: Rank, place: u32) -> Priority {
    std::hint::select_unpredictable(rank < rank_limit, (rank << PLACE_BITS | place) as Priority, NO_PAIR)
}

/// One piece among the others.
#[derive(Clone, Copy, Debug)]
struct Lane {
    /// Its first symbol, which is the first of a chunk.
    first: u32,
    chunks: u32,
    /// The places of the symbols that have not been merged into their left neighbour.
    live: u64,
}

/// A pair that has been asked for.
#[derive(Clone, Copy, Debug)]
struct Question {
    probe: Probe,
    left: u32,
    place: u32,
    /// The end of the right symbol's bytes.
    end: u32,
}

/// Some pieces on their way to tokens. It can be reused, but with one model only.
#[derive(Debug, Default)]
pub(crate) struct Abreast {
    text: Vec<u8>,
    lanes: Vec<Lane>,
    /// The lanes that may have a merge left.
    running: Vec<u32>,
    symbols: Vec<Symbol>,
    /// For each symbol, the priority and result of joining it with the next.
    priorities: Vec<Priority>,
    results: Vec<TokenId>,
    questions: Vec<Question>,
    spare: Vec<Symbol>,
    /// What two single bytes join to, or zeros until they are first met.
    byte_pairs: Vec<(Rank, TokenId)>,
}

impl Abreast {
    pub fn clear(&mut self) {
        self.text.clear();
        self.lanes.clear();
        self.symbols.clear();
    }

    /// Takes on a piece, unless it is one to leave to [`Bpe::tokenize`].
    #[inline]
    pub fn add(&mut self, bpe: &Bpe, vocab: &Vocab, piece: &[u8]) -> bool {
        self.spare.clear();
        let fits = piece.len() <= MAX_LANE_LEN
            && vocab.merges().is_none_or(|merges| merges.rank_bound() <= (NO_PAIR >> PLACE_BITS) as usize)
            && bpe.seed(vocab, piece, WordPart::WHOLE, &mut self.spare).is_ok()
            && (1..=MAX_LANE_LEN).contains(&self.spare.len());
        if fits {
            let (first, count) = (self.symbols.len(), self.spare.len());
            let chunks = count.div_ceil(CHUNK_LEN);
            self.lanes.push(Lane { first: first as u32, chunks: chunks as u32, live: lowest_bits(count) });
            self.symbols.extend(self.spare.iter().map(|symbol| symbol.shifted(self.text.len())));
            self.symbols.resize(first + chunks * CHUNK_LEN, self.spare[0]);
            self.text.extend_from_slice(piece);
        }
        fits
    }

    /// Makes every merge of every piece.
    pub fn merge(&mut self, bpe: &Bpe, vocab: &Vocab) {
        // Room to read a whole word at any symbol.
        self.text.extend([0; size_of::<u64>()]);
        self.priorities.clear();
        self.priorities.resize(self.symbols.len(), NO_PAIR);
        self.results.resize(self.symbols.len(), Symbol::NO_ID);
        if self.byte_pairs.is_empty() {
            self.byte_pairs = vec![(0, 0); 1 << u16::BITS];
        }
        let mut running = std::mem::take(&mut self.running);
        running.extend(0..self.lanes.len() as u32);
        for &lane in &running {
            let Lane { first, live, .. } = self.lanes[lane as usize];
            (0..live.trailing_ones() - 1).for_each(|place| self.start_pair(bpe, vocab, first, place));
        }
        while !running.is_empty() {
            self.read_answers(vocab, bpe.rank_limit);
            running.retain(|&lane| self.merge_best(vocab, lane as usize));
        }
        self.running = running;
    }

    /// The final tokens of the piece that was added as this `number`, unless it cannot be encoded.
    #[inline]
    pub fn ids(&mut self, bpe: &Bpe, vocab: &Vocab, number: usize) -> Option<impl Iterator<Item = TokenId>> {
        let Lane { first, live, .. } = self.lanes[number];
        self.spare.clear();
        self.spare.extend(set_bits(live).map(|place| self.symbols[first as usize + place]));
        bpe.settle(vocab, &self.text, &mut self.spare).ok()?;
        Some(self.spare.iter().map(|token| token.id))
    }

    /// Ranks a starting symbol with the next, without asking if they are two plain bytes.
    #[inline(always)]
    fn start_pair(&mut self, bpe: &Bpe, vocab: &Vocab, first: u32, place: u32) {
        let at = (first + place) as usize;
        let (left, right) = (self.symbols[at], self.symbols[at + 1]);
        match self.text[left.start as usize..right.end as usize] {
            [a, b] if [left.id, right.id] == [a, b].map(|byte| bpe.single_ids[usize::from(byte)]) => {
                let known = &mut self.byte_pairs[usize::from(u16::from_be_bytes([a, b]))];
                if *known == (0, 0) {
                    *known = vocab.join(left.id, right.id, &[a, b]).unwrap_or(NO_MERGE);
                }
                (self.priorities[at], self.results[at]) = (priority(known.0, bpe.rank_limit, place), known.1);
            }
            _ => self.ask(vocab, first, place, place + 1),
        }
    }

    #[inline(always)]
    fn ask(&mut self, vocab: &Vocab, first: u32, place: u32, right_place: u32) {
        let [left, right] = [place, right_place].map(|place| self.symbols[(first + place) as usize]);
        let probe = vocab.ask_join(left.id, right.id, &self.text, left.start as usize..right.end as usize);
        self.questions.push(Question { probe, left: first + place, place, end: right.end });
    }

    fn read_answers(&mut self, vocab: &Vocab, rank_limit: Rank) {
        for Question { probe, left, place, end } in self.questions.drain(..) {
            let joined = || &self.text[self.symbols[left as usize].start as usize..end as usize];
            let (rank, id) = vocab.answer_join(probe, joined).unwrap_or(NO_MERGE);
            (self.priorities[left as usize], self.results[left as usize]) = (priority(rank, rank_limit, place), id);
        }
    }

    /// Makes one merge in a lane, if it has one left.
    #[inline(always)]
    fn merge_best(&mut self, vocab: &Vocab, lane: usize) -> bool {
        let Lane { first, chunks, live } = self.lanes[lane];
        let chunks = &self.priorities[first as usize..].as_chunks::<CHUNK_LEN>().0[..chunks as usize];
        let best = chunks.iter().fold(NO_PAIR, |best, chunk| chunk.iter().copied().fold(best, Priority::min));
        if best == NO_PAIR {
            return false;
        }
        let place = best as u32 % MAX_LANE_LEN as u32;
        let (before, after) = (live & !(u64::MAX << place), live & u64::MAX << place << 1);
        let right_place = after.trailing_zeros();
        let (left, right) = ((first + place) as usize, (first + right_place) as usize);
        self.symbols[left] = Symbol { end: self.symbols[right].end, id: self.results[left], ..self.symbols[left] };
        (self.priorities[left], self.priorities[right]) = (NO_PAIR, NO_PAIR);
        self.lanes[lane].live = live ^ 1 << right_place;
        if let Some(previous) = before.checked_ilog2() {
            self.ask(vocab, first, previous, place);
        }
        if let Some(next) = set_bits(after).nth(1) {
            self.ask(vocab, first, place, next as u32);
        }
        true
    }
}
