//! Why a game, or a whole file of games, could not be read.

use crate::{
    chess::{Game, SchemeError},
    corpus::{DocumentError, Place},
    text::TextError,
};
use std::path::PathBuf;

/// A game that could not be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("game {number}, line {line}: {reason}")]
#[non_exhaustive]
pub struct BadGame {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The line of its first fault, from 1, or its row in Parquet.
    pub line: usize,
    /// Its file, unless the games come from a stream.
    pub path: Option<PathBuf>,
    /// That fault, such as the move that is illegal and why.
    pub reason: String,
    /// As much of it as was read.
    pub game: Game,
}

/// Why [`Games`](crate::chess::Games) gave no game.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// One game is bad. Those after it are still read.
    #[error(transparent)]
    Game(#[from] Box<BadGame>),
    /// The rest of the file cannot be read.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The file's records cannot be read, or have no field with moves.
    #[error(transparent)]
    Records(DocumentError),
    /// This file of a folder cannot be read.
    #[error("{0}")]
    InFolder(Place, #[source] Box<ReadError>),
    /// The file holds ids, and there is no [tokenizer](crate::chess::Games::decoded_by) for them.
    #[error("it holds token ids, not moves")]
    Ids,
    /// The file holds ids, and the tokenizer has no scheme to read them by.
    #[error(transparent)]
    Scheme(#[from] SchemeError),
}

impl From<DocumentError> for ReadError {
    fn from(error: DocumentError) -> Self {
        match error {
            DocumentError::Text(error) => ReadError::Text(error),
            DocumentError::NeedsIdType => ReadError::Ids,
            error => ReadError::Records(error),
        }
    }
}
