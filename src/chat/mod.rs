//! What does the model receive for this conversation?

mod python;
mod render;
mod sources;

pub use render::{MAX_OUTPUT_LEN, render};

use crate::{
    Options, Tokenizer,
    model::{EncodeError, Role},
    pipeline::{AddedToken, Encoding},
    text::{Sentence, check_value_count, quote, visible_within},
    vocab::TokenKind,
};
use serde_json::{Map, Value};
use std::{ops::Range, str::FromStr, sync::Arc};

/// Some 150,000 messages. Rendering holds several copies of them.
const MAX_VALUES: usize = 500_000;

/// Why a conversation could not be turned into ids.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatError {
    /// The JSON is not a conversation, as described here.
    #[error("{0}")]
    Conversation(String),
    /// The tokenizer came without a template.
    #[error(
        "this tokenizer has no chat template, which comes from tokenizer_config.json, chat_template.jinja or a GGUF's header"
    )]
    NoTemplate,
    /// The template failed, refused the conversation, or passed a limit.
    #[error("the chat template failed: {0}")]
    Template(String),
    /// The rendered text could not be encoded.
    #[error(transparent)]
    Encode(#[from] EncodeError),
}

/// Messages, and any other variables for the template, such as `tools` or `add_generation_prompt`.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversation(Map<String, Value>);

impl Conversation {
    /// Takes a list of messages, or an object with `messages`.
    pub fn from_json(json: Value) -> Result<Self, ChatError> {
        let mut variables = match json {
            Value::Object(variables) if !variables.contains_key("role") => variables,
            Value::Object(_) => Map::from_iter([("messages".to_owned(), Value::Array(vec![json]))]),
            messages => Map::from_iter([("messages".to_owned(), messages)]),
        };
        let invalid = |why: String| Err(ChatError::Conversation(why));
        // Where a request to vLLM or llama.cpp keeps the template's variables.
        if let Some(Value::Object(nested)) = variables.remove("chat_template_kwargs") {
            variables.extend(nested);
        }
        let Some(messages) = variables.get_mut("messages").and_then(Value::as_array_mut) else {
            return invalid(r#"expected a list of messages, such as [{"role": "user", "content": "Hi"}]"#.into());
        };
        messages.iter_mut().filter_map(Value::as_object_mut).for_each(tidy);
        match messages.iter().position(|message| !message.get("role").is_some_and(Value::is_string)) {
            Some(index) => invalid(format!("message {} has no `role`", index + 1)),
            None => Ok(Conversation(variables)),
        }
    }

    /// Asks the template to end with the start of the assistant's turn.
    pub fn with_generation_prompt(mut self) -> Self {
        self.0.insert("add_generation_prompt".into(), true.into());
        self
    }

    /// A source in words, such as `message 2 (user)`.
    pub fn describe(&self, source: Source) -> String {
        match source {
            Source::Message(index) => {
                format!("message {} ({})", index + 1, visible_within(self.role(index).as_bytes(), 16))
            }
            other => other.name().to_owned(),
        }
    }

    fn role(&self, index: usize) -> &str {
        self.messages().get(index).and_then(|message| message["role"].as_str()).unwrap_or("")
    }

    fn messages(&self) -> &[Value] {
        self.0.get("messages").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// A sentence on the first message whose text seems to be under the wrong key.
    fn misplaced_content(&self) -> Option<String> {
        let mut messages = (1..).zip(self.messages().iter().filter_map(Value::as_object));
        let is_known = |key: &String| ["content", "tool_calls", "function_call"].contains(&key.as_str());
        let (number, message) = messages.find(|(_, message)| message.len() > 1 && !message.keys().any(is_known))?;
        let keys: Vec<_> = message.keys().take(8).map(|key| visible_within(key.as_bytes(), 24)).collect();
        Some(format!("Message {number} has no `content` (it has: {}).", keys.join(", ")))
    }

    /// The variables as transformers passes them.
    fn context(&self, tokenizer: &Tokenizer) -> Value {
        let tokens =
            tokenizer.about().named_tokens.iter().map(|(role, text)| (role.clone(), Value::from(text.as_str())));
        let defaults = [("tools", Value::Null), ("documents", Value::Null), ("add_generation_prompt", false.into())];
        tokens.chain(defaults.map(|(name, value)| (name.to_owned(), value))).chain(self.0.clone()).collect()
    }

    fn template<'t>(&self, tokenizer: &'t Tokenizer) -> Result<&'t str, ChatError> {
        let templates = &tokenizer.about().chat_templates;
        let named = |wanted: &str| templates.iter().find(|(name, _)| name == wanted);
        let for_tools = named("tool_use").filter(|_| self.0.get("tools").is_some_and(|tools| !tools.is_null()));
        for_tools
            .or(named("default"))
            .or(templates.first())
            .map(|(_, template)| template.as_str())
            .ok_or(ChatError::NoTemplate)
    }
}

/// As in transformers, a null is an absent key, and reasoning goes under the names that templates read.
fn tidy(message: &mut Map<String, Value>) {
    message.retain(|_, value| !value.is_null());
    if let Some(reasoning) =
        ["reasoning_content", "thinking", "reasoning"].iter().find_map(|&key| message.get(key)).cloned()
    {
        message.entry("thinking").or_insert_with(|| reasoning.clone());
        message.insert("reasoning_content".into(), reasoning);
    }
}

impl FromStr for Conversation {
    type Err = ChatError;

