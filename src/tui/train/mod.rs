//! The Train screen: a vocabulary being learned, one merge at a time.

mod actions;
mod chart;
mod corpus;
mod kept;
mod keys;
mod lists;
mod run;
#[cfg(test)]
mod tests;
mod view;

pub use kept::KeptCorpus;

use super::{
    canvas::Canvas,
    editor::{self, EditAction, Editor},
    keys::{Key, Section},
    pickers::{self, Outcome, Picker, TextFile},
    place::Place,
    screen::{Pointer, Screen, Wake},
    session::Session,
    task::Task,
    widgets::{
        line::{LineInput, Prompt},
        playback::{self, Playback},
    },
};
use crate::failure::describe_error;
use mergewalk::{
    Tokenizer,
    train::{Recipe, TrainError, Trainer, samples},
    vocab::TokenId,
};
use ratatui::layout::Rect;
use run::TrainingRun;
use std::{cell::Cell, time::Instant};

/// From this length, a corpus can spare some of its lines for the held-out curve.
const HOLDS_OUT_FROM: usize = 20_000;

#[derive(Default)]
enum Mode {
    #[default]
    Stepping,
    EditingSentence,
    EditingCorpus,
    PickingFile(Box<Picker<TextFile>>),
    PickingBase(Box<Picker<Tokenizer>>),
    Asking(Prompt<keys::Question>),
}

#[derive(Default)]
pub struct TrainScreen {
    /// The corpus's name. It is empty until the screen is first shown.
    name: String,
    corpus: Editor,
    recipe: Recipe,
    /// The run, or why there is none. It is `None` while it is being worked out.
    run: Option<Result<TrainingRun, String>>,
    task: Task<Result<TrainingRun, TrainError>>,
    /// Gives the path that it has written.
    saving: Task<anyhow::Result<String>>,
    goal: Option<usize>,
    playback: Playback,
    sentence: LineInput,
    /// The test sentence at the current step.
    sentence_ids: Vec<TokenId>,
    first_word: usize,
    /// The words that were last drawn: on the first row, and in all. Scrolling goes by them.
    shown_words: Cell<(usize, usize)>,
    mode: Mode,
    /// Hides the counts and the next pair, so that someone can predict them.
    pub conceals_next: bool,
}

impl TrainScreen {
    /// Starts on a corpus, and heads for a step of its training.
    pub fn load(&mut self, name: &str, text: &str, recipe: Recipe, sentence: &str, step: usize) {
        (self.name, self.corpus, self.recipe) = (name.to_owned(), Editor::new(text.to_owned()), recipe);
        (self.sentence, self.mode) = (LineInput::new(sentence), Mode::Stepping);
        self.restart();
        self.goal = Some(step);
    }

    /// The trainer in view, once it is at rest on a step.
    pub fn trainer(&self) -> Option<&Trainer> {
        self.run().filter(|_| self.goal.is_none()).map(|run| &run.trainer)
    }

    fn run(&self) -> Option<&TrainingRun> {
        self.run.as_ref()?.as_ref().ok()
    }

    fn holds_out_lines(&self) -> bool {
        self.corpus.text().len() >= HOLDS_OUT_FROM && self.name != "lesson" && !self.recipe.reads_counts()
    }

    /// Starts on a text, afresh or after the merges of `base`.
    pub fn load_text(&mut self, name: &str, text: &str, base: Option<&Tokenizer>) -> Result<(), TrainError> {
        let recipe = base.map_or(Ok(Recipe::default()), |base| Recipe::default().extending(base, run::MAX_MERGES))?;
        let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        self.load(name, text, recipe, &String::from_iter(first_line.trim().chars().take(40)), 0);
        Ok(())
    }

    fn restart(&mut self) {
        let (text, old) = (self.corpus.text().to_owned(), self.run.take());
        let recipe = self.recipe.clone().hold_out(self.holds_out_lines());
        let sample = samples().iter().find(|sample| sample.text == text);
        let other_text = sample.map_or(self.sentence.text(), |sample| sample.held_out).to_owned();
        self.task.start(move || {
            drop(old);
            TrainingRun::new(&recipe, &text, &other_text)
        });
        self.playback.pause();
        (self.goal, self.first_word, self.sentence_ids) = (Some(0), 0, Vec::new());
    }

    fn load_sample(&mut self, index: usize, session: &mut Session) {
        let sample = &samples()[index % samples().len()];
        match sample.recipe() {
            Ok(recipe) => self.load(sample.name, sample.text, recipe, sample.test_sentence, 0),
            Err(error) => session.fail(error),
        }
    }

    /// The step that it is at or heading for, and the number of steps if that is known yet.
    fn destination(&self) -> (usize, usize) {
        let count = self.run().map_or(usize::MAX, TrainingRun::step_count);
        (self.goal.or(self.run().map(TrainingRun::position)).unwrap_or(0).min(count), count)
    }

