//! The games of PGN, or of a game per line.

use super::{draft::Draft, lexer::is_blank, parser::Parser};
use crate::{corpus::Text, text::TextError};
use encoding_rs::WINDOWS_1252;

pub(super) struct Movetext<'r> {
    pub lines: Text<'r>,
    pub cursor: Cursor,
    allows_latin1: bool,
}

/// How far reading has come.
#[derive(Clone, Default)]
pub(super) struct Cursor {
    parser: Parser,
    pub line: String,
    number: usize,
    /// How much of `line` is read, unless all of it is.
    read_len: Option<usize>,
}

impl<'r> Movetext<'r> {
    pub fn new(lines: Text<'r>, allows_latin1: bool) -> Self {
        Movetext { lines, cursor: Cursor::default(), allows_latin1 }
    }

    /// The next game, with the line on which it ends.
    pub fn next_draft(&mut self) -> Result<Option<(Draft, usize)>, TextError> {
        let Movetext { lines, cursor, allows_latin1 } = self;
        loop {
            let draft = if let Some(read_len) = cursor.read_len {
                let mut rest = &cursor.line[read_len..];
                let draft = cursor.parser.read(&mut rest, cursor.number);
                cursor.read_len = draft.is_some().then_some(cursor.line.len() - rest.len());
                draft
            } else {
                let follows_blank_line = cursor.line.chars().all(is_blank);
                let Some((number, line)) = lines.next_line() else {
                    return Ok(cursor.parser.end_game().map(|draft| (draft, cursor.number)));
                };
                cursor.number = number;
                let line = line?;
                cursor.parser.invalid_utf8 = match line.text() {
                    Ok(text) => {
                        text.clone_into(&mut cursor.line);
                        None
                    }
                    // PGN's standard encoding is Latin-1. The parser accepts it in the value of a tag.
                    Err(error) if *allows_latin1 => {
                        cursor.line = WINDOWS_1252.decode_without_bom_handling(line.bytes).0.into_owned();
                        Some(error.to_string())
                    }
                    Err(error) => return Err(error),
                };
                if cursor.line.chars().all(is_blank) {
                    continue;
                }
                let mut rest = cursor.line.as_str();
                let draft = cursor.parser.start_line(&mut rest, follows_blank_line);
                cursor.read_len = Some(cursor.line.len() - rest.len());
                draft
            };
            if let Some(draft) = draft {
                return Ok(Some((draft, cursor.number)));
            }
        }
    }
}
