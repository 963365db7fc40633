//! The ids of short texts that have been seen before, in bounded memory.

use crate::vocab::TokenId;
use memmap2::MmapMut;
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

/// A key, three ids and a count. If the ids do not fit, the first is their place among the spilled.
type Entry = [u8; 32];
/// Two entries on one cache line. The first key to arrive stays, since common words come early;
/// later ones take turns.
type Set = [u8; 64];

#[inline(always)]
fn key_of(entry: &[u8]) -> Key {
    Key(entry.first_chunk().map_or(0, |bytes| u128::from_ne_bytes(*bytes)))
}

#[derive(Debug, Default)]
pub struct Cache {
    /// A power of two of sets, or none until there is enough text to repay them. It is mapped
    /// rather than allocated in order to ask for huge pages, without which a lookup mostly waits
    /// for its address to be translated.
    memory: Option<MmapMut>,
    spilled: Vec<TokenId>,
    long: FxHashMap<Box<[u8]>, Box<[TokenId]>>,
}

impl Cache {
    #[inline(always)]
    fn sets(&self) -> &[Set] {
        self.memory.as_deref().unwrap_or_default().as_chunks().0
    }

    #[inline(always)]
    fn place_of(&self, key: Key) -> usize {
        key.hash() & self.sets().len().wrapping_sub(1)
    }

    /// Grows to suit the amount of text that has been encoded. It starts afresh each time, so rarely.
    pub fn size_for(&mut self, text_len: usize) {
        let wanted = (text_len / BYTES_PER_SET).min(MAX_SETS);
        if wanted >= 16 && wanted > self.sets().len() {
            self.reset((16 * wanted).next_power_of_two().min(MAX_SETS));
        }
    }

    fn reset(&mut self, sets: usize) {
        self.spilled.clear();
        self.memory = MmapMut::map_anon(sets * size_of::<Set>()).ok();
        #[cfg(target_os = "linux")]
        self.memory.iter().for_each(|memory| _ = memory.advise(memmap2::Advice::HugePage));
    }

    /// Reads the sets of some keys in a loop with no branches, so that the waits for memory overlap.
    #[inline(always)]
    pub fn warm(&self, keys: impl Iterator<Item = Key>) {
        let sets = self.sets();
        std::hint::black_box(keys.fold(0, |any, key| any | sets.get(self.place_of(key)).map_or(0, |set| set[0])));
    }

    /// Appends the ids of `key` if they are known.
    #[inline(always)]
    pub fn append(&self, key: Key, ids: &mut Vec<TokenId>) -> bool {
        let Some(set) = self.sets().get(self.place_of(key)) else { return false };
        let (first, second) = set.split_at(size_of::<Entry>());
        let entry = if key_of(first) == key { first } else { second };
        if key_of(entry) != key {
            return false;
        }
        let words = entry[size_of::<Key>()..].as_chunks().0;
        let words @ [spilled_at, .., count]: [u32; INLINE_IDS + 1] =
            std::array::from_fn(|at| u32::from_ne_bytes(words[at]));
        if count as usize <= INLINE_IDS {
            // A fixed copy and a cut, where a copy of `count` would branch on it.
            let len = ids.len();
            ids.extend_from_slice(&words);
            ids.truncate(len + count as usize);
        } else {
            ids.extend_from_slice(&self.spilled[spilled_at as usize..][..count as usize]);
        }
        true
    }

    pub fn insert(&mut self, key: Key, ids: &[TokenId]) {
        if self.spilled.len() + ids.len() > MAX_SPILLED_IDS {
            self.reset(self.sets().len());
        }
        let place = self.place_of(key);
        let Some(memory) = &mut self.memory else { return };
        let mut words = [self.spilled.len() as u32, 0, 0, ids.len() as u32];
        match words[..INLINE_IDS].get_mut(..ids.len()) {
            Some(inline) => inline.copy_from_slice(ids),
            None => self.spilled.extend_from_slice(ids),
        }
        let set = &mut memory[place * size_of::<Set>()..];
        let start = if key_of(set) == Key::default() { 0 } else { size_of::<Entry>() };
        let (stored_key, stored_words) = set[start..][..size_of::<Entry>()].split_at_mut(size_of::<Key>());
        stored_key.copy_from_slice(&key.0.to_ne_bytes());
        stored_words.copy_from_slice(words.map(u32::to_ne_bytes).as_flattened());
    }

    /// The ids of a whole piece that is too long for a [`Key`], such as an indent or an identifier.
    pub fn long(&self, piece: &[u8]) -> Option<&[TokenId]> {
        (piece.len() <= MAX_LONG_KEY_LEN).then(|| self.long.get(piece).map(Box::as_ref))?
    }

    pub fn insert_long(&mut self, piece: &[u8], ids: &[TokenId]) {
        if self.long.len() == MAX_LONG_KEYS {
            self.long.clear();
        }
        if piece.len() <= MAX_LONG_KEY_LEN && self.memory.is_some() {
            self.long.insert(piece.into(), ids.into());
        }
    }
}
