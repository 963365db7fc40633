//! The checked constructor of a vocabulary.

use super::{
    TokenKind, Vocab,
    id::{MAX_ID, TokenId},
    notation,
    notation::Notation,
    outside::Outside,
    table::TokenTable,
};
use crate::text::visible_within;
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

/// A broken invariant of a vocabulary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VocabError {
    /// A byte-level vocabulary has no token for this byte.
    #[error("byte 0x{0:02X} has no token")]
    MissingByte(u8),
    /// This token has no bytes.
    #[error("token {0} is empty")]
    EmptyToken(TokenId),
    /// Two tokens of one kind have the same bytes.
    #[error("tokens {first} and {second} are both `{}`", visible_within(.bytes, 40))]
    #[non_exhaustive]
    DuplicateToken {
        /// The earlier id.
        first: TokenId,
        /// The later id.
        second: TokenId,
        /// What they share.
        bytes: Vec<u8>,
    },
    /// An id declared special names no token.
    #[error("special id {0} names no token")]
    SpecialOutOfRange(TokenId),
    /// Two tokens claim this id.
    #[error("two tokens have id {0}")]
    DuplicateId(TokenId),
    /// This id is above [`MAX_ID`].
    #[error("id {0} is above the limit of {MAX_ID}")]
    IdTooLarge(TokenId),
    /// A merge refers to this spelling, which is not a token.
    #[error("merge {rank} needs `{}`, which is not in the vocabulary", visible_within(.spelling.as_bytes(), 40))]
    #[non_exhaustive]
    MergeWithoutToken {
        /// The merge's place in its list, from 0.
        rank: usize,
        /// The missing half or result.
        spelling: String,
    },
}

/// What becomes of a token whose bytes a later token repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shadowed {
    LeavesHole,
    StillDecodes,
}

struct Entry {
    id: TokenId,
    kind: TokenKind,
    key: Range<usize>,
}

/// Collects tokens in any order, then checks them. See [`Vocab`] for an example.
#[derive(Default)]
pub struct VocabBuilder {
    notation: Notation,
    keys: Vec<u8>,
    in_model: Vec<Entry>,
    outside_model: Vec<Entry>,
    declared_special: Vec<TokenId>,
}

impl VocabBuilder {
    pub(crate) fn with_notation(notation: Notation) -> Self {
        VocabBuilder { notation, ..Self::default() }
    }

    /// Adds a token that stands for `bytes`.
    pub fn token(&mut self, id: TokenId, bytes: &[u8], kind: TokenKind) -> &mut Self {
        match (kind, bytes) {
            (TokenKind::ByteFallback, &[byte]) => {
                self.notation.byte_fallback = true;
                self.push_key(id, notation::fallback_spelling(byte).as_bytes(), kind);
            }
            (TokenKind::Continuation, [_, ..]) => {
                let key = [self.notation.continuation.get_or_insert_with(|| "##".into()).as_bytes(), bytes].concat();
                self.push_key(id, &key, kind);
            }
            (TokenKind::Added | TokenKind::Special | TokenKind::Unknown | TokenKind::Unused, _) => {
                let entry = self.store(id, bytes, kind);
                self.outside_model.push(entry);
            }
            _ => self.push_key(id, bytes, kind),
        }
        self
    }

    /// Declares that the token with this id is special.
    pub fn special(&mut self, id: TokenId) -> &mut Self {
        self.declared_special.push(id);
        self
    }

    /// Adds a token that the model can look up by `key`, whatever its kind.
    pub(crate) fn push_key(&mut self, id: TokenId, key: &[u8], kind: TokenKind) {
        let entry = self.store(id, key, kind);
        self.in_model.push(entry);
    }

    /// Adds a token as its file spells it. Without a `kind`, the spelling decides.
    pub(crate) fn push_spelled(&mut self, id: TokenId, spelling: &str, kind: Option<TokenKind>) {
        let start = self.keys.len();
        if !self.notation.byte_level {
            self.keys.extend_from_slice(spelling.as_bytes());
        } else if !notation::unspell_into(spelling, &mut self.keys) {
            self.token(id, spelling.as_bytes(), kind.unwrap_or(TokenKind::Unused));
            return;
        }
        let kind = kind.unwrap_or_else(|| self.kind_of(&self.keys[start..]));
        self.in_model.push(Entry { id, kind, key: start..self.keys.len() });
    }

