//! The messages and variables that a template is given.

use super::{ChatError, ChatTemplate, Source, template::GENERATION_PROMPT};
use crate::{
    Tokenizer,
    corpus::Fields,
    pipeline::About,
    text::{check_value_count, visible_within},
};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Map, Value};
use std::{borrow::Cow, collections::BTreeSet, str::FromStr};

/// Some 150,000 messages. Rendering holds several copies of them.
const MAX_VALUES: usize = 500_000;

/// Messages, and any other variables for the template, such as `tools` or `add_generation_prompt`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation(pub(super) Map<String, Value>);

/// How a record becomes a conversation, which differs between trainers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    /// Whether ShareGPT's `human`, `gpt`, `function_call` and `observation` become the roles that templates know.
    pub renames_roles: bool,
    /// Whether the template gets all the record's fields, or only `tools` and `chat_template_kwargs`.
    pub passes_all_fields: bool,
}

impl Conversion {
    pub const FULL: Conversion = Conversion { renames_roles: true, passes_all_fields: true };
}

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
}

#[doc(hidden)]
impl Conversation {
    /// The conversation in these fields of a record, one after another, with its other fields as variables.
    /// Messages may have `from` and `value`, as in ShareGPT. `None` if a field is not a list of messages.
    pub fn of_record(fields: &Fields<'_>, names: &[&str]) -> Option<Result<Self, ChatError>> {
        names.iter().try_for_each(|name| as_list_of_objects(fields.get(name)?).map(drop))?;
        let lists: Result<Vec<_>, _> =
            names.iter().filter_map(|name| Conversation::messages_in(fields, name)).collect();
        Some(lists.and_then(|lists| {
            Conversation::of_messages(lists.into_iter().flatten().collect(), fields, Conversion::FULL)
        }))
    }

    /// Takes the messages in a field, as the record has them. `None` if it is not a list of messages.
    pub(crate) fn messages_in(fields: &Fields<'_>, name: &str) -> Option<Result<Vec<Value>, ChatError>> {
        let list = as_list_of_objects(fields.get(name)?)?;
        fields.take(name);
        Some(parse(&list))
    }

    /// Whether a record's field holds messages. Only under the usual names may they be within a string.
    pub fn is_in(fields: &Fields<'_>, name: &str) -> bool {
        let may_be = |json: &&str| json.starts_with('[') || ["messages", "conversations"].contains(&name);
        fields.get(name).filter(may_be).and_then(as_list_of_objects).is_some()
    }

    /// These messages, with the fields that are left as variables. A system message may be put before them.
    pub(crate) fn of_messages(
        mut messages: Vec<Value>,
        fields: &Fields<'_>,
        conversion: Conversion,
    ) -> Result<Self, ChatError> {
        let passed: Vec<_> = match conversion.passes_all_fields {
            true => fields.take_rest().collect(),
            false => ["tools", "chat_template_kwargs"]
                .into_iter()
                .filter_map(|name| Some((name, fields.take(name)?)))
                .collect(),
        };
        let mut variables = Map::new();
        for (name, json) in passed {
            let is_passed =
                |value: &Value| conversion.passes_all_fields || value.as_array().is_none_or(|list| !list.is_empty());
            variables.extend(variable(name, json)?.filter(is_passed).map(|value| (name.to_owned(), value)));
        }
        let mut is_sharegpt = false;
        for message in messages.iter_mut().filter_map(Value::as_object_mut) {
            is_sharegpt |= from_sharegpt(message, conversion.renames_roles);
        }
        if is_sharegpt
            && let Some(Value::String(system)) = variables.shift_remove("system").filter(|system| system != "")
        {
            messages.insert(0, serde_json::json!({ "role": "system", "content": system }));
        }
        variables.insert("messages".to_owned(), messages.into());
        Conversation::from_json(variables.into())
    }

    /// The same variables with other messages.
    pub(crate) fn with_messages(&self, messages: Vec<Value>) -> Self {
        let variables =
            self.0.iter().filter(|(name, _)| *name != "messages").map(|(name, value)| (name.clone(), value.clone()));
        Conversation(variables.chain([("messages".to_owned(), messages.into())]).collect())
    }

