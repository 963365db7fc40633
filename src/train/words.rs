//! Boils a corpus down to its distinct words, which are the pieces that the pattern cuts.

use super::{Recipe, TrainError};
use crate::{
    Tokenizer,
    corpus::{Corpus, DocumentError, Event, Notice},
    model::{Algorithm, Bpe, EncodeError, Missing, Model, Resolve, Unmatched, WholePiece},
    vocab::Vocab,
};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct WordCounts {
    /// Nearly all words fit in an integer, which is compared without following a pointer.
    short: FxHashMap<u128, u64>,
    long: FxHashMap<Box<[u8]>, u64>,
    /// The bytes of text that were read.
    pub read: u64,
    /// Those of them that the pattern did not match.
    pub skipped: u64,
}

impl WordCounts {
    pub fn of_text(recipe: &Recipe, text: &str) -> Result<Self, TrainError> {
        let mut words = WordCounts::default();
        words.add_text(&splitter(recipe)?, text)?;
        Ok(words)
    }

    pub fn of_corpus(recipe: &Recipe, corpus: &Corpus, mut notify: impl FnMut(Notice)) -> Result<Self, TrainError> {
        let splitter = [splitter(recipe)?];
        let (mut is_within_document, mut half_counted) = (false, None);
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
        let per_thread = corpus.scan(
            &splitter,
            WordCounts::default,
            |words, chunk, _| words.add_text(&splitter[0], chunk.text()),
            report,
        );
        half_counted.map_or_else(|| Ok(per_thread.into_iter().reduce(WordCounts::joined).unwrap_or_default()), Err)
    }

    fn add_text(&mut self, splitter: &Tokenizer, text: &str) -> Result<(), EncodeError> {
        let mut covered = 0;
        splitter.for_each_piece(text, |piece, special| {
            covered += piece.len();
            if special.is_none() {
                self.add_word(piece);
            }
        })?;
        self.read += text.len() as u64;
        self.skipped += (text.len() - covered) as u64;
        Ok(())
    }

    fn add_word(&mut self, word: &[u8]) {
        if let Some(packed) = pack(word) {
            *self.short.entry(packed).or_default() += 1;
        } else if let Some(count) = self.long.get_mut(word) {
            *count += 1;
        } else {
            self.long.insert(word.into(), 1);
        }
    }

    fn joined(mut self, other: WordCounts) -> Self {
        other.short.into_iter().for_each(|(word, count)| *self.short.entry(word).or_default() += count);
        other.long.into_iter().for_each(|(word, count)| *self.long.entry(word).or_default() += count);
        WordCounts { read: self.read + other.read, skipped: self.skipped + other.skipped, ..self }
    }

    /// The most frequent first, in an order that does not depend on how they were counted.
    pub fn into_sorted(self) -> Vec<(Box<[u8]>, u64)> {
        let short = self.short.into_iter().map(|(packed, count)| (unpack(packed), count));
        let mut words: Vec<_> = short.chain(self.long).collect();
        words.sort_unstable_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then_with(|| a.cmp(b)));
        words
    }
}

/// A 1 and then the word's bytes, so that leading zero bytes are kept.
fn pack(word: &[u8]) -> Option<u128> {
    (word.len() < size_of::<u128>()).then(|| word.iter().fold(1, |packed, &byte| packed << 8 | u128::from(byte)))
}

fn unpack(packed: u128) -> Box<[u8]> {
    packed.to_be_bytes()[packed.leading_zeros() as usize / 8 + 1..].into()
}

/// The recipe's stages before the model. Its model claims whole pieces, so that a long document is
/// cut only where the pattern cuts it anyway, and never between two bytes that have yet to merge.
fn splitter(recipe: &Recipe) -> Result<Tokenizer, TrainError> {
    let vocab = Vocab::builder().build()?;
    let bpe = Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::BeforeMerging, WholePiece::Always);
    Ok(recipe.pipeline(Model::new(vocab, Algorithm::Bpe(bpe)), 0))
}
