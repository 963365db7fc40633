//! Collects what each file says about ids, even if another file overrides it.

use super::{Config, DECODER_KEY, SPECIAL_TOKENS_MAP, content_of};
use crate::{
    load::settings::{one_or_many, strings_of},
    pipeline::{Claim, Claims, FileKey},
};
use serde_json::Value;

/// The sections in which `config.json` may nest the settings of the text model.
const TEXT_PARTS: [&str; 4] = ["text_config.", "llm_config.", "language_config.", "decoder."];
/// These models read text and generate audio codes, so their BOS, EOS and PAD ids are not tokenizer ids.
const AUDIO_GENERATORS: [&str; 4] = ["musicgen", "musicgen_melody", "parler_tts", "csm"];
/// Llama 3.2 Vision's embedding has this many rows past `vocab_size`, for tokens such as `<|image|>`.
const MLLAMA_EXTRA_ROWS: u64 = 8;

impl Config {
    fn network_type(&self) -> &str {
        self.model.take("model_type").and_then(Value::as_str).unwrap_or_default()
    }

    fn generates_audio(&self) -> bool {
        AUDIO_GENERATORS.contains(&self.network_type())
    }

    /// The key prefixes under which `config.json` has the text model's settings: the nested section, then the top
    /// level.
    pub(super) fn text_parts(&self) -> Vec<&'static str> {
        let is_there = |part: &&str| self.model.peek(part.trim_end_matches('.')).is_some_and(Value::is_object);
        let parts: &[&str] = if self.generates_audio() { &["text_encoder."] } else { &TEXT_PARTS };
        parts.iter().copied().find(is_there).into_iter().chain([""]).collect()
    }

    pub(super) fn add_claims(&self, claims: &mut Claims) {
        for role in ["bos", "eos", "pad"] {
            self.add_role(role, claims);
        }
        let first_eos = claims.role_ids.iter().find(|(role, _)| *role == "eos");
        claims.stop_ids.extend(first_eos.map(|(_, ids)| ids.clone()));
        claims.stop_strings = self.generation.take_as("stop_strings", strings_of);
        let has_no_stop =
            !self.generation.is_empty() && self.generation.peek("eos_token_id").and_then(ids_of).is_none();
        claims.missing_stop =
            (has_no_stop && !self.generates_audio()).then(|| FileKey::new(&self.generation.file, "eos_token_id"));

        let listed = self.listed_tokens().filter_map(|(id, token)| Some((content_of(token)?.to_owned(), id)));
        claims.added_ids.extend(listed.map(|token| FileKey::new(&self.tokenizer.file, DECODER_KEY).claims(token)));
        let plain = self.plain_added_ids().map(|(content, id)| (content.to_owned(), id));
        claims.added_ids.extend(plain.map(|token| FileKey::whole(&self.added_ids.file).claims(token)));

        claims.embedding_rows = self.embedding_rows();
        claims.templates =
            self.templates.iter().map(|(name, template)| (name.clone(), template.place.clone())).collect();
        let unreadable =
            self.unreadable.iter().map(|(_, file, problem)| FileKey::whole(file).claims(problem.to_string()));
        claims.unreadable.extend(unreadable);
    }

    fn add_role(&self, role: &'static str, claims: &mut Claims) {
        let key = format!("{role}_token_id");
        let in_model = self.text_parts().into_iter().rev().map(|part| (&self.model, format!("{part}{key}")));
        let keys = [(&self.generation, key.clone())].into_iter().chain(in_model).filter(|_| !self.generates_audio());
        for Claim { place, value } in keys.filter_map(|(settings, key)| settings.take_as(&key, Some)) {
            if one_or_many(value).iter().any(|id| !id.is_i64() && !id.is_null()) {
                claims.not_ids.push(place.clone().claims(value.to_string()));
            }
            claims.role_ids.extend(ids_of(value).map(|ids| (role, place.claims(ids))));
        }

        let key = format!("{role}_token");
        let overridden = self.lists_added_tokens().then_some((SPECIAL_TOKENS_MAP, &self.special_tokens));
        let spelled = self.layers().chain(overridden).filter_map(|(_, settings)| settings.take_as(&key, content_of));
        claims.role_tokens.extend(spelled.map(|token| (role, token.place.claims(token.value.to_owned()))));
    }

    /// A multimodal model's top-level `vocab_size` is often a leftover default, so the nested one takes precedence.
    fn embedding_rows(&self) -> Option<Claim<u64>> {
        let keys = self.text_parts().into_iter().map(|part| format!("{part}vocab_size"));
        let mut keys = ["text_vocab_size".to_owned()].into_iter().chain(keys);
        let size = keys.find_map(|key| self.model.take_as(&key, Value::as_u64))?;
        let extra_rows = if self.network_type().starts_with("mllama") { MLLAMA_EXTRA_ROWS } else { 0 };
        Some(size.place.claims(size.value.saturating_add(extra_rows)))
    }
}

/// One id or a list of them.
fn ids_of(value: &Value) -> Option<Vec<i64>> {
    let ids: Vec<_> = one_or_many(value).iter().filter_map(Value::as_i64).collect();
    (!ids.is_empty()).then_some(ids)
}
