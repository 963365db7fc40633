//! What the Train screen keeps between runs.

use super::{TrainScreen, run::MAX_MERGES};
use crate::settings::TokenizerSpec;
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    train::{Alphabet, Recipe, Sample, Ties, samples},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptCorpus {
    name: String,
    text: String,
    sentence: String,
    #[serde(flatten)]
    recipe: KeptRecipe,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct KeptRecipe {
    pattern: String,
    starts_from_characters: bool,
    has_only_seen_characters: bool,
    end_of_word: String,
    first_seen_wins: bool,
    reads_counts: bool,
    base: Option<TokenizerSpec>,
}

impl KeptRecipe {
    fn of(recipe: &Recipe) -> Self {
        KeptRecipe {
            pattern: recipe.pattern_name().to_owned(),
            starts_from_characters: recipe.starts_from() != Alphabet::Bytes,
            has_only_seen_characters: recipe.starts_from() == Alphabet::Seen,
            end_of_word: recipe.word_end().unwrap_or_default().to_owned(),
            first_seen_wins: recipe.tie_rule() == Ties::FirstSeen,
            reads_counts: recipe.reads_counts(),
            base: recipe.base().and_then(TokenizerSpec::of),
        }
    }

    fn recipe(&self, open: impl FnOnce(&TokenizerSpec) -> Result<Tokenizer>) -> Result<Recipe> {
        let alphabet = match (self.starts_from_characters, self.has_only_seen_characters) {
            (false, _) => Alphabet::Bytes,
            (true, false) => Alphabet::Chars,
            (true, true) => Alphabet::Seen,
        };
        let ties = if self.first_seen_wins { Ties::FirstSeen } else { Ties::LowestIds };
        let recipe = Recipe::default().pattern(&self.pattern)?.alphabet(alphabet).ties(ties);
        let recipe = recipe.end_of_word(&self.end_of_word).counts(self.reads_counts);
        Ok(match &self.base {
            Some(base) => recipe.extending(&open(base)?, MAX_MERGES)?,
            None => recipe,
        })
    }
}

impl TrainScreen {
    /// The built-in corpus that is shown just as it comes.
    pub(super) fn sample_in_view(&self) -> Option<usize> {
        let is_shown = |sample: &Sample| {
            (sample.text, sample.test_sentence) == (self.corpus.text(), self.sentence.text())
                && sample.recipe().is_ok_and(|recipe| KeptRecipe::of(&recipe) == KeptRecipe::of(&self.recipe))
        };
        samples().iter().position(is_shown)
    }

    pub fn kept_corpus(&self) -> Option<KeptCorpus> {
        (!self.name.is_empty()).then(|| KeptCorpus {
            name: self.name.clone(),
            text: self.corpus.text().to_owned(),
            sentence: self.sentence.text().to_owned(),
            recipe: KeptRecipe::of(&self.recipe),
        })
    }

    pub fn restore(&mut self, kept: &KeptCorpus, open: impl FnOnce(&TokenizerSpec) -> Result<Tokenizer>) -> Result<()> {
        self.load(&kept.name, &kept.text, kept.recipe.recipe(open)?, &kept.sentence, 0);
        Ok(())
    }
}
