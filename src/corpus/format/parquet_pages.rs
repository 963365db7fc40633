//! Refuses a page of Parquet that is too large, before the `parquet` crate allocates what its header asks for.

use bytes::Bytes;
use parquet::{
    errors::{ParquetError, Result},
    file::reader::{ChunkReader, Length},
};
use std::{
    fs::File,
    io::{BufRead, BufReader},
};

const MAX_PAGE_LEN: u64 = 1 << 30;
/// The length of the metadata, and the signature.
const FOOTER_LEN: u64 = 8;
/// In Thrift's compact protocol: the next field, a 32-bit integer.
const NEXT_INTEGER: u8 = 0x15;

pub(super) struct BoundedPages {
    pub file: File,
    pub len: u64,
}

impl Length for BoundedPages {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for BoundedPages {
    type T = BufReader<File>;

    /// Only the footer and the headers of pages are read as streams.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut stream = self.file.get_read(start)?;
        if start.saturating_add(FOOTER_LEN) < self.len && unpacked_len(stream.fill_buf()?) > Some(MAX_PAGE_LEN) {
            return Err(ParquetError::General(format!("a page is over the limit of {} GiB", MAX_PAGE_LEN >> 30)));
        }
        Ok(stream)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        if start.saturating_add(len as u64) > self.len {
            return Err(ParquetError::General("a page reaches past the end".to_owned()));
        }
        self.file.get_bytes(start, len)
    }
}

/// A header starts with the page's type and then this, as a zigzag varint.
fn unpacked_len(header: &[u8]) -> Option<u64> {
    let [NEXT_INTEGER, _, NEXT_INTEGER, rest @ ..] = header else { return None };
    prost::decode_length_delimiter(rest).ok().map(|zigzag| zigzag as u64 >> 1)
}
