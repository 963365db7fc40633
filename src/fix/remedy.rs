//! What the fixes of all kinds of finding have in common.

use super::{draft::Draft, error::Result};
use crate::{Tokenizer, check::Report};

/// A model as the fixes so far have left it.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub draft: &'a Draft,
    pub model: &'a Tokenizer,
    pub report: &'a Report,
    /// The model as it was opened, which has the weights.
    pub original: &'a Tokenizer,
}

/// One way to fix a finding. It is kept only if the finding is then gone, and text encodes as before.
pub(super) struct Remedy {
    /// What it does, as a sentence that is safe to print.
    pub summary: String,
    pub draft: Draft,
}

impl Case<'_> {
    pub fn remedy(self, summary: String, edit: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Remedy> {
        let mut draft = self.draft.clone();
        edit(&mut draft).map(|()| Remedy { summary, draft })
    }
}
