//! What a trainer does with a row: its mask, its length, and how it reads the fields.

use super::Shape;
use crate::{Tokenizer, chat::Conversion, text::serialize_by_name};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// A trainer whose defaults can be followed exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trainer {
    /// TRL 1.20: its SFT, DPO and KTO trainers.
    Trl,
}

/// Which tokens are trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Loss {
    /// Every token.
    All,
    /// The assistant's turns, apart from those in a prompt.
    Assistant,
    /// What follows the prompt. A conversation without one is taken up to its last reply as the prompt.
    Completion,
}

serialize_by_name!(Trainer);
serialize_by_name!(Loss);

/// How rows are prepared and checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// `None` for what most trainers do.
    pub trainer: Option<Trainer>,
    /// `None` for the trainer's default.
    pub loss: Option<Loss>,
    /// Whether rows of ids are held to the ids of their own text.
    pub canonical: bool,
}

/// One trainer's defaults.
pub(super) struct Defaults {
    pub max_length: Option<usize>,
    /// For a conversation without a prompt, and for one with a prompt.
    chat_losses: [Loss; 2],
    pub conversion: Conversion,
    /// Whether it leaves out a row that has nothing to train once it is cut.
    pub drops_untrained: bool,
    /// Whether it appends EOS even where the tokenizer's template ends a text with a token of its own.
    pub always_adds_eos: bool,
    /// The lists of 0 and 1 beside `input_ids` that it goes by, if there are no labels.
    pub masks: &'static [&'static str],
    /// The shapes that it cannot read until they are converted.
    pub foreign_shapes: &'static [Shape],
}

pub(super) const USUAL: Defaults = Defaults {
    max_length: None,
    chat_losses: [Loss::Assistant, Loss::Assistant],
    conversion: Conversion::FULL,
    drops_untrained: false,
    always_adds_eos: false,
    masks: &["completion_mask", "assistant_masks", "assistant_mask", "loss_mask", "attention_mask"],
    foreign_shapes: &[],
};

const TRL: Defaults = Defaults {
    max_length: Some(1024),
    chat_losses: [Loss::All, Loss::Completion],
    conversion: Conversion { renames_roles: false, passes_all_fields: false },
    drops_untrained: true,
    always_adds_eos: true,
    masks: &["assistant_masks"],
    foreign_shapes: &[Shape::Alpaca],
};

impl Trainer {
    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        "trl"
    }
}

impl Loss {
    /// Every kind.
    pub const ALL: [Loss; 3] = [Loss::All, Loss::Assistant, Loss::Completion];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        ["all", "assistant", "completion"][self as usize]
    }
}

impl FromStr for Trainer {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, &'static str> {
        name.eq_ignore_ascii_case("trl").then_some(Trainer::Trl).ok_or("expected trl")
    }
}

impl FromStr for Loss {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, &'static str> {
        Loss::ALL.into_iter().find(|loss| loss.name() == name).ok_or("expected all, assistant or completion")
    }
}

#[doc(hidden)]
impl Rules {
    pub(super) const TRL: Rules = Rules { trainer: Some(Trainer::Trl), loss: None, canonical: false };

    pub(super) fn defaults(self) -> &'static Defaults {
        match self.trainer {
            None => &USUAL,
            Some(Trainer::Trl) => &TRL,
        }
    }

    /// The length at which the trainer cuts a row, if it does.
    pub fn cut(self, given: Option<usize>) -> Option<usize> {
        given.or(self.defaults().max_length)
    }

    /// The length that rows are held to.
    pub fn context(self, given: Option<usize>, tokenizer: &Tokenizer) -> Option<usize> {
        self.cut(given).or(tokenizer.about().max_length)
    }

    /// What is trained in a row of this shape, unless the row itself says so.
    pub(super) fn loss_for(self, shape: Shape) -> Loss {
        let [whole, prompted] = self.defaults().chat_losses;
        match shape {
            Shape::Messages | Shape::ShareGpt | Shape::Alpaca => self.loss.unwrap_or(whole),
            Shape::PromptMessages => self.loss.unwrap_or(prompted),
            Shape::PromptText if self.loss == Some(Loss::All) => Loss::All,
            Shape::PromptText | Shape::Preference | Shape::Unpaired | Shape::PromptOnly => Loss::Completion,
            Shape::Text | Shape::Ids | Shape::LabelledIds | Shape::Block | Shape::Document => Loss::All,
        }
    }

    /// What is taken as trained in a row of this shape.
    pub fn meaning(self, shape: Shape) -> &'static str {
        match (shape, self.loss_for(shape)) {
            (Shape::Preference, _) => "both replies are in the loss",
            (Shape::PromptOnly, _) => "the model is to write the rest, so nothing is trained here",
            (Shape::Ids, _) if self.trainer.is_none() => "every token but the padding is trained",
            (Shape::LabelledIds, _) => "the labels or the mask say what is trained",
            (Shape::Block, _) => "a row is a block of 1,024 ids, all trained",
            (Shape::Document, _) => "a row is a sequence of the index, all trained",
            (_, Loss::All) => "every token is trained",
            (Shape::PromptMessages, Loss::Assistant) => "the assistant's turns in the completion are trained",
            (_, Loss::Assistant) => "the assistant's turns are trained",
            (Shape::Messages | Shape::ShareGpt | Shape::Alpaca, _) => "the last reply is trained",
            _ => "the completion is trained",
        }
    }

    /// What gives this mask in TRL, for a shape in which that is a choice.
    pub(super) fn setting(self, shape: Shape) -> Option<&'static str> {
        Some(match (shape, self.loss_for(shape)) {
            (Shape::Messages | Shape::ShareGpt | Shape::Alpaca, Loss::All) => {
                "assistant_only_loss=False, which is its default"
            }
            (Shape::Messages | Shape::ShareGpt | Shape::Alpaca, Loss::Completion) => {
                "rows that are split into `prompt` and `completion`"
            }
            (_, Loss::Assistant) => "assistant_only_loss=True",
            (Shape::PromptMessages | Shape::PromptText, Loss::All) => "completion_only_loss=False",
            (Shape::PromptMessages | Shape::PromptText, _) => "completion_only_loss=True, which is its default",
            _ => return None,
        })
    }
}
