//! The truncation and padding that a `tokenizer.json` may store. The tokenizers library applies them to
//! every text. Here they are reported, compared and exported, and a text always stays whole.

use crate::text::{counted, grouped};
use serde_json::Value;
use std::{collections::BTreeMap, ops::Range};

/// The `truncation` and `padding` of a `tokenizer.json`, as the file has them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredLength {
    pub(crate) truncation: Option<Value>,
    pub(crate) padding: Option<Value>,
}

impl StoredLength {
    /// The most tokens that the truncation leaves, with those of the template.
    pub fn max_length(&self) -> Option<usize> {
        self.truncation.as_ref()?["max_length"].as_u64()?.try_into().ok()
    }

    /// The length that every text is padded to, unless that is the longest of its batch.
    pub fn padded_length(&self) -> Option<usize> {
        self.padding.as_ref()?["strategy"]["Fixed"].as_u64()?.try_into().ok()
    }

    /// Each setting that is stored, as its key and in words.
    pub fn describe(&self) -> impl Iterator<Item = (&'static str, String)> {
        let side = |setting: &Value| if setting["direction"] == "Left" { " on the left" } else { "" };
        let truncation = self.truncation.as_ref().map(|truncation| {
            let length =
                self.max_length().map_or_else(String::new, |length| format!(" to {}", counted(length, "token")));
            ("truncation", format!("truncation{}{length}", side(truncation)))
        });
        let padding = self.padding.as_ref().map(|padding| {
            let length = self.padded_length().map_or_else(|| "the longest of a batch".to_owned(), grouped);
            ("padding", format!("padding{} to {length}", side(padding)))
        });
        truncation.into_iter().chain(padding)
    }

    /// Every value, under a key such as `truncation.stride`. What older files leave out has its default.
    pub(crate) fn values(&self) -> BTreeMap<String, Value> {
        let mut values = BTreeMap::new();
        for (name, setting) in [("truncation", &self.truncation), ("padding", &self.padding)] {
            let Some(setting) = setting.as_ref().and_then(Value::as_object) else { continue };
            values.insert(format!("{name}.direction"), "Right".into());
            let stated = setting.iter().filter(|(_, value)| !value.is_null());
            values.extend(stated.map(|(key, value)| (format!("{name}.{key}"), value.clone())));
        }
        values
    }

    /// The tokens of a text and of its pair that the truncation keeps, given how many each has and how
    /// many the template adds.
    pub fn kept(&self, [text, pair]: [usize; 2], template_len: usize) -> [Range<usize>; 2] {
        let Some((truncation, max_length)) = self.truncation.as_ref().zip(self.max_length()) else {
            return [0..text, 0..pair];
        };
        let room = max_length.saturating_sub(template_len);
        let kept = match truncation["strategy"].as_str() {
            _ if text + pair <= room => [text, pair],
            Some("OnlyFirst") => [room.saturating_sub(pair), pair],
            Some("OnlySecond") => [text, room.saturating_sub(text)],
            // The shorter text keeps up to half of the room, and the longer one takes the rest.
            _ if text > pair => [room - pair.min(room / 2), pair.min(room / 2)],
            _ => [text.min(room / 2), room - text.min(room / 2)],
        };
        let keep = |kept: usize, len: usize| if truncation["direction"] == "Left" { len - kept..len } else { 0..kept };
        [keep(kept[0], text), keep(kept[1], pair)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_strategy_keeps_the_tokens_that_the_reference_keeps() {
        let kept = |strategy: &str, direction: &str, lens| {
            let truncation = json!({ "max_length": 10, "strategy": strategy, "direction": direction });
            StoredLength { truncation: Some(truncation), padding: None }.kept(lens, 3)
        };
        assert_eq!(kept("LongestFirst", "Right", [7, 0]), [0..7, 0..0]);
        assert_eq!(kept("LongestFirst", "Left", [9, 0]), [2..9, 0..0]);
        assert_eq!(kept("LongestFirst", "Right", [9, 2]), [0..5, 0..2]);
        assert_eq!(kept("LongestFirst", "Right", [9, 9]), [0..3, 0..4]);
        assert_eq!(kept("OnlySecond", "Right", [5, 9]), [0..5, 0..2]);
    }
}
