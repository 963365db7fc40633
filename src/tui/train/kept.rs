//! What the Train screen keeps between runs.

use super::TrainScreen;
use anyhow::Result;
use mergewalk::train::{Alphabet, Recipe, Sample, samples};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptCorpus {
    name: String,
    text: String,
    sentence: String,
    pattern: String,
    starts_from_characters: bool,
}

impl TrainScreen {
    /// The built-in corpus that is shown just as it comes.
    pub(super) fn sample_in_view(&self) -> Option<usize> {
        let is_shown = |sample: &Sample| {
            let settings = |recipe: &Recipe| (recipe.pattern_name().to_owned(), recipe.starts_from());
            (sample.text, sample.test_sentence) == (self.corpus.text(), self.sentence.text())
                && sample.recipe().is_ok_and(|recipe| settings(&recipe) == settings(&self.recipe))
        };
        samples().iter().position(is_shown)
    }

    pub fn kept_corpus(&self) -> Option<KeptCorpus> {
        (!self.name.is_empty()).then(|| KeptCorpus {
            name: self.name.clone(),
            text: self.corpus.text().to_owned(),
            sentence: self.sentence.text().to_owned(),
            pattern: self.recipe.pattern_name().to_owned(),
            starts_from_characters: self.recipe.starts_from() == Alphabet::Chars,
        })
    }

    pub fn restore(&mut self, kept: &KeptCorpus) -> Result<()> {
        let alphabet = if kept.starts_from_characters { Alphabet::Chars } else { Alphabet::Bytes };
        self.load(
            &kept.name,
            &kept.text,
            Recipe::default().pattern(&kept.pattern)?.alphabet(alphabet),
            &kept.sentence,
            0,
        );
        Ok(())
    }
}
