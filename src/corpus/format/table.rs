//! CSV and TSV, as spreadsheets save them.

use super::{DocumentError, Opener, Row, Text};
use crate::text::{TextError, counted, is_padding};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use serde::Serializer;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Stands in for the delimiter of a table with one column, whose cells may hold any of the others.
const NO_DELIMITER: u8 = 0xFF;
/// The header is among this many rows, not counting empty ones.
const MAX_HEADER_ROW: usize = 8;
const SAMPLE_LEN: usize = 1 << 15;

pub(super) struct Table {
    cells: Cells,
    /// The name of each column that is read.
    columns: Vec<Option<String>>,
    has_ended: bool,
}

impl Table {
    /// Reads up to the end of the header. Unless its name says so, text is a table only if it has a wanted column.
    pub fn open(text: &mut Text<'_>, extension: &str, opener: &Opener) -> Result<Option<Table>, DocumentError> {
        let is_named = matches!(extension, "csv" | "tsv");
        while is_named && text.rest().len() < SAMPLE_LEN && text.fill()? {}
        let usual = if extension == "tsv" { b'\t' } else { b',' };
        let headers =
            DELIMITERS.into_iter().rev().filter_map(|delimiter| Header::find(text.rest(), delimiter, &opener.wanted));
        let header = headers.max_by_key(|header| (header.is_wanted, header.names.len(), header.delimiter == usual));
        let is_plain = |header: &Header| header.is_wanted && (header.names.len() > 1 || header.titles == 0);
        let Some(Header { names, delimiter, end, is_wanted, .. }) =
            header.filter(|header| is_named || is_plain(header))
        else {
            return Ok(None);
        };
        text.take_text(end)?;
        if !is_wanted && !opener.wanted.is_empty() {
            return Err(opener.lack(names.into_iter().filter(|name| !name.is_empty()).collect()));
        }
        let mut columns: Vec<_> = names.iter().map(|name| opener.reads_all_fields.then(|| name.clone())).collect();
        for field in &opener.wanted {
            if names.iter().filter(|name| *name == field).count() > 1 {
                return Err(DocumentError::Record(format!("more than one column is named `{field}`")));
            }
            column_of(field, &names).into_iter().for_each(|column| columns[column] = Some(field.clone()));
        }
        let cells = Cells::new(if names.len() == 1 { NO_DELIMITER } else { delimiter });
        Ok(Some(Table { cells, columns, has_ended: false }))
    }

    pub fn next(&mut self, text: &mut Text<'_>) -> Option<Row> {
        while !self.has_ended {
            let blank_len = text.rest().len() - text.rest().trim_start_matches(['\r', '\n']).len();
            text.take_text(blank_len).ok();
            let line = text.number();
            let json = match text.rest().is_empty() {
                true => text.fill().map(|has_more| self.has_ended = !has_more).map(|()| Ok(None)),
                false => self.read_row(text),
            };
            self.has_ended |= json.is_err();
            if let Some(json) = json.unwrap_or_else(|error| Err(error.into())).transpose() {
                return Some((Some(line), json));
            }
        }
        None
    }

    /// The JSON of the next row, unless it is empty. The outer error ends the file, the inner one the row.
    fn read_row(&mut self, text: &mut Text<'_>) -> Result<Result<Option<String>, DocumentError>, TextError> {
        self.cells.restart();
        let len = loop {
            match self.cells.read(text.rest()) {
                None if text.fill()? => {}
                None => break self.cells.end(),
                len => break len,
            }
        };
        if let Some(len) = len.filter(|&len| self.cells.are_quoted_as(&text.rest()[..len])) {
            return Ok(text.take_text(len).map_err(Into::into).and_then(|_| self.json_of(self.cells.iter())));
        }
        let line = text.next_line().map_or(Ok(""), |(_, line)| line).map_err(DocumentError::from);
        Ok(line.and_then(|line| match self.cells.delimiter {
            // Many programs write these with no quoting at all.
            b'\t' => self.json_of(line.split('\t')),
            NO_DELIMITER => self.json_of([line].into_iter()),
            _ => Err(DocumentError::Record("a cell opens with a quote, but does not end with one".to_owned())),
        }))
    }

