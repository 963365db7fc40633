//! The forms in which a record holds what is to be trained on.

use crate::text::serialize_by_name;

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
    /// Alpaca's `instruction`, `input` and `output`.
    Alpaca,
    /// A `chosen` and a `rejected` reply to one prompt.
    Preference,
    /// A prompt and a completion with a `label` that says whether it is good, as for KTO.
    Unpaired,
    /// A `prompt` alone, as for reinforcement learning.
    PromptOnly,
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
            Shape::Alpaca => "alpaca",
            Shape::Preference => "preference",
            Shape::Unpaired => "unpaired",
            Shape::PromptOnly => "prompt-only",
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
            Shape::Messages | Shape::ShareGpt | Shape::PromptMessages | Shape::Alpaca => "rows are chats",
            Shape::Preference => "rows are pairs of replies",
            Shape::Unpaired => "rows are rated replies",
            Shape::PromptOnly => "rows are prompts",
            Shape::PromptText => "rows are prompts with answers",
            Shape::Text => "rows are plain texts",
            Shape::Ids | Shape::LabelledIds | Shape::Block | Shape::Document => "rows are token ids",
        }
    }

    /// Whether such a row is tokenized already.
    pub fn has_ids(self) -> bool {
        matches!(self, Shape::Ids | Shape::LabelledIds | Shape::Block | Shape::Document)
    }

    /// Whether a loader cuts such rows to size itself, so that none is too long.
    pub fn is_packed(self) -> bool {
        matches!(self, Shape::Block | Shape::Document)
    }
}
