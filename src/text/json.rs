//! Checks and fixes that are applied to JSON text before it is parsed.

use super::grouped;
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use std::{borrow::Cow, sync::LazyLock};

/// Splits `json` into pairs: the text outside any string, and the string that follows it. An invalid string extends to
/// the end of the input, since parsing will stop there too.
fn around_strings(mut json: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (outside, rest) = json.split_at(json.find('"').unwrap_or(json.len()));
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let len = if matches!(strings.next(), Some(Ok(_))) { strings.byte_offset() } else { rest.len() };
        let part = (!json.is_empty()).then_some((outside, &rest[..len]));
        json = &rest[len..];
        part
    })
}

/// Replaces `NaN`, `Infinity` and `-Infinity` with null. Python writes them, but they are not valid JSON.
pub(crate) fn without_nan(json: &str) -> Cow<'_, str> {
    replace_nan(json, |_| "null".to_owned())
}

/// The same with a zero that is as long as what it replaces, so that every value keeps its offset.
pub(crate) fn with_nan_as_zero(json: &str) -> Cow<'_, str> {
    replace_nan(json, |found| format!("{:0<len$}", "0.", len = found[0].len()))
}

fn replace_nan(json: &str, with: fn(&Captures<'_>) -> String) -> Cow<'_, str> {
    static NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| Regex::new("NaN|-?Infinity").expect("the pattern is valid"));
    if !NOT_FINITE.is_match(json) || around_strings(json).all(|(outside, _)| !NOT_FINITE.is_match(outside)) {
        return json.into();
    }
    let parts =
        around_strings(json).flat_map(|(outside, string)| [NOT_FINITE.replace_all(outside, with), string.into()]);
    String::from_iter(parts).into()
}

#[derive(Debug, thiserror::Error)]
#[error("the JSON has more than the limit of {} values", grouped(*.0))]
pub(crate) struct TooManyValues(usize);

/// Limits the number of values, since two bytes of JSON can take three hundred bytes of memory once parsed. Every
/// nested value follows a comma or an opening bracket, so those are counted.
pub(crate) fn check_value_count(json: &str, limit: usize) -> Result<(), TooManyValues> {
    if json.len() <= limit {
        return Ok(());
    }
    let count: usize = around_strings(json).map(|(outside, _)| outside.matches([',', '[', '{']).count()).sum();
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
