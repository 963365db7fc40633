//! Streams games from PGN, from a game per line, or from records.

mod draft;
mod error;
mod famous;
mod ids;
mod index;
mod lexer;
mod movetext;
mod parser;
mod record;
mod strict;
mod unplayed;

pub use ids::IdReading;
pub use index::GameIndex;
pub(super) use lexer::after_last_boundary;
pub use unplayed::{GameText, Judgement, Respelled};

use super::{Game, Scheme};
use crate::{
    account::{Account, Remark},
    corpus::{
        Contents, Corpus, DocumentError, FileRecords, Files, Found, IdType, Notice, Opener, Place, UnusedFields,
        format_extension,
    },
    text::{Charset, ReadOptions, TextError},
};
use draft::Draft;
pub use error::{BadGame, ReadError};
pub use famous::{famous_games, sample_game};
use ids::Decoder;
use movetext::Movetext;
use record::{TAG_FIELDS, USUAL_FIELDS};
use std::{
    collections::VecDeque,
    io::Read,
    path::{Path, PathBuf},
};

/// The tags that decide where a game starts and how it ends. The others are kept, and change nothing.
const USED_TAGS: [&str; 4] = ["FEN", "SetUp", "Variant", "Result"];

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
    /// What has been said already, so that it is said once.
    reported: Account,
    unused: UnusedFields,
    notices: Vec<Notice>,
    decoder: Option<Decoder>,
    /// The games of the last record that are yet to be given, and its line.
    ready: (VecDeque<Draft>, usize),
    has_several_inputs: bool,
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
        Games::open_all(&[path.to_owned()])
    }
}

#[doc(hidden)]
impl<'r> Games<'r> {
    /// The games of several, one after another.
    pub fn open_all(paths: &[PathBuf]) -> Self {
        Games { has_several_inputs: paths.len() > 1, ..Games::of_files(Corpus::new(paths).excluding("-").files()) }
    }

    fn of_files(files: Files) -> Self {
        let wanted = USUAL_FIELDS.map(String::from).into();
        let further_fields =
            TAG_FIELDS.iter().flat_map(|(_, names)| names.iter().map(|&name| name.to_owned())).collect();
        let opener = Opener { wanted, further_fields, reads_shards: true, ..Opener::default() };
        let (stream, found, file, count, reported, unused, notices, decoder, ready, has_several_inputs) =
            Default::default();
        Games {
            stream,
            files,
            opener,
            found,
            file,
            count,
            reported,
            unused,
            notices,
            decoder,
            ready,
            has_several_inputs,
        }
    }

    /// Reads ids too: a line, a JSON list or a record for each game, or a shard.
    pub fn decoded_by(mut self, reading: impl Into<IdReading>) -> Self {
        let reading = reading.into();
        self.opener.id_type = reading.id_type.or(Some(IdType::fitting(reading.tokenizer.vocab())));
        Games { decoder: Some(Decoder::new(reading)), ..self }
    }

    /// The first game in some ids.
    pub fn first_in_ids(scheme: &Scheme, ids: &[crate::vocab::TokenId], number: usize) -> GameText {
        GameText { draft: ids::games_in_row(scheme, ids, number).swap_remove(0), number, line: number, path: None }
    }

    /// The last game in a text, or one without moves.
    pub(super) fn last_in(text: &str) -> GameText {
        GameText { draft: parser::Parser::games_in(text, 1).pop().unwrap_or_default(), number: 1, line: 1, path: None }
    }

    /// Reads every column of a table, to find the [ratings](GameText::ratings).
    pub fn with_ratings(mut self) -> Self {
        self.opener.reads_all_fields = true;
        self
    }

    /// The next game, before it is played. The error is never [`ReadError::Game`].
    pub fn next_text(&mut self) -> Option<Result<GameText, ReadError>> {
        let found = self.next_draft().inspect_err(|_| self.file = None).transpose()?;
        self.count += 1;
        if let Ok((draft, _)) = &found {
            self.account_for(draft);
        }
        let file = self.found.as_ref();
        Some(match (found, file.filter(|file| file.is_in_folder || self.has_several_inputs)) {
            (Ok((draft, line)), _) => {
                Ok(GameText { draft, number: self.count, line, path: file.map(|file| file.place.path.clone()) })
            }
            (Err(error), Some(file)) => Err(ReadError::InFolder(file.place.clone(), Box::new(error))),
            (Err(error), None) => Err(error),
        })
    }

    /// Reads records, with the moves in this field. Dots reach into objects.
    pub fn field(mut self, field: Option<String>) -> Self {
        self.opener.wanted = field.map_or_else(|| USUAL_FIELDS.map(String::from).into(), |field| vec![field]);
        self
    }

