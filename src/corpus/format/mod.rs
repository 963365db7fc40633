//! Tells what a file holds, and streams its records.

#[cfg(feature = "arrow")]
mod arrow;
mod columns;
mod framing;
mod header;
mod id_lists;
mod json;
pub(super) mod megatron;
mod npy;
mod number;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_copy;
#[cfg(feature = "parquet")]
pub(super) mod parquet_lists;
#[cfg(feature = "parquet")]
mod parquet_pages;
#[cfg(feature = "parquet")]
mod parquet_values;
pub(crate) mod shard;
pub(super) mod shard_writer;
pub(super) mod sieve;
mod table;

use super::{
    DocumentError, Place, Record,
    file_name::{
        Found, format_extension, is_named_as_cache, is_named_as_description, is_named_as_records, is_named_as_shard,
    },
    is_stdin,
};
use crate::{
    account::{Remark, Topic},
    text::{ContainerKind, Lines, ReadOptions, peek},
};
use std::{
    cell::Cell,
    collections::VecDeque,
    fs::File,
    io::{self, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

pub(crate) type Text<'r> = Lines<Box<dyn Read + 'r>>;

/// The JSON of a record, or why there is none, with the line on which it starts.
type Row = (Option<usize>, Result<String, DocumentError>);

thread_local! {
    static IS_CATCHING_PANICS: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread is about to become an error, so that a panic hook should stay quiet.
pub fn is_catching_panics() -> bool {
    IS_CATCHING_PANICS.get()
}

/// Runs a container's reader, which may panic on a damaged file.
fn catch_panic<T>(read: impl FnOnce() -> T) -> std::thread::Result<T> {
    IS_CATCHING_PANICS.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    IS_CATCHING_PANICS.set(false);
    outcome
}

/// Counts the bytes that come off the disk, which is what progress is measured in.
#[derive(Clone, Default)]
pub(crate) struct Meter(Rc<Cell<u64>>);

impl Meter {
    /// The bytes since the last call.
    pub fn take(&self) -> u64 {
        self.0.take()
    }

    fn add(&self, len: u64) {
        self.0.set(self.0.get() + len);
    }
}

struct Metered<R>(R, Meter);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| self.1.add(len as u64))
    }
}

/// How files are opened.
#[derive(Clone, Default)]
pub(crate) struct Opener {
    /// A table must have one of these fields, unless there are none.
    pub wanted: Vec<String>,
    /// Whether the other fields of a table are read as well.
    pub reads_all_fields: bool,
    /// The fields that are read along with the wanted ones, if a table has them.
    pub further_fields: Vec<String>,
    pub options: ReadOptions,
    /// Whether `.npy` and `.bin` files, and lists of numbers, are token ids.
    pub reads_shards: bool,
    pub id_type: Option<shard::IdType>,
    /// Whether a text's bytes are kept as they are read, so that its records can be copied.
    pub keeps_tape: bool,
    pub meter: Meter,
}

