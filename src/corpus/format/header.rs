//! Finds the delimiter of a table and the row that names its columns, which may be under a title.

use super::columns::column_of;
use csv::{ByteRecord, ReaderBuilder};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among this many rows, not counting empty ones.
const MAX_HEADER_ROW: usize = 8;

pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// How many rows with something in them come before it.
    pub titles: usize,
    /// The bytes up to its end.
    pub end: usize,
    is_wanted: bool,
}

/// A reader that leaves the header and the number of cells to its caller.
pub(super) fn reader_for(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder
}

impl Header {
    /// Unless its extension says so, text is a table only if it has a `wanted` column.
    pub fn find(start: &[u8], extension: &str, wanted: &[String]) -> Option<Header> {
        let usual = if extension == "tsv" { b'\t' } else { b',' };
        let headers =
            DELIMITERS.into_iter().rev().filter_map(|delimiter| Header::with_delimiter(start, delimiter, wanted));
        let header = headers.max_by_key(|header| (header.is_wanted, header.names.len(), header.delimiter == usual))?;
        let is_plainly_one = header.is_wanted && (header.names.len() > 1 || header.titles == 0);
        (is_plainly_one || matches!(extension, "csv" | "tsv")).then_some(header)
    }

    fn with_delimiter(start: &[u8], delimiter: u8, wanted: &[String]) -> Option<Header> {
        let mut reader = reader_for(delimiter).from_reader(start);
        let mut cells = ByteRecord::new();
        let mut rows = Vec::<Header>::new();
        while rows.len() < MAX_HEADER_ROW && reader.read_byte_record(&mut cells).unwrap_or(false) {
            // The header is validated when it is taken, so a name that is not UTF-8 is only a stand-in here.
            let names = Vec::from_iter(cells.iter().map(|name| str::from_utf8(name).unwrap_or("?").trim().to_owned()));
            let is_wanted = wanted.iter().any(|field| column_of(field, &names).is_some());
            let row =
                Header { delimiter, names, is_wanted, titles: rows.len(), end: reader.position().byte() as usize };
            let is_excels_hint = row.names[0].starts_with("sep=");
            rows.extend((row.width() > 0 && !is_excels_hint).then_some(row));
        }
        // A title is one cell, or at least well short of the header. Any other row above is the header itself.
        let is_under_titles =
            |row: &Header| rows[..row.titles].iter().all(|title| title.width() <= row.width().saturating_sub(2).max(1));
        let candidates = || rows.iter().filter(|row| is_under_titles(row));
        let has_columns = |row: &&Header| row.names.len() > 1 && (row.width() > 1 || row.names[0].is_empty());
        let found = candidates().find(|row| row.is_wanted).or_else(|| candidates().find(has_columns));
        let index = found.map_or(0, |row| row.titles);
        rows.into_iter().nth(index)
    }

    fn width(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }
}
