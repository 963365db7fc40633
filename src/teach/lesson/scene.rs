//! What a page puts on screen, from its `@` lines. No setting carries over to the next page.

use super::{
    Attempt, LessonError,
    outline::{PageOutline, Setting, mention, number, unquoted},
    with_causes,
};
use crate::{
    Options, Tokenizer,
    explain::Query,
    train::{Alphabet, Recipe, Trainer, samples},
};

const SETTINGS: &str = "@screen, @text, @step, @tokenizer, @pattern, @max-merges, @add-special, @no-parse-special, \
                        @search, @corpus, @alphabet and @predict";
const DEFAULT_TOKENIZER: &str = "cl100k";
/// The name of the tokenizer that the page's corpus gives.
const TRAINED: &str = "trained";

/// A screen of the explorer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Screen {
    /// One text, step by step.
    #[default]
    Walk,
    /// One text, by several tokenizers.
    Compare,
    /// A tokenizer's vocabulary.
    Vocab,
    /// A vocabulary being trained.
    Train,
}

/// A corpus, and how to train on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    /// The name of the sample, or `lesson` for a text of the lesson's own.
    pub name: &'static str,
    /// The corpus.
    pub text: String,
    /// How to train.
    pub recipe: Recipe,
}

impl Training {
    pub(super) fn after(&self, merges: usize) -> Attempt<Trainer> {
        let mut trainer = self.recipe.start(&self.text).map_err(with_causes)?;
        trainer.seek(merges);
        Ok(trainer)
    }
}

/// The state that a page starts the explorer in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scene {
    /// The screen to show.
    pub screen: Screen,
    /// The text, which on the Train screen is the test sentence.
    pub text: String,
    /// The tokenizers, of which there is at least one.
    pub tokenizers: Vec<Tokenizer>,
    /// How special tokens are treated.
    pub options: Options,
    /// The steps to take, or merges to learn. It may be more than there are.
    pub step: usize,
    /// What to search the vocabulary for.
    pub search: Option<String>,
    /// What to train on. The Train screen always has it.
    pub training: Option<Training>,
    /// Whether to ask which pair merges next.
    pub predict: bool,
}

impl Scene {
    pub(super) fn of(
        page: &PageOutline<'_>,
        open: &mut dyn FnMut(&str) -> Attempt<Tokenizer>,
    ) -> Result<Scene, LessonError> {
        let mut draft = Draft { scene: Scene::default(), is_about_corpus: false, open };
        for setting in &page.settings {
            draft.apply(setting).map_err(LessonError::at(setting.line))?;
        }
        draft.finish().map_err(LessonError::at(page.line))
    }
}

struct Draft<'a> {
    scene: Scene,
    /// Whether a `@corpus` is nearer than any `@tokenizer`, so that `@pattern` changes the former.
    is_about_corpus: bool,
    open: &'a mut dyn FnMut(&str) -> Attempt<Tokenizer>,
}

