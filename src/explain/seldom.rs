//! Why a model may have seen little of a token.

use super::Lineage;
use crate::{
    text::{Sentence, quote},
    vocab::{Token, TokenKind, Vocab},
};

/// The likeliest reason, as far as the vocabulary shows it.
pub fn why_seldom_made(vocab: &Vocab, lineage: &Lineage, token: Token<'_>) -> Sentence {
    let longer = lineage.builds(token.id()).iter().filter_map(|&id| vocab.token(id));
    Sentence(match (token.kind(), token.bytes(), longer.min_by_key(|token| token.rank())) {
        (TokenKind::Special | TokenKind::Added, ..) => "It is an added token, which no merge makes.".to_owned(),
        (TokenKind::Unknown, ..) => "It stands only for text that has no token.".to_owned(),
        (_, [0xC0 | 0xC1 | 0xF5..], _) => "UTF-8 never has this byte.".to_owned(),
        _ if lineage.unreachable().contains(&token.id()) => "No text encodes to it.".to_owned(),
        (TokenKind::ByteFallback, ..) => "It is used only for characters that have no token.".to_owned(),
        (_, [byte], _) if byte.is_ascii_control() => {
            "It is a control character, which is often filtered out.".to_owned()
        }
        (_, [_, _, ..], Some(longer)) => format!("It is merged on into {}.", quote(longer.label())),
        _ if token.is_partial_character() => "It is part of a character that is seldom written.".to_owned(),
        _ => "Its text was commoner in the tokenizer's corpus than in the model's.".to_owned(),
    })
}
