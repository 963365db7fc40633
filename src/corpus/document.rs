//! One text, held whole: a file, or a field of one of its records.

use super::Event;
use super::{Corpus, DocumentError, Place, file_name::is_named_as_records, format_extension};
use crate::{
    account::{Account, Remark},
    text::{ContainerKind, HOLDS_NUL, TextError, TextReader, peek},
};
use std::cell::OnceCell;
use std::path::Path;

/// A text, and where it is from.
#[derive(Debug)]
pub struct Document {
    pub text: String,
    /// Its file, and its row if it is from a record.
    pub place: Place,
    /// Its field in that record.
    pub field: Option<String>,
    /// What was ignored or respelled in reading it.
    pub account: Account,
}

#[doc(hidden)]
impl Corpus {
    /// The text of one of its files, refusing more than `limit` bytes.
    ///
    /// With a [field](Self::field) or a `row`, it is the text of that record. The row is then the
    /// first unless one is given, and the field is the [likeliest](super::Fields::text_field).
    pub fn document(&self, path: &Path, row: Option<usize>, limit: usize) -> Result<Document, DocumentError> {
        if self.field.is_none() && row.is_none() {
            let place = Place::of_file(path);
            let mut reader = TextReader::new(self.opener(&[]).plain(&place)?.1, self.options);
            let text = reader.read_all(limit)?;
            return Ok(Document { text, account: remarks_on(&reader, &place).collect(), place, field: None });
        }
        let record = self.fetch(path, row.unwrap_or(1))?;
        let fields = record.fields()?;
        let field = self.field.clone().or_else(|| fields.text_field()).unwrap_or_else(|| "text".to_owned());
        match fields.text(&field)? {
            text if text.len() > limit => Err(TextError::TooLong(limit).into()),
            text => {
                Ok(Document { text, place: record.place().clone(), field: Some(field), account: Account::default() })
            }
        }
    }

    /// Every document, refusing more than `limit` bytes in all.
    pub fn texts(&self, limit: usize) -> Result<Vec<String>, DocumentError> {
        let mut texts = Vec::new();
        let mut text = String::new();
        let mut len = 0;
        let failure = OnceCell::new();
        let report = |event: Event<String>| match event {
            Event::Chunk(chunk) if len + chunk.len() > limit => _ = failure.set(TextError::TooLong(limit).into()),
            Event::Chunk(chunk) => {
                len += chunk.len();
                text += &chunk;
            }
            Event::Finished(_) => texts.push(std::mem::take(&mut text)),
            Event::Failed(_, cause) => _ = failure.set(cause),
            Event::Notice(_) => {}
        };
        self.scan_until(&|| failure.get().is_some(), &[], || (), |(), chunk, _| Ok(chunk.text().to_owned()), report);
        failure.into_inner().map_or(Ok(texts), Err)
    }

    /// Whether a file is meant as records and not as one text, going by its name and its start.
    pub fn holds_records(&self, path: &Path) -> bool {
        let opener = self.opener(&[]);
        let place = Place::of_file(path);
        let is_parquet = || {
            opener.bytes(&place).and_then(peek).is_ok_and(|(container, _)| container == Some(ContainerKind::Parquet))
        };
        let has_several = || self.fetch(path, 2).is_ok_and(|record| record.fields().is_ok());
        // Reading ahead in a pipe would take from it.
        path.is_file()
            && (is_named_as_records(path) || is_parquet() || (format_extension(path) == "json" && has_several()))
    }
}

/// What there is to tell about a file that has been read to its end.
pub(super) fn remarks_on(reader: &TextReader<impl std::io::Read>, place: &Place) -> impl Iterator<Item = Remark> {
    let dropped_bom = reader.dropped_bom().then(|| {
        let note = format!("{place} starts with a byte order mark, which was dropped (--raw keeps it)");
        Remark::unused_key("the byte order mark").because(note).notable()
    });
    let holds_nul = reader.holds_nul().then(|| {
        Remark::assumed(format!("{place} {HOLDS_NUL}; --encoding utf-16le reads the first of those")).at_key("NUL")
    });
    dropped_bom.into_iter().chain(holds_nul).map(move |remark| remark.in_file(place))
}
