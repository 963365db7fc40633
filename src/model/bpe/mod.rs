//! Byte pair encoding: start from single symbols, merge the best pair until none is left, then
//! settle what merging left without a usable id.

mod batched;
mod dropout;
mod merge;
mod seed;
mod windows;

pub(crate) use batched::BatchedMerger;
pub(crate) use merge::{Merged, Scratch};
pub(super) use seed::WordPart;

use super::{CutPoints, Symbol, Unmatched, error::EncodeError};
use crate::vocab::{Merges, Rank, TokenId, TokenKind, Vocab};
use std::sync::OnceLock;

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
    /// The number of tokens that only those merges make.
    pub switched_off: usize,
    /// No merge or whole piece gives these tokens.
    pub banned: Box<[TokenId]>,
    /// The id of each one-byte key.
    single_ids: Box<[TokenId; 256]>,
    /// Whether every piece starts as one of those for each byte.
    starts_from_bytes: bool,
    cut_points: OnceLock<Option<CutPoints>>,
}

impl Bpe {
    pub fn has_settings_of(&self, other: &Bpe) -> bool {
        let settings = |bpe: &Bpe| (bpe.unmatched.rule, bpe.resolve, bpe.whole_piece, bpe.splits_unused);
        settings(self) == settings(other)
    }

    pub fn new(vocab: &Vocab, unmatched: Unmatched, resolve: Resolve, whole_piece: WholePiece) -> Self {
        let single_ids: Box<[_; 256]> =
            Box::new(std::array::from_fn(|byte| vocab.lookup(&[byte as u8]).unwrap_or(Symbol::NO_ID)));
        Bpe {
            unmatched,
            resolve,
            whole_piece,
            splits_unused: false,
            rank_limit: Rank::MAX,
            switched_off: 0,
            banned: Box::default(),
            starts_from_bytes: vocab.is_byte_level()
                && !vocab.notation().has_marks()
                && !single_ids.contains(&Symbol::NO_ID),
            single_ids,
            cut_points: OnceLock::new(),
        }
    }

    pub fn with_rank_limit(&self, vocab: &Vocab, limit: Option<Rank>) -> Self {
        let rank_limit = limit.unwrap_or(Rank::MAX);
        let made_late = vocab.merge_ranks().filter(|&rank| rank >= rank_limit).filter_map(|rank| {
            let token = vocab.token(vocab.merges()?.id_at(rank)?)?;
            // Several merges may make one token, and special tokens need no merge.
            (token.rank() == Some(rank) && token.kind() == TokenKind::Ordinary).then_some(token)
        });
        Bpe { rank_limit, switched_off: made_late.count(), ..self.clone() }
    }

    /// Whether the keys of a piece's tokens always spell exactly that piece.
    pub fn keeps_every_byte(&self) -> bool {
        self.starts_from_bytes
    }

    pub fn rank_limit(&self) -> Option<Rank> {
        (self.rank_limit != Rank::MAX).then_some(self.rank_limit)
    }

    /// The tokens that merging gives, whether or not the piece is in the vocabulary.
    pub fn tokenize(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        scratch: &mut Scratch,
        tokens: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        self.seed(vocab, piece, WordPart::WHOLE, tokens)?;
        self.merge_all(vocab, piece, scratch, tokens);
        self.settle(vocab, piece, tokens)
    }

    /// `None` if a symbol's fate can depend on more than the bytes of the tokens around it.
    pub fn cut_points(&self, vocab: &Vocab) -> Option<&CutPoints> {
        let find = || {
            let stands_in = |id| matches!(vocab.kind(id), Some(TokenKind::ByteFallback | TokenKind::Unknown));
            let merges_stand_ins = matches!(vocab.merges(), Some(Merges::Listed(list)) if list.iter().any(|(_, merge)| stands_in(merge.left) || stands_in(merge.right)));
            let has_every_byte = (0..=255).all(|byte| {
                (vocab.is_byte_level() && vocab.lookup(&[byte]).is_some()) || self.unmatched.fallback(&[byte]).is_some()
            });
            (has_every_byte && !vocab.notation().has_marks() && !merges_stand_ins).then(|| CutPoints::of(vocab))
        };
        self.cut_points.get_or_init(find).as_ref()
    }

    /// The rank and result of joining two neighbours in `text`.
    #[inline]
    pub fn join(&self, vocab: &Vocab, text: &[u8], left: Symbol, right: Symbol) -> Option<(Rank, TokenId)> {
        let joined = &text[left.start as usize..right.end as usize];
        vocab.join(left.id, right.id, joined).filter(|(rank, id)| *rank < self.rank_limit && !self.banned.contains(id))
    }

    /// The banned token that two neighbours would join to.
    pub fn banned_join(&self, vocab: &Vocab, text: &[u8], left: Symbol, right: Symbol) -> Option<TokenId> {
        let (rank, id) = vocab.join(left.id, right.id, &text[left.start as usize..right.end as usize])?;
        (rank < self.rank_limit && self.banned.contains(&id)).then_some(id)
    }

    /// Whether a merge that is switched on makes this token. Without a limit, that holds for every token.
    #[inline]
    pub fn is_within_limit(&self, vocab: &Vocab, id: TokenId) -> bool {
        self.rank_limit == Rank::MAX
            || vocab.token(id).and_then(|token| token.rank()).is_some_and(|rank| rank < self.rank_limit)
    }

    #[inline]
    pub fn whole_piece_id(&self, vocab: &Vocab, piece: &[u8]) -> Option<TokenId> {
        (self.whole_piece != WholePiece::Never)
            .then(|| vocab.lookup(piece))?
            .filter(|&id| self.takes_whole(vocab, piece, id))
    }

    /// Whether a piece that is the token `id` needs no merging.
    #[inline]
    pub fn takes_whole(&self, vocab: &Vocab, piece: &[u8], id: TokenId) -> bool {
        let applies = match self.whole_piece {
            WholePiece::Never => false,
            WholePiece::Always => true,
            WholePiece::RunsOfNewlines => piece.iter().all(|&byte| byte == b'\n'),
        };
        applies && self.is_within_limit(vocab, id) && !self.banned.contains(&id)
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
        let bytes = &piece[symbol.range()];
        let mut symbols = Vec::new();
        let mut last = None;
        self.seed(vocab, bytes, WordPart::WHOLE, &mut symbols).ok()?;
        self.merge_observed(vocab, bytes, &mut Scratch::default(), &mut symbols, |merge| last = Some(merge.halves));
        last.map(|halves| halves.map(|half| half.shifted(symbol.start as usize)))
    }
}
