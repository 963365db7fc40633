//! The tokens of short pieces that have been seen, with their places, for encoding with spans.

use crate::model::Symbol;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// It stays within a few megabytes. The commonest pieces come early, so nothing is ever replaced.
const MAX_PIECES: usize = 100_000;

#[derive(Debug, Default)]
pub(super) struct PieceCache {
    places: FxHashMap<u128, Range<u32>>,
    tokens: Vec<Symbol>,
}

impl PieceCache {
    /// A 1 and then the piece's bytes, if they fit.
    pub fn key(piece: &[u8]) -> Option<u128> {
        (piece.len() < size_of::<u128>()).then(|| piece.iter().fold(1, |key, &byte| key << 8 | u128::from(byte)))
    }

    pub fn get(&self, key: u128) -> Option<&[Symbol]> {
        self.places.get(&key).map(|place| &self.tokens[place.start as usize..place.end as usize])
    }

    pub fn insert(&mut self, key: u128, tokens: &[Symbol]) {
        if self.places.len() < MAX_PIECES {
            let start = self.tokens.len() as u32;
            self.tokens.extend(tokens);
            self.places.insert(key, start..self.tokens.len() as u32);
        }
    }
}
