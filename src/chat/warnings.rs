//! What can go wrong between a conversation and its tokens, without an error to say so.

use super::{Chat, Conversation, Source};
use crate::{
    Tokenizer,
    text::visible_within,
    vocab::{TokenId, TokenKind},
};
use serde_json::Value;

/// The strings in `value`, at any depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

impl Chat {
    /// BOS, if the tokens start with it twice.
    pub(crate) fn doubled_bos(&self, tokenizer: &Tokenizer) -> Option<TokenId> {
        let &[first, second, ..] = &self.encoding.ids[..] else { return None };
        (first == second && tokenizer.bos() == Some(first)).then_some(first)
    }

    /// The first token after the contents of the messages before this one.
    pub(crate) fn start_of(&self, message: usize) -> usize {
        let is_earlier = |source: &Source| matches!(*source, Source::Message(index) if index < message);
        self.runs.iter().rfind(|(_, source)| is_earlier(source)).map_or(0, |(run, _)| run.end)
    }

    /// Where `text` is, as it stands or escaped as in JSON, looking from the start of `message`.
    pub(super) fn place_of(&self, text: &str, message: usize) -> Option<std::ops::Range<usize>> {
        let from = self.encoding.spans.get(self.start_of(message))?.start;
        let quoted = Value::from(text).to_string();
        [text, text.trim(), &quoted[1..quoted.len() - 1]]
            .into_iter()
            .find_map(|form| self.text.get(from..)?.find(form).map(|at| from + at..from + at + form.len()))
    }

    /// Each message whose content, reasoning or tool call spells a special token, with the place of the first.
    pub(crate) fn smuggled<'a>(
        &'a self,
        tokenizer: &'a Tokenizer,
        conversation: &'a Conversation,
    ) -> impl Iterator<Item = (usize, usize)> {
        let is_special = |&at: &usize| tokenizer.vocab().kind(self.encoding.ids[at]) == Some(TokenKind::Special);
        let in_contents = self.runs.iter().filter_map(move |(run, source)| {
            let Source::Message(message) = *source else { return None };
            Some((message, run.clone().find(is_special)?))
        });
        let elsewhere = conversation.messages().iter().enumerate().filter_map(move |(index, message)| {
            let texts = ["reasoning_content", "tool_calls"].into_iter().flat_map(|key| strings(&message[key]));
            let spans = &self.encoding.spans;
            let at = texts.filter_map(|text| self.place_of(text, index)).find_map(|place| {
                let first = self.start_of(index);
                let first = first + spans[first..].iter().position(|span| span.start >= place.start)?;
                (first..spans.len()).take_while(|&at| spans[at].end <= place.end).find(is_special)
            });
            Some((index, at?))
        });
        in_contents.chain(elsewhere)
    }

    /// The first message that calls a tool whose name is not in the text.
    pub(crate) fn dropped_call(&self, conversation: &Conversation) -> Option<usize> {
        conversation.messages().iter().enumerate().position(|(index, message)| {
            let calls = message["tool_calls"].as_array().into_iter().flatten();
            let mut names = calls.filter_map(|call| call["function"]["name"].as_str().or(call["name"].as_str()));
            names.any(|name| self.place_of(name, index).is_none())
        })
    }

    /// The first message whose content does not come out as it was meant, with a sentence on it.
    pub(crate) fn bad_content(&self, conversation: &Conversation) -> Option<(usize, String)> {
        let misread = conversation.messages().iter().enumerate().find_map(|(index, message)| {
            let says_nothing = |key| strings(&message[key]).iter().all(|text| text.trim().is_empty());
            let is_as_python = message["content"].is_array() && self.place_of("{'type': '", index).is_some();
            let how = match conversation.role(index) {
                _ if is_as_python => "is a list of parts, which the template prints as Python does",
                "assistant" if ["content", "tool_calls", "function_call"].into_iter().all(says_nothing) => {
                    "is empty, so the model is taught to say nothing"
                }
                role if role != "assistant" && is_meant_as_assistant(role) => {
                    "is not taken as a reply, since the role is not `assistant`"
                }
                _ => return None,
            };
            Some((index, format!("The content of {} {how}.", conversation.describe(Source::Message(index)))))
        });
        conversation.misplaced_content().or(misread)
    }

    pub(super) fn warn(&self, tokenizer: &Tokenizer, conversation: &Conversation) -> Vec<String> {
        let name = |id| tokenizer.mention(id);
        let doubled = self.doubled_bos(tokenizer).map(|bos| {
            let how = if self.runs[0].1 == Source::PostProcessor {
                ": the chat template writes it, and the post-processor adds it again"
            } else {
                ""
            };
            format!("BOS is doubled, {} twice{how}.", name(bos))
        });
        let smuggled = self.smuggled(tokenizer, conversation).map(|(message, at)| {
            let role = visible_within(conversation.role(message).as_bytes(), 16);
            format!(
                "Message {} ({role}) spells the special token {}, which the model takes as a control token.",
                message + 1,
                name(self.encoding.ids[at])
            )
        });
        let misplaced = conversation.misplaced_content().map(|(_, problem)| problem);
        doubled.into_iter().chain(misplaced).chain(smuggled).collect()
    }
}

fn is_meant_as_assistant(role: &str) -> bool {
    let is_near =
        || (7..=11).contains(&role.len()) && strsim::damerau_levenshtein(&role.to_lowercase(), "assistant") <= 2;
    ["gpt", "bot", "ai"].iter().any(|name| role.eq_ignore_ascii_case(name)) || is_near()
}
