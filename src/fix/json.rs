//! Changes a JSON file's values, and leaves the text of everything else exactly as it was.
//!
//! Crates that edit JSON keep a node for each of its tokens, which takes a gigabyte for a large `tokenizer.json`, and
//! they refuse the `Infinity` that Python writes. This goes by the offsets that serde_json reports instead.

use crate::text::with_nan_as_zero;
use serde::Serialize;
use serde_json::{Result, Value, ser::PrettyFormatter, value::RawValue};
use std::{collections::HashMap, ops::Range};

pub(super) fn parse(text: &str) -> Result<Value> {
    serde_json::from_str(&with_nan_as_zero(text))
}

/// `text`, which parses as `old`, with as little changed as makes it parse as `new`.
pub(super) fn patch(text: &str, old: &Value, new: &Value) -> Result<String> {
    let start = text.len() - text.trim_start().len();
    let end = text.trim_end().len();
    let second_line = text[start..end].lines().nth(1);
    let file = File {
        text,
        parsable: &with_nan_as_zero(text),
        indent: second_line.map(leading_space).or((old == &Value::Object(Default::default())).then_some("  ")),
        newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
    };
    Ok([&text[..start], &file.patched(start..end, old, new, 0)?, &text[end..]].concat())
}

fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

struct File<'a> {
    text: &'a str,
    /// The same text with the same offsets, as valid JSON.
    parsable: &'a str,
    /// One level of indentation, unless the file is a single line.
    indent: Option<&'a str>,
    newline: &'a str,
}

/// A member of an object, or an element of an array, whose key is then its index.
struct Item<'a> {
    key: String,
    /// The text between the comma or bracket before it and its value.
    lead: &'a str,
    value: Range<usize>,
}

impl<'a> File<'a> {
    fn patched(&self, place: Range<usize>, old: &Value, new: &Value, depth: usize) -> Result<String> {
        let wanted: Vec<(String, Option<&Value>, &Value)> = match (old, new) {
            _ if old == new => return Ok(self.text[place].to_owned()),
            (Value::Object(old), Value::Object(new)) => {
                new.iter().map(|(key, value)| (key.clone(), old.get(key), value)).collect()
            }
            (Value::Array(old), Value::Array(new)) => {
                new.iter().enumerate().map(|(at, value)| (at.to_string(), old.get(at), value)).collect()
            }
            _ => return self.rendered(new, depth),
        };
        let items = self.items(place.clone(), old.is_object())?;
        let (Some(first), Some(last), false) = (items.first(), items.last(), wanted.is_empty()) else {
            return self.rendered(new, depth);
        };
        let by_key: HashMap<_, _> = items.iter().map(|item| (&item.key, item)).collect();
        let colon = if last.lead.ends_with(' ') { ": " } else { ":" };
        let usual_space = match leading_space(last.lead) {
            "" if items.len() == 1 && (colon == ": " || self.indent.is_some()) => " ",
            space => space,
        };

        let mut written = Vec::new();
        for (key, old_value, value) in &wanted {
            let space = if written.is_empty() { leading_space(first.lead) } else { usual_space };
            written.push(match by_key.get(key).zip(*old_value) {
                Some((item, old_value)) => {
                    let keeps_space = written.is_empty() == (item.key == first.key);
                    let lead =
                        if keeps_space { item.lead.to_owned() } else { [space, item.lead.trim_start()].concat() };
                    lead + &self.patched(item.value.clone(), old_value, value, depth + 1)?
                }
                None if new.is_object() => {
                    [space, &serde_json::to_string(key)?, colon, &self.rendered(value, depth + 1)?].concat()
                }
                None => [space, &self.rendered(value, depth + 1)?].concat(),
            });
        }
        Ok([&self.text[place.start..=place.start], &written.join(","), &self.text[last.value.end..place.end]].concat())
    }

    /// The items of the object or array at `place`, in the order of the text.
    fn items(&self, place: Range<usize>, is_object: bool) -> Result<Vec<Item<'a>>> {
        let json = &self.parsable[place.clone()];
        let mut values: Vec<(String, &RawValue)> = if is_object {
            serde_json::from_str::<HashMap<_, _>>(json)?.into_iter().collect()
        } else {
            let elements: Vec<_> = serde_json::from_str(json)?;
            (0..).map(|at: usize| at.to_string()).zip(elements).collect()
        };
        let start_of = |value: &RawValue| value.get().as_ptr().addr() - self.parsable.as_ptr().addr();
        values.sort_by_key(|(_, value)| start_of(value));
        let mut previous_end = place.start;
        let item = |(key, value): (String, &RawValue)| {
            let start = start_of(value);
            let lead = &self.text[previous_end..start].trim_start()[1..];
            previous_end = start + value.get().len();
            Item { key, lead, value: start..previous_end }
        };
        Ok(values.into_iter().map(item).collect())
    }

    fn rendered(&self, value: &Value, depth: usize) -> Result<String> {
        let Some(indent) = self.indent else { return serde_json::to_string(value) };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
        Ok(String::from_utf8_lossy(&bytes).replace('\n', &[self.newline, &indent.repeat(depth)].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn edited(text: &str, edit: impl FnOnce(&mut Value)) -> String {
        let old = parse(text).unwrap();
        let mut new = old.clone();
        edit(&mut new);
        let patched = patch(text, &old, &new).unwrap();
        assert_eq!(parse(&patched).unwrap(), new, "{patched}");
        patched
    }

    #[test]
    fn what_does_not_change_keeps_its_text() {
        let text =
            "{\r\n\t\"z\": 1e-05,\r\n\t\"eos\": 0,\r\n\t\"limit\": [0.0, Infinity],\r\n\t\"\\u00e9\": \"\\/\"\r\n}";
        assert_eq!(edited(text, |json| json["eos"] = json!(2)), text.replace("\": 0,", "\": 2,"));
        let listed = text.replace("\": 0,", "\": [\r\n\t\t0,\r\n\t\t2\r\n\t],");
        assert_eq!(edited(text, |json| json["eos"] = json!([0, 2])), listed);
        assert_eq!(edited(text, |json| json["pad"] = json!(3)), text.replace("\"\r\n}", "\",\r\n\t\"pad\": 3\r\n}"));
        let removed = edited(text, |json| _ = json.as_object_mut().unwrap().shift_remove("z"));
        assert_eq!(removed, text.replace("\t\"z\": 1e-05,\r\n", ""));
    }

    #[test]
    fn a_single_line_stays_one() {
        assert_eq!(
            edited(r#"{"a": [1, 2]}"#, |json| *json = json!({ "a": [1, 2, 3], "b": 4 })),
            r#"{"a": [1, 2, 3], "b": 4}"#
        );
        assert_eq!(
            edited(r#"{"a":1,"b":2}"#, |json| *json = json!({ "c": 0, "b": 2, "a": 1 })),
            r#"{"c":0,"b":2,"a":1}"#
        );
        assert_eq!(edited(r#"{"a": 1, "a": 2}"#, |json| json["a"] = json!(3)), r#"{"a": 1, "a": 3}"#);
        assert_eq!(edited("{}\n", |json| json["a"] = json!(1)), "{\n  \"a\": 1\n}\n");
    }
}
