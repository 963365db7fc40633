//! Why a model's files were not changed.

use crate::{export::ExportError, load::LoadError, text::Sentence, weights::WeightsError};
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum FixError {
    /// The reason has no full stop.
    #[error("{0:#}")]
    Refused(Sentence),
    #[error("cannot {action} {path}")]
    Io { action: &'static str, path: String, source: io::Error },
    #[error("the weights cannot be resized")]
    Weights(#[from] WeightsError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error("the result would not open")]
    Reopen(#[source] Box<LoadError>),
}

pub(super) type Result<T> = std::result::Result<T, FixError>;

impl FixError {
    pub(super) fn io(action: &'static str, path: &std::path::Path) -> impl FnOnce(io::Error) -> FixError {
        let path = crate::text::printable(&path.to_string_lossy()).to_string();
        move |source| FixError::Io { action, path, source }
    }

    pub(super) fn with_causes(&self) -> String {
        let causes = std::iter::successors(Some(self as &dyn std::error::Error), |error| error.source());
        Vec::from_iter(causes.map(ToString::to_string)).join(": ")
    }
}

pub(super) fn refuse<T>(reason: impl AsRef<str>) -> Result<T> {
    Err(FixError::Refused(Sentence(reason.as_ref().to_owned()).printable()))
}