    fn encode_sentence(&mut self, session: &mut Session) {
        match self.run().map(|run| run.trainer.encode(self.sentence.text())) {
            Some(Ok(ids)) => self.sentence_ids = ids,
            Some(Err(error)) => session.fail(error),
            None => {}
        }
    }

    fn poll_picker(&mut self, session: &mut Session) -> Wake {
        let base = self.recipe.base().cloned();
        let result = match &mut self.mode {
            Mode::PickingFile(picker) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(file) => {
                    session.tell(file.summary());
                    self.load_text(mergewalk::text::short_name(&file.name), &file.text, base.as_ref())
                }
            },
            Mode::PickingBase(picker) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(base) => {
                    self.recipe.clone().extending(&base, run::MAX_MERGES).map(|recipe| self.change_recipe(|_| recipe))
                }
            },
            _ => return Wake::Never,
        };
        self.mode = Mode::Stepping;
        result.unwrap_or_else(|error| session.fail(error));
        Wake::Never
    }
}

impl Screen for TrainScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        match &mut self.mode {
            Mode::EditingSentence if keys::SENTENCE_KEYS.action(key).is_some() => self.mode = Mode::Stepping,
            Mode::EditingSentence => {
                self.sentence.key(key);
                self.encode_sentence(session);
            }
            Mode::EditingCorpus if editor::KEYS.action(key) == Some(EditAction::Leave) => self.finish_editing(),
            Mode::EditingCorpus => self.edit_corpus(session, |corpus| corpus.key(key)),
            Mode::PickingFile(picker) => {
                if !picker.key(key) {
                    self.mode = Mode::Stepping;
                }
            }
            Mode::PickingBase(picker) => {
                if !picker.key(key) {
                    self.mode = Mode::Stepping;
                }
            }
            Mode::Asking(_) => self.answer(key),
            Mode::Stepping => match playback::KEYS.action(key) {
                Some(action) => {
                    let (position, count) = self.destination();
                    self.goal = self.playback.act(action, position, count).or(self.goal);
                }
                None => return keys::KEYS.action(key).map(|action| self.act(action, session)).is_some(),
            },
        }
        true
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match &mut self.mode {
            Mode::EditingSentence => {
                self.sentence.paste(text);
                self.encode_sentence(session);
            }
            Mode::EditingCorpus => self.edit_corpus(session, |corpus| corpus.insert(text)),
            Mode::PickingFile(picker) => picker.paste(text),
            Mode::PickingBase(picker) => picker.paste(text),
            Mode::Asking(prompt) => prompt.input.paste(text),
            Mode::Stepping => {
                self.edit_corpus(session, |corpus| corpus.replace_all(text));
                self.finish_editing();
            }
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        self.handle_pointer(pointer, session);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        if self.name.is_empty() {
            self.load_sample(0, session);
        }
        match self.saving.poll() {
            Some(Ok(path)) => session.tell(format!("Saved {path}.")),
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        let picking = self.poll_picker(session).min(Wake::soon_if(self.saving.is_busy()));
        if let Some(run) = self.task.poll() {
            self.run = Some(run.map_err(|error| describe_error(&error.into())));
        }
        let Some(Ok(run)) = &mut self.run else { return picking.min(Wake::soon_if(self.task.is_busy())) };
        let (position, mut wake) = (run.position(), Wake::Never);
        if self.goal.is_none() {
            let step;
            (step, wake) = self.playback.advance(now, position, run.step_count());
            self.goal = (step != position).then_some(step);
        } else if self.playback.is_playing() {
            wake = Wake::Soon;
        }
        match self.goal {
            Some(step) if !run.approach(step) => return Wake::Now,
            Some(_) => {
                self.first_word = if run.words_in_play(false).is_some() { 0 } else { self.first_word };
                self.encode_sentence(session);
            }
            None => {}
        }
        self.goal = None;
        picking.min(wake)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn active_keys(&self) -> Vec<Section> {
        match &self.mode {
            Mode::Stepping => vec![playback::KEYS.section(), keys::KEYS.section()],
            Mode::EditingSentence => vec![keys::SENTENCE_KEYS.section(), editor::KEYS.section()],
            Mode::EditingCorpus => vec![editor::KEYS.section()],
            Mode::PickingFile(_) | Mode::PickingBase(_) => pickers::keys(),
            Mode::Asking(prompt) => prompt.keys(),
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![playback::KEYS.section(), keys::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        self.all_keys()
    }

    fn place(&self, _: &Session) -> Place {
        let sample = self.sample_in_view();
        Place {
            step: Some(self.destination().0).filter(|&step| step > 0),
            at: sample.filter(|&index| index > 0).map(|index| index + 1),
            ..Place::of([("train", true)]).leaving_out("your own corpus, sentence and settings", sample.is_none())
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        if self.name.is_empty() || place.at.is_some() {
            self.load_sample(place.at.unwrap_or(1).saturating_sub(1), session);
        }
        self.goal = place.step.or(self.goal);
    }

    fn is_typing(&self) -> bool {
        !matches!(self.mode, Mode::Stepping)
    }
}
