//! Megatron's `NAME.idx`, which gives the type of the ids in `NAME.bin` and the place of each sequence.

use super::{
    DocumentError,
    number::{MAX_ROW_LEN, Number, refusal},
};
use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

const MAGIC: &[u8] = b"MMIDIDX\0\0";
/// The magic, a version, a type, the number of sequences and the number of document marks.
const HEADER_LEN: u64 = 9 + 8 + 1 + 8 + 8;

/// The index that lies beside a shard, if one does.
pub(in crate::corpus) fn index_of(shard: &Path) -> Option<PathBuf> {
    Some(shard.with_extension("idx")).filter(|index| index.is_file())
}

/// The shard that lies beside an index, if `path` is one.
pub(in crate::corpus) fn shard_of(path: &Path) -> Option<PathBuf> {
    Some(path.with_extension("bin")).filter(|shard| path.extension().is_some_and(|end| end == "idx") && shard.is_file())
}

/// An index may be larger than memory, so its two lists are each read as a stream.
pub(super) struct Index {
    pub number: Number,
    lengths: BufReader<File>,
    offsets: BufReader<File>,
    unread: u64,
    /// The bytes of the shard up to the end of the last sequence.
    pub shard_len: u64,
}

fn read<const LEN: usize>(source: &mut impl Read) -> io::Result<[u8; LEN]> {
    let mut bytes = [0; LEN];
    source.read_exact(&mut bytes).map(|()| bytes)
}

impl Index {
    pub fn open(path: &Path) -> Result<Index, DocumentError> {
        let damaged = |how: &str| refusal(format!("its index, {}, {how}", path.display()));
        let mut lengths = BufReader::new(File::open(path)?);
        let file_len = lengths.get_ref().metadata()?.len();
        if file_len < HEADER_LEN || read::<9>(&mut lengths)? != MAGIC {
            return Err(damaged("is not one of Megatron's; move it away to read the shard as bare ids"));
        }
        let version = u64::from_le_bytes(read(&mut lengths)?);
        let [type_code] = read(&mut lengths)?;
        let (width, is_signed) = match (version, type_code) {
            (1, 1) => (1, false),
            (1, 2) => (1, true),
            (1, 3) => (2, true),
            (1, 4) => (4, true),
            (1, 5) => (8, true),
            (1, 8) => (2, false),
            _ => {
                return Err(damaged(&format!(
                    "has version {version} and type {type_code}, which are not known to hold ids"
                )));
            }
        };
        let count = u64::from_le_bytes(read(&mut lengths)?);
        if count.saturating_mul(4 + 8) > file_len - HEADER_LEN {
            return Err(damaged("is cut short"));
        }
        let number = Number { width, is_signed, is_big_endian: false };
        let mut index =
            Index { number, lengths, offsets: BufReader::new(File::open(path)?), unread: count, shard_len: 0 };
        index.go_to(count.saturating_sub(1), count)?;
        let last = index.next().transpose()?;
        index.shard_len = last.map_or(0, |(offset, len)| offset.saturating_add(len * width as u64));
        index.go_to(0, count)?;
        Ok(index)
    }

    fn go_to(&mut self, sequence: u64, count: u64) -> io::Result<()> {
        self.lengths.seek(SeekFrom::Start(HEADER_LEN + 4 * sequence))?;
        self.offsets.seek(SeekFrom::Start(HEADER_LEN + 4 * count + 8 * sequence))?;
        self.unread = count - sequence;
        Ok(())
    }

    /// Passes over up to `limit` sequences, and counts them.
    pub fn skip(&mut self, limit: u64) -> io::Result<u64> {
        let count = limit.min(self.unread);
        self.lengths.seek_relative(4 * count as i64)?;
        self.offsets.seek_relative(8 * count as i64)?;
        self.unread -= count;
        Ok(count)
    }

    /// The byte at which the next sequence starts, and its number of ids.
    pub fn next(&mut self) -> Option<Result<(u64, u64), DocumentError>> {
        self.unread = self.unread.checked_sub(1)?;
        let place = read(&mut self.offsets).and_then(|offset| Ok((offset, read(&mut self.lengths)?)));
        Some(match place.map(|(offset, len)| (u64::from_le_bytes(offset), u32::from_le_bytes(len).into())) {
            Ok((_, len)) if len > MAX_ROW_LEN => {
                Err(refusal(format!("its index gives a sequence of {len} ids, past the limit of {MAX_ROW_LEN}")))
            }
            place => place.map_err(Into::into),
        })
    }
}
