//! Picks a file.

use super::{Picker, chooser::Chooser};
use crate::tui::{Kind, MAX_TEXT_LEN, Session, TextOrigin, session::Request};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    account::{Remark, Treatment},
    corpus::{Corpus, Entry},
    text::{ReadOptions, TextError, counted},
};
use std::{path::Path, sync::Arc};

impl<T: Send + 'static> Picker<T> {
    pub fn of_files(
        title: &'static str,
        kind: Kind,
        session: &Session,
        read: impl Fn(&Path) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let chooser = Chooser::new(title, "Type a path, or choose from the list.", Vec::new());
        // To the library `-` is standard input, which here is the keyboard.
        let read = move |path: &str| read(Path::new(if path == "-" { "./-" } else { path }));
        Picker::new(
            chooser,
            kind,
            session,
            Arc::new(move |path, _| read(path).with_context(|| format!("cannot read {path}"))),
        )
    }

    pub fn taking_folders(self, hint: &'static str) -> Self {
        Picker { chooser: self.chooser.taking_folders(hint), ..self }
    }
}

impl Picker<TextFile> {
    pub fn of_texts(title: &'static str, session: &Session) -> Self {
        let options = session.read_options;
        Picker::of_files(title, Kind::Text, session, move |path| TextFile::read_one(path, options))
    }

    /// Takes every record of a dataset, where [`of_texts`](Self::of_texts) takes one.
    pub fn of_corpora(title: &'static str, session: &Session) -> Self {
        let options = session.read_options;
        Picker::of_files(title, Kind::Text, session, move |path| TextFile::read_all(path, options))
    }
}

pub struct TextFile {
    pub name: String,
    pub text: String,
    pub origin: TextOrigin,
    /// What follows its name when it is opened.
    remark: String,
}

impl TextFile {
    /// The whole file as one text.
    pub fn read(path: &Path, options: ReadOptions) -> Result<TextFile> {
        TextFile::of_document(path, None, options)
    }

    /// A text, or a record of a dataset: the first, or the twelfth for `rows.csv:12`.
    pub fn read_one(typed: &Path, options: ReadOptions) -> Result<TextFile> {
        let with_row = typed.to_str().filter(|_| !typed.exists()).and_then(|typed| typed.rsplit_once(':'));
        match with_row.and_then(|(path, row)| Some((Path::new(path), row.parse().ok()?))) {
            Some((path, row)) => TextFile::of_document(path, Some(row), options),
            None => {
                let is_dataset = Corpus::new([typed]).read_options(options).holds_records(typed);
                TextFile::of_document(typed, is_dataset.then_some(1), options)
            }
        }
    }

    /// A text, or the records of a dataset with a line each.
    fn read_all(path: &Path, options: ReadOptions) -> Result<TextFile> {
        let corpus = Corpus::new([path]).read_options(options);
        let Some((_, field)) = corpus.overlooked_records().filter(|_| path.is_file()) else {
            return TextFile::read(path, options);
        };
        let mut text = String::new();
        let mut count = 0;
        for entry in corpus.field(Some(field.clone())).records(&[]) {
            match entry {
                Entry::Record(record) => {
                    text += &record.fields().and_then(|fields| fields.text(&field)).context(record.place().clone())?;
                    text.push('\n');
                    count += 1;
                }
                Entry::Failed(place, error) => return Err(error).context(place),
                _ => {}
            }
            ensure!(text.len() <= MAX_TEXT_LEN, TextError::TooLong(MAX_TEXT_LEN));
        }
        Ok(TextFile {
            name: path.display().to_string(),
            text,
            origin: TextOrigin { path: path.to_owned(), field: Some(field.clone()), row: None },
            remark: format!(": `{field}` of {}", counted(count, "row")),
        })
    }

    fn of_document(path: &Path, row: Option<usize>, options: ReadOptions) -> Result<TextFile> {
        let document = Corpus::new([path]).read_options(options).document(path, row, MAX_TEXT_LEN)?;
        let name = path.display().to_string();
        let remark = match (&document.field, row, document.account.iter().last()) {
            (Some(field), Some(row), _) => {
                format!(": `{field}` of row {row}. Add :{} to its name for the next", row + 1)
            }
            (.., Some(remark)) if remark.treatment == Treatment::Unused => ", without its byte order mark".to_owned(),
            (.., remark) => remark.and_then(Remark::note).map_or_else(String::new, |note| format!("; {note}")),
        };
        Ok(TextFile {
            name,
            text: document.text,
            origin: TextOrigin { path: path.to_owned(), field: document.field, row },
            remark,
        })
    }

    /// Makes it the session's text.
    pub fn show(self, session: &mut Session) {
        session.set_text(&self.text);
        session.tell(self.summary());
        session.text_origin = Some(self.origin);
        session.request(Request::ShowText);
    }

    pub fn summary(&self) -> String {
        format!("Opened {}{}.", self.name, self.remark)
    }
}
