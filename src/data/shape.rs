//! The forms in which a record holds what is to be trained on.

use crate::{
    chat::{Conversation, python_list},
    corpus::{Fields, shard},
    text::serialize_by_name,
};
use serde::{Deserialize, de::DeserializeOwned};
use std::{borrow::Cow, iter::zip};

/// A record needs one of these, unless a field is named.
pub(super) const USUAL_FIELDS: [&str; 6] = ["messages", "conversations", "prompt", "completion", "input_ids", "text"];
/// Lists of 0 and 1 that stand in for `labels`.
pub(super) const MASKS: [&str; 4] = ["completion_mask", "assistant_masks", "assistant_mask", "loss_mask"];
/// The label that PyTorch leaves out of the loss.
const IGNORED_LABEL: i64 = -100;

/// The form of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// A document of an indexed shard, which the loader joins with others.
    Document,
}

serialize_by_name!(Shape);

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
            Shape::Document => "indexed-shard",
        }
    }

    /// What its rows are, in a few words.
    pub fn in_words(self) -> &'static str {
        match self {
            Shape::Messages | Shape::ShareGpt | Shape::PromptMessages => "rows are chats",
            Shape::PromptText => "rows are prompts with answers",
            Shape::Text => "rows are plain texts",
            Shape::Ids | Shape::LabelledIds | Shape::Block | Shape::Document => "rows are token ids",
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
            Shape::LabelledIds => "the labels or the mask say what is trained",
            Shape::Block => "a row is a block of 1,024 ids, all trained",
            Shape::Document => "a row is a sequence of the index, all trained",
        }
    }

    /// Whether a loader cuts such rows to size itself, so that none is too long.
    pub fn is_packed(self) -> bool {
        matches!(self, Shape::Block | Shape::Document)
    }
}

pub(super) enum Content {
    /// The messages from this index on count for the loss.
    Chat(Conversation, usize),
    Text {
        text: String,
        pair: Option<String>,
        /// The bytes from this offset on are trained.
        first_trained: usize,
    },
    Ids(Ids),
}

pub(super) struct Ids {
    pub ids: Vec<i64>,
    pub labels: Vec<i64>,
    /// Empty if the row has no `attention_mask`.
    pub attention: Vec<bool>,
    /// The highest id that the row's shard can hold, if it is from one.
    pub max_id: Option<u64>,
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
            None => {
                let text_in = |field| fields.text(field).map_err(|error| error.to_string());
                let pair = fields.get("pair").filter(|_| field != "pair").map(|_| text_in("pair")).transpose()?;
                let pair = pair.filter(|pair| !pair.is_empty());
                Ok((Shape::Text, Content::Text { text: text_in(field)?, pair, first_trained: 0 }))
            }
        }
    }

    fn of_pair(fields: &Fields<'_>) -> Result<(Shape, Content), String> {
        let is_list = |field| fields.get(field).is_some_and(|json| json.starts_with('['));
        if !is_list("prompt") && !is_list("completion") {
            let [prompt, completion] =
                ["prompt", "completion"].map(|field| fields.text(field).map_err(|error| error.to_string()));
            let prompt = prompt?;
            let text = [&*prompt, &completion?].concat();
            return Ok((Shape::PromptText, Content::Text { text, pair: None, first_trained: prompt.len() }));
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
        let as_long = |name: &str, len: usize| match len == ids.len() {
            true => Ok(()),
            false => Err(format!("`{field}` has {} ids, and `{name}` has {len}", ids.len())),
        };
        // A classifier's `labels` is one number.
        let is_list = |name: &&str| {
            *name != field && fields.get(name).is_some_and(|json| json.starts_with('[') || json.starts_with("\"["))
        };
        let mask = |name: &str| {
            let mask = peek_mask(fields, name)?;
            fields.take(name);
            as_long(name, mask.len()).map(|()| mask)
        };
        let masked =
            |mask: &[bool]| Vec::from_iter(zip(&ids, mask).map(|(&id, &is_on)| if is_on { id } else { IGNORED_LABEL }));

        let attention = Some("attention_mask").filter(is_list).map(mask).transpose()?.unwrap_or_default();
        let (shape, labels) = match (["labels"].into_iter().chain(MASKS).find(is_list), fields.take(shard::PART_KEY)) {
            (Some("labels"), _) => (Shape::LabelledIds, list(fields, "labels")?),
            (Some(name), _) => (Shape::LabelledIds, masked(&mask(name)?)),
            (None, Some(shard::BLOCK)) => (Shape::Block, ids.clone()),
            (None, Some(shard::DOCUMENT)) => (Shape::Document, ids.clone()),
            // Without labels, a collator masks the padding itself.
            (None, _) => (Shape::Ids, if attention.is_empty() { ids.clone() } else { masked(&attention) }),
        };
        as_long("labels", labels.len())?;
        // A further mask that says the same has been used too.
        let is_trained = || labels.iter().map(|&label| !Content::is_ignored(label));
        for name in MASKS.into_iter().filter(is_list) {
            if peek_mask(fields, name).is_ok_and(|mask| is_trained().eq(mask)) {
                fields.take(name);
            }
        }
        let max_id = fields.take(shard::MAX_ID_KEY).and_then(|json| json.parse().ok());
        Ok((shape, Content::Ids(Ids { ids, labels, attention, max_id })))
    }
}

/// The JSON of a list. A cell of a table has its list as text.
fn list_json<'a>(fields: &Fields<'a>, field: &str) -> Result<Cow<'a, str>, String> {
    let json = fields.get(field).ok_or_else(|| fields.lack(field).to_string())?;
    Ok(serde_json::from_str(json).map_or(Cow::Borrowed(json), Cow::Owned))
}

fn list<T: DeserializeOwned>(fields: &Fields<'_>, field: &str) -> Result<Vec<T>, String> {
    fields.take(field);
    serde_json::from_str(&list_json(fields, field)?).map_err(|_| format!("`{field}` is not a list of integers"))
}

/// A mask holds booleans, as JSON or Python writes them, or weights, of which all but zero count.
fn peek_mask(fields: &Fields<'_>, field: &str) -> Result<Vec<bool>, String> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Flag {
        Weight(f64),
        Boolean(bool),
    }
    let flags: Vec<Flag> = serde_json::from_str(&list_json(fields, field)?.to_ascii_lowercase())
        .map_err(|_| format!("`{field}` is not a list of numbers or booleans"))?;
    let is_on = |flag| match flag {
        Flag::Weight(weight) => weight != 0.0,
        Flag::Boolean(is_on) => is_on,
    };
    Ok(flags.into_iter().map(is_on).collect())
}
