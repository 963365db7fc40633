//! A finished run of Unigram's training, and the place in it that is shown.

use crate::tui::widgets::list::ListCursor;
use mergewalk::train::{Recipe, Stage, TrainError, UnigramTrainer};
use std::sync::Arc;

/// More than anyone scrolls through, and more than a row has room for.
const MAX_WORDS: usize = 5000;
const MAX_WORD_CHARS: usize = 200;

pub struct UnigramRun {
    pub trainer: Arc<UnigramTrainer>,
    pub position: usize,
    /// The first words of the corpus, with their counts.
    pub words: Vec<(String, u64)>,
    pub word: ListCursor,
    pub token: ListCursor,
    /// Whether the arrows move in the Vocabulary pane, and not among the words.
    pub is_on_tokens: bool,
}

impl UnigramRun {
    pub fn new(recipe: &Recipe, text: &str, is_cancelled: impl Fn() -> bool) -> Result<UnigramRun, TrainError> {
        let mut trainer = recipe.start_unigram(text)?;
        while !is_cancelled() && trainer.advance() {}
        let words = trainer
            .words()
            .take(MAX_WORDS)
            .map(|(word, count)| (word.chars().take(MAX_WORD_CHARS).collect(), count))
            .collect();
        let (word, token) = Default::default();
        Ok(UnigramRun { trainer: trainer.into(), position: 0, words, word, token, is_on_tokens: false })
    }

    pub fn step_count(&self) -> usize {
        self.trainer.stages().len() - 1
    }

    pub fn stage(&self) -> &Stage {
        &self.trainer.stages()[self.position]
    }

    pub fn token_count(&self) -> usize {
        self.stage().removable().len() + self.stage().characters().len()
    }

    pub fn go_to(&mut self, step: usize) {
        self.position = step.min(self.step_count());
        self.token.move_by(0, self.token_count());
    }

    pub fn move_by(&mut self, rows: isize) {
        if self.is_on_tokens {
            self.token.move_by(rows, self.token_count())
        } else {
            self.word.move_by(rows, self.words.len())
        }
    }
}
