//! The Train screen: a vocabulary being learned, one merge at a time.

mod actions;
mod chart;
mod corpus;
mod course;
mod kept;
mod keys;
mod lists;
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
use course::Course;
use mergewalk::{
    train::{Recipe, TrainError, Trainer, samples},
    vocab::TokenId,
};
use ratatui::layout::Rect;
use std::{cell::Cell, time::Instant};

#[derive(Default)]
enum Mode {
    #[default]
    Stepping,
    EditingSentence,
    EditingCorpus,
    PickingFile(Box<Picker<TextFile>>),
    AskingStep(Prompt<()>),
}

#[derive(Default)]
pub struct TrainScreen {
    /// The corpus's name. It is empty until the screen is first shown.
    name: String,
    corpus: Editor,
    recipe: Recipe,
    /// The run, or why there is none. It is `None` while it is being worked out.
    course: Option<Result<Course, String>>,
    task: Task<Result<Course, TrainError>>,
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
        self.course().filter(|_| self.goal.is_none()).map(|course| &course.trainer)
    }

    fn course(&self) -> Option<&Course> {
        self.course.as_ref()?.as_ref().ok()
    }

    fn restart(&mut self) {
        let (recipe, text, old) = (self.recipe.clone(), self.corpus.text().to_owned(), self.course.take());
        self.task.start(move || {
            drop(old);
            Course::new(&recipe, &text)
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
        let count = self.course().map_or(usize::MAX, Course::step_count);
        (self.goal.or(self.course().map(Course::position)).unwrap_or(0).min(count), count)
    }

    fn encode_sentence(&mut self, session: &mut Session) {
        match self.course().map(|course| course.encode(self.sentence.text())) {
            Some(Ok(ids)) => self.sentence_ids = ids,
            Some(Err(error)) => session.fail(error),
            None => {}
        }
    }

    fn poll_picker(&mut self, session: &mut Session) -> Wake {
        let Mode::PickingFile(picker) = &mut self.mode else { return Wake::Never };
        match picker.poll(session) {
            Outcome::Pending(wake) => wake,
            Outcome::Picked(file) => {
                let sentence = self.sentence.text().to_owned();
                self.load(super::frame::short_name(&file.name), &file.text, Recipe::default(), &sentence, 0);
                session.tell(file.summary());
                Wake::Never
            }
        }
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
            Mode::AskingStep(_) => self.answer(key),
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
            Mode::AskingStep(prompt) => prompt.input.paste(text),
            Mode::Stepping => {
                self.edit_corpus(session, |corpus| corpus.replace_all(text));
                self.restart();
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
        let picking = self.poll_picker(session);
        if let Some(course) = self.task.poll() {
            self.course = Some(course.map_err(|error| describe_error(&error.into())));
        }
        let Some(Ok(course)) = &mut self.course else { return picking.min(Wake::soon_if(self.task.is_busy())) };
        let (position, mut wake) = (course.position(), Wake::Never);
        if self.goal.is_none() {
            let step;
            (step, wake) = self.playback.advance(now, position, course.step_count());
            self.goal = (step != position).then_some(step);
        } else if self.playback.is_playing() {
            wake = Wake::Soon;
        }
        match self.goal {
            Some(step) if !course.approach(step) => return Wake::Now,
            Some(_) => self.encode_sentence(session),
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
            Mode::PickingFile(_) => pickers::keys(),
            Mode::AskingStep(prompt) => prompt.keys(),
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
