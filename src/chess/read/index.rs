//! Goes back to games that have been read before, without reading all that come before them.

use super::{GameFile, GameText, Games, error::ReadError, movetext::Cursor};
use crate::{
    corpus::{LineIndex, Stamp, Text},
    text::Lines,
};
use std::{
    collections::BTreeMap,
    io::Read,
    sync::{Mutex, MutexGuard, PoisonError},
};

const GAMES_PER_BOOKMARK: usize = if cfg!(test) { 3 } else { 1024 };
/// A bookmark keeps its line, so none is put in a longer one.
const MAX_BOOKMARKED_LINE_LEN: usize = 64 << 10;

/// The places from which one file of games can be read on. It fills as the file is read.
///
/// Only plain PGN, and a game or a record on each line, can be entered. Anything else is read from its start.
#[derive(Default)]
pub struct GameIndex(Mutex<Marks>);

#[derive(Default)]
struct Marks {
    /// The state of the file that they are for.
    stamp: Option<Stamp>,
    lines: LineIndex,
    /// By the number of games before them.
    bookmarks: BTreeMap<usize, Bookmark>,
}

struct Bookmark {
    next_line: usize,
    cursor: Option<Cursor>,
}

impl GameIndex {
    /// The games from place `first` on, counted from 0. `games` must be unread, and always of the same file.
    pub fn read_from<'a>(
        &'a self,
        games: &'a mut Games<'_>,
        first: usize,
    ) -> impl Iterator<Item = Result<GameText, ReadError>> + 'a {
        let (passed, failure) = self.enter(games, first).map_or_else(|error| (0, Some(error)), |passed| (passed, None));
        let texts = std::iter::from_fn(move || {
            let text = games.next_text()?;
            if let Some(bookmark) = games.count.is_multiple_of(GAMES_PER_BOOKMARK).then(|| games.bookmark()).flatten() {
                self.marks().bookmarks.insert(games.count, bookmark);
            }
            Some(text)
        });
        failure.map(Err).into_iter().chain(texts.skip(first - passed))
    }

    /// Moves to the last bookmark before `first`, and counts the games passed.
    fn enter(&self, games: &mut Games<'_>, first: usize) -> Result<usize, ReadError> {
        let marks = &mut *self.marks();
        games.open_next()?;
        let (Some(found), Some(file)) = (&games.found, &mut games.file) else { return Ok(0) };
        let stamp = Some(Stamp::of([&found.place.path]));
        if marks.stamp != stamp {
            *marks = Marks { stamp, ..Marks::default() };
        }
        let Marks { lines, bookmarks, .. } = marks;
        let Some((&count, bookmark)) = bookmarks.range(..=first).next_back() else { return Ok(0) };
        let Some((text, cursor)) = file.lines_and_cursor() else { return Ok(0) };
        let source = lines.open_at(&found.place.path, bookmark.next_line).map_err(crate::text::TextError::from)?;
        *text = Lines::new(Box::new(source) as Box<dyn Read>, games.opener.options).numbered_from(bookmark.next_line);
        cursor.into_iter().zip(bookmark.cursor.clone()).for_each(|(cursor, marked)| *cursor = marked);
        games.count = count;
        Ok(count)
    }

    fn marks(&self) -> MutexGuard<'_, Marks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'r> GameFile<'r> {
    fn lines_and_cursor(&mut self) -> Option<(&mut Text<'r>, Option<&mut Cursor>)> {
        match self {
            GameFile::Movetext(movetext) => Some((&mut movetext.lines, Some(&mut movetext.cursor))),
            GameFile::Records(records) => Some((records.lines_mut()?, None)),
        }
    }
}

impl Games<'_> {
    fn bookmark(&mut self) -> Option<Bookmark> {
        let found = self.found.as_ref().filter(|found| !found.is_in_folder && !self.has_several_inputs)?;
        let (text, cursor) = self.file.as_mut()?.lines_and_cursor()?;
        // At the end of the file, the last line may have no line end to count.
        let can_enter = self.ready.0.is_empty()
            && !text.rest().is_empty()
            && cursor.as_ref().is_none_or(|cursor| cursor.line.len() <= MAX_BOOKMARKED_LINE_LEN)
            && LineIndex::suits(&found.place.path, self.opener.options);
        can_enter.then(|| Bookmark { next_line: text.number(), cursor: cursor.cloned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_entered_gives_the_games_that_reading_from_its_start_does() {
        let pgn = b"[White \"R\xE9ti\"]\r\n\r\n1. e4 {a\r\nb} e5 *\r\n\r\n[White \"B\"]\r\n1. d4 d4\r\n\r\n";
        let files: [(&str, &[u8]); 4] = [
            ("a.pgn", pgn),
            ("b.txt", b";1.e4 e5;1.d4 d5 2.c4\n\ne2e4 e7e4\ra2a3\n"),
            ("c.jsonl", b"{\"moves\": \"e4 e5\"}\r\n\n{\"moves\": 3}\n"),
            ("d.txt", b"1 37 39 2 1 29 31 2\n1 37 37 2\n"),
        ];
        let folder = tempfile::tempdir().unwrap();
        let tokenizer = crate::load::open("chess-squares").unwrap();
        for (name, bytes) in files {
            let path = folder.path().join(name);
            let index = GameIndex::default();
            std::fs::write(&path, bytes.repeat(9).trim_ascii_end()).unwrap();
            let from = |first| {
                let mut games = Games::open(&path).decoded_by(tokenizer.clone());
                Vec::from_iter(index.read_from(&mut games, first).map(|text| text.unwrap().play()))
            };
            let all = from(0);
            assert!(index.marks().bookmarks.len() >= 4, "{name}");
            (0..=all.len()).rev().for_each(|first| assert_eq!(from(first), all[first..], "{name} from {first}"));
        }
    }
}
