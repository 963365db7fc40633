//! Takes one string out of a record in a single pass, for the usual case in which nothing is amiss.

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use std::fmt;

/// Gives `take` the string at the top of `json` that is named `field`. With false, only
/// [`Fields`](super::Fields) can tell what the record holds, and whatever was given is void.
pub(crate) fn take_text(json: &str, field: &str, take: impl FnOnce(&str)) -> bool {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.deserialize_map(Record { field, take }).is_ok_and(|is_taken| is_taken && reader.end().is_ok())
}

struct Record<'f, F> {
    field: &'f str,
    take: F,
}

impl<'de, F: FnOnce(&str)> Visitor<'de> for Record<'_, F> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        let mut take = Some(self.take);
        while let Some(is_wanted) = map.next_key_seed(WithString(|name: &str| name == self.field))? {
            if is_wanted {
                map.next_value_seed(WithString(take.take().ok_or_else(|| A::Error::custom("the field is repeated"))?))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(take.is_none())
    }
}

/// Shows a string to a function, without keeping it.
struct WithString<F>(F);

impl<'de, T, F: FnOnce(&str) -> T> DeserializeSeed<'de> for WithString<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for WithString<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<T, E> {
        Ok((self.0)(text))
    }
}

#[cfg(test)]
mod tests {
    use super::take_text;

    #[test]
    fn only_a_plain_string_in_a_sound_record_is_taken() {
        let taken = |json| {
            let mut text = String::new();
            take_text(json, "text", |found| text.push_str(found)).then_some(text)
        };
        assert_eq!(taken(r#" {"a": {"text": 1}, "te\u0078t": "x\ny", "b": [2]} "#).unwrap(), "x\ny");
        for json in [r#"{"text": "a", "text": "b"}"#, r#"{"text": null}"#, r#"{"text": "a"} x"#, r#"["a"]"#, "{}"] {
            assert_eq!(taken(json), None, "{json}");
        }
    }
}
