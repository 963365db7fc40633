//! A value of a Parquet row as JSON.

use crate::text::without_nan;
use parquet::{
    basic::{ConvertedType, LogicalType},
    record::Field,
    schema::types::Type,
};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// The parts of a column that have Parquet's JSON type. `datasets` gives that type to objects whose keys vary,
/// such as tool calls, and the row reader hands them over as strings.
pub(super) enum JsonParts {
    None,
    All,
    /// For each field of a struct. The items of a list and the values of a map take the place of the whole.
    Fields(Vec<JsonParts>),
}

impl JsonParts {
    pub fn of(column: &Type) -> JsonParts {
        let info = column.get_basic_info();
        let Type::GroupType { fields, .. } = column else {
            let is_json =
                info.converted_type() == ConvertedType::JSON || info.logical_type_ref() == Some(&LogicalType::Json);
            return if is_json { JsonParts::All } else { JsonParts::None };
        };
        let repeated =
            fields.first().map(|repeated| (&**repeated, if repeated.is_group() { repeated.get_fields() } else { &[] }));
        match (info.converted_type(), repeated) {
            (ConvertedType::LIST, Some((repeated, [item]))) if !is_item_itself(repeated) => JsonParts::of(item),
            (ConvertedType::LIST, Some((repeated, _))) => JsonParts::of(repeated),
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Some((_, [_, value]))) => JsonParts::of(value),
            _ => JsonParts::Fields(fields.iter().map(|field| JsonParts::of(field)).collect()),
        }
    }

    fn field(&self, index: usize) -> &JsonParts {
        if let JsonParts::Fields(fields) = self { fields.get(index) } else { None }.unwrap_or(&JsonParts::None)
    }
}

/// Older writers put no group around the item of a list, and say so by these names.
fn is_item_itself(repeated: &Type) -> bool {
    repeated.name() == "array" || repeated.name().ends_with("_tuple")
}

pub(super) struct Json<'a>(pub &'a Field, pub &'a JsonParts);

impl Json<'_> {
    fn text<S: Serializer>(&self, text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        if !matches!(self.1, JsonParts::All) {
            return text.serialize(serializer);
        }
        let json = without_nan(text);
        let value = serde_json::from_str::<&RawValue>(&json);
        value
            .map_err(|error| serde::ser::Error::custom(format!("a value of the type JSON is invalid: {error}")))?
            .serialize(serializer)
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Json(value, parts) = *self;
        match value {
            Field::Null | Field::Decimal(_) => serializer.serialize_unit(),
            Field::Bool(value) => value.serialize(serializer),
            Field::Byte(value) => value.serialize(serializer),
            Field::Short(value) => value.serialize(serializer),
            Field::Int(value) | Field::Date(value) | Field::TimeMillis(value) => value.serialize(serializer),
            Field::Long(value) | Field::TimeMicros(value) => value.serialize(serializer),
            Field::TimestampMillis(value) | Field::TimestampMicros(value) => value.serialize(serializer),
            Field::UByte(value) => value.serialize(serializer),
            Field::UShort(value) => value.serialize(serializer),
            Field::UInt(value) => value.serialize(serializer),
            Field::ULong(value) => value.serialize(serializer),
            Field::Float16(value) => value.to_f32().serialize(serializer),
            Field::Float(value) => value.serialize(serializer),
            Field::Double(value) => value.serialize(serializer),
            Field::Str(text) => self.text(text, serializer),
            // Older writers do not mark their strings. Other bytes, such as an image's, are no text.
            Field::Bytes(bytes) => match bytes.as_utf8() {
                Ok(text) => self.text(text, serializer),
                Err(_) => serializer.serialize_unit(),
            },
            Field::Group(row) => serializer.collect_map(
                row.get_column_iter().enumerate().map(|(index, (name, value))| (name, Json(value, parts.field(index)))),
            ),
            Field::ListInternal(list) => serializer.collect_seq(list.elements().iter().map(|item| Json(item, parts))),
            Field::MapInternal(map) => serializer.collect_map(
                map.entries().iter().map(|(key, value)| (Json(key, &JsonParts::None), Json(value, parts))),
            ),
        }
    }
}
