//! Does `tokenizer.json` truncate or pad every text?

use super::{Example, Finding, FindingKind};
use crate::{
    Tokenizer,
    pipeline::{FileKey, Format},
    text::list,
};

/// A longer example would not help.
const MAX_EXAMPLE_WORDS: usize = 2048;

pub(super) fn check(tokenizer: &Tokenizer) -> Option<Finding> {
    let stored = &tokenizer.about().stored_length;
    let (keys, settings): (Vec<_>, Vec<_>) = stored.describe().unzip();
    if keys.is_empty() {
        return None;
    }
    let problem = format!(
        "tokenizer.json stores {}. transformers overrides that on every call, but a program that loads the file with \
         the tokenizers library silently applies it to every text.",
        list(settings, "and")
    );
    let places = Vec::from_iter(keys.iter().map(|key| FileKey::new(Format::TokenizerJson.name(), key)));
    let example = stored.max_length().filter(|&length| length < MAX_EXAMPLE_WORDS).map(|length| {
        let text = "a ".repeat(length + 4);
        Example { at: 2 * length, add_special: true, ..Example::of(text.trim_end()) }
    });
    let fix = format!("Set {} to null in tokenizer.json.", list(keys.iter().map(|key| format!("`{key}`")), "and"));
    Some(Finding::new(FindingKind::StoredLength, problem).at(&places).shown_by(example).with_fix(fix))
}
