//! What the Train screen's keys and clicks do.

use super::{
    Editing, TrainScreen, chart, corpus,
    keys::{Action, Question},
    lists,
    run::MAX_MERGES,
    view,
};
use crate::{
    settings::DEFAULT_TOKENIZER,
    tui::{
        MAX_TEXT_LEN,
        canvas::Pointer,
        editor::{Edit, EditAction, Editor},
        pickers::{Picker, expand},
        session::{Destination, Link, Request, Session},
        widgets::line::{Prompt, parse_number},
    },
};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    Tokenizer,
    export::{ExportFormat, export},
    load,
    pipeline::Format,
    text::{AtomicFile, Overwrite, short_name},
    train::{Alphabet, Recipe, Ties, samples},
};
use std::io::Write;

const PATTERNS: [&str; 5] = ["gpt2", "cl100k", "o200k", "none", "whitespace"];

impl TrainScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        let was_playing = self.playback.is_playing();
        if !matches!(action, Action::Scroll(_)) {
            self.playback.pause();
        }
        match action {
            Action::Walk => {
                if let Some(tokenizer) = self.hand_over(session) {
                    self.follow(Link::to_walk(None, false).with_tokenizer(tokenizer), session);
                }
            }
            Action::Compare => {
                let Some(trained) = self.hand_over(session) else { return };
                // Compare starts from the session's tokenizer, which may be an earlier step of this one.
                let has_no_real_one = session.tokenizer().about().format == Format::InMemory;
                let real = has_no_real_one.then(|| load::open(DEFAULT_TOKENIZER).ok()).flatten();
                self.follow(Link::to(Destination::Compare(real.into_iter().chain([trained]).collect())), session);
            }
            Action::EditSentence => self.editing = Some(Editing::Sentence),
            Action::Sample(by) => {
                let current = samples().iter().position(|sample| sample.name == self.name);
                self.load_sample(
                    current.map_or(0, |index| (index + samples().len()).saturating_add_signed(by)),
                    session,
                );
            }
            Action::EditCorpus => self.editing = Some(Editing::Corpus),
            Action::OpenCorpus => {
                session.ask(
                    Picker::of_corpora("Train on a file", session),
                    |screen: &mut TrainScreen, file, session| {
                        let base = screen.recipe.base().cloned();
                        screen.load_text(short_name(&file.name), &file.text, base.as_ref())?;
                        session.tell(file.summary());
                        Ok(())
                    },
                );
            }
            Action::NextPattern | Action::SwitchAlphabet | Action::Ask(Question::EndOfWord)
                if self.recipe.base().is_some() =>
            {
                session.tell("That comes from the tokenizer being continued; x starts afresh.");
            }
            Action::NextPattern => {
                let current = PATTERNS.iter().position(|&name| name == self.recipe.pattern_name());
                match self.recipe.clone().pattern(PATTERNS[current.map_or(0, |index| index + 1) % PATTERNS.len()]) {
                    Ok(recipe) => self.recipe = recipe,
                    Err(error) => session.fail(error),
                }
                self.restart();
            }
            Action::SwitchAlphabet => self.change_recipe(|recipe| match recipe.starts_from() {
                Alphabet::Bytes => recipe.alphabet(Alphabet::Chars),
                Alphabet::Chars => recipe.alphabet(Alphabet::Seen),
                _ => recipe.alphabet(Alphabet::Bytes),
            }),
            Action::SwitchTies => {
                let other = if self.recipe.tie_rule() == Ties::FirstSeen { Ties::LowestIds } else { Ties::FirstSeen };
                self.change_recipe(|recipe| recipe.ties(other));
            }
            Action::SwitchCounts => {
                let reads_counts = !self.recipe.reads_counts();
                self.change_recipe(|recipe| recipe.counts(reads_counts));
            }
            Action::PickBase => {
                let picker = Picker::of_tokenizers("Continue the merges of", session);
                session.ask(picker, |screen: &mut TrainScreen, base, _| {
                    screen.recipe = screen.recipe.clone().extending(&base, MAX_MERGES)?;
                    screen.restart();
                    Ok(())
                });
            }
            Action::DropBase if self.recipe.base().is_some() => self.change_recipe(Recipe::without_base),
            Action::DropBase => session.tell("No tokenizer is being continued; t picks one."),
            Action::Scroll(rows) => self.scroll(rows),
            Action::Ask(question) => {
                let (title, hint) = match question {
                    Question::Step => (
                        "Go to step",
                        self.run().map_or_else(String::new, |run| format!("A number from 0 to {}.", run.step_count())),
                    ),
                    Question::EndOfWord => ("End each word with", "Such as </w> or _. Empty for no symbol.".to_owned()),
                    Question::Save => {
                        ("Save the vocabulary as", "A new file whose name ends in .json or .tiktoken.".to_owned())
                    }
                };
                session.ask(Prompt::new(title, hint), move |screen: &mut TrainScreen, answer, _| {
                    screen.answer(question, answer.trim())
                });
            }
            Action::Leave if was_playing => {}
            Action::Leave => session.request(Request::Back),
        }
    }

    pub(super) fn change_recipe(&mut self, change: impl FnOnce(Recipe) -> Recipe) {
        self.recipe = change(self.recipe.clone());
        self.restart();
    }

    fn export_to(&mut self, name: &str) -> Result<()> {
        let path = expand(name);
        let run = self.run().context("there is no vocabulary yet")?;
        let format = ExportFormat::of_path(&path)?;
        ensure!(format != ExportFormat::VocabJson, "vocab.json holds no merges; call it tokenizer.json");
        ensure!(self.recipe.word_end().is_none(), "no format has an end-of-word symbol of its own");
        Overwrite::Never.check(&path)?;
        let tokenizer = run.trainer.tokenizer()?;
        self.saving.spawn(move || {
            let contents = export(&tokenizer, format)?.contents;
            let mut file = AtomicFile::create(&path, Overwrite::Never)?;
            file.write_all(contents.as_bytes()).and_then(|()| file.commit()).context("cannot write the vocabulary")?;
            Ok(path.display().to_string())
        });
        Ok(())
    }

    /// Follows a link, and takes the test sentence along.
    fn follow(&self, link: Link, session: &mut Session) {
        let sentence = self.sentence.text();
        session.follow(if sentence.is_empty() { link } else { link.with_input(session.options().input(sentence)) });
    }

    /// The vocabulary so far, for another screen.
    fn hand_over(&self, session: &mut Session) -> Option<Tokenizer> {
        let Some(run) = self.run() else {
            session.tell("There is no vocabulary yet.");
            return None;
        };
        let tokenizer = run.trainer.tokenizer().map_err(|error| session.fail(error)).ok()?;
        let end =
            self.recipe.word_end().zip(run.trainer.end_character()).filter(|(label, end)| **label != end.to_string());
        if let Some((label, end)) = end {
            session.tell(format!("Here {end} stands for {label}, which has to be one character."))
        }

        Some(tokenizer)
    }

    fn scroll(&mut self, rows: isize) {
        let (per_row, shown) = self.shown_words.get();
        let len = self
            .run()
            .map_or(0, |run| run.words_in_play(self.conceals_next).map_or(run.trainer.words().len(), <[_]>::len));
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
        // Prose that is typed over a textbook's list is not a list.
        let has_digits = self.corpus.text().contains(|c: char| c.is_ascii_digit());
        let reads_counts = self.recipe.reads_counts() && has_digits;
        self.editing = None;
        self.change_recipe(|recipe| recipe.counts(reads_counts));
    }

    fn answer(&mut self, question: Question, text: &str) -> Result<()> {
        match question {
            Question::Step => self.goal = Some(parse_number(text, "a step number")?),
            Question::EndOfWord => self.change_recipe(|recipe| recipe.end_of_word(text)),
            Question::Save => self.export_to(text)?,
        }
        Ok(())
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        match (self.editing, pointer, target.zone) {
            (Some(Editing::Corpus), Pointer::Click(_), corpus::EDITOR_ZONE) => self.corpus.move_to(target.index),
            (Some(Editing::Corpus), Pointer::Wheel(_, rows), _) => _ = self.corpus.act(EditAction::Rows(rows)),
            (Some(Editing::Corpus), ..) => self.finish_editing(),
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
        self.goal = Some(step);
        self.editing = None;
    }
}
