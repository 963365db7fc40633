//! Boils a corpus down to its distinct words, which are the pieces that the pattern cuts.

use super::{
    Algorithm, Recipe, Ties, TrainError,
    error::MAX_WORD_LEN,
    pairs::Pairs,
    read_counts,
    word_list::{WordList, for_each_word},
};
use crate::{
    Tokenizer,
    corpus::{Corpus, DocumentError, Event, Notice},
    model::EncodeError,
};
use rustc_hash::FxHashMap;

/// A chunk, and a place in it.
type Sighting = (u64, usize);

/// A list of counts is held whole.
const MAX_LIST_LEN: usize = 256 << 20;

#[derive(Clone, Default)]
pub(super) struct WordCounts {
    /// Nearly all words fit in an integer, which is compared without following a pointer.
    short: FxHashMap<u128, u64>,
    long: FxHashMap<Box<[u8]>, u64>,
    /// Where ties go by it: where each word is first seen.
    first_seen: Option<FxHashMap<Box<[u8]>, Sighting>>,
    /// The bytes of text that were read.
    pub read: u64,
    /// Those of them that the pattern did not match.
    pub skipped: u64,
    /// The lines that are kept out of training.
    pub held_out: Option<Box<WordCounts>>,
}

/// About one line in twenty, by its content, so that a repeated line is never on both sides.
fn is_held_out(line: &str) -> bool {
    stable_hash(0, line.trim().as_bytes()).is_multiple_of(20) && !line.trim().is_empty()
}

