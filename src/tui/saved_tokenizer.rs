//! A tokenizer as a saved state refers to it: by its name on disk, and as itself in memory.

use crate::settings::TokenizerSpec;
use anyhow::Result;
use mergewalk::Tokenizer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedTokenizer {
    /// `None` if it exists only in memory, as one from the Train screen does.
    pub spec: Option<TokenizerSpec>,
    #[serde(skip)]
    opened: Option<Tokenizer>,
}

impl From<&Tokenizer> for SavedTokenizer {
    fn from(tokenizer: &Tokenizer) -> Self {
        SavedTokenizer { spec: TokenizerSpec::of(tokenizer), opened: Some(tokenizer.clone()) }
    }
}

impl From<TokenizerSpec> for SavedTokenizer {
    fn from(spec: TokenizerSpec) -> Self {
        SavedTokenizer { spec: Some(spec), opened: None }
    }
}

impl PartialEq for SavedTokenizer {
    fn eq(&self, other: &Self) -> bool {
        match (&self.spec, &self.opened, &other.opened) {
            (None, Some(own), Some(other)) => {
                std::ptr::eq(own.vocab(), other.vocab()) && own.about().name == other.about().name
            }
            _ => self.spec == other.spec,
        }
    }
}

/// Opens saved tokenizers, each only once.
pub struct Opener<'a> {
    open: &'a dyn Fn(&TokenizerSpec) -> Result<Tokenizer>,
    opened: Vec<(TokenizerSpec, Tokenizer)>,
    /// Whether one was left out because it had existed only in memory.
    pub has_left_out: bool,
}

impl<'a> Opener<'a> {
    pub fn new(open: &'a dyn Fn(&TokenizerSpec) -> Result<Tokenizer>) -> Self {
        Opener { open, opened: Vec::new(), has_left_out: false }
    }

    pub fn open_spec(&mut self, spec: &TokenizerSpec) -> Result<Tokenizer> {
        if let Some((_, tokenizer)) = self.opened.iter().find(|(known, _)| known == spec) {
            return Ok(tokenizer.clone());
        }
        (self.open)(spec).inspect(|tokenizer| self.opened.push((spec.clone(), tokenizer.clone())))
    }

    pub fn open(&mut self, saved: &SavedTokenizer) -> Result<Option<Tokenizer>> {
        if saved.opened.is_some() {
            return Ok(saved.opened.clone());
        }
        self.has_left_out |= saved.spec.is_none();
        saved.spec.as_ref().map(|spec| self.open_spec(spec)).transpose()
    }

    pub fn open_all(&mut self, saved: &[SavedTokenizer]) -> Result<Vec<Tokenizer>> {
        saved.iter().filter_map(|saved| self.open(saved).transpose()).collect()
    }
}
