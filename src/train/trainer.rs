//! Training one merge at a time, forwards and backwards.

use super::{
    Recipe, TrainError,
    pairs::{PairIndex, Pairs},
    recipe::MAX_WORD_LEN,
    tokens::Tokens,
    words::WordCounts,
};
use crate::{
    Tokenizer,
    text::counted,
    vocab::{MAX_ID, TokenId},
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// Two neighbouring tokens, and how often they occur in the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairCount {
    /// The first token.
    pub left: TokenId,
    /// The second token.
    pub right: TokenId,
    /// Its occurrences, overlapping ones included.
    pub count: u64,
}

/// A merge that has been learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merge {
    /// The first token.
    pub left: TokenId,
    /// The second token.
    pub right: TokenId,
    /// The token that they make.
    pub id: TokenId,
    /// The count with which the pair won.
    pub count: u64,
    /// The tokens by which the corpus shrank. Where occurrences overlap, it is less than the count.
    pub saved: u64,
}

/// A distinct word of the corpus.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Word<I> {
    /// How often it occurs.
    pub count: u64,
    /// An iterator over its current tokens.
    pub ids: I,
}

/// The greatest entry is the one that wins.
type Entry = (u64, Reverse<[TokenId; 2]>, PairIndex);

/// A vocabulary part of the way through its training. Start one with a [`Recipe`].
#[derive(Clone, Debug)]
pub struct Trainer {
    recipe: Recipe,
    tokens: Tokens,
    pub(super) pairs: Pairs,
    /// Every pair that could win has an entry with at least its count. Merging only lowers the
    /// counts of existing pairs, so an entry is corrected when it comes to the top, not before.
    queue: BinaryHeap<Entry>,
    merges: Vec<Merge>,
    skipped_bytes: u64,
}

/// A failed allocation aborts, so the most that `len` bytes of distinct words can take is asked for first.
fn check_room(len: usize, longest: usize) -> Result<(), TrainError> {
    if longest > MAX_WORD_LEN {
        return Err(TrainError::WordTooLong(longest));
    }
    // A node, its places and its joins. A long word can also become one token, which is spelled out and checked.
    let need = len.saturating_mul(48).saturating_add(longest.saturating_mul(48));
    Vec::<u8>::new().try_reserve_exact(need).map_err(|_| TrainError::OutOfMemory(need))
}

impl Trainer {
    pub(super) fn new(recipe: &Recipe, counts: WordCounts) -> Result<Self, TrainError> {
        let (read, skipped_bytes, words) = (counts.read, counts.skipped, counts.into_sorted());
        let len = match words.iter().map(|(word, _)| word.len()).sum() {
            0 if read == 0 => return Err(TrainError::EmptyCorpus),
            0 => return Err(TrainError::NothingLeft),
            Pairs::MAX_NODES.. => return Err(TrainError::CorpusTooLarge),
            len => len,
        };
        check_room(len, words.iter().map(|(word, _)| word.len()).max().unwrap_or(0))?;
        let tokens = Tokens::new(recipe.alphabet, words.iter().map(|(word, _)| &**word));
        let pairs = Pairs::new(&words, len, |word, ids| tokens.seed(word, ids));
        let (recipe, queue, merges) = (recipe.clone(), BinaryHeap::new(), Vec::new());
        let mut trainer = Trainer { recipe, tokens, pairs, queue, merges, skipped_bytes };
        trainer.queue = trainer.entries().collect();
        Ok(trainer)
    }

    /// Learns exactly one merge, or says that no pair is left. It visits only that pair's places.
    pub fn merge(&mut self) -> Option<Merge> {
        let (count, Reverse([left, right]), pair) = self.take_winner()?;
        let (id, tokens_before) = (self.tokens.push([left, right]), self.token_count());
        let new_pairs = self.pairs.join(pair, id);
        self.enqueue(new_pairs);
        self.merges.push(Merge { left, right, id, count, saved: tokens_before - self.token_count() });
        self.merges.last().copied()
    }

