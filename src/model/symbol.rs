//! A stretch of a piece with its id, and what stands in when it has none.

use super::error::EncodeError;
use crate::vocab::{MAX_ID, TokenId, Vocab};
use std::ops::Range;

/// Part of a piece. Its length is what it covers, never the length of its token's spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub start: u32,
    pub end: u32,
    /// [`Symbol::NO_ID`] while it names no token.
    pub id: TokenId,
}

impl Symbol {
    /// Above [`MAX_ID`], so no token has it.
    pub const NO_ID: TokenId = TokenId::MAX;

    #[inline]
    pub fn new(range: Range<usize>, id: TokenId) -> Self {
        Symbol { start: range.start as u32, end: range.end as u32, id }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn token_id(self) -> Option<TokenId> {
        (self.id <= MAX_ID).then_some(self.id)
    }

    pub fn counted_from(self, origin: usize) -> Self {
        Symbol::new(self.start as usize - origin..self.end as usize - origin, self.id)
    }

    pub fn shifted(self, by: usize) -> Self {
        Symbol::new(self.start as usize + by..self.end as usize + by, self.id)
    }
}

/// What a model does with a character that has no token. The default drops it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Missing {
    pub(crate) byte_fallback: bool,
    pub(crate) unknown: Option<TokenId>,
    pub(crate) fuse: bool,
    pub(crate) fail: bool,
}

impl Missing {
    /// Encoding fails.
    pub fn is_an_error() -> Self {
        Missing { fail: true, ..Self::default() }
    }

    pub fn becomes(id: TokenId) -> Self {
        Missing { unknown: Some(id), ..Self::default() }
    }

    /// A run of them becomes one unknown token.
    pub fn fused(self, fuse: bool) -> Self {
        Missing { fuse, ..self }
    }

    /// Try `<0xNN>` tokens for its bytes first.
    pub fn with_byte_fallback(self, byte_fallback: bool) -> Self {
        Missing { byte_fallback, ..self }
    }

    pub(crate) fn unknown_or_error(id: Option<TokenId>) -> Self {
        id.map_or_else(Self::is_an_error, Self::becomes)
    }
}

/// A [`Missing`] rule with its tokens looked up.
#[derive(Clone, Debug)]
pub(crate) struct Unmatched {
    pub rule: Missing,
    /// By byte; empty without byte fallback.
    fallback_ids: Vec<Option<TokenId>>,
}

impl Unmatched {
    pub fn new(vocab: &Vocab, rule: Missing) -> Self {
        let fallback_ids = (0..=255).filter(|_| rule.byte_fallback).map(|byte| vocab.fallback_id(byte)).collect();
        Unmatched { rule, fallback_ids }
    }

    /// The fallback token of each byte, if all of them have one.
    pub fn fallback(&self, bytes: &[u8]) -> Option<impl Iterator<Item = TokenId>> {
        let ids = bytes.iter().map(|&byte| *self.fallback_ids.get(usize::from(byte))?);
        ids.clone().all(|id| id.is_some()).then(|| ids.flatten())
    }

    /// Whether every symbol becomes some token, so that none is dropped.
    pub fn covers_everything(&self, vocab: &Vocab) -> bool {
        self.rule.unknown.is_some() || (vocab.is_byte_level() && (0..=255).all(|byte| vocab.lookup(&[byte]).is_some()))
    }

    /// Appends what stands in for `range` of `piece`.
    pub fn resolve(&self, piece: &[u8], range: Range<usize>, tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        if let Some(ids) = self.fallback(&piece[range.clone()]) {
            tokens.extend(ids.zip(range).map(|(id, at)| Symbol::new(at..at + 1, id)));
            return Ok(());
        }
        match (self.rule.unknown, tokens.last_mut()) {
            (Some(id), Some(last)) if self.rule.fuse && last.id == id => last.end = range.end as u32,
            (Some(id), _) => tokens.push(Symbol::new(range, id)),
            (None, _) if self.rule.fail => return Err(EncodeError::NoToken(piece[range].to_vec())),
            (None, _) => {}
        }
        Ok(())
    }
}
