//! Streams games from PGN, from a game per line, or from JSON Lines.

mod draft;
mod lexer;
mod lines;
mod parser;
mod record;

use super::Game;
use crate::text::{Charset, TextError};
use draft::Draft;
use lexer::is_blank;
use lines::GameLines;
use parser::Parser;
use std::io::Read;

/// A game that could not be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("game {number}, line {line}: {reason}")]
#[non_exhaustive]
pub struct BadGame {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The line of its first fault, from 1.
    pub line: usize,
    /// That fault, such as the move that is illegal and why.
    pub reason: String,
    /// As much of it as was read.
    pub game: Game,
}

/// Why [`Games`] gave no game.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// One game is bad. Those after it are still read.
    #[error(transparent)]
    Game(#[from] Box<BadGame>),
    /// The file is something else, as described here.
    #[error("{0}")]
    NotGames(&'static str),
    /// The rest of the file cannot be read.
    #[error(transparent)]
    Text(#[from] TextError),
}

/// The games of a stream, one at a time. The format and the notation are detected.
pub struct Games<'r> {
    unopened: Option<Box<dyn Read + 'r>>,
    /// `None` once the stream has ended or failed.
    lines: Option<GameLines<'r>>,
    charset: Option<Charset>,
    field: Option<String>,
    /// Decided by the first line that is not blank.
    is_json_lines: Option<bool>,
    parser: Parser,
    line: String,
    /// How much of `line` is read, unless all of it is.
    read_len: Option<usize>,
    count: usize,
}

impl<'r> Games<'r> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: impl Read + 'r) -> Self {
        Games {
            unopened: Some(Box::new(source)),
            lines: None,
            charset: None,
            field: None,
            is_json_lines: None,
            parser: Parser::default(),
            line: String::new(),
            read_len: None,
            count: 0,
        }
    }

    /// Reads JSON Lines, with the moves in this field. Dots reach into objects.
    pub fn field(self, field: Option<String>) -> Self {
        Games { is_json_lines: field.is_some().then_some(true), field, ..self }
    }

    /// Reads this encoding, instead of UTF-8 with Latin-1 for whatever is not valid in it.
    pub fn charset(self, charset: Option<Charset>) -> Self {
        Games { charset, ..self }
    }

    /// Whether the next game might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        self.lines.as_ref().is_none_or(GameLines::may_block)
    }

    fn next_draft(&mut self) -> Result<Option<(Draft, usize)>, ReadError> {
        if let Some(source) = self.unopened.take() {
            self.lines = Some(GameLines::open(source, self.charset)?);
        }
        while let Some(lines) = &mut self.lines {
            let draft = if let Some(read_len) = self.read_len {
                let mut rest = &self.line[read_len..];
                let draft = self.parser.read(&mut rest, lines.number);
                self.read_len = draft.is_some().then_some(self.line.len() - rest.len());
                draft
            } else {
                let follows_blank_line = self.line.chars().all(is_blank);
                if !lines.read(&mut self.line)? {
                    let last_line = lines.number - 1;
                    self.lines = None;
                    return Ok(self.parser.end_game().map(|draft| (draft, last_line)));
                }
                if self.line.chars().all(is_blank) {
                    None
                } else if *self.is_json_lines.get_or_insert_with(|| record::is_record(&self.line)) {
                    Some(record::read_record(&self.line, self.field.as_deref(), lines.number))
                } else {
                    let mut rest = self.line.as_str();
                    let draft = self.parser.start_line(&mut rest, follows_blank_line);
                    self.read_len = Some(self.line.len() - rest.len());
                    draft
                }
            };
            if let Some(draft) = draft {
                return Ok(Some((draft, lines.number)));
            }
        }
        Ok(None)
    }
}

impl Iterator for Games<'_> {
    type Item = Result<Game, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.next_draft().inspect_err(|_| self.lines = None).transpose()?;
        self.count += 1;
        Some(found.and_then(|(draft, line)| Ok(draft.finish(self.count, line)?)))
    }
}

/// A few famous games, which between them use every flag of extended notation.
pub fn famous_games() -> Vec<Game> {
    Games::new(&include_bytes!("../../../assets/games/famous.pgn")[..]).flatten().collect()
}