    /// Reads this encoding. Without one, the text is UTF-8, and the value of a tag may be Latin-1, as in PGN's standard.
    pub fn charset(mut self, charset: Option<Charset>) -> Self {
        self.opener.options = ReadOptions::default().charset(charset);
        self
    }

    /// Whether the next game might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        self.ready.0.is_empty()
            && self.file.as_ref().is_none_or(|file| match file {
                GameFile::Movetext(movetext) => movetext.lines.may_block(),
                GameFile::Records(records) => records.may_block(),
            })
    }

    /// What there is to tell since the last call: progress, and what was ignored or respelled.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let progress = Some(self.opener.meter.take()).filter(|&len| len > 0).map(Notice::Progress);
        self.notices.drain(..).chain(progress).collect()
    }

    /// Reports what the reader has passed over, up to the end of `draft`.
    fn account_for(&mut self, draft: &Draft) {
        let is_used = |tag: &str| {
            let ratings = ["WhiteElo", "BlackElo"].iter().filter(|_| self.opener.reads_all_fields);
            USED_TAGS.iter().chain(ratings).any(|used| used.eq_ignore_ascii_case(tag))
        };
        let skipped = [(draft.has_comments, "comments"), (draft.has_variations, "variations")];
        self.unused.add(draft.tags.iter().map(|(name, _)| name.as_str()).filter(|name| !is_used(name)));
        self.unused.add(skipped.into_iter().filter_map(|(is_there, what)| is_there.then_some(what)));
        self.unused.add(draft.separators.iter().map(String::as_str));
        let mut remarks = self.unused.take_remarks();
        if let Some(GameFile::Records(records)) = &mut self.file {
            remarks.extend(std::iter::from_fn(|| records.take_remark()));
        }
        if draft.has_latin1 {
            let file = self.found.as_ref().map_or_else(|| Place::of_file(Path::new("-")), |found| found.place.clone());
            let note =
                format!("{file} has tags that are not UTF-8, which were read as Latin-1; --encoding names another");
            remarks.push(Remark::respelled(note).in_file(file).at_key("tags in Latin-1").notable());
        }
        for remark in remarks.into_iter().map(record::with_bearing) {
            if self.reported.add(remark.clone()) {
                self.notices.push(Notice::Remark(remark));
            }
        }
    }

    /// Opens the next file, or returns false if there is none.
    fn open_next(&mut self) -> Result<bool, ReadError> {
        self.file = None;
        self.count = 0;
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
            // Beside games, a shard is what was made of them.
            self.opener.reads_shards = !found.is_in_folder || self.decoder.is_some();
            (found.place.clone(), self.opener.open(&Found { place: found.place.clone(), is_in_folder })?)
        };
        let has_field = self.opener.wanted.len() == 1;
        match contents {
            Some(Contents::Other(lines)) if !has_field => {
                self.file =
                    Some(GameFile::Movetext(Box::new(Movetext::new(*lines, self.opener.options.charset.is_none()))))
            }
            Some(contents) => self.file = Some(GameFile::Records(contents.into_records(&place))),
            None => self.notices.extend(self.opener.remark_on_skipped(&place).map(Notice::Remark)),
        }
        Ok(true)
    }

    fn next_draft(&mut self) -> Result<Option<(Draft, usize)>, ReadError> {
        loop {
            if let Some(draft) = self.ready.0.pop_front() {
                return Ok(Some((draft, self.ready.1)));
            }
            match &mut self.file {
                Some(GameFile::Movetext(movetext)) => {
                    if let Some(draft) = movetext.next_draft()? {
                        return Ok(Some(draft));
                    }
                }
                Some(GameFile::Records(records)) => match records.next() {
                    Some(Err((_, error @ DocumentError::Text(TextError::Io(_))))) => return Err(error.into()),
                    Some(record) => {
                        let place = record.as_ref().map_or_else(|(place, _)| place, |record| record.place());
                        let line = place.line.or(place.row).unwrap_or_default();
                        let wanted = &self.opener.wanted;
                        let record = record.map_err(|(_, error)| error);
                        let games = record::games_in(record, wanted, self.decoder.as_mut(), line, &mut self.unused)?;
                        self.ready = (games.into(), line);
                        continue;
                    }
                    None => self.ready.0.extend(self.decoder.iter_mut().flat_map(|decoder| decoder.rest(self.ready.1))),
                },
                None => {}
            }
            if self.ready.0.is_empty() && !self.open_next()? {
                return Ok(None);
            }
        }
    }
}

impl Iterator for Games<'_> {
    type Item = Result<Game, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_text()?.and_then(|text| Ok(text.play()?)))
    }
}
