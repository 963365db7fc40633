//! Sample texts for comparing tokenizers.

use super::{Cost, Figures};
use crate::{Options, Tokenizer};

/// A line `== name` starts each sample.
const SAMPLES: &str = include_str!("../../assets/gallery.txt");

/// A text of the [`gallery`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// Its language or kind.
    pub name: &'static str,
    pub text: &'static str,
}

impl Sample {
    /// Its number of tokens under each tokenizer, or `None` where one cannot encode it.
    pub fn counts<'t>(
        &self,
        tokenizers: impl IntoIterator<Item = &'t Tokenizer>,
        options: Options,
    ) -> Vec<Option<usize>> {
        let count = |tokenizer: &Tokenizer| tokenizer.encode(options.input(self.text)).ok().map(|ids| ids.len());
        tokenizers.into_iter().map(count).collect()
    }

    /// The same with all their figures.
    pub fn figures<'t>(
        &self,
        tokenizers: impl IntoIterator<Item = &'t Tokenizer>,
        options: Options,
    ) -> Vec<Option<Figures>> {
        tokenizers
            .into_iter()
            .map(|tokenizer| Some(Cost::of(tokenizer, options.input(self.text)).ok()?.figures))
            .collect()
    }
}

/// One passage in a dozen languages, then code, numbers, JSON and emoji. The passage and its
/// translations are model-written.
pub fn gallery() -> Vec<Sample> {
    let samples = SAMPLES.split("\n== ").skip(1).filter_map(|sample| sample.split_once('\n'));
    samples.map(|(name, text)| Sample { name, text: text.trim_end() }).collect()
}
