//! The Train screen: a vocabulary being learned, one merge at a time.

mod actions;
mod chart;
mod class;
mod corpus;
mod keys;
mod lists;
mod run;
mod state;
#[cfg(test)]
mod tests;
mod unigram;
mod view;

pub use class::{Class, Submission};

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    editor::{self, EditAction, Editor},
    job::Job,
    keys::{Command, Key, Section},
    screen::{Legend, Screen, Wake},
    session::{Link, Session},
    widgets::{
        line::LineInput,
        playback::{self, Playback},
    },
};
use crate::failure::describe_error;
use mergewalk::{
    Tokenizer,
    train::{Algorithm, Recipe, TrainError, Trainer, samples},
    vocab::TokenId,
};
use ratatui::layout::Rect;
use run::TrainingRun;
use std::{cell::Cell, time::Instant};
use unigram::UnigramRun;

/// From this length, a corpus can spare some of its lines for the held-out curve.
const HOLDS_OUT_FROM: usize = 20_000;

const LEGEND: Legend = &[
    ("Corpus", "each word after its count, cut into its current tokens"),
    ("underlined", "the pair that the next merge joins"),
    ("Pair counts", "how often each pair occurs; ▶ wins, and = ties with it"),
    ("score", "WordPiece's count of a pair, over the counts of its tokens"),
    ("##", "marks a WordPiece token that does not start its word"),
    ("loss", "how much less likely the corpus is without a Unigram token"),
    ("×", "a token that Unigram prunes, or a submission's wrong pair"),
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

/// A token of the test sentence.
struct SentenceToken {
    label: Vec<u8>,
    /// Unigram's tokens have no ids until its training ends, so there it is their place in the sentence.
    id: TokenId,
}

enum Run {
    Merges(Box<TrainingRun>),
    Unigram(UnigramRun),
}

#[derive(Default)]
pub struct TrainScreen {
    /// The corpus's name. It is empty until the screen is first shown.
    name: String,
    corpus: Editor,
    recipe: Recipe,
    /// The vocabulary sizes whose cost the chart gives.
    sizes: Vec<usize>,
    /// The run, or why there is none. It is `None` while it is being worked out.
    run: Option<Result<Run, String>>,
    job: Job<Result<Run, TrainError>>,
    /// The submissions that are being graded against the corpus.
    class: Option<Class>,
    /// Prepares the tokenizers for another screen.
    leaving: Job<Result<Link, TrainError>>,
    /// Gives the path that it has written.
    saving: Job<anyhow::Result<String>>,
    /// Without one, a new run opens at the wrong step of its submission.
    goal: Option<usize>,
    playback: Playback,
    sentence: LineInput,
    /// The test sentence at the current step.
    sentence_tokens: Vec<SentenceToken>,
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
        self.class = None;
        self.restart();
        self.goal = Some(step);
    }

    /// Starts on a corpus, at the first wrong merge of a submission.
    pub fn load_class(&mut self, name: &str, text: &str, recipe: Recipe, class: Class) {
        self.name = name.to_owned();
        self.corpus = Editor::new(text.to_owned());
        self.recipe = recipe;
        self.sentence = LineInput::new(&first_words(text));
        self.class = Some(class);
        self.restart();
    }

    /// The trainer in view, once it is at rest on a step.
    pub fn trainer(&self) -> Option<&Trainer> {
        self.run().filter(|_| self.goal.is_none()).map(|run| &run.trainer)
    }

    fn run(&self) -> Option<&TrainingRun> {
        if let Some(Ok(Run::Merges(run))) = &self.run { Some(run) } else { None }
    }

    fn unigram(&self) -> Option<&UnigramRun> {
        if let Some(Ok(Run::Unigram(run))) = &self.run { Some(run) } else { None }
    }

    fn unigram_mut(&mut self) -> Option<&mut UnigramRun> {
        if let Some(Ok(Run::Unigram(run))) = &mut self.run { Some(run) } else { None }
    }

    /// The step that it is at and the number of steps, once those are known.
    fn progress(&self) -> Option<(usize, usize)> {
        Some(match self.run.as_ref()?.as_ref().ok()? {
            Run::Merges(run) => (run.position(), run.step_count()),
            Run::Unigram(run) => (run.position, run.step_count()),
        })
    }

    /// The step just before the wrong merge of the submission in view, or its last if there is none.
    fn graded_step(&self) -> Option<usize> {
        Some(self.run()?.grade.as_ref()?.accepted.len())
    }

    fn holds_out_lines(&self) -> bool {
        let has_curve = self.recipe.learns_by() == Algorithm::Bpe && self.class.is_none();
        has_curve && self.corpus.text().len() >= HOLDS_OUT_FROM && self.name != "lesson" && !self.recipe.reads_counts()
    }

    /// Starts on a text, afresh or after the merges of `base`.
    pub fn load_text(&mut self, name: &str, text: &str, base: Option<&Tokenizer>) -> Result<(), TrainError> {
        let recipe = base.map_or(Ok(Recipe::default()), |base| Recipe::default().extending(base, run::MAX_MERGES))?;
        let algorithm = if base.is_some() { Algorithm::Bpe } else { self.recipe.learns_by() };
        self.load(name, text, switched(recipe, algorithm)?, &first_words(text), 0);
        Ok(())
    }

    fn restart(&mut self) {
        let text = self.corpus.text().to_owned();
        let old = self.run.take();
        let recipe = self.recipe.clone().hold_out(self.holds_out_lines());
        let sample = samples().iter().find(|sample| sample.text == text);
        let other_text = sample.map_or(self.sentence.text(), |sample| sample.held_out).to_owned();
        let class = self.class.as_ref().map(Class::only_shown);
        let sizes = self.sizes.clone();
        self.job.spawn_reporting(move |job| {
            drop(old);
            match recipe.learns_by() {
                Algorithm::Unigram => UnigramRun::new(&recipe, &text, || job.is_cancelled()).map(Run::Unigram),
                _ => TrainingRun::new(&recipe, &text, &other_text, class.as_ref(), &sizes)
                    .map(|run| Run::Merges(run.into())),
            }
        });
        self.leaving.cancel();
        self.playback.pause();
        self.goal = self.class.is_none().then_some(0);
        self.first_word = 0;
        self.sentence_tokens = Vec::new();
    }

    fn load_sample(&mut self, index: usize, session: &mut Session) {
        let sample = &samples()[index % samples().len()];
        match sample.recipe().and_then(|recipe| switched(recipe, self.recipe.learns_by())) {
            Ok(recipe) => self.load(sample.name, sample.text, recipe, sample.test_sentence, 0),
            Err(error) => session.fail(error),
        }
    }

    /// The step that it is at or heading for, and the number of steps if that is known yet.
    fn destination(&self) -> (usize, usize) {
        let (position, count) = self.progress().unwrap_or((0, usize::MAX));
        (self.goal.unwrap_or(position).min(count), count)
    }

    fn encode_sentence(&mut self, session: &mut Session) {
        let text = self.sentence.text();
        let tokens = match &self.run {
            Some(Ok(Run::Merges(run))) => {
                let token = |id| SentenceToken { label: run.trainer.label(id).to_vec(), id };
                run.trainer.encode(text).map(|ids| ids.into_iter().map(token).collect())
            }
            Some(Ok(Run::Unigram(run))) => {
                let token = |(place, (label, score)): (TokenId, (String, Option<f64>))| SentenceToken {
                    label: label.into_bytes(),
                    id: score.map_or(Trainer::UNSEEN, |_| place),
                };
                run.trainer.encode(run.stage(), text).map(|tokens| (0..).zip(tokens).map(token).collect())
            }
            _ => return,
        };
        match tokens {
            Ok(tokens) => self.sentence_tokens = tokens,
            Err(error) => session.fail(error),
        }
    }
}

