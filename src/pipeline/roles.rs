//! The special tokens that have a role, such as starting a text.

use super::{Slot, Tokenizer};
use crate::vocab::{TokenId, TokenKind};

const USUAL_BOS_NAMES: [&str; 6] = ["<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "[CLS]", "[BOS]"];

impl Tokenizer {
    /// The token that starts a text, as far as it can be told.
    pub(crate) fn bos(&self) -> Option<TokenId> {
        if let Some(Slot::Token { id, .. }) = self.template.single.first() {
            return Some(*id);
        }
        let named = self.about.named_tokens.iter().filter(|(role, _)| role == "bos_token").map(|(_, name)| &name[..]);
        let mut ids = named.chain(USUAL_BOS_NAMES).filter_map(|name| self.vocab().id_of_label(name.as_bytes()));
        ids.find(|&id| self.vocab().kind(id) == Some(TokenKind::Special))
    }
}
