//! Which worksheet is wanted, and what it comes as.

use crate::train::{Algorithm, Alphabet, Recipe, Ties, TrainError};

/// The same corpus and the same choices always give the same worksheet.
#[derive(Clone, Copy, Debug)]
pub struct Sheet {
    /// It decides which words are picked.
    pub seed: u64,
    pub algorithm: Algorithm,
    pub ties: Ties,
}

/// Two Markdown documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exercise {
    /// What the class gets.
    pub worksheet: String,
    /// What the teacher keeps.
    pub answers: String,
}

impl Sheet {
    /// The textbooks' recipe, and the list of counts for it to train on.
    pub(super) fn training(self, words: &[(String, u64)]) -> Result<(Recipe, String), TrainError> {
        let recipe =
            Recipe::default().pattern("whitespace")?.counts(true).alphabet(Alphabet::Seen).seed_only_parts(true);
        Ok((
            recipe.algorithm(self.algorithm).ties(self.ties),
            words.iter().map(|(word, count)| format!("{word} {count}\n")).collect(),
        ))
    }
}
