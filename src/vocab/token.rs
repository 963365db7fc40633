//! One token, as a view into its vocabulary.

use super::{
    Vocab,
    id::{Rank, TokenId},
    notation,
};
use crate::text::visible;
use serde::{Serialize, Serializer, ser::SerializeStruct};
use std::{borrow::Cow, fmt};

static EVERY_BYTE: [u8; 256] = {
    let mut bytes = [0; 256];
    let mut i = 0;
    while i < 256 {
        bytes[i] = i as u8;
        i += 1;
    }
    bytes
};

/// The part that a token plays in its vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TokenKind {
    /// Stands for its bytes.
    Ordinary,
    /// One byte of a character that has no token, spelled `<0xNN>`.
    ByteFallback,
    /// Stands for its bytes inside a word, spelled with a prefix such as `##`.
    Continuation,
    /// Cut out of the text before the model sees it.
    Added,
    /// A control token, such as `<|endoftext|>`.
    Special,
    /// Stands for any text that has no token.
    Unknown,
    /// Has an id, but encoding never ends in it.
    Unused,
}

impl TokenKind {
    /// The kind's name in JSON and on screen.
    pub fn name(self) -> &'static str {
        match self {
            TokenKind::Ordinary => "ordinary",
            TokenKind::ByteFallback => "byte-fallback",
            TokenKind::Continuation => "continuation",
            TokenKind::Added => "added",
            TokenKind::Special => "special",
            TokenKind::Unknown => "unknown",
            TokenKind::Unused => "unused",
        }
    }
}

/// A token of a [`Vocab`]. It displays as visible text.
#[derive(Clone, Copy)]
pub struct Token<'v> {
    pub(super) vocab: &'v Vocab,
    pub(super) id: TokenId,
    pub(super) kind: TokenKind,
    pub(super) key: &'v [u8],
    /// Whether the model can look it up by its key.
    pub(super) in_model: bool,
}

impl<'v> Token<'v> {
    /// Its id.
    pub fn id(self) -> TokenId {
        self.id
    }

    /// Its kind.
    pub fn kind(self) -> TokenKind {
        self.kind
    }

    /// The bytes that it covers in the model's input. They may end inside a character.
    pub fn bytes(self) -> &'v [u8] {
        match (self.kind, &self.vocab.notation.continuation) {
            (TokenKind::ByteFallback, _) => match notation::fallback_byte(self.key) {
                Some(byte) => std::slice::from_ref(&EVERY_BYTE[usize::from(byte)]),
                None => self.key,
            },
            (TokenKind::Continuation, Some(prefix)) => self.key.strip_prefix(prefix.as_bytes()).unwrap_or(self.key),
            _ => self.key,
        }
    }

    /// Its bytes with the marks that tell it from other tokens: `##ing`, `<0x0A>`, `▁the`.
    pub fn label(self) -> &'v [u8] {
        self.key
    }

    /// Its bytes as a person would type them, with a space for `▁`.
    pub fn text(self) -> Cow<'v, [u8]> {
        let bytes = self.bytes();
        match (self.vocab.notation.space_marker, std::str::from_utf8(bytes)) {
            (Some(marker), Ok(text)) if text.contains(marker) && self.kind != TokenKind::Special => {
                text.replace(marker, " ").into_bytes().into()
            }
            _ => bytes.into(),
        }
    }

    /// The best rank at which a merge makes it.
    pub fn rank(self) -> Option<Rank> {
        self.vocab.merges.as_ref().filter(|_| self.in_model)?.rank_of(self.id)
    }
}

#[doc(hidden)]
impl<'v> Token<'v> {
    /// How a `tokenizer.json` spells it, such as `Ġthe`.
    pub fn spelling(self) -> Cow<'v, str> {
        if self.vocab.notation.byte_level && self.in_model {
            self.key.iter().map(|&byte| notation::char_of_byte(byte)).collect()
        } else {
            String::from_utf8_lossy(self.key)
        }
    }

    /// Its score, in vocabularies that have scores.
    pub fn score(self) -> Option<f64> {
        self.vocab.scores.get(self.id as usize).copied()
    }

    /// Whether its bytes start or end inside a character.
    pub fn is_partial_character(self) -> bool {
        std::str::from_utf8(self.bytes()).is_err()
    }

    pub(crate) fn is_in_model(self) -> bool {
        self.in_model
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&visible(self.key))
    }
}

impl Serialize for Token<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut token = serializer.serialize_struct("Token", 8)?;
        token.serialize_field("id", &self.id)?;
        token.serialize_field("token", &self.to_string())?;
        token.serialize_field("text", &str::from_utf8(&self.text()).ok())?;
        token.serialize_field("spelling", &self.spelling())?;
        token.serialize_field("bytes", self.bytes())?;
        token.serialize_field("kind", self.kind.name())?;
        token.serialize_field("rank", &self.rank())?;
        token.serialize_field("score", &self.score())?;
        token.end()
    }
}

impl fmt::Debug for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({} {self} {})", self.id, self.kind.name())
    }
}
