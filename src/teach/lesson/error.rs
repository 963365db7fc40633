//! Why a lesson could not be opened.

use crate::text::printable;

/// What is wrong with a line, before its number is known.
pub(super) type Attempt<T> = Result<T, String>;

/// Why a lesson cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {}", printable(.problem))]
#[non_exhaustive]
pub struct LessonError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub problem: String,
}

impl LessonError {
    pub(super) fn at<P: Into<String>>(line: usize) -> impl Fn(P) -> LessonError {
        move |problem| LessonError { line, problem: problem.into() }
    }
}

pub(super) fn with_causes(error: impl std::error::Error) -> String {
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
