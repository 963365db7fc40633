//! A hash table from 64-bit tags to 32-bit values, in flat bytes. The build script shares this file.
//!
//! Nearly every lookup reads one cache line and takes no branch on what it finds. Unlike a
//! `HashMap`, it can say beforehand which line that is.

use std::{
    borrow::Cow,
    hint::{black_box, select_unpredictable},
    iter::repeat_n,
};

/// The value of a tag that is not there.
pub const ABSENT: u32 = u32::MAX;

/// Odd, and without a pattern, so that every bit of a factor reaches the top of the product.
pub const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

const SLOTS: usize = 5;
const MEAN_LOAD: usize = 3;
const VALUES_AT: usize = SLOTS * size_of::<u64>();
const PASSED_AT: usize = VALUES_AT + SLOTS * size_of::<u32>();
const BUCKET_LEN: usize = PASSED_AT + size_of::<u32>();

/// Five tags, their five values, and a bit for each tag that found it full and passed on to the
/// next bucket. All are little-endian, and values are inverted, so that zeros make a free slot.
pub type Bucket = [u8; BUCKET_LEN];

/// Starts an included file on a cache line.
#[repr(C, align(64))]
pub struct Aligned<T: ?Sized>(pub T);

#[derive(Debug)]
pub struct Index {
    bytes: Cow<'static, [u8]>,
    /// Where the first cache line starts.
    start: usize,
}

impl Index {
    /// It must never be given more than `entries`.
    pub fn with_capacity(entries: usize) -> Self {
        // Zeros that are written, since a fresh page that is read first takes two faults.
        let bytes = Vec::from_iter(repeat_n(black_box(0), (entries / MEAN_LOAD + 2) * BUCKET_LEN - 1));
        Index { start: bytes.as_ptr().addr().wrapping_neg() % BUCKET_LEN, bytes: bytes.into() }
    }

    /// Borrows what [`bytes`](Self::bytes) gave.
    pub fn from_bytes(bytes: &'static [u8]) -> Self {
        Index { bytes: bytes.into(), start: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        self.buckets().0.as_flattened()
    }

    #[inline(always)]
    pub fn buckets(&self) -> Buckets<'_> {
        Buckets(self.bytes[self.start..].as_chunks().0)
    }

    /// Adds a value under a `tag` other than 0. It replaces one that `is_same`, and returns that.
    pub fn insert(&mut self, tag: u64, value: u32, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        let located = self.buckets().locate(tag);
        let mut at = located.bucket as usize;
        let buckets: &mut [Bucket] = self.bytes.to_mut()[self.start..].as_chunks_mut().0;
        loop {
            let bucket = &mut buckets[at];
            let fits = |&(_, (stored, old)): &(usize, (u64, u32))| stored == 0 || stored == tag && is_same(old);
            let place = slots(bucket).enumerate().find(fits);
            if let Some((slot, (stored, old))) = place {
                bucket.as_chunks_mut().0[slot] = tag.to_le_bytes();
                bucket[VALUES_AT..].as_chunks_mut().0[slot] = (!value).to_le_bytes();
                return (stored == tag).then_some(old);
            }
            let bits = passed(bucket) | located.bit();
            bucket[PASSED_AT..].copy_from_slice(&bits.to_le_bytes());
            at = (at + 1) % buckets.len();
        }
    }
}

/// A tag, and where its lookup starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Located {
    pub tag: u64,
    bucket: u32,
    hash: u32,
}

impl Located {
    /// The bit that it sets in the buckets that it passes.
    #[inline(always)]
    fn bit(self) -> u32 {
        1 << (self.hash % 32)
    }
}

/// An index, borrowed for lookups.
#[derive(Clone, Copy)]
pub struct Buckets<'a>(&'a [Bucket]);

impl<'a> Buckets<'a> {
    #[inline(always)]
    pub fn locate(self, tag: u64) -> Located {
        let hash = tag.wrapping_mul(MULTIPLIER) >> 32;
        Located { tag, bucket: ((hash * self.0.len() as u64) >> 32) as u32, hash: hash as u32 }
    }

    /// The first bucket that a lookup reads.
    #[inline(always)]
    pub fn home(self, located: Located) -> &'a Bucket {
        &self.0[located.bucket as usize]
    }

    /// One of the values of `tag`, or [`ABSENT`].
    #[inline(always)]
    pub fn get(self, tag: u64) -> u32 {
        self.get_located(self.locate(tag))
    }

    #[inline(always)]
    pub fn get_located(self, located: Located) -> u32 {
        let (bucket, tag) = (self.home(located), located.tag);
        if passed(bucket) & located.bit() != 0 {
            return self.find(tag, |_| true);
        }
        let pick = |found, (stored, value)| select_unpredictable(stored == tag, value, found);
        // Inverted, as the bucket has them, so that they can be picked straight from memory.
        !slots(bucket).map(|(stored, value)| (stored, !value)).fold(!ABSENT, pick)
    }

    /// The first value of `tag` that `is_wanted`, or [`ABSENT`].
    #[cold]
    pub fn find(self, tag: u64, is_wanted: impl Fn(u32) -> bool) -> u32 {
        let located = self.locate(tag);
        let (at, bit) = (located.bucket as usize, located.bit());
        for bucket in self.0[at..].iter().chain(&self.0[..at]) {
            match slots(bucket).find(|&(stored, value)| stored == tag && is_wanted(value)) {
                Some((_, value)) => return value,
                None if passed(bucket) & bit == 0 => break,
                None => {}
            }
        }
        ABSENT
    }
}

#[inline(always)]
fn slots(bucket: &Bucket) -> impl Iterator<Item = (u64, u32)> {
    let tags = bucket.as_chunks().0;
    let values = bucket[VALUES_AT..].as_chunks().0;
    (0..SLOTS).map(|slot| (u64::from_le_bytes(tags[slot]), !u32::from_le_bytes(values[slot])))
}

#[inline(always)]
fn passed(&[.., a, b, c, d]: &Bucket) -> u32 {
    u32::from_le_bytes([a, b, c, d])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};
    use std::collections::HashMap;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn answers_as_a_map_does(tags in vec(1..200_u64, 0..100)) {
            let mut index = Index::with_capacity(tags.len());
            let mut map = HashMap::new();
            for (value, &tag) in (0..).zip(&tags) {
                prop_assert_eq!(index.insert(tag, value, |_| true), map.insert(tag, value));
            }
            for tag in 0..200 {
                prop_assert_eq!(index.buckets().get(tag), map.get(&tag).copied().unwrap_or(ABSENT));
            }
        }
    }

    #[test]
    fn one_tag_can_have_more_values_than_a_bucket_holds() {
        let mut index = Index::with_capacity(20);
        assert!((0..20).all(|value| index.insert(7, value, |_| false).is_none()));
        assert!((0..20).all(|value| index.buckets().find(7, |found| found == value) == value));
        assert_eq!(index.buckets().find(7, |found| found == 20), ABSENT);
    }
}
