//! What the Train screen saves of itself.

use super::{Class, TrainScreen, run::MAX_MERGES, switched};
use crate::{
    settings::TokenizerSpec,
    tui::{saved_tokenizer::Opener, screen::Persistent, session::Session, view_flags::ViewFlags},
};
use anyhow::Result;
use mergewalk::train::{Algorithm, Alphabet, Recipe, Sample, Ties, samples};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// `None` until the screen is first shown.
    corpus: Option<SavedCorpus>,
    step: usize,
    /// The submission in view, while one is graded.
    class: Option<Class>,
    /// The word that is selected, or that the list is scrolled to.
    word: usize,
    sizes: Vec<usize>,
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
    greatest_wins: bool,
    algorithm: Algorithm,
    seeds_only_parts: bool,
    special_tokens: Vec<String>,
    min_count: u64,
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
        // BPE uses every setting, so it shows those that wait for a switch back to it.
        let algorithm = recipe.learns_by();
        let recipe = recipe.clone().algorithm(Algorithm::Bpe);
        SavedRecipe {
            pattern: recipe.pattern_name().to_owned(),
            starts_from_characters: recipe.starts_from() != Alphabet::Bytes,
            has_only_seen_characters: recipe.starts_from() == Alphabet::Seen,
            end_of_word: recipe.word_end().unwrap_or_default().to_owned(),
            first_seen_wins: recipe.tie_rule() == Ties::FirstSeen,
            greatest_wins: recipe.tie_rule() == Ties::Greatest,
            algorithm,
            seeds_only_parts: recipe.seeds_only_parts(),
            special_tokens: recipe.special_tokens().to_vec(),
            min_count: recipe.least_count(),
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
        let ties = match (self.first_seen_wins, self.greatest_wins) {
            (true, _) => Ties::FirstSeen,
            (_, true) => Ties::Greatest,
            _ => Ties::LowestIds,
        };
        let recipe = Recipe::default().pattern(&self.pattern)?.alphabet(alphabet).ties(ties);
        let recipe = recipe.end_of_word(&self.end_of_word).counts(self.reads_counts).min_count(self.min_count);
        let recipe = recipe.algorithm(self.algorithm).seed_only_parts(self.seeds_only_parts);
        let recipe = self.special_tokens.iter().try_fold(recipe, |recipe, token| recipe.special_token(token))?;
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
                && self.class.is_none()
                && sample
                    .recipe()
                    .and_then(|recipe| switched(recipe, self.recipe.learns_by()))
                    .is_ok_and(|recipe| SavedRecipe::of(&recipe) == SavedRecipe::of(&self.recipe))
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
        let word = self.unigram().map_or(self.first_word, |run| run.word.selected);
        State {
            corpus,
            step: self.destination().0,
            class: self.class.as_ref().map(Class::only_shown),
            word,
            sizes: self.sizes.clone(),
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        let current = self.save(session);
        if self.sizes != state.sizes {
            self.sizes = state.sizes.clone();
            if !self.name.is_empty() {
                self.restart();
            }
        }
        if let Some(corpus) =
            state.corpus.as_ref().filter(|_| (&state.corpus, &state.class) != (&current.corpus, &current.class))
        {
            self.load(&corpus.name, &corpus.text, corpus.recipe.recipe(opener)?, &corpus.sentence, 0);
            if state.class.is_some() {
                self.class = state.class.clone();
                self.restart();
            }
            self.first_word = state.word;
        }
        self.goal = Some(state.step);
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        let algorithm = Algorithm::ALL.into_iter().find(|algorithm| flags.shows(&algorithm.name().to_lowercase()));
        if flags.at.is_some() || ((flags.step.is_some() || algorithm.is_some()) && state.corpus.is_none()) {
            state.corpus = SavedCorpus::of_sample(flags.at.unwrap_or(1).saturating_sub(1));
            state.class = None;
        }
        if let Some((SavedCorpus { recipe, .. }, algorithm)) = state.corpus.as_mut().zip(algorithm) {
            if recipe.pattern == recipe.algorithm.usual_pattern() && !recipe.reads_counts {
                recipe.pattern = algorithm.usual_pattern().to_owned();
            }
            recipe.algorithm = algorithm;
        }
        if !flags.vocab_sizes.is_empty() {
            state.sizes = flags.vocab_sizes.clone();
        }
        state.step = flags.step.unwrap_or(state.step);
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.corpus == second.corpus
    }
}
