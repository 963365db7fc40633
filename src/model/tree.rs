//! The merges that build one token from its own bytes.

use super::{Bpe, Model, Scratch, Symbol, bpe::WordPart};
use crate::{
    text::visible,
    vocab::{Rank, Token, TokenId, TokenKind, Vocab},
};
use std::{collections::BTreeMap, fmt};

/// A token and the parts that were merged to make it. It displays as an indented tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeTree {
    /// The token, unless this is a character that has none.
    pub id: Option<TokenId>,
    /// Its [label](Token::label).
    pub label: Vec<u8>,
    /// The rank of the merge that joined its two parts.
    pub rank: Option<Rank>,
    /// Its two halves, or nothing for a leaf. For an unreachable token, where merging stops.
    pub parts: Vec<MergeTree>,
}

impl MergeTree {
    pub(super) fn of(model: &Model, token: Token<'_>) -> Self {
        let vocab = model.vocab();
        let root = |parts| MergeTree { id: Some(token.id()), label: token.label().to_vec(), rank: None, parts };
        let Some((bpe, bytes, mut symbols)) = model.as_bpe().and_then(|bpe| seed_token(bpe, vocab, token)) else {
            return root(Vec::new());
        };
        let node = |symbol: Symbol, rank, parts| {
            let label = vocab.token(symbol.id).map_or(&bytes[symbol.range()], Token::label).to_vec();
            MergeTree { id: symbol.token_id(), label, rank, parts }
        };
        let mut built: BTreeMap<(u32, u32), MergeTree> = BTreeMap::new();
        let take = |built: &mut BTreeMap<_, _>, symbol: Symbol| {
            built.remove(&(symbol.start, symbol.end)).unwrap_or_else(|| node(symbol, None, Vec::new()))
        };
        bpe.merge_observed(vocab, bytes, &mut Scratch::default(), &mut symbols, |merge| {
            let parts = merge.halves.map(|half| take(&mut built, half));
            built.insert((merge.result.start, merge.result.end), node(merge.result, Some(merge.rank), parts.into()));
        });
        match symbols[..] {
            [only] if only.id == token.id() => take(&mut built, only),
            _ => root(symbols.iter().map(|&symbol| take(&mut built, symbol)).collect()),
        }
    }

    /// Whether merging the token's own bytes stops short of it.
    pub fn is_unreachable(&self) -> bool {
        self.rank.is_none() && !self.parts.is_empty()
    }

    /// Every node from the root down, each with the branch lines to draw before it.
    pub fn rows(&self) -> impl Iterator<Item = (String, &MergeTree)> {
        let mut pending = vec![(String::new(), String::new(), self)];
        std::iter::from_fn(move || {
            let (branch, indent, node) = pending.pop()?;
            for (from_end, part) in node.parts.iter().rev().enumerate() {
                let (fork, below) = if from_end == 0 { ("╰─ ", "   ") } else { ("├─ ", "│  ") };
                pending.push((format!("{indent}{fork}"), format!("{indent}{below}"), part));
            }
            Some((branch, node))
        })
    }
}

impl fmt::Display for MergeTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows().try_for_each(|(branch, node)| match node.rank {
            Some(rank) => writeln!(f, "{branch}{} (rank {rank})", visible(&node.label)),
            None => writeln!(f, "{branch}{}", visible(&node.label)),
        })
    }
}

/// The bytes of a token without its marks, and the symbols that they start as.
fn seed_token<'a>(bpe: &'a Bpe, vocab: &Vocab, token: Token<'a>) -> Option<(&'a Bpe, &'a [u8], Vec<Symbol>)> {
    let is_text = matches!(token.kind(), TokenKind::Ordinary | TokenKind::Continuation);
    if !token.is_in_model() || !(is_text || token.rank().is_some()) {
        return None;
    }
    let word_end = vocab.notation().word_end.as_ref();
    let stem = word_end.and_then(|mark| token.bytes().strip_suffix(mark.as_bytes())).filter(|stem| !stem.is_empty());
    let part = WordPart { starts_word: token.kind() != TokenKind::Continuation, ends_word: stem.is_some() };
    let bytes = stem.unwrap_or(token.bytes());
    let mut symbols = Vec::new();
    bpe.seed(vocab, bytes, part, &mut symbols).ok()?;
    Some((bpe, bytes, symbols))
}

/// What merging a token's own bytes comes to, without building its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Derivation {
    /// A starting symbol, or a token that merges play no part in.
    Leaf,
    Merge {
        rank: Rank,
        halves: [TokenId; 2],
    },
    Unreachable,
}

impl Model {
    pub(crate) fn derivation(&self, token: Token<'_>, scratch: &mut Scratch) -> Derivation {
        let Some((bpe, bytes, mut symbols)) = self.as_bpe().and_then(|bpe| seed_token(bpe, self.vocab(), token)) else {
            return Derivation::Leaf;
        };
        let mut last = Derivation::Leaf;
        bpe.merge_observed(self.vocab(), bytes, scratch, &mut symbols, |merge| {
            last = Derivation::Merge { rank: merge.rank, halves: merge.halves.map(|half| half.id) };
        });
        match symbols[..] {
            [only] if only.id == token.id() => last,
            _ if !matches!(token.kind(), TokenKind::Ordinary | TokenKind::Continuation) => Derivation::Leaf,
            _ => Derivation::Unreachable,
        }
    }
}
