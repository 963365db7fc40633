//! The forms in which a record holds what is to be trained on.

use crate::{
    chat::{Conversation, python_list},
    corpus::{BLOCK_KEY, Fields},
};
use serde::de::DeserializeOwned;

/// A record needs one of these, unless a field is named.
pub(super) const USUAL_FIELDS: [&str; 6] = ["messages", "conversations", "prompt", "completion", "input_ids", "text"];
/// Lists of 0 and 1 that stand in for `labels`.
const MASKS: [&str; 4] = ["completion_mask", "assistant_masks", "assistant_mask", "loss_mask"];
/// The label that PyTorch leaves out of the loss.
const IGNORED_LABEL: i64 = -100;

/// The form of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Shape {
    /// `messages` with `role` and `content`.
    Messages,
    /// Messages with `from` and `value`.
    ShareGpt,
    /// `prompt` and `completion` as lists of messages.
    PromptMessages,
    /// `prompt` and `completion` as strings.
    PromptText,
    /// A plain text.
    Text,
    /// `input_ids`, all of them trained.
    Ids,
    /// `input_ids` with `labels` or a mask.
    LabelledIds,
    /// A block of a flat shard.
    Block,
}

impl Shape {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Shape::Messages => "messages",
            Shape::ShareGpt => "sharegpt",
            Shape::PromptMessages => "prompt-completion",
            Shape::PromptText => "prompt-completion-text",
            Shape::Text => "text",
            Shape::Ids => "ids",
            Shape::LabelledIds => "labelled-ids",
            Shape::Block => "shard",
        }
    }

    /// What is taken as trained.
    pub fn meaning(self) -> &'static str {
        match self {
            Shape::Messages | Shape::ShareGpt => "the assistant's turns are trained",
            Shape::PromptMessages => "the assistant's turns in the completion are trained",
            Shape::PromptText => "the completion is trained, and no EOS is added to it",
            Shape::Text => "every token is trained",
            Shape::Ids => "every token but the padding is trained",
            Shape::LabelledIds => "a label of -100 is masked",
            Shape::Block => "a row is a block of 1,024 ids, all trained",
        }
    }
}

pub(super) enum Content {
    /// The messages from this index on count for the loss.
    Chat(Conversation, usize),
    /// The bytes from this offset on are trained.
    Text(String, usize),
    Ids {
        ids: Vec<i64>,
        labels: Vec<i64>,
        /// Empty if the row has no `attention_mask`.
        attention: Vec<i64>,
    },
}

impl Content {
    pub fn is_ignored(label: i64) -> bool {
        label == IGNORED_LABEL
    }

