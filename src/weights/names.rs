//! What a tensor's name says about its job.

/// The name suffixes of the modules that embed tokens.
const EMBEDDINGS: [&str; 10] = [
    "embed_tokens",
    "embed_text_tokens",
    "text_embedding",
    "wte",
    "word_embeddings",
    "embed_in",
    "tok_embeddings",
    "token_embedding",
    "shared",
    "backbone.embeddings",
];
/// The same for the modules that give each token its logit.
const HEADS: [&str; 9] = [
    "lm_head",
    "lm_head.decoder",
    "lm_head.linear",
    "embed_out",
    "predictions",
    "predictions.decoder",
    "vocab_projector",
    "output_layer",
    "proj_out",
];
/// These are common words, so they name a head only outside any other module.
const OUTERMOST_HEADS: [&str; 2] = ["output", "decoder"];
/// Parts of a model that embed something other than the tokenizer's ids.
const OTHER_PARTS: [&str; 8] =
    ["audio", "vision", "visual", "codec", "talker", "depth_decoder", "code_predictor", "lora_"];
/// PEFT puts these between the name of a module that it wraps and `.weight`.
const WRAPPERS: [&str; 5] = ["base_layer", "default", "modules_to_save", "original_module", "token_adapter"];

fn is_of_other_part(name: &str) -> bool {
    OTHER_PARTS.iter().any(|part| name.contains(part))
}

fn is_in_layer(tensor: &str) -> bool {
    tensor.split('.').any(|part| part.parse::<u32>().is_ok())
}

pub(super) fn is_embedding(tensor: &str) -> bool {
    let Some(module) = tensor.strip_suffix(".weight") else { return false };
    let module = Vec::from_iter(module.split('.').filter(|part| !WRAPPERS.contains(part))).join(".");
    EMBEDDINGS.iter().any(|end| module.ends_with(end)) && !is_of_other_part(&module)
}

/// Whether it is the weight or the bias of an output head.
pub(super) fn is_of_head(tensor: &str) -> bool {
    let module = tensor.strip_suffix(".weight").or(tensor.strip_suffix(".bias")).unwrap_or_default();
    let is_named = HEADS.iter().any(|end| module.ends_with(end)) || OUTERMOST_HEADS.contains(&module);
    (is_named || tensor == "final_logits_bias") && !is_in_layer(tensor) && !is_of_other_part(tensor)
}

/// Whether it has nothing to do with tokens, even if one of its sizes happens to be that of the vocabulary.
pub(super) fn is_unrelated(tensor: &str) -> bool {
    is_in_layer(tensor) || is_of_other_part(tensor) || tensor.contains("position") || tensor.contains("wpe")
}

/// Whether only a quantized model has such a tensor.
pub(super) fn is_of_quantization(tensor: &str) -> bool {
    let parts = ["qweight", "qzeros", "scales", "absmax", "SCB", "weight_scale", "weight_scale_inv", "weight_packed"];
    tensor.split('.').any(|part| parts.contains(&part))
}
