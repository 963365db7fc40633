//! Collects what each file says about ids, whether or not that file is the one that counts.

use super::{
    ADDED_TOKENS, Config, DECODER_KEY, GENERATION_CONFIG, MODEL_CONFIG, SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG,
    content_of,
};
use crate::pipeline::{Claim, Claims, FileKey};
use serde_json::Value;

/// Where `config.json` keeps the language model's settings, if not at the top.
const NESTED_IN: [&str; 4] = ["text_config", "llm_config", "language_config", "decoder"];

impl Config {
    pub(super) fn add_claims(&self, claims: &mut Claims) {
        claims.is_model = self.is_model;
        for role in ["bos", "eos", "pad"] {
            let key = format!("{role}_token_id");
            let generation = self.generation.get(&key).map(|ids| FileKey::new(GENERATION_CONFIG, &key).claims(ids));
            let stated = generation.into_iter().chain(self.of_model(&key));
            for Claim { place, value, .. } in stated {
                if listed(value).iter().any(|id| !id.is_i64() && !id.is_null()) {
                    claims.not_ids.push(place.clone().claims(value.to_string()));
                }
                claims.role_ids.extend(ids_of(value).map(|ids| (role, place.claims(ids))));
            }

            let key = format!("{role}_token");
            let ignored = self.lists_added_tokens().then_some((SPECIAL_TOKENS_MAP, &self.special_tokens));
            claims.role_tokens.extend(self.layers().chain(ignored).filter_map(|(file, settings)| {
                Some((role, FileKey::new(file, &key).claims(content_of(settings.get(&key)?)?.to_owned())))
            }));
        }
        let first_eos = claims.role_ids.iter().find(|(role, _)| *role == "eos");
        claims.stop_ids.extend(first_eos.map(|(_, ids)| ids.clone()));
        let has_no_stop = !self.generation.is_empty() && self.generation.get("eos_token_id").and_then(ids_of).is_none();
        claims.missing_stop = has_no_stop.then(|| FileKey::new(GENERATION_CONFIG, "eos_token_id"));

        let added = self.listed_tokens().filter_map(|(id, token)| Some((content_of(token)?.to_owned(), id)));
        claims.added_ids.extend(added.map(|token| FileKey::new(TOKENIZER_CONFIG, DECODER_KEY).claims(token)));
        let plain = self.added_ids.iter().filter_map(|(content, id)| Some((content.clone(), id.as_u64()?)));
        claims.added_ids.extend(plain.map(|token| FileKey::whole(ADDED_TOKENS).claims(token)));

        // A multimodal model's outer size is often a leftover default, so the innermost one counts.
        let size = self.of_model("vocab_size").filter_map(|size| Some(size.place.claims(size.value.as_u64()?))).last();
        claims.sizes.extend(size);
        claims.templates =
            self.templates.iter().map(|(name, template)| (name.clone(), template.place.clone())).collect();
        let unreadable = self.unreadable.iter().map(|(file, problem)| FileKey::whole(file).claims(problem.to_string()));
        claims.unreadable.extend(unreadable);
    }

    /// A key of `config.json`, at the top and then in its language model's part.
    fn of_model(&self, key: &str) -> impl Iterator<Item = Claim<&Value>> {
        let top = self.model.get(key).map(|value| FileKey::new(MODEL_CONFIG, key).claims(value));
        let nested = NESTED_IN.into_iter().find_map(|part| {
            Some(FileKey::new(MODEL_CONFIG, &format!("{part}.{key}")).claims(self.model.get(part)?.get(key)?))
        });
        top.into_iter().chain(nested)
    }
}

/// One id or a list of them.
/// A list, or a value alone as a list of one.
fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn ids_of(value: &Value) -> Option<Vec<i64>> {
    let ids: Vec<_> = listed(value).iter().filter_map(Value::as_i64).collect();
    (!ids.is_empty()).then_some(ids)
}
