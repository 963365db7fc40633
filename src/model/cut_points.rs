//! Places inside a piece that no token spans, so that the text on each side has its own tokens.
//!
//! This turns a sentence of Chinese, or a whole SentencePiece text, into short fragments that
//! repeat. A filter of bits records the bytes that tokens have around the places that are looked at;
//! a false hit merely leaves a place uncut.

use crate::{
    text::{BLOCK_LEN, ByteRange, LEAD_BYTES, Places, is_in, lowest_bits},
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

/// A bit for each byte of a window that a token covers.
type Reach = u8;
const FULL: Reach = (1 << (LEFT + RIGHT)) - 1;
/// By reach, the bits of those bytes.
static MASKS: [u64; FULL as usize + 1] = {
    let mut masks = [0; _];
    let mut reach = 1;
    while reach < masks.len() {
        masks[reach] = masks[reach & (reach - 1)] | 0xFF << (8 * reach.trailing_zeros());
        reach += 1;
    }
    masks
};

#[derive(Clone, Debug)]
pub(crate) struct CutPoints {
    /// The bytes before which a safe cut point is looked for.
    candidates: ByteRange,
    /// By the two bytes at a place, the reach that all the tokens share that span it, or 0 if none does.
    reaches: Box<[Reach; 1 << u16::BITS]>,
    /// A power of two of words. A token that fills its window is recorded by all of that, and any other by the shared reach.
    filter: Vec<u64>,
}

#[inline(always)]
fn bytes_at(window: u64) -> usize {
    usize::from((window >> (8 * (LEFT - 1))) as u16)
}

/// The `N` bytes from [`LEFT`] before `at` on, with zeros beyond the ends of `text`.
fn padded<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    let start = at.saturating_sub(LEFT);
    let present = &text[start..text.len().min(at + N - LEFT)];
    let mut bytes = [0; N];
    bytes[LEFT - (at - start)..][..present.len()].copy_from_slice(present);
    bytes
}

/// The word and the bit that record `reach` of `window`, in a filter of `len` words.
#[inline(always)]
fn place_in_filter(window: u64, reach: Reach, len: usize) -> (usize, u64) {
    let hash = (window & MASKS[usize::from(reach & FULL)]).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 44) as usize & (len - 1), hash >> 58)
}

impl CutPoints {
    pub fn of(vocab: &Vocab) -> CutPoints {
        // The pattern of a byte-level model has cut ASCII already.
        let candidates = if vocab.is_byte_level() { LEAD_BYTES } else { ALL_BUT_LETTERS };
        let mut spanned = Vec::new();
        let mut reaches: Box<[Reach; _]> = Box::new([0; _]);
        for (key, _) in vocab.model_keys().filter(|(key, _)| !(vocab.is_byte_level() && key.is_ascii())) {
            for at in (1..key.len()).filter(|&at| is_in(candidates, key[at])) {
                let window = u64::from_le_bytes(padded(key, at));
                let reach =
                    (lowest_bits(LEFT + key.len() - at) & !lowest_bits(LEFT.saturating_sub(at))) as Reach & FULL;
                let shared = &mut reaches[bytes_at(window)];
                *shared = if *shared == 0 { reach } else { *shared & reach };
                spanned.push((window, reach));
            }
        }
        let mut filter = vec![0; (spanned.len() * BITS_PER_PLACE / 64).next_power_of_two().clamp(64, MAX_WORDS)];
        for (window, reach) in spanned {
            let reach = if reach == FULL { FULL } else { reaches[bytes_at(window)] };
            let (word, bit) = place_in_filter(window, reach, filter.len());
            filter[word] |= 1 << bit;
        }
        CutPoints { candidates, reaches, filter }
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
        self.among(Places::in_block(self.candidates, text, range), text)
    }

    /// Those of `places` that no token can span. Each must be at one of the candidates, as every lead byte is.
    #[inline(always)]
    pub fn among(&self, places: Places, text: &[u8]) -> Places {
        let mut copy = None;
        let around: &[u8; BLOCK_LEN + size_of::<u64>()] = (places.origin.checked_sub(LEFT))
            .and_then(|start| text[start..].first_chunk())
            .unwrap_or_else(|| copy.insert(padded(text, places.origin)));
        let window = |at: usize| around[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let reach = |at| self.reaches[bytes_at(window(at))];
        let may_have = |at, reach| {
            let (word, bit) = place_in_filter(window(at), reach, self.filter.len());
            self.filter[word] >> bit & 1 == 1
        };
        // Neither pass branches on what it finds. Between words, the first mostly settles it.
        let doubtful = Places { origin: 0, ..places }.filter(|at| reach(at) != 0);
        let spanned = doubtful.filter(|at| may_have(at, FULL) | may_have(at, reach(at)));
        Places { bits: places.bits & !spanned.bits, ..places }
    }
}
