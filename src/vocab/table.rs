//! Token keys by id and ids by key, as three flat byte arrays.
//!
//! The build script shares this file. It writes the arrays of the built-in vocabularies, and the
//! library borrows them from the executable as they are.

use super::index::{ABSENT, Buckets, Index, MULTIPLIER};
use std::{
    borrow::Cow,
    hint::{black_box, select_unpredictable},
    ops::Range,
};

/// The longest key that fits in a `u64` beside its length.
const MAX_PACKED_LEN: usize = 7;
/// Marks the tag of a longer key, which is a hash and so needs its bytes compared.
const HASHED: u64 = 1 << 63;
const BATCH_LEN: usize = 64;

#[derive(Debug)]
pub struct TokenTable {
    keys: Cow<'static, [u8]>,
    /// The key of `id` is `keys[offsets[id]..offsets[id + 1]]`; a hole's is empty.
    offsets: Cow<'static, [[u8; 4]]>,
    id_by_tag: Index,
}

impl TokenTable {
    /// Indexes keys given in id order, which must total under 4 GiB. A repeated key belongs to its
    /// last id; the pairs returned are each earlier id and the one that took over from it.
    pub fn new<'a>(keys_by_id: impl Iterator<Item = &'a [u8]>) -> (Self, Vec<(u32, u32)>) {
        let mut keys = Vec::new();
        let mut offsets = vec![[0; 4]];
        for key in keys_by_id {
            keys.extend_from_slice(key);
            offsets.push((keys.len() as u32).to_le_bytes());
        }
        let key_of = |id| key_in(&keys, &offsets, id);
        let mut id_by_tag = Index::with_capacity(offsets.len());
        let mut shadowed = Vec::new();
        let mut batch = Vec::new();
        let mut ids = (0..offsets.len() as u32).filter(|&id| !key_of(id).is_empty()).peekable();
        while ids.peek().is_some() {
            batch.extend(ids.by_ref().take(BATCH_LEN).map(|id| (id, tag_of(key_of(id)))));
            // Reading the buckets of a batch first makes the waits for them overlap.
            let buckets = id_by_tag.buckets();
            black_box(batch.iter().fold(0, |bits, &(_, tag)| bits | buckets.home(buckets.locate(tag))[0]));
            for (id, tag) in batch.drain(..) {
                let earlier = id_by_tag.insert(tag, id, |other| key_of(other) == key_of(id));
                shadowed.extend(earlier.map(|earlier| (earlier, id)));
            }
        }
        (TokenTable { keys: keys.into(), offsets: offsets.into(), id_by_tag }, shadowed)
    }

    /// Borrows what [`parts`](Self::parts) gave.
    pub fn from_parts([keys, offsets, index]: [&'static [u8]; 3]) -> Self {
        TokenTable { keys: keys.into(), offsets: offsets.as_chunks().0.into(), id_by_tag: Index::from_bytes(index) }
    }

    #[allow(dead_code, reason = "the build script calls it")]
    pub fn parts(&self) -> [&[u8]; 3] {
        [&self.keys, self.offsets.as_flattened(), self.id_by_tag.bytes()]
    }

    /// One more than the highest id.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The key of `id`, which is empty if there is no such token.
    #[inline]
    pub fn key(&self, id: u32) -> &[u8] {
        key_in(&self.keys, &self.offsets, id)
    }

    /// The first byte of the key of `id`, or of some other key if there is no such token. This takes no branch.
    #[inline(always)]
    pub fn start_of(&self, id: u32) -> Option<&u8> {
        self.keys.get(u32::from_le_bytes(*self.offset_of(id)) as usize)
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<u32> {
        let tag = tag_of(key);
        let mut id = self.buckets().get(tag);
        if is_doubtful(tag, id) && self.key(id) != key {
            id = self.buckets().find(tag, |id| self.key(id) == key);
        }
        (id != ABSENT).then_some(id)
    }

    /// The ids whose keys contain a needle of `len` bytes, which `find` looks for in all keys at once.
    pub fn ids_containing(&self, len: usize, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = u32> {
        let mut ends = (0..).zip(self.offsets[1..].iter().map(|end| u32::from_le_bytes(*end) as usize));
        let mut searched = 0;
        let hits = std::iter::from_fn(move || {
            let at = searched + find(&self.keys[searched..])?;
            let (id, end) = ends.find(|&(_, end)| end > at)?;
            searched = end;
            // If the first hit in a key runs on into the next, so would any later one.
            Some((at + len <= end).then_some(id))
        });
        hits.flatten()
    }

    /// Where [`start_of`](Self::start_of) reads. This takes no branch either.
    #[inline(always)]
    pub fn offset_of(&self, id: u32) -> &[u8; 4] {
        &self.offsets[select_unpredictable((id as usize) < self.len(), id as usize, 0)]
    }

    /// Ids by tag.
    #[inline(always)]
    pub fn buckets(&self) -> Buckets<'_> {
        self.id_by_tag.buckets()
    }
}

#[inline(always)]
fn key_in<'a>(keys: &'a [u8], offsets: &[[u8; 4]], id: u32) -> &'a [u8] {
    match offsets.get(id as usize..) {
        Some([start, end, ..]) => &keys[u32::from_le_bytes(*start) as usize..u32::from_le_bytes(*end) as usize],
        _ => &[],
    }
}

