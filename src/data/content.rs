//! What a record holds that is to be trained on, whatever its shape.

use super::{
    Rules, Shape,
    ids::{ID_FIELDS, Ids},
};
use crate::{
    chat::{Conversation, Conversion, python_list},
    corpus::Fields,
};
use serde_json::{Value, json};
use std::iter::zip;

/// A record needs one of these, unless a field is named.
pub(super) const USUAL_FIELDS: [&str; 9] =
    ["messages", "conversations", "prompt", "completion", "input_ids", "text", "chosen", "instruction", "token_ids"];
const CHAT_FIELDS: [&str; 2] = ["messages", "conversations"];

type Result<T> = std::result::Result<T, String>;

/// What the model reads in one go, and how much of it is the prompt.
pub(super) enum Sequence {
    /// With the number of messages.
    Chat(Conversation, Option<usize>),
    /// With the number of bytes.
    Text(String, Option<usize>),
    /// The two texts of a sentence pair.
    TextPair(String, String),
}

pub(super) enum Content {
    Ids(Ids),
    One(Sequence),
    /// With whether the completion is a good one.
    Rated(Sequence, bool),
    /// The chosen one, and the rejected one.
    Preference(Sequence, Sequence),
}

/// A prompt or a reply, as the record has it.
#[derive(Clone)]
enum Part {
    Text(String),
    Messages(Vec<Value>),
}

impl Part {
    fn into_messages(self, role: &str) -> Vec<Value> {
        match self {
            Part::Text(text) => vec![message(role, &text)],
            Part::Messages(messages) => messages,
        }
    }
}

fn message(role: &str, content: &str) -> Value {
    json!({ "role": role, "content": content })
}

fn is_reply(message: &Value) -> bool {
    let role = message["role"].as_str().or(message["from"].as_str());
    role.is_some_and(|role| ["assistant", "model", "gpt", "function_call"].contains(&role))
}

/// The number of messages before the last reply.
pub(super) fn before_last_reply(messages: &[Value]) -> usize {
    messages.iter().rposition(is_reply).unwrap_or(messages.len())
}

struct Reader<'r, 'f> {
    fields: &'r Fields<'f>,
    rules: Rules,
}

impl Content {
    /// Ids come first, because a record that has them is trained on them and not on its text.
    pub fn of(fields: &Fields<'_>, named: Option<&str>, rules: Rules) -> Result<(Shape, Content)> {
        let reader = Reader { fields, rules };
        let has = |name: &&str| fields.get(name).is_some();
        if let Some(field) = named.or_else(|| ID_FIELDS.into_iter().find(has)) {
            return reader.field(field);
        }
        let chat = CHAT_FIELDS.into_iter().find(has);
        let has_column = |name| fields.names().any(|own| own == name);
        match chat {
            _ if has(&"chosen") && has(&"rejected") => reader.preference(),
            _ if has(&"prompt") && has(&"completion") && (chat.is_none() || rules.trainer.is_some()) => {
                reader.completion()
            }
            Some(field) => reader.field(field),
            None if has(&"instruction") && has(&"output") => reader.alpaca(),
            None if has(&"text") => reader.field("text"),
            None if has(&"prompt") && !["completion", "chosen", "rejected"].into_iter().any(has_column) => {
                reader.prompt_only()
            }
            None if has(&"role") && has(&"content") => {
                Err(r#"it is one message, and a row holds a whole conversation, as in {"messages": […]}"#.to_owned())
            }
            None => {
                let is_needed = |name: &&str| USUAL_FIELDS.contains(name) || ["rejected", "output"].contains(name);
                if let Some(name) = fields.names().filter(is_needed).find(|name| !has(name)) {
                    return Err(format!("its `{name}` is null"));
                }
                let present = Vec::from_iter(fields.names().take(12)).join(", ");
                Err(format!(
                    "it has no `messages`, `conversations`, `prompt`, `chosen` and `rejected`, `instruction` and `output`, \
                     `input_ids` or `text` (it has: {present})"
                ))
            }
        }
    }
}

impl Reader<'_, '_> {
    fn text(&self, field: &str) -> Result<String> {
        self.fields.text(field).map_err(|error| error.to_string())
    }

    /// The text of a field that may be absent or empty.
    fn optional_text(&self, field: &str) -> Result<Option<String>> {
        Ok(self.fields.get(field).map(|_| self.text(field)).transpose()?.filter(|text| !text.is_empty()))
    }

