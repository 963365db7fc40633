//! Places inside a piece that no token spans, so that the text on each side merges on its own.
//!
//! This turns a sentence of Chinese, or a whole SentencePiece text, into short fragments that
//! repeat. Only places before a non-ASCII character are looked at, `▁` among them. A filter of bits
//! records the bytes that tokens have around such places; a false hit merely leaves a place uncut.

use crate::{text::places_where, vocab::Vocab};
use std::ops::Range;

const BITS_PER_PLACE: usize = 32;
/// The bytes before and after a place that are looked at.
const LEFT: usize = 2;
const RIGHT: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Seams {
    /// A power of two of words.
    filter: Vec<u64>,
    /// Whether any token has this byte before such a place. Mostly that settles it.
    follows: [bool; 256],
}

fn is_lead(byte: u8) -> bool {
    byte >= 0xC0
}

/// The bytes around `at`, with zeros beyond the ends of `text`.
#[inline(always)]
fn window(text: &[u8], at: usize) -> u64 {
    match at.checked_sub(LEFT).and_then(|start| text[start..].first_chunk()) {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => {
            let (start, end) = (at.saturating_sub(LEFT), text.len().min(at + RIGHT));
            text[start..end].iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte))
                << (8 * (LEFT - (at - start)))
        }
    }
}

/// The hash of a token that reaches `left` and `right` bytes into `window`.
#[inline(always)]
fn hash_of(window: u64, left: usize, right: usize) -> usize {
    let seen = window >> (8 * (LEFT - left)) & ((1 << (8 * (left + right))) - 1);
    ((seen | ((4 * left + right) as u64) << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 36) as usize
}

impl Seams {
    pub fn of(vocab: &Vocab) -> Seams {
        let (mut hashes, mut follows) = (Vec::new(), [false; 256]);
        for (key, _) in vocab.model_keys().filter(|(key, _)| !key.is_ascii()) {
            for at in (1..key.len()).filter(|&at| is_lead(key[at])) {
                follows[usize::from(key[at - 1])] = true;
                hashes.push(hash_of(window(key, at), at.min(LEFT), (key.len() - at).min(RIGHT)));
            }
        }
        let words = (hashes.len() * BITS_PER_PLACE / 64).next_power_of_two().clamp(64, 1 << 14);
        let mut filter = vec![0; words];
        hashes.into_iter().for_each(|hash| filter[(hash / 64) & (words - 1)] |= 1 << (hash % 64));
        Seams { filter, follows }
    }

    #[inline(always)]
    fn may_span(&self, text: &[u8], at: usize) -> bool {
        if !self.follows[usize::from(text[at - 1])] {
            return false;
        }
        let (window, mut hits) = (window(text, at), 0);
        for left in 1..=LEFT {
            for right in 1..=RIGHT {
                let hash = hash_of(window, left, right);
                hits |= self.filter[(hash / 64) & (self.filter.len() - 1)] >> (hash % 64);
            }
        }
        hits & 1 == 1
    }

    /// A piece that is not empty, cut at its seams.
    #[inline(always)]
    pub fn fragments(&self, piece: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (seams, mut start) = (places_where(piece, is_lead).filter(|&at| at > 0 && !self.may_span(piece, at)), 0);
        seams.chain([piece.len()]).map(move |end| std::mem::replace(&mut start, end)..end)
    }
}
