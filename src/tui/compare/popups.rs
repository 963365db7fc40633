//! What lies over the Compare screen and takes its keys.

use super::{CompareScreen, CorpusSpec, View, keys::Question};
use crate::{
    failure::describe_error,
    tui::{
        Kind,
        keys::Key,
        pickers::{Outcome, Picker, TextFile},
        screen::Wake,
        session::Session,
        widgets::line::{Prompt, Reply},
    },
};
use anyhow::{Context, Result};
use mergewalk::{Tokenizer, corpus::Corpus, pipeline::PATTERN_NAMES};
use std::path::Path;

pub enum Opened {
    Text(TextFile),
    Corpus(CorpusSpec),
}

pub enum Popup {
    Prompt(Prompt<Question>),
    Tokenizers { picker: Box<Picker<Tokenizer>>, replaces_row: bool },
    Files(Box<Picker<Opened>>),
}

impl Popup {
    pub fn asking(question: Question) -> Popup {
        let (title, hint) = match question {
            Question::Pattern => {
                ("What if it split by…", format!("{}, or a regular expression.", PATTERN_NAMES.join(", ")))
            }
            Question::Token => ("What if it had the token…", "Any text. It is cut out before merging.".to_owned()),
            Question::Search => ("Search the text", "n and N go through the matches, until Esc.".to_owned()),
            Question::Line => ("Go to line", "Its number, counting from 1.".to_owned()),
        };
        Popup::Prompt(Prompt::new(question, title, hint))
    }

    pub fn of_tokenizers(replaces_row: bool, session: &Session) -> Popup {
        let title = if replaces_row { "Replace the selected row" } else { "Add a tokenizer" };
        Popup::Tokenizers { picker: Box::new(Picker::of_tokenizers(title, session)), replaces_row }
    }

    pub fn of_files(session: &Session) -> Popup {
        let options = session.read_options;
        let open = move |line: &Path| {
            let typed = line.to_string_lossy();
            let (path, field) = match typed.rsplit_once(" --field ").filter(|_| !line.exists()) {
                Some((path, field)) => (Path::new(path), Some(shell_words::split(field)?.join(" "))),
                None => (line, None),
            };
            if field.is_some() || path.is_dir() || Corpus::new([path]).read_options(options).holds_records(path) {
                CorpusSpec { path: path.to_owned(), field, by: None }.completed(options).map(Opened::Corpus)
            } else {
                TextFile::read_one(path, options).map(Opened::Text)
            }
        };
        let picker = Picker::of_files("Open a text or a corpus", Kind::Text, session, open);
        Popup::Files(Box::new(
            picker.taking_folders("A text is aligned. A folder or a dataset is counted; --field NAME may follow it."),
        ))
    }

    pub fn paste(&mut self, text: &str) {
        match self {
            Popup::Prompt(prompt) => prompt.input.paste(text),
            Popup::Tokenizers { picker, .. } => picker.paste(text),
            Popup::Files(picker) => picker.paste(text),
        }
    }
}

impl CompareScreen {
    pub(super) fn popup_key(&mut self, key: Key, session: &mut Session) {
        let Some(mut popup) = self.popup.take() else { return };
        let stays_open = match &mut popup {
            Popup::Tokenizers { picker, .. } => picker.key(key),
            Popup::Files(picker) => picker.key(key),
            Popup::Prompt(prompt) => match prompt.key(key) {
                Some(Reply::Accept) => {
                    prompt.complaint =
                        self.answer(prompt.purpose, prompt.input.text(), session).err().as_ref().map(describe_error);
                    prompt.complaint.is_some()
                }
                reply => reply.is_none(),
            },
        };
        self.popup = stays_open.then_some(popup);
    }

    fn answer(&mut self, question: Question, text: &str, session: &mut Session) -> Result<()> {
        let original = &self.rows[self.selected].tokenizer;
        match question {
            Question::Pattern => self.insert(original.with_pattern(text)?.into(), session),
            Question::Token => self.insert(original.with_added_token(text)?.into(), session),
            Question::Search => self.search_for(text)?,
            Question::Line => self.go_to_line(text.trim().replace(',', "").parse().ok().context("give a number")?),
        }
        Ok(())
    }

    pub(super) fn poll_picker(&mut self, session: &mut Session) -> Wake {
        match &mut self.popup {
            Some(Popup::Tokenizers { picker, replaces_row }) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(tokenizer) if *replaces_row => {
                    self.rows[self.selected] = tokenizer.into();
                    self.rows_changed();
                }
                Outcome::Picked(tokenizer) => self.insert(tokenizer.into(), session),
            },
            Some(Popup::Files(picker)) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(Opened::Corpus(spec)) => self.open_corpus(spec),
                Outcome::Picked(Opened::Text(file)) => {
                    (self.view, self.is_within_corpus) = (View::Text, false);
                    session.set_text(&file.text);
                    session.tell(file.summary());
                    session.text_origin = Some(file.origin);
                }
            },
            _ => return Wake::Never,
        }
        self.popup = None;
        Wake::Never
    }
}
