//! Goes back to records that have been read before, in any order.

use super::{Corpus, DocumentError, Place, Record};
use crate::text::{Lines, peek};
use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::Path,
    sync::Arc,
};

/// The start of every so many lines is remembered.
const LINES_PER_MARK: usize = 1024;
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
    /// For each file of plain JSON Lines, the offsets of its marked lines so far.
    marks: HashMap<Arc<Path>, Vec<u64>>,
    kept: BTreeMap<(Arc<Path>, usize), Record>,
}

impl Seeker {
    /// A seeker that has read nothing yet.
    pub fn new(corpus: Corpus) -> Self {
        Seeker { corpus, marks: HashMap::new(), kept: BTreeMap::new() }
    }

    /// The record at a place that reading the corpus gave. For a whole file, it gives that file's fault.
    pub fn fetch(&mut self, place: &Place) -> Result<Record, DocumentError> {
        let row = place.row.unwrap_or(1);
        if let Some(record) = self.kept.get(&(Arc::clone(&place.path), row)) {
            return Ok(record.clone());
        }
        let (opener, file) = (self.corpus.opener(&[]), Place::of_file(Arc::clone(&place.path)));
        let mut records = opener.open_stream(&file, opener.bytes(&file)?)?.into_records(&file);
        if let Some(line) = place.line.filter(|_| records.is_json_lines() && self.is_plain_utf8(&place.path)) {
            return self.read_line(place, line);
        }

        self.kept.clear();
        let (mut count, mut kept_len, mut wanted) = (records.skip_towards(row), 0, None);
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

    /// Whether its bytes can be searched for line ends.
    fn is_plain_utf8(&self, path: &Path) -> bool {
        let start = File::open(path).and_then(peek).ok().filter(|(packing, _)| packing.is_none());
        self.corpus.options.charset.is_none()
            && start.is_some_and(|(_, start)| !start.get_ref().0.get_ref().contains(&0))
    }

    fn read_line(&mut self, place: &Place, line: usize) -> Result<Record, DocumentError> {
        let marks = self.marks.entry(Arc::clone(&place.path)).or_insert_with(|| vec![0]);
        let nearest = (line.saturating_sub(1) / LINES_PER_MARK).min(marks.len() - 1);
        let (mut file, mut offset) = (BufReader::with_capacity(1 << 16, File::open(&place.path)?), marks[nearest]);
        file.seek(SeekFrom::Start(offset))?;
        for passed in nearest * LINES_PER_MARK + 1..line {
            offset += skip_line(&mut file)?;
            marks.extend((passed == marks.len() * LINES_PER_MARK).then_some(offset));
        }
        let (_, json) = Lines::new(file, self.corpus.options).next().ok_or(DocumentError::NoSuchRow(0))?;
        Ok(Record::new(place.clone(), json?))
    }
}

/// Passes the next LF, CRLF or CR, as [`Lines`] counts them, and gives the bytes passed.
fn skip_line(file: &mut impl BufRead) -> std::io::Result<u64> {
    let mut passed = 0;
    loop {
        let bytes = file.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let (len, is_return) = (end.map_or(bytes.len(), |end| end + 1), end.is_some_and(|end| bytes[end] == b'\r'));
        file.consume(len);
        passed += len as u64;
        if is_return && file.fill_buf()?.starts_with(b"\n") {
            file.consume(1);
            passed += 1;
        }
        if end.is_some() || len == 0 {
            return Ok(passed);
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
        let corpus = Corpus::new([folder.path()]).with_shards(Some(crate::corpus::IdType::Uint16));
        let as_record = |entry| if let Entry::Record(record) = entry { record } else { panic!("{entry:?}") };
        let (records, mut seeker) = (Vec::from_iter(corpus.records(&[]).map(as_record)), Seeker::new(corpus));
        assert_eq!(records.len(), 5009);
        for index in [2499, 0, 819, 820, 1638, 4999, 4998, 2500, 5008, 5000, 5003] {
            assert_eq!(seeker.fetch(records[index].place()).unwrap(), records[index]);
        }
    }
}
