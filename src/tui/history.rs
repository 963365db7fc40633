//! One step of the history: where the explorer came from, and what it set aside to get here.

use super::{saved_tokenizer::SavedTokenizer, session::OwnedInput};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Visit<Place> {
    /// The place that `Esc` returns to.
    pub from: Place,
    /// Where Walk stood on the previous text, if the visit brought it another.
    pub displaced: Option<Place>,
    /// The previous tokenizer, if the visit brought another.
    pub tokenizer: Option<SavedTokenizer>,
    /// The previous text with its pair and options, if the visit brought another.
    pub input: Option<OwnedInput>,
}

impl<Place> Visit<Place> {
    /// A visit that brought nothing along.
    pub fn from(place: Place) -> Self {
        Visit { from: place, displaced: None, tokenizer: None, input: None }
    }
}
