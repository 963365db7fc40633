//! What is worked out in the background about one text under every row.

use super::rows::Row;
use mergewalk::{
    compare::{Cost, Stretch, costliest, differences, spread, tokens_within},
    model::EncodeError,
    pipeline::Input,
    vocab::TokenId,
};
use std::ops::Range;

const LISTED_STRETCHES: usize = 500;
/// The map is kept finer than any terminal is wide.
const MAP_CELLS: usize = 4096;

/// What lies in one part of the text.
#[derive(Clone, Copy, Default)]
pub struct MapCell {
    pub differences: usize,
    /// The most tokens that a row takes there, less the fewest.
    pub extra: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub text: String,
    pub costs: Vec<Result<Cost, EncodeError>>,

    pub differences: Vec<Range<usize>>,
    /// Their tokens are those of the rows that can encode the text.
    pub costliest: Vec<Stretch>,
    pub newlines: Vec<usize>,
    map: Vec<MapCell>,
}

impl Outcome {
    pub fn of(rows: &[Row], input: Input<'_>) -> Outcome {
        let text = input.text;
        let costs: Vec<_> = rows.iter().map(|row| Cost::of(&row.tokenizer, input.with_pair(None))).collect();
        let cuts: Vec<_> = costs.iter().flatten().map(|cost| cost.cuts(text)).collect();
        let differences = differences(text, &cuts);
        let mut map = vec![MapCell::default(); MAP_CELLS.min(text.len() + 1)];
        for (range, tokens) in tokens_within(&differences, &cuts) {
            let index = range.start * map.len() / (text.len() + 1);
            map[index].differences += 1;
            map[index].extra += spread(tokens.iter().copied());
        }
        Outcome {
            costliest: costliest(text, &cuts, &differences, LISTED_STRETCHES),
            newlines: text.match_indices('\n').map(|(at, _)| at).collect(),
            text: text.to_owned(),
            costs,
            differences,
            map,
        }
    }

    /// The tokens of one row, from the first that ends after byte `at`.
    pub fn tokens_from(&self, row: usize, at: usize) -> impl Iterator<Item = (TokenId, Range<usize>)> {
        self.costs.get(row).into_iter().flatten().flat_map(move |cost| cost.tokens_from(at))
    }

    /// The number of the line that byte `at` is in, from 1.
    pub fn line_of(&self, at: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < at) + 1
    }

    /// The index of the first difference that ends after byte `at`, or else of the last.
    pub fn difference_at(&self, at: usize) -> usize {
        self.differences.partition_point(|range| range.end <= at).min(self.differences.len().saturating_sub(1))
    }

    /// The text in `count` equal parts.
    pub fn map(&self, count: usize) -> Vec<MapCell> {
        let mut cells = vec![MapCell::default(); count];
        for (index, fine) in self.map.iter().enumerate().filter(|_| count > 0) {
            let cell = &mut cells[index * count / self.map.len()];
            cell.differences += fine.differences;
            cell.extra += fine.extra;
        }
        cells
    }
}
