//! Where text comes from: the argument, a file, standard input, or a whole corpus.

use super::output::note;
use crate::failure::field_flag;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use mergewalk::{
    compare::Grouping,
    corpus::{Corpus, Document},
    text::{Charset, ReadOptions},
};
use std::{
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

const HEADING: &str = "Input";
/// As a path, standard input or output.
pub const STANDARD: &str = "-";

/// The most text that a command holds at once. `count` and `compare -f` stream instead.
pub const MAX_TEXT_LEN: usize = 128 << 20;

#[derive(Args, Clone, Copy, Debug)]
pub struct Decoding {
    /// The encoding of input without a byte order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<Charset>,
    /// Keep a leading byte order mark as part of the text
    #[arg(long, help_heading = HEADING)]
    raw: bool,
}

impl Decoding {
    pub fn options(self) -> ReadOptions {
        ReadOptions::default().charset(self.encoding).keep_bom(self.raw)
    }

    /// A whole file in a structured format, or standard input. A byte order mark is no part of that.
    pub fn read(self, path: Option<&Path>, limit: usize) -> Result<String> {
        let decoding = Decoding { raw: false, ..self };
        let text =
            Text { text: None, file: path.map(Path::to_owned), field: None, row: None, decoding }.document(limit)?.text;
        if text.chars().take(2).any(|c| c == '\0') {
            return Err(mergewalk::text::TextError::Nul).with_context(|| format!("cannot read {}", name_of(path)));
        }
        Ok(text)
    }

    /// The files and folders in `paths`, or standard input if there are none.
    pub fn corpus(self, paths: &[PathBuf], field: Option<String>) -> Result<Corpus> {
        let corpus = match paths {
            [] => Corpus::new([existing(None)?]),
            [only] => Corpus::new([existing(Some(only))?]),
            _ => Corpus::new(paths),
        };
        Ok(corpus.field(field).read_options(self.options()).excluding(STANDARD))
    }
}

pub fn name_of(path: Option<&Path>) -> String {
    path.filter(|&path| path != Path::new(STANDARD))
        .map_or_else(|| "standard input".to_owned(), |path| path.display().to_string())
}

/// A path that is there, or that of standard input if none is given.
pub fn existing(path: Option<&Path>) -> Result<&Path> {
    match path {
        Some(path) if path != Path::new(STANDARD) => path.metadata().map(|_| path).with_context(|| cannot_open(path)),
        None if io::stdin().is_terminal() => {
            bail!("there is no input; give it as an argument, with -f FILE, or through a pipe")
        }
        _ => Ok(Path::new(STANDARD)),
    }
}

fn cannot_open(path: &Path) -> String {
    let is_extension = |end: &str| (1..=8).contains(&end.len()) && end.chars().all(|c| c.is_ascii_alphanumeric());
    let is_sentence = path.to_str().is_some_and(|name| {
        name.contains(' ')
            && !name.contains(['/', '\\'])
            && !name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
    });
    let hint = if is_sentence {
        " (it should name a file; to use it as text, pipe it in or use `mergewalk encode TEXT`)"
    } else {
        ""
    };
    format!("cannot read `{}`{hint}", path.display())
}

#[derive(Args, Clone, Debug)]
pub struct Text {
    /// The text [default: standard input]
    #[arg(conflicts_with_all = ["file", "field", "row"])]
    pub text: Option<String>,
    /// Read the text from a file
    #[arg(short, long, help_heading = HEADING)]
    pub file: Option<PathBuf>,
    /// Read records, with the text in this field [default with --row: text, else the longest]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub field: Option<String>,
    /// Read this record, counting from 1 [default with --field: 1]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub row: Option<NonZeroUsize>,
    #[command(flatten)]
    pub decoding: Decoding,
}

impl Text {
    pub fn read(&self, limit: usize) -> Result<String> {
        if let Some(text) = &self.text {
            self.file_hint().inspect(|hint| note(hint));
            return Ok(text.clone());
        }
        let document = self.document(limit)?;
        self.remarks(&document).iter().for_each(|remark| note(remark));
        Ok(document.text)
    }

    /// The text of the file or of standard input.
    pub fn document(&self, limit: usize) -> Result<Document> {
        let path = existing(self.file.as_deref())?;
        let name = name_of(self.file.as_deref());
        ensure!(path == Path::new(STANDARD) || !path.is_dir(), "cannot read {name}: it is a folder");
        let corpus = self.decoding.corpus(&[path.to_owned()], self.field.clone())?;
        let row = self.row.map_or_else(String::new, |row| format!(", row {row}"));
        corpus
            .document(path, self.row.map(NonZeroUsize::get), limit)
            .with_context(|| format!("cannot read {name}{row}"))
    }

    /// What to say about how `document` was read, including each choice that no flag made.
    pub fn remarks(&self, document: &Document) -> Vec<String> {
        let chosen = document.field.as_ref().filter(|_| self.field.is_none() || self.row.is_none());
        let chosen =
            chosen.map(|field| format!("this is `{field}` of {}; --field and --row choose another", document.place));
        document.account.notes().map(str::to_owned).chain(chosen).collect()
    }

    /// Advice for a text that is the name of a file.
    pub fn file_hint(&self) -> Option<String> {
        let text = self.text.as_ref().filter(|text| Path::new(text).is_file())?;
        Some(format!("`{text}` is taken as text; to read that file, use -f {}", shell_words::quote(text)))
    }
}

#[derive(Args, Clone, Debug)]
pub struct CorpusFlags {
    /// Read records (JSON Lines, JSON, CSV, TSV, Parquet), with the text in this field; dots reach into objects
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub field: Option<String>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub threads: Option<NonZeroUsize>,
}

impl CorpusFlags {
    /// The corpus in `paths`, or on standard input if there are none.
    pub fn corpus(&self, paths: &[PathBuf], decoding: Decoding) -> Result<Corpus> {
        self.open(paths, decoding, |field| field)
    }

    /// The same for a command that takes a list of messages as one chat.
    pub fn corpus_with_chats(&self, paths: &[PathBuf], decoding: Decoding, by: Option<&Grouping>) -> Result<Corpus> {
        if matches!(by, Some(Grouping::Field(_))) {
            return Ok(decoding.corpus(paths, self.field.clone())?.threads(self.threads));
        }
        self.open(paths, decoding, |field| match field.split_once('.') {
            Some((list @ ("messages" | "conversations"), _)) => list,
            _ => field,
        })
    }

    fn open(&self, paths: &[PathBuf], decoding: Decoding, advised: fn(&str) -> &str) -> Result<Corpus> {
        let corpus = decoding.corpus(paths, self.field.clone())?.threads(self.threads);
        // Parquet is refused, with the same advice.
        let is_text = |(path, _): &(PathBuf, _)| path.extension().is_none_or(|extension| extension != "parquet");
        if let Some((path, field)) = corpus.overlooked_records().filter(is_text) {
            let path = path.display();
            let flag = field_flag(advised(&field));
            note(&format!("{path} is read as plain text; for the text of its records, use {flag}"));
        }
        Ok(corpus)
    }
}
