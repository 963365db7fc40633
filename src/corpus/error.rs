//! Why a document is left out.

use crate::{
    model::EncodeError,
    text::{TextError, counted},
};
use std::io;

const MAX_LISTED_FIELDS: usize = 20;

/// Why a document was left out.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// It could not be read as text.
    #[error(transparent)]
    Text(#[from] TextError),
    /// It is not a record with text in the field, as described here.
    #[error("{0}")]
    Record(String),
    /// It could not be encoded.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// It would have to be held whole, and is too long for that.
    #[error("this tokenizer has no safe place to cut it within {} MiB; divide it into smaller documents", MAX_UNCUT_LEN >> 20)]
    Uncuttable,
    /// The record, or the whole table, lacks the field.
    #[error("there is no field `{field}` (it has: {})", listed(.present))]
    MissingField {
        /// The field that was asked for.
        field: String,
        /// The fields that are there.
        present: Vec<String>,
    },
    /// It is Parquet, and no field was named.
    #[error("it is Parquet, which holds records and not one text")]
    NeedsField {
        /// The field that most likely has the text.
        suggestion: Option<String>,
    },
    /// The file ends before the row.
    #[error("there is no such row; it has {}", counted(*.0, "row"))]
    NoSuchRow(usize),
    /// It is a raw shard, and the type of its ids was not given.
    #[error("a raw shard does not say how many bytes an id takes")]
    NeedsIdType,
    /// It is a conversation, and a tokenizer cannot render any.
    #[error("{tokenizer}: {cause}")]
    NeedsTemplate {
        /// The tokenizer's name.
        tokenizer: String,
        /// Whether it has no template, or no default among several.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl From<io::Error> for DocumentError {
    fn from(error: io::Error) -> Self {
        DocumentError::Text(error.into())
    }
}

fn listed(fields: &[String]) -> String {
    match fields.len() {
        0 => "none".to_owned(),
        1..=MAX_LISTED_FIELDS => fields.join(", "),
        len => format!("{} and {} more", fields[..MAX_LISTED_FIELDS].join(", "), len - MAX_LISTED_FIELDS),
    }
}

/// The most text that is held when a document has no place where it can be cut.
#[doc(hidden)]
pub const MAX_UNCUT_LEN: usize = 128 << 20;