/// What a file turns out to hold.
pub(crate) enum Contents<'r> {
    Records(FileRecords<'r>),
    Other(Box<Text<'r>>),
}

impl Opener {
    /// The bytes of a file, or of standard input.
    pub fn bytes(&self, place: &Place) -> io::Result<Box<dyn Read>> {
        let source: Box<dyn Read> =
            if is_stdin(&place.path) { Box::new(io::stdin().lock()) } else { Box::new(File::open(&place.path)?) };
        Ok(Box::new(Metered(source, self.meter.clone())))
    }

    /// The bytes of a file that is to be one text, and whether they are compressed.
    pub fn plain(&self, place: &Place) -> Result<(bool, impl Read + use<>), DocumentError> {
        match peek(self.bytes(place)?)? {
            (Some(ContainerKind::Parquet | ContainerKind::Arrow), source) => {
                let records = self.open_stream(place, Box::new(source))?.into_records(place);
                Err(DocumentError::NeedsField { suggestion: records.text_field() })
            }
            (container, source) => Ok((container.is_some(), source)),
        }
    }

    /// A file's contents, or `None` for one that is in a folder beside the shards, such as a README.
    pub fn open(&self, found: &Found) -> Result<Option<Contents<'static>>, DocumentError> {
        if found.is_in_folder && is_named_as_cache(&found.place.path) {
            return Ok(None);
        }
        let contents = self.open_stream(&found.place, self.bytes(&found.place)?);
        let is_shard = self.reads_shards && is_named_as_shard(&found.place.path);
        if !found.is_in_folder || is_shard || is_named_as_records(&found.place.path) {
            return contents.map(Some);
        }
        let is_json = format_extension(&found.place.path) == "json";
        Ok(match contents {
            Ok(Contents::Records(mut records)) => records.is_shard(self, is_json).then_some(Contents::Records(records)),
            Err(error) if is_json => return Err(error),
            _ => None,
        })
    }

    /// What to say of a file that [`open`](Self::open) has passed over. An index is read along with its shard.
    pub fn remark_on_skipped(&self, place: &Place) -> Option<Remark> {
        let is_index = self.reads_shards && megatron::shard_of(&place.path).is_some();
        let affects: &[Topic] = if is_named_as_description(&place.path) { &[] } else { &[Topic::Rows] };
        (!is_index).then(|| Remark::unused_file(place).affecting(affects))
    }

    pub fn open_stream<'r>(&self, place: &Place, source: Box<dyn Read + 'r>) -> Result<Contents<'r>, DocumentError> {
        let (container, source) = peek(source)?;
        let is_npy = source.get_ref().0.get_ref().starts_with(b"\x93NUMPY");
        if self.reads_shards && (is_npy || is_named_as_shard(&place.path)) {
            return self
                .open_shard(place, is_npy, container)
                .map(|rows| Contents::Records(FileRecords::new(place, rows)));
        }
        if container == Some(ContainerKind::Parquet) {
            return self.open_parquet(place, source).map(|rows| Contents::Records(FileRecords::new(place, rows)));
        }
        if container == Some(ContainerKind::Arrow) {
            return self.open_arrow(Box::new(source)).map(|rows| Contents::Records(FileRecords::new(place, rows)));
        }
        let text = Lines::new(Box::new(source) as Box<dyn Read>, self.options);
        let mut text = if self.keeps_tape { text.with_tape() } else { text };
        text.begin()?;
        let extension = format_extension(&place.path);
        let layout = json::Layout::of(&mut text, &extension)?;
        if let Some(lists) = id_lists::IdLists::of(text.valid_start()).filter(|_| self.reads_shards) {
            return Ok(Contents::Records(FileRecords::new(place, Rows::Text(Box::new(text), Syntax::Ids(lists)))));
        }
        let syntax = match layout {
            Some(json::Layout::Lines) => Syntax::JsonLines,
            Some(json::Layout::Spread) => Syntax::Json(json::Values::default()),
            None => return self.open_table(place, text, &extension),
        };
        Ok(Contents::Records(FileRecords::new(place, Rows::Text(Box::new(text), syntax))))
    }

    /// Text that turns out to be no table is handed back.
    fn open_table<'r>(
        &self,
        place: &Place,
        mut text: Text<'r>,
        extension: &str,
    ) -> Result<Contents<'r>, DocumentError> {
        while matches!(extension, "csv" | "tsv") && text.rest().len() < table::SAMPLE_LEN && text.fill()? {}
        let Some(header) = header::Header::find(text.rest(), extension, &self.wanted) else {
            return Ok(Contents::Other(Box::new(text)));
        };
        let table = table::Table::open(text, header, place, self)?;
        Ok(Contents::Records(FileRecords::new(place, Rows::Table(Box::new(table)))))
    }

    fn open_shard(
        &self,
        place: &Place,
        is_npy: bool,
        container: Option<ContainerKind>,
    ) -> Result<Rows<'static>, DocumentError> {
        // Bare ids can start with any bytes, so only a name tells that they are compressed.
        let is_compressed = container.is_some() && place.path.extension().is_some_and(|last| last != "bin");
        if is_compressed || !place.path.is_file() {
            return Err(DocumentError::Record("a shard of ids must be a plain file; unpack or save it first".into()));
        }
        let is_npy = is_npy || format_extension(&place.path) != "bin";
        Ok(Rows::Shard(shard::Rows::open(place, is_npy, self.id_type, self.meter.clone())?))
    }

    /// Parquet is read from its end, so a stream is first copied to a file.
    #[cfg(feature = "parquet")]
    fn open_parquet(&self, place: &Place, mut source: impl Read) -> Result<Rows<'static>, DocumentError> {
        let file = if !is_stdin(&place.path) && place.path.is_file() {
            File::open(&place.path)?
        } else {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut source, &mut copy).map(|_| copy)?
        };
        Ok(Rows::Parquet(Box::new(parquet::Rows::open(file, self)?)))
    }

    #[cfg(feature = "arrow")]
    fn open_arrow<'r>(&self, source: Box<dyn Read + 'r>) -> Result<Rows<'r>, DocumentError> {
        Ok(Rows::Arrow(Box::new(arrow::Rows::open(source, self)?)))
    }

    #[cfg(not(feature = "arrow"))]
    fn open_arrow<'r>(&self, _: Box<dyn Read + 'r>) -> Result<Rows<'r>, DocumentError> {
        Err(DocumentError::Record("it is Arrow, and this build lacks the `arrow` feature".to_owned()))
    }

    #[cfg(not(feature = "parquet"))]
    fn open_parquet(&self, _: &Place, _: impl Read) -> Result<Rows<'static>, DocumentError> {
        Err(DocumentError::Record("it is Parquet, and this build lacks the `parquet` feature".to_owned()))
    }
}

