//! Made-up conversations to try a template on. Each text occurs once, so that it can be found again.

use super::Conversation;
use serde_json::{Value, json};

pub(crate) const QUESTION: &str = "Where is Oslo?";
pub(crate) const ANSWER: &str = "In Norway.";
const THOUGHT: &str = "It is a capital.";

/// Builds a conversation from one letter for each message.
///
/// `s` system, `u` and `v` user, `a` and `b` assistant, `r` and `i` an assistant with reasoning in
/// a key or inline, `c` and `d` one or two tool calls, `t` their result, `w` a user with spaces
/// around the text, `e` an empty assistant. `>` asks for the generation prompt, and `+` gives tools.
pub(crate) fn sample(letters: &str) -> Value {
    let call = |id: &str, city: &str| json!({ "id": id, "type": "function", "function": { "name": "locate", "arguments": { "city": city } } });
    let say = |role: &str, content: &str| json!({ "role": role, "content": content });
    let message = |letter| match letter {
        's' => Some(say("system", "Be brief.")),
        'u' => Some(say("user", QUESTION)),
        'v' => Some(say("user", "And Lima?")),
        'w' => Some(say("user", " Where is Tromsø?\n")),
        'a' => Some(say("assistant", ANSWER)),
        'b' => Some(say("assistant", " In Peru.\n")),
        'e' => Some(say("assistant", "")),
        'r' => Some(json!({ "role": "assistant", "content": ANSWER, "reasoning_content": THOUGHT })),
        'i' => Some(say("assistant", &format!("<think>\n{THOUGHT}\n</think>\n\n{ANSWER}"))),
        'c' => Some(json!({ "role": "assistant", "content": "", "tool_calls": [call("call00001", "Oslo")] })),
        'd' => Some(json!({
            "role": "assistant", "content": "Let me see.", "tool_calls": [call("call00001", "Oslo"), call("call00002", "Malmö")],
        })),
        't' => Some(json!({ "role": "tool", "tool_call_id": "call00001", "name": "locate", "content": "59.9 N" })),
        _ => None,
    };
    let mut conversation = json!({ "messages": Vec::from_iter(letters.chars().filter_map(message)) });
    if letters.contains('>') {
        conversation["add_generation_prompt"] = true.into();
    }
    if letters.contains('+') {
        let city = json!({ "type": "string", "description": "Its name." });
        let parameters = json!({ "type": "object", "properties": { "city": city }, "required": ["city"] });
        let function = json!({ "name": "locate", "description": "Finds a city.", "parameters": parameters });
        conversation["tools"] = json!([{ "type": "function", "function": function }]);
    }
    conversation
}

/// The same conversation with each text in a list of parts, as multimodal templates want it.
pub(crate) fn in_parts(mut conversation: Value) -> Value {
    for message in conversation["messages"].as_array_mut().into_iter().flatten() {
        message["content"] = json!([{ "type": "text", "text": message["content"] }]);
    }
    conversation
}

impl Conversation {
    pub(crate) fn of_sample(sample: &Value) -> Conversation {
        Conversation::from_json(sample.clone()).expect("every sample has messages with roles")
    }
}
