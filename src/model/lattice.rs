//! Every way to spell a stretch of text: the tokens that occur in it, and the best path to each position.

use super::{Algorithm, Model, Piece, Precision, Symbol};
use crate::{
    text::char_ranges,
    vocab::{TokenId, TokenKind},
};
use num_bigint::BigUint;
use std::{cmp::Ordering, collections::BinaryHeap, ops::Range};

/// A token at one place in the model's text.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub(super) symbol: Symbol,
    /// Its Unigram score. In other models it is -1, so that the best path has the fewest tokens.
    pub score: f64,
}

impl Edge {
    pub fn at(&self) -> Range<usize> {
        self.symbol.range()
    }

    /// `None` for a character that has no token.
    pub fn id(&self) -> Option<TokenId> {
        self.symbol.token_id()
    }
}

#[derive(Clone, Debug)]
pub struct Lattice {
    pub at: Range<usize>,
    /// By their end, and then by their start.
    edges: Vec<Edge>,
    /// For each position from the start, the score of the best path to it, if there is any.
    best: Vec<Option<f64>>,
    precision: Precision,
}

/// A path that is known from some position to the end, and is to follow the best edges before that.
struct Detour {
    /// How much less than the best path it scores.
    loss: f64,
    /// Its place among the detours, which settles ties.
    number: usize,
    /// The earlier path that it leaves, and how many of that path's edges it shares.
    shared: (usize, usize),
    edge: usize,
}

impl Ord for Detour {
    fn cmp(&self, other: &Self) -> Ordering {
        other.loss.total_cmp(&self.loss).then(other.number.cmp(&self.number))
    }
}

