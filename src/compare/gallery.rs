//! Sample texts for comparing tokenizers.

/// A line `== name` starts each sample.
const SAMPLES: &str = include_str!("../../assets/gallery.txt");

/// A text of the [`gallery`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Its language or kind.
    pub name: &'static str,
    /// The text.
    pub text: &'static str,
}

/// One passage in a dozen languages, then code, numbers, JSON and emoji. The passage and its
/// translations are model-written.
pub fn gallery() -> Vec<Sample> {
    let samples = SAMPLES.split("\n== ").skip(1).filter_map(|sample| sample.split_once('\n'));
    samples.map(|(name, text)| Sample { name, text: text.trim_end() }).collect()
}