    /// Its variables other than the messages.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value)).filter(|&(name, _)| name != "messages")
    }

    /// Its first messages, as a prompt that the assistant is to answer.
    pub(crate) fn prompt(&self, len: usize) -> Self {
        let mut prompt = self.with_messages(self.messages()[..len].to_vec());
        prompt.0.shift_remove("continue_final_message");
        prompt.with_generation_prompt()
    }

    /// Asks the template to end with the start of the assistant's turn.
    pub fn with_generation_prompt(mut self) -> Self {
        self.0.insert(GENERATION_PROMPT.into(), true.into());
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

    /// The role of the message at `index`.
    pub fn role(&self, index: usize) -> &str {
        self.messages().get(index).and_then(|message| message["role"].as_str()).unwrap_or("")
    }

    pub(crate) fn messages(&self) -> &[Value] {
        self.0.get("messages").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The keys of its messages that the source of its template never looks up, as `messages[].weight`.
    pub(super) fn unmentioned_keys(&self, source: &str) -> Vec<String> {
        // `tidy` has put the reasoning under all of its names.
        let is_mentioned = |key: &str| match key {
            "role" | "content" | "thinking" | "reasoning" => true,
            "reasoning_content" => looks_up(source, key) || looks_up(source, "thinking"),
            key => looks_up(source, key),
        };
        let keys = self.messages().iter().filter_map(Value::as_object).flat_map(Map::keys);
        let keys = BTreeSet::from_iter(keys.map(String::as_str));
        keys.into_iter().filter(|key| !is_mentioned(key)).map(|key| format!("messages[].{key}")).collect()
    }

    /// What most likely made a template fail, if the conversation shows it.
    pub(super) fn likely_cause(&self) -> Option<String> {
        let without_content = self.messages().iter().position(|message| message.get("content").is_none());
        let without_content = without_content.map(|index| format!("Message {} has no `content`.", index + 1));
        let without_messages = self.messages().is_empty().then(|| "There are no messages.".to_owned());
        self.misplaced_content().map(|(_, problem)| problem).or(without_content).or(without_messages)
    }

    /// The first message whose text seems to be under the wrong key, with a sentence on it.
    pub(super) fn misplaced_content(&self) -> Option<(usize, String)> {
        let mut messages = (1..).zip(self.messages().iter().filter_map(Value::as_object));
        let is_known = |key: &String| ["content", "tool_calls", "function_call"].contains(&key.as_str());
        let (number, message) = messages.find(|(_, message)| message.len() > 1 && !message.keys().any(is_known))?;
        let keys: Vec<_> = message.keys().take(8).map(|key| visible_within(key.as_bytes(), 24)).collect();
        Some((number - 1, format!("Message {number} has no `content` (it has: {}).", keys.join(", "))))
    }

    /// The template that transformers would choose for it, with its name.
    pub(crate) fn template<'t>(&self, tokenizer: &'t Tokenizer) -> Result<(&'t str, ChatTemplate<'t>), ChatError> {
        let templates = &tokenizer.about().chat_templates;
        let named = |wanted: &str| templates.iter().find(|(name, _)| name == wanted);
        let for_tools = named("tool_use").filter(|_| self.0.get("tools").is_some_and(|tools| !tools.is_null()));
        match for_tools.or(named(About::DEFAULT_TEMPLATE)) {
            Some((name, source)) => Ok((name, ChatTemplate::new(source, tokenizer))),
            None if templates.is_empty() => Err(ChatError::NoTemplate),
            None => Err(ChatError::NoDefaultTemplate(templates.iter().map(|(name, _)| name.clone()).collect())),
        }
    }
}

