//! Streams games from PGN, from a game per line, or from records.

mod draft;
mod lexer;
mod movetext;
mod parser;
mod record;

use super::Game;
use crate::{
    corpus::{
        Contents, Corpus, DocumentError, FileRecords, Files, Found, Notice, Opener, Place, Text, format_extension,
    },
    text::{Charset, ReadOptions, TextError},
};
use draft::Draft;
use movetext::Movetext;
use record::USUAL_FIELDS;
use std::{
    io::Read,
    path::{Path, PathBuf},
};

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
    /// The file's records cannot be read, or have no field with moves.
    #[error(transparent)]
    Records(DocumentError),
    /// This file of a folder cannot be read.
    #[error("{0}")]
    InFolder(Place, #[source] Box<ReadError>),
}

impl From<DocumentError> for ReadError {
    fn from(error: DocumentError) -> Self {
        if let DocumentError::Text(error) = error { ReadError::Text(error) } else { ReadError::Records(error) }
    }
}

/// The games of a stream, a file or a folder, one at a time. The format and the notation are detected.
pub struct Games<'r> {
    stream: Option<Box<dyn Read + 'r>>,
    files: Files,
    opener: Opener,
    /// The file that is being read, or was last.
    found: Option<Found>,
    file: Option<GameFile<'r>>,
    /// The games so far in that file.
    count: usize,
    met_latin1: bool,
    notices: Vec<Notice>,
}

enum GameFile<'r> {
    Movetext(Box<Movetext<'r>>),
    Records(FileRecords<'r>),
}

impl<'r> Games<'r> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: impl Read + 'r) -> Self {
        Games { stream: Some(Box::new(source)), ..Games::of_files(Box::new(std::iter::empty())) }
    }

    /// The games of a file, or of the PGN and the records in a folder. The path `-` is standard input.
    pub fn open(path: &Path) -> Self {
        Games::of_files(Corpus::new([path]).excluding("-").files())
    }

    fn of_files(files: Files) -> Self {
        let opener = Opener { wanted: USUAL_FIELDS.map(String::from).into(), allows_latin1: true, ..Opener::default() };
        Games { stream: None, files, opener, found: None, file: None, count: 0, met_latin1: false, notices: Vec::new() }
    }

    /// Reads records, with the moves in this field. Dots reach into objects.
    pub fn field(mut self, field: Option<String>) -> Self {
        self.opener.wanted = field.map_or_else(|| USUAL_FIELDS.map(String::from).into(), |field| vec![field]);
        self
    }

    /// Reads this encoding, instead of UTF-8 with Latin-1 for whatever is not valid in it.
    pub fn charset(mut self, charset: Option<Charset>) -> Self {
        (self.opener.options, self.opener.allows_latin1) = (ReadOptions::default().charset(charset), charset.is_none());
        self
    }

    /// Whether the next game might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        self.text().is_none_or(Text::may_block)
    }

    /// What there is to tell since the last call: progress, Latin-1, and files that were passed over.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.look_for_latin1();
        let progress = Some(self.opener.meter.take()).filter(|&len| len > 0).map(Notice::Progress);
        self.notices.drain(..).chain(progress).collect()
    }

    fn look_for_latin1(&mut self) {
        if !self.met_latin1 && self.text().is_some_and(Text::met_latin1) {
            self.met_latin1 = true;
            let place = self.found.as_ref().map_or_else(|| Place::of_file(Path::new("-")), |found| found.place.clone());
            self.notices.push(Notice::Latin1(place));
        }
    }

    fn text(&self) -> Option<&Text<'r>> {
        match self.file.as_ref()? {
            GameFile::Movetext(movetext) => Some(&movetext.lines),
            GameFile::Records(records) => records.text(),
        }
    }

    /// Opens the next file, or returns false if there is none.
    fn open_next(&mut self) -> Result<bool, ReadError> {
        self.look_for_latin1();
        (self.file, self.count) = (None, 0);
        let (place, contents) = if let Some(stream) = self.stream.take() {
            let place = Place::of_file(Path::new("-"));
            let contents = self.opener.open_stream(&place, stream)?;
            (place, Some(contents))
        } else {
            self.found = None;
            let Some(found) = self.files.next() else { return Ok(false) };
            let found =
                self.found.insert(found.map_err(|(place, error)| ReadError::InFolder(place, Box::new(error.into())))?);
            let is_in_folder = found.is_in_folder && format_extension(&found.place.path) != "pgn";
            (found.place.clone(), self.opener.open(&Found { place: found.place.clone(), is_in_folder })?)
        };
        let has_field = self.opener.wanted.len() == 1;
        match contents {
            Some(Contents::Other(lines)) if !has_field => {
                self.file = Some(GameFile::Movetext(Box::new(Movetext::new(*lines))))
            }
            Some(contents) => self.file = Some(GameFile::Records(contents.into_records(&place))),
            None => self.notices.push(Notice::PassedOver(place)),
        }
        Ok(true)
    }

    fn next_draft(&mut self) -> Result<Option<(Draft, usize)>, ReadError> {
        loop {
            let draft = match &mut self.file {
                Some(GameFile::Movetext(movetext)) => movetext.next_draft()?,
                Some(GameFile::Records(records)) => match records.next() {
                    Some(Err((_, error @ DocumentError::Text(TextError::Io(_))))) => return Err(error.into()),
                    Some(record) => {
                        let place = record.as_ref().map_or_else(|(place, _)| place, |record| record.place());
                        let line = place.line.or(place.row).unwrap_or_default();
                        let moves = record
                            .map_err(|(_, error)| error)
                            .and_then(|record| record::moves_of(&record, &self.opener.wanted));
                        Some((record::draft_of(moves, line), line))
                    }
                    None => None,
                },
                None => None,
            };
            if draft.is_some() || !self.open_next()? {
                return Ok(draft);
            }
        }
    }
}

impl Iterator for Games<'_> {
    type Item = Result<Game, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.next_draft().inspect_err(|_| self.file = None).transpose()?;
        self.count += 1;
        let file = self.found.as_ref();
        Some(match (found, file.filter(|file| file.is_in_folder)) {
            (Ok((draft, line)), _) => draft.finish(self.count, line).map_err(|mut bad| {
                bad.path = file.map(|file| file.place.path.to_path_buf());
                bad.into()
            }),
            (Err(error), Some(file)) => Err(ReadError::InFolder(file.place.clone(), Box::new(error))),
            (Err(error), None) => Err(error),
        })
    }
}

/// A few famous games, which between them use every flag of extended notation.
pub fn famous_games() -> Vec<Game> {
    Games::new(&include_bytes!("../../../assets/games/famous.pgn")[..]).flatten().collect()
}
