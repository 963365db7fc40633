//! Goes back to records that have been read before, in any order.

use super::{Corpus, DocumentError, Place, Record, line_index::LineIndex};
use crate::text::Lines;
use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

/// Where a file must be read from its start, the rows this near are kept, up to this many bytes.
const NEIGHBOURS: usize = 256;
const MAX_KEPT_LEN: usize = 16 << 20;

/// Fetches records as [`Corpus::fetch`] does, but remembers enough to be quick the next time.
///
/// Plain JSON Lines and shards are entered at the record, and Parquet at its row group.
/// Anything else is read from its start.
#[derive(Debug)]
pub struct Seeker {
    corpus: Corpus,
    line_indexes: HashMap<Arc<Path>, LineIndex>,
    kept: BTreeMap<(Arc<Path>, usize), Record>,
}

impl Seeker {
    /// A seeker that has read nothing yet.
    pub fn new(corpus: Corpus) -> Self {
        Seeker { corpus, line_indexes: HashMap::new(), kept: BTreeMap::new() }
    }

    /// The record at a place that reading the corpus gave. For a whole file, it gives that file's fault.
    pub fn fetch(&mut self, place: &Place) -> Result<Record, DocumentError> {
        let row = place.row.unwrap_or(1);
        if let Some(record) = self.kept.get(&(Arc::clone(&place.path), row)) {
            return Ok(record.clone());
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
        let mut kept_len = 0;
        let mut wanted = None;
        for record in records {
            count += 1;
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
        wanted.map_or(Err(DocumentError::NoSuchRow(count)), |record| record.map_err(|(_, error)| error))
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
        let corpus = Corpus::new([folder.path()]).with_shards(Some(crate::corpus::IdType::Uint16));
        let as_record = |entry| if let Entry::Record(record) = entry { record } else { panic!("{entry:?}") };
        let records = Vec::from_iter(corpus.records(&[]).map(as_record));
        let mut seeker = Seeker::new(corpus);
        assert_eq!(records.len(), 5009);
        for index in [2499, 0, 819, 820, 1638, 4999, 4998, 2500, 5008, 5000, 5003] {
            assert_eq!(seeker.fetch(records[index].place()).unwrap(), records[index]);
        }
    }
}
