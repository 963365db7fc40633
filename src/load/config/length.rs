//! A model's context length, which is the smallest of the limits that its files state.

use super::Config;
use crate::pipeline::{About, Claim, FileKey, Format};
use serde_json::Value;

/// transformers writes 1e30 for "no limit".
const NO_LIMIT_FROM: f64 = 1e15;

/// The keys under which `config.json` gives the number of positions, the usual ones first.
const POSITION_KEYS: [&str; 6] = [
    "max_position_embeddings",
    "n_positions",
    "max_target_positions",
    "max_seq_len",
    "max_sequence_length",
    "seq_length",
];

/// These model types count their positions from one past the id of PAD, as fairseq did.
const OFFSET_TYPES: &str = "altclip_text_model bridgetower_text_model camembert clap_text_model data2vec-text esm ibert \
    layoutlmv3 lilt longformer luke markuplm mpnet roberta roberta-prelayernorm xlm-roberta xlm-roberta-xl xmod";

/// Returns infinity for a number that means "no limit", such as XLNet's -1.
fn as_limit(value: &Value) -> Option<f64> {
    value.as_f64().map(|limit| if (1.0..NO_LIMIT_FROM).contains(&limit) { limit } else { f64::INFINITY })
}

impl Config {
    pub(super) fn limit_length(&self, about: &mut About) {
        let stated = ["model_max_length", "max_len"]
            .into_iter()
            .find_map(|key| self.layers().find_map(|(_, settings)| settings.take_as(key, as_limit)));
        let limits = [self.sentence.take_as("max_seq_length", as_limit), stated, self.positions()];
        for limit in limits.into_iter().flatten().filter(|limit| limit.value.is_finite()) {
            about.limit_length(limit.place.claims(limit.value as usize));
        }
        // The tokenizers library applies the file's truncation, but transformers overrides it on every call.
        let truncation = about.stored_length.max_length().filter(|_| !self.is_folder || about.max_length.is_none());
        if let Some(length) = truncation {
            about.limit_length(FileKey::new(Format::TokenizerJson.name(), "truncation").claims(length));
        }
    }

    /// The number of positions that the network has available for a text.
    fn positions(&self) -> Option<Claim<f64>> {
        let mut stated = self.text_parts().into_iter().flat_map(|part| {
            let key = move |key| self.model.take_as(&format!("{part}{key}"), as_limit);
            POSITION_KEYS.map(key).into_iter().flatten().map(move |limit| (part, limit))
        });
        let (part, positions) = stated.next()?;
        // Read the remaining keys too, so that they are not reported as unread.
        stated.for_each(drop);

        let setting = |key: &str| self.model.take(&format!("{part}{key}"));
        let model_type = setting("model_type").or_else(|| self.model.take("model_type"));
        let model_type = model_type.and_then(Value::as_str).unwrap_or_default();
        let has_offset = OFFSET_TYPES.split_whitespace().any(|name| name == model_type);
        let offset =
            if has_offset { setting("pad_token_id").and_then(Value::as_f64).unwrap_or(1.0) + 1.0 } else { 0.0 };
        let usable = positions.place.claims((positions.value - offset).max(1.0));
        let mut scalings = ["rope_scaling", "rope_parameters"].into_iter();
        let scaled = scalings.find_map(|key| self.scaled(&format!("{part}{key}"), usable.value, model_type));
        Some(scaled.filter(|scaled| scaled.value > usable.value).unwrap_or(usable))
    }

    /// The number of positions after the RoPE scaling under `key`, following vLLM's rules.
    fn scaled(&self, key: &str, positions: f64, model_type: &str) -> Option<Claim<f64>> {
        let setting = |name: &str| self.model.take(&format!("{key}.{name}"));
        let unscaled = match setting("rope_type").or_else(|| setting("type"))?.as_str()? {
            "yarn" => setting("original_max_position_embeddings").and_then(Value::as_f64).unwrap_or(positions),
            "linear" | "dynamic" if !model_type.starts_with("gemma3") => positions,
            // For these, the configuration states the positions after scaling.
            "linear" | "default" | "mrope" | "llama3" | "longrope" | "su" => return setting("factor").and(None),
            _ => return None,
        };
        Some(FileKey::new(&self.model.file, key).claims(unscaled * setting("factor")?.as_f64()?))
    }
}
