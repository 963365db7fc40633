//! Where text comes from: the argument, a file, standard input, or a whole corpus.

use super::output::note;
use anyhow::{Context, Result, bail};
use clap::Args;
use mergewalk::{
    corpus::Corpus,
    text::{Charset, ReadOptions, TextReader},
};
use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

const HEADING: &str = "Input";
const STDIN: &str = "-";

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

    /// A whole file, or standard input, as text.
    pub fn read(self, path: Option<&Path>, limit: usize) -> Result<(String, bool)> {
        let mut reader = TextReader::new(open(path)?, self.options());
        let text = reader.read_all(limit).with_context(|| format!("cannot read {}", name_of(path)))?;
        Ok((text, reader.dropped_bom()))
    }
}

pub fn name_of(path: Option<&Path>) -> String {
    path.filter(|&path| path != Path::new(STDIN))
        .map_or_else(|| "standard input".to_owned(), |path| path.display().to_string())
}

/// A file, or standard input if there is none or it is `-`.
pub fn open(path: Option<&Path>) -> Result<Box<dyn Read>> {
    match path {
        Some(path) if path != Path::new(STDIN) => Ok(Box::new(File::open(path).with_context(|| cannot_open(path))?)),
        None if io::stdin().is_terminal() => {
            bail!("there is no input; give it as an argument, with -f FILE, or through a pipe")
        }
        _ => Ok(Box::new(io::stdin().lock())),
    }
}

fn cannot_open(path: &Path) -> String {
    let is_sentence =
        path.to_str().is_some_and(|name| name.contains(' ') && !name.contains(['/', '\\'])) && !path.exists();
    let hint = if is_sentence {
        " (it should name a file; to use it as text, pipe it in or use `mergewalk encode TEXT`)"
    } else {
        ""
    };
    format!("cannot read `{}`{hint}", path.display())
}

pub fn note_dropped_bom(name: &str) {
    note(&format!("{name} starts with a byte order mark, which was dropped (--raw keeps it)"));
}

#[derive(Args, Clone, Debug)]
pub struct Text {
    /// The text [default: standard input]
    #[arg(conflicts_with = "file")]
    pub text: Option<String>,
    /// Read the text from a file
    #[arg(short, long, help_heading = HEADING)]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub decoding: Decoding,
}

impl Text {
    pub fn read(&self, limit: usize) -> Result<String> {
        if let Some(text) = &self.text {
            self.file_hint().inspect(|hint| note(hint));
            return Ok(text.clone());
        }
        let (text, dropped_bom) = self.decoding.read(self.file.as_deref(), limit)?;
        if dropped_bom {
            note_dropped_bom(&name_of(self.file.as_deref()));
        }
        Ok(text)
    }

    /// Advice for a text that is the name of a file.
    pub fn file_hint(&self) -> Option<String> {
        let text = self.text.as_ref().filter(|text| Path::new(text).is_file())?;
        Some(format!("`{text}` is taken as text; to read that file, use -f {text}"))
    }
}

#[derive(Args, Clone, Debug)]
pub struct CorpusFlags {
    /// Read JSON Lines, with the text in this field (dots reach into objects)
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub field: Option<String>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub threads: Option<NonZeroUsize>,
}

impl CorpusFlags {
    /// The corpus in `paths`, or on standard input if there are none.
    pub fn corpus(&self, paths: &[PathBuf], decoding: Decoding) -> Result<Corpus> {
        match paths {
            [] => drop(open(None)?),
            [only] if !only.is_dir() && !only.exists() => drop(open(Some(only))?),
            _ => {}
        }
        let corpus = if paths.is_empty() { Corpus::new([STDIN]) } else { Corpus::new(paths) };
        let corpus = corpus.field(self.field.clone()).read_options(decoding.options()).threads(self.threads);
        if let Some(path) = corpus.overlooked_json_lines() {
            note(&format!("{} is read as plain text; for the text of its records, use --field text", path.display()));
        }
        Ok(corpus)
    }
}