    /// Forgets the last merge and says which it was, or that this is step 0.
    pub fn undo(&mut self) -> Option<Merge> {
        let merge = self.merges.pop()?;
        self.tokens.pop();
        let restored = self.pairs.unjoin();
        self.enqueue(restored);
        // Going back and forth leaves entries behind that may never come to the top.
        if self.queue.len() > 2 * self.pairs.all().len() {
            self.queue = self.entries().collect();
        }
        Some(merge)
    }

    /// Steps either way until `merges` are learned, or no pair is left.
    pub fn seek(&mut self, merges: usize) {
        while self.merges.len() < merges && self.merge().is_some() {}
        while self.merges.len() > merges && self.undo().is_some() {}
    }

    /// The merges so far, in the order of their ranks.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// The number of tokens so far, special ones included.
    pub fn vocab_size(&self) -> usize {
        self.tokens.len() + self.recipe.special_tokens.len()
    }

    /// The number of merges that bring the vocabulary to `size`.
    pub fn merges_for(&self, size: usize) -> Result<usize, TrainError> {
        self.recipe.merges_for(size, self.tokens.char_count())
    }

    /// The length of the corpus in the tokens so far, without its special tokens.
    pub fn token_count(&self) -> u64 {
        self.pairs.token_count()
    }

    /// The bytes of the corpus that the pattern does not match, and that the tokenizer would drop.
    pub fn skipped_bytes(&self) -> u64 {
        self.skipped_bytes
    }

    /// The [label](crate::vocab::Token::label) of a token so far. Any other id has an empty one.
    pub fn label(&self, id: TokenId) -> &[u8] {
        self.tokens.label(id)
    }

    /// The distinct words in their current tokens, the most frequent first.
    pub fn words(&self) -> impl ExactSizeIterator<Item = Word<impl Iterator<Item = TokenId> + Clone>> {
        self.pairs.words().map(|(count, ids)| Word { count, ids })
    }

    /// The best `limit` pairs that may be merged. The first is the next merge. It looks at every pair.
    pub fn ranking(&self, limit: usize) -> Vec<PairCount> {
        let mut best = BinaryHeap::new();
        for entry in self.entries().map(Reverse) {
            if best.len() < limit {
                best.push(entry);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| entry < **worst) {
                *worst = entry;
            }
        }
        let ranked = best.into_sorted_vec().into_iter();
        ranked.map(|Reverse((count, Reverse([left, right]), _))| PairCount { left, right, count }).collect()
    }

    /// The vocabulary so far, as a tokenizer like any other.
    pub fn tokenizer(&self) -> Result<Tokenizer, TrainError> {
        let name = format!("trained, {}", counted(self.merges.len(), "merge"));
        Ok(self.tokens.tokenizer(&self.recipe, &self.merges)?.named(&name))
    }

    pub(super) fn min_count(&self) -> u64 {
        self.recipe.min_count
    }

    /// The number of pairs that may be merged and occur exactly this often.
    pub(super) fn pairs_with(&self, count: u64) -> usize {
        self.entries().filter(|entry| entry.0 == count).count()
    }

    fn entry(&self, index: PairIndex) -> Option<Entry> {
        let pair = self.pairs.all().get(index as usize)?;
        (pair.count >= self.recipe.min_count && self.tokens.may_join(pair.ids)).then_some((
            pair.count,
            Reverse(pair.ids),
            index,
        ))
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.pairs.all().len() as PairIndex).filter_map(|index| self.entry(index))
    }

    fn enqueue(&mut self, pairs: impl IntoIterator<Item = PairIndex>) {
        for index in pairs {
            if let Some(entry) = self.entry(index) {
                self.queue.push(entry);
            }
        }
    }

    fn take_winner(&mut self) -> Option<Entry> {
        while self.vocab_size() <= MAX_ID as usize {
            let queued = self.queue.pop()?;
            match self.entry(queued.2) {
                Some(current) if current == queued => return Some(current),
                current => self.queue.extend(current),
            }
        }
        None
    }
}