impl PartialOrd for Detour {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Detour {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Detour {}

impl Lattice {
    /// The lattice of `at` in the model's `text`, which these `pieces` cover.
    pub(super) fn new(model: &Model, text: &[u8], at: Range<usize>, pieces: &[Piece]) -> Lattice {
        let mut edges = edges_of(model, text, at.clone(), pieces);
        edges.sort_by_key(|edge| edge.symbol.end);
        let precision =
            if let Algorithm::Unigram(unigram) = model.algorithm() { unigram.precision } else { Precision::Double };
        let mut lattice = Lattice { best: vec![None; at.len() + 1], at, edges, precision };
        lattice.best[0] = Some(0.0);
        for edge in &lattice.edges {
            let total = lattice.score_through(edge);
            let best = &mut lattice.best[edge.at().end - lattice.at.start];
            if total > *best {
                *best = total;
            }
        }
        lattice
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    fn indices_into(&self, end: usize) -> Range<usize> {
        self.edges.partition_point(|edge| edge.at().end < end)..self.edges.partition_point(|edge| edge.at().end <= end)
    }

    /// The edges that end at `end`, from the longest.
    pub fn edges_into(&self, end: usize) -> &[Edge] {
        &self.edges[self.indices_into(end)]
    }

    pub fn best_score(&self, end: usize) -> Option<f64> {
        self.best[end - self.at.start]
    }

    /// The score of the best path that ends with `edge`.
    pub fn score_through(&self, edge: &Edge) -> Option<f64> {
        self.best_score(edge.at().start).map(|before| self.precision.round(before + edge.score))
    }

    /// The last edge of the best path to `end`. Of equals, the longest wins, as it does in the model.
    pub fn best_edge(&self, end: usize) -> Option<&Edge> {
        let best = self.best_score(end)?;
        self.edges_into(end).iter().find(|edge| self.score_through(edge) == Some(best))
    }

    /// The number of paths from the start to the end.
    pub fn ways(&self) -> BigUint {
        let mut ways = vec![BigUint::ZERO; self.best.len()];
        ways[0] += 1_u8;
        for edge in &self.edges {
            let (before, from_end) = ways.split_at_mut(edge.at().end - self.at.start);
            from_end[0] += &before[edge.at().start - self.at.start];
        }
        ways.pop().unwrap_or_default()
    }

    /// The fewest edges that any path has.
    pub fn fewest(&self) -> Option<usize> {
        let mut fewest = vec![None; self.best.len()];
        fewest[0] = Some(0);
        for edge in &self.edges {
            let [start, end] = [edge.at().start, edge.at().end].map(|offset| offset - self.at.start);
            fewest[end] = fewest[start].map(|count| count + 1).into_iter().chain(fewest[end]).min();
        }
        fewest.pop().flatten()
    }

    /// Up to `count` paths, from the best. Each is the best path with some detours, so it costs only its own length.
    pub fn best_paths(&self, count: usize) -> Vec<Vec<&Edge>> {
        let mut paths: Vec<Vec<&Edge>> = Vec::new();
        let mut detours = BinaryHeap::new();
        let mut numbers = 0..;
        let mut next = self.best_score(self.at.end).map(|_| (0.0, Vec::new()));
        // Paths are built from their end.
        while let Some((loss, mut path)) = next.filter(|_| paths.len() < count) {
            while let Some(best) = self.best_edge(path.last().map_or(self.at.end, |edge: &&Edge| edge.at().start)) {
                let others = self.indices_into(best.at().end).filter(|&index| self.edges[index] != *best);
                for (edge, number) in others.zip(&mut numbers) {
                    if let (Some(most), Some(own)) = (self.score_through(best), self.score_through(&self.edges[edge])) {
                        detours.push(Detour {
                            loss: loss + (most - own),
                            number,
                            shared: (paths.len(), path.len()),
                            edge,
                        });
                    }
                }
                path.push(best);
            }
            paths.push(path);
            next = detours.pop().map(|Detour { loss, shared: (path, len), edge, .. }| {
                (loss, [&paths[path][..len], &[&self.edges[edge]]].concat())
            });
        }
        for path in &mut paths {
            path.reverse();
        }
        paths
    }
}

/// The edges in the order of their starts.
fn edges_of(model: &Model, text: &[u8], at: Range<usize>, pieces: &[Piece]) -> Vec<Edge> {
    let vocab = model.vocab();
    // BPE's tokens mean the same on both sides of a split, so its vocabulary can spell across one.
    let crosses_splits = model.kind().is_bpe() && !vocab.notation().has_marks();
    let is_joined = |left: &Piece, right: &Piece| {
        crosses_splits
            && left.fixed.or(right.fixed).is_none()
            && left.role == right.role
            && left.source.end >= right.source.start
    };
    let mut edges = Vec::new();
    for run in pieces.chunk_by(is_joined) {
        let word = run[0].at.start..run[run.len() - 1].at.end;
        let within = word.start.max(at.start)..word.end.min(at.end);
        match (run[0].fixed, model.algorithm()) {
            (Some(id), Algorithm::Unigram(_)) => edges.push(Edge { symbol: Symbol::new(within, id), score: 0.0 }),
            (Some(id), _) => edges.push(Edge { symbol: Symbol::new(within, id), score: -1.0 }),
            (None, Algorithm::Unigram(unigram)) => {
                for first_char in char_ranges(&text[within.clone()]) {
                    let start = within.start + first_char.start;
                    unigram.for_each_edge(&text[start..within.end], first_char.len(), |len, id| {
                        edges.push(Edge {
                            symbol: Symbol::new(start..start + len, id),
                            score: unigram.score(vocab, id),
                        });
                    });
                }
            }
            (None, _) => edges
                .extend(spellings(model, text, word, within).into_iter().map(|symbol| Edge { symbol, score: -1.0 })),
        }
    }
    edges
}

/// Every token that the model may give `within` a `word`, with the marks that it needs in its place.
fn spellings(model: &Model, text: &[u8], word: Range<usize>, within: Range<usize>) -> Vec<Symbol> {
    let vocab = model.vocab();
    let notation = vocab.notation();
    let units: Vec<_> = match vocab.is_byte_level() {
        true => within.clone().map(|at| at..at + 1).collect(),
        false => {
            char_ranges(&text[within.clone()]).map(|unit| within.start + unit.start..within.start + unit.end).collect()
        }
    };
    let token_at = |at: Range<usize>, is_one_unit: bool| {
        let prefix = notation.continuation.as_deref().filter(|_| at.start > word.start).unwrap_or("");
        let suffix = notation.word_end.as_deref().filter(|_| at.end == word.end).unwrap_or("");
        let id = vocab.lookup(&[prefix.as_bytes(), &text[at.clone()], suffix.as_bytes()].concat())?;
        let is_usable = matches!(vocab.kind(id)?, TokenKind::Ordinary | TokenKind::Continuation)
            && !model.steering().banned.contains(&id)
            && (is_one_unit || model.as_bpe().is_none_or(|bpe| bpe.is_within_limit(vocab, id)));
        is_usable.then(|| Symbol::new(at, id))
    };
    let longest = vocab.longest_key_len();
    let mut found = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let ends = units[index..].iter().map(|last| last.end).take_while(|end| end - unit.start <= longest);
        found.extend(ends.filter_map(|end| token_at(unit.start..end, end == unit.end)));
        let fallback = model.as_bpe().filter(|_| token_at(unit.clone(), true).is_none());
        let bytes = fallback.and_then(|bpe| bpe.unmatched.fallback(&text[unit.clone()])).into_iter().flatten();
        found.extend(bytes.zip(unit.clone()).map(|(id, at)| Symbol::new(at..at + 1, id)));
    }
    found
}