    fn part(&self, field: &str) -> Result<Part> {
        let json = self.fields.get(field).unwrap_or_default();
        // A text may be an empty list, or a list of objects, and still be meant as text.
        let is_list = json.starts_with('[') || ["\\\"role\\\"", "\\\"from\\\""].iter().any(|key| json.contains(key));
        match is_list.then(|| Conversation::messages_in(self.fields, field)).flatten() {
            Some(messages) => messages.map(Part::Messages).map_err(|error| error.to_string()),
            None if json.starts_with('{') => {
                self.fields.take(field);
                Ok(Part::Messages(vec![serde_json::from_str(json).map_err(|error| error.to_string())?]))
            }
            None if json.starts_with("\"[{'") && json.contains("'role'") => Err(python_list(field)),
            None => self.text(field).map(Part::Text),
        }
    }

    /// A sequence for each reply, after the same prompt.
    fn chats<const N: usize>(
        &self,
        prompt: Vec<Value>,
        replies: [Vec<Value>; N],
        conversion: Conversion,
    ) -> Result<[Sequence; N]> {
        let lens = replies.each_ref().map(Vec::len);
        let all = prompt.into_iter().chain(replies.into_iter().flatten()).collect();
        let all = Conversation::of_messages(all, self.fields, conversion).map_err(|error| error.to_string())?;
        let (prompt, mut rest) = all.messages().split_at(all.messages().len() - lens.iter().sum::<usize>());
        Ok(lens.map(|len| {
            let reply;
            (reply, rest) = rest.split_at(len);
            Sequence::Chat(all.with_messages([prompt, reply].concat()), Some(prompt.len()))
        }))
    }

    /// KTO's `label`, or LLaMA-Factory's `kto_tag`.
    fn rating(&self) -> Option<bool> {
        ["label", "kto_tag"].into_iter().find_map(|name| {
            let is_good = self.fields.get(name)?.trim_matches('"').to_lowercase().parse().ok()?;
            self.fields.take(name);
            Some(is_good)
        })
    }

    fn field(&self, field: &str) -> Result<(Shape, Content)> {
        let json = self.fields.get(field).unwrap_or_default();
        let holds_ids = json
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        if holds_ids || ID_FIELDS.contains(&field) {
            return Ids::of(self.fields, field, self.rules).map(|(shape, ids)| (shape, Content::Ids(ids)));
        }
        let may_be_chat = json.starts_with('[') || CHAT_FIELDS.contains(&field);
        match may_be_chat.then(|| Conversation::messages_in(self.fields, field)).flatten() {
            Some(messages) => {
                let messages = messages.map_err(|error| error.to_string())?;
                let is_sharegpt =
                    messages.first().is_some_and(|first| first["role"].is_null() && first["from"].is_string());
                self.chat(if is_sharegpt { Shape::ShareGpt } else { Shape::Messages }, messages)
            }
            None if may_be_chat && json.starts_with("\"[{'") => Err(python_list(field)),
            None if CHAT_FIELDS.contains(&field) && !json.is_empty() => {
                Err(format!("`{field}` is not a list of messages"))
            }
            None => {
                let pair = if field == "pair" { None } else { self.optional_text("pair")? };
                let text = self.text(field)?;
                let sequence = match pair {
                    Some(pair) => Sequence::TextPair(text, pair),
                    None => Sequence::Text(text, None),
                };
                Ok((Shape::Text, Content::One(sequence)))
            }
        }
    }

    fn chat(&self, shape: Shape, messages: Vec<Value>) -> Result<(Shape, Content)> {
        let rating = self.rating();
        let conversation = Conversation::of_messages(messages, self.fields, self.rules.defaults().conversion);
        let conversation = conversation.map_err(|error| error.to_string())?;
        let prompt_len = before_last_reply(conversation.messages());
        Ok(match rating {
            Some(is_good) => (Shape::Unpaired, Content::Rated(Sequence::Chat(conversation, Some(prompt_len)), is_good)),
            None => (shape, Content::One(Sequence::Chat(conversation, None))),
        })
    }

    /// The messages up to the reply, as LLaMA-Factory makes them.
    fn alpaca_prompt(&self, question: &str) -> Result<Vec<Value>> {
        let mut messages = Vec::from_iter(self.optional_text("system")?.map(|system| message("system", &system)));
        if let Some(json) = self.fields.take("history").filter(|&json| json != "\"\"") {
            let json = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
            let history: Vec<[String; 2]> = serde_json::from_str(&json)
                .map_err(|_| "`history` is not a list of pairs of a question and an answer")?;
            messages.extend(
                history.iter().flat_map(|[question, answer]| [message("user", question), message("assistant", answer)]),
            );
        }
        let parts = [self.optional_text(question)?, self.optional_text("input")?];
        messages.push(message("user", &Vec::from_iter(parts.into_iter().flatten()).join("\n")));
        Ok(messages)
    }

