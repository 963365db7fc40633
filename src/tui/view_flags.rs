//! What a command line says about the view to open. Each screen turns it into its own state.

use super::saved_tokenizer::SavedTokenizer;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ViewFlags {
    /// Views of one screen, by the names that it is registered with.
    pub views: Vec<String>,
    pub step: Option<usize>,
    pub at: Option<usize>,
    pub word: bool,
    pub vocab_sizes: Vec<usize>,
    pub search: Option<String>,
    /// The tokenizers that were named. The first is the session's.
    pub tokenizers: Vec<SavedTokenizer>,
}

impl ViewFlags {
    pub fn of_view(name: &str) -> ViewFlags {
        ViewFlags { views: vec![name.to_owned()], ..ViewFlags::default() }
    }

    pub fn shows(&self, view: &str) -> bool {
        self.views.iter().any(|name| name == view)
    }
}
