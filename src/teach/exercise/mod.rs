//! A worksheet on training and encoding, made of a few words of any corpus.

mod merges;
mod sheet;
mod viterbi;
mod words;

pub use sheet::{Exercise, Sheet};

use crate::train::{Algorithm, Sample, TrainError, read_counts};
use words::choose_words;

/// Why there is no worksheet.
#[derive(Debug, thiserror::Error)]
pub enum ExerciseError {
    /// The corpus has too little to choose from.
    #[error("a worksheet needs three different words of three to seven letters, and the corpus has {0}")]
    TooFewWords(usize),
    /// The words could not be trained on.
    #[error(transparent)]
    Train(#[from] TrainError),
}

impl Sheet {
    /// Picks words from `text` by its seed.
    pub fn on_text(self, text: &str) -> Result<Exercise, ExerciseError> {
        self.on_chosen(choose_words(&[(text, 1)], self.seed))
    }

    /// The same from lines of a word and its count.
    pub fn on_counts(self, list: &str) -> Result<Exercise, ExerciseError> {
        let mut entries = read_counts(list, 0).collect::<Result<Vec<_>, _>>()?;
        entries.retain(|&(_, count)| count > 0);
        self.on_chosen(choose_words(&entries, self.seed))
    }

    /// The same from a built-in corpus. That of a textbook keeps its words, counts and end symbol.
    pub fn on_sample(self, sample: &Sample) -> Result<Exercise, ExerciseError> {
        let Some(end) = sample.textbook_end else { return self.on_text(sample.text) };
        let words = Vec::from_iter(read_counts(sample.text, 0).flatten().map(|(word, count)| (word.to_owned(), count)));
        self.on_words(&words, end, sample.test_sentence)
    }

    fn on_chosen(self, mut words: Vec<(String, u64)>) -> Result<Exercise, ExerciseError> {
        let found = words.len();
        let (unseen, _) = words.pop().filter(|_| found >= 3).ok_or(ExerciseError::TooFewWords(found))?;
        self.on_words(&words, "_", &unseen)
    }

    fn on_words(self, words: &[(String, u64)], end: &str, unseen: &str) -> Result<Exercise, ExerciseError> {
        Ok(match self.algorithm {
            Algorithm::Unigram => viterbi::exercise(self, words),
            _ => merges::exercise(self, words, end, unseen),
        }?)
    }
}
