//! Why a template did not render.

use super::ChatError;
use serde::{Deserialize, Serialize};

/// Why a template gave no text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// Whose doing it is.
    pub kind: FailureKind,
    /// What happened, with the line if there is one.
    pub message: String,
}

impl Failure {
    /// A failure of this kind.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Failure { kind, message: message.into() }
    }
}

/// A kind of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FailureKind {
    /// The template does not parse.
    Syntax,
    /// It refuses the conversation on purpose, with `raise_exception`.
    Refusal,
    /// It breaks on the conversation.
    Fault,
    /// It passed a limit on time, memory or output.
    Limit,
}

impl From<Failure> for ChatError {
    fn from(failure: Failure) -> Self {
        ChatError::Template(failure.message)
    }
}