/// A test sentence for a corpus that came without one.
fn first_words(text: &str) -> String {
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    first_line.trim().chars().take(40).collect()
}

/// The same recipe for another algorithm. A pattern that was only the usual one changes with it.
fn switched(recipe: Recipe, algorithm: Algorithm) -> Result<Recipe, TrainError> {
    let is_usual = recipe.pattern_name() == recipe.learns_by().usual_pattern() && !recipe.reads_counts();
    Ok(if is_usual { recipe.pattern(algorithm.usual_pattern())? } else { recipe }.algorithm(algorithm))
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
        match self.leaving.poll() {
            Some(Ok(link)) => session.follow(link),
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        let saving = Wake::soon_if(self.saving.is_busy() || self.leaving.is_busy());
        if let Some(run) = self.job.poll() {
            self.run = Some(run.map_err(|error| describe_error(&error.into())));
            self.goal = self.goal.or(self.graded_step()).or(Some(0));
            let word = self.first_word;
            if let Some(run) = self.unigram_mut() {
                run.move_by(word.try_into().unwrap_or(0));
            }
        }
        let Some((position, count)) = self.progress() else { return saving.min(Wake::soon_if(self.job.is_busy())) };
        let mut wake = Wake::Never;
        if self.goal.is_none() {
            let step;
            (step, wake) = self.playback.advance(now, position, count);
            self.goal = (step != position).then_some(step);
        } else if self.playback.is_playing() {
            wake = Wake::Soon;
        }
        let Some(step) = self.goal else { return saving.min(wake) };
        match &mut self.run {
            Some(Ok(Run::Unigram(run))) => run.go_to(step),
            Some(Ok(Run::Merges(run))) => {
                if !run.approach(step) {
                    return Wake::Now;
                }
                self.first_word = if run.words_in_play(false).is_some() { 0 } else { self.first_word };
            }
            _ => {}
        }
        self.encode_sentence(session);
        self.goal = None;
        saving.min(wake)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn active_keys(&self) -> Vec<Section> {
        match self.editing {
            None => {
                let is_unigram = self.recipe.learns_by() == Algorithm::Unigram;
                let has_others = self.class.as_ref().is_some_and(|class| class.submissions.len() > 1);
                let own = keys::KEYS.section().with_footer("n", has_others.then_some("next submission"));
                let own = if is_unigram { own.with_footer("Enter", Some("word's lattice")) } else { own };
                vec![playback::KEYS.section(), own]
            }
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
        line.views(
            "train",
            &[
                ("wordpiece", self.recipe.learns_by() == Algorithm::WordPiece),
                ("unigram", self.recipe.learns_by() == Algorithm::Unigram),
            ],
        );
        line.flag("--step", Some(self.destination().0).filter(|&step| step > 0));
        line.flag(
            "--vocab-size",
            (!self.sizes.is_empty()).then(|| Vec::from_iter(self.sizes.iter().map(usize::to_string)).join(",")),
        );
        line.flag("--at", sample.filter(|&index| index > 0).map(|index| index + 1));
        line.leave_out("your own corpus, sentence and settings", sample.is_none());
        Ok(())
    }

    fn uses_session_tokenizer(&self) -> bool {
        false
    }
}
