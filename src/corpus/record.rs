//! One record, whatever kind of file it came from.

use super::{DocumentError, Place};
use crate::{
    account::Remark,
    text::{ID_FIELDS, IdList, without_nan},
};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;
use std::{borrow::Cow, cell::Cell, fmt};

/// A line of JSON Lines, an item of a JSON array, or a row of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    place: Place,
    json: String,
    had_nan: bool,
}

impl Record {
    pub(super) fn new(place: Place, json: String) -> Self {
        match without_nan(&json) {
            Cow::Owned(json) => Record { place, json, had_nan: true },
            Cow::Borrowed(_) => Record { place, json, had_nan: false },
        }
    }

    pub(super) fn at(self, place: &Place) -> Self {
        Record { place: place.clone(), ..self }
    }

    /// What was respelled to make it JSON, if anything was.
    pub(crate) fn remark(&self) -> Option<Remark> {
        self.had_nan.then(|| Remark::respelled("NaN and Infinity are read as null").at_key("NaN"))
    }

    /// Its file and row.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// All of it as JSON, which is not checked until it is parsed.
    pub fn json(&self) -> &str {
        &self.json
    }

    pub fn fields(&self) -> Result<Fields<'_>, DocumentError> {
        parse_record(&self.json)
    }
}

/// The object in `json`.
pub fn parse_record<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, DocumentError> {
    // serde would also fill a struct from an array.
    if !json.trim_start().starts_with('{') {
        return Err(DocumentError::Record("expected a JSON object".to_owned()));
    }
    serde_json::from_str(json).map_err(|error| {
        let kind = if error.is_data() { "" } else { "invalid JSON: " };
        DocumentError::Record(format!("{kind}{}", at_column(&error)))
    })
}

/// The fields of a record, with their values unparsed. Parsed, a list of numbers takes forty times its size.
///
/// A field counts as [unused](Self::unused) until its value is taken.
#[derive(Clone, Debug)]
pub struct Fields<'a>(Vec<Field<'a>>);

#[derive(Clone, Debug)]
struct Field<'a> {
    name: Cow<'a, str>,
    value: &'a RawValue,
    is_taken: Cell<bool>,
}

/// It is copied only if it has an escape.
#[derive(Clone, Debug, Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Fields<'a> {
    /// Their names, in the record's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|field| &*field.name)
    }

    /// The name and the JSON of each field that has a value and has not been taken.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &'a str)> {
        let unused =
            self.0.iter().filter(|field| !field.is_taken.get() && !["null", "\"\""].contains(&field.value.get()));
        unused.map(|field| (&*field.name, field.value.get()))
    }

    /// Takes every field that is left, as its name and its JSON.
    pub(crate) fn take_rest(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().filter(|field| !field.is_taken.replace(true)).map(|field| (&*field.name, field.value.get()))
    }

    /// Looks at the JSON of `field`, unless it is missing or null. Dots reach into objects and lists.
    pub fn get(&self, field: &str) -> Option<&'a str> {
        self.find(field).map(|(_, value)| value.get()).filter(|&json| json != "null")
    }

    /// The same, and the field then counts as used.
    pub fn take(&self, field: &str) -> Option<&'a str> {
        self.take_raw(field).map(RawValue::get).filter(|&json| json != "null")
    }

    fn take_raw(&self, field: &str) -> Option<&'a RawValue> {
        let (outermost, value) = self.find(field)?;
        outermost.is_taken.set(true);
        Some(value)
    }

    pub fn text(&self, field: &str) -> Result<String, DocumentError> {
        self.borrowed_text(field).map(Cow::into_owned)
    }

    /// The same, with a copy only if it has an escape.
    pub fn borrowed_text(&self, field: &str) -> Result<Cow<'a, str>, DocumentError> {
        let value = self.take_raw(field).ok_or_else(|| self.lack(field))?;
        let quoted = value.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        if let Some(text) = quoted.filter(|text| memchr::memchr(b'\\', text.as_bytes()).is_none()) {
            return Ok(text.into());
        }
        serde_json::from_str(value.get()).map(Cow::Owned).map_err(|error| {
            DocumentError::Record(match text_within(field, value, MAX_DEPTH) {
                _ if !error.is_data() => format!("invalid JSON in `{field}`: {}", at_column(&error)),
                Some((inner, _)) => format!("`{field}` is not a string, but `{inner}` is"),
                None => format!("`{field}` is not a string"),
            })
        })
    }

    /// The ids in `field`, or else in the first of [`ID_FIELDS`] that holds a list.
    pub fn ids(&self, field: Option<&str>) -> Result<IdList, DocumentError> {
        let is_list = |name: &&str| self.get(name).is_some_and(|json| json.starts_with(['[', '"']));
        let field = field.or_else(|| ID_FIELDS.into_iter().find(is_list)).unwrap_or(ID_FIELDS[0]);
        let json = self.take_raw(field).ok_or_else(|| self.lack(field))?.get();
        // A cell of a table has its list as text.
        let list = match json.as_bytes().first() {
            Some(b'[') => json.parse(),
            Some(b'"') => self.text(field)?.parse(),
            _ => return Err(DocumentError::Record(format!("`{field}` is not a list of ids"))),
        };
        list.map_err(|error| DocumentError::Record(format!("in `{field}`, {error}")))
    }

    /// The field that most likely has the text: `text`, or else the longest string.
    pub fn text_field(&self) -> Option<String> {
        let is_named = self.get("text").is_some_and(|json| json.starts_with('"'));
        is_named.then(|| "text".to_owned()).or_else(|| Some(self.longest_text("", MAX_DEPTH)?.0))
    }

    /// The error for a `field` that is not there.
    pub fn lack(&self, field: &str) -> DocumentError {
        // For `meta.titel`, the fields of `meta` are the ones to choose from.
        let within = field.rsplit_once('.').and_then(|(outer, _)| Some((outer, object(self.find(outer)?.1)?)));
        let present = match within {
            Some((outer, inner)) => inner.names().map(|name| format!("{outer}.{name}")).collect(),
            None => self.names().map(str::to_owned).collect(),
        };
        DocumentError::MissingField { field: field.to_owned(), present }
    }

    fn named(&self, name: &str) -> Option<&Field<'a>> {
        self.0.iter().rfind(|field| field.name == name)
    }

    /// A value, with the field at the top that holds it. A name with dots in it comes before a path.
    fn find(&self, field: &str) -> Option<(&Field<'a>, &'a RawValue)> {
        self.named(field).map(|field| (field, field.value)).or_else(|| {
            let (name, path) = field.split_once('.')?;
            let outermost = self.named(name)?;
            let value = path.split('.').try_fold(outermost.value, |value, name| match object(value) {
                Some(fields) => Some(fields.named(name)?.value),
                None => items(value)?.get(name.parse::<usize>().ok()?).copied(),
            });
            Some((outermost, value?))
        })
    }

    fn longest_text(&self, prefix: &str, depth: usize) -> Option<(String, usize)> {
        // The name of a speaker can be longer than what is said.
        let fields = self.0.iter().filter(|field| prefix.is_empty() || !["role", "from"].contains(&&*field.name));
        let texts = fields.filter_map(|field| text_within(&format!("{prefix}{}", field.name), field.value, depth));
        texts.rev().max_by_key(|(_, len)| *len)
    }
}

