//! CSV and TSV, as spreadsheets save them. The `csv` crate reads the cells, and accepts any quoting.
//! This looks at the bytes of each row too, so that a stray quote cannot swallow the rows after it.

use super::{
    DocumentError, Opener, Place, Row, Text,
    header::{Header, reader_for},
};
use crate::{
    account::{Remark, Topic},
    text::{Excerpt, TextError, counted, is_padding},
};
use csv::{ByteRecord, Position, Reader};
use serde::Serializer;
use std::io::{self, Read, Seek, SeekFrom};

/// Stands in for the delimiter of a table with one column, whose cells may hold any of the others.
const NO_DELIMITER: u8 = 0xFF;
/// The header, and how a TSV quotes its cells, are looked for in this many bytes.
pub(super) const SAMPLE_LEN: usize = 1 << 15;

/// Many programs write TSV with no quoting at all, and the file does not say so.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Quoted,
    /// A quote is a character like any other.
    Unquoted,
    /// No row has shown it yet. Until then, the table is read as quoted.
    Unknown,
}

/// Shows the reader the text that is not yet taken.
struct Window<'r> {
    text: Text<'r>,
    at: usize,
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.peek_at(self.at, buffer).inspect(|len| self.at += len)
    }
}

impl Seek for Window<'_> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(at) = place else { return Err(io::ErrorKind::Unsupported.into()) };
        self.at = at as usize;
        Ok(at)
    }
}

pub(super) struct Table<'r> {
    reader: Reader<Window<'r>>,
    cells: ByteRecord,
    /// The field that each column becomes, unless it is left unread.
    fields: Vec<Option<String>>,
    delimiter: u8,
    is_tsv: bool,
    quoting: Quoting,
    has_ended: bool,
    file: Place,
    pub remarks: Vec<Remark>,
}

impl<'r> Table<'r> {
    pub fn open(mut text: Text<'r>, header: Header, file: &Place, opener: &Opener) -> Result<Self, DocumentError> {
        text.take_bytes(header.end).text()?;
        let columns = opener.choose_columns(&header.names, |_| true)?;
        let is_tsv = header.delimiter == b'\t';
        let delimiter = if header.names.len() == 1 { NO_DELIMITER } else { header.delimiter };
        let mut reader = reader_for(delimiter).has_headers(true).from_reader(Window { text, at: 0 });
        reader.set_byte_headers(ByteRecord::new());
        let mut table = Table {
            reader,
            cells: ByteRecord::new(),
            fields: columns.fields,
            delimiter,
            is_tsv,
            quoting: if is_tsv { Quoting::Unknown } else { Quoting::Quoted },
            has_ended: false,
            file: file.clone(),
            remarks: columns.remarks,
        };
        table
            .remarks
            .extend((header.titles > 0).then(|| Remark::unused_part("the title above the header").in_file(file)));
        if is_tsv {
            table.settle(table.quoting_of_sample(), "");
        }
        Ok(table)
    }

