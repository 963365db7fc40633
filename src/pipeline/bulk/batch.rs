//! Looks up the parts of a text some hundreds at a time.
//!
//! One loop makes the keys and starts to fetch their entries, and a second reads those. Neither
//! branches on what it finds, so the waits for memory overlap.

use super::{
    cache::{INLINE_IDS, Sets},
    key::{Key, Stage},
};
use crate::{
    text::{BLOCK_LEN, Places},
    vocab::TokenId,
};
use std::{mem::replace, ops::Range};

/// The parts of one lookup, whose entries are to stay in the processor's first cache meanwhile.
const MAX_PARTS: usize = if cfg!(test) { 128 } else { 256 };
/// A batch is full with this many misses, which are worth merging together, or with this many ids.
const FULL_MISSES: usize = if cfg!(test) { 20 } else { 100 };
const FULL_IDS: usize = if cfg!(test) { 40 } else { 3072 };
/// A power of two, so that a remainder can take the place of a check of bounds.
const MAX_FOUND: usize = (FULL_IDS + MAX_PARTS * INLINE_IDS).next_power_of_two();

/// A part whose ids were not at hand.
#[derive(Clone, Debug)]
pub struct Miss {
    pub key: Key,
    pub stage: Stage,
    pub range: Range<usize>,
    /// How many of the ids that were found come before it.
    pub found_before: usize,
}

#[derive(Clone, Copy, Debug)]
struct Part {
    key: Key,
    hash: usize,
    end: usize,
}

/// Parts of a text that follow each other without gaps.
#[derive(Debug)]
pub struct Batch {
    /// The parts that wait to be looked up are the first `len`, and reach from `start` to `end`.
    parts: [Part; MAX_PARTS],
    len: usize,
    start: usize,
    end: usize,
    found: [TokenId; MAX_FOUND + INLINE_IDS],
    found_len: usize,
    misses: Vec<Miss>,
}

impl Default for Batch {
    fn default() -> Self {
        let parts = [Part { key: Key::NONE, hash: 0, end: 0 }; MAX_PARTS];
        let found = std::array::from_fn(|_| 0);
        Batch { parts, len: 0, start: 0, end: 0, found, found_len: 0, misses: Vec::new() }
    }
}

impl Batch {
    /// Goes back to the start, for another text.
    pub fn rewind(&mut self) {
        self.len = 0;
        self.start = 0;
        self.end = 0;
        self.forget_results();
    }

    pub fn forget_results(&mut self) {
        self.found_len = 0;
        self.misses.clear();
    }

    /// Where the next part starts.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Whether it can be extended without a lookup first.
    pub fn has_room(&self) -> bool {
        self.len + BLOCK_LEN <= MAX_PARTS
    }

    /// Whether its results must be taken before the next lookup.
    pub fn is_full(&self) -> bool {
        self.misses.len() >= FULL_MISSES || self.found_len >= FULL_IDS
    }

    /// The ids that the cache had at hand, and the parts that they lack.
    pub fn results(&self) -> (&[TokenId], &[Miss]) {
        (&self.found[..self.found_len], &self.misses)
    }

    /// Adds a part up to each of `ends`. `stage_at` is asked for its stage by the number of the bit.
    #[inline(always)]
    pub fn extend(&mut self, sets: Sets<'_>, text: &[u8], ends: Places, stage_at: impl Fn(usize) -> Stage) {
        let Places { origin, bits } = ends;
        let start = self.end;
        let count = ends.len();
        let mut parts = self.parts[self.len..][..count].iter_mut().zip(Places { origin: 0, bits }.iter());
        let put = |part: &mut Part, key: Key, end| {
            *part = Part { key, hash: key.hash(), end };
            sets.prefetch(part.hash);
        };
        // Only the first part can start before the block. The others need no check of their bounds.
        let mut from = 0;
        if origin != start
            && let Some((part, to)) = parts.next()
        {
            put(part, Key::packed(text, start..origin + to, stage_at(to)), origin + to);
            from = to;
        }
        if let Some(window) = text[origin.min(text.len())..].first_chunk::<{ BLOCK_LEN + size_of::<Key>() }>() {
            for (part, to) in parts {
                let bytes = window[from..].first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes));
                put(part, Key::of_start(bytes, (to - replace(&mut from, to)) % BLOCK_LEN, stage_at(to)), origin + to);
            }
        } else {
            for (part, to) in parts {
                put(part, Key::packed(text, origin + replace(&mut from, to)..origin + to, stage_at(to)), origin + to);
            }
        }
        self.len += count;
        self.end = ends.last().unwrap_or(start);
    }

    /// Turns the parts that wait into results.
    #[inline(always)]
    pub fn look_up(&mut self, sets: Sets<'_>, text: &[u8]) {
        let mut gaps = [[0; 2]; MAX_PARTS];
        let mut gap_count = 0;
        let mut found_len = self.found_len;
        for (number, part) in (0..).zip(&self.parts[..self.len]) {
            let (value, is_found) = sets.peek(part.key, part.hash);
            let (ids, count) = value.inline_ids();
            let count = count & usize::from(is_found).wrapping_neg();
            // Both are always written, and kept only if the counts move past them.
            self.found[found_len % MAX_FOUND..][..INLINE_IDS].copy_from_slice(&ids);
            gaps[gap_count % MAX_PARTS] = [number, found_len as u16];
            found_len += count;
            gap_count += usize::from(count == 0);
        }
        self.found_len = found_len;
        for [number, found_before] in gaps[..gap_count].iter().map(|gap| gap.map(usize::from)) {
            let Part { key, end, .. } = self.parts[number];
            let range = number.checked_sub(1).map_or(self.start, |before| self.parts[before].end)..end;
            let stage = key.stage();
            let key = key.completed(&text[range.clone()]);
            sets.prefetch(key.hash());
            self.misses.push(Miss { key, stage, range, found_before });
        }
        self.len = 0;
        self.start = self.end;
    }
}
