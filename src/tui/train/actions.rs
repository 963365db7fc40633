//! What the Train screen's keys and clicks do.

use super::{Mode, TrainScreen, chart, corpus, keys::Action, lists, view};
use crate::settings::DEFAULT_TOKENIZER;
use crate::tui::{
    MAX_TEXT_LEN,
    editor::{Edit, EditAction, Editor},
    keys::Key,
    pickers::Picker,
    screen::Pointer,
    session::{Request, Session},
    widgets::line::{Prompt, Reply},
};
use mergewalk::{
    Tokenizer, load,
    pipeline::Format,
    train::{Alphabet, samples},
};

const PATTERNS: [&str; 4] = ["gpt2", "cl100k", "o200k", "none"];

impl TrainScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        if !matches!(action, Action::Scroll(_)) {
            self.playback.pause();
        }
        match action {
            Action::Walk => {
                if let Some(tokenizer) = self.hand_over(session) {
                    session.set_tokenizer(tokenizer);
                    session.requests.push(Request::Walk { select: None, asks_why: false });
                }
            }
            Action::Compare => {
                let Some(trained) = self.hand_over(session) else { return };
                // Compare starts from the session's tokenizer, which may be an earlier step of this one.
                let has_no_real_one = session.tokenizer().about().format == Format::InMemory;
                let real = has_no_real_one.then(|| load::open(DEFAULT_TOKENIZER).ok()).flatten();
                session.requests.extend(real.into_iter().chain([trained]).map(Request::Compare));
            }
            Action::EditSentence => self.mode = Mode::EditingSentence,
            Action::Sample(by) => {
                let current = samples().iter().position(|sample| sample.name == self.name);
                self.load_sample(
                    current.map_or(0, |index| (index + samples().len()).saturating_add_signed(by)),
                    session,
                );
            }
            Action::EditCorpus => self.mode = Mode::EditingCorpus,
            Action::OpenCorpus => {
                self.mode = Mode::PickingFile(Box::new(Picker::of_corpora("Train on a file", session)))
            }
            Action::NextPattern => {
                let current = PATTERNS.iter().position(|&name| name == self.recipe.pattern_name());
                match self.recipe.clone().pattern(PATTERNS[current.map_or(0, |index| index + 1) % PATTERNS.len()]) {
                    Ok(recipe) => self.recipe = recipe,
                    Err(error) => session.fail(error),
                }
                self.restart();
            }
            Action::SwitchAlphabet => {
                let other =
                    if self.recipe.starts_from() == Alphabet::Bytes { Alphabet::Chars } else { Alphabet::Bytes };
                self.recipe = self.recipe.clone().alphabet(other);
                self.restart();
            }
            Action::Scroll(rows) => self.scroll(rows),
            Action::AskStep => {
                let hint = self.course().map(|course| format!("A number from 0 to {}.", course.step_count()));
                self.mode = Mode::AskingStep(Prompt::new((), "Go to step", hint.unwrap_or_default()));
            }
            Action::Pause => {}
        }
    }

    /// The vocabulary so far, for another screen. The test sentence goes with it.
    fn hand_over(&self, session: &mut Session) -> Option<Tokenizer> {
        let Some(course) = self.course() else {
            session.tell("There is no vocabulary yet.");
            return None;
        };
        let tokenizer = course.trainer.tokenizer().map_err(|error| session.fail(error)).ok()?;
        if !self.sentence.text().is_empty() {
            session.lend_text(self.sentence.text());
        }
        Some(tokenizer)
    }

    fn scroll(&mut self, rows: isize) {
        let ((per_row, shown), len) = (self.shown_words.get(), self.course().map_or(0, |it| it.trainer.words().len()));
        if rows < 0 || self.first_word + shown < len {
            let moved = self.first_word.saturating_add_signed(rows * per_row.max(1) as isize);
            self.first_word = moved.min(len.saturating_sub(1));
        }
    }

    pub(super) fn edit_corpus(&mut self, session: &mut Session, change: impl FnOnce(&mut Editor) -> Option<Edit>) {
        match change(&mut self.corpus) {
            Some(_) if self.corpus.text().len() > MAX_TEXT_LEN => {
                self.corpus.take_back();
                session
                    .warn(format!("That would pass the limit of {} MiB; use `mergewalk train`.", MAX_TEXT_LEN >> 20));
            }
            Some(_) => self.name = "your text".to_owned(),
            None => {}
        }
    }

    pub(super) fn finish_editing(&mut self) {
        self.mode = Mode::Stepping;
        self.restart();
    }

    pub(super) fn answer(&mut self, key: Key) {
        let Mode::AskingStep(prompt) = &mut self.mode else { return };
        match (prompt.key(key), prompt.input.text().trim().replace(',', "").parse()) {
            (Some(Reply::Accept), Ok(step)) => (self.goal, self.mode) = (Some(step), Mode::Stepping),
            (Some(Reply::Accept), Err(_)) => prompt.complaint = Some("That is not a step number.".to_owned()),
            (Some(Reply::Cancel), _) => self.mode = Mode::Stepping,
            (None, _) => {}
        }
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        match (&mut self.mode, pointer, target.zone) {
            (Mode::PickingFile(picker), ..) => picker.point(pointer),
            (Mode::AskingStep(_), ..) => {}
            (Mode::EditingCorpus, Pointer::Click(_), corpus::EDITOR_ZONE) => self.corpus.move_to(target.index),
            (Mode::EditingCorpus, Pointer::Wheel(_, rows), _) => _ = self.corpus.act(EditAction::Rows(rows)),
            (Mode::EditingCorpus, ..) => self.finish_editing(),
            (_, Pointer::Click(_), view::SENTENCE_ZONE) => self.act(Action::EditSentence, session),
            (_, Pointer::Wheel(_, rows), corpus::ZONE) => self.scroll(rows),
            (_, Pointer::Wheel(_, rows), chart::ZONE | lists::MERGES_ZONE) => {
                self.go_to(self.destination().0.saturating_add_signed(rows))
            }
            (_, Pointer::Click(_), chart::ZONE | lists::MERGES_ZONE) => self.go_to(target.index),
            _ => {}
        }
    }

    fn go_to(&mut self, step: usize) {
        self.playback.pause();
        (self.goal, self.mode) = (Some(step), Mode::Stepping);
    }
}
