//! An exact histogram of document lengths. It stays small: n tokens make at most √(2n) different lengths.

use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

const LONG_FROM: usize = if cfg!(test) { 6 } else { 1024 };

/// How many documents have each length in tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lengths {
    /// By length, since short documents can be very many.
    short: Vec<usize>,
    long: BTreeMap<usize, usize>,
}

impl Serialize for Lengths {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let keys = ["length_min", "length_median", "length_p90", "length_p99", "length_max"];
        serializer.collect_map(keys.into_iter().zip(self.summary()))
    }
}

impl Lengths {
    /// The least length, the median, the 90th and 99th percentiles, and the greatest.
    pub fn summary(&self) -> [usize; 5] {
        [0, 50, 90, 99, 100].map(|percent| self.percentile(percent))
    }

    /// Counts one more document.
    pub(crate) fn add(&mut self, length: usize) {
        if length < LONG_FROM {
            self.short.resize(self.short.len().max(length + 1), 0);
            self.short[length] += 1;
        } else {
            *self.long.entry(length).or_default() += 1;
        }
    }

    /// Each length that occurs, from the shortest, with its number of documents.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        let short = self.short.iter().copied().enumerate().filter(|&(_, count)| count > 0);
        short.chain(self.long.iter().map(|(&length, &count)| (length, count)))
    }

    /// The number of documents longer than `limit`.
    pub fn over(&self, limit: usize) -> usize {
        self.iter().filter(|&(length, _)| length > limit).map(|(_, count)| count).sum()
    }

    /// The least length that at least `percent` of the documents do not exceed; 0 if there are none.
    pub fn percentile(&self, percent: usize) -> usize {
        let wanted = (self.iter().map(|(_, count)| count).sum::<usize>() * percent).div_ceil(100);
        let mut seen = 0;
        let reached = self.iter().find(|(_, count)| {
            seen += count;
            seen >= wanted
        });
        reached.map_or(0, |(length, _)| length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let mut lengths = Lengths::default();
        for length in [5, 1, 5, 9] {
            lengths.add(length);
        }
        assert_eq!([0, 25, 26, 50, 90, 100].map(|percent| lengths.percentile(percent)), [1, 1, 5, 5, 9, 9]);
        assert_eq!([4, 5, 9].map(|limit| lengths.over(limit)), [3, 1, 0]);
    }
}
