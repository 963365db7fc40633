//! Unigram: of all ways to cut a piece into tokens, take the one whose scores sum highest.

use super::{CutPoints, Symbol, Unmatched, error::EncodeError, trie::Trie};
use crate::{
    text::char_ranges,
    vocab::{MAX_ID, TokenId, TokenKind, Vocab},
};
use std::{ops::Range, sync::OnceLock};

/// How far below the lowest token an unknown character scores.
const UNKNOWN_PENALTY: f64 = 10.0;
/// SentencePiece starts its running sums again from zero beyond this.
const REBASE_BEYOND: f64 = 100_000.0;
/// The most that rounding changes an `f32` sum that is not beyond that.
const MAX_ROUNDING: f64 = 1.0 / 256.0;
/// An `f64` sum up to this rounds by far less.
const FINE_DOUBLE: f64 = 1e12;

/// The arithmetic of the sums, which decides near ties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// SentencePiece.
    Single,
    /// Hugging Face and llama.cpp.
    Double,
}

impl Precision {
    /// Rounding a sum of two `f32` values made in `f64` gives exactly their `f32` sum.
    #[inline]
    pub fn round(self, sum: f64) -> f64 {
        match self {
            Precision::Single => f64::from(sum as f32),
            Precision::Double => sum,
        }
    }
}

/// The best path that ends at one offset.
#[derive(Clone, Copy)]
struct Best {
    score: f64,
    /// How far ahead it is of the best path with another last token.
    lead: f64,
    /// The length of its last token; 0 while no path ends here.
    len: u32,
    id: TokenId,
}

const UNREACHED: Best = Best { score: 0.0, lead: 0.0, len: 0, id: Symbol::NO_ID };

/// The table of best paths is emptied after about this many bytes, so that it stays in cache.
const BLOCK_LEN: usize = if cfg!(test) { 2 } else { 1024 };

#[derive(Clone, Debug)]
pub(crate) struct Unigram {
    pub(super) trie: Trie,
    pub unmatched: Unmatched,
    pub precision: Precision,
    unknown_score: f64,
    /// The largest size of any score.
    widest_score: f64,
    /// Present if the pieces take their ids from a separate table: the scores of those that it
    /// lacks. On a path, these are numbered on from [`MAX_ID`].
    unlisted: Option<Vec<f64>>,
    /// These are out of the trie, and a renumbered model does not look them up either.
    pub(super) banned: Box<[TokenId]>,
    cut_points: OnceLock<CutPoints>,
}

impl Unigram {
    /// `matches` picks the tokens that may be on a path, and `lowest_score` anchors unknown text.
    pub fn new(
        vocab: &Vocab,
        matches: impl Fn(TokenKind) -> bool,
        lowest_score: f64,
        unmatched: Unmatched,
        precision: Precision,
    ) -> Self {
        let trie = Trie::new(vocab.model_keys().filter(|&(_, id)| vocab.kind(id).is_some_and(&matches)));
        Unigram::over(trie, vocab, lowest_score, unmatched, precision)
    }

    /// SentencePiece's `pieces` under the ids of another vocabulary, as Marian has them. Each piece
    /// of the best path is looked up there, and so is each run of unknown text.
    pub fn renumbered(vocab: &Vocab, pieces: &[(&str, f64)], lowest_score: f64, unmatched: Unmatched) -> Self {
        let mut unlisted = Vec::new();
        let entries = pieces.iter().map(|&(piece, score)| {
            let id = vocab.lookup(piece.as_bytes()).unwrap_or_else(|| {
                unlisted.push(score);
                MAX_ID + unlisted.len() as TokenId
            });
            (piece.as_bytes(), id)
        });
        let trie = Trie::new(entries);
        Unigram { unlisted: Some(unlisted), ..Unigram::over(trie, vocab, lowest_score, unmatched, Precision::Single) }
    }

