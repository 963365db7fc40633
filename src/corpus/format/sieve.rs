//! Copies some of a corpus's records into one file, in their own format.
//!
//! It reads the files a second time, in step with whoever decides on each record.

#[cfg(feature = "arrow")]
use super::arrow;
#[cfg(feature = "parquet")]
use super::parquet_copy;
use super::{DocumentError, FileRecords, Opener, Place, Rows, Syntax, format_extension, id_lists::IdLists};
use crate::text::{Packed, TextError};
use std::{
    io::{self, Write},
    path::Path,
};

type Target<'w> = &'w mut (dyn Write + Send);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Lines,
    Array,
    Table,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "arrow")]
    Arrow,
}

impl Layout {
    fn of(rows: &Rows<'_>) -> io::Result<Layout> {
        Ok(match rows {
            Rows::Text(_, Syntax::JsonLines | Syntax::Ids(IdLists::Lines)) => Layout::Lines,
            Rows::Text(..) => Layout::Array,
            Rows::Table(_) => Layout::Table,
            #[cfg(feature = "parquet")]
            Rows::Parquet(_) => Layout::Parquet,
            #[cfg(feature = "arrow")]
            Rows::Arrow(_) => Layout::Arrow,
            Rows::Shard(_) => return Err(io::Error::other("it is a shard of ids, which has no records to leave out")),
        })
    }

    /// What it is called, and the extensions that suit it.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Layout::Lines => ("a record to a line", &["jsonl", "ndjson", "json"]),
            Layout::Array => ("a JSON array", &["json"]),
            Layout::Table => ("CSV or TSV", &["csv", "tsv"]),
            #[cfg(feature = "parquet")]
            Layout::Parquet => ("Parquet", &["parquet"]),
            #[cfg(feature = "arrow")]
            Layout::Arrow => ("Arrow", &["arrow"]),
        }
    }
}

enum Copier<'w> {
    Text(TextCopier<'w>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet_copy::Copier<Target<'w>>>),
    #[cfg(feature = "arrow")]
    Arrow(Box<arrow::Copier<Target<'w>>>),
}

struct TextCopier<'w> {
    target: Packed<Target<'w>>,
    /// A table's first lines, through the names of its columns.
    header: Vec<u8>,
    has_records: bool,
    is_within_line: bool,
}

pub(crate) struct Sieve<'w> {
    opener: Opener,
    output: &'w Path,
    /// The first file decides how this is written to.
    target: Option<Target<'w>>,
    copier: Option<(Layout, Copier<'w>)>,
    file: Option<FileRecords<'static>>,
}

impl<'w> Sieve<'w> {
    /// `output` is the name of the file that `target` becomes.
    pub fn new(opener: Opener, target: Target<'w>, output: &'w Path) -> Self {
        let opener = Opener { keeps_tape: true, reads_all_fields: true, ..opener };
        Sieve { opener, output, target: Some(target), copier: None, file: None }
    }

    /// Copies the record at `place` or leaves it out. Every record must be passed, in order.
    /// Gives its JSON, or its bytes if it has none.
    pub fn pass(&mut self, place: &Place, is_kept: bool) -> io::Result<String> {
        let file = Place::of_file(place.path.clone());
        self.pass_record(place, is_kept).map_err(|error| io::Error::other(format!("cannot copy from {file}: {error}")))
    }

    fn pass_record(&mut self, place: &Place, is_kept: bool) -> io::Result<String> {
        if place.row.is_none_or(|row| row == 1) {
            self.open(&Place::of_file(place.path.clone()))?;
        }
        let changed = || io::Error::other("it changed while it was being read");
        let (file, (layout, copier)) = self.file.as_mut().zip(self.copier.as_mut()).ok_or_else(changed)?;
        let mut json = String::new();
        let error = file.read_into(&mut json).ok_or_else(changed)?.err().map(|(_, error)| error);
        // Leaving out such a record would lose the unread ones after it.
        let ends_the_file = |error: &&DocumentError| match (error, &file.rows) {
            (DocumentError::Text(TextError::Io(_)), _) => true,
            (_, Rows::Text(_, Syntax::Json(values) | Syntax::Ids(IdLists::Nested(values)))) => values.has_ended,
            _ => !matches!(copier, Copier::Text(_)),
        };
        if let Some(error) = error.as_ref().filter(ends_the_file) {
            return Err(io::Error::other(error.to_string()));
        }
        let bytes = file.rows.take_tape()?;
        match (copier, &file.rows) {
            (Copier::Text(copier), _) if is_kept => copier.write_record(*layout, &bytes)?,
            #[cfg(feature = "parquet")]
            (Copier::Parquet(copier), _) => copier.pass(is_kept)?,
            #[cfg(feature = "arrow")]
            (Copier::Arrow(copier), Rows::Arrow(rows)) => copier.pass(rows, is_kept)?,
            _ => {}
        }
        Ok(if error.is_some() { crate::text::text_or_visible(bytes.trim_ascii()) } else { json })
    }

