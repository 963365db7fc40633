//! Unigram: of all ways to cut a piece into tokens, take the one whose scores sum highest.

use super::{EncodeError, Symbol, Unmatched, trie::Trie};
use crate::{
    text::char_ranges,
    vocab::{TokenId, TokenKind, Vocab},
};

/// How far below the lowest token an unknown character scores.
const UNKNOWN_PENALTY: f64 = 10.0;
/// SentencePiece starts its running sums again from zero beyond this.
const REBASE_BEYOND: f64 = 100_000.0;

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
    fn round(self, sum: f64) -> f64 {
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
    /// The length of its last token; 0 while no path ends here.
    len: u32,
    id: TokenId,
}

const UNREACHED: Best = Best { score: 0.0, len: 0, id: Symbol::NO_ID };

/// The table of best paths is emptied after about this many bytes, so that it stays in cache.
const BLOCK_LEN: usize = if cfg!(test) { 2 } else { 1024 };

#[derive(Clone, Debug)]
pub(crate) struct Unigram {
    trie: Trie,
    pub unmatched: Unmatched,
    pub precision: Precision,
    unknown_score: f64,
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
        Unigram { trie, unmatched, precision, unknown_score: precision.round(lowest_score - UNKNOWN_PENALTY) }
    }

    pub fn tokenize(&self, vocab: &Vocab, piece: &[u8], tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        self.best_path(vocab, piece, tokens);
        let is_unknown = |symbol: &Symbol| symbol.id == Symbol::NO_ID || Some(symbol.id) == self.unmatched.rule.unknown;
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

    fn can_match(&self, key: &[u8], id: TokenId) -> bool {
        self.trie.prefixes(Trie::ROOT, key).last() == Some((key.len(), id))
    }

    pub fn score(&self, vocab: &Vocab, id: TokenId) -> f64 {
        vocab.scores().get(id as usize).copied().unwrap_or(self.unknown_score)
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

    /// Viterbi's algorithm. A tie keeps the path found first, whose last token is the longer.
    pub fn best_path(&self, vocab: &Vocab, piece: &[u8], path: &mut Vec<Symbol>) {
        // `best[i]` is the best path to `base + i`, and the last entry is as far as any path reaches.
        let (mut best, mut base) = (Vec::with_capacity(piece.len().min(2 * BLOCK_LEN) + 1), 0);
        best.push(UNREACHED);
        for next_char in char_ranges(piece) {
            let mut at = next_char.start - base;
            if at >= BLOCK_LEN && at + 1 == best.len() {
                // Every path passes through here, so all before it is settled.
                trace_back(&best, base, path);
                best.drain(..at);
                (base, at) = (next_char.start, 0);
            }
            if self.precision == Precision::Single && best[at].score.abs() > REBASE_BEYOND {
                let offset = best[at].score;
                best[at..].iter_mut().for_each(|end| end.score = self.precision.round(end.score - offset));
            }
            let so_far = best[at].score;
            self.for_each_edge(&piece[next_char.start..], next_char.len(), |len, id| {
                let score = self.precision.round(so_far + self.score(vocab, id));
                if best.len() <= at + len {
                    best.resize(at + len + 1, UNREACHED);
                }
                let end = &mut best[at + len];
                if end.len == 0 || score > end.score {
                    *end = Best { score, len: len as u32, id };
                }
            });
        }
        trace_back(&best, base, path);
    }
}

/// Appends the path that reaches the end of `best`.
fn trace_back(best: &[Best], base: usize, path: &mut Vec<Symbol>) {
    let (first, mut end) = (path.len(), best.len() - 1);
    while end > 0 {
        let start = end - best[end].len as usize;
        path.push(Symbol::new(base + start..base + end, best[end].id));
        end = start;
    }
    path[first..].reverse();
}