    /// Reads JSON, or JSON Lines with one message on each.
    fn from_str(text: &str) -> Result<Self, ChatError> {
        check_value_count(text, MAX_VALUES).map_err(|error| ChatError::Conversation(error.to_string()))?;
        // One value too many is enough to see that bare numbers or strings are not messages.
        let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&crate::text::without_nan(text))
            .into_iter()
            .take(MAX_VALUES + 1)
            .collect();
        match values.map_err(|error| ChatError::Conversation(format!("invalid JSON: {error}")))? {
            mut values if values.len() == 1 => Conversation::from_json(values.remove(0)),
            values if values.is_empty() => Err(ChatError::Conversation("there are no messages".into())),
            values => Conversation::from_json(values.into()),
        }
    }
}

/// Where a token of a chat comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The chat template's own text.
    Template,
    /// The content of the message at this index, at least in part.
    Message(usize),
    /// The tokenizer's post-processor, which `add_special` applies.
    PostProcessor,
}

impl Source {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Source::Template => "template",
            Source::Message(_) => "message",
            Source::PostProcessor => "post-processor",
        }
    }
}

/// A conversation as the model receives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chat {
    /// The rendered text.
    pub text: String,
    /// Its tokens.
    pub encoding: Encoding,
    /// The places of the tokens in runs, each with its source.
    pub runs: Vec<(Range<usize>, Source)>,
    /// A doubled BOS, a message without `content`, or a special token spelled inside a message.
    pub warnings: Vec<Sentence>,
}

impl Chat {
    /// Renders a conversation as transformers does, in this process. See [`render`] for the limits.
    pub fn new(tokenizer: &Tokenizer, conversation: &Conversation, options: Options) -> Result<Chat, ChatError> {
        Chat::rendered_by(tokenizer, conversation, options, render)
    }

    /// The same with another way to [`render`], such as one that runs it in a process of its own.
    pub fn rendered_by(
        tokenizer: &Tokenizer,
        conversation: &Conversation,
        options: Options,
        render: impl Fn(&str, &Value) -> Result<String, ChatError>,
    ) -> Result<Chat, ChatError> {
        let template = conversation.template(tokenizer)?;
        let text = match (render(template, &conversation.context(tokenizer)), conversation.misplaced_content()) {
            (Err(ChatError::Template(why)), Some(cause)) => return Err(ChatError::Template(format!("{why}. {cause}"))),
            (rendered, _) => rendered?,
        };
        let skeleton =
            render(template, &sources::with_placeholders(conversation).context(tokenizer)).unwrap_or_default();
        let contents = sources::locate(conversation, &text, &skeleton);
        let encoding = reading_control_tokens(tokenizer).encode_with_spans(options.input(&text))?;

        let mut runs: Vec<(Range<usize>, Source)> = Vec::new();
        for (index, (span, &role)) in encoding.spans.iter().zip(&encoding.roles).enumerate() {
            let content = contents[contents.partition_point(|(place, _)| place.end <= span.start)..].first();
            let source = match content.filter(|(place, _)| place.start < span.end) {
                _ if role == Role::Template => Source::PostProcessor,
                Some(&(_, message)) => Source::Message(message),
                None => Source::Template,
            };
            match runs.last_mut() {
                Some((run, last)) if *last == source => run.end = index + 1,
                _ => runs.push((index..index + 1, source)),
            }
        }
        let mut chat = Chat { text, encoding, runs, warnings: Vec::new() };
        chat.warnings = chat.warn(tokenizer, conversation).into_iter().map(Sentence).collect();
        Ok(chat)
    }

    fn warn(&self, tokenizer: &Tokenizer, conversation: &Conversation) -> Vec<String> {
        let (ids, vocab) = (&self.encoding.ids, tokenizer.vocab());
        let name = |id| format!("{} (id {id})", quote(vocab.token(id).map_or(&[], |token| token.label())));
        let doubled = tokenizer.bos().filter(|&bos| ids.starts_with(&[bos, bos])).map(|bos| {
            let how = if self.runs[0].1 == Source::PostProcessor {
                ": the chat template writes it, and the post-processor adds it again"
            } else {
                ""
            };
            format!("BOS is doubled, {} twice{how}.", name(bos))
        });
        let smuggled = self.runs.iter().filter_map(|(run, source)| {
            let Source::Message(index) = *source else { return None };
            let special = ids[run.clone()].iter().find(|&&id| vocab.kind(id) == Some(TokenKind::Special))?;
            let role = visible_within(conversation.role(index).as_bytes(), 16);
            Some(format!(
                "Message {} ({role}) spells the special token {}, which the model takes as a control token.",
                index + 1,
                name(*special)
            ))
        });
        doubled.into_iter().chain(conversation.misplaced_content()).chain(smuggled).collect()
    }
}

/// The tokenizer that a chat is encoded with. A template spells control tokens, so they are
/// recognised even by SentencePiece and tekken, as they are in transformers.
fn reading_control_tokens(tokenizer: &Tokenizer) -> Tokenizer {
    if tokenizer.added.tokens().iter().any(|token| token.special) {
        return tokenizer.clone();
    }
    let specials =
        tokenizer.vocab().special_tokens().into_iter().map(|token| AddedToken::special(token.id(), &token.spelling()));
    let tokens = specials.chain(tokenizer.added.tokens().iter().cloned()).collect();
    Tokenizer {
        added: Arc::new(crate::pipeline::AddedTokens::verbatim(tokens, tokenizer.added.matching)),
        ..tokenizer.clone()
    }
}