    fn over(trie: Trie, vocab: &Vocab, lowest_score: f64, unmatched: Unmatched, precision: Precision) -> Self {
        let unknown_score = precision.round(lowest_score - UNKNOWN_PENALTY);
        let sizes = vocab.scores().iter().chain([&unknown_score]).map(|score| score.abs());
        let widest_score = sizes.max_by(f64::total_cmp).unwrap_or_default();
        Unigram {
            trie,
            unmatched,
            precision,
            unknown_score,
            widest_score,
            unlisted: None,
            banned: Box::default(),
            cut_points: OnceLock::new(),
        }
    }

    /// Given that both have the keys of `vocab`.
    pub fn has_settings_of(&self, other: &Unigram, vocab: &Vocab) -> bool {
        let settings = |of: &Unigram| (of.unmatched.rule, of.precision, of.unknown_score, of.is_renumbered());
        settings(self) == settings(other)
            && !self.is_renumbered()
            && vocab.model_keys().all(|(key, id)| self.can_match(key, id) == other.can_match(key, id))
    }

    pub fn is_renumbered(&self) -> bool {
        self.unlisted.is_some()
    }

    /// They go by the vocabulary, so they do not hold for a renumbered model.
    pub fn cut_points(&self, vocab: &Vocab) -> &CutPoints {
        self.cut_points.get_or_init(|| CutPoints::of(vocab))
    }

    pub fn tokenize(&self, vocab: &Vocab, piece: &[u8], tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        self.best_path(vocab, piece, tokens);
        self.settle(vocab, piece, tokens)
    }

    #[inline]
    pub fn is_unknown(&self, symbol: &Symbol) -> bool {
        symbol.id == Symbol::NO_ID || Some(symbol.id) == self.unmatched.rule.unknown
    }

    /// Replaces the runs of unknown text on a path.
    pub fn settle(&self, vocab: &Vocab, piece: &[u8], tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        if self.is_renumbered() {
            let runs = tokens.chunk_by(|a, b| a.id == Symbol::NO_ID && b.id == Symbol::NO_ID);
            let ranges = runs.map(|run| run[0].start as usize..run[run.len() - 1].end as usize);
            let looked_up = |range: Range<usize>| {
                let id = vocab
                    .lookup(&piece[range.clone()])
                    .filter(|id| !self.banned.contains(id))
                    .or(self.unmatched.rule.unknown);
                Ok(Symbol::new(range.clone(), id.ok_or_else(|| EncodeError::NoToken(piece[range].to_vec()))?))
            };
            *tokens = ranges.map(looked_up).collect::<Result<_, _>>()?;
            return Ok(());
        }
        let is_unknown = |symbol: &Symbol| self.is_unknown(symbol);
        if !tokens.iter().any(is_unknown) {
            return Ok(());
        }
        for run in std::mem::take(tokens).chunk_by(|a, b| is_unknown(a) && is_unknown(b)) {
            let range = run[0].start as usize..run[run.len() - 1].end as usize;
            match run {
                [known] if known.id != Symbol::NO_ID => tokens.push(*known),
                // Hugging Face looks a fused run up once more.
                _ => {
                    match vocab.lookup(&piece[range.clone()]).filter(|&id| self.can_match(&piece[range.clone()], id)) {
                        Some(id) => tokens.push(Symbol::new(range, id)),
                        None => self.unmatched.resolve(piece, range, tokens)?,
                    }
                }
            }
        }
        Ok(())
    }

    pub fn can_match(&self, key: &[u8], id: TokenId) -> bool {
        self.trie.prefixes(Trie::ROOT, key).last() == Some((key.len(), id))
    }

    pub fn score(&self, vocab: &Vocab, id: TokenId) -> f64 {
        let unlisted = || self.unlisted.as_ref()?.get(id.checked_sub(MAX_ID + 1)? as usize);
        vocab.scores().get(id as usize).or_else(unlisted).copied().unwrap_or(self.unknown_score)
    }

