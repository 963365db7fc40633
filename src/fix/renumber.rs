//! Finds the token ids in a model's configuration, and gives them their new numbers.

use super::error::{Result, refuse};
use crate::vocab::TokenId;
use serde_json::Value;

/// Keys that hold one id, a list of them or a table of them, beside those that end in `_token_id` and the like.
const ID_KEYS: &str = "suppress_tokens begin_suppress_tokens lang_to_id task_to_id bos_index eos_index pad_index \
    unk_index mask_index padding_idx";
const ID_KEY_ENDS: [&str; 3] = ["_token_id", "_token_ids", "_token_index"];
/// Keys that hold a list of sequences, which mean nothing once one of their tokens is gone.
const SEQUENCE_KEYS: [&str; 2] = ["bad_words_ids", "force_words_ids"];
/// Sections whose ids are those of another vocabulary.
const OTHER_SECTIONS: [&str; 4] = ["vision", "audio", "codec", "talker"];

/// For each old id, the new one if its token was kept.
pub(super) struct Renumbering<'a>(pub &'a [Option<TokenId>]);

impl Renumbering<'_> {
    pub fn apply(&self, json: &mut Value) -> Result<()> {
        for (key, value) in json.as_object_mut().into_iter().flatten() {
            let holds_ids =
                ID_KEY_ENDS.iter().any(|end| key.ends_with(end)) || ID_KEYS.split_whitespace().any(|it| it == key);
            match (key.as_str(), value) {
                (_, Value::Array(list)) if holds_ids || SEQUENCE_KEYS.contains(&key.as_str()) => {
                    list.retain_mut(|item| self.all(item));
                }
                // Each of these pairs has a position or a bias beside its ids.
                ("forced_decoder_ids" | "sequence_bias", Value::Array(pairs)) => {
                    let side = usize::from(key == "forced_decoder_ids");
                    pairs.retain_mut(|pair| pair.get_mut(side).is_none_or(|ids| self.all(ids)));
                }
                (_, value) if holds_ids => {
                    if !self.all(value) {
                        return refuse(format!("`{key}` in the model's config names an id that has no token any more"));
                    }
                }
                _ if OTHER_SECTIONS.iter().any(|part| key.contains(part)) => {}
                (_, section) => self.apply(section)?,
            }
        }
        Ok(())
    }

    /// Renumbers every id within `json`, and says whether all of them were kept. A negative id stands for none.
    fn all(&self, json: &mut Value) -> bool {
        match json {
            Value::Array(items) => items.iter_mut().all(|item| self.all(item)),
            Value::Object(items) => items.values_mut().all(|item| self.all(item)),
            _ => json.as_u64().is_none_or(|old| {
                self.0.get(old as usize).copied().flatten().inspect(|&new| *json = new.into()).is_some()
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn ids_move_wherever_a_config_has_them() {
        let renumbering = Renumbering(&[Some(0), None, Some(1), Some(2)]);
        let config = |[a, b]: [u32; 2], gone: &[u32], gone_words: &[[u32; 2]]| {
            json!({
                "eos_token_id": [a, b], "pad_token_id": -1, "num_layers": 3, "text_config": { "bos_token_id": a },
                "vision_config": { "bos_token_id": 3 }, "forced_decoder_ids": [[3, a], [2, null]],
                "suppress_tokens": ([gone, &[b]].concat()), "bad_words_ids": ([gone_words, &[[a, b]]].concat()),
            })
        };
        let mut old = config([2, 3], &[1], &[[0, 1]]);
        renumbering.apply(&mut old).unwrap();
        assert_eq!(old, config([1, 2], &[], &[]));
        let error = renumbering.apply(&mut json!({ "image_token_index": 1 })).unwrap_err();
        assert!(error.to_string().contains("`image_token_index`"));
    }
}