impl Draft<'_> {
    fn apply(&mut self, &Setting { name, value, .. }: &Setting<'_>) -> Attempt<()> {
        let scene = &mut self.scene;
        match (name, value) {
            ("predict", "") => scene.predict = true,
            ("add-special", "") => scene.options.add_special = true,
            ("no-parse-special", "") => scene.options.parse_special = false,
            ("predict" | "add-special" | "no-parse-special", _) => return Err(format!("@{name} takes no value")),
            ("screen", _) => scene.screen = screen(value)?,
            ("text", _) => scene.text = unquoted(value)?,
            ("step", "end") => scene.step = usize::MAX,
            ("step", _) => scene.step = number(value)?,
            ("search", _) => scene.search = Some(search(value)?),
            ("corpus", _) => (scene.training, self.is_about_corpus) = (Some(corpus(value)?), true),
            ("alphabet", "bytes") => self.change_recipe(|recipe| Ok(recipe.alphabet(Alphabet::Bytes)))?,
            ("alphabet", "chars") => self.change_recipe(|recipe| Ok(recipe.alphabet(Alphabet::Chars)))?,
            ("alphabet", _) => return Err(format!("the alphabet is `bytes` or `chars`, not {}", mention(value))),
            ("tokenizer", _) => self.add_tokenizer(&unquoted(value)?)?,
            ("pattern", _) if self.is_about_corpus => {
                self.change_recipe(|recipe| recipe.pattern(&unquoted(value)?).map_err(with_causes))?
            }
            ("pattern", _) => self.change_tokenizer(|old| old.with_pattern(&unquoted(value)?).map_err(with_causes))?,
            ("max-merges", _) => {
                self.change_tokenizer(|old| old.with_max_merges(number(value)?).map_err(with_causes))?
            }
            _ => return Err(format!("there is no setting {}; there are {SETTINGS}", mention(&format!("@{name}")))),
        }
        Ok(())
    }

    fn add_tokenizer(&mut self, name: &str) -> Attempt<()> {
        let tokenizer = match name {
            "" => return Err("name a tokenizer".into()),
            TRAINED => self.training()?.after(usize::MAX)?.tokenizer().map_err(with_causes)?.named(TRAINED),
            _ => (self.open)(name)?,
        };
        self.scene.tokenizers.push(tokenizer);
        self.is_about_corpus = false;
        Ok(())
    }

    fn training(&mut self) -> Attempt<&mut Training> {
        self.scene.training.as_mut().ok_or_else(|| "this needs a @corpus before it".into())
    }

    fn change_recipe(&mut self, change: impl FnOnce(Recipe) -> Attempt<Recipe>) -> Attempt<()> {
        let training = self.training()?;
        training.recipe = change(training.recipe.clone())?;
        Ok(())
    }

    fn change_tokenizer(&mut self, change: impl FnOnce(&Tokenizer) -> Attempt<Tokenizer>) -> Attempt<()> {
        let tokenizer = self.scene.tokenizers.last_mut().ok_or("this needs a @tokenizer before it")?;
        *tokenizer = change(tokenizer)?;
        Ok(())
    }

    fn finish(mut self) -> Attempt<Scene> {
        if self.scene.tokenizers.is_empty() {
            self.add_tokenizer(DEFAULT_TOKENIZER)?;
        }
        let scene = self.scene;
        match (scene.screen, &scene.training) {
            (Screen::Train, None) => Err("the Train screen needs a @corpus".into()),
            (Screen::Train, Some(training)) => training.after(0).map(|_| scene),
            (Screen::Compare | Screen::Vocab, _) if scene.predict => Err("@predict is for walk and train".into()),
            _ => Ok(scene),
        }
    }
}

fn screen(name: &str) -> Attempt<Screen> {
    Ok(match name.to_lowercase().as_str() {
        "walk" => Screen::Walk,
        "compare" => Screen::Compare,
        "vocab" => Screen::Vocab,
        "train" => Screen::Train,
        _ => return Err(format!("the screen is walk, compare, vocab or train, not {}", mention(name))),
    })
}

fn search(value: &str) -> Attempt<String> {
    let query = unquoted(value)?;
    query.parse::<Query>().map_err(with_causes)?;
    Ok(query)
}

fn corpus(value: &str) -> Attempt<Training> {
    if value.starts_with('"') {
        return Ok(Training { name: "lesson", text: unquoted(value)?, recipe: Recipe::default() });
    }
    let Some(sample) = samples().iter().find(|sample| sample.name == value) else {
        let names: Vec<_> = samples().iter().map(|sample| sample.name).collect();
        return Err(format!("there is no corpus {}; use {}, or a text in quotes", mention(value), names.join(", ")));
    };
    Ok(Training { name: sample.name, text: sample.text.to_owned(), recipe: sample.recipe().map_err(with_causes)? })
}
