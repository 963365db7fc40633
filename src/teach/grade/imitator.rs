//! Tries a slip by replaying someone's merges in a trainer that has it.

use super::slips::Slip;
use crate::{
    train::{Ties, Trainer},
    vocab::TokenId,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

type Pair = [TokenId; 2];

/// A plain trainer with one slip, or none.
pub(super) struct Imitator {
    slip: Option<Slip>,
    words: Vec<(i64, Vec<TokenId>)>,
    counts: FxHashMap<Pair, i64>,
    labels: Vec<Vec<u8>>,
    ids: FxHashMap<Vec<u8>, TokenId>,
}

impl Imitator {
    /// Starts from the words of a trainer at step 0.
    pub fn new(slip: Option<Slip>, start: &Trainer) -> Imitator {
        let labels = Vec::from_iter(start.alphabet().map(|id| start.label(id).to_vec()));
        let weight = |count| if slip == Some(Slip::Unweighted) { 1 } else { count as i64 };
        let words = Vec::from_iter(start.words().map(|word| (weight(word.count), Vec::from_iter(word.ids))));
        let mut counts = FxHashMap::default();
        for (weight, word) in &words {
            count_pairs(slip, word, *weight, &mut counts);
        }
        Imitator { slip, words, counts, ids: labels.iter().cloned().zip(0..).collect(), labels }
    }

    /// How many of `merges` it could have made, from the first on.
    pub fn steps_like(mut self, merges: &[[Vec<u8>; 2]]) -> usize {
        let mut imitate = |[left, right]: &[Vec<u8>; 2]| {
            let pair = [*self.ids.get(left)?, *self.ids.get(right)?];
            self.could_choose(pair).then(|| self.merge(pair))
        };
        merges.iter().map_while(&mut imitate).count()
    }

    fn could_choose(&self, pair: Pair) -> bool {
        let most = self.counts.values().copied().max().filter(|&most| most > 0);
        let is_tied = |pair: &Pair| most.is_some() && self.counts.get(pair).copied() == most;
        let tied = self.counts.keys().copied().filter(is_tied);
        let labels = |pair: &Pair| pair.map(|id| &self.labels[id as usize][..]);
        let choice = match self.slip {
            Some(Slip::TiesBy(Ties::Greatest)) => tied.max_by_key(labels),
            Some(Slip::TiesBy(Ties::LowestIds)) => tied.min(),
            Some(Slip::TiesBy(Ties::FirstSeen)) => self.words.iter().flat_map(|(_, word)| pairs_in(word)).find(is_tied),
            Some(Slip::TiesByHighestIds) => tied.max(),
            Some(Slip::TiesByLeastBytes) => tied.max_by_key(|pair| Reverse(labels(pair))),
            Some(Slip::TiesByJoinedBytes) => tied.max_by_key(|tied| (labels(tied).concat(), *tied == pair)),
            _ => Some(pair).filter(is_tied),
        };
        choice == Some(pair)
    }

    fn merge(&mut self, pair: Pair) {
        let label = pair.map(|id| &self.labels[id as usize][..]).concat();
        let id = *self.ids.entry(label.clone()).or_insert(self.labels.len() as TokenId);
        self.labels.push(label);
        let Imitator { slip, counts, .. } = self;
        for (weight, word) in self.words.iter_mut().filter(|(_, word)| pairs_in(word).any(|other| other == pair)) {
            let (merged, places) = joined(word, pair, id, if *slip == Some(Slip::MergesOnce) { 1 } else { usize::MAX });
            let weight = if *slip == Some(Slip::UnweightedUpdates) { 1 } else { *weight };
            let mut add = |pair: Pair, weight| *counts.entry(pair).or_default() += weight;
            match slip {
                Some(Slip::NeverRecounts) => {}
                Some(Slip::StaleCounts) => {
                    pairs_in(&merged).filter(|new| new.contains(&id)).for_each(|new| add(new, weight))
                }
                Some(Slip::OldNeighbours) => {
                    for at in places {
                        if let Some(&before) = word[..at].last() {
                            add([before, pair[0]], -weight);
                            add([before, id], weight);
                        }
                        if let Some(&after) = word.get(at + 2) {
                            add([pair[1], after], -weight);
                            add([id, after], weight);
                        }
                    }
                }
                _ => {
                    count_pairs(*slip, word, -weight, counts);
                    count_pairs(*slip, &merged, weight, counts);
                }
            }
            *word = merged;
        }
        if *slip != Some(Slip::MergesOnce) {
            counts.remove(&pair);
        }
    }
}

fn pairs_in(word: &[TokenId]) -> impl Iterator<Item = Pair> {
    word.windows(2).map(|two| [two[0], two[1]])
}

fn count_pairs(slip: Option<Slip>, word: &[TokenId], weight: i64, counts: &mut FxHashMap<Pair, i64>) {
    let mut pairs = Vec::from_iter(pairs_in(word));
    match slip {
        Some(Slip::OncePerWord) => {
            pairs.sort_unstable();
            pairs.dedup();
        }
        Some(Slip::NoOverlaps) => {
            pairs = pairs.chunk_by(|a, b| a == b).flat_map(|run| run.iter().step_by(2)).copied().collect()
        }
        Some(Slip::MissesLastPair) => pairs.truncate(word.len().saturating_sub(2)),
        _ => {}
    }
    for pair in pairs {
        *counts.entry(pair).or_default() += weight;
    }
}

/// `word` with up to `limit` occurrences of `pair` replaced by `id`, and where those were.
fn joined(word: &[TokenId], pair: Pair, id: TokenId, limit: usize) -> (Vec<TokenId>, Vec<usize>) {
    let mut merged = Vec::with_capacity(word.len());
    let mut places = Vec::new();
    let mut at = 0;
    while at < word.len() {
        let is_pair = places.len() < limit && word[at..].starts_with(&pair);
        merged.push(if is_pair { id } else { word[at] });
        places.extend(is_pair.then_some(at));
        at += 1 + usize::from(is_pair);
    }
    (merged, places)
}
