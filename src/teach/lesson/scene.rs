//! What a page puts on screen, from its `@` lines. No setting carries over to the next page.

use super::{
    error::{Attempt, LessonError, with_causes},
    outline::{PageOutline, Setting, mention, number, unquoted},
};
use crate::{
    Options, Tokenizer,
    chat::{Chat, Conversation},
    explain::Query,
    train::{Algorithm, Alphabet, Recipe, Ties, Trainer, samples},
};

const SETTINGS: &str = "@screen, @text, @step, @tokenizer, @pattern, @max-merges, @ban, @add-special, @no-parse-special, \
                        @search, @corpus, @algorithm, @alphabet, @counts, @end-of-word, @ties, @merges, @row and @predict";
const DEFAULT_TOKENIZER: &str = "cl100k";
/// The name of the tokenizer that the page's corpus gives.
const TRAINED: &str = "trained";
/// The one template that lessons render by. One from a file would have to run in a sandbox.
const CHAT_TEMPLATE: &str = "{% for message in messages %}<|start|>{{ message.role }}<|message|>{{ message.content }}<|end|>\
    {% endfor %}{% if add_generation_prompt %}<|start|>assistant<|message|>{% endif %}";

/// A screen of the explorer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Screen {
    /// One text, step by step.
    #[default]
    Walk,
    /// One text, by several tokenizers.
    Compare,
    /// One text, stepped by several tokenizers at once.
    Steps,
    /// A tokenizer's vocabulary.
    Vocab,
    /// A vocabulary being trained.
    Train,
    /// A game and its tokens.
    Chess,
    /// Conversations and their loss masks.
    Data,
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
    /// The tokens beyond its alphabet that a `trained` tokenizer has, unless fewer can be learned.
    merges: usize,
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
    /// The records of the Data screen, as JSON. The text is then the first of them, rendered.
    pub rows: Vec<String>,
}

impl Scene {
    /// The first row, rendered and encoded.
    pub(super) fn chat(&self) -> Attempt<Chat> {
        let conversation: Conversation = self.rows.first().ok_or("this needs a @row")?.parse().map_err(with_causes)?;
        Chat::new(&self.tokenizers[0], &conversation, self.options).map_err(with_causes)
    }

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
            ("counts", "") => self.change_recipe(|recipe| Ok(recipe.counts(true)))?,
            ("predict" | "add-special" | "no-parse-special" | "counts", _) => {
                return Err(format!("@{name} takes no value"));
            }
            ("screen", _) => scene.screen = screen(value)?,
            ("text", _) => scene.text = unquoted(value)?,
            ("step", "end") => scene.step = usize::MAX,
            ("step", _) => scene.step = number(value)?,
            ("search", _) => scene.search = Some(search(value)?),
            ("corpus", _) => (scene.training, self.is_about_corpus) = (Some(corpus(value)?), true),
            ("alphabet", "bytes") => self.change_recipe(|recipe| Ok(recipe.alphabet(Alphabet::Bytes)))?,
            ("alphabet", "chars") => self.change_recipe(|recipe| Ok(recipe.alphabet(Alphabet::Chars)))?,
            ("alphabet", "seen") => self.change_recipe(|recipe| Ok(recipe.alphabet(Alphabet::Seen)))?,
            ("alphabet", _) => {
                return Err(format!("the alphabet is `bytes`, `chars` or `seen`, not {}", mention(value)));
            }
            ("ties", "first-seen") => self.change_recipe(|recipe| Ok(recipe.ties(Ties::FirstSeen)))?,
            ("ties", "lowest-ids") => self.change_recipe(|recipe| Ok(recipe.ties(Ties::LowestIds)))?,
            ("algorithm", _) => self.change_recipe(|recipe| Ok(recipe.algorithm(algorithm(value)?)))?,
            ("ties", "greatest") => self.change_recipe(|recipe| Ok(recipe.ties(Ties::Greatest)))?,
            ("ties", _) => {
                return Err(format!("ties go by `lowest-ids`, `first-seen` or `greatest`, not {}", mention(value)));
            }
            ("end-of-word", _) => self.change_recipe(|recipe| Ok(recipe.end_of_word(&unquoted(value)?)))?,
            ("merges", _) => self.training()?.merges = number(value)?,
            ("row", _) => scene.rows.push(row(value)?),
            ("tokenizer", _) => self.add_tokenizer(&unquoted(value)?)?,
            ("pattern", _) if self.is_about_corpus => {
                self.change_recipe(|recipe| recipe.pattern(&unquoted(value)?).map_err(with_causes))?
            }
            ("pattern", _) => self.change_tokenizer(|old| old.with_pattern(&unquoted(value)?).map_err(with_causes))?,
            ("ban", _) => self.change_tokenizer(|old| {
                let id = Query::id_named(&unquoted(value)?, old.vocab()).map_err(with_causes)?;
                old.with_ban(id).map_err(with_causes)
            })?,
            ("max-merges", _) => {
                self.change_tokenizer(|old| old.with_max_merges(number(value)?).map_err(with_causes))?
            }
            _ => return Err(format!("there is no setting {}; there are {SETTINGS}", mention(&format!("@{name}")))),
        }
        Ok(())
    }

    fn add_tokenizer(&mut self, name: &str) -> Attempt<()> {
        let tokenizer = match (name, name.strip_prefix("trained ").and_then(|rest| algorithm(rest).ok())) {
            ("", _) => return Err("name a tokenizer".into()),
            (TRAINED, _) => self.trained(None)?.named(TRAINED),
            (_, Some(algorithm)) => self.trained(Some(algorithm))?.named(algorithm.name()),
            _ => (self.open)(name)?,
        };
        self.scene.tokenizers.push(tokenizer);
        self.is_about_corpus = false;
        Ok(())
    }

    fn trained(&mut self, algorithm: Option<Algorithm>) -> Attempt<Tokenizer> {
        let Training { recipe, text, merges, .. } = self.training()?;
        recipe.clone().algorithm(algorithm.unwrap_or(recipe.learns_by())).learn(text, *merges).map_err(with_causes)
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
        let mut scene = self.scene;
        if !scene.rows.is_empty() {
            let name = scene.tokenizers[0].about.name.clone();
            scene.tokenizers[0] = scene.tokenizers[0].with_chat_template("lesson", CHAT_TEMPLATE).named(&name);
            scene.tokenizers[0].about.provenance = None;
            scene.text = scene.chat()?.text;
        }
        match (scene.screen, &scene.training) {
            (Screen::Data, _) if scene.rows.is_empty() => Err("the Data screen needs a @row".into()),
            (Screen::Train, None) => Err("the Train screen needs a @corpus".into()),
            (Screen::Train, Some(Training { recipe, text, .. }))
                if recipe.learns_by() == Algorithm::Unigram && !scene.predict =>
            {
                recipe.start_unigram(text).map_err(with_causes).map(|_| scene)
            }
            (Screen::Train, Some(training)) => training.after(0).map(|_| scene),
            (Screen::Compare | Screen::Steps | Screen::Vocab | Screen::Chess | Screen::Data, _) if scene.predict => {
                Err("@predict is for walk and train".into())
            }
            _ => Ok(scene),
        }
    }
}

