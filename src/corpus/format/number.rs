//! How a shard stores one id, and the limits that all shards share.

use super::DocumentError;

pub(super) const MAX_ROW_LEN: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub width: usize,
    pub is_signed: bool,
    pub is_big_endian: bool,
}

impl Number {
    pub(super) fn read(self, bytes: &[u8]) -> i128 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        let spare = 64 - 8 * self.width;
        if self.is_signed { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
    }

    pub(super) fn max(self) -> u64 {
        u64::MAX >> (64 - 8 * self.width + usize::from(self.is_signed))
    }
}

pub(super) fn refusal(why: impl Into<String>) -> DocumentError {
    DocumentError::Record(why.into())
}