/// Whether a template has `key` as in `m.key`, `m['key']`, `m.get('key')` or `'key' in m`. Its prose does not count.
fn looks_up(source: &str, key: &str) -> bool {
    const QUOTES: [char; 2] = ['"', '\''];
    source.match_indices(key).any(|(at, _)| {
        let before = &source[..at];
        let after = &source[at + key.len()..];
        match before.strip_suffix(QUOTES).zip(after.strip_prefix(QUOTES)) {
            Some((before, after)) => {
                ["[", "(", "attribute="].iter().any(|opening| before.trim_end().ends_with(opening))
                    || ["in ", "not in "].iter().any(|test| after.trim_start().starts_with(test))
            }
            None => before.ends_with('.') && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_'),
        }
    })
}

/// A record's field as the template gets it. A table keeps lists and switches as text, and has an empty cell for null.
fn variable(name: &str, json: &str) -> Result<Option<Value>, ChatError> {
    let is_nested = ["tools", "documents", "chat_template_kwargs"].contains(&name);
    let is_switch = [GENERATION_PROMPT, "continue_final_message", "enable_thinking"].contains(&name);
    Ok(match parse(json)? {
        Value::Null => None,
        Value::String(text) if (is_nested || is_switch) && text.trim().is_empty() => None,
        Value::String(text) if is_nested && text.starts_with("[{'") => {
            return Err(ChatError::Conversation(python_list(name)));
        }
        Value::String(text) if is_nested && text.trim_start().starts_with(['[', '{']) => {
            Some(parse(&text).unwrap_or(Value::String(text)))
        }
        Value::String(text) if is_switch => {
            Some(text.trim().to_lowercase().parse().map_or(Value::String(text), Value::Bool))
        }
        value => Some(value),
    })
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, ChatError> {
    check_value_count(json, MAX_VALUES).map_err(|error| ChatError::Conversation(error.to_string()))?;
    serde_json::from_str(json).map_err(|error| ChatError::Conversation(format!("invalid JSON: {error}")))
}

/// What to say of a field that holds what `str()` makes of messages, as pandas writes them to CSV.
pub(crate) fn python_list(field: &str) -> String {
    format!("`{field}` is a list as Python prints it; save it with json.dumps")
}

/// The JSON of a list of objects, which may be within a string.
fn as_list_of_objects(json: &str) -> Option<Cow<'_, str>> {
    let opens = |json: &str| json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    if opens(json) {
        return Some(json.into());
    }
    let text: String = serde_json::from_str(json.strip_prefix("\"[").map(|_| json)?).ok()?;
    (opens(&text) && serde_json::from_str::<IgnoredAny>(&text).is_ok()).then(|| text.into())
}

/// Renames `from` and `value`, and says whether the message had them.
fn from_sharegpt(message: &mut Map<String, Value>, renames_roles: bool) -> bool {
    let has_role = message.get("role").is_some_and(Value::is_string);
    let Some(from) = message.get("from").and_then(Value::as_str).filter(|_| !has_role) else { return false };
    let calls = message.get("value").filter(|_| renames_roles && from == "function_call").and_then(tool_calls_in);
    let role = match from {
        _ if !renames_roles => from,
        "human" => "user",
        "gpt" | "chatgpt" | "bing" | "bard" | "bot" | "function_call" => "assistant",
        "observation" | "function_response" => "tool",
        other => other,
    };
    message.insert("role".into(), role.into());
    message.shift_remove("from");
    if let Some(value) = message.shift_remove("value") {
        message.insert("content".into(), if calls.is_some() { "".into() } else { value });
    }
    message.extend(calls.map(|calls| ("tool_calls".to_owned(), calls)));
    true
}

/// The calls in a ShareGPT `function_call`, which is the JSON of one or of a list, each with `name` and `arguments`.
fn tool_calls_in(value: &Value) -> Option<Value> {
    let calls = match value.as_str().map_or_else(|| Some(value.clone()), |json| parse(json).ok())? {
        Value::Array(calls) => calls,
        call => vec![call],
    };
    let wrapped =
        |call: Value| call["name"].is_string().then(|| serde_json::json!({ "type": "function", "function": call }));
    calls.into_iter().map(wrapped).collect()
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
