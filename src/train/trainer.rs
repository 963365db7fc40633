//! Training one merge at a time, forwards and backwards.

use super::{
    Algorithm, HeldOut, Recipe, Ties, TrainError,
    pairs::{PairIndex, Pairs},
    score::{Entry, PairCount, Score, TieBreak},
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

/// Most pairs of a large corpus are rarer than this and never win, so they are queued only once no other is left.
const COMMON_FROM: u64 = 3;

/// A vocabulary part of the way through its training. Start one with a [`Recipe`].
#[derive(Clone, Debug)]
pub struct Trainer {
    pub(super) recipe: Recipe,
    pub(super) tokens: Tokens,
    pub(super) pairs: Pairs,
    /// Every pair that could win has an entry with at least its score. An entry that has become too
    /// high is corrected when it comes to the top, not before.
    queue: BinaryHeap<Entry>,
    /// Pairs that are rarer than this are not in the queue.
    queued_from: u64,
    merges: Vec<Merge>,
    /// For WordPiece, how often each token occurs in the corpus now.
    uses: Vec<u64>,
    /// The pairs that someone else chose for the first merges, in place of the winners.
    script: Vec<[TokenId; 2]>,
    skipped_bytes: u64,
    pub(super) held_out: Option<HeldOut>,
}

impl Trainer {
    /// Learns exactly one merge, or says that no pair is left. It visits only that pair's places.
    pub fn merge(&mut self) -> Option<Merge> {
        let pair = self.scripted().or_else(|| self.winner())?;
        let [left, right] = self.pairs.all()[pair as usize].ids;
        let Score { count, halves } = self.score_of(pair);
        let id = self.tokens.push([left, right]);
        let tokens_before = self.token_count();
        let new_pairs = self.pairs.join(pair);
        let saved = tokens_before - self.token_count();
        self.merges.push(Merge { left, right, id, count, saved, halves });
        if self.recipe.algorithm == Algorithm::WordPiece {
            self.uses[left as usize] -= saved;
            self.uses[right as usize] -= saved;
            self.uses.push(saved);
            // Both tokens are rarer now, which raises the score of every pair that has one of them.
            let has_half =
                |index: &PairIndex| self.pairs.all()[*index as usize].ids.iter().any(|&id| id == left || id == right);
            self.enqueue(Vec::from_iter((0..new_pairs.start).filter(has_half)));
        }
        self.enqueue(new_pairs);
        self.merges.last().copied()
    }

    /// Forgets the last merge and says which it was, or that this is step 0.
    pub fn undo(&mut self) -> Option<Merge> {
        let restored = self.pairs.unjoin()?;
        let merge = self.merges.pop()?;
        self.tokens.pop();
        if self.uses.pop().is_some() {
            self.uses[merge.left as usize] += merge.saved;
            self.uses[merge.right as usize] += merge.saved;
        }
        self.enqueue(restored);
        Some(merge)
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
            None if self.recipe.algorithm == Algorithm::WordPiece => {
                format!("WordPiece, {}", counted(self.vocab_size(), "token"))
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

    pub(super) fn new(recipe: &Recipe, counts: WordCounts) -> Result<Self, TrainError> {
        let (counts, held_out) = counts.split_off_held_out();
        let skipped_bytes = counts.lost_bytes(recipe);
        let words = counts.into_training_list(recipe)?;
        let tokens = Tokens::new(recipe, &words)?;
        let pairs = Pairs::new(words.iter(), tokens.next_id(), recipe.can_undo, tokens.seeder());
        let is_wordpiece = recipe.algorithm == Algorithm::WordPiece;
        let mut uses = vec![0; if is_wordpiece { tokens.len() } else { 0 }];
        for (count, ids) in (0..pairs.word_count()).filter(|_| is_wordpiece).map(|word| pairs.word(word)) {
            for id in ids {
                uses[id as usize] += count;
            }
        }
        let recipe = recipe.clone();
        let held_out = held_out.map(|held_out| HeldOut(held_out.into_list()));
        let mut trainer = Trainer {
            recipe,
            tokens,
            pairs,
            queue: BinaryHeap::new(),
            queued_from: if is_wordpiece { 1 } else { COMMON_FROM },
            uses,
            script: Vec::new(),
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
        self.tokens.len() + self.recipe.reserved_len()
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
        let index = next.and_then(|next| self.pairs.find([next.left, next.right]));
        let next_places = index.into_iter().flat_map(|index| self.pairs.places_of(index));
        let cells = self.pairs.last_joined().take(limit).chain(next_places.take(limit));
        let mut words = Vec::from_iter(cells.map(|at| self.pairs.word_at(at)));
        words.sort_unstable();
        words.dedup();
        words
    }

    /// The best `limit` pairs that may be merged. The first is the next merge. It looks at every pair.
    pub fn ranking(&self, limit: usize) -> Vec<PairCount> {
        let mut best = BinaryHeap::<Reverse<Entry>>::new();
        for index in 0..self.pairs.all().len() as PairIndex {
            let is_full = best.len() >= limit;
            if is_full && best.peek().is_none_or(|Reverse(least)| self.score_of(index) < least.score) {
                continue;
            }
            best.extend(self.entry(index, 1).map(Reverse));
            if best.len() > limit {
                best.pop();
            }
        }
        let scripted = self.scripted();
        let others =
            best.into_sorted_vec().into_iter().map(|Reverse(entry)| entry.pair).filter(|&pair| Some(pair) != scripted);
        scripted.into_iter().chain(others).take(limit).map(|index| self.pair_count(index)).collect()
    }

    /// The pair of two tokens, unless it does not occur.
    pub fn pair(&self, ids: [TokenId; 2]) -> Option<PairCount> {
        self.pairs.find(ids).map(|index| self.pair_count(index)).filter(|pair| pair.count > 0)
    }

    /// Makes these its first merges, in place of the pairs that it would choose.
    pub fn follow(&mut self, script: Vec<[TokenId; 2]>) {
        self.script = script;
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The pair that it would choose next.
    pub(crate) fn best(&mut self) -> Option<PairCount> {
        self.winner().map(|index| self.pair_count(index))
    }

    /// Merges a pair that occurs, whether or not it would choose that one.
    pub(crate) fn merge_pair(&mut self, ids: [TokenId; 2]) -> Option<Merge> {
        self.script.truncate(self.merges.len());
        self.script.extend(self.merges[self.script.len()..].iter().map(|merge| [merge.left, merge.right]));
        self.script.push(ids);
        self.merge()
    }

    /// The ids of the tokens that it started from.
    pub(crate) fn alphabet(&self) -> std::ops::Range<TokenId> {
        0..self.tokens.next_id() - self.merges.len() as TokenId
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

    /// The number of pairs that may be merged and have exactly this score.
    pub(crate) fn pairs_with(&self, score: Score) -> usize {
        (0..self.pairs.all().len() as PairIndex)
            .filter(|&index| self.score_of(index) == score && self.entry(index, 1).is_some())
            .count()
    }

    /// The next pair of the script, if it occurs.
    pub(super) fn scripted(&self) -> Option<PairIndex> {
        self.pairs.find(*self.script.get(self.merges.len())?).filter(|&index| self.score_of(index).count > 0)
    }

    fn score_of(&self, index: PairIndex) -> Score {
        let pair = &self.pairs.all()[index as usize];
        Score {
            count: pair.count,
            halves: pair.ids.map(|id| self.uses.get(id as usize).map_or(1, |&uses| uses.max(1))),
        }
    }

    fn pair_count(&self, index: PairIndex) -> PairCount {
        let [left, right] = self.pairs.all()[index as usize].ids;
        let score = self.score_of(index);
        PairCount { left, right, count: score.count, score }
    }

    /// Unless the pair may not be merged, or is rarer than `least`.
    fn entry(&self, index: PairIndex, least: u64) -> Option<Entry> {
        let pair =
            self.pairs.all().get(index as usize).filter(|pair| pair.count >= least.max(self.recipe.min_count))?;
        let tie_break = match self.recipe.ties {
            Ties::LowestIds => TieBreak::Lowest(Reverse(pair.ids)),
            Ties::FirstSeen => TieBreak::Lowest(Reverse([self.pairs.places_of(index).next()?, 0])),
            Ties::Greatest => TieBreak::Greatest(Box::new(pair.ids.map(|id| self.label(id).into()))),
        };
        self.tokens.may_join(pair.ids).then(|| Entry { score: self.score_of(index), tie_break, pair: index })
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
        // Outdated entries may never come to the top.
        if self.queue.len() > 2 * self.pairs.all().len() {
            self.requeue();
        }
    }

    fn winner(&mut self) -> Option<PairIndex> {
        while self.tokens.next_id() as usize + self.recipe.reserved_len() <= MAX_ID as usize {
            if self.queue.is_empty() && self.queued_from > 1 {
                self.queued_from -= 1;
                self.requeue();
                continue;
            }
            let queued = self.queue.peek()?;
            let current = self.entry(queued.pair, self.queued_from);
            if current.as_ref() == Some(queued) {
                return Some(queued.pair);
            }
            self.queue.pop();
            self.queue.extend(current);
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
        match self.algorithm {
            Algorithm::Unigram => self.unigram_of(Vec::new()),
            _ => Tokens::new(self, &WordList::default())?.tokenizer(self, &[]),
        }
    }

    /// Trains on a text until there are `count` tokens beyond the alphabet, or as many as it gives.
    pub fn learn(&self, text: &str, count: usize) -> Result<Tokenizer, TrainError> {
        let recipe = self.clone().without_undo();
        if self.algorithm == Algorithm::Unigram {
            let mut trainer = recipe.start_unigram(text)?;
            trainer.keep(count);
            while trainer.advance() {}
            return trainer.tokenizer(trainer.stage());
        }
        let mut trainer = recipe.start(text)?;
        trainer.seek(count);
        trainer.tokenizer()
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