/// FNV-1a with a final mix. It is the same in every release, so that a seed keeps its meaning.
pub(crate) fn stable_hash(seed: u64, bytes: &[u8]) -> u64 {
    let fold = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    let hash = seed.to_le_bytes().iter().chain(bytes).fold(0xCBF2_9CE4_8422_2325, fold);
    (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 16
}

impl WordCounts {
    pub fn new(recipe: &Recipe) -> Self {
        WordCounts {
            first_seen: (recipe.ties == Ties::FirstSeen).then(FxHashMap::default),
            held_out: recipe.holds_out.then(Box::default),
            ..WordCounts::default()
        }
    }

    pub fn of_text(recipe: &Recipe, text: &str) -> Result<Self, TrainError> {
        let mut words = WordCounts::new(recipe);
        let splitter = recipe.splitter()?;
        if recipe.reads_counts {
            words.add_list(&splitter, text)?
        } else {
            words.add_text(&splitter, text, 0)?
        }
        Ok(words)
    }

    pub fn of_corpus(recipe: &Recipe, corpus: &Corpus, mut notify: impl FnMut(Notice)) -> Result<Self, TrainError> {
        let splitter = [recipe.splitter()?];
        if recipe.reads_counts {
            let mut words = WordCounts::new(recipe);
            for file in corpus.files() {
                let place = file.map_err(|(place, cause)| TrainError::Document(place, cause))?.place;
                let list = corpus.document(&place.path, None, MAX_LIST_LEN);
                words.add_list(&splitter[0], &list.map_err(|cause| TrainError::Document(place, cause))?.text)?;
            }
            return Ok(words);
        }
        let mut is_within_document = false;
        let mut half_counted = None;
        let report = |event| match event {
            Event::Chunk(()) => is_within_document = true,
            Event::Finished(_) => is_within_document = false,
            // Its words cannot be taken out of the counts again.
            Event::Failed(place, cause) if is_within_document || matches!(cause, DocumentError::Encode(_)) => {
                is_within_document = false;
                half_counted.get_or_insert(TrainError::Document(place, cause));
            }
            Event::Failed(place, cause) => notify(Notice::Failed(place, cause)),
            Event::Notice(notice) => notify(notice),
        };
        let count = |words: &mut WordCounts, chunk: crate::pipeline::Chunk<'_>, offset| {
            words.add_text(&splitter[0], chunk.text(), offset)
        };
        let per_thread = corpus.scan(&splitter, || WordCounts::new(recipe), count, report);
        half_counted.map_or_else(|| Ok(per_thread.into_iter().reduce(WordCounts::joined).unwrap_or_default()), Err)
    }

    fn add_list(&mut self, splitter: &Tokenizer, list: &str) -> Result<(), TrainError> {
        for entry in read_counts(list, self.read) {
            let (word, count) = entry?;
            if count > 0 {
                self.add_words(splitter, word, self.read, count)?;
            }
        }
        Ok(())
    }

    pub fn add_text(&mut self, splitter: &Tokenizer, text: &str, offset: u64) -> Result<(), EncodeError> {
        let mut start = 0;
        let mut end = 0;
        for line in text.split_inclusive('\n').take(if self.held_out.is_some() { usize::MAX } else { 0 }) {
            if let Some(held_out) = self.held_out.as_mut().filter(|_| is_held_out(line)) {
                held_out.add_words(splitter, line, 0, 1)?;
                self.add_words(splitter, &text[start..end], offset + start as u64, 1)?;
                start = end + line.len();
            }
            end += line.len();
        }
        self.add_words(splitter, &text[start..], offset + start as u64, 1)
    }

    fn add_words(&mut self, splitter: &Tokenizer, text: &str, offset: u64, times: u64) -> Result<(), EncodeError> {
        let covered = for_each_word(splitter, text, |word| {
            if let Some(seen) = self.first_seen.as_mut().filter(|seen| !seen.contains_key(word)) {
                seen.insert(word.into(), (offset, seen.len()));
            }
            if let Some(packed) = pack(word) {
                *self.short.entry(packed).or_default() += times;
            } else if let Some(count) = self.long.get_mut(word) {
                *count += times;
            } else {
                self.long.insert(word.into(), times);
            }
        })?;
        self.read += text.len() as u64 * times;
        self.skipped += text.len().saturating_sub(covered) as u64;
        Ok(())
    }

    pub fn joined(mut self, other: WordCounts) -> Self {
        for (word, count) in other.short {
            *self.short.entry(word).or_default() += count;
        }
        for (word, count) in other.long {
            *self.long.entry(word).or_default() += count;
        }
        for (word, place) in other.first_seen.into_iter().flatten() {
            self.first_seen
                .get_or_insert_default()
                .entry(word)
                .and_modify(|own| *own = place.min(*own))
                .or_insert(place);
        }
        let held_out = self.held_out.into_iter().chain(other.held_out).reduce(|own, more| Box::new(own.joined(*more)));
        WordCounts { read: self.read + other.read, skipped: self.skipped + other.skipped, held_out, ..self }
    }

    /// Takes the lines that were held out, unless there are none or too many.
    pub fn split_off_held_out(mut self) -> (Self, Option<Self>) {
        match self.held_out.take().filter(|held_out| held_out.read > 0) {
            // A few lines that are often repeated can make up most of a corpus.
            Some(too_much) if too_much.read > self.read / 3 => (self.joined(*too_much), None),
            held_out => (self, held_out.map(|words| *words)),
        }
    }

    /// The distinct words to train on, unless there are none or too many.
    pub fn into_training_list(self, recipe: &Recipe) -> Result<WordList, TrainError> {
        let read = self.read;
        let words = self.into_list();
        match words.iter().map(|(word, _)| word.len() + usize::from(recipe.word_end().is_some())).sum() {
            0 if read == 0 => Err(TrainError::EmptyCorpus),
            0 => Err(TrainError::NothingLeft),
            Pairs::MAX_CELLS.. => Err(TrainError::CorpusTooLarge),
            len => check_room(recipe, len, words.iter().map(|(word, _)| word.len()).max().unwrap_or(0)).map(|()| words),
        }
    }

    /// The bytes that a tokenizer would drop, apart from the whitespace that it is meant to.
    pub fn lost_bytes(&self, recipe: &Recipe) -> u64 {
        if recipe.splits_at_whitespace() || recipe.base().is_some() { 0 } else { self.skipped }
    }

    /// As they were first seen, or else the most frequent first. Neither depends on how they were counted.
    pub fn into_list(self) -> WordList {
        let short = Vec::from_iter(self.short.into_iter().map(|(packed, count)| (packed.to_be_bytes(), count)));
        let short = short.iter().map(|(packed, count)| (unpack(packed), *count));
        let mut words: Vec<_> = short.chain(self.long.iter().map(|(word, &count)| (&**word, count))).collect();
        words.sort_unstable_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then_with(|| a.cmp(b)));
        if let Some(seen) = &self.first_seen {
            words.sort_by_cached_key(|(word, _)| seen.get(*word).copied().unwrap_or((u64::MAX, 0)));
        }
        let mut list = WordList::default();
        for (word, count) in words {
            list.push(word, count);
        }
        list
    }
}

/// A failed allocation aborts, so the most that `len` bytes of distinct words can take is asked for first.
fn check_room(recipe: &Recipe, len: usize, longest: usize) -> Result<(), TrainError> {
    if longest > MAX_WORD_LEN {
        return Err(TrainError::WordTooLong(longest));
    }
    // Merging takes a cell, its places and its joins, and Unigram an edge for each seed that starts there.
    let per_byte = if recipe.algorithm == Algorithm::Unigram { 160 } else { 48 };
    // A long word can also become one token, which is spelled out and checked.
    let need = len.saturating_mul(per_byte).saturating_add(longest.saturating_mul(48));
    Vec::<u8>::new().try_reserve_exact(need).map_err(|_| TrainError::OutOfMemory(need))
}

/// A 1 and then the word's bytes, so that leading zero bytes are kept.
fn pack(word: &[u8]) -> Option<u128> {
    (word.len() < size_of::<u128>()).then(|| word.iter().fold(1, |packed, &byte| packed << 8 | u128::from(byte)))
}

fn unpack(packed: &[u8; 16]) -> &[u8] {
    &packed[packed.iter().take_while(|&&byte| byte == 0).count() + 1..]
}
