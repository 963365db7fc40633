//! Byte pair encoding: start from single symbols, merge the best pair until none is left, then
//! settle what merging left without a usable id.

mod merge;
mod seed;

pub(crate) use merge::Scratch;
pub(super) use seed::WordPart;

use super::{EncodeError, Symbol, Unmatched};
use crate::vocab::{Rank, TokenId, TokenKind, Vocab};

/// When a symbol without a token is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolve {
    /// As in `tokenizer.json`: its stand-in takes part in the merges.
    BeforeMerging,
    /// As in SentencePiece, tiktoken and llama.cpp: it may first merge into a known token.
    AfterMerging,
}

/// Which pieces are taken straight from the vocabulary when they are in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WholePiece {
    Never,
    Always,
    /// llama.cpp's rule for Gemma 4.
    RunsOfNewlines,
}

#[derive(Clone, Debug)]
pub(crate) struct Bpe {
    pub unmatched: Unmatched,
    pub resolve: Resolve,
    pub whole_piece: WholePiece,
    /// SentencePiece merges through unused pieces, then splits back those that are left.
    pub splits_unused: bool,
    /// Merges of this rank and above are switched off.
    rank_limit: Rank,
    /// The id of each one-byte key.
    single_ids: Box<[TokenId; 256]>,
}

impl Bpe {
    pub fn new(vocab: &Vocab, unmatched: Unmatched, resolve: Resolve, whole_piece: WholePiece) -> Self {
        let single_ids = Box::new(std::array::from_fn(|byte| vocab.lookup(&[byte as u8]).unwrap_or(Symbol::NO_ID)));
        Bpe { unmatched, resolve, whole_piece, splits_unused: false, rank_limit: Rank::MAX, single_ids }
    }

    pub fn with_rank_limit(&self, limit: Option<Rank>) -> Self {
        Bpe { rank_limit: limit.unwrap_or(Rank::MAX), ..self.clone() }
    }

    pub fn rank_limit(&self) -> Option<Rank> {
        (self.rank_limit != Rank::MAX).then_some(self.rank_limit)
    }

    pub fn tokenize(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        scratch: &mut Scratch,
        tokens: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        if let Some(id) = self.whole_piece_id(vocab, piece) {
            tokens.push(Symbol::new(0..piece.len(), id));
            return Ok(());
        }
        self.seed(vocab, piece, WordPart::WHOLE, tokens)?;
        self.merge_all(vocab, piece, scratch, tokens);
        self.settle(vocab, piece, tokens)
    }

    /// The rank and result of joining two neighbours in `text`.
    #[inline]
    pub fn join(&self, vocab: &Vocab, text: &[u8], left: Symbol, right: Symbol) -> Option<(Rank, TokenId)> {
        let joined = &text[left.start as usize..right.end as usize];
        vocab.join(left.id, right.id, joined).filter(|&(rank, _)| rank < self.rank_limit)
    }

    #[inline]
    pub fn whole_piece_id(&self, vocab: &Vocab, piece: &[u8]) -> Option<TokenId> {
        let applies = match self.whole_piece {
            WholePiece::Never => false,
            WholePiece::Always => true,
            WholePiece::RunsOfNewlines => piece.iter().all(|&byte| byte == b'\n'),
        };
        let within_limit = |&id: &TokenId| {
            self.rank_limit == Rank::MAX
                || vocab.token(id).and_then(|token| token.rank()).is_some_and(|rank| rank < self.rank_limit)
        };
        applies.then(|| vocab.lookup(piece))?.filter(within_limit)
    }

    /// Replaces the merged symbols that cannot be output as they are.
    pub fn settle(&self, vocab: &Vocab, piece: &[u8], symbols: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        let is_unused = |symbol: &Symbol| self.splits_unused && vocab.kind(symbol.id) == Some(TokenKind::Unused);
        let Some(first) = symbols.iter().position(|symbol| symbol.id == Symbol::NO_ID || is_unused(symbol)) else {
            return Ok(());
        };
        let mut pending: Vec<Symbol> = symbols.drain(first..).rev().collect();
        while let Some(symbol) = pending.pop() {
            if symbol.id == Symbol::NO_ID {
                self.unmatched.resolve(piece, symbol.range(), symbols)?;
            } else if let Some([left, right]) = is_unused(&symbol).then(|| self.halves(vocab, piece, symbol)).flatten()
            {
                pending.extend([right, left]);
            } else {
                symbols.push(symbol);
            }
        }
        Ok(())
    }

    /// The two symbols whose merge made `symbol`. Text outside it cannot have affected them.
    fn halves(&self, vocab: &Vocab, piece: &[u8], symbol: Symbol) -> Option<[Symbol; 2]> {
        let (bytes, mut symbols, mut last) = (&piece[symbol.range()], Vec::new(), None);
        self.seed(vocab, bytes, WordPart::WHOLE, &mut symbols).ok()?;
        self.merge_observed(vocab, bytes, &mut Scratch::default(), &mut symbols, |merge| last = Some(merge.halves));
        last.map(|halves| halves.map(|half| half.shifted(symbol.start as usize)))
    }
}
