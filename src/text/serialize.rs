//! How the fields of an answer are written in JSON, where that is not their own form.

use serde::Serializer;
use std::fmt::Display;

/// Serializes each of these enums as its `name()`.
macro_rules! serialize_by_name {
    ($($named:ty),+) => {$(
        impl serde::Serialize for $named {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.name().serialize(serializer)
            }
        }
    )+};
}
pub(crate) use serialize_by_name;

/// Writes an optional value as the text that it displays as.
pub(crate) fn as_text<S: Serializer>(value: &Option<impl Display>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => serializer.collect_str(value),
        None => serializer.serialize_none(),
    }
}
