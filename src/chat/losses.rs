//! What a template leaves out of a conversation, or garbles, although it renders every message.

use super::{Chat, Conversation};
use serde_json::Value;

/// The name and the arguments of each call in a message.
fn calls(message: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(function_of);
    calls.map(|call| (call["name"].as_str().unwrap_or(""), &call["arguments"]))
}

/// A tool or a call may be wrapped in `{"type": "function", "function": …}`.
fn function_of(tool: &Value) -> &Value {
    tool.get("function").unwrap_or(tool)
}

fn tools(conversation: &Conversation) -> &[Value] {
    conversation.0.get("tools").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

impl Chat {
    /// Each message whose reasoning is not in the text, with that reasoning.
    pub(crate) fn dropped_reasoning<'c>(&self, conversation: &'c Conversation) -> Vec<(usize, &'c str)> {
        let reasoning_of = |message: &'c Value| {
            let in_content = || message["content"].as_str()?.split_once("</think>")?.0.rsplit("<think>").next();
            message["reasoning_content"]
                .as_str()
                .filter(|text| !text.trim().is_empty())
                .or_else(in_content)
                .map(str::trim)
        };
        let all = conversation
            .messages()
            .iter()
            .enumerate()
            .filter_map(|(index, message)| Some((index, reasoning_of(message)?)));
        all.filter(|&(index, text)| {
            !text.is_empty() && !self.dropped.contains(&index) && self.place_of(text, index).is_none()
        })
        .collect()
    }

    /// The JSON of each tool whose definition is not in the text.
    pub(crate) fn dropped_tools(&self, conversation: &Conversation) -> Vec<String> {
        let is_unread = self.unused.iter().any(|name| name == "tools");
        let is_absent =
            |tool: &Value| function_of(tool)["name"].as_str().is_some_and(|name| self.place_of(name, 0).is_none());
        tools(conversation).iter().filter(|tool| is_unread || is_absent(tool)).map(Value::to_string).collect()
    }

    /// The first call whose arguments are a string that the template has quoted again, and the byte where it has.
    pub(crate) fn arguments_encoded_twice<'c>(&self, conversation: &'c Conversation) -> Option<(&'c str, usize)> {
        conversation.messages().iter().flat_map(calls).find_map(|(name, arguments)| {
            arguments.as_str().filter(|text| text.trim_start().starts_with('{'))?;
            Some((name, self.text.find(&arguments.to_string())?))
        })
    }

    /// The first call with a null argument that is not its own, with that argument and its byte in the text.
    ///
    /// A table with a schema gives every call the arguments of all. Elsewhere, only `tools` can show that.
    pub(crate) fn null_argument<'c>(
        &self,
        conversation: &'c Conversation,
        has_schema: bool,
    ) -> Option<(&'c str, &'c str, usize)> {
        conversation.messages().iter().enumerate().find_map(|(index, message)| {
            calls(message).find_map(|(name, arguments)| {
                let tool = tools(conversation).iter().map(function_of).find(|tool| tool["name"] == name);
                let parameters = tool.and_then(|tool| tool["parameters"]["properties"].as_object());
                let is_foreign =
                    |key: &str| parameters.map_or(has_schema, |own| own.get(key).is_none_or(Value::is_null));
                let nulls = arguments.as_object()?.iter().filter(|(key, value)| value.is_null() && is_foreign(key));
                nulls.into_iter().find_map(|(key, _)| Some((name, key.as_str(), self.place_of(key, index)?.start)))
            })
        })
    }
}
