//! The Train screen: a vocabulary being learned, one merge at a time.

mod actions;
mod chart;
mod corpus;
mod keys;
mod lists;
mod run;
mod state;
#[cfg(test)]
mod tests;
mod view;

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    editor::{self, EditAction, Editor},
    job::Job,
    keys::{Command, Key, Section},
    screen::{Legend, Screen, Wake},
    session::Session,
    widgets::{
        line::LineInput,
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

const LEGEND: Legend = &[
    ("Corpus", "each word after its count, cut into its current tokens"),
    ("underlined", "the pair that the next merge joins"),
    ("Pair counts", "how often each pair occurs; ▶ wins, and = ties with it"),
    ("Merges", "the merges learned so far, each with its id and count"),
    ("█ •", "the tokens that the corpus needs, and that unseen text needs"),
    ("Test sentence", "a text of your own, cut by the merges so far"),
    ("·", "a space"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Editing {
    Sentence,
    Corpus,
}

#[derive(Default)]
pub struct TrainScreen {
    /// The corpus's name. It is empty until the screen is first shown.
    name: String,
    corpus: Editor,
    recipe: Recipe,
    /// The run, or why there is none. It is `None` while it is being worked out.
    run: Option<Result<TrainingRun, String>>,
    job: Job<Result<TrainingRun, TrainError>>,
    /// Gives the path that it has written.
    saving: Job<anyhow::Result<String>>,
    goal: Option<usize>,
    playback: Playback,
    sentence: LineInput,
    /// The test sentence at the current step.
    sentence_ids: Vec<TokenId>,
    first_word: usize,
    /// The words that were last drawn: on the first row, and in all. Scrolling goes by them.
    shown_words: Cell<(usize, usize)>,
    editing: Option<Editing>,
    /// Hides the counts and the next pair, so that someone can predict them.
    pub conceals_next: bool,
}

impl TrainScreen {
    /// Starts on a corpus, and heads for a step of its training.
    pub fn load(&mut self, name: &str, text: &str, recipe: Recipe, sentence: &str, step: usize) {
        self.name = name.to_owned();
        self.corpus = Editor::new(text.to_owned());
        self.recipe = recipe;
        self.sentence = LineInput::new(sentence);
        self.editing = None;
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
        let text = self.corpus.text().to_owned();
        let old = self.run.take();
        let recipe = self.recipe.clone().hold_out(self.holds_out_lines());
        let sample = samples().iter().find(|sample| sample.text == text);
        let other_text = sample.map_or(self.sentence.text(), |sample| sample.held_out).to_owned();
        self.job.spawn(move || {
            drop(old);
            TrainingRun::new(&recipe, &text, &other_text)
        });
        self.playback.pause();
        self.goal = Some(0);
        self.first_word = 0;
        self.sentence_ids = Vec::new();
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
}

impl Screen for TrainScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        if let Some(action) = command.action() {
            let (position, count) = self.destination();
            self.goal = self.playback.act(action, position, count).or(self.goal);
        } else if let Some(action) = command.action() {
            self.act(action, session);
        }
    }

    fn is_typing(&self) -> bool {
        self.editing.is_some()
    }

    fn type_key(&mut self, key: Key, session: &mut Session) {
        match self.editing {
            Some(Editing::Sentence) if keys::SENTENCE_KEYS.action(key).is_none() => {
                self.sentence.key(key);
                self.encode_sentence(session);
            }
            Some(Editing::Corpus) if editor::KEYS.action(key) != Some(EditAction::Leave) => {
                self.edit_corpus(session, |corpus| corpus.key(key));
            }
            _ => self.stop_typing(session),
        }
    }

    fn stop_typing(&mut self, _: &mut Session) {
        if self.editing.take() == Some(Editing::Corpus) {
            self.finish_editing();
        }
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match self.editing {
            Some(Editing::Sentence) => {
                self.sentence.paste(text);
                self.encode_sentence(session);
            }
            Some(Editing::Corpus) => self.edit_corpus(session, |corpus| corpus.insert(text)),
            None => {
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
        let saving = Wake::soon_if(self.saving.is_busy());
        if let Some(run) = self.job.poll() {
            self.run = Some(run.map_err(|error| describe_error(&error.into())));
        }
        let Some(Ok(run)) = &mut self.run else { return saving.min(Wake::soon_if(self.job.is_busy())) };
        let position = run.position();
        let mut wake = Wake::Never;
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
        saving.min(wake)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn active_keys(&self) -> Vec<Section> {
        match self.editing {
            None => self.all_keys(),
            Some(Editing::Sentence) => vec![keys::SENTENCE_KEYS.section(), editor::KEYS.section()],
            Some(Editing::Corpus) => vec![editor::KEYS.section()],
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![playback::KEYS.section(), keys::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        self.all_keys()
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, _: &Session) -> anyhow::Result<()> {
        let sample = self.sample_in_view();
        line.views("train", &[]);
        line.flag("--step", Some(self.destination().0).filter(|&step| step > 0));
        line.flag("--at", sample.filter(|&index| index > 0).map(|index| index + 1));
        line.leave_out("your own corpus, sentence and settings", sample.is_none());
        Ok(())
    }

    fn uses_session_tokenizer(&self) -> bool {
        false
    }
}
