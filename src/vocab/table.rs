//! Token keys by id and ids by key, as three flat byte arrays.
//!
//! The build script shares this file. It writes the arrays of the built-in vocabularies, and the
//! library borrows them from the executable as they are.

use std::{borrow::Cow, ops::Range};

/// The longest key that fits in a `u64` beside its length.
const MAX_PACKED_LEN: usize = 7;
/// Marks the tag of a longer key, which is a hash and so needs its bytes compared.
const HASHED: u64 = 1 << 63;
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// A tag (0 while the slot is free) and an id, both little-endian.
type Slot = [u8; 12];

#[derive(Debug)]
pub struct TokenTable {
    keys: Cow<'static, [u8]>,
    /// The key of `id` is `keys[offsets[id]..offsets[id + 1]]`; a hole's is empty.
    offsets: Cow<'static, [[u8; 4]]>,
    /// An open-addressed hash table that is at most half full.
    slots: Cow<'static, [Slot]>,
}

impl TokenTable {
    /// Indexes keys given in id order, which must total under 4 GiB. A repeated key belongs to its
    /// last id; the pairs returned are each earlier id and the one that took over from it.
    pub fn new<'a>(keys_by_id: impl Iterator<Item = &'a [u8]>) -> (Self, Vec<(u32, u32)>) {
        let (mut keys, mut offsets) = (Vec::new(), vec![[0; 4]]);
        for key in keys_by_id {
            keys.extend_from_slice(key);
            offsets.push((keys.len() as u32).to_le_bytes());
        }
        let slots = vec![Slot::default(); 2 * offsets.len()];
        let mut table = TokenTable { keys: keys.into(), offsets: offsets.into(), slots: slots.into() };
        let mut shadowed = Vec::new();
        for id in 0..table.len() as u32 {
            let key = table.key(id);
            if key.is_empty() {
                continue;
            }
            let tag = tag_of(key);
            let (index, earlier) = table.probe(tag, || key);
            shadowed.extend(earlier.map(|earlier| (earlier, id)));
            let slot = &mut table.slots.to_mut()[index];
            slot[..8].copy_from_slice(&tag.to_le_bytes());
            slot[8..].copy_from_slice(&id.to_le_bytes());
        }
        (table, shadowed)
    }

    /// Borrows what [`parts`](Self::parts) gave.
    pub fn from_parts([keys, offsets, slots]: [&'static [u8]; 3]) -> Self {
        TokenTable { keys: keys.into(), offsets: offsets.as_chunks().0.into(), slots: slots.as_chunks().0.into() }
    }

    #[allow(dead_code, reason = "the build script calls it")]
    pub fn parts(&self) -> [&[u8]; 3] {
        [&self.keys, self.offsets.as_flattened(), self.slots.as_flattened()]
    }

    /// One more than the highest id.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The key of `id`, which is empty if there is no such token.
    #[inline]
    pub fn key(&self, id: u32) -> &[u8] {
        match self.offsets.get(id as usize..) {
            Some([start, end, ..]) => {
                &self.keys[u32::from_le_bytes(*start) as usize..u32::from_le_bytes(*end) as usize]
            }
            _ => &[],
        }
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<u32> {
        self.get_tagged(tag_of(key), || key)
    }

    /// The id of the key that has `tag`. Only a long `key` is asked for.
    #[inline(always)]
    pub fn get_tagged<'k>(&self, tag: u64, key: impl Fn() -> &'k [u8]) -> Option<u32> {
        self.probe(tag, key).1
    }

    /// The first slot that a lookup of `tag` reads.
    #[inline(always)]
    pub fn home(&self, tag: u64) -> &Slot {
        &self.slots[home_index(tag, self.slots.len())]
    }

    /// The slot that holds `key`, with its id, or else the free slot where it belongs.
    #[inline(always)]
    fn probe<'k>(&self, tag: u64, key: impl Fn() -> &'k [u8]) -> (usize, Option<u32>) {
        let slots = &*self.slots;
        let mut index = home_index(tag, slots.len());
        loop {
            let [stored @ .., a, b, c, d] = slots[index];
            let (stored, id) = (u64::from_le_bytes(stored), u32::from_le_bytes([a, b, c, d]));
            if stored == 0 {
                return (index, None);
            }
            if stored == tag && (tag & HASHED == 0 || self.key(id) == key()) {
                return (index, Some(id));
            }
            index = if index + 1 == slots.len() { 0 } else { index + 1 };
        }
    }
}

/// A short key packed with its length, so that equal tags mean equal keys, or a long key's hash.
#[inline]
pub fn tag_of(key: &[u8]) -> u64 {
    let len = key.len();
    if let Some(last) = key.last_chunk::<{ MAX_PACKED_LEN + 1 }>() {
        let words = key.as_chunks().0.iter().chain([last]);
        return words.fold(len as u64, |hash, word| mix(hash ^ u64::from_le_bytes(*word))) | HASHED;
    }
    // Overlapping reads cover every length without a loop.
    let bytes = if let (Some(head), Some(tail)) = (key.first_chunk(), key.last_chunk()) {
        u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |at: usize| u64::from(key[at]) << (8 * at);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    };
    bytes | (len as u64) << (8 * MAX_PACKED_LEN)
}

/// The tag of part of a text. Reading on past a short key spares the branches on its length.
#[inline(always)]
pub fn tag_within(text: &[u8], range: Range<usize>) -> u64 {
    match (range.end - range.start, text[range.start..].first_chunk()) {
        (len @ ..=MAX_PACKED_LEN, Some(word)) => {
            u64::from_le_bytes(*word) & ((1 << (8 * len)) - 1) | (len as u64) << (8 * MAX_PACKED_LEN)
        }
        _ => tag_of(&text[range]),
    }
}

/// Spreads values evenly over `0..len`.
#[inline(always)]
pub fn home_index(value: u64, len: usize) -> usize {
    ((u128::from(mix(value)) * len as u128) >> 64) as usize
}

#[inline]
fn mix(value: u64) -> u64 {
    let product = u128::from(value) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_only_in_length_or_one_byte_stay_apart() {
        let mut keys = Vec::new();
        for len in 1..20 {
            keys.push(vec![0; len]);
            keys.extend((0..len).map(|at| (0..len).map(|i| u8::from(i == at)).collect()));
        }
        let (table, shadowed) = TokenTable::new(keys.iter().map(Vec::as_slice));
        assert_eq!(shadowed, []);
        for (id, key) in (0..).zip(&keys) {
            assert_eq!((table.get(key), table.key(id)), (Some(id), &key[..]));
            assert_eq!(tag_within(&[b"a", &key[..], b"and more"].concat(), 1..1 + key.len()), tag_of(key));
        }
        assert_eq!([table.get(&[]), table.get(&[2]), table.get(&[0; 20])], [None; 3]);
    }

    #[test]
    fn a_repeated_key_takes_its_last_id() {
        let (table, shadowed) = TokenTable::new([&b"a"[..], b"", b"a"].into_iter());
        assert_eq!((table.get(b"a"), shadowed), (Some(2), vec![(0, 2)]));
    }
}
