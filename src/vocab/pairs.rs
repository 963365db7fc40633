//! Listed merges by their two halves. Unlike a `HashMap`, it can say which memory a lookup will read.

use super::{Rank, TokenId, table::home_index};

const BUCKET_LEN: usize = 4;
/// No token has the id `TokenId::MAX`.
const FREE: u64 = u64::MAX;

/// Two ids in one integer.
#[inline(always)]
pub(super) fn pair_key(left: TokenId, right: TokenId) -> u64 {
    u64::from(left) << 32 | u64::from(right)
}

/// One cache line, which fills from the front.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Bucket {
    keys: [u64; BUCKET_LEN],
    /// The rank and the result.
    merges: [(Rank, TokenId); BUCKET_LEN],
}

/// A hash table that is at most half full. A key whose bucket is full goes to the next.
#[derive(Debug)]
pub(super) struct PairTable {
    buckets: Vec<Bucket>,
}

impl PairTable {
    pub fn with_capacity(pairs: usize) -> Self {
        let empty = Bucket { keys: [FREE; BUCKET_LEN], merges: [(0, 0); BUCKET_LEN] };
        PairTable { buckets: vec![empty; 2 * pairs / BUCKET_LEN + 1] }
    }

    /// Sets the merge of a pair, and returns the one that it had.
    pub fn insert(&mut self, key: u64, merge: (Rank, TokenId)) -> Option<(Rank, TokenId)> {
        let (index, slot) = self.probe(key);
        let Bucket { keys, merges } = &mut self.buckets[index];
        let old = std::mem::replace(&mut merges[slot], merge);
        (std::mem::replace(&mut keys[slot], key) == key).then_some(old)
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<(Rank, TokenId)> {
        let (index, slot) = self.probe(key);
        let Bucket { keys, merges } = &self.buckets[index];
        (keys[slot] != FREE).then_some(merges[slot])
    }

    /// The first bucket that a lookup of `key` reads.
    #[inline(always)]
    pub fn home(&self, key: u64) -> &Bucket {
        &self.buckets[home_index(key, self.buckets.len())]
    }

    /// The bucket and slot that hold `key`, or else the free ones where it belongs.
    #[inline(always)]
    fn probe(&self, key: u64) -> (usize, usize) {
        let mut index = home_index(key, self.buckets.len());
        loop {
            let fits = |bits: u32, &stored: &u64| bits << 1 | u32::from((stored == key) | (stored == FREE));
            let slot = self.buckets[index].keys.iter().rfold(0, fits).trailing_zeros() as usize;
            if slot < BUCKET_LEN {
                return (index, slot);
            }
            index = if index + 1 == self.buckets.len() { 0 } else { index + 1 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};
    use std::collections::HashMap;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn answers_as_a_map_does(keys in vec(0..200_u64, 0..100)) {
            let (mut table, mut map) = (PairTable::with_capacity(keys.len()), HashMap::new());
            for (rank, &key) in (0..).zip(&keys) {
                prop_assert_eq!(table.insert(key, (rank, 7)), map.insert(key, (rank, 7)));
            }
            for key in (0..200).chain([FREE]) {
                prop_assert_eq!(table.get(key), map.get(&key).copied());
            }
        }
    }
}
