//! Places inside a piece that no token spans, so that the text on each side has its own tokens.
//!
//! This turns a sentence of Chinese, or a whole SentencePiece text, into short fragments that
//! repeat. Filters of bits record the bytes that tokens have around the places that are looked at;
//! a false hit merely leaves a place uncut.

use crate::{
    text::{BLOCK_LEN, ByteRange, LEAD_BYTES, Places, is_in, set_bits},
    vocab::Vocab,
};
use std::ops::Range;

const BITS_PER_PLACE: usize = 32;
const MAX_WORDS: usize = 1 << 14;
/// The bytes before and after a place that are looked at.
const LEFT: usize = 2;
const RIGHT: usize = 3;
/// Characters beyond ASCII, `▁` among them, and then controls, digits and most punctuation.
const ALL_BUT_LETTERS: ByteRange = (LEAD_BYTES.0, b'?');

#[derive(Clone, Debug)]
pub(crate) struct CutPoints {
    /// By how far a token reaches to the left and to the right. All but the last are small.
    filters: [[Filter; RIGHT]; LEFT],
    /// The bytes before which a safe cut point is looked for.
    candidates: ByteRange,
    /// By the two bytes at a place, a bit for each filter that has them. Mostly this settles it.
    filters_by_bytes: Box<[u8]>,
}

/// A power of two of words.
#[derive(Clone, Debug)]
struct Filter(Vec<u64>);

impl Filter {
    fn of(hashes: Vec<usize>) -> Self {
        let mut words = vec![0; (hashes.len() * BITS_PER_PLACE / 64).next_power_of_two().clamp(64, MAX_WORDS)];
        let mask = words.len() - 1;
        for hash in hashes {
            words[(hash / 64) & mask] |= 1 << (hash % 64);
        }
        Filter(words)
    }

    #[inline(always)]
    fn may_have(&self, hash: usize) -> bool {
        self.0[(hash / 64) & (self.0.len() - 1)] >> (hash % 64) & 1 == 1
    }
}

const fn filter_bit(left: usize, right: usize) -> u8 {
    1 << ((left - 1) * RIGHT + right - 1)
}

#[inline(always)]
fn bytes_at(window: u64) -> usize {
    usize::from((window >> (8 * (LEFT - 1))) as u16)
}

/// The bytes around `at`, with zeros beyond the ends of `text`.
#[inline(always)]
fn window(text: &[u8], at: usize) -> u64 {
    match at.checked_sub(LEFT).and_then(|start| text[start..].first_chunk()) {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => {
            let start = at.saturating_sub(LEFT);
            let end = text.len().min(at + RIGHT);
            text[start..end].iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte))
                << (8 * (LEFT - (at - start)))
        }
    }
}

/// The hash of a token that reaches `left` and `right` bytes into `window`.
#[inline(always)]
fn hash_of(window: u64, left: usize, right: usize) -> usize {
    let seen = window >> (8 * (LEFT - left)) & ((1 << (8 * (left + right))) - 1);
    (seen.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

impl CutPoints {
    pub fn of(vocab: &Vocab) -> CutPoints {
        // The pattern of a byte-level model has cut ASCII already.
        let candidates = if vocab.is_byte_level() { LEAD_BYTES } else { ALL_BUT_LETTERS };
        let mut hashes = <[[Vec<usize>; RIGHT]; LEFT]>::default();
        let mut filters_by_bytes = vec![0; 1 << u16::BITS];
        for (key, _) in vocab.model_keys().filter(|(key, _)| !(vocab.is_byte_level() && key.is_ascii())) {
            for at in (1..key.len()).filter(|&at| is_in(candidates, key[at])) {
                let left = at.min(LEFT);
                let right = (key.len() - at).min(RIGHT);
                filters_by_bytes[bytes_at(window(key, at))] |= filter_bit(left, right);
                hashes[left - 1][right - 1].push(hash_of(window(key, at), left, right));
            }
        }
        CutPoints {
            filters: hashes.map(|row| row.map(Filter::of)),
            candidates,
            filters_by_bytes: filters_by_bytes.into(),
        }
    }

    #[inline(always)]
    fn may_span(&self, text: &[u8], at: usize) -> bool {
        let window = window(text, at);
        let may_have =
            |left: usize, right: usize| self.filters[left - 1][right - 1].may_have(hash_of(window, left, right));
        match self.filters_by_bytes[bytes_at(window)] {
            0 => false,
            filters if filters == filter_bit(LEFT, RIGHT) => may_have(LEFT, RIGHT),
            filters => set_bits(filters.into()).any(|bit| may_have(bit / RIGHT + 1, bit % RIGHT + 1)),
        }
    }

    /// The safe cut points inside the `piece` of `text`.
    #[inline(always)]
    pub fn within(&self, text: &[u8], piece: Range<usize>) -> impl Iterator<Item = Places> {
        let origins = (piece.start + 1..piece.end).step_by(BLOCK_LEN);
        origins.map(move |origin| self.in_block(text, origin..piece.end))
    }

    /// The safe cut points in the first block of `range`, which starts after the first byte of a piece.
    #[inline(always)]
    pub fn in_block(&self, text: &[u8], range: Range<usize>) -> Places {
        Places::in_block(self.candidates, text, range).filter(
            #[inline(always)]
            |at| !self.may_span(text, at),
        )
    }
}
