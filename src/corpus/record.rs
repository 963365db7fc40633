//! One line of JSON Lines.

use super::DocumentError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::path::Path;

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
pub fn parse_record<T: DeserializeOwned>(line: &str) -> Result<T, DocumentError> {
    // serde would also fill a struct from an array.
    let why = match (line.trim_start().starts_with('{'), serde_json::from_str(line)) {
        (true, Ok(record)) => return Ok(record),
        _ if opens_spread_json(line) || line.trim_start().starts_with("[{") => NOT_JSON_LINES.to_owned(),
        (false, _) => "expected a JSON object".to_owned(),
        (_, Err(_)) if line.contains("}\r") => "its lines end in CR alone; save it with LF or CRLF".to_owned(),
        (_, Err(error)) => {
            let kind = if error.is_data() { "" } else { "invalid JSON: " };
            format!("{kind}{error}").replace(" at line 1 column", " at column")
        }
    };
    Err(DocumentError::Record(why))
}

/// The string in `field` of one record. Dots reach into objects.
pub(crate) fn text_of_record(line: &str, field: &str) -> Result<String, DocumentError> {
    let mut record: Value = parse_record(line)?;
    let pointer =
        if record.get(field).is_some() { field.replace('~', "~0").replace('/', "~1") } else { field.replace('.', "/") };
    match record.pointer_mut(&format!("/{pointer}")).map(Value::take) {
        Some(Value::String(text)) => Ok(text),
        Some(_) => Err(DocumentError::Record(format!("`{field}` is not a string"))),
        None => {
            let keys: Vec<_> =
                record.as_object().into_iter().flat_map(|object| object.keys()).take(8).map(String::as_str).collect();
            Err(DocumentError::Record(format!("there is no field `{field}` (it has: {})", keys.join(", "))))
        }
    }
}
