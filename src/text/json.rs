//! A bound on JSON that is parsed into a tree, where two bytes of text can take three hundred.

use super::grouped;

#[derive(Debug, thiserror::Error)]
#[error("the JSON has more than the limit of {} values", grouped(*.0))]
pub(crate) struct TooManyValues(usize);

/// Counts without parsing: a value within another follows a comma or an opening bracket.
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
    use super::check_value_count;

    #[test]
    fn counts_values_and_not_what_strings_spell() {
        let json = r#"{"a,[": [1, "\",{", "\\", {"b": null}]}"#;
        assert!(check_value_count(json, 6).is_ok());
        assert_eq!(check_value_count(json, 5).unwrap_err().to_string(), "the JSON has more than the limit of 5 values");
    }
}
