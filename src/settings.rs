//! What the explorer and the commands share: a tokenizer as the user named it.

use anyhow::{Context, Result};
use mergewalk::{
    Tokenizer,
    load::{Download, Loader},
    model::LookupUnit,
};

pub const DEFAULT_TOKENIZER: &str = "cl100k";

/// A tokenizer's name and the changes to make to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TokenizerSpec {
    pub name: String,
    pub pattern: Option<String>,
    pub lookup: Option<LookupUnit>,
    pub max_merges: Option<usize>,
    pub added_tokens: Vec<String>,
    pub strict: bool,
}

impl TokenizerSpec {
    pub fn named(name: &str) -> Self {
        TokenizerSpec { name: name.to_owned(), ..Self::default() }
    }

    pub fn open(&self, progress: &(dyn Fn(Download<'_>) + Sync)) -> Result<Tokenizer> {
        let loader = Loader::new().pattern(self.pattern.as_deref()).lookup(self.lookup).strict(self.strict);
        let mut tokenizer = loader.on_progress(progress).open(&self.name)?;
        let changing = || format!("cannot change `{}`", self.name);
        if let Some(count) = self.max_merges {
            tokenizer = tokenizer.with_max_merges(count).with_context(changing)?;
        }
        for text in &self.added_tokens {
            tokenizer = tokenizer.with_added_token(text).with_context(changing)?;
        }
        Ok(tokenizer)
    }
}