/// How far down a text is looked for.
const MAX_DEPTH: usize = 3;

/// The path and the length of the longest string in `value`, looking only at the first item of a list.
fn text_within(path: &str, value: &RawValue, depth: usize) -> Option<(String, usize)> {
    match value.get().as_bytes().first()? {
        b'"' => Some((path.to_owned(), value.get().len())),
        b'{' => object(value)?.longest_text(&format!("{path}."), depth.checked_sub(1)?),
        b'[' => text_within(&format!("{path}.0"), items(value)?.first()?, depth.checked_sub(1)?),
        _ => None,
    }
}

fn object(value: &RawValue) -> Option<Fields<'_>> {
    serde_json::from_str(value.get()).ok()
}

fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

pub(super) fn at_column(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column").replace(" at line ", " at its line ")
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;

        impl<'de> Visitor<'de> for InOrder {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
                let mut fields = Vec::with_capacity(8);
                while let Some((Name(name), value)) = map.next_entry()? {
                    fields.push(Field { name, value, is_taken: Cell::new(false) });
                }
                Ok(Fields(fields))
            }
        }

        deserializer.deserialize_map(InOrder)
    }
}

#[cfg(test)]
mod tests {
    use super::{Fields, parse_record};

    #[test]
    fn finds_a_field_by_its_name_or_its_path() {
        let line = r#"{"a.b": "dotted", "a": {"b": "hidden", "c": [0, {"d": "deep\n"}]}, "half": "\ud800"}"#;
        let fields: Fields<'_> = parse_record(line).unwrap();
        let text = |field| fields.text(field).unwrap_or_else(|error| error.to_string());
        assert_eq!(["a.b", "a.c.1.d", "a.c.0"].map(text), ["dotted", "deep\n", "`a.c.0` is not a string"]);
        assert_eq!(text("a"), "`a` is not a string, but `a.b` is");
        assert_eq!(text("b"), "there is no field `b` (it has: a.b, a, half)");
        assert_eq!(text("a.e"), "there is no field `a.e` (it has: a.b, a.c)");
        assert!(text("half").starts_with("invalid JSON in `half`: "), "{}", text("half"));
    }

    #[test]
    fn suggests_a_field_that_holds_text() {
        let suggested = |json| parse_record::<Fields<'_>>(json).unwrap().text_field();
        assert_eq!(suggested(r#"{"url": "a long address", "text": "hi"}"#).unwrap(), "text");
        assert_eq!(suggested(r#"{"id": "7", "text": null, "turns": [{"said": "hello"}]}"#).unwrap(), "turns.0.said");
        assert_eq!(suggested(r#"{"ids": [1, 2]}"#), None);
    }
}
