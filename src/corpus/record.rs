//! One line of JSON Lines.

use super::DocumentError;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::{collections::BTreeMap, path::Path};

const NOT_JSON_LINES: &str = "this is JSON, not JSON Lines; `jq -c '.[]'` converts an array";

/// Whether a file's name says that it is JSON Lines.
pub(super) fn is_json_lines(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl") || extension.eq_ignore_ascii_case("ndjson"))
}

/// Whether a first line opens JSON that is spread over several, so that no later line is a record.
pub(super) fn opens_spread_json(line: &str) -> bool {
    let line = line.trim();
    line == "{" || (line.starts_with('[') && line.ends_with(['[', '{', ',']))
}

/// The object on a line.
pub fn parse_record<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, DocumentError> {
    // serde would also fill a struct from an array.
    let why = match (line.trim_start().starts_with('{'), serde_json::from_str(line)) {
        (true, Ok(record)) => return Ok(record),
        _ if opens_spread_json(line) || line.trim_start().starts_with("[{") => NOT_JSON_LINES.to_owned(),
        (false, _) => "expected a JSON object".to_owned(),
        (_, Err(_)) if line.contains("}\r") => "its lines end in CR alone; save it with LF or CRLF".to_owned(),
        (_, Err(error)) => {
            let kind = if error.is_data() { "" } else { "invalid JSON: " };
            format!("{kind}{}", at_column(&error))
        }
    };
    Err(DocumentError::Record(why))
}

/// An object with its values unparsed. Parsed, a list of numbers would take forty times its size.
pub(crate) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// The value of `field`. Dots reach into objects, unless they are part of a name.
pub(crate) fn value_of<'a>(fields: &Fields<'a>, field: &str) -> Option<&'a RawValue> {
    fields.get(field).copied().or_else(|| {
        let mut path = field.split('.');
        let outermost = *fields.get(path.next()?)?;
        path.try_fold(outermost, member)
    })
}

/// The string in `field` of one record.
pub(crate) fn text_of_record(line: &str, field: &str) -> Result<String, DocumentError> {
    let fields: Fields<'_> = parse_record(line)?;
    let why = match value_of(&fields, field).map(|value| serde_json::from_str(value.get())) {
        Some(Ok(text)) => return Ok(text),
        Some(Err(error)) if error.is_data() => format!("`{field}` is not a string"),
        Some(Err(error)) => format!("invalid JSON in `{field}`: {}", at_column(&error)),
        None => {
            let keys: Vec<_> = fields.keys().take(8).map(String::as_str).collect();
            format!("there is no field `{field}` (it has: {})", keys.join(", "))
        }
    };
    Err(DocumentError::Record(why))
}

/// A field of an object, or a numbered item of an array.
fn member<'a>(value: &'a RawValue, name: &str) -> Option<&'a RawValue> {
    match serde_json::from_str::<Fields<'a>>(value.get()) {
        Ok(fields) => fields.get(name).copied(),
        Err(_) => serde_json::from_str::<Vec<_>>(value.get()).ok()?.get(name.parse::<usize>().ok()?).copied(),
    }
}

fn at_column(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_a_field_by_its_name_or_its_path() {
        let line = r#"{"a.b": "dotted", "a": {"b": "hidden", "c": [0, {"d": "deep\n"}]}, "half": "\ud800"}"#;
        let text = |field| super::text_of_record(line, field).unwrap_or_else(|error| error.to_string());
        assert_eq!(["a.b", "a.c.1.d", "a.c.0"].map(text), ["dotted", "deep\n", "`a.c.0` is not a string"]);
        assert_eq!(text("a.c.2"), "there is no field `a.c.2` (it has: a, a.b, half)");
        assert!(text("half").starts_with("invalid JSON in `half`: "), "{}", text("half"));
    }
}
