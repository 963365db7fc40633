//! The ids of short texts that have been seen before, in bounded memory.

use crate::vocab::TokenId;
use rustc_hash::FxHashMap;

pub const MAX_KEY_LEN: usize = 15;
/// Tags tell apart the same bytes at different depths of the pipeline.
pub const TAGS: usize = 16;

const INLINE_IDS: usize = 3;
/// 8 MiB in all.
const MAX_SETS: usize = 1 << 17;
const BYTES_PER_SET: usize = 64;
const MAX_SPILLED_IDS: usize = 1 << 19;
const MAX_LONG_KEY_LEN: usize = 96;
const MAX_LONG_KEYS: usize = 1 << 14;

/// Up to 15 bytes, with their length and a tag in the sixteenth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key(u128);

static MASKS: [u128; 16] = {
    let (mut masks, mut len) = ([0; 16], 0);
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

impl Key {
    /// The key of the first `len` bytes of `text`. Reading on past them avoids a loop over the length.
    #[inline(always)]
    pub fn new(text: &[u8], len: usize, tag: usize) -> Option<Key> {
        let mask = MASKS.get(len)?;
        let bytes =
            text.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)));
        Some(Key(u128::from_le_bytes(bytes) & mask | ((tag << 4 | len) as u128) << (8 * MAX_KEY_LEN)))
    }

    #[inline(always)]
    fn hash(self) -> usize {
        let product = u128::from(self.0 as u64 ^ 0x243F_6A88_85A3_08D3)
            * u128::from((self.0 >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15);
        (product as u64 ^ (product >> 64) as u64) as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    key: Key,
    /// The ids if they fit, and otherwise first their place among the spilled ones.
    ids: [TokenId; INLINE_IDS],
    count: u32,
}

/// One cache line. The first key to arrive stays, since common words come early; later ones take turns.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Set([Entry; 2]);

#[derive(Debug, Default)]
pub struct Cache {
    /// A power of two, or none until there is enough text to repay them.
    sets: Vec<Set>,
    spilled: Vec<TokenId>,
    long: FxHashMap<Box<[u8]>, Box<[TokenId]>>,
}

impl Cache {
    /// Grows to suit the amount of text that has been encoded. It starts afresh each time, so rarely.
    pub fn size_for(&mut self, text_len: usize) {
        let wanted = (text_len / BYTES_PER_SET).min(MAX_SETS);
        if wanted >= 16 && wanted > self.sets.len() {
            self.sets = vec![Set::default(); (4 * wanted).next_power_of_two().min(MAX_SETS)];
            self.spilled.clear();
        }
    }

    /// Appends the ids of `key` if they are known.
    #[inline(always)]
    pub fn append(&self, key: Key, ids: &mut Vec<TokenId>) -> bool {
        let Some(Set([first, second])) = self.sets.get(key.hash() & self.sets.len().wrapping_sub(1)) else {
            return false;
        };
        let entry = if first.key == key { first } else { second };
        if entry.key != key {
            return false;
        }
        let count = entry.count as usize;
        if count <= INLINE_IDS {
            // A fixed copy and a cut, where a copy of `count` would branch on it.
            let len = ids.len();
            ids.extend_from_slice(&entry.ids);
            ids.truncate(len + count);
        } else {
            ids.extend_from_slice(&self.spilled[entry.ids[0] as usize..][..count]);
        }
        true
    }

    pub fn insert(&mut self, key: Key, ids: &[TokenId]) {
        if self.spilled.len() + ids.len() > MAX_SPILLED_IDS {
            self.spilled.clear();
            self.sets.fill(Set::default());
        }
        let place = key.hash() & self.sets.len().wrapping_sub(1);
        let Some(Set(entries)) = self.sets.get_mut(place) else { return };
        let mut entry = Entry { key, ids: [self.spilled.len() as u32; INLINE_IDS], count: ids.len() as u32 };
        match entry.ids.get_mut(..ids.len()) {
            Some(inline) => inline.copy_from_slice(ids),
            None => self.spilled.extend_from_slice(ids),
        }
        entries[usize::from(entries[0].key != Key::default())] = entry;
    }

    /// The ids of a whole piece that is too long for a [`Key`], such as an indent or an identifier.
    pub fn long(&self, piece: &[u8]) -> Option<&[TokenId]> {
        (piece.len() <= MAX_LONG_KEY_LEN).then(|| self.long.get(piece).map(Box::as_ref))?
    }

    pub fn insert_long(&mut self, piece: &[u8], ids: &[TokenId]) {
        if self.long.len() == MAX_LONG_KEYS {
            self.long.clear();
        }
        if piece.len() <= MAX_LONG_KEY_LEN && !self.sets.is_empty() {
            self.long.insert(piece.into(), ids.into());
        }
    }
}
