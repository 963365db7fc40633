//! A JSON settings file that tracks which of its keys have been read ("taken").

use super::{Problem, Result, source::text_of};
use crate::{
    account::{Remark, Topic},
    pipeline::{Claim, FileKey},
    text::{check_value_count, without_nan},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::{cell::RefCell, collections::BTreeSet};

/// The most values in one file. An added token takes seven.
const MAX_VALUES: usize = 2_000_000;

/// Parses one of a model's small JSON files, as Python writes it.
pub(super) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text_of(bytes)?;
    check_value_count(&text, MAX_VALUES).map_err(Problem::damaged)?;
    serde_json::from_str(&without_nan(&text)).map_err(Problem::in_json)
}

/// The default value represents a missing file.
#[derive(Debug, Default)]
pub(super) struct Settings {
    /// The file's name in messages.
    pub file: String,
    values: Map<String, Value>,
    taken: RefCell<BTreeSet<String>>,
}

impl Settings {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Settings> {
        Ok(Settings { file: file.to_owned(), values: parse_json(bytes)?, taken: RefCell::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The top-level keys. Listing them does not mark them as read.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Returns a value without marking it as read. Dots in `key` select nested objects.
    pub fn peek(&self, key: &str) -> Option<&Value> {
        let within = || {
            let mut path = key.split('.');
            let outermost = self.values.get(path.next()?)?;
            path.try_fold(outermost, |value, name| value.get(name))
        };
        self.values.get(key).or_else(within)
    }

    /// Returns a value of any type, and marks it as read.
    pub fn take(&self, key: &str) -> Option<&Value> {
        Some(self.take_as(key, Some)?.value)
    }

    /// Returns a value and marks it as read, if `read` accepts it. A value of the wrong type stays unread.
    pub fn take_as<'s, T>(&'s self, key: &str, read: impl FnOnce(&'s Value) -> Option<T>) -> Option<Claim<T>> {
        let value = read(self.peek(key)?)?;
        self.taken.borrow_mut().insert(key.to_owned());
        Some(FileKey::new(&self.file, key).claims(value))
    }

    /// A remark for each unread key. `topics_of` gets the last component of a key, and says what it can affect.
    pub fn unused(&self, topics_of: impl Fn(&str) -> &'static [Topic]) -> Vec<Remark> {
        let taken = self.taken.borrow();
        let mut remarks = Vec::new();
        let mut objects = vec![(String::new(), &self.values)];
        while let Some((prefix, object)) = objects.pop() {
            for (name, value) in object {
                let key = format!("{prefix}{name}");
                let within = format!("{prefix}{name}.");
                let is_partly_taken =
                    taken.range(within.clone()..).next().is_some_and(|next| next.starts_with(&within));
                match value {
                    _ if taken.contains(&key) => {}
                    Value::Object(inner) if is_partly_taken => objects.push((within, inner)),
                    _ => {
                        let affects = if is_unset(value) { &[] } else { topics_of(name) };
                        remarks.push(Remark::unused_key(&key).in_file(&self.file).affecting(affects));
                    }
                }
            }
        }
        remarks
    }
}

/// transformers also saves settings that were never set, as null or an empty value.
fn is_unset(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// The items of a list, or any other value as a single item.
pub(super) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// One string or a list of them.
pub(super) fn strings_of(value: &Value) -> Option<Vec<String>> {
    one_or_many(value).iter().map(|text| text.as_str().map(str::to_owned)).collect()
}
