//! The records of a whole corpus.

use super::{
    Corpus, DocumentError, Place, Record,
    file_name::{format_extension, is_named_as_records},
    files::Files,
    format::{FileRecords, Opener},
    workers::map_in_batches,
};
use crate::account::Remark;
use std::path::{Path, PathBuf};

/// What reading the records of a corpus comes upon.
#[derive(Debug)]
pub enum Entry {
    Record(Record),
    /// A record, or the rest of a file, that cannot be read.
    Failed(Place, DocumentError),
    /// Something that the reader has ignored or respelled, such as a file that holds no records.
    Remark(Remark),
}

impl Entry {
    /// Roughly the memory that it takes.
    #[doc(hidden)]
    pub fn size(&self) -> usize {
        size_of::<Entry>() + if let Entry::Record(record) = self { record.json().len() } else { 0 }
    }
}

/// The records of every file of a corpus, one at a time.
pub struct Records {
    files: Files,
    opener: Opener,
    file: Option<FileRecords<'static>>,
}

impl Records {
    /// Whether the next entry might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        self.file.as_ref().is_none_or(FileRecords::may_block)
    }

    /// Appends the JSON of the next record to `json` and gives its place, or else the entry that comes before it.
    pub(super) fn next_into(&mut self, json: &mut String) -> Option<Result<Place, Entry>> {
        loop {
            if let Some(file) = &mut self.file {
                if let Some(remark) = file.take_remark() {
                    return Some(Err(Entry::Remark(remark)));
                }
                if let Some(place) = file.next_into(json) {
                    return Some(place.map_err(|(place, error)| Entry::Failed(place, error)));
                }
            }
            self.file = None;
            match self.files.next()?.map(|found| (self.opener.open(&found), found.place)) {
                Ok((Ok(Some(contents)), place)) => self.file = Some(contents.into_records(&place)),
                Ok((Ok(None), place)) => {
                    if let Some(remark) = self.opener.remark_on_skipped(&place) {
                        return Some(Err(Entry::Remark(remark)));
                    }
                }
                Ok((Err(error), place)) | Err((place, error)) => return Some(Err(Entry::Failed(place, error))),
            }
        }
    }
}

impl Iterator for Records {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let mut json = String::new();
        Some(self.next_into(&mut json)?.map_or_else(|entry| entry, |place| Entry::Record(Record::new(place, json))))
    }
}

#[doc(hidden)]
impl Corpus {
    /// Its records, from JSON Lines, JSON, CSV, TSV, Parquet or Arrow.
    ///
    /// If a [field](Self::field) is set, a table gives only the columns that go with it. Otherwise it
    /// gives all of them, among which must be one of the `usual` ones, if there are any.
    pub fn records(&self, usual: &[&str]) -> Records {
        self.records_by(self.opener(usual))
    }

    /// Runs `work` on batches of the entries of [`records`](Self::records), on several threads, until `is_done` holds.
    /// `report` gets the results in order, each with the bytes read for it.
    pub(crate) fn map_records<W: Send, R: Send>(
        &self,
        usual: &[&str],
        is_done: &dyn Fn() -> bool,
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Vec<Entry>) -> R + Sync,
        mut report: impl FnMut(R, u64),
    ) {
        let records = self.records(usual);
        let meter = records.opener.meter.clone();
        let entries = records.take_while(|_| !is_done());
        map_in_batches(self.threads, entries, (Entry::size, 1 << 10..=128 << 10), new_state, work, |results| {
            report(results, meter.take())
        });
    }

    /// One record of one of its files again, as [`records`](Self::records) gives it.
    pub fn fetch(&self, path: &Path, row: usize) -> Result<Record, DocumentError> {
        let opener = self.opener(&[]);
        let place = Place::of_file(path);
        let mut records = opener.open_stream(&place, opener.bytes(&place)?)?.into_records(&place);
        let mut count = records.skip_towards(row);
        let mut last_failure = None;
        for record in records {
            count += 1;
            match record.map_err(|(_, error)| error) {
                record if count == row => return record,
                record => last_failure = record.err(),
            }
        }
        Err(last_failure.unwrap_or(DocumentError::NoSuchRow(count)))
    }

    /// The first file of records that would be read as plain text for want of a [field](Self::field),
    /// with the field that most likely has their text.
    pub fn overlooked_records(&self) -> Option<(PathBuf, String)> {
        let mut paths = self.files().flatten().map(|found| found.place.path);
        let is_worth_a_look = |path: &Path| is_named_as_records(path) || format_extension(path) == "json";
        let suggest = |path: &Path| Some((path.to_owned(), self.fetch(path, 1).ok()?.fields().ok()?.text_field()?));
        self.field.is_none().then(|| {
            paths.find_map(|path| (is_worth_a_look(&path) && self.holds_records(&path)).then(|| suggest(&path))?)
        })?
    }

    /// The field that most likely has the text, if every one of its files holds records. A corpus that
    /// mixes records with other files has none, since reading a field would leave those out.
    pub fn common_field(&self) -> Option<String> {
        let (_, field) = self.overlooked_records()?;
        self.files().flatten().all(|found| self.holds_records(&found.place.path)).then_some(field)
    }

    pub(super) fn records_by(&self, opener: Opener) -> Records {
        Records { files: self.files(), opener, file: None }
    }

    pub(crate) fn opener(&self, usual: &[&str]) -> Opener {
        let wanted = self
            .field
            .clone()
            .map_or_else(|| usual.iter().map(|&field| field.to_owned()).collect(), |field| vec![field]);
        let Corpus { options, reads_shards, id_type, .. } = *self;
        let reads_all_fields = self.field.is_none();
        let further_fields = self.further_fields.clone();
        Opener { wanted, reads_all_fields, further_fields, options, reads_shards, id_type, ..Opener::default() }
    }
}