impl<'r> Contents<'r> {
    /// Its records. Text of any other kind is taken for JSON Lines, so that each line is answered.
    pub fn into_records(self, place: &Place) -> FileRecords<'r> {
        match self {
            Contents::Records(records) => records,
            Contents::Other(text) => FileRecords::new(place, Rows::Text(text, Syntax::JsonLines)),
        }
    }
}

enum Rows<'r> {
    Text(Box<Text<'r>>, Syntax),
    Table(Box<table::Table<'r>>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::Rows>),
    #[cfg(feature = "arrow")]
    Arrow(Box<arrow::Rows<'r>>),
    Shard(shard::Rows),
}

enum Syntax {
    JsonLines,
    Json(json::Values),
    Ids(id_lists::IdLists),
}

/// The records of one file.
pub(crate) struct FileRecords<'r> {
    place: Place,
    rows: Rows<'r>,
    count: usize,
    ahead: VecDeque<Result<Record, (Place, DocumentError)>>,
}

impl<'r> FileRecords<'r> {
    fn new(place: &Place, rows: Rows<'r>) -> Self {
        FileRecords { place: place.clone(), rows, count: 0, ahead: VecDeque::new() }
    }

    /// What the reader has ignored or respelled since the last call, one remark at a time.
    pub fn take_remark(&mut self) -> Option<Remark> {
        match &mut self.rows {
            Rows::Text(..) => None,
            Rows::Table(table) => table.remarks.pop(),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.remarks.pop(),
            #[cfg(feature = "arrow")]
            Rows::Arrow(rows) => rows.remarks.pop(),
            Rows::Shard(rows) => rows.remarks.pop(),
        }
    }

    /// The text of a file that has a record on each line.
    pub fn lines_mut(&mut self) -> Option<&mut Text<'r>> {
        match &mut self.rows {
            Rows::Text(text, Syntax::JsonLines | Syntax::Ids(id_lists::IdLists::Lines)) => Some(text),
            _ => None,
        }
    }

    /// Whether the next record might have to wait for input.
    pub fn may_block(&self) -> bool {
        match &self.rows {
            Rows::Text(text, Syntax::JsonLines | Syntax::Ids(id_lists::IdLists::Lines)) => text.may_block(),
            // A record may go on over lines that are yet to come.
            Rows::Text(text, _) => text.rest().len() < 1 << 12,
            Rows::Table(table) => table.text().rest().len() < 1 << 12,
            _ => false,
        }
    }

    /// Passes over whole blocks of rows that come before `row`, where the format allows, and counts their rows.
    pub fn skip_towards(&mut self, row: usize) -> usize {
        self.count += match &mut self.rows {
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.skip_groups(row.saturating_sub(1)),
            Rows::Shard(rows) => rows.skip(row.saturating_sub(1)),
            _ => 0,
        };
        self.count
    }

    /// The offset in a plain file at which its next record could be spliced on, for a format that allows that.
    pub fn splice_point(&self) -> Option<u64> {
        let text = match &self.rows {
            Rows::Text(text, Syntax::Json(values)) if !values.has_ended => text,
            Rows::Table(table) if table.is_read_uniformly() => table.text(),
            _ => return None,
        };
        Some(text.position() as u64 + if text.had_bom() { "\u{FEFF}".len() as u64 } else { 0 })
    }

    pub fn is_json_lines(&self) -> bool {
        matches!(self.rows, Rows::Text(_, Syntax::JsonLines))
    }

    /// The field that most likely has the text, going by the first records.
    pub fn text_field(self) -> Option<String> {
        self.take(8).flatten().find_map(|record| record.fields().ok()?.text_field())
    }

    /// Whether a file whose name does not settle it is data, and not a description of data.
    pub fn is_shard(&mut self, opener: &Opener, is_json: bool) -> bool {
        self.ahead = std::iter::from_fn(|| self.read()).take(2).collect();
        let has_field = |record: &Record| {
            record.fields().is_ok_and(|fields| opener.wanted.iter().any(|field| fields.get(field).is_some()))
        };
        let is_unreadable = self.ahead.iter().any(Result::is_err);
        self.ahead.iter().flatten().any(has_field) || (is_json && (self.ahead.len() > 1 || is_unreadable))
    }

    /// Appends the JSON of the next record to `json`, so that a batch of them needs one allocation.
    pub fn next_into(&mut self, json: &mut String) -> Option<Result<Place, (Place, DocumentError)>> {
        let Some(record) = self.ahead.pop_front() else { return self.read_into(json) };
        Some(record.inspect(|record| json.push_str(record.json())).map(|record| record.place().clone()))
    }

    fn read(&mut self) -> Option<Result<Record, (Place, DocumentError)>> {
        let mut json = String::new();
        Some(self.read_into(&mut json)?.map(|place| Record::new(place, json)))
    }

    fn read_into(&mut self, json: &mut String) -> Option<Result<Place, (Place, DocumentError)>> {
        let mut append = |(line, row): Row| (line, row.map(|row| json.push_str(&row)));
        let (line, outcome) = match &mut self.rows {
            Rows::Text(text, Syntax::JsonLines) => {
                let (line, row) = text.next_filled_line()?;
                (Some(line), row.map(|row| json.push_str(row)).map_err(Into::into))
            }
            Rows::Text(text, Syntax::Json(values)) => append(values.next(text)?),
            Rows::Table(table) => append(table.next()?),
            Rows::Text(text, Syntax::Ids(lists)) => append(lists.next(text)?),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => append(rows.next()?),
            #[cfg(feature = "arrow")]
            Rows::Arrow(rows) => append(rows.next()?),
            Rows::Shard(rows) => append(rows.next()?),
        };
        self.count += 1;
        let place = Place { line, row: Some(self.count), ..self.place.clone() };
        Some(match outcome {
            Ok(()) => Ok(place),
            Err(error) => Err((place, error)),
        })
    }
}

impl Iterator for FileRecords<'_> {
    type Item = Result<Record, (Place, DocumentError)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().or_else(|| self.read())
    }
}
