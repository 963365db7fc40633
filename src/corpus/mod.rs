//! Streams files, folders and their records through several threads, in bounded memory.

mod document;
mod error;
mod file_name;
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
pub(crate) use file_name::Found;
#[doc(hidden)]
pub use file_name::format_extension;
pub(crate) use files::Files;
#[doc(hidden)]
pub use files::Stamp;
#[doc(hidden)]
pub use format::is_catching_panics;
#[doc(hidden)]
#[cfg(feature = "parquet")]
pub use format::parquet_lists::ListTable;
pub(crate) use format::sieve::Sieve;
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

use crate::{account::Remark, text::ReadOptions};
#[doc(hidden)]
pub use error::MAX_UNCUT_LEN;
use place::is_stdin;
pub(crate) use read::{Event, Unit};
use std::{num::NonZeroUsize, path::PathBuf};

/// Some documents: a file each, or a record each. The path `-` is standard input.
///
/// Any text may be within gzip, zstd, xz or bzip2.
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

    /// Sets the number of threads, if one is given.
    pub fn threads(self, threads: Option<NonZeroUsize>) -> Self {
        Corpus { threads: threads.unwrap_or(self.threads), ..self }
    }
}

#[doc(hidden)]
impl Corpus {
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

    /// The same for work that leaves no trace of a document that fails half-way.
    pub(crate) fn read_once(&self) -> Self {
        Corpus { checks_first: false, ..self.clone() }
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.threads.get() > 1
    }
}
