//! What sentence-transformers does to the tokenizer that transformers gives it.

use super::setup::Setup;
use crate::{
    Tokenizer,
    load::{Result, config::Config},
    pipeline::{Setting, Stage, normalize::Normalizer},
};

/// With `do_lower_case`, sentence-transformers lowercases the text first, unless a normalizer already lowercases it.
pub(super) fn apply(tokenizer: Tokenizer, config: &Config) -> Result<Tokenizer> {
    let place = config.sentence_lowercasing().filter(|_| !tokenizer.normalizers.contains(&Normalizer::Lowercase));
    let Some(place) = place else { return Ok(tokenizer) };
    let mut setup = Setup::of(&tokenizer);
    setup.text.normalizers.insert(0, Normalizer::Lowercase);
    let mut lowercasing = setup.around(&tokenizer, tokenizer.added.splits_special)?;
    let what = "do_lower_case=true".to_owned();
    lowercasing.about.settings.push(Setting { stage: Stage::Normalize, what, source: place.file, is_applied: true });
    Ok(lowercasing)
}
