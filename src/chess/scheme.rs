//! A tokenizer together with the notation that it is given games in.

use super::{
    Games, Notation, famous_games,
    fit::{OWN_NOTATIONS, own_notation},
    read::decode,
};
use crate::{
    Tokenizer,
    vocab::{TokenId, TokenKind},
};
use std::num::NonZeroUsize;

/// The length of context, in tokens, that small chess models commonly have.
pub const DEFAULT_CONTEXT: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// A chess notation paired with a tokenizer, which together turn games into ids.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub tokenizer: Tokenizer,
    pub notation: Notation,
}

impl Scheme {
    /// The names of the built-in chess tokenizers.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        OWN_NOTATIONS.into_iter().map(|(name, _)| name)
    }

    /// Without a `notation`, a tokenizer made for chess gets its own, and any other [`Notation::Numbered`].
    pub fn new(tokenizer: Tokenizer, notation: Option<Notation>) -> Scheme {
        Scheme { notation: notation.unwrap_or_else(|| own_notation(&tokenizer)), tokenizer }
    }

    /// Whether the moves of a sample game can be read from its ids again.
    pub fn keeps_moves(&self) -> bool {
        let game = famous_games().swap_remove(0);
        let ids = self.tokenizer.encode(game.transcript(self.notation).text()).unwrap_or_default();
        Games::last_in(&decode(&self.tokenizer, &ids)).play().is_ok_and(|read| read.plies() == game.plies())
    }

    /// The token to put after each game where games follow each other in one list: EOS, or else a line end.
    pub fn end_of_game(&self) -> Option<TokenId> {
        let tokenizer = &self.tokenizer;
        let vocab = self.tokenizer.vocab();
        let named =
            tokenizer.named_id("eos").map(|eos| eos.value).filter(|&id| vocab.kind(id) == Some(TokenKind::Special));
        let usual = [super::END_OF_GAME, "<|endoftext|>", "</s>", "<eos>", "[SEP]"].map(str::as_bytes).into_iter();
        let found = usual.map(|label| (label, TokenKind::Special)).chain([(&b"\n"[..], TokenKind::Ordinary)]);
        named.or_else(|| found.filter_map(|(label, kind)| vocab.find(label, kind)).next().map(|token| token.id()))
    }
}
