//! A text and its place in the pipeline, as one integer.

use crate::text::BLOCK_LEN;
use rustc_hash::FxBuildHasher;
use std::{hash::BuildHasher, ops::Range};

/// A text up to this long is its own key.
pub const MAX_PACKED_LEN: usize = 15;
/// Longer texts than this rarely come twice.
const MAX_HASHED_LEN: usize = 96;

/// What is still to be done with a text. The same bytes can have different ids at each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage(u8);

impl Stage {
    /// Everything from normalizing on.
    pub const RAW_WORD: Stage = Stage(15);
    /// The model.
    pub const PIECE: Stage = Stage(14);
    /// Merging alone: part of a piece is never taken whole.
    pub const FRAGMENT: Stage = Stage(13);
    /// Nothing: it stands between two texts.
    pub const SEPARATOR: Stage = Stage(12);
    pub const MAX_SPLITTERS: usize = 12;

    pub fn after_splitter(depth: usize) -> Self {
        Stage(depth as u8)
    }
}

/// The top byte holds the stage above the length. Below it is the text, or with a length of zero
/// there, the hash and length of a longer text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub u128);

const TOP_BYTE: u32 = u128::BITS - 8;

/// By length, the bits of the text, and the bits of the key's upper half that state the length.
static SHAPES: [(u128, u64); BLOCK_LEN] = {
    let mut shapes = [(0, 0); _];
    let mut len = 0;
    while len <= MAX_PACKED_LEN {
        shapes[len] = ((1 << (8 * len)) - 1, (len as u64) << (TOP_BYTE - u64::BITS));
        len += 1;
    }
    shapes
};

impl Key {
    /// Stands for any text that is too long to be cached.
    pub const NONE: Key = Key(0);

    /// The key of a text that is not empty.
    #[inline(always)]
    pub fn of(text: &[u8], range: Range<usize>, stage: Stage) -> Key {
        Key::packed(text, range.clone(), stage).completed(&text[range])
    }

    /// The key of a short text. That of a long one has only its stage, until it is [completed](Self::completed).
    #[inline(always)]
    pub fn packed(text: &[u8], range: Range<usize>, stage: Stage) -> Key {
        // Reading on past the end avoids a loop over the length.
        let bytes = text[range.start..].first_chunk().map(|bytes| u128::from_le_bytes(*bytes));
        Key::of_start(bytes.unwrap_or_else(|| near_end(text, range.start)), range.len().min(BLOCK_LEN - 1), stage)
    }

    /// The same for the text of `len` bytes that starts with these, and is shorter than a block.
    #[inline(always)]
    pub fn of_start(bytes: u128, len: usize, stage: Stage) -> Key {
        let (mask, len) = SHAPES[len];
        Key(bytes & mask | u128::from(len) << u64::BITS | u128::from(stage.0 << 4) << TOP_BYTE)
    }

    #[inline(always)]
    pub fn completed(self, text: &[u8]) -> Key {
        match text.len() {
            ..=MAX_PACKED_LEN => self,
            len @ ..=MAX_HASHED_LEN => Key(self.0 | (len as u128) << 64 | u128::from(FxBuildHasher.hash_one(text))),
            _ => Key::NONE,
        }
    }

    /// Whether another text could have the same key.
    #[inline(always)]
    pub fn is_hashed(self) -> bool {
        (self.0 >> TOP_BYTE) & 0xF == 0
    }

    #[inline(always)]
    pub fn stage(self) -> Stage {
        Stage((self.0 >> TOP_BYTE) as u8 >> 4)
    }

    #[inline(always)]
    pub fn hash(self) -> usize {
        let product = u128::from(self.0 as u64 ^ (self.0 >> 64) as u64) * 0x9E37_79B9_7F4A_7C15;
        (product as u64 ^ (product >> 64) as u64) as usize
    }
}

/// The fewer than sixteen bytes from `start` on.
#[inline(always)]
fn near_end(text: &[u8], start: usize) -> u128 {
    match text.last_chunk() {
        Some(last) => u128::from_le_bytes(*last).unbounded_shr(8 * (start + last.len() - text.len()) as u32),
        None => text[start..].iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
    }
}

/// The words of a key, and those of its [`Value`].
pub type Entry = [[u32; 4]; 2];
