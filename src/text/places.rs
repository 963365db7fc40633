//! Nearby offsets stored as a bit mask, so that they can be found without a branch for each byte.

use super::simd::{BLOCK_LEN, ByteRange, bytes_in};
use std::ops::Range;

/// Up to 64 offsets, in rising order: `origin` plus the number of each set bit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Places {
    pub origin: usize,
    pub bits: u64,
}

impl Places {
    #[inline(always)]
    pub fn only(origin: usize) -> Self {
        Places { origin, bits: 1 }
    }

    /// Where `text` has one of `bytes` within `range`, a block at a time.
    #[inline(always)]
    pub fn of(bytes: ByteRange, text: &[u8], range: Range<usize>) -> impl Iterator<Item = Places> {
        range.clone().step_by(BLOCK_LEN).map(move |origin| Places::in_block(bytes, text, origin..range.end))
    }

    /// Where `text` has one of `bytes` in the first block of `range`.
    #[inline(always)]
    pub fn in_block(bytes: ByteRange, text: &[u8], range: Range<usize>) -> Places {
        Places::found_by(
            #[inline(always)]
            |block| bytes_in(block, &[bytes])[0],
            text,
            range,
        )
    }

    /// The places that `find` marks in the first block of `range`. Zeros stand for the bytes beyond `text`.
    #[inline(always)]
    pub fn found_by(find: impl FnOnce(&[u8; BLOCK_LEN]) -> u64, text: &[u8], range: Range<usize>) -> Places {
        let Range { start: origin, end } = range;
        let mut padded = None;
        let block = text[origin..].first_chunk().unwrap_or_else(|| {
            let padded = padded.insert([0; BLOCK_LEN]);
            padded[..text.len() - origin].copy_from_slice(&text[origin..]);
            padded
        });
        Places { origin, bits: find(block) & lowest_bits(end - origin) }
    }

    /// Keeps the offsets that pass `test`.
    #[inline(always)]
    pub fn filter(self, test: impl Fn(usize) -> bool) -> Self {
        let mut bits = 0;
        for at in set_bits(self.bits) {
            bits |= u64::from(test(self.origin + at)) << at;
        }
        Places { bits, ..self }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.bits.count_ones() as usize
    }

    /// The iterator has a known length, which saves a second end test in loops over it.
    #[inline(always)]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |_| {
            let lowest = self.bits.trailing_zeros() as usize;
            self.bits &= self.bits.wrapping_sub(1);
            self.origin + lowest
        })
    }

    #[inline(always)]
    pub fn last(self) -> Option<usize> {
        Some(self.origin + self.bits.checked_ilog2()? as usize)
    }
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// A mask of the lowest `count` bits, or of all bits if `count` is 64 or more.
#[inline(always)]
pub(crate) fn lowest_bits(count: usize) -> u64 {
    if count < BLOCK_LEN { (1 << count) - 1 } else { u64::MAX }
}
