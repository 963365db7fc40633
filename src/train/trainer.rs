//! Training one merge at a time, forwards and backwards.

use super::{
    Recipe, Ties, TrainError,
    error::MAX_WORD_LEN,
    pairs::{PairIndex, Pairs},
    tokens::{Merge, Tokens},
    word_list::WordList,
    words::WordCounts,
};
use crate::{
    Tokenizer,
    corpus::{Corpus, Notice},
    text::counted,
    vocab::{MAX_ID, TokenId},
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// Two neighbouring tokens, and how often they occur in the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairCount {
    /// The first token.
    pub left: TokenId,
    /// The second token.
    pub right: TokenId,
    /// Its occurrences, overlapping ones included.
    pub count: u64,
}

/// A distinct word of the corpus.
#[derive(Clone, Debug)]
pub struct Word<I> {
    /// How often it occurs.
    pub count: u64,
    /// An iterator over its current tokens.
    pub ids: I,
}

/// A token that training adds to a base.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct NewToken {
    pub id: TokenId,
    /// Its label as visible text.
    pub token: String,
    /// The tokens in which the base spells it. The mean of their embeddings is a good start for its own.
    pub old_ids: Vec<TokenId>,
}

/// A count, what breaks a tie, and the pair. The greatest entry is the one that wins.
type Entry = (u64, Reverse<[u32; 2]>, PairIndex);

/// Most pairs of a large corpus are rarer than this and never win, so they are queued only once no other is left.
const COMMON_FROM: u64 = 3;

/// A vocabulary part of the way through its training. Start one with a [`Recipe`].
#[derive(Clone, Debug)]
pub struct Trainer {
    pub(super) recipe: Recipe,
    pub(super) tokens: Tokens,
    pub(super) pairs: Pairs,
    /// Every pair that could win has an entry with at least its count. Merging only lowers the
    /// counts of existing pairs, so an entry is corrected when it comes to the top, not before.
    queue: BinaryHeap<Entry>,
    /// Pairs that are rarer than this are not in the queue.
    queued_from: u64,
    merges: Vec<Merge>,
    skipped_bytes: u64,
    pub(super) held_out: Option<WordList>,
}

/// A failed allocation aborts, so the most that `len` bytes of distinct words can take is asked for first.
fn check_room(len: usize, longest: usize) -> Result<(), TrainError> {
    if longest > MAX_WORD_LEN {
        return Err(TrainError::WordTooLong(longest));
    }
    // A cell, its places and its joins. A long word can also become one token, which is spelled out and checked.
    let need = len.saturating_mul(48).saturating_add(longest.saturating_mul(48));
    Vec::<u8>::new().try_reserve_exact(need).map_err(|_| TrainError::OutOfMemory(need))
}

impl Trainer {
    /// Learns exactly one merge, or says that no pair is left. It visits only that pair's places.
    pub fn merge(&mut self) -> Option<Merge> {
        let (count, _, pair) = self.take_winner()?;
        let [left, right] = self.pairs.all()[pair as usize].ids;
        let id = self.tokens.push([left, right]);
        let tokens_before = self.token_count();
        let new_pairs = self.pairs.join(pair);
        self.enqueue(new_pairs);
        self.merges.push(Merge { left, right, id, count, saved: tokens_before - self.token_count() });
        self.merges.last().copied()
    }

    /// Forgets the last merge and says which it was, or that this is step 0.
    pub fn undo(&mut self) -> Option<Merge> {
        let restored = self.pairs.unjoin()?;
        self.tokens.pop();
        self.enqueue(restored);
        // Going back and forth leaves entries behind that may never come to the top.
        if self.queue.len() > 2 * self.pairs.all().len() {
            self.requeue();
        }
        self.merges.pop()
    }

    /// Steps either way until `merges` are learned, or no pair is left.
    pub fn seek(&mut self, merges: usize) {
        while self.merges.len() < merges && self.merge().is_some() {}
        while self.merges.len() > merges && self.undo().is_some() {}
    }

    /// The number of merges that bring the vocabulary to `size`.
    pub fn merges_for(&self, size: usize) -> Result<usize, TrainError> {
        self.recipe.merges_for(size, self.tokens.len() - self.merges.len())
    }