    fn json_of<'c>(&self, cells: impl Iterator<Item = &'c str> + Clone) -> Result<Option<String>, DocumentError> {
        let filled = cells.clone().enumerate().filter(|(_, cell)| !cell.chars().all(is_padding));
        match filled.last() {
            None => Ok(None),
            Some((last, _)) if last >= self.columns.len() => Err(DocumentError::Record(format!(
                "it has {}, but the header has {}",
                counted(last + 1, "cell"),
                self.columns.len()
            ))),
            Some(_) => {
                let fields = self.columns.iter().zip(cells).filter_map(|(name, cell)| Some((name.as_ref()?, cell)));
                let mut json = Vec::new();
                serde_json::Serializer::new(&mut json).collect_map(fields).map_err(std::io::Error::from)?;
                Ok(String::from_utf8(json).ok())
            }
        }
    }
}

/// The column with this name, or else with this name in another case.
fn column_of(field: &str, names: &[String]) -> Option<usize> {
    let in_any_case = || names.iter().position(|name| name.to_lowercase() == field.to_lowercase());
    names.iter().position(|name| name == field).or_else(in_any_case)
}

/// The row that names the columns, if a table has this delimiter.
struct Header {
    delimiter: u8,
    names: Vec<String>,
    is_wanted: bool,
    /// How many rows with something in them come before it.
    titles: usize,
    end: usize,
}

impl Header {
    fn find(text: &str, delimiter: u8, wanted: &[String]) -> Option<Header> {
        let (mut cells, mut rows, mut end) = (Cells::new(delimiter), Vec::<Header>::new(), 0);
        while rows.len() < MAX_HEADER_ROW && end < text.len() {
            cells.restart();
            let Some(len) = cells.read(&text[end..]).or_else(|| cells.end()) else { break };
            let is_excels_hint = text[end..].starts_with("sep=");
            end += len;
            let names: Vec<_> = cells.iter().map(|name| name.trim().to_owned()).collect();
            let is_wanted = wanted.iter().any(|field| column_of(field, &names).is_some());
            rows.extend(
                Some(Header { delimiter, names, is_wanted, titles: rows.len(), end })
                    .filter(|row| row.width() > 0 && !is_excels_hint),
            );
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

/// The cells of one row, read in as many steps as it takes.
struct Cells {
    reader: Reader,
    delimiter: u8,
    read_len: usize,
    bytes: Vec<u8>,
    bytes_len: usize,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Cells { reader, delimiter, read_len: 0, bytes: vec![0; 1 << 10], bytes_len: 0, ends: vec![0; 16], count: 0 }
    }

    fn restart(&mut self) {
        self.reader.reset();
        (self.read_len, self.bytes_len, self.count) = (0, 0, 0);
    }

    /// Goes on in `text`, which starts with the row, and gives the row's length once it is complete.
    fn read(&mut self, text: &str) -> Option<usize> {
        self.feed(&text.as_bytes()[self.read_len..]).then_some(self.read_len)
    }

    /// Ends the row with the text, and gives its length unless a quote is still open.
    fn end(&mut self) -> Option<usize> {
        let len = self.read_len;
        self.feed(b"\n").then_some(len)
    }

    fn feed(&mut self, mut input: &[u8]) -> bool {
        while !input.is_empty() {
            let (result, read, written, ended) =
                self.reader.read_record(input, &mut self.bytes[self.bytes_len..], &mut self.ends[self.count..]);
            (input, self.read_len) = (&input[read..], self.read_len + read);
            (self.bytes_len, self.count) = (self.bytes_len + written, self.count + ended);
            match result {
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => return true,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        false
    }

    fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        // Only ASCII was taken out of the text.
        let text = str::from_utf8(&self.bytes[..self.bytes_len]).unwrap_or_default();
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends[..self.count]).map(move |(&start, &end)| text.get(start..end).unwrap_or_default())
    }

    /// Whether each cell that opens with a quote in `row` also ends with it. The reader lets `"a" b` pass as `a b`.
    fn are_quoted_as(&self, row: &str) -> bool {
        let mut at = 0;
        self.iter().all(|cell| {
            let is_quoted = row.as_bytes().get(at) == Some(&b'"');
            at += cell.len() + if is_quoted { 3 + cell.matches('"').count() } else { 1 };
            !is_quoted || row.as_bytes().get(at - 2) == Some(&b'"')
        })
    }
}