    fn alpaca(&self) -> Result<(Shape, Content)> {
        let mut messages = self.alpaca_prompt("instruction")?;
        messages.push(message("assistant", &self.text("output")?));
        self.chat(Shape::Alpaca, messages)
    }

    fn completion(&self) -> Result<(Shape, Content)> {
        let rating = self.rating();
        let (shape, sequence) = match (self.part("prompt")?, self.part("completion")?) {
            (Part::Text(prompt), Part::Text(completion)) => (Shape::PromptText, joined(&prompt, &completion)),
            (Part::Messages(prompt), Part::Messages(completion)) => {
                let [chat] = self.chats(prompt, [completion], self.rules.defaults().conversion)?;
                (Shape::PromptMessages, chat)
            }
            _ => return Err("`prompt` and `completion` must both be strings, or both be lists of messages".into()),
        };
        Ok(match rating {
            Some(is_good) => (Shape::Unpaired, Content::Rated(sequence, is_good)),
            None => (shape, Content::One(sequence)),
        })
    }

    fn prompt_only(&self) -> Result<(Shape, Content)> {
        let sequence = match self.part("prompt")? {
            Part::Text(prompt) => joined(&prompt, ""),
            Part::Messages(prompt) => {
                let conversation = Conversation::of_messages(prompt, self.fields, self.rules.defaults().conversion);
                Sequence::Chat(conversation.map_err(|error| error.to_string())?.with_generation_prompt(), None)
            }
        };
        Ok((Shape::PromptOnly, Content::One(sequence)))
    }

    /// A prompt that is given beside the two replies.
    fn given_prompt(&self) -> Result<Option<Part>> {
        let has = |name: &&str| self.fields.get(name).is_some();
        if has(&"prompt") {
            return self.part("prompt").map(Some);
        }
        if let Some(field) = CHAT_FIELDS.into_iter().find(has) {
            let mut messages = self.part(field)?.into_messages("user");
            // Such a field may be the whole chosen conversation.
            messages.pop_if(|last| is_reply(last));
            return Ok(Some(Part::Messages(messages)));
        }
        ["instruction", "question"]
            .into_iter()
            .find(has)
            .map(|field| self.alpaca_prompt(field).map(Part::Messages))
            .transpose()
    }

    fn preference(&self) -> Result<(Shape, Content)> {
        let [chosen, rejected] = match (self.given_prompt()?, self.part("chosen")?, self.part("rejected")?) {
            (Some(Part::Text(prompt)), Part::Text(chosen), Part::Text(rejected)) => {
                [chosen, rejected].map(|reply| joined(&prompt, &reply))
            }
            (None, Part::Text(chosen), Part::Text(rejected)) => {
                let len = shared_text_len(&chosen, &rejected);
                [chosen, rejected].map(|text| Sequence::Text(text, Some(len)))
            }
            (given, chosen, rejected) => {
                let mut replies = [chosen, rejected].map(|reply| reply.into_messages("assistant"));
                let holds_prompt = replies[0].first().is_some_and(|first| !is_reply(first));
                // TRL puts a `prompt` of messages before the replies, even if they repeat it.
                let is_kept =
                    self.rules.trainer.is_some() && self.fields.get("prompt").is_some_and(|json| json.starts_with('['));
                let prompt = match given.filter(|_| is_kept || !holds_prompt) {
                    Some(prompt) => prompt.into_messages("user"),
                    None => {
                        let most = replies[0].len().min(replies[1].len()).saturating_sub(1);
                        let len = zip(&replies[0], &replies[1]).take(most).take_while(|(a, b)| a == b).count();
                        replies[1].drain(..len);
                        replies[0].drain(..len).collect()
                    }
                };
                // TRL reads no pair in ShareGPT's form, so there is no rule of its own to follow for the roles.
                self.chats(prompt, replies, Conversion { renames_roles: true, ..self.rules.defaults().conversion })?
            }
        };
        Ok((Shape::Preference, Content::Preference(chosen, rejected)))
    }
}

fn joined(prompt: &str, completion: &str) -> Sequence {
    Sequence::Text([prompt, completion].concat(), Some(prompt.len()))
}

/// The prompt that two texts share, as TRL finds it: it leaves each at least a character, and the space before that.
fn shared_text_len(chosen: &str, rejected: &str) -> usize {
    let mut pairs = zip(chosen.char_indices(), rejected.chars());
    match pairs.clone().find(|&((_, own), other)| own != other) {
        Some(((at, _), _)) => at - usize::from(chosen[..at].ends_with(' ')),
        None => pairs.by_ref().last().map_or(0, |((at, _), _)| at),
    }
}