    /// The vocabulary so far, as a tokenizer like any other. In it, an end-of-word symbol is one
    /// [character](Self::end_character), which is put after each word.
    pub fn tokenizer(&self) -> Result<Tokenizer, TrainError> {
        let name = match self.tokens.base() {
            Some(base) => {
                format!("{} + {}", base.0.about.name, counted(self.vocab_size() - base.0.vocab().len(), "token"))
            }
            None => format!("trained, {}", counted(self.merges.len(), "merge")),
        };
        Ok(self.tokens.tokenizer(&self.recipe, &self.merges)?.named(&name))
    }
}

#[doc(hidden)]
impl Trainer {
    /// The id that [`encode`](Self::encode) gives a character that has no token.
    pub const UNSEEN: TokenId = super::tokens::UNSEEN;

    pub(super) fn new(recipe: &Recipe, mut counts: WordCounts) -> Result<Self, TrainError> {
        // A few lines that are often repeated can make up most of a corpus.
        let mut held_out = counts.held_out.take().filter(|held_out| held_out.read > 0);
        if let Some(too_much) = held_out.take_if(|held_out| held_out.read > counts.read / 3) {
            counts = counts.joined(*too_much);
        }
        let read = counts.read;
        let skipped_bytes = counts.skipped;
        let words = counts.into_list();
        let len = match words.iter().map(|(word, _)| word.len() + usize::from(recipe.end_of_word.is_some())).sum() {
            0 if read == 0 => return Err(TrainError::EmptyCorpus),
            0 => return Err(TrainError::NothingLeft),
            Pairs::MAX_CELLS.. => return Err(TrainError::CorpusTooLarge),
            len => len,
        };
        check_room(len, words.iter().map(|(word, _)| word.len()).max().unwrap_or(0))?;
        let tokens = Tokens::new(recipe, &words)?;
        let pairs = Pairs::new(words.iter(), tokens.next_id(), recipe.can_undo, tokens.seeder());
        let skipped_bytes = if recipe.splits_at_whitespace() || recipe.base.is_some() { 0 } else { skipped_bytes };
        let recipe = recipe.clone();
        let held_out = held_out.map(|held_out| held_out.into_list());
        let mut trainer = Trainer {
            recipe,
            tokens,
            pairs,
            queue: BinaryHeap::new(),
            queued_from: COMMON_FROM,
            merges: Vec::new(),
            skipped_bytes,
            held_out,
        };
        trainer.requeue();
        Ok(trainer)
    }

