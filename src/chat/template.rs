//! A chat template, with what it needs to know of its model.

use crate::Tokenizer;
use minijinja::Value;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The source of a template, and the variables that are the same for each conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatTemplate<'t> {
    /// Jinja.
    pub source: Cow<'t, str>,
    /// Such as `bos_token`, each with its text. A conversation's own variables override them.
    pub named_tokens: Cow<'t, [(String, String)]>,
}

impl<'t> ChatTemplate<'t> {
    /// `source` with the named tokens of `tokenizer`.
    pub fn new(source: &'t str, tokenizer: &'t Tokenizer) -> Self {
        ChatTemplate { source: source.into(), named_tokens: tokenizer.about().named_tokens[..].into() }
    }

    /// A copy that borrows nothing.
    pub fn detached(&self) -> ChatTemplate<'static> {
        ChatTemplate { source: self.source.to_string().into(), named_tokens: self.named_tokens.to_vec().into() }
    }

    /// The variables that transformers gives every conversation.
    pub(super) fn defaults(&self) -> impl Iterator<Item = (Value, Value)> {
        let tokens = self.named_tokens.iter().map(|(role, text)| (role.as_str(), Value::from(text.as_str())));
        let unset = [("tools", Value::from(())), ("documents", Value::from(())), (GENERATION_PROMPT, false.into())];
        tokens.chain(unset).map(|(name, value)| (name.into(), value))
    }
}

pub(super) const GENERATION_PROMPT: &str = "add_generation_prompt";
