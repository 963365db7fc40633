//! Streams files, folders and their records through several threads, in bounded memory.

mod document;
mod error;
mod files;
mod format;
mod line_index;
mod place;
mod read;
mod record;
mod records;
mod seek;
mod text_field;
mod unused;
pub(crate) mod workers;

#[doc(hidden)]
pub use document::Document;
#[doc(hidden)]
pub use error::DocumentError;
#[doc(hidden)]
pub use files::Stamp;
pub(crate) use files::{Files, Found, format_extension};
#[doc(hidden)]
pub use format::is_catching_panics;
pub(crate) use format::{Contents, FileRecords, Opener, Text, shard};
#[doc(hidden)]
pub use format::{
    shard::{BLOCK_LEN, IdType},
    shard_writer::ShardWriter,
};
pub(crate) use line_index::LineIndex;
pub use place::Place;
#[doc(hidden)]
pub use record::parse_record;
#[doc(hidden)]
pub use record::{Fields, Record};
#[doc(hidden)]
pub use records::{Entry, Records};
#[doc(hidden)]
pub use seek::Seeker;
pub(crate) use text_field::take_text;
pub(crate) use unused::UnusedFields;

use crate::{Tokenizer, account::Remark, model::EncodeError, pipeline::Chunk, text::ReadOptions};
use place::is_stdin;
use read::{Batch, Batcher, Item, Outcome};
use std::{num::NonZeroUsize, path::PathBuf};

/// The most text that is held when a document has no place where it can be cut.
#[doc(hidden)]
pub const MAX_UNCUT_LEN: usize = 128 << 20;
/// Enough records to share the cost of a search or a batch of merges, and few enough to do again if one is bad.
const LOOK_AHEAD: usize = 256;

/// Some documents: a file each, or a record each. The path `-` is standard input.
///
/// Any text may be within gzip or zstd.
#[derive(Clone, Debug)]
pub struct Corpus {
    inputs: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
    field: Option<String>,
    options: ReadOptions,
    threads: NonZeroUsize,
    /// Whether a long file is read twice, so that none of a bad one reaches the workers.
    checks_first: bool,
    further_fields: Vec<String>,
    reads_shards: bool,
    id_type: Option<IdType>,
}

/// What there is to tell while a corpus is read.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// About this many more bytes are done.
    Progress(u64),
    /// This document is left out.
    Failed(Place, DocumentError),
    /// The reader has ignored or respelled something.
    Remark(Remark),
}

/// What a scan works on: part of a plain text, or a record.
pub(crate) enum Unit<'a> {
    Chunk(Chunk<'a>),
    Record(Fields<'a>),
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
    /// There is something else to tell.
    Notice(Notice),
}

impl Corpus {
    /// These files, and every file in these folders that is not hidden. It uses all cores.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Corpus {
            inputs: inputs.into_iter().map(Into::into).collect(),
            excluded: Vec::new(),
            field: None,
            options: ReadOptions::default(),
            threads,
            checks_first: true,
            further_fields: Vec::new(),
            reads_shards: false,
            id_type: None,
        }
    }

    /// Reads the files as [records](Self::records), with the text in this field. Dots reach into objects.
    pub fn field(self, field: Option<String>) -> Self {
        Corpus { field, ..self }
    }

    /// Reads these columns of a table too, where the [field](Self::field) alone would be enough.
    pub fn with_fields(self, further_fields: Vec<String>) -> Self {
        Corpus { further_fields, ..self }
    }

    /// Also reads `.npy` and `.bin` files, as records with `input_ids`. A `.bin` needs an `id_type`,
    /// unless it has llm.c's header or Megatron's index. An index stands for its shard.
    pub fn with_shards(mut self, id_type: Option<IdType>) -> Self {
        for input in std::mem::take(&mut self.inputs) {
            let input = format::megatron::shard_of(&input).unwrap_or(input);
            // `NAME.*` gives a shard and then its index.
            let is_repeated = self.inputs.last() == Some(&input) && format::megatron::index_of(&input).is_some();
            self.inputs.extend((!is_repeated).then_some(input));
        }
        Corpus { reads_shards: true, id_type, ..self }
    }

    pub(crate) fn field_name(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// Leaves this file out of its folders, as an output must be. The path `-` is standard output.
    pub fn excluding(mut self, file: impl Into<PathBuf>) -> Self {
        self.excluded.push(file.into());
        self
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

    /// Runs `work` on every chunk of every document, and returns the state of each thread.
    ///
    /// A long document is cut only where none of `tokenizers` would give other ids. The chunks do
    /// not depend on the number of threads. `work` also gets the bytes of input before its chunk.
    pub(crate) fn scan<W: Send, R: Send>(
        &self,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Chunk<'_>, u64) -> Result<R, EncodeError> + Sync,
        report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        self.scan_until(&|| false, tokenizers, new_state, work, report)
    }

    /// The same, but reading stops soon after `is_done` holds.
    pub(crate) fn scan_until<W: Send, R: Send>(
        &self,
        is_done: &dyn Fn() -> bool,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Chunk<'_>, u64) -> Result<R, EncodeError> + Sync,
        report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        let on_text = |state: &mut W, unit: Unit<'_>, offset| match unit {
            Unit::Chunk(chunk) => Ok(work(state, chunk, offset)?),
            Unit::Record(fields) => {
                let text = fields.borrowed_text(self.field_name().unwrap_or("text"))?;
                Ok(work(state, Chunk::new(&text, 0..text.len()), offset)?)
            }
        };
        self.scan_units(is_done, tokenizers, new_state, |_, _| None, on_text, report)
    }

    /// The same for work that reads a record's fields itself.
    ///
    /// `look_ahead` gets the JSON of each few records of a file before `work` does. If it gives a result, that
    /// stands for them all, and is reported as one document.
    pub(crate) fn scan_units<W: Send, R: Send>(
        &self,
        is_done: &dyn Fn() -> bool,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        look_ahead: impl Fn(&mut W, &[&str]) -> Option<R> + Sync,
        work: impl Fn(&mut W, Unit<'_>, u64) -> Result<R, DocumentError> + Sync,
        mut report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        let run_batch = |state: &mut W, Batch { items, json }| {
            let mut events = Vec::new();
            let mut items = items.into_iter();
            let mut records = Vec::new();
            while items.len() > 0 {
                let few = &items.as_slice()[..items.len().min(LOOK_AHEAD)];
                let (place, count) =
                    Item::leading_records(few).map_or((None, 1), |(place, count)| (Some(place.clone()), count));
                records.clear();
                records.extend(few[..count].iter().filter_map(|item| item.record(&json)));
                let few = items.by_ref().take(count);
                match place.and_then(|place| Some((place, look_ahead(state, &records)?))) {
                    Some((place, result)) => {
                        few.for_each(drop);
                        events.push(Outcome::Chunk { place, result: Ok(result), is_last: true });
                    }
                    None => events.extend(few.map(|item| item.run(&json, |unit, offset| work(state, unit, offset)))),
                }
            }
            events
        };
        let mut is_failing = false;
        let report_batch = |events: Vec<Outcome<R>>| {
            for outcome in events {
                outcome.report(&mut is_failing, &mut report);
            }
        };
        let produce = |send: &mut dyn FnMut(Batch)| Batcher::new(self, tokenizers, send, is_done).read_all();
        workers::map_in_order(self.threads, produce, new_state, run_batch, report_batch)
    }
}
