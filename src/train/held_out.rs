//! Text that a vocabulary was not made from, and what it costs.

use super::{Recipe, TrainError, word_list::WordList, words::WordCounts};
use crate::{
    Tokenizer,
    corpus::{Corpus, Notice},
};

/// The words of such a text. Special tokens are left out.
#[derive(Clone, Debug)]
pub struct HeldOut(pub(super) WordList);

impl HeldOut {
    pub fn byte_len(&self) -> u64 {
        self.0.iter().map(|(word, count)| word.len() as u64 * count).sum()
    }

    /// `tokenizer` must split text as the recipe that read the words does.
    pub fn tokens_under(&self, tokenizer: &Tokenizer) -> u64 {
        self.0.uses_under(tokenizer).iter().sum()
    }
}

#[doc(hidden)]
impl Recipe {
    pub fn read_held_out(&self, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<HeldOut, TrainError> {
        Ok(HeldOut(WordCounts::of_corpus(&self.clone().hold_out(false), corpus, notify)?.into_list()))
    }

    pub fn held_out_text(&self, text: &str) -> Result<HeldOut, TrainError> {
        Ok(HeldOut(WordCounts::of_text(&self.clone().counts(false).hold_out(false), text)?.into_list()))
    }
}
