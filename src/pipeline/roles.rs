//! The special tokens that have a role, such as starting a text.

use super::{Slot, Tokenizer};
use crate::vocab::{Token, TokenId, TokenKind};

/// Each role, with the key that files name it by and the spellings that it usually has.
const ROLES: [(&str, &str, &[&str]); 4] = [
    ("BOS", "bos_token", &["<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "[CLS]", "[BOS]"]),
    ("EOS", "eos_token", &["</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>", "[SEP]", "[EOS]"]),
    ("PAD", "pad_token", &["<pad>", "[PAD]", "<|pad|>"]),
    ("UNK", "unk_token", &["<unk>", "[UNK]"]),
];

/// The token that starts, ends or pads a text, or stands for what has no token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TokenRole {
    /// `BOS`, `EOS`, `PAD` or `UNK`.
    pub name: &'static str,
    /// Its token, if there is one.
    pub id: Option<TokenId>,
    /// Whether only the token's spelling suggests the role.
    pub is_guessed: bool,
}

impl Tokenizer {
    /// BOS, EOS, PAD and UNK: by the template or the model, else as the files name them, else by spelling.
    pub fn roles(&self) -> [TokenRole; 4] {
        ROLES.map(|role| self.role(role))
    }

    fn role(&self, (name, key, spellings): (&'static str, &str, &[&str])) -> TokenRole {
        let vocab = self.vocab();
        let in_slot = |slot: Option<&Slot>| if let Some(&Slot::Token { id, .. }) = slot { Some(id) } else { None };
        let is_control = |&id: &TokenId| matches!(vocab.kind(id), Some(TokenKind::Special | TokenKind::Unknown));
        let in_use = match name {
            "BOS" => in_slot(self.template.single.first()),
            "EOS" => in_slot(self.template.single.last()),
            "UNK" => vocab.tokens().find(|token| token.kind() == TokenKind::Unknown).map(Token::id),
            _ => None,
        };
        let mut named = self.about.named_tokens.iter().filter(|(role, _)| role == key);
        let known = in_use.or_else(|| named.find_map(|(_, label)| vocab.id_of_label(label.as_bytes())));
        let guess = || spellings.iter().filter_map(|label| vocab.id_of_label(label.as_bytes())).find(is_control);
        let id = known.or_else(guess);
        TokenRole { name, id, is_guessed: id != known }
    }

    /// The token that starts a text, as far as it can be told.
    pub(crate) fn bos(&self) -> Option<TokenId> {
        self.role(ROLES[0]).id
    }
}
