//! Why a tokenizer did not open.

use crate::{
    model::EncodeError,
    pipeline::{PatternError, VariantError},
    text::{TextError, counted},
    vocab::VocabError,
};
use std::io;

/// The largest tokenizer file, or GGUF header, that is read.
pub const MAX_FILE_LEN: u64 = 256 << 20;

pub(super) type Result<T, E = Problem> = std::result::Result<T, E>;

/// A tokenizer that did not open. Its [source](std::error::Error::source) says why.
#[derive(Debug, thiserror::Error)]
#[error("cannot open the tokenizer `{name}`")]
#[non_exhaustive]
pub struct LoadError {
    /// The name that was given.
    pub name: String,
    /// What went wrong.
    #[source]
    pub problem: Problem,
}

/// What went wrong in opening a tokenizer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The name looks like a misspelling of this built-in.
    #[error("there is no such built-in or file; did you mean `{0}`?")]
    Misspelled(&'static str),
    /// The folder has no tokenizer file. The string lists the expected formats.
    #[error("the folder has no tokenizer; expected {0}")]
    EmptyFolder(String),
    /// The file is not a tokenizer. The string says what it is.
    #[error("{0}")]
    NotATokenizer(String),
    /// The file has a known format but is invalid. The string says how.
    #[error("{0}")]
    Damaged(String),
    /// The file uses this feature, for which mergewalk cannot guarantee the right ids.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The file does not say how to split text, for the reason given here.
    #[error("{0}; give the split pattern with --pattern ({names}, or a regex)", names = crate::pipeline::PATTERN_NAMES.join(", "))]
    NeedsPattern(String),
    /// The file is larger than [`MAX_FILE_LEN`].
    #[error("it is larger than the limit of {} MiB for a tokenizer", MAX_FILE_LEN >> 20)]
    TooLarge,
    /// The vocabulary cannot be used.
    #[error(transparent)]
    Vocab(#[from] VocabError),
    /// The vocabulary has faults, and the loader is strict.
    #[error("its vocabulary has {}, which --strict refuses; the first: {first}", counted(*.count, "fault"))]
    #[non_exhaustive]
    Faults {
        /// The first of them.
        first: VocabError,
        /// How many there are.
        count: usize,
    },
    /// A pattern cannot be used.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The model could not be fetched from the hub. The string says why.
    #[error("{0}")]
    Hub(String),
    /// The problem is in a different file from the one that was named.
    #[error("in {file}")]
    #[non_exhaustive]
    Within {
        /// That file.
        file: String,
        /// Its problem.
        #[source]
        problem: Box<Problem>,
    },
}

impl Problem {
    pub(super) fn within(self, file: &str) -> Problem {
        Problem::Within { file: file.to_owned(), problem: Box::new(self) }
    }

    /// The whole chain of causes on one line.
    pub(super) fn with_causes(&self) -> String {
        match self {
            Problem::Within { problem, .. } => format!("{self}: {}", problem.with_causes()),
            _ => self.to_string(),
        }
    }

    pub(super) fn damaged(how: impl ToString) -> Problem {
        Problem::Damaged(how.to_string())
    }

    pub(super) fn in_json(error: serde_json::Error) -> Problem {
        Problem::Damaged(match error.classify() {
            serde_json::error::Category::Eof => {
                format!("the JSON is cut short at line {}; download the file again", error.line())
            }
            serde_json::error::Category::Syntax => format!("invalid JSON: {error}"),
            _ => error.to_string(),
        })
    }
}

impl From<TextError> for Problem {
    fn from(error: TextError) -> Self {
        Problem::damaged(error)
    }
}

impl From<EncodeError> for Problem {
    fn from(error: EncodeError) -> Self {
        Problem::damaged(error)
    }
}

impl From<VariantError> for Problem {
    fn from(error: VariantError) -> Self {
        match error {
            VariantError::Pattern(error) => error.into(),
            VariantError::Token(error) => error.into(),
            other => Problem::damaged(other),
        }
    }
}