    /// Calls `edge` with the length and id of each token that can start `text`. A first character
    /// that is not a token itself also counts, without an id.
    #[inline]
    pub fn for_each_edge(&self, text: &[u8], char_len: usize, mut edge: impl FnMut(usize, TokenId)) {
        let mut char_is_known = false;
        for (len, id) in self.trie.prefixes(Trie::ROOT, text) {
            char_is_known |= len == char_len;
            edge(len, id);
        }
        if !char_is_known {
            edge(char_len, Symbol::NO_ID);
        }
    }

    /// Whether every sum stays fine and is never started again, for `len` bytes from `sum` on.
    #[inline]
    pub fn rounds_finely(&self, sum: f64, len: usize) -> bool {
        let limit = if self.precision == Precision::Single { REBASE_BEYOND } else { FINE_DOUBLE };
        sum.abs() + len as f64 * (self.widest_score + MAX_ROUNDING) <= limit
    }

    /// `sum` after some more tokens, over which it [rounds finely](Self::rounds_finely).
    #[inline]
    pub fn sum_after(&self, vocab: &Vocab, sum: f64, ids: &[TokenId]) -> f64 {
        ids.iter().fold(sum, |sum, &id| self.precision.round(sum + self.score(vocab, id)))
    }

    pub fn best_path(&self, vocab: &Vocab, piece: &[u8], path: &mut Vec<Symbol>) {
        self.extend_path(vocab, piece, 0..piece.len(), 0.0, path);
    }

    /// Viterbi's algorithm over `part` of a piece, whose path so far scores `sum`. A tie keeps the
    /// path found first, whose last token is the longer. Gives the new sum, and whether the same
    /// path would win from any other sum, if both [round finely](Self::rounds_finely).
    pub fn extend_path(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        part: Range<usize>,
        sum: f64,
        path: &mut Vec<Symbol>,
    ) -> (f64, bool) {
        // `best[i]` is the best path to `base + i`, and the last entry is as far as any path reaches.
        let text = &piece[part.clone()];
        let mut base = 0;
        let mut lead = f64::INFINITY;
        let mut best = Vec::with_capacity(text.len().min(2 * BLOCK_LEN) + 1);
        best.push(Best { score: sum, ..UNREACHED });
        for next_char in char_ranges(text) {
            let mut at = next_char.start - base;
            if at >= BLOCK_LEN && at + 1 == best.len() {
                // Every path passes through here, so all before it is settled.
                lead = lead.min(trace_back(&best, part.start + base, path));
                best.drain(..at);
                base = next_char.start;
                at = 0;
            }
            if self.precision == Precision::Single && best[at].score.abs() > REBASE_BEYOND {
                let offset = best[at].score;
                best[at..].iter_mut().for_each(|end| end.score = self.precision.round(end.score - offset));
            }
            let so_far = best[at].score;
            self.for_each_edge(&text[next_char.start..], next_char.len(), |len, id| {
                if best.len() <= at + len {
                    best.resize(at + len + 1, UNREACHED);
                }
                best[at + len].consider(self.precision.round(so_far + self.score(vocab, id)), len as u32, id);
            });
        }
        lead = lead.min(trace_back(&best, part.start + base, path));
        // Each of two rivals can be off by a rounding for each byte, both here and from the other sum.
        (best[best.len() - 1].score, lead > 4.0 * MAX_ROUNDING * text.len() as f64)
    }
}

impl Best {
    #[inline]
    fn consider(&mut self, score: f64, len: u32, id: TokenId) {
        if self.len == 0 {
            *self = Best { score, lead: f64::INFINITY, len, id };
        } else if score > self.score {
            *self = Best { score, lead: score - self.score, len, id };
        } else {
            self.lead = self.lead.min(self.score - score);
        }
    }
}

/// Appends the path that reaches the end of `best`, and gives the smallest lead on it.
fn trace_back(best: &[Best], base: usize, path: &mut Vec<Symbol>) -> f64 {
    let first = path.len();
    let mut end = best.len() - 1;
    let mut lead = f64::INFINITY;
    while end > 0 {
        let start = end - best[end].len as usize;
        path.push(Symbol::new(base + start..base + end, best[end].id));
        (end, lead) = (start, lead.min(best[end].lead));
    }
    path[first..].reverse();
    lead
}