    /// The merges so far, in the order of their ranks.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// The number of tokens so far, special ones included.
    pub fn vocab_size(&self) -> usize {
        self.tokens.len() + self.recipe.special_tokens.len()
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

    /// The distinct words in their current tokens: the most frequent first, or as they were seen if ties go by that.
    pub fn words(&self) -> impl ExactSizeIterator<Item = Word<impl Iterator<Item = TokenId> + Clone>> {
        (0..self.pairs.word_count()).map(|index| self.word(index))
    }

    /// One of those, by its place.
    pub fn word(&self, index: usize) -> Word<impl Iterator<Item = TokenId> + Clone> {
        let (count, ids) = self.pairs.word(index);
        Word { count, ids }
    }

    /// The places of the first `limit` words that the last merge changed, or that `next` is in.
    pub fn words_in_play(&self, next: Option<&PairCount>, limit: usize) -> Vec<usize> {
        let index = next.and_then(|next| self.pairs.all().iter().rposition(|pair| pair.ids == [next.left, next.right]));
        let next_places = index.into_iter().flat_map(|index| self.pairs.places_of(index as PairIndex));
        let cells = self.pairs.last_joined().take(limit).chain(next_places.take(limit));
        let mut words = Vec::from_iter(cells.map(|at| self.pairs.word_at(at)));
        words.sort_unstable();
        words.dedup();
        words
    }

    /// The best `limit` pairs that may be merged. The first is the next merge. It looks at every pair.
    pub fn ranking(&self, limit: usize) -> Vec<PairCount> {
        let mut best = BinaryHeap::<Reverse<Entry>>::new();
        for (index, pair) in (0..).zip(self.pairs.all()) {
            let is_full = best.len() >= limit;
            if is_full && best.peek().is_none_or(|Reverse((least, ..))| pair.count < *least) {
                continue;
            }
            best.extend(self.entry(index, 1).map(Reverse));
            if best.len() > limit {
                best.pop();
            }
        }
        let pair_count = |Reverse((count, _, index)): Reverse<Entry>| {
            let [left, right] = self.pairs.all()[index as usize].ids;
            PairCount { left, right, count }
        };
        best.into_sorted_vec().into_iter().map(pair_count).collect()
    }

    /// The label of the end-of-word symbol if it is one character that the corpus lacks, and else `␃`.
    pub fn end_character(&self) -> Option<char> {
        self.tokens.end_character(&self.recipe)
    }

    /// The tokens so far that its base lacks. Without a base there are none.
    pub fn new_tokens(&self) -> Vec<NewToken> {
        let (Some(base), mut scratch) = (self.tokens.base(), Default::default()) else { return Vec::new() };
        let describe = |id| {
            let mut old_ids = Vec::new();
            base.encode(self.label(id), &mut scratch, &mut old_ids);
            NewToken { id, token: crate::text::visible(self.label(id)), old_ids }
        };
        (self.tokens.first_own_id()..self.tokens.next_id()).map(describe).collect()
    }

    pub(super) fn min_count(&self) -> u64 {
        self.recipe.min_count
    }

    /// The number of pairs that may be merged and occur exactly this often.
    pub(super) fn pairs_with(&self, count: u64) -> usize {
        self.pairs.all().iter().filter(|pair| pair.count == count && self.tokens.may_join(pair.ids)).count()
    }

    /// Unless the pair may not be merged, or is rarer than `least`.
    fn entry(&self, index: PairIndex, least: u64) -> Option<Entry> {
        let pair =
            self.pairs.all().get(index as usize).filter(|pair| pair.count >= least.max(self.recipe.min_count))?;
        let tie_break = match self.recipe.ties {
            Ties::LowestIds => pair.ids,
            Ties::FirstSeen => [self.pairs.places_of(index).next()?, 0],
        };
        self.tokens.may_join(pair.ids).then_some((pair.count, Reverse(tie_break), index))
    }

    fn requeue(&mut self) {
        self.queue =
            (0..self.pairs.all().len() as PairIndex).filter_map(|index| self.entry(index, self.queued_from)).collect();
    }

    fn enqueue(&mut self, pairs: impl IntoIterator<Item = PairIndex>) {
        for index in pairs {
            if let Some(entry) = self.entry(index, self.queued_from) {
                self.queue.push(entry);
            }
        }
    }

    fn take_winner(&mut self) -> Option<Entry> {
        while self.tokens.next_id() as usize + self.recipe.special_tokens.len() <= MAX_ID as usize {
            if self.queue.is_empty() && self.queued_from > 1 {
                self.queued_from -= 1;
                self.requeue();
                continue;
            }
            let queued = self.queue.pop()?;
            match self.entry(queued.2, self.queued_from) {
                Some(current) if current == queued => return Some(current),
                current => self.queue.extend(current),
            }
        }
        None
    }
}

impl Recipe {
    /// Step 0 of training on one text.
    pub fn start(&self, text: &str) -> Result<Trainer, TrainError> {
        Trainer::new(self, WordCounts::of_text(self, text)?)
    }

    /// Step 0 of training on a corpus, which is streamed. Only its distinct words are kept.
    pub fn start_on_corpus(&self, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<Trainer, TrainError> {
        Trainer::new(self, WordCounts::of_corpus(self, corpus, notify)?)
    }
}

#[doc(hidden)]
impl Recipe {
    /// The tokenizer that it gives before any text is read: enough to see if a format can hold it.
    pub fn untrained(&self) -> Result<Tokenizer, TrainError> {
        Tokens::new(self, &WordList::default())?.tokenizer(self, &[])
    }

    /// Step 0 of training on the texts that `produce` hands over, one at a time.
    pub fn start_on_texts<E: From<TrainError>>(
        &self,
        produce: impl FnOnce(&mut dyn FnMut(&str) -> Result<(), TrainError>) -> Result<(), E>,
    ) -> Result<Trainer, E> {
        let mut words = WordCounts::new(self);
        let splitter = self.splitter()?;
        produce(&mut |text| Ok(words.add_text(&splitter, text, words.read)?))?;
        Ok(Trainer::new(self, words)?)
    }
}
