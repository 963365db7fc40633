//! Every way to cut each word of the corpus, and the sums over them that training needs.

use super::seeds::{Seed, Seeds};
use crate::train::word_list::WordList;
use std::ops::Range;

/// A longer word is trained on in parts, because the losses of its tokens take the square of its length.
pub(super) const MAX_WORD_CHARS: usize = 128;

/// A token over some characters of a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub start: u8,
    pub end: u8,
    /// Its place in the current vocabulary.
    pub token: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lattices {
    /// The count of each word, and its part of the edges. They are in the order of their starts.
    words: Vec<(u64, Range<usize>)>,
    edges: Vec<Edge>,
}

/// What the best cuts of the corpus come to.
pub(super) struct Assessment {
    /// The negative logarithm of their probability.
    pub loss: f64,
    pub token_count: u64,
    /// By token, how much the loss would grow without it.
    pub losses: Vec<f64>,
}

/// The edges of a word of at most [`MAX_WORD_CHARS`]. `token_of` finds a seed in the vocabulary.
pub(super) fn edges_of(
    seeds: &Seeds,
    word: &[char],
    token_of: impl Fn(Seed) -> Option<u32> + Copy,
) -> impl Iterator<Item = Edge> {
    (0..word.len() as u8).flat_map(move |start| {
        let found = seeds.starting(&word[start.into()..]).zip(start + 1..);
        found.filter_map(move |(seed, end)| Some(Edge { start, end, token: token_of(seed)? }))
    })
}

/// The last edge is that of the last character.
fn len_of(edges: &[Edge]) -> usize {
    edges.last().map_or(0, |edge| edge.end.into())
}

/// Viterbi's table: for each position, the score of the best path to it and that path's last edge.
#[derive(Default)]
pub(super) struct Viterbi(Vec<(f64, usize)>);

impl Viterbi {
    /// The score of the best path. A tie keeps the longer last token, as the model does.
    pub fn search(&mut self, edges: &[Edge], score_of: impl Fn(u32) -> f64) -> f64 {
        let best = &mut self.0;
        best.clear();
        best.resize(len_of(edges) + 1, (f64::NEG_INFINITY, 0));
        best[0].0 = 0.0;
        for (index, edge) in edges.iter().enumerate() {
            let score = best[usize::from(edge.start)].0 + score_of(edge.token);
            if score > best[usize::from(edge.end)].0 {
                best[usize::from(edge.end)] = (score, index);
            }
        }
        best[len_of(edges)].0
    }

    /// The path that the last search found, from its end.
    pub fn way_back(&self, edges: &[Edge]) -> impl Iterator<Item = Edge> {
        let edge_into = |end: usize| (end > 0).then(|| edges[self.0[end].1]);
        std::iter::successors(edge_into(len_of(edges)), move |edge| edge_into(edge.start.into()))
    }
}

/// The logarithm of the sum of two probabilities, from their logarithms.
fn log_sum(a: f64, b: f64) -> f64 {
    match a.min(b) - a.max(b) {
        gap if gap > -40.0 => a.max(b) + gap.exp().ln_1p(),
        _ => a.max(b),
    }
}

impl Lattices {
    pub fn new(seeds: &Seeds, words: &WordList, token_of: impl Fn(Seed) -> Option<u32> + Copy) -> Lattices {
        let mut lattices = Lattices::default();
        for (word, count) in words.texts() {
            for part in Vec::from_iter(word.chars()).chunks(MAX_WORD_CHARS) {
                let first = lattices.edges.len();
                lattices.edges.extend(edges_of(seeds, part, token_of));
                lattices.words.push((count, first..lattices.edges.len()));
            }
        }
        lattices
    }

    fn iter(&self) -> impl Iterator<Item = (u64, &[Edge])> {
        self.words.iter().map(|(count, edges)| (*count, &self.edges[edges.clone()]))
    }

    /// The E step, by the forward-backward algorithm: how often each token is used, over all cuts by their probability.
    pub fn expected_counts(&self, scores: &[f64]) -> Vec<f64> {
        let mut expected = vec![0.0; scores.len()];
        let mut before = Vec::new();
        let mut share = Vec::new();
        for (count, edges) in self.iter() {
            let len = len_of(edges);
            before.clear();
            before.resize(len + 1, f64::NEG_INFINITY);
            before[0] = 0.0;
            let through = |before: &[f64], edge: &Edge| before[usize::from(edge.start)] + scores[edge.token as usize];
            for edge in edges {
                before[usize::from(edge.end)] = log_sum(before[usize::from(edge.end)], through(&before, edge));
            }
            // The word's count flows back from its end, and divides among the edges into each position.
            share.clear();
            share.resize(len + 1, 0.0);
            share[len] = count as f64;
            for edge in edges.iter().rev() {
                let end = usize::from(edge.end);
                let uses = share[end] * (through(&before, edge) - before[end]).exp();
                share[usize::from(edge.start)] += uses;
                expected[edge.token as usize] += uses;
            }
        }
        expected
    }

    /// The first `character_count` tokens are never removed, so they get no loss.
    pub fn assess(&self, scores: &[f64], character_count: usize) -> Assessment {
        let mut assessment = Assessment { loss: 0.0, token_count: 0, losses: vec![0.0; scores.len()] };
        let mut viterbi = Viterbi::default();
        let mut used = Vec::new();
        for (count, edges) in self.iter() {
            let best = viterbi.search(edges, |token| scores[token as usize]);
            used.clear();
            used.extend(viterbi.way_back(edges).map(|edge| edge.token));
            assessment.loss -= count as f64 * best;
            assessment.token_count += count * used.len() as u64;
            used.sort_unstable();
            used.dedup();
            for &removed in used.iter().filter(|&&token| token as usize >= character_count) {
                let without = viterbi
                    .search(edges, |token| if token == removed { f64::NEG_INFINITY } else { scores[token as usize] });
                assessment.losses[removed as usize] += count as f64 * (best - without);
            }
        }
        assessment
    }

    /// Gives each token its new place, and drops the edges of those that have none.
    pub fn renumber(&mut self, places: &[Option<u32>]) {
        let mut end = 0;
        for (_, own) in &mut self.words {
            let start = end;
            for index in own.clone() {
                if let Some(token) = places[self.edges[index].token as usize] {
                    self.edges[end] = Edge { token, ..self.edges[index] };
                    end += 1;
                }
            }
            *own = start..end;
        }
        self.edges.truncate(end);
    }
}