/// Whether no other key has the tag of this one.
#[inline(always)]
pub fn is_packed(key: &[u8]) -> bool {
    key.len() <= MAX_PACKED_LEN
}

/// Whether a `tag` that `found` something may have been another key's.
#[inline(always)]
pub fn is_doubtful(tag: u64, found: u32) -> bool {
    // One test for both, since only their coincidence is rare enough to be predicted.
    tag & !(u64::from(found) << 32) & HASHED != 0
}

/// Keys are read in two words at a time.
const STEP: usize = 2 * size_of::<u64>();

/// By the length of a key's last step, the bits of its two words that count, and those that mark its tag.
static SHAPES: [[u64; 4]; STEP + 1] = {
    let mut shapes = [[0; 4]; _];
    let mut len = 1;
    while len <= STEP {
        let bits = u128::MAX >> (8 * (STEP - len));
        let mark = if len <= MAX_PACKED_LEN { (len as u64) << (8 * MAX_PACKED_LEN) } else { HASHED };
        shapes[len] = [bits as u64, (bits >> u64::BITS) as u64, mark, 0];
        len += 1;
    }
    shapes
};

/// A short key packed with its length, so that equal tags mean equal keys, or a long key's hash.
#[inline]
pub fn tag_of(key: &[u8]) -> u64 {
    let len = key.len();
    // Overlapping reads cover every length without a loop.
    if let (Some(first), Some(last)) = (key.first_chunk(), key.last_chunk()) {
        let [first, last] = [first, last].map(|word| u64::from_le_bytes(*word));
        if len <= STEP {
            return folded(first, last.unbounded_shr(8 * (STEP - len) as u32)) | HASHED;
        }
        let inner = key[..len - 1].as_chunks().0.iter().skip(1).map(|word| u64::from_le_bytes(*word));
        let mix = |hash: u64, word| folded(word, hash.rotate_left(29));
        return inner.chain([last]).fold(first ^ len as u64, mix) | HASHED;
    }
    let bytes = if let (Some(head), Some(tail)) = (key.first_chunk(), key.last_chunk()) {
        u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |at: usize| u64::from(key[at]) << (8 * at);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    };
    bytes | SHAPES[len][2]
}

/// The tag of part of a text. Reading on past a short key spares the branches on its length.
#[inline(always)]
pub fn tag_within(text: &[u8], range: Range<usize>) -> u64 {
    #[cold]
    fn tag_of_rare(text: &[u8], range: Range<usize>) -> u64 {
        tag_of(&text[range])
    }
    match (SHAPES.get(range.end - range.start), text[range.start..].first_chunk::<STEP>()) {
        (Some(&[first_bits, second_bits, mark, _]), Some(step)) => {
            let [first, second] = [0, 1].map(|word| u64::from_le_bytes(step.as_chunks().0[word]));
            folded(first & first_bits, second & second_bits) | mark
        }
        _ => tag_of_rare(text, range),
    }
}

/// It leaves `first` as it is if `second` is zero.
#[inline(always)]
fn folded(first: u64, second: u64) -> u64 {
    first.wrapping_add(second.wrapping_mul(MULTIPLIER))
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
            assert_eq!(tag_within(&[b"a", &key[..], &[b'z'; 24]].concat(), 1..1 + key.len()), tag_of(key));
        }
        assert_eq!([table.get(&[]), table.get(&[2]), table.get(&[0; 20])], [None; 3]);
    }

    #[test]
    fn long_keys_with_the_same_hash_stay_apart() {
        let key = |second: u64| [folded(0, second).wrapping_neg(), second].map(u64::to_le_bytes).concat();
        let (table, shadowed) = TokenTable::new([&key(1)[..], &key(2)].into_iter());
        assert_eq!([tag_of(&key(1)), tag_of(&key(2))], [tag_of(&key(3)); 2]);
        assert_eq!(([1, 2, 3].map(|second| table.get(&key(second))), shadowed), ([Some(0), Some(1), None], vec![]));
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn one_pass_finds_the_keys_that_contain_a_needle(
            keys in proptest::collection::vec("[ab]{0,4}", 0..12),
            needle in "[ab]{0,3}",
        ) {
            let (table, _) = TokenTable::new(keys.iter().map(String::as_bytes));
            let found = table.ids_containing(needle.len(), |keys| memchr::memmem::find(keys, needle.as_bytes()));
            let expected = (0..).zip(&keys).filter(|(_, key)| !key.is_empty() && key.contains(&needle));
            assert_eq!(found.collect::<Vec<_>>(), expected.map(|(id, _)| id).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_repeated_key_takes_its_last_id() {
        let (table, shadowed) = TokenTable::new([&b"a"[..], b"", b"a"].into_iter());
        assert_eq!((table.get(b"a"), shadowed), (Some(2), vec![(0, 2)]));
    }
}
