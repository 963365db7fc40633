//! Streams files, folders and JSON Lines through several threads, in bounded memory.

mod read;
mod record;
pub(crate) mod workers;

#[doc(hidden)]
pub use record::parse_record;
pub(crate) use record::{Fields, text_of_record, value_of};

use crate::{
    Tokenizer,
    model::EncodeError,
    pipeline::Chunk,
    text::{ReadOptions, TextError},
};
use read::{Batcher, Item};
use record::is_json_lines;
use std::{
    fmt,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

/// The most text that is held when a document has no place where it can be cut.
pub const MAX_UNCUT_LEN: usize = 128 << 20;

/// Some documents: a file each, or a line each in JSON Lines. The path `-` is standard input.
#[derive(Clone, Debug)]
pub struct Corpus {
    inputs: Vec<PathBuf>,
    field: Option<String>,
    options: ReadOptions,
    threads: NonZeroUsize,
    /// Whether a long file is read twice, so that none of a bad one reaches the workers.
    checks_first: bool,
}

/// What there is to tell while a corpus is read.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// About this many more bytes are done.
    Progress(u64),
    /// This document is left out.
    Failed(Place, DocumentError),
    /// A byte order mark was left out of this file's text.
    DroppedBom(Place),
}

/// A file, and a line of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: std::sync::Arc<Path>,
    /// The line, in JSON Lines.
    pub line: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_stdin(&self.path) { f.write_str("standard input") } else { self.path.display().fmt(f) }?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

/// Why a document was left out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DocumentError {
    /// It could not be read as text.
    #[error(transparent)]
    Text(#[from] TextError),
    /// Its line is not a record with the field, as described here.
    #[error("{0}")]
    Record(String),
    /// It could not be encoded.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// It would have to be held whole, and is too long for that.
    #[error("this tokenizer has no safe place to cut it within {} MiB; divide it into smaller documents", MAX_UNCUT_LEN >> 20)]
    Uncuttable,
}

/// What a [scan](Corpus::scan) reports, in the order of the corpus.
#[derive(Debug)]
pub(crate) enum Event<R> {
    /// The work on the next chunk of a document gave this.
    Chunk(R),
    /// A document is complete.
    Finished(Place),
    /// A document failed. Any chunks since the last `Finished` or `Failed` were part of it.
    Failed(Place, DocumentError),
    /// A byte order mark was left out of this file's text.
    DroppedBom(Place),
    /// About this many more bytes of input are done.
    Progress(u64),
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Corpus {
    /// These files, and every file in these folders that is not hidden. It uses all cores.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Corpus {
            inputs: inputs.into_iter().map(Into::into).collect(),
            field: None,
            options: ReadOptions::default(),
            threads,
            checks_first: true,
        }
    }

    /// Reads the files as JSON Lines, with the text in this field. Dots reach into objects. In a
    /// folder, only files named `.jsonl` or `.ndjson` are then read.
    pub fn field(self, field: Option<String>) -> Self {
        Corpus { field, ..self }
    }

    /// Sets how bytes become text.
    pub fn read_options(self, options: ReadOptions) -> Self {
        Corpus { options, ..self }
    }

    /// Sets the number of threads, if one is given.
    pub fn threads(self, threads: Option<NonZeroUsize>) -> Self {
        Corpus { threads: threads.unwrap_or(self.threads), ..self }
    }

    /// The same for work that leaves no trace of a document that fails half-way.
    pub(crate) fn read_once(&self) -> Self {
        Corpus { checks_first: false, ..self.clone() }
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.threads.get() > 1
    }

    /// The size of all its files, unless one is a stream.
    pub fn byte_len(&self) -> Option<u64> {
        let len = |path: PathBuf| {
            if is_stdin(&path) { None } else { Some(path.metadata().map_or(0, |metadata| metadata.len())) }
        };
        self.files().flatten().map(len).sum()
    }

    /// The first file that is named as JSON Lines, but would be read as plain text for want of a [field](Self::field).
    pub fn overlooked_json_lines(&self) -> Option<PathBuf> {
        self.field.is_none().then(|| self.files().flatten().find(|path| is_json_lines(path)))?
    }

    /// Runs `work` on every chunk of every document, and returns the state of each thread.
    ///
    /// A long document is cut only where none of `tokenizers` would give other ids. The chunks do
    /// not depend on the number of threads. `work` also gets the bytes of input before its chunk.
    pub(crate) fn scan<W: Send, R: Send>(
        &self,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Chunk<'_>, u64) -> Result<R, EncodeError> + Sync,
        mut report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        let run_batch = |state: &mut W, batch: Vec<Item>| {
            let mut events = Vec::new();
            for item in batch {
                item.run(self.field.as_deref(), &mut events, |chunk, offset| work(state, chunk, offset));
            }
            events
        };
        let mut is_failing = false;
        let report_batch = |events: Vec<read::Outcome<R>>| {
            events.into_iter().for_each(|outcome| outcome.report(&mut is_failing, &mut report))
        };
        let produce = |send: &mut dyn FnMut(Vec<Item>)| Batcher::new(self, tokenizers, send).read_all();
        workers::map_in_order(self.threads, produce, new_state, run_batch, report_batch)
    }

    fn files(&self) -> impl Iterator<Item = Result<PathBuf, (PathBuf, std::io::Error)>> {
        self.inputs.iter().flat_map(move |input| -> Box<dyn Iterator<Item = _>> {
            if !input.is_dir() {
                return Box::new(std::iter::once(Ok(input.clone())));
            }
            let is_shown = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            let entries =
                walkdir::WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
            let mut files = entries.filter_map(move |entry| match entry {
                Ok(entry) => (entry.file_type().is_file() && (self.field.is_none() || is_json_lines(entry.path())))
                    .then(|| Ok(entry.into_path())),
                Err(error) => Some(Err((error.path().unwrap_or(input).to_owned(), error.into()))),
            });
            let none = if self.field.is_some() {
                "it has no .jsonl or .ndjson files; name others directly"
            } else {
                "it has no files"
            };
            let first = files.next().unwrap_or_else(|| Err((input.clone(), std::io::Error::other(none))));
            Box::new(std::iter::once(first).chain(files))
        })
    }
}
