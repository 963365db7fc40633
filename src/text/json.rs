//! What is done to JSON before it is parsed.

use super::grouped;
use regex::{Captures, Regex};
use std::{borrow::Cow, sync::LazyLock};

/// With null for the `NaN`, `Infinity` and `-Infinity` that Python writes, but JSON does not have.
pub(crate) fn without_nan(json: &str) -> Cow<'_, str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("NaN|Infinity").expect("the pattern is valid"));
    static STRING_OR_WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"?|NaN|-?Infinity"#).expect("the pattern is valid"));
    if !WORD.is_match(json) {
        return json.into();
    }
    STRING_OR_WORD
        .replace_all(json, |found: &Captures<'_>| if found[0].starts_with('"') { &found[0] } else { "null" }.to_owned())
}

#[derive(Debug, thiserror::Error)]
#[error("the JSON has more than the limit of {} values", grouped(*.0))]
pub(crate) struct TooManyValues(usize);

/// Bounds a tree, in which two bytes of text can take three hundred. A value within another follows a comma or an opening bracket.
pub(crate) fn check_value_count(json: &str, limit: usize) -> Result<(), TooManyValues> {
    if json.len() <= limit {
        return Ok(());
    }
    let (mut bytes, mut in_string, mut count) = (json.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    if count > limit { Err(TooManyValues(limit)) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::{check_value_count, without_nan};

    #[test]
    fn numbers_that_json_lacks_become_null_outside_strings() {
        let json = r#"{"NaN": "a \" NaN \\", "b": [NaN, -Infinity, Infinity]}"#;
        assert_eq!(without_nan(json), r#"{"NaN": "a \" NaN \\", "b": [null, null, null]}"#);
    }

    #[test]
    fn counts_values_and_not_what_strings_spell() {
        let json = r#"{"a,[": [1, "\",{", "\\", {"b": null}]}"#;
        assert!(check_value_count(json, 6).is_ok());
        assert_eq!(check_value_count(json, 5).unwrap_err().to_string(), "the JSON has more than the limit of 5 values");
    }
}
