//! Where a document comes from.

use std::{fmt, path::Path, sync::Arc};

/// A file, and a record in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: Arc<Path>,
    /// The line on which the record starts, unless the file has no lines.
    pub line: Option<usize>,
    /// The record's place among those of the file, from 1. [`Corpus::fetch`](super::Corpus::fetch) takes it.
    pub row: Option<usize>,
}

impl Place {
    /// A whole file.
    pub(crate) fn of_file(path: impl Into<Arc<Path>>) -> Place {
        Place { path: path.into(), line: None, row: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_stdin(&self.path) { f.write_str("standard input") } else { self.path.display().fmt(f) }?;
        match (self.line, self.row) {
            (Some(line), Some(row)) if line != row => write!(f, ", row {row}, line {line}"),
            (Some(line), _) => write!(f, ", line {line}"),
            (None, Some(row)) => write!(f, ", row {row}"),
            (None, None) => Ok(()),
        }
    }
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}