fn algorithm(name: &str) -> Attempt<Algorithm> {
    let named = Algorithm::ALL.into_iter().find(|algorithm| algorithm.name().eq_ignore_ascii_case(name));
    named.ok_or_else(|| format!("the algorithm is `bpe`, `wordpiece` or `unigram`, not {}", mention(name)))
}

fn screen(name: &str) -> Attempt<Screen> {
    Ok(match name.to_lowercase().as_str() {
        "walk" => Screen::Walk,
        "compare" => Screen::Compare,
        "steps" => Screen::Steps,
        "vocab" => Screen::Vocab,
        "train" => Screen::Train,
        "chess" => Screen::Chess,
        "data" => Screen::Data,
        _ => {
            return Err(format!(
                "the screen is walk, compare, steps, vocab, train, chess or data, not {}",
                mention(name)
            ));
        }
    })
}

/// A JSON list of what the user and the assistant say in turn.
fn row(value: &str) -> Attempt<String> {
    let turns: Vec<String> =
        serde_json::from_str(value).map_err(|_| r#"a row is a list of turns, such as ["Hi", "Hello"]"#)?;
    let message = |(role, content)| serde_json::json!({ "role": role, "content": content });
    Ok(serde_json::json!({ "messages": Vec::from_iter(["user", "assistant"].into_iter().cycle().zip(turns).map(message)) }).to_string())
}

fn search(value: &str) -> Attempt<String> {
    let query = unquoted(value)?;
    query.parse::<Query>().map_err(with_causes)?;
    Ok(query)
}

fn corpus(value: &str) -> Attempt<Training> {
    if value.starts_with('"') {
        return Ok(Training { name: "lesson", text: unquoted(value)?, recipe: Recipe::default(), merges: usize::MAX });
    }
    let Some(sample) = samples().iter().find(|sample| sample.name == value) else {
        let names: Vec<_> = samples().iter().map(|sample| sample.name).collect();
        return Err(format!("there is no corpus {}; use {}, or a text in quotes", mention(value), names.join(", ")));
    };
    Ok(Training {
        name: sample.name,
        text: sample.text.to_owned(),
        recipe: sample.recipe().map_err(with_causes)?,
        merges: usize::MAX,
    })
}
