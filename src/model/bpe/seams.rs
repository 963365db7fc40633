//! Places inside a piece that no token spans, so that the text on each side merges on its own.
//!
//! This turns a sentence of Chinese, or a whole SentencePiece text, into short fragments that
//! repeat. Only places before a non-ASCII character are looked at, `▁` among them. A filter of bits
//! records the bytes that tokens have around such places; a false hit merely leaves a place uncut.

use crate::vocab::Vocab;
use std::ops::Range;

const FILTER_BITS: u32 = 21;
/// The bytes before and after a place that are looked at.
const LEFT: usize = 2;
const RIGHT: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Seams(Vec<u64>);

fn is_lead(byte: u8) -> bool {
    byte >= 0xC0
}

/// The bytes around `at`, with zeros beyond the ends of `text`.
#[inline(always)]
fn window(text: &[u8], at: usize) -> u64 {
    match at.checked_sub(LEFT).and_then(|start| text[start..].first_chunk()) {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => u64::from_le_bytes(std::array::from_fn(|i| {
            (at + i).checked_sub(LEFT).and_then(|i| text.get(i)).copied().unwrap_or(0)
        })),
    }
}

/// The filter's bit for a token that reaches `left` and `right` bytes into `window`.
#[inline(always)]
fn bit_of(window: u64, left: usize, right: usize) -> usize {
    let seen = window >> (8 * (LEFT - left)) & ((1 << (8 * (left + right))) - 1);
    ((seen | ((4 * left + right) as u64) << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - FILTER_BITS)) as usize
}

impl Seams {
    pub fn of(vocab: &Vocab) -> Seams {
        let mut filter = vec![0; 1 << (FILTER_BITS - 6)];
        for (key, _) in vocab.model_keys() {
            for at in (1..key.len()).filter(|&at| is_lead(key[at])) {
                let bit = bit_of(window(key, at), at.min(LEFT), (key.len() - at).min(RIGHT));
                filter[bit / 64] |= 1 << (bit % 64);
            }
        }
        Seams(filter)
    }

    #[inline(always)]
    fn may_span(&self, text: &[u8], at: usize) -> bool {
        let (window, mut hits) = (window(text, at), 0);
        for left in 1..=LEFT {
            for right in 1..=RIGHT {
                let bit = bit_of(window, left, right);
                hits |= self.0[bit / 64] >> (bit % 64);
            }
        }
        hits & 1 == 1
    }

    /// `piece`, cut at its seams.
    #[inline]
    pub fn fragments(&self, piece: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end;
            end = (start + 1..piece.len())
                .find(|&at| is_lead(piece[at]) && !self.may_span(piece, at))
                .unwrap_or(piece.len());
            (start < end).then_some(start..end)
        })
    }
}
