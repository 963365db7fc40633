//! The dialogs of the Compare screen.

use super::{CompareScreen, CorpusSpec, keys::Question};
use crate::tui::{
    Kind,
    pickers::{Picker, TextFile},
    session::Session,
    widgets::line::{Prompt, parse_number},
};
use mergewalk::{corpus::Corpus, pipeline::PATTERN_NAMES};
use std::path::Path;

enum Opened {
    Text(TextFile),
    Corpus(CorpusSpec),
}

pub(super) fn ask(question: Question, session: &mut Session) {
    let prompt = match question {
        Question::Pattern => {
            Prompt::new("What if it split by…", format!("{}, or a regular expression.", PATTERN_NAMES.join(", ")))
        }
        Question::Token => Prompt::new("What if it had the token…", "Any text. It will always stay one token."),
        Question::Search => Prompt::new("Search the text", "n and N go through the matches, until Esc."),
        Question::Line => Prompt::new("Go to line", "Its number, counting from 1."),
    };
    session.ask(prompt, move |screen: &mut CompareScreen, answer, session| {
        let original = &screen.rows[screen.selected].tokenizer;
        match question {
            Question::Pattern => screen.insert(original.with_pattern(&answer)?.into(), session),
            Question::Token => screen.insert(original.with_added_token(&answer)?.into(), session),
            Question::Search => screen.search_for(&answer)?,
            Question::Line => screen.go_to_line(parse_number(&answer, "a line number")?),
        }
        Ok(())
    });
}

pub(super) fn add_row(session: &mut Session) {
    session.ask(Picker::of_tokenizers("Add a tokenizer", session), |screen: &mut CompareScreen, tokenizer, session| {
        screen.insert(tokenizer.into(), session);
        Ok(())
    });
}

pub(super) fn replace_row(session: &mut Session) {
    let picker = Picker::of_tokenizers("Replace the selected row", session);
    session.ask(picker, |screen: &mut CompareScreen, tokenizer, _| {
        screen.rows[screen.selected] = tokenizer.into();
        screen.rows_changed();
        Ok(())
    });
}

pub(super) fn open_file(session: &mut Session) {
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
    let picker = Picker::of_files("Open a text or a corpus", Kind::Text, session, open)
        .taking_folders("A text is shown side by side. A folder or a dataset gives totals; add --field NAME.");
    session.ask(picker, |screen: &mut CompareScreen, opened, session| {
        match opened {
            Opened::Corpus(spec) => screen.open_corpus(spec),
            Opened::Text(file) => file.show(session),
        }
        Ok(())
    });
}
