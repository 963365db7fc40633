//! The tokens that a model's files name as BOS, EOS and PAD, and the ids that it stops at.

use super::{Claim, FileKey, Tokenizer};
use crate::vocab::TokenId;

impl Tokenizer {
    /// The token that the tokenizer's own files give the role `bos`, `eos` or `pad`. Its spelling is never a clue.
    pub(crate) fn named_id(&self, role: &str) -> Option<Claim<TokenId>> {
        let key = format!("{role}_token");
        let (_, content) = self.about.named_tokens.iter().find(|(known, _)| *known == key)?;
        let mut spelled =
            self.about.claims.role_tokens.iter().filter(|(known, claim)| *known == role && claim.value == *content);
        let numbered = || self.stated_ids(role).next().filter(|_| self.about.format == super::Format::Gguf);
        let place = spelled.next().map(|(_, claim)| claim.place.clone()).or_else(|| Some(numbered()?.place.clone()));
        Some(
            place
                .unwrap_or_else(|| FileKey::new("the class's defaults", &key))
                .claims(self.vocab().id_of_spelling(content)?),
        )
    }

    /// The ids that each of the model's files gives a role.
    pub(crate) fn stated_ids<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a Claim<Vec<i64>>> {
        self.about.claims.role_ids.iter().filter(move |(known, _)| *known == role).map(|(_, ids)| ids)
    }

    /// The ids at which generation stops, as far as the model's files say, in order.
    pub fn stop_ids(&self) -> Vec<i64> {
        let mut ids: Vec<_> = self.about.claims.stop_ids.iter().flat_map(|claim| claim.value.iter().copied()).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The texts at which generation stops too.
    pub fn stop_strings(&self) -> &[String] {
        self.about.claims.stop_strings.as_ref().map_or(&[], |strings| &strings.value)
    }

    /// Whether it is a whole model and not only a tokenizer: a folder, a hub id or a GGUF.
    pub(crate) fn is_model(&self) -> bool {
        self.about.claims.is_folder || self.about.format == super::Format::Gguf
    }

    /// An id within a [`Sentence`](crate::text::Sentence), with its token if it has one.
    pub(crate) fn mention(&self, id: impl Into<i64>) -> String {
        let id = id.into();
        let token = TokenId::try_from(id).ok().and_then(|id| self.vocab().token(id));
        token.map_or_else(|| format!("id {id}"), |token| format!("{} (id {id})", crate::text::quote(token.label())))
    }
}
