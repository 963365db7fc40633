//! What Ollama changes in a header as it loads it, so that its own conversions work in llama.cpp.

use super::header::Header;

const MODEL: &str = "tokenizer.ggml.model";
const PRE: &str = "tokenizer.ggml.pre";

/// Gives a note on the change, if there is one.
pub(super) fn apply(header: &mut Header) -> Option<String> {
    let lacks_pre = header.text(MODEL) == Some("gpt2") && matches!(header.text(PRE), None | Some("" | "default"));
    let is_llama3 = || header.texts("tokens").is_some_and(|mut tokens| tokens.any(|token| token == "<|eot_id|>"));
    let (key, value) = match header.text("general.architecture")? {
        "gptoss" | "gpt-oss" => (PRE, "gpt-4o"),
        "gemma4" if header.text(MODEL) == Some("llama") => (MODEL, "gemma4"),
        "llama" if lacks_pre && is_llama3() => (PRE, "llama-bpe"),
        "mistral3" if lacks_pre => (PRE, "tekken"),
        _ => return None,
    };
    let is_changed = header.text(key) != Some(value);
    header.set_text(key, value);
    is_changed.then(|| format!("{key} is taken as `{value}`, as Ollama does; the blob by itself gives other ids"))
}
