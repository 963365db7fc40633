//! What the Train screen's keys and clicks do.

use super::{
    Class, Editing, Submission, TrainScreen, chart, corpus,
    keys::{Action, Question},
    lists,
    run::MAX_MERGES,
    switched, unigram, view,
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
    text::{AtomicFile, Overwrite, counted, short_name},
    train::{Algorithm, Alphabet, Recipe, Ties, TrainError, samples},
};
use std::io::Write;

const USUAL_LEARNED: usize = 1000;
const PATTERNS: [&str; 5] = ["gpt2", "cl100k", "o200k", "none", "whitespace"];

impl TrainScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        let was_playing = self.playback.is_playing();
        if !matches!(action, Action::Scroll(_)) {
            self.playback.pause();
        }
        match action {
            Action::Walk => {
                let word = self.unigram().and_then(|run| run.words.get(run.word.selected));
                let link = match word {
                    Some((word, _)) => Link::to(Destination::Lattice).with_input(session.options().input(word)),
                    None => self.with_sentence(Link::to_walk(None, false), session),
                };
                self.hand_over(session, |trained| link.with_tokenizer(trained));
            }
            Action::Compare => {
                // Compare starts from the session's tokenizer, which may be an earlier step of this one.
                let has_no_real_one = session.tokenizer().about().format == Format::InMemory;
                let link = self.with_sentence(Link::to(Destination::Here), session);
                self.hand_over(session, move |trained| {
                    let real = has_no_real_one.then(|| load::open(DEFAULT_TOKENIZER).ok()).flatten();
                    Link { to: Destination::Compare(real.into_iter().chain([trained]).collect()), ..link }
                });
            }
            Action::CompareAlgorithms => self.compare_algorithms(session),
            Action::SwitchAlgorithm => {
                let next = match self.recipe.learns_by() {
                    Algorithm::Bpe => Algorithm::WordPiece,
                    Algorithm::WordPiece => Algorithm::Unigram,
                    Algorithm::Unigram => Algorithm::Bpe,
                };
                self.class = None;
                match switched(self.recipe.clone(), next) {
                    Ok(recipe) => self.change_recipe(|_| recipe),
                    Err(error) => session.fail(error),
                }
            }
            Action::Submission(direction) => self.go_to_submission(direction, session),
            Action::Focus => {
                if let Some(run) = self.unigram_mut() {
                    run.is_on_tokens = !run.is_on_tokens;
                }
            }
            Action::PickBase | Action::Ask(Question::EndOfWord | Question::Sizes)
                if self.recipe.learns_by() != Algorithm::Bpe =>
            {
                session.tell("Only BPE has that setting. Press @ to switch to it.")
            }
            Action::SwitchAlphabet if self.recipe.learns_by() == Algorithm::WordPiece => {
                session.tell("WordPiece always starts from the corpus's characters.")
            }
            Action::SwitchTies | Action::Ask(Question::Submission) if self.recipe.learns_by() == Algorithm::Unigram => {
                session.tell("That is about merges, and Unigram has none. Press @ to switch.")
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
                let other = match self.recipe.tie_rule() {
                    Ties::LowestIds => Ties::FirstSeen,
                    Ties::FirstSeen => Ties::Greatest,
                    Ties::Greatest => Ties::LowestIds,
                };
                if let Some(class) = &mut self.class {
                    class.checks_ties = true;
                }
                session.tell(format!("A tie now goes to {}.", other.winner()));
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
                    screen.class = None;
                    screen.restart();
                    Ok(())
                });
            }
            Action::DropBase if self.class.take().is_some() => self.restart(),
            Action::DropBase if self.recipe.base().is_some() => self.change_recipe(Recipe::without_base),
            Action::DropBase => session.tell("No tokenizer is being continued; t picks one."),
            Action::Scroll(rows) => self.scroll(rows),
            Action::Ask(question) => {
                let (title, hint) = match question {
                    Question::Step => (
                        "Go to step",
                        self.progress().map_or_else(String::new, |(_, count)| format!("A number from 0 to {count}.")),
                    ),
                    Question::EndOfWord => ("End each word with", "Such as </w> or _. Empty for no symbol.".to_owned()),
                    Question::Submission => {
                        ("Grade the merges in", "A pickle, JSON, merges.txt or tokenizer.json.".to_owned())
                    }
                    Question::Sizes => ("Sizes on the chart", "Such as 4000 8000 16000. Empty for none.".to_owned()),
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
        let make = self.vocabulary_maker().context("there is no vocabulary yet")?;
        let format = ExportFormat::of_path(&path)?;
        ensure!(format != ExportFormat::VocabJson, "vocab.json holds no merges; call it tokenizer.json");
        ensure!(self.recipe.word_end().is_none(), "no format has an end-of-word symbol of its own");
        Overwrite::Never.check(&path)?;
        self.saving.spawn(move || {
            let contents = export(&make()?, format)?.contents;
            let mut file = AtomicFile::create(&path, Overwrite::Never)?;
            file.write_all(contents.as_bytes()).and_then(|()| file.commit()).context("cannot write the vocabulary")?;
            Ok(path.display().to_string())
        });
        Ok(())
    }

    /// Makes a link take the test sentence along.
    fn with_sentence(&self, link: Link, session: &Session) -> Link {
        let sentence = self.sentence.text();
        if sentence.is_empty() { link } else { link.with_input(session.options().input(sentence)) }
    }

    /// A function that gives the vocabulary so far. Unigram's can be very large, so it is for another thread to call.
    fn vocabulary_maker(&self) -> Option<Box<dyn FnOnce() -> Result<Tokenizer, TrainError> + Send>> {
        if let Some(run) = self.unigram() {
            let (trainer, step) = (run.trainer.clone(), run.position);
            return Some(Box::new(move || trainer.tokenizer(&trainer.stages()[step])));
        }
        let tokenizer = self.run()?.trainer.tokenizer();
        Some(Box::new(|| tokenizer))
    }

    /// Leaves for another screen with the vocabulary so far.
    fn hand_over(&mut self, session: &mut Session, link: impl FnOnce(Tokenizer) -> Link + Send + 'static) {
        let Some(make) = self.vocabulary_maker() else { return session.tell("There is no vocabulary yet.") };
        let end = self.recipe.word_end().zip(self.run().and_then(|run| run.trainer.end_character()));
        if let Some((label, end)) = end.filter(|(label, end)| **label != end.to_string()) {
            session.tell(format!("Here {end} stands for {label}, which has to be one character."))
        }
        self.leaving.spawn(|| make().map(link));
    }

    /// Each learns as many tokens as there are now. At step 0, that would show nothing, so it is a number that suits the corpus.
    fn compare_algorithms(&mut self, session: &mut Session) {
        let (position, count) = match (self.run(), self.unigram()) {
            (Some(run), _) => (run.position(), run.step_count()),
            (_, Some(run)) if run.position > 0 => (run.stage().removable().len(), 0),
            (_, Some(run)) => (0, run.stage().removable().len()),
            _ => return session.tell("There is no vocabulary yet."),
        };
        let learned = if position > 0 { position } else { (count / 2).min(USUAL_LEARNED) };
        let recipe = self.recipe.clone().without_base().end_of_word("");
        let text = self.corpus.text().to_owned();
        let link = self.with_sentence(Link::to(Destination::Here), session);
        session.tell(format!("Each of the three learns {} from this corpus.", counted(learned, "token")));
        self.leaving.spawn(move || {
            let train = |algorithm: Algorithm| {
                Ok(switched(recipe.clone(), algorithm)?.learn(&text, learned)?.named(algorithm.name()))
            };
            Ok(Link {
                to: Destination::Compare(Algorithm::ALL.into_iter().map(train).collect::<Result<_, TrainError>>()?),
                ..link
            })
        });
    }

    fn go_to_submission(&mut self, direction: isize, session: &mut Session) {
        let wrong_step = self.graded_step().filter(|&step| direction > 0 && step != self.destination().0);
        match (&mut self.class, wrong_step) {
            (None, _) => session.tell("Nothing is being graded. Ctrl-p has a command to grade a file of merges."),
            (_, Some(step)) => self.go_to(step),
            (Some(class), None) => {
                let count = class.submissions.len().max(1);
                class.shown = (class.shown % count + count).saturating_add_signed(direction) % count;
                self.restart();
            }
        }
    }

    fn scroll(&mut self, rows: isize) {
        if let Some(run) = self.unigram_mut() {
            return run.move_by(rows);
        }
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
            Question::Sizes => {
                let sizes = text.split([' ', ',']).filter(|size| !size.is_empty());
                self.sizes = sizes.map(|size| parse_number(size, "a list of sizes")).collect::<Result<_>>()?;
                let step = self.destination().0;
                self.restart();
                self.goal = Some(step);
            }
            Question::Save => self.export_to(text)?,
            Question::Submission => {
                let merges = load::read_merges(&expand(text), self.recipe.starts_from() == Alphabet::Bytes)?;
                let submissions = vec![Submission { name: text.to_owned(), merges: Ok(merges) }];
                self.class = Some(Class { submissions, shown: 0, checks_ties: false, vocab_size: None });
                self.restart();
            }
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
            (_, _, zone @ (unigram::WORDS_ZONE | unigram::TOKENS_ZONE)) => {
                let Some(run) = self.unigram_mut() else { return };
                run.is_on_tokens = zone == unigram::TOKENS_ZONE;
                let selected = if run.is_on_tokens { run.token.selected } else { run.word.selected };
                match pointer {
                    Pointer::Wheel(_, rows) => run.move_by(rows),
                    Pointer::Click(_) if target.index == usize::MAX => {}
                    Pointer::Click(_) => run.move_by(target.index as isize - selected as isize),
                }
            }
            (_, Pointer::Wheel(_, rows), chart::ZONE | lists::MERGES_ZONE | unigram::STEPS_ZONE) => {
                self.go_to(self.destination().0.saturating_add_signed(rows))
            }
            (_, Pointer::Click(_), chart::ZONE | lists::MERGES_ZONE | unigram::STEPS_ZONE) => self.go_to(target.index),
            _ => {}
        }
    }

    fn go_to(&mut self, step: usize) {
        self.playback.pause();
        self.goal = Some(step);
        self.editing = None;
    }
}