    pub fn text(&self) -> &Text<'r> {
        &self.reader.get_ref().text
    }

    /// Whether its rows are read the same way whichever rows come before them, which a TSV's are not.
    pub fn is_read_uniformly(&self) -> bool {
        !self.is_tsv
    }

    pub fn take_tape(&mut self) -> Result<Vec<u8>, TextError> {
        let window = self.reader.get_mut();
        let position = window.text.position();
        let tape = window.text.take_tape()?;
        if window.text.position() != position {
            // The reader has yet to pass the LF that was taken.
            self.reader.seek_raw(SeekFrom::Start(0), Position::new()).map_err(text_error)?;
        }
        Ok(tape)
    }

    pub fn next(&mut self) -> Option<Row> {
        while !self.has_ended {
            let (line, json) = if self.quoting == Quoting::Unquoted { self.read_line() } else { self.read_row() }?;
            self.has_ended = matches!(json, Err(DocumentError::Text(TextError::Io(_))));
            if let Some(json) = json.transpose() {
                return Some((Some(line), json));
            }
        }
        None
    }

    /// The next row with its line, and its JSON unless it is empty.
    fn read_row(&mut self) -> Option<(usize, Result<Option<String>, DocumentError>)> {
        let start = self.reader.position().byte();
        let len = match self.reader.read_byte_record(&mut self.cells).map_err(text_error) {
            Ok(false) => return None,
            Ok(true) => Some((self.reader.position().byte() - start) as usize),
            // A quote that nothing closes takes in all the rows after it.
            Err(TextError::LineTooLong(_)) => None,
            Err(error) => return Some((self.text().number(), Err(error.into()))),
        };
        let blank_len = blank_len(self.text().rest());
        self.take(blank_len);
        let line = self.text().number();
        let len = len.map(|len| len - blank_len);
        let row = len.map(|len| &self.text().rest()[..len]).filter(|row| is_well_quoted(row, &self.cells));
        let is_well_quoted = row.is_some();
        if self.quoting == Quoting::Unknown {
            let shown = row.map_or(Quoting::Unquoted, |row| self.quoting_shown_by(row, &self.cells));
            self.settle(shown, &format!(" from line {line} on"));
        }
        let Some(len) = len.filter(|_| is_well_quoted && self.quoting != Quoting::Unquoted) else {
            let row = self.read_line();
            // The reader has gone past that line, and starts again after it.
            self.reader.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
            return row;
        };
        if self.is_tsv
            && self.quoting == Quoting::Unknown
            && self.delimiter == NO_DELIMITER
            && self.cells[0].contains(&b'\n')
        {
            let note = format!("{} has one column, so the lines between two quotes are read as one row", self.file);
            self.remarks.push(Remark::assumed(note).in_file(&self.file).at_key("quotes").affecting(&[Topic::Rows]));
            self.quoting = Quoting::Quoted;
        }
        let is_valid = self.take(len).text().map(drop);
        let cells = self.cells.iter().map(|cell| str::from_utf8(cell).unwrap_or_default());
        Some((line, is_valid.map_err(Into::into).and_then(|()| json_of(&self.fields, cells))))
    }

    fn take(&mut self, len: usize) -> Excerpt<'_> {
        let window = self.reader.get_mut();
        window.at = window.at.saturating_sub(len);
        window.text.take_bytes(len)
    }

    /// The same for a row that is one line, whose quotes are text.
    fn read_line(&mut self) -> Option<(usize, Result<Option<String>, DocumentError>)> {
        let (number, line) = self.reader.get_mut().text.next_line()?;
        let json = line.and_then(Excerpt::text).map_err(Into::into).and_then(|line| match self.delimiter {
            b'\t' => json_of(&self.fields, line.split('\t')),
            NO_DELIMITER => json_of(&self.fields, [line].into_iter()),
            _ => Err(DocumentError::Record("a cell opens with a quote, but does not end with one".to_owned())),
        });
        Some((number, json))
    }

    fn settle(&mut self, quoting: Quoting, extent: &str) {
        self.quoting = quoting;
        if quoting == Quoting::Unquoted {
            let note = format!("{} does not quote its cells, so each line is a row{extent}, quotes and all", self.file);
            self.remarks.push(Remark::assumed(note).in_file(&self.file).at_key("quotes"));
        }
    }

    /// What the first rows show. One that may go on past them is not asked.
    fn quoting_of_sample(&self) -> Quoting {
        let sample = self.text().rest();
        let mut cells = ByteRecord::new();
        let mut reader = reader_for(self.delimiter).from_reader(sample);
        let mut start = 0;
        while reader.read_byte_record(&mut cells).unwrap_or(false) {
            let row = &sample[std::mem::replace(&mut start, reader.position().byte() as usize)..start];
            let row = &row[blank_len(row)..];
            match is_well_quoted(row, &cells).then(|| self.quoting_shown_by(row, &cells)) {
                _ if start == sample.len() && !self.text().is_all_read() => break,
                None => return Quoting::Unquoted,
                Some(Quoting::Unknown) => {}
                Some(shown) => return shown,
            }
        }
        Quoting::Unknown
    }

    /// A quotation that one row opens and a later one closes looks like a quoted cell. Its first and its last
    /// line then each have all the columns, where those of a real cell share them.
    fn quoting_shown_by(&self, row: &[u8], cells: &ByteRecord) -> Quoting {
        let mut lines = row.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        let is_whole_row = |line: &[u8]| line.split(|&byte| byte == b'\t').count() == self.fields.len();
        let has_escaped_quote =
            cells.iter().any(|cell| cell.contains(&b'"')) && row.windows(2).any(|two| two == b"\"\"");
        match (lines.next(), lines.next_back()) {
            _ if has_escaped_quote => Quoting::Quoted,
            (_, None) | (None, _) => Quoting::Unknown,
            _ if self.delimiter == NO_DELIMITER => Quoting::Unknown,
            (Some(first), Some(last)) if is_whole_row(first) && is_whole_row(last) && last[0] != b'\t' => {
                Quoting::Unquoted
            }
            _ => Quoting::Quoted,
        }
    }
}

fn text_error(error: csv::Error) -> TextError {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.downcast().unwrap_or_else(TextError::Io),
        other => io::Error::other(format!("{other:?}")).into(),
    }
}

fn blank_len(text: &[u8]) -> usize {
    text.iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

/// Whether each cell that opens with a quote in `row` also ends with it. The reader lets `"a" b` pass as `a b`.
fn is_well_quoted(row: &[u8], cells: &ByteRecord) -> bool {
    let mut at = 0;
    cells.iter().all(|cell| {
        let is_quoted = row.get(at) == Some(&b'"');
        at += cell.len() + if is_quoted { 3 + memchr::memchr_iter(b'"', cell).count() } else { 1 };
        !is_quoted || row.get(at - 2) == Some(&b'"')
    })
}

fn json_of<'c>(
    fields: &[Option<String>],
    cells: impl Iterator<Item = &'c str> + Clone,
) -> Result<Option<String>, DocumentError> {
    let filled = cells.clone().enumerate().filter(|(_, cell)| !cell.chars().all(is_padding));
    match filled.last() {
        None => Ok(None),
        Some((last, _)) if last >= fields.len() => Err(DocumentError::Record(format!(
            "it has {}, but the header has {}",
            counted(last + 1, "cell"),
            fields.len()
        ))),
        Some(_) => {
            let fields = fields.iter().zip(cells).filter_map(|(name, cell)| Some((name.as_ref()?, cell)));
            let mut json = Vec::new();
            serde_json::Serializer::new(&mut json).collect_map(fields).map_err(io::Error::from)?;
            Ok(String::from_utf8(json).ok())
        }
    }
}
