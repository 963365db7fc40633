//! Which results a model's file or key could affect, if it is present but was not read.

use super::Problem;
use crate::account::{
    Remark,
    Topic::{self, Chats, Embedding, Ids, Lengths, Markers, SpecialTokens, Stops},
};

/// Keys of the tokenizer's settings that cannot change a text's ids when they are left unread.
const HARMLESS_TOKENIZER_KEYS: &str = "_commit_hash _from_auto add_special_tokens backend bos_token_id cache_dir \
    chat_template clean_up_tokenization_spaces clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output \
    device_map direction do_basic_tokenize do_normalize eos_token_id errors from_slow full_tokenizer_file is_local \
    local_files_only max_len max_length merges_file model_input_names name_or_path pad_to_multiple_of pad_token_id \
    pad_token_type_id padding padding_side processor_class response_schema response_template return_attention_mask \
    return_token_type_ids revision spaces_between_special_tokens special_tokens_map_file stride subfolder token \
    tokenizer_file torch_dtype trim_offsets truncation truncation_side truncation_strategy trust_remote_code \
    unk_token_id unsloth_fixed use_default_system_prompt use_fast vocab_file vocab_size";

/// The settings of the supported classes. If a class ignores one of them here, it ignores it in transformers too.
const CLASS_SETTINGS: &str = "add_bos_token add_eos_token add_prefix_space do_lower_case extra_ids keep_accents legacy \
    remove_space separate_vocabs source_lang split_by_punct strip_accents target_lang tokenize_chinese_chars vocab_type";

/// Keys under `tokenizer.` in a GGUF that llama.cpp does not use to encode a text, or only for other models.
const HARMLESS_GGUF_KEYS: &str = "add_padding_token add_sep_token add_space_prefix add_unknown_token chat_templates \
    eos_token_ids merges precompiled_charsmap remove_extra_whitespaces scores token_type_count huggingface.json \
    add_bos_token add_eos_token add_mask_token";

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

/// `name` is relative to the folder that holds it, and a folder's name ends in a slash.
pub(super) fn of_file(name: &str) -> &'static [Topic] {
    match name {
        "tokenizer_config.json" => &[Ids, SpecialTokens, Chats, Markers, Lengths],
        "special_tokens_map.json" | "added_tokens.json" => &[Ids, SpecialTokens],
        "config.json" | "adapter_config.json" => &[SpecialTokens, Stops, Embedding, Lengths],
        "generation_config.json" => &[Stops],
        "sentence_bert_config.json" => &[Ids, Lengths],
        "modules.json" | "config_sentence_transformers.json" => &[Lengths],
        _ if name.ends_with(".jinja") || name == "chat_template.json" => &[Chats, Markers],
        _ if is_further_tokenizer(name) => &[Ids],
        _ => &[],
    }
}

/// A diffusion pipeline has `tokenizer_2/` for its second text encoder.
pub(super) fn is_further_tokenizer(name: &str) -> bool {
    name.starts_with("tokenizer_") && name.ends_with('/')
}

/// A key in the tokenizer's own settings is assumed to affect the ids, unless it is known to be harmless.
pub(super) fn of_tokenizer_key(key: &str) -> &'static [Topic] {
    match key {
        "model_max_length" => &[Lengths],
        _ if lists(HARMLESS_TOKENIZER_KEYS, key) || lists(CLASS_SETTINGS, key) => &[],
        // Such a key is unread only when another file overrides it.
        _ if key.ends_with("_token") || key.ends_with("special_tokens") => &[],
        _ => &[Ids],
    }
}

/// Nearly all of `config.json` is about the network.
pub(super) fn of_model_key(key: &str) -> &'static [Topic] {
    match key {
        "max_position_embeddings" | "n_positions" | "max_target_positions" | "factor" => &[Lengths],
        "stop_strings" | "stop_token_ids" => &[Stops],
        _ => &[],
    }
}

/// Nearly all of `generation_config.json` is about sampling.
pub(super) fn of_generation_key(key: &str) -> &'static [Topic] {
    let names_a_stop = key.split('_').any(|word| ["stop", "eos", "eot"].contains(&word));
    // `forced_eos_token_id` is not a stop id: it is only emitted when the output reaches its maximum length.
    if names_a_stop && key != "forced_eos_token_id" { &[Stops] } else { &[] }
}

pub(super) fn of_sentence_key(key: &str) -> &'static [Topic] {
    match key {
        "default_prompt_name" => &[Lengths],
        _ if key.ends_with("_length") => &[Lengths],
        _ if key.starts_with("tokenizer_") || key.starts_with("process") => &[Ids, Lengths],
        _ => &[],
    }
}

pub(super) fn of_gguf_key(key: &str) -> &'static [Topic] {
    let own = key.strip_prefix("tokenizer.ggml.").or_else(|| key.strip_prefix("tokenizer."));
    match own {
        Some(name) if !name.ends_with("_token_id") && !lists(HARMLESS_GGUF_KEYS, name) => &[Ids],
        _ => &[],
    }
}

/// The remark for a damaged file. `name` is the last component of `label`.
pub(super) fn unreadable(label: &str, name: &str, problem: &Problem) -> Remark {
    let why = format!("{label} cannot be read, and was ignored: {problem}");
    Remark::unused_file(label).because(why).notable().affecting(of_file(name))
}
