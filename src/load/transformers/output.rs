//! The settings of a folder that change decoded text, offsets and batches, and leave the ids alone.

use super::class::Class;
use crate::{Tokenizer, load::config::Config, pipeline::OffsetTrimming};
use std::sync::Arc;

const CLEAN_UP: &str = "clean_up_tokenization_spaces";
const CLEAN_UP_BPE: &str = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output";

/// Follows transformers 5. Version 4 also cleans up after BPE, which loses spaces that the text had.
pub(super) fn set_up(tokenizer: &mut Tokenizer, class: Class, config: &Config) {
    let is_set = |key| config.flag(key) == Some(true);
    tokenizer.cleans_up_spaces = is_set(CLEAN_UP) && (!tokenizer.model.kind().is_bpe() || is_set(CLEAN_UP_BPE));
    let claims = Arc::make_mut(&mut tokenizer.about.claims);
    claims.class_pads_left = matches!(class, Class::Llama | Class::Gemma);
    claims.class_gives_type_ids = matches!(class, Class::Bert | Class::DebertaV2);
    if class == Class::Roberta {
        let trimming = OffsetTrimming { keeps_first_space: is_set("add_prefix_space") };
        tokenizer.offset_trimming = config.flag("trim_offsets").unwrap_or(true).then_some(trimming);
    }
}
