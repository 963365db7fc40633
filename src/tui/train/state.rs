//! What the Train screen saves of itself.

use super::{TrainScreen, run::MAX_MERGES};
use crate::{
    settings::TokenizerSpec,
    tui::{saved_tokenizer::Opener, screen::Persistent, session::Session, view_flags::ViewFlags},
};
use anyhow::Result;
use mergewalk::train::{Alphabet, Recipe, Sample, Ties, samples};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// `None` until the screen is first shown.
    corpus: Option<SavedCorpus>,
    step: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedCorpus {
    name: String,
    text: String,
    sentence: String,
    #[serde(flatten)]
    recipe: SavedRecipe,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SavedRecipe {
    pattern: String,
    starts_from_characters: bool,
    has_only_seen_characters: bool,
    end_of_word: String,
    first_seen_wins: bool,
    reads_counts: bool,
    base: Option<TokenizerSpec>,
}

impl SavedCorpus {
    fn of_sample(index: usize) -> Option<Self> {
        let sample = &samples()[index % samples().len()];
        Some(SavedCorpus {
            name: sample.name.to_owned(),
            text: sample.text.to_owned(),
            sentence: sample.test_sentence.to_owned(),
            recipe: SavedRecipe::of(&sample.recipe().ok()?),
        })
    }
}

impl SavedRecipe {
    fn of(recipe: &Recipe) -> Self {
        SavedRecipe {
            pattern: recipe.pattern_name().to_owned(),
            starts_from_characters: recipe.starts_from() != Alphabet::Bytes,
            has_only_seen_characters: recipe.starts_from() == Alphabet::Seen,
            end_of_word: recipe.word_end().unwrap_or_default().to_owned(),
            first_seen_wins: recipe.tie_rule() == Ties::FirstSeen,
            reads_counts: recipe.reads_counts(),
            base: recipe.base().and_then(TokenizerSpec::of),
        }
    }

    fn recipe(&self, opener: &mut Opener<'_>) -> Result<Recipe> {
        let alphabet = match (self.starts_from_characters, self.has_only_seen_characters) {
            (false, _) => Alphabet::Bytes,
            (true, false) => Alphabet::Chars,
            (true, true) => Alphabet::Seen,
        };
        let ties = if self.first_seen_wins { Ties::FirstSeen } else { Ties::LowestIds };
        let recipe = Recipe::default().pattern(&self.pattern)?.alphabet(alphabet).ties(ties);
        let recipe = recipe.end_of_word(&self.end_of_word).counts(self.reads_counts);
        Ok(match &self.base {
            Some(base) => recipe.extending(&opener.open_spec(base)?, MAX_MERGES)?,
            None => recipe,
        })
    }
}

impl TrainScreen {
    /// The built-in corpus that is shown just as it comes.
    pub(super) fn sample_in_view(&self) -> Option<usize> {
        let is_shown = |sample: &Sample| {
            (sample.text, sample.test_sentence) == (self.corpus.text(), self.sentence.text())
                && sample.recipe().is_ok_and(|recipe| SavedRecipe::of(&recipe) == SavedRecipe::of(&self.recipe))
        };
        samples().iter().position(is_shown)
    }
}

impl Persistent for TrainScreen {
    type State = State;

    fn save(&self, _: &Session) -> State {
        let corpus = (!self.name.is_empty()).then(|| SavedCorpus {
            name: self.name.clone(),
            text: self.corpus.text().to_owned(),
            sentence: self.sentence.text().to_owned(),
            recipe: SavedRecipe::of(&self.recipe),
        });
        State { corpus, step: self.destination().0 }
    }

    fn restore(&mut self, state: &State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        if let Some(corpus) = state.corpus.as_ref().filter(|_| state.corpus != self.save(session).corpus) {
            self.load(&corpus.name, &corpus.text, corpus.recipe.recipe(opener)?, &corpus.sentence, 0);
        }
        self.goal = Some(state.step);
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if flags.at.is_some() || (flags.step.is_some() && state.corpus.is_none()) {
            state.corpus = SavedCorpus::of_sample(flags.at.unwrap_or(1).saturating_sub(1));
        }
        state.step = flags.step.unwrap_or(state.step);
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.corpus == second.corpus
    }
}
