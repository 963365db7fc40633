//! What decides between two pairs: their scores, compared exactly, and then the rule for ties.

use super::pairs::PairIndex;
use crate::{text::grouped, vocab::TokenId};
use num_bigint::BigUint;
use std::{
    cmp::{Ordering, Reverse},
    fmt,
};

/// A pair's count, divided by the counts of its two tokens. In BPE those are taken as 1.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub count: u64,
    pub halves: [u64; 2],
}

impl Score {
    pub fn value(self) -> f64 {
        self.count as f64 / (self.halves[0] as f64 * self.halves[1] as f64)
    }

    /// The fraction in lowest terms, such as `1/20`. A long one is rounded, as in `≈1/1,234`.
    pub fn in_short(self) -> String {
        let denominator = u128::from(self.halves[0]) * u128::from(self.halves[1]);
        let (mut divisor, mut rest) = (denominator.max(1), u128::from(self.count));
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        match [u128::from(self.count), denominator]
            .map(|number| usize::try_from(number / divisor).unwrap_or(usize::MAX))
        {
            [numerator, ..=1] => grouped(numerator),
            [1, denominator] => format!("1/{}", grouped(denominator)),
            [numerator, denominator @ ..1000] => format!("{numerator}/{denominator}"),
            _ => format!("≈1/{}", grouped(self.value().recip().round() as usize)),
        }
    }
}

/// The whole calculation, such as `5 / (20 × 5) = 1/20`.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [count, left, right] = [self.count, self.halves[0], self.halves[1]].map(|count| grouped(count as usize));
        let result = self.in_short();
        let (sign, result) = result.strip_prefix('≈').map_or(("=", &*result), |rounded| ("≈", rounded));
        write!(f, "{count} / ({left} × {right}) {sign} {result}")
    }
}

impl Ord for Score {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.halves == other.halves {
            return self.count.cmp(&other.count);
        }
        let sides = [(self.count, other.halves), (other.count, self.halves)];
        match sides.map(|(count, [a, b])| (u128::from(a) * u128::from(b)).checked_mul(count.into())) {
            [Some(own), Some(other)] => own.cmp(&other),
            _ => {
                let [own, other] = sides.map(|(count, [a, b])| BigUint::from(count) * a * b);
                own.cmp(&other)
            }
        }
    }
}

impl PartialOrd for Score {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Score {}

/// Two neighbouring tokens, and how often they occur in the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairCount {
    /// The first token.
    pub left: TokenId,
    /// The second token.
    pub right: TokenId,
    /// Its occurrences, overlapping ones included.
    pub count: u64,
    /// What it is ranked by.
    pub score: Score,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TieBreak {
    Lowest(Reverse<[u32; 2]>),
    /// The labels of the two tokens. They are boxed, so that the other rules' entries stay small.
    Greatest(Box<[Box<[u8]>; 2]>),
}

/// A pair in the queue. The greatest entry is the one that wins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub score: Score,
    pub tie_break: TieBreak,
    pub pair: PairIndex,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_compared_exactly_however_large_the_counts() {
        let large = 1 << 59;
        assert!(Score { count: large, halves: [large, large] } > Score { count: large, halves: [large, large + 1] });
        assert_eq!(Score { count: 15, halves: [15, 36] }, Score { count: 20, halves: [36, 20] });
        assert_eq!(Score { count: 5, halves: [20, 5] }.to_string(), "5 / (20 × 5) = 1/20");
    }
}
