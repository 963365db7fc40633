//! The special tokens that have a role, such as starting a text or ending a generation.

use super::{Claim, DecodeError, FileKey, Slot, Tokenizer};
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
pub struct TokenRole {
    /// `BOS`, `EOS`, `PAD` or `UNK`.
    pub name: &'static str,
    /// Its token, if there is one.
    pub id: Option<TokenId>,
    /// Whether only the token's spelling suggests the role.
    pub is_guessed: bool,
}

#[doc(hidden)]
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

    /// Whether the model can generate an id that names no token, because its embedding has spare rows.
    pub fn is_hole(&self, id: TokenId) -> bool {
        let rows = self.about.claims.embedding_rows.as_ref();
        self.vocab().kind(id).is_none() && rows.is_some_and(|rows| u64::from(id) < rows.value)
    }

    /// Like [`decode`](Self::decode), but each [hole](Self::is_hole) is written as `<hole 151900>`.
    pub fn decode_with_holes(&self, ids: &[TokenId]) -> Result<String, DecodeError> {
        let mut text = String::new();
        let mut lead: &[TokenId] = &[];
        let mut start = 0;
        for run in ids.split(|&id| self.is_hole(id)) {
            // A decoder may drop the space before its first token, so the token before the hole goes first.
            let decoded = self.decode(&[lead, run].concat()).map_err(|error| match error {
                DecodeError::UnknownId { id, position, id_limit } => {
                    DecodeError::UnknownId { id, position: start + position - lead.len(), id_limit }
                }
                error => error,
            })?;
            text.push_str(decoded.strip_prefix(&self.decode(lead)?).unwrap_or(&decoded));
            start += run.len() + 1;
            text.extend(ids.get(start - 1).map(|hole| format!("<hole {hole}>")));
            lead = run.last().map_or(lead, std::slice::from_ref);
        }
        Ok(text)
    }

    /// Whether it is a whole model and not only a tokenizer: a folder, a hub id or a GGUF.
    pub(crate) fn is_model(&self) -> bool {
        self.about.claims.root.is_some() || self.about.format == super::Format::Gguf
    }

    /// An id within a [`Sentence`](crate::text::Sentence), with its token if it has one.
    pub(crate) fn mention(&self, id: impl Into<i64>) -> String {
        let id = id.into();
        let token = TokenId::try_from(id).ok().and_then(|id| self.vocab().token(id));
        token.map_or_else(|| format!("id {id}"), |token| format!("{} (id {id})", crate::text::quote(token.label())))
    }
}
