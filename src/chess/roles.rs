//! What an id does in a list of games, as far as the tokenizer alone can tell.

use crate::{
    Tokenizer,
    vocab::{TokenId, TokenKind},
};

/// What stands for an unknown token, or an id that names none.
pub(super) const UNKNOWN: &str = "[UNK]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IdRole {
    Text,
    Unknown,
    Padding,
    /// A special token that starts or ends a game.
    Boundary,
    /// Any other special token, such as `<SP>`. It stands between moves.
    Separator,
}

impl IdRole {
    pub fn of(tokenizer: &Tokenizer, id: TokenId) -> IdRole {
        let name = match tokenizer.vocab().token(id).map(|token| (token.kind(), token)) {
            None | Some((TokenKind::Unknown, _)) => return IdRole::Unknown,
            Some((TokenKind::Special, token)) => token.spelling().to_lowercase(),
            Some(_) => return IdRole::Text,
        };
        let is_boundary_word = |word: &str| {
            ["s", "bos", "sos", "eos", "eot", "eog", "cls", "sep"].contains(&word)
                || ["start", "begin", "end"].iter().any(|stem| word.starts_with(stem))
        };
        let has_role = |role| tokenizer.named_id(role).is_some_and(|named| named.value == id);
        if name.split(|c: char| !c.is_ascii_alphabetic()).any(is_boundary_word) || has_role("eos") || has_role("bos") {
            IdRole::Boundary
        } else if name.contains("pad") {
            IdRole::Padding
        } else {
            IdRole::Separator
        }
    }

    /// Whether the id is part of what the game says.
    pub fn is_said(self) -> bool {
        matches!(self, IdRole::Text | IdRole::Unknown)
    }
}

/// The text of one game. Some decoders drop an unknown token, which would hide the move that it stands for.
pub(super) fn decode(tokenizer: &Tokenizer, ids: &[TokenId]) -> String {
    let role = |id: &TokenId| IdRole::of(tokenizer, *id);
    let ids = Vec::from_iter(ids.iter().copied().filter(|id| !matches!(role(id), IdRole::Padding | IdRole::Boundary)));
    let text_of = |known: &[TokenId]| {
        let runs = known.split(|id| role(id) == IdRole::Separator);
        Vec::from_iter(runs.map(|run| tokenizer.decode(run).unwrap_or_default())).join(" ")
    };
    Vec::from_iter(ids.split(|id| role(id) == IdRole::Unknown).map(text_of)).join(&format!(" {UNKNOWN} "))
}

/// What to say of the first id that names no token, if there is one.
pub(super) fn stray_id(tokenizer: &Tokenizer, ids: &[TokenId]) -> Option<String> {
    let id = ids.iter().find(|&&id| tokenizer.vocab().token(id).is_none())?;
    let last = tokenizer.vocab().id_limit().saturating_sub(1);
    Some(format!("id {id} is not in this tokenizer's vocabulary, whose ids end at {last}"))
}
