//! A game while it is being read. Its moves are played later, on any thread.

use super::lexer::{Lexeme, is_blank, may_be_square, next_lexeme, unescape};
use crate::{
    chess::{MAX_PLIES, Side, Transcript, game::MAX_KEPT_WORD_LEN, speller::Speller},
    text::{floor_char, grouped, printable, visible_within},
    vocab::TokenId,
};
use std::{collections::BTreeSet, sync::Arc};

const MAX_TAGS: usize = 1_000;
const MAX_TAGS_LEN: usize = 1 << 20;
/// Past this, only the moves of a game are kept.
const MAX_WRITTEN_LEN: usize = 1 << 20;

/// What is known of a game that a model wrote.
#[derive(Clone, Debug)]
pub(super) struct Decoded {
    /// Whether the tokenizer is one for UCI.
    pub is_uci: bool,
    /// The text after the last move, which the reader may have passed over.
    pub tail: String,
    /// What to say of its first id that names no token.
    pub stray_id: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub tags: Vec<(String, String)>,
    /// The main line as it is written, without comments and variations.
    pub written: Transcript,
    /// The line of each of its moves.
    pub lines: Vec<usize>,
    pub result: Option<&'static str>,
    /// The start of any moves that follow the result on its line.
    pub after_result: Option<String>,
    /// The first thing that is wrong outside the moves: the moves before it, its line, and why.
    pub failure: Option<(usize, usize, String)>,
    /// The ids that it was decoded from.
    pub ids: Option<Vec<TokenId>>,
    /// Set if it was decoded, also where the ids held several games.
    pub decoded: Option<Decoded>,
    /// Set if its ids are yet to be read, which takes the board.
    pub speller: Option<Arc<Speller>>,
    /// The special tokens among its ids that were passed over.
    pub separators: BTreeSet<String>,
    pub is_tagged: bool,
    /// Whether it had comments or variations, which are skipped.
    pub has_comments: bool,
    pub has_variations: bool,
    /// Whether the value of a tag was read as Latin-1.
    pub has_latin1: bool,
    tags_len: usize,
    /// The line on which the tags are over.
    pub movetext_line: Option<usize>,
    /// How many of the two plies under the last move number are taken, once there is a number.
    plies_under_number: Option<usize>,
    last_line: usize,
}

impl Draft {
    pub fn new() -> Draft {
        Draft::default()
    }

    pub fn spelled(speller: Arc<Speller>) -> Draft {
        Draft { speller: Some(speller), ..Draft::new() }
    }

    pub fn failed(line: usize, reason: String) -> Draft {
        let mut draft = Draft::new();
        draft.fail(line, reason);
        draft
    }

    pub fn fail(&mut self, line: usize, reason: String) {
        self.failure.get_or_insert_with(|| (self.lines.len(), line, printable(&reason).replace(['\t', '\n'], " ")));
    }

    pub fn has_movetext(&self) -> bool {
        self.movetext_line.is_some()
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Whether a tag belongs to the next game. A game may end without moves or a result.
    pub fn is_ended_by_tag(&self, name: &str, follows_blank_line: bool) -> bool {
        self.has_movetext() || ((follows_blank_line || name == "Event") && self.tag(name).is_some())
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

    /// Adds a tag, a move number, a move or a result of the main line. `source` is the text that it ends.
    pub fn add(&mut self, lexeme: Lexeme<'_>, source: &str, line: usize) {
        let outcome = match lexeme {
            Lexeme::Tag(name, value) => self.add_tag(name, value),
            Lexeme::BrokenTag(text) => {
                self.is_tagged |= !self.has_movetext() && text.contains('"');
                Err(format!("`{}` is not a tag like [Name \"value\"]", visible_within(text.as_bytes(), 40)))
            }
            _ => self.add_movetext(lexeme, source, line),
        };
        outcome.unwrap_or_else(|reason| self.fail(line, reason));
    }

    fn add_tag(&mut self, name: &str, value: &str) -> Result<(), String> {
        self.is_tagged = true;
        self.tags_len += name.len() + value.len();
        if self.tags.len() == MAX_TAGS || self.tags_len > MAX_TAGS_LEN {
            return Err(format!("it is over the limit of {MAX_TAGS} tags, or {} MiB of them", MAX_TAGS_LEN >> 20));
        }
        self.tags.push((name.to_owned(), unescape(value)));
        Ok(())
    }

    fn add_movetext(&mut self, lexeme: Lexeme<'_>, source: &str, line: usize) -> Result<(), String> {
        self.movetext_line.get_or_insert(line);
        let word = if let Lexeme::Word(word) = lexeme { word } else { "" };
        // The lexer cannot tell whether an `N` at the end of a line marks a novelty. What follows it does.
        let last = self.lines.len().checked_sub(1).and_then(|last| self.written.move_text(last));
        if last == Some("N") && !may_be_square(word) {
            self.written.moves.pop();
            self.lines.pop();
        }
        match lexeme {
            Lexeme::Number { side, .. } => self.plies_under_number = Some(usize::from(side == Side::Black)),
            Lexeme::Result(result) => self.result = Some(result),
            Lexeme::Word(_) if self.lines.len() >= MAX_PLIES => {
                return Err(format!("it has more than the limit of {} plies", grouped(MAX_PLIES)));
            }
            Lexeme::Word("N") => {}
            Lexeme::Word(_) => self.plies_under_number = self.plies_under_number.map(|taken| taken + 1),
            _ => {}
        }

        let Transcript { text, moves } = &mut self.written;
        let lead = &source[..source.len() - word.len()];
        let lead = if text.is_empty() || text.ends_with(' ') { lead.trim_start_matches(is_blank) } else { lead };
        let is_wrapped = std::mem::replace(&mut self.last_line, line) != line && !lead.starts_with(' ');
        let is_kept = lead.len() <= MAX_KEPT_WORD_LEN && text.len() < MAX_WRITTEN_LEN;
        if (is_wrapped || !is_kept) && !text.is_empty() && !text.ends_with(' ') {
            text.push(' ');
        }
        text.push_str(if is_kept { lead } else { "" });
        if matches!(lexeme, Lexeme::Word(_)) {
            let start = text.len();
            text.push_str(&word[..floor_char(word, MAX_KEPT_WORD_LEN)]);
            moves.push(start..text.len());
            self.lines.push(line);
        }
        Ok(())
    }
}
