//! The tokens that give a model's rows their structure.

use crate::{
    Tokenizer,
    chat::{Conversation, Detail, Framing, Renderer},
    vocab::{TokenId, TokenKind},
};

#[derive(Clone)]
pub(super) struct Markers {
    pub bos: Option<TokenId>,
    pub eos: Option<TokenId>,
    pub pad: Option<TokenId>,
    /// The tokens that close a reply or a document.
    pub closers: Vec<TokenId>,
    /// Those that close a document, and never only a turn.
    pub document_ends: Vec<TokenId>,
    /// The ids that open an assistant's turn. There are none without a chat template.
    pub reply_header: Vec<i64>,
}

impl Markers {
    pub fn of(tokenizer: &Tokenizer, for_chats: &Tokenizer, renderer: &dyn Renderer) -> Markers {
        let render = |messages: &[serde_json::Value], prompt: bool| {
            let conversation =
                Conversation::of_sample(&serde_json::json!({ "messages": messages, "add_generation_prompt": prompt }));
            Some(conversation.render(tokenizer, renderer, Detail::Text).ok()?.text)
        };
        let Framing { header, closer, last_closer, .. } = Framing::of(&render).unwrap_or_default();
        let vocab = tokenizer.vocab();
        let is_control = |id: &TokenId| matches!(vocab.kind(*id), Some(TokenKind::Special | TokenKind::Added));
        let last_control = |text: &String| for_chats.encode(text).ok()?.pop().filter(is_control);
        let turn_ends =
            Vec::from_iter([closer, last_closer].iter().chain(tokenizer.stop_strings()).filter_map(last_control));
        let [bos, eos, pad, _] = tokenizer.roles().map(|role| role.id);
        let eos = tokenizer.named_id("eos").map(|named| named.value).or(eos);
        let stops = tokenizer.stop_ids().into_iter().filter_map(|id| id.try_into().ok());
        // A chat model's EOS closes a turn, and its base model's still stands between documents.
        let of_base =
            ["<|endoftext|>", "<|end_of_text|>"].into_iter().filter_map(|label| vocab.id_of_label(label.as_bytes()));
        let closers =
            Vec::from_iter(stops.chain(eos).chain(of_base.filter(is_control)).chain(turn_ends.iter().copied()));
        let document_ends = closers.iter().copied().filter(|id| !turn_ends.contains(id)).collect();
        let reply_header = for_chats.encode(header.trim_end()).unwrap_or_default().into_iter().map(i64::from).collect();
        Markers { bos, eos, pad, closers, document_ends, reply_header }
    }

    pub fn is_closer(&self, id: i64) -> bool {
        self.closers.iter().any(|&closer| i64::from(closer) == id)
    }
}
