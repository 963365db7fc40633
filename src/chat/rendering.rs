//! The text of a conversation, and what is known about its parts.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How much to find out. All but the text takes further runs of the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// The text alone.
    Text,
    /// Also where each message is, and what the assistant says.
    Parts,
}

/// What a template makes of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rendering {
    pub text: String,
    /// The bytes of each content that is in the text, with the index of its message.
    pub contents: Vec<(Range<usize>, usize)>,
    /// The messages whose content is not in the text.
    pub dropped: Vec<usize>,
    /// The bytes that the assistant is trained to write.
    pub assistant_spans: Vec<Range<usize>>,
    /// How those were found.
    pub mask_source: MaskSource,
    /// The variables, and the keys of messages, that the template did not use.
    pub unused: Vec<String>,
}

/// How the assistant's spans were found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MaskSource {
    /// The template has `{% generation %}` blocks.
    Marked,
    /// From the ends of the conversation before each turn and through it.
    #[default]
    Inferred,
    /// From the framing of turns, since the template renders a turn differently when later turns exist.
    InDoubt,
}

impl MaskSource {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            MaskSource::Marked => "marked",
            MaskSource::Inferred => "inferred",
            MaskSource::InDoubt => "in-doubt",
        }
    }
}
