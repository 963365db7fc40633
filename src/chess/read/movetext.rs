//! The games of PGN, or of a game per line.

use super::{draft::Draft, lexer::is_blank, parser::Parser};
use crate::{corpus::Text, text::TextError};

pub(super) struct Movetext<'r> {
    pub lines: Text<'r>,
    parser: Parser,
    line: String,
    number: usize,
    /// How much of `line` is read, unless all of it is.
    read_len: Option<usize>,
}

impl<'r> Movetext<'r> {
    pub fn new(lines: Text<'r>) -> Self {
        Movetext { lines, parser: Parser::default(), line: String::new(), number: 0, read_len: None }
    }

    /// The next game, with the line on which it ends.
    pub fn next_draft(&mut self) -> Result<Option<(Draft, usize)>, TextError> {
        loop {
            let draft = if let Some(read_len) = self.read_len {
                let mut rest = &self.line[read_len..];
                let draft = self.parser.read(&mut rest, self.number);
                self.read_len = draft.is_some().then_some(self.line.len() - rest.len());
                draft
            } else {
                let follows_blank_line = self.line.chars().all(is_blank);
                let Some((number, line)) = self.lines.next_line() else {
                    return Ok(self.parser.end_game().map(|draft| (draft, self.number)));
                };
                self.number = number;
                line?.clone_into(&mut self.line);
                if self.line.chars().all(is_blank) {
                    continue;
                }
                let mut rest = self.line.as_str();
                let draft = self.parser.start_line(&mut rest, follows_blank_line);
                self.read_len = Some(self.line.len() - rest.len());
                draft
            };
            if let Some(draft) = draft {
                return Ok(Some((draft, self.number)));
            }
        }
    }
}
