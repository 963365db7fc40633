//! [`Stats`] as they are written out. Their keys are promised to stay.

use super::{Scheme, Stats};
use crate::{account::Account, compare::ratio};
use serde::Serialize;
use std::{collections::BTreeMap, num::NonZeroUsize};

#[derive(Serialize)]
struct StatsReport<'a> {
    games: usize,
    failures: usize,
    plies: usize,
    context: NonZeroUsize,
    tokenizers: Vec<SchemeReport<'a>>,
    ignored: &'a Account,
}

#[derive(Serialize)]
struct SchemeReport<'a> {
    name: &'a str,
    notation: &'a str,
    games: usize,
    failures: usize,
    plies: usize,
    tokens: usize,
    tokens_per_ply: Option<f64>,
    over_context: usize,
    round_trips: usize,
    unknown: usize,
    dropped: usize,
    dropped_characters: &'a BTreeMap<char, usize>,
    unused: usize,
    vocabulary_size: usize,
    length_median: usize,
    length_max: usize,
    histogram: Vec<BinReport>,
}

#[derive(Serialize)]
struct BinReport {
    min: usize,
    max: usize,
    games: usize,
}

impl Stats {
    /// The figures of the `schemes` that were counted, for a model that takes `context` tokens.
    pub fn report<'a>(&'a self, schemes: &'a [Scheme], context: NonZeroUsize) -> impl Serialize + 'a {
        let histogram = self.histogram(context);
        let tokenizers = schemes.iter().zip(&self.schemes).enumerate().map(|(index, (scheme, stats))| SchemeReport {
            name: &scheme.tokenizer.about().name,
            notation: scheme.notation.name(),
            games: stats.games,
            failures: stats.failures,
            plies: stats.plies,
            tokens: stats.tokens,
            tokens_per_ply: ratio(stats.tokens, stats.plies),
            over_context: stats.lengths.over(context.get()),
            round_trips: stats.round_trips,
            unknown: stats.unknown,
            dropped: stats.dropped.values().sum(),
            dropped_characters: &stats.dropped,
            unused: stats.unused.len(),
            vocabulary_size: scheme.tokenizer.model().usable_len(),
            length_median: stats.lengths.percentile(50),
            length_max: stats.lengths.percentile(100),
            histogram: histogram
                .iter()
                .map(|bin| BinReport { min: *bin.lengths.start(), max: *bin.lengths.end(), games: bin.games[index] })
                .collect(),
        });
        let Stats { games, failures, plies, .. } = *self;
        StatsReport { games, failures, plies, context, tokenizers: tokenizers.collect(), ignored: &self.account }
    }
}
