//! The vocabulary after one step of Unigram's training.

use super::seeds::Seed;
use serde::Serialize;

/// What a step did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StageKind {
    /// It took the frequent substrings, with probabilities in proportion to their counts.
    Seed,
    /// It estimated the probabilities again, by expectation maximization.
    Estimate,
    /// It removed the tokens whose loss was least.
    Prune,
}

impl StageKind {
    pub fn name(self) -> &'static str {
        match self {
            StageKind::Seed => "seed",
            StageKind::Estimate => "estimate",
            StageKind::Prune => "prune",
        }
    }
}

/// A token that is still in the vocabulary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub(super) seed: Seed,
    /// The logarithm of its probability.
    pub score: f64,
    /// How much the corpus's loss would grow without it. A character is never removed, and has none.
    pub loss: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub kind: StageKind,
    /// From 1, or 0 for the seed.
    pub round: usize,
    /// With the fallback bytes and the special tokens.
    pub vocab_size: usize,
    /// The negative logarithm of the corpus's probability, with each word in its best cut.
    pub loss: f64,
    /// The length of the corpus in those cuts.
    pub token_count: u64,
    /// The tokens that this step removed, as they stood before it, from the greatest loss down.
    pub pruned: Vec<Candidate>,
    /// How many of the tokens with the least loss the next step removes.
    pub prunes_next: usize,
    /// In the order of their seeds, so the characters come first.
    pub(super) candidates: Vec<Candidate>,
    /// The places of the tokens that are longer than a character, from the greatest loss down.
    pub(super) by_loss: Vec<u32>,
}

impl Stage {
    /// The tokens that could be removed, from the greatest loss down.
    pub fn removable(&self) -> impl ExactSizeIterator<Item = Candidate> + DoubleEndedIterator + Clone {
        self.by_loss.iter().map(|&place| self.candidates[place as usize])
    }

    pub fn characters(&self) -> &[Candidate] {
        &self.candidates[..self.candidates.len() - self.by_loss.len()]
    }

    pub(super) fn place_of(&self, seed: Seed) -> Option<u32> {
        self.candidates.binary_search_by_key(&seed, |candidate| candidate.seed).ok().map(|place| place as u32)
    }

    pub(super) fn scores(&self) -> Vec<f64> {
        self.candidates.iter().map(|candidate| candidate.score).collect()
    }
}
