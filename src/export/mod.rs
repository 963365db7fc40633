//! Writes a tokenizer in another format, but only where it would keep its ids.

mod components;
mod rank_file;
mod tokenizer_json;
mod verify;
mod vocab_json;

use crate::{Tokenizer, model::LookupUnit};
use std::path::Path;

/// A format that a tokenizer can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// Hugging Face's `tokenizer.json`.
    TokenizerJson,
    /// A flat `vocab.json`.
    VocabJson,
    /// A tiktoken rank file.
    Ranks,
}

impl ExportFormat {
    /// The format that a file's name asks for: `vocab.json`, any other `.json`, or `.tiktoken`.
    pub fn of_path(path: &Path) -> Result<Self, ExportError> {
        match path.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase).as_deref() {
            Some("json") if path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("vocab")) => {
                Ok(ExportFormat::VocabJson)
            }
            Some("json") => Ok(ExportFormat::TokenizerJson),
            Some("tiktoken") => Ok(ExportFormat::Ranks),
            _ => Err(ExportError::UnknownFormat),
        }
    }

    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            ExportFormat::TokenizerJson => "tokenizer.json",
            ExportFormat::VocabJson => "vocab.json",
            ExportFormat::Ranks => "a rank file",
        }
    }
}

/// Why a tokenizer was not written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExportError {
    /// The file's name does not pick a format.
    #[error(
        "the name must be vocab.json, or end in .json (for tokenizer.json), .tiktoken (for ranks) or / (for a folder)"
    )]
    UnknownFormat,
    /// The format cannot express something that affects the ids.
    #[error("{} cannot keep the same ids: {reason}", .format.name())]
    WouldChangeIds {
        /// The format asked for.
        format: ExportFormat,
        /// What it cannot express.
        reason: String,
    },
}

/// The contents of an exported file.
#[derive(Clone, Debug)]
pub struct Exported {
    /// What to write.
    pub contents: String,
    /// Notes on what the user must supply when opening the file.
    pub notes: Vec<String>,
}

/// A result whose error is the reason for refusing the export.
type Attempt<T> = Result<T, String>;

/// An export that has not been verified yet, with the options that are needed to open it.
#[derive(Default)]
struct Draft {
    contents: String,
    notes: Vec<String>,
    pattern: Option<String>,
    lookup: Option<LookupUnit>,
}

/// Converts `tokenizer` to another format, and reopens the result to verify that it gives the same ids.
pub fn export(tokenizer: &Tokenizer, format: ExportFormat) -> Result<Exported, ExportError> {
    let draft = match format {
        _ if !tokenizer.model.steering().is_empty() => Err("it cannot hold a ban or seeded dropout".to_owned()),
        ExportFormat::TokenizerJson => {
            tokenizer_json::write(tokenizer).map(|contents| Draft { contents, ..Draft::default() })
        }
        ExportFormat::VocabJson => vocab_json::write(tokenizer),
        ExportFormat::Ranks => rank_file::write(tokenizer),
    };
    match draft.and_then(|draft| verify::reopen_and_compare(tokenizer, &draft, format).map(|()| draft)) {
        Ok(Draft { contents, mut notes, .. }) => {
            let lost = tokenizer.about.stored_length.describe().filter(|_| format != ExportFormat::TokenizerJson);
            notes.extend(lost.map(|(_, setting)| format!("{} cannot store the {setting}", format.name())));
            Ok(Exported { contents, notes })
        }
        Err(reason) => Err(ExportError::WouldChangeIds { format, reason }),
    }
}

fn pretty(json: &impl serde::Serialize) -> Attempt<String> {
    serde_json::to_string_pretty(json).map(|text| text + "\n").map_err(|error| error.to_string())
}