    /// Ids come first, because a record that has them is trained on them and not on its text.
    pub fn of(fields: &Fields<'_>, named: Option<&str>) -> Result<(Shape, Content), String> {
        let has = |name: &&str| fields.get(name).is_some();
        let is_pair = has(&"prompt") && has(&"completion");
        let usual = ["input_ids", "messages", "conversations"].into_iter().find(has);
        match named.or(usual) {
            Some(field) => Content::in_field(fields, field),
            None if is_pair => Content::of_pair(fields),
            None if has(&"text") => Content::in_field(fields, "text"),
            None if has(&"role") && has(&"content") => {
                Err(r#"it is one message, and a row holds a whole conversation, as in {"messages": […]}"#.to_owned())
            }
            None => {
                if let Some(name) = fields.names().find(|name| USUAL_FIELDS.contains(name) && !has(name)) {
                    return Err(format!("its `{name}` is null"));
                }
                let present = Vec::from_iter(fields.names().take(12)).join(", ");
                Err(format!(
                    "it has no `messages`, `conversations`, `prompt` and `completion`, `input_ids` or `text` (it has: {present})"
                ))
            }
        }
    }

    fn in_field(fields: &Fields<'_>, field: &str) -> Result<(Shape, Content), String> {
        let json = fields.get(field).unwrap_or_default();
        let holds_ids = json
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        if holds_ids || field == "input_ids" {
            return Content::of_ids(fields, field);
        }
        let may_be_chat = json.starts_with('[') || ["messages", "conversations"].contains(&field);
        match may_be_chat.then(|| Conversation::of_record(fields, &[field])).flatten() {
            Some(conversation) => {
                let first_role = json.find("\"role").unwrap_or(usize::MAX);
                let is_sharegpt = json.find("\"from").is_some_and(|at| at < first_role);
                let shape = if is_sharegpt { Shape::ShareGpt } else { Shape::Messages };
                Ok((shape, Content::Chat(conversation.map_err(|error| error.to_string())?, 0)))
            }
            None if may_be_chat && json.starts_with("\"[{'") => Err(python_list(field)),
            None if USUAL_FIELDS[..2].contains(&field) && !json.is_empty() => {
                Err(format!("`{field}` is not a list of messages"))
            }
            None => Ok((Shape::Text, Content::Text(fields.text(field).map_err(|error| error.to_string())?, 0))),
        }
    }

    fn of_pair(fields: &Fields<'_>) -> Result<(Shape, Content), String> {
        let is_list = |field| fields.get(field).is_some_and(|json| json.starts_with('['));
        if !is_list("prompt") && !is_list("completion") {
            let [prompt, completion] =
                ["prompt", "completion"].map(|field| fields.text(field).map_err(|error| error.to_string()));
            let prompt = prompt?;
            return Ok((Shape::PromptText, Content::Text([&*prompt, &completion?].concat(), prompt.len())));
        }
        let whole = Conversation::of_record(fields, &["prompt", "completion"]);
        let whole = whole.ok_or("`prompt` and `completion` must both be strings, or both be lists of messages")?;
        let whole = whole.map_err(|error| error.to_string())?;
        let completion = list::<serde::de::IgnoredAny>(fields, "completion")?.len();
        let first_trained = whole.messages().len().saturating_sub(completion);
        Ok((Shape::PromptMessages, Content::Chat(whole, first_trained)))
    }

    fn of_ids(fields: &Fields<'_>, field: &str) -> Result<(Shape, Content), String> {
        let ids: Vec<i64> = list(fields, field)?;
        // A classifier's `labels` is one number.
        let is_list = |name: &&str| {
            *name != field && fields.get(name).is_some_and(|json| json.starts_with('[') || json.starts_with("\"["))
        };
        let attention: Vec<i64> = list(fields, "attention_mask").unwrap_or_default();
        let Some(source) = ["labels"].into_iter().chain(MASKS).find(is_list) else {
            let shape = if fields.get(BLOCK_KEY) == Some("true") { Shape::Block } else { Shape::Ids };
            // Without labels, a collator masks the padding itself.
            let label = |(at, &id)| if attention.get(at) == Some(&0) { IGNORED_LABEL } else { id };
            let labels = ids.iter().enumerate().map(label).collect();
            return Ok((shape, Content::Ids { ids, labels, attention }));
        };
        let mut labels: Vec<i64> = list(fields, source)?;
        if labels.len() != ids.len() {
            return Err(format!("`{field}` has {} ids, and `{source}` has {}", ids.len(), labels.len()));
        }
        if source != "labels" {
            labels.iter_mut().zip(&ids).for_each(|(label, &id)| *label = if *label == 0 { IGNORED_LABEL } else { id });
        }
        Ok((Shape::LabelledIds, Content::Ids { ids, labels, attention }))
    }
}

/// A cell of a table has its list as text.
fn list<T: DeserializeOwned>(fields: &Fields<'_>, field: &str) -> Result<Vec<T>, String> {
    let json = fields.get(field).ok_or_else(|| fields.lack(field).to_string())?;
    let text = json.starts_with('"').then(|| fields.text(field).ok()).flatten();
    serde_json::from_str(text.as_deref().unwrap_or(json)).map_err(|_| format!("`{field}` is not a list of integers"))
}
