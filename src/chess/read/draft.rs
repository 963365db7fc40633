//! A game while it is being read.

use super::{
    BadGame,
    lexer::{Lexeme, next_lexeme, unescape},
};
use crate::{
    chess::{Game, Side, game::Player},
    text::{printable, visible_within},
};

const MAX_TAGS: usize = 1_000;
const MAX_TAGS_LEN: usize = 1 << 20;

pub(super) struct Draft {
    player: Player,
    /// The first thing that went wrong, and its line.
    fault: Option<(usize, String)>,
    pub is_tagged: bool,
    tags_len: usize,
    /// Whether the tags are over.
    pub has_movetext: bool,
    /// How many of the two plies under the last move number are taken, once there is a number.
    plies_under_number: Option<usize>,
}

impl Draft {
    pub fn new() -> Draft {
        Draft {
            player: Player::new(),
            fault: None,
            is_tagged: false,
            tags_len: 0,
            has_movetext: false,
            plies_under_number: None,
        }
    }

    pub fn fail(&mut self, line: usize, reason: String) {
        self.fault.get_or_insert_with(|| (line, printable(&reason).replace(['\t', '\n'], " ")));
    }

    /// Whether a tag belongs to the next game. A game may end without moves or a result.
    pub fn is_ended_by_tag(&self, name: &str, follows_blank_line: bool) -> bool {
        self.has_movetext || ((follows_blank_line || name == "Event") && self.player.game.tag(name).is_some())
    }

    /// Bare moves end with their line. Numbered ones may be wrapped, as in PGN.
    pub fn ends_with_line(&self) -> bool {
        !self.is_tagged && self.plies_under_number.is_none()
    }

    /// Whether a line starts a game of its own, because its moves do not fit the numbering so far.
    pub fn is_ended_by_line(&self, mut line: &str) -> bool {
        let Some(taken) = self.plies_under_number.filter(|_| !self.is_tagged) else { return false };
        let lexemes = std::iter::from_fn(|| next_lexeme(&mut line)).take(3);
        let moves = lexemes.take_while(|lexeme| matches!(lexeme, Lexeme::Word(_))).count();
        moves > 0 && taken + moves > 2
    }

    /// Adds a tag, a move number, a move or a result of the main line.
    pub fn add(&mut self, lexeme: Lexeme<'_>, line: usize) {
        let outcome = match lexeme {
            Lexeme::Tag(name, value) => self.add_tag(name, value),
            Lexeme::BrokenTag(text) => {
                self.is_tagged |= !self.has_movetext && text.contains('"');
                Err(format!("`{}` is not a tag like [Name \"value\"]", visible_within(text.as_bytes(), 40)))
            }
            _ => {
                self.end_tags(line);
                self.add_movetext(lexeme)
            }
        };
        outcome.unwrap_or_else(|reason| self.fail(line, reason));
    }

    fn add_tag(&mut self, name: &str, value: &str) -> Result<(), String> {
        self.is_tagged = true;
        self.tags_len += name.len() + value.len();
        if self.player.game.tags.len() == MAX_TAGS || self.tags_len > MAX_TAGS_LEN {
            return Err(format!("it is over the limit of {MAX_TAGS} tags, or {} MiB of them", MAX_TAGS_LEN >> 20));
        }
        self.player.game.tags.push((name.to_owned(), unescape(value)));
        Ok(())
    }

    fn end_tags(&mut self, line: usize) {
        if !std::mem::replace(&mut self.has_movetext, true) {
            self.player.set_up().unwrap_or_else(|reason| self.fail(line, reason));
        }
    }

    fn add_movetext(&mut self, lexeme: Lexeme<'_>) -> Result<(), String> {
        match lexeme {
            Lexeme::Number { side, .. } => self.plies_under_number = Some(usize::from(side == Side::Black)),
            Lexeme::Result(result) => self.player.game.result = Some(result),
            Lexeme::Word(word) => {
                self.plies_under_number = self.plies_under_number.map(|taken| taken + 1);
                self.player.play(word)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(mut self, number: usize, line: usize) -> Result<Game, Box<BadGame>> {
        self.end_tags(line);
        match self.fault {
            None => Ok(self.player.game),
            Some((line, reason)) => Err(Box::new(BadGame { number, line, path: None, reason, game: self.player.game })),
        }
    }
}
