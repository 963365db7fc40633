//! Looks up the parts of a text some hundreds at a time.
//!
//! One loop makes the keys and starts to fetch their entries, and a second reads those. Neither
//! branches on what it finds, so the waits for memory overlap.

use super::{
    cache::{INLINE_IDS, Sets},
    key::{Key, Stage},
};
use crate::{text::Places, vocab::TokenId};
use std::ops::Range;

const FULL_LEN: usize = if cfg!(test) { 20 } else { 2048 };

/// A part whose ids were not at hand.
#[derive(Clone, Debug)]
pub struct Miss {
    pub key: Key,
    pub stage: Stage,
    pub range: Range<usize>,
    /// How many of the ids that were found come before it.
    pub found_before: usize,
}

/// Parts of a text that follow each other without gaps.
#[derive(Debug, Default)]
pub struct Batch {
    /// The start of the first part, and the end of the last.
    start: usize,
    end: usize,
    /// Each with its end.
    parts: Vec<(Key, usize)>,
    found: Vec<TokenId>,
    /// The number of each part that was missed, and the ids found before it.
    gaps: Vec<[u32; 2]>,
    misses: Vec<Miss>,
}

impl Batch {
    /// Goes back to the start, for another text.
    pub fn rewind(&mut self) {
        self.parts.clear();
        (self.start, self.end) = (0, 0);
    }

    /// Where the next part starts.
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn is_full(&self) -> bool {
        self.parts.len() >= FULL_LEN
    }

    /// Adds a part up to each of `ends`.
    #[inline(always)]
    pub fn extend(&mut self, sets: Sets<'_>, text: &[u8], ends: Places, stage: Stage) {
        let mut start = self.end;
        self.end = ends.last().unwrap_or(start);
        self.parts.extend(ends.iter().map(move |end| {
            let key = Key::packed(text, std::mem::replace(&mut start, end)..end, stage);
            sets.prefetch(key);
            (key, end)
        }));
    }

    /// Takes all parts out, and gives the ids that the cache has at hand and the parts that they lack.
    #[inline(never)]
    pub fn look_up(&mut self, sets: Sets<'_>, text: &[u8]) -> (&[TokenId], &[Miss]) {
        if self.gaps.len() < self.parts.len() {
            self.gaps.resize(self.parts.len(), [0; 2]);
            self.found.resize(INLINE_IDS * self.parts.len(), 0);
        }
        let (found, gaps) = (&mut self.found[..], &mut self.gaps[..]);
        let (mut found_len, mut gap_count) = (0, 0);
        for (number, &(key, _)) in self.parts.iter().enumerate() {
            let (value, is_found) = sets.peek(key);
            let (ids, count) = value.inline_ids();
            let count = count * usize::from(is_found);
            // Both are always written, and kept only if the counts move past them.
            found[found_len..found_len + INLINE_IDS].copy_from_slice(&ids);
            gaps[gap_count] = [number as u32, found_len as u32];
            found_len += count;
            gap_count += usize::from(count == 0);
        }

        self.misses.clear();
        self.misses.extend(gaps[..gap_count].iter().map(|&[number, found_before]| {
            let (key, end) = self.parts[number as usize];
            let range = number.checked_sub(1).map_or(self.start, |before| self.parts[before as usize].1)..end;
            let (stage, key) = (key.stage(), key.completed(&text[range.clone()]));
            sets.prefetch(key);
            Miss { key, stage, range, found_before: found_before as usize }
        }));
        self.parts.clear();
        self.start = self.end;
        (&found[..found_len], &self.misses)
    }
}
