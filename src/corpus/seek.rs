//! Goes back to records that have been read before, in any order.

use super::{Corpus, DocumentError, Place, Record, line_index::LineIndex};
use crate::text::Lines;
use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    sync::Arc,
};

/// Where a file must be read from its start, the rows this near are kept, up to this many bytes.
const NEIGHBOURS: usize = 256;
const RECORDS_PER_MARK: usize = 512;
const MAX_KEPT_LEN: usize = 16 << 20;

/// Fetches records as [`Corpus::fetch`] does, but remembers enough to be quick the next time.
///
/// Plain JSON Lines and shards are entered at the record, Parquet at its row group, and CSV and JSON near a record
/// that has been passed before. Anything else, such as a compressed file, is read from its start.
#[derive(Debug)]
pub struct Seeker {
    corpus: Corpus,
    line_indexes: HashMap<Arc<Path>, LineIndex>,
    /// By a number of records, the offset after the last of them. Number 1 marks the end of the file's head.
    marks: HashMap<Arc<Path>, BTreeMap<usize, u64>>,
    kept: BTreeMap<(Arc<Path>, usize), Record>,
}

impl Seeker {
    /// A seeker that has read nothing yet.
    pub fn new(corpus: Corpus) -> Self {
        Seeker { corpus, line_indexes: HashMap::new(), marks: HashMap::new(), kept: BTreeMap::new() }
    }

    /// The record at a place that reading the corpus gave. For a whole file, it gives that file's fault.
    pub fn fetch(&mut self, place: &Place) -> Result<Record, DocumentError> {
        let row = place.row.unwrap_or(1);
        if let Some(record) = self.kept.get(&(Arc::clone(&place.path), row)) {
            return Ok(record.clone().at(place));
        }
        let opener = self.corpus.opener(&[]);
        let file = Place::of_file(Arc::clone(&place.path));
        let mut records = opener.open_stream(&file, opener.bytes(&file)?)?.into_records(&file);
        let options = self.corpus.options;
        if let Some(line) = place.line.filter(|_| records.is_json_lines() && LineIndex::suits(&place.path, options)) {
            let file = self.line_indexes.entry(Arc::clone(&place.path)).or_default().open_at(&place.path, line)?;
            let (_, json) = Lines::new(file, options).next().ok_or(DocumentError::NoSuchRow(0))?;
            return Ok(Record::new(place.clone(), json?));
        }

        self.kept.clear();
        let mut count = records.skip_towards(row);
        let is_plain = LineIndex::suits(&place.path, options);
        let marks = self.marks.entry(Arc::clone(&place.path)).or_default();
        let mut skipped_len = 0;
        if let Some((&head_len, (&passed, &offset))) =
            marks.get(&1).zip(marks.range(..row.saturating_sub(NEIGHBOURS)).next_back())
        {
            // With its first record, the head has whatever the format needs: a header, or an opening bracket.
            let mut rest = File::open(&place.path)?;
            rest.seek(SeekFrom::Start(offset))?;
            let spliced = File::open(&place.path)?.take(head_len).chain(rest);
            records = opener.open_stream(&file, Box::new(spliced))?.into_records(&file);
            records.next();
            (count, skipped_len) = (passed, offset - head_len);
        }
        let mut kept_len = 0;
        let mut wanted = None;
        while let Some(record) = records.next() {
            count += 1;
            if let Some(offset) =
                records.splice_point().filter(|_| is_plain && record.is_ok() && count % RECORDS_PER_MARK == 1)
            {
                marks.insert(count, skipped_len + offset);
            }
            if let Some(record) =
                record.as_ref().ok().filter(|_| count.abs_diff(row) <= NEIGHBOURS && kept_len < MAX_KEPT_LEN)
            {
                kept_len += record.json().len();
                self.kept.insert((Arc::clone(&place.path), count), record.clone());
            }
            wanted = wanted.or((count == row).then_some(record));
            if count >= row && (count >= row + NEIGHBOURS || kept_len >= MAX_KEPT_LEN) {
                break;
            }
        }
        match wanted {
            Some(Ok(record)) => Ok(record.at(place)),
            // A fault is described by its place in the whole file.
            _ if skipped_len > 0 => self.corpus.fetch(&place.path, row),
            Some(Err((_, error))) => Err(error),
            None => Err(DocumentError::NoSuchRow(count)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Entry;

    #[test]
    fn every_record_is_found_again_in_any_order() {
        let folder = tempfile::tempdir().unwrap();
        let ends = ["\n", "\r\n", "\n\n", "\r"];
        let lines: String = (0..2500).map(|row| format!("{{\"n\": {row}}}{}", ends[row % 4])).collect();
        std::fs::write(folder.path().join("a.jsonl"), format!("\u{FEFF}{lines}")).unwrap();
        std::fs::write(folder.path().join("b.jsonl.zst"), zstd::encode_all(lines.as_bytes(), 1).unwrap()).unwrap();
        std::fs::write(folder.path().join("c.bin"), Vec::from_iter((0..9000_u16).flat_map(u16::to_le_bytes))).unwrap();
        let table = String::from_iter((0..2500).map(|row| format!("{row},\"a\n{row}\"\r\n")));
        std::fs::write(folder.path().join("d.csv"), format!("\u{FEFF}n,text\r\n{table}")).unwrap();
        let items = Vec::from_iter((0..2500).map(|row| format!("{{\"n\": {row}}}")));
        std::fs::write(folder.path().join("e.json"), format!("[{}]", items.join(", "))).unwrap();
        let corpus = Corpus::new([folder.path()]).with_shards(Some(crate::corpus::IdType::Uint16));
        let as_record = |entry| if let Entry::Record(record) = entry { record } else { panic!("{entry:?}") };
        let records = Vec::from_iter(corpus.records(&[]).map(as_record));
        let mut seeker = Seeker::new(corpus);
        assert_eq!(records.len(), 10_009);
        for index in [
            2499, 0, 819, 820, 1638, 4999, 4998, 2500, 5008, 5000, 5003, 6400, 7508, 5009, 6000, 9000, 10_008, 8400,
            7509,
        ] {
            assert_eq!(seeker.fetch(records[index].place()).unwrap(), records[index]);
        }
        assert_eq!(seeker.marks.values().filter(|marks| marks.len() == 5).count(), 2);
    }
}