    fn kind_of(&self, key: &[u8]) -> TokenKind {
        let continues = |prefix: &String| key.len() > prefix.len() && key.starts_with(prefix.as_bytes());
        if self.notation.byte_fallback && notation::fallback_byte(key).is_some() {
            TokenKind::ByteFallback
        } else if self.notation.continuation.as_ref().is_some_and(continues) {
            TokenKind::Continuation
        } else {
            TokenKind::Ordinary
        }
    }

    fn store(&mut self, id: TokenId, key: &[u8], kind: TokenKind) -> Entry {
        self.keys.extend_from_slice(key);
        Entry { id, kind, key: self.keys.len() - key.len()..self.keys.len() }
    }

    /// Builds the vocabulary, or gives the first invariant that it breaks.
    pub fn build(&self) -> Result<Vocab, VocabError> {
        let vocab = self.build_as_found(Shadowed::LeavesHole)?;
        match vocab.faults.first() {
            Some(fault) => Err(fault.clone()),
            None => Ok(vocab),
        }
    }

    /// Builds what a reference library would load, and keeps the broken invariants as faults.
    pub(crate) fn build_as_found(&self, shadowed: Shadowed) -> Result<Vocab, VocabError> {
        let kinds = self.kinds_by_id()?;
        let mut keys: Vec<&[u8]> = vec![&[]; kinds.len()];
        for entry in &self.in_model {
            keys[entry.id as usize] = &self.keys[entry.key.clone()];
        }
        let (table, repeats) = TokenTable::new(keys.iter().copied());
        let mut vocab = Vocab::assemble(Arc::new(table), kinds, self.notation.clone());

        if self.notation.byte_level {
            let missing = (0..=255).filter(|&byte| vocab.table.get(&[byte]).is_none());
            vocab.faults = missing.map(VocabError::MissingByte).collect();
        }
        let empty = self.in_model.iter().chain(&self.outside_model).filter(|entry| entry.key.is_empty());
        vocab.faults.extend(empty.map(|entry| VocabError::EmptyToken(entry.id)));
        vocab.outside_model = self.tokens_outside_model(&mut vocab.faults);
        for (first, second) in repeats {
            vocab.faults.push(VocabError::DuplicateToken { first, second, bytes: keys[first as usize].to_vec() });
            vocab.kinds[first as usize] = (shadowed == Shadowed::StillDecodes).then_some(TokenKind::Unused);
        }
        for &id in &self.declared_special {
            vocab.set_kind(id, TokenKind::Special);
        }
        Ok(vocab)
    }

    fn kinds_by_id(&self) -> Result<Vec<Option<TokenKind>>, VocabError> {
        let entries = || self.in_model.iter().chain(&self.outside_model);
        let highest = entries().map(|entry| entry.id).max();
        if let Some(id) = highest.filter(|&id| id > MAX_ID) {
            return Err(VocabError::IdTooLarge(id));
        }
        let mut kinds = vec![None; highest.map_or(0, |id| id as usize + 1)];
        for entry in entries() {
            if kinds[entry.id as usize].replace(entry.kind).is_some() {
                return Err(VocabError::DuplicateId(entry.id));
            }
        }
        Ok(kinds)
    }

    fn tokens_outside_model(&self, faults: &mut Vec<VocabError>) -> Outside {
        let mut tokens = Outside::default();
        let mut seen = FxHashMap::default();
        for entry in &self.outside_model {
            let key = &self.keys[entry.key.clone()];
            if let Some(first) = seen.insert((entry.kind, key), entry.id) {
                faults.push(VocabError::DuplicateToken { first, second: entry.id, bytes: key.to_vec() });
            }
            tokens.insert(entry.id, key);
        }
        tokens
    }
}