    fn open(&mut self, place: &Place) -> io::Result<()> {
        let contents = self.opener.open_stream(place, self.opener.bytes(place)?).map_err(io::Error::other)?;
        let mut file = contents.into_records(place);
        let layout = Layout::of(&file.rows)?;
        let header = if layout == Layout::Table { file.rows.take_tape()? } else { Vec::new() };
        let fits = match (self.target.take(), &mut self.copier, &file.rows) {
            (Some(target), ..) => {
                self.copier = Some((layout, self.start(target, layout, &file, header)?));
                true
            }
            (_, Some((first, Copier::Text(copier))), _) => {
                *first == layout && copier.header.trim_ascii() == header.trim_ascii()
            }
            #[cfg(feature = "parquet")]
            (_, Some((_, Copier::Parquet(copier))), Rows::Parquet(_)) => copier.next_file(&place.path)?,
            #[cfg(feature = "arrow")]
            (_, Some((_, Copier::Arrow(copier))), Rows::Arrow(rows)) => copier.fits(rows),
            _ => false,
        };
        self.file = Some(file);
        if fits {
            Ok(())
        } else {
            Err(io::Error::other("its format or its columns differ from those of the first file"))
        }
    }

    fn start(
        &self,
        target: Target<'w>,
        layout: Layout,
        file: &FileRecords<'_>,
        header: Vec<u8>,
    ) -> io::Result<Copier<'w>> {
        const KNOWN: [&str; 9] = ["jsonl", "ndjson", "json", "csv", "tsv", "parquet", "arrow", "npy", "bin"];
        let [own, asked] = [&*file.place.path, self.output].map(format_extension);
        let (name, suitable) = layout.names();
        let had_bom = match &file.rows {
            Rows::Text(text, _) => Some(text.had_bom()),
            Rows::Table(table) => Some(table.text().had_bom()),
            _ => None,
        };
        let is_compressed = self.output.extension().is_some_and(|last| !last.eq_ignore_ascii_case(&asked));
        let changes_delimiter = layout == Layout::Table && suitable.contains(&&*own);
        if (own != asked && KNOWN.contains(&&*asked) && (changes_delimiter || !suitable.contains(&&*asked)))
            || (is_compressed && had_bom.is_none())
        {
            let extension = if own.is_empty() { suitable[0] } else { &own };
            return Err(io::Error::other(format!(
                "it is {name}, and rows keep their format, so the output must end in .{extension}"
            )));
        }
        Ok(match &file.rows {
            #[cfg(feature = "parquet")]
            Rows::Parquet(_) => Copier::Parquet(Box::new(parquet_copy::Copier::new(target, &file.place.path)?)),
            #[cfg(feature = "arrow")]
            Rows::Arrow(rows) => Copier::Arrow(Box::new(arrow::Copier::new(target, rows)?)),
            _ => {
                let mut target = Packed::new(target, self.output)?;
                target.write_all(if had_bom == Some(true) { "\u{FEFF}".as_bytes() } else { b"" })?;
                target.write_all(if layout == Layout::Array { b"[" } else { &header })?;
                Copier::Text(TextCopier { target, header, has_records: false, is_within_line: false })
            }
        })
    }

    pub fn finish(self) -> io::Result<()> {
        match self.copier {
            None => Ok(()),
            Some((layout, Copier::Text(mut copier))) => {
                copier.target.write_all(if layout == Layout::Array { b"\n]\n" } else { b"" })?;
                copier.target.finish()
            }
            #[cfg(feature = "parquet")]
            Some((_, Copier::Parquet(copier))) => copier.finish(),
            #[cfg(feature = "arrow")]
            Some((_, Copier::Arrow(copier))) => copier.finish(),
        }
    }
}

impl TextCopier<'_> {
    /// `bytes` also has what stood between the record and the one before it.
    fn write_record(&mut self, layout: Layout, bytes: &[u8]) -> io::Result<()> {
        if layout != Layout::Array {
            // The last line of a file may lack its line end.
            self.target.write_all(if self.is_within_line { b"\n" } else { b"" })?;
            self.is_within_line = !bytes.ends_with(b"\n") && !bytes.ends_with(b"\r");
            return self.target.write_all(bytes);
        }
        let is_gap = |byte: &&u8| byte.is_ascii_whitespace() || b"[],".contains(byte);
        let gap_len = bytes.iter().take_while(is_gap).count();
        // A list of ids opens with a bracket of its own.
        let is_list = bytes.ends_with(b"]");
        let start = bytes[..gap_len].iter().rposition(|&byte| is_list && byte == b'[').unwrap_or(gap_len);
        let indent = bytes[..start].iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        self.target.write_all(if std::mem::replace(&mut self.has_records, true) { b",\n" } else { b"\n" })?;
        let record = bytes[start - indent..].trim_ascii_end();
        self.target.write_all(record.strip_suffix(b",").unwrap_or(record))
    }
}

impl Rows<'_> {
    fn take_tape(&mut self) -> io::Result<Vec<u8>> {
        match self {
            Rows::Text(text, _) => text.take_tape().map_err(io::Error::other),
            Rows::Table(table) => table.take_tape().map_err(io::Error::other),
            _ => Ok(Vec::new()),
        }
    }
}
