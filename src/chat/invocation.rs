//! One template with one conversation's variables, to be run on its messages or on others.

use super::{
    ChatTemplate, Conversation, Failure, FailureKind,
    jinja::{Output, Template},
    template::GENERATION_PROMPT,
};
use minijinja::{
    Value,
    value::{Enumerator, Object, Serde},
};
use serde_json::Value as Json;
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

const CONTINUE: &str = "continue_final_message";
/// transformers finds the end of a message to continue by this.
const CONTINUE_TAG: &str = "CONTINUE_FINAL_MESSAGE_TAG ";
const REASONING_KEYS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

pub(super) struct Invocation<'a> {
    pub conversation: &'a Conversation,
    pub messages: Vec<Value>,
    pub template: &'a ChatTemplate<'a>,
    variables: Vec<(Value, Value)>,
    /// For each of those, whether the template has looked it up.
    lookups: Arc<[AtomicBool]>,
    /// The key of the last message whose text the model is to go on with.
    continued: Option<&'a str>,
    compiled: &'a Template,
}

/// Names and values, of which the last of a name counts. They are too few to repay a hash map.
#[derive(Debug)]
struct Variables {
    all: Vec<(Value, Value)>,
    /// Where the conversation's own start among them.
    first_own: usize,
    lookups: Arc<[AtomicBool]>,
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        self.get_value_by_str(name.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        let index = self.all.iter().rposition(|(known, _)| known.as_str() == Some(name))?;
        if let Some(is_looked_up) = index.checked_sub(self.first_own).and_then(|own| self.lookups.get(own)) {
            is_looked_up.store(true, Ordering::Relaxed);
        }
        Some(self.all[index].1.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.all.iter().map(|(name, _)| name.clone()).collect())
    }
}

fn refusal(message: &str) -> Failure {
    Failure::new(FailureKind::Refusal, format!("{CONTINUE} {message}"))
}

impl<'a> Invocation<'a> {
    pub fn new(
        template: &'a ChatTemplate<'a>,
        conversation: &'a Conversation,
        compiled: &'a Template,
    ) -> Result<Self, Failure> {
        let continued =
            conversation.0.get(CONTINUE).and_then(|key| key.as_str().or((key == true).then_some("content")));
        if continued.is_some() && conversation.0.get(GENERATION_PROMPT).is_some_and(|flag| flag == true) {
            return Err(refusal("does not go with a generation prompt"));
        }
        let variables = conversation.0.iter().filter(|(name, _)| !["messages", CONTINUE].contains(&name.as_str()));
        Ok(Invocation {
            conversation,
            messages: conversation.messages().iter().map(|message| Serde(message).into()).collect(),
            template,
            lookups: variables.clone().map(|_| AtomicBool::new(false)).collect(),
            variables: variables.map(|(name, value)| (name.as_str().into(), Serde(value).into())).collect(),
            continued,
            compiled,
        })
    }

    pub fn is_continued(&self) -> bool {
        self.continued.is_some()
    }

    fn output(&self, messages: &[Value], generation_prompt: Option<bool>) -> Result<Output, Failure> {
        let prompt = generation_prompt.map(|flag| (GENERATION_PROMPT.into(), flag.into()));
        let messages = ("messages".into(), Value::from(messages.to_vec()));
        let mut all = Vec::from_iter(self.template.defaults());
        let first_own = all.len();
        all.extend(self.variables.iter().cloned().chain(prompt).chain([messages]));
        self.compiled.render(Value::from_object(Variables { all, first_own, lookups: Arc::clone(&self.lookups) }))
    }

    /// The conversation's variables that the template has not looked up so far, and the keys of its messages
    /// that it cannot look up.
    pub fn unused(&self) -> Vec<String> {
        let variables = self.variables.iter().zip(&*self.lookups);
        let unused = variables.filter(|(_, is_looked_up)| !is_looked_up.load(Ordering::Relaxed));
        let names = unused.filter_map(|((name, _), _)| name.as_str().map(str::to_owned));
        names.chain(self.conversation.unmentioned_keys(&self.template.source)).collect()
    }

    /// The text of some other messages, with or without the generation prompt.
    pub fn text(&self, messages: &[Value], generation_prompt: bool) -> Option<String> {
        self.output(messages, Some(generation_prompt)).ok().map(|output| output.text)
    }

    /// Renders `messages` with the ending that the conversation asks for.
    pub fn whole(&self, messages: &[Value]) -> Result<Output, Failure> {
        let Some(key) = self.continued else { return self.output(messages, None) };
        let mut messages = messages.to_vec();
        let last = messages.last_mut().ok_or_else(|| refusal("needs a message"))?;
        let mut tagged = serde_json::to_value(&*last).unwrap_or_default();
        let own = tag(&mut tagged, key).ok_or_else(|| refusal(&format!("needs text in the last message's `{key}`")))?;
        *last = Serde(&tagged).into();

        let mut output = self.output(&messages, None)?;
        let end = output.text.rfind(CONTINUE_TAG.trim_end()).filter(|_| output.text.contains(own.trim()));
        let end = end.ok_or_else(|| refusal("needs the last message in the text, and the template leaves it out"))?;
        // A template that trims the tag's space has trimmed the message too.
        let is_trimmed = !output.text[end..].starts_with(CONTINUE_TAG);
        output.text.truncate(if is_trimmed { output.text[..end].trim_end().len() } else { end });
        Ok(output)
    }
}

/// Appends the tag to the text under `key`, and gives that text as it was.
fn tag(message: &mut Json, key: &str) -> Option<String> {
    let text = match message.get_mut(key)? {
        Json::Array(parts) => parts.iter_mut().rev().find_map(|part| part.get_mut("text"))?,
        text => text,
    };
    let own = text.as_str()?.to_owned();
    let tagged = Json::from([&own, CONTINUE_TAG].concat());
    *text = tagged.clone();
    for alias in REASONING_KEYS.into_iter().filter(|_| REASONING_KEYS.contains(&key)) {
        if let Some(text) = message.get_mut(alias).filter(|text| **text == *own) {
            *text = tagged.clone();
        }
    }
    Some(own)
}
