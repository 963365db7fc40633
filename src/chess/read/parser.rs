//! Finds where games start and end, and follows their main lines. PGN and a game per line share
//! one grammar, so a file never has to be judged as a whole.

use super::{
    draft::Draft,
    lexer::{Lexeme, is_blank, next_lexeme},
};
use crate::{
    chess::{Side, written::Written},
    text::visible_within,
};

const MAX_GAMES_IN_TEXT: usize = 1 << 16;

#[derive(Clone, Default)]
pub(super) struct Parser {
    draft: Option<Draft>,
    /// The line of the `{` that is open.
    comment_line: Option<usize>,
    /// Variations are skipped, so a count is all that their nesting needs.
    depth: usize,
    variation_line: usize,
    follows_blank_line: bool,
    /// A result has ended a game on this line, so words after it are remarks.
    follows_result: bool,
    follows_tagged_game: bool,
    /// A `;` has opened the game that is to come.
    has_delimiter: bool,
    met_comment: bool,
    met_variation: bool,
    /// Why the present line is not UTF-8, if it was read as Latin-1 for the sake of its tags.
    pub invalid_utf8: Option<String>,
}

/// Whether a game goes on in `text`, which is neither a remark nor the start of another.
fn opens_with_move(mut text: &str) -> bool {
    let mut lexemes = std::iter::from_fn(|| next_lexeme(&mut text));
    let first = lexemes.find(|lexeme| !matches!(lexeme, Lexeme::Number { is_first: false, .. }));
    matches!(first, Some(Lexeme::Word(word)) if matches!(Written::parse(word), Some(Written::Move(_) | Written::Castle(_))))
}

impl Parser {
    /// Looks at a new line, and gives the game that ended before it, if one did.
    pub fn start_line(&mut self, line: &mut &str, follows_blank_line: bool) -> Option<Draft> {
        self.follows_blank_line = follows_blank_line;
        self.follows_result = false;
        let text = line.trim_start_matches(is_blank);
        if self.comment_line.is_some() {
            // One missing brace must not swallow the rest of the file.
            return (follows_blank_line && text.starts_with("[Event \"")).then(|| self.end_game())?;
        }
        if text.starts_with('%') {
            *line = "";
        }
        (self.depth == 0 && self.draft.as_ref()?.is_ended_by_line(line)).then(|| self.end_game())?
    }

    /// Reads on in a line until a game ends. `None` means that the line is used up.
    pub fn read(&mut self, rest: &mut &str, line: usize) -> Option<Draft> {
        loop {
            if self.comment_line.is_some() {
                let Some((_, after)) = rest.split_once('}') else { break };
                *rest = after;
                self.comment_line = None;
            }
            let before = *rest;
            let Some(lexeme) = next_lexeme(rest) else { break };
            if self.starts_next_game(&lexeme) {
                *rest = before;
                return self.end_game();
            }
            let is_in_pgn = self.draft.as_ref().map_or(self.follows_tagged_game, |draft| draft.is_tagged);
            match lexeme {
                Lexeme::OpenComment => {
                    self.comment_line = Some(line);
                    self.met_comment = true;
                }
                Lexeme::OpenVariation => {
                    self.variation_line = if self.depth == 0 { line } else { self.variation_line };
                    self.depth += 1;
                    self.met_variation = true;
                }
                Lexeme::CloseVariation => self.depth = self.depth.saturating_sub(1),
                Lexeme::Delimiter if is_in_pgn || self.depth > 0 => *rest = "",
                Lexeme::Delimiter => self.has_delimiter = true,
                Lexeme::Boundary if self.draft.is_some() => return self.end_game(),
                Lexeme::Boundary => self.follows_result = false,
                _ if self.depth > 0 => {}
                Lexeme::Word(_) | Lexeme::Number { is_first: false, .. }
                    if self.draft.is_none() && self.follows_result => {}
                // Some programs write the result twice.
                Lexeme::Result(_) if self.draft.is_none() && (is_in_pgn || self.follows_result) => {}
                _ => {
                    let is_result = matches!(lexeme, Lexeme::Result(_));
                    let draft = self.draft.get_or_insert_with(Draft::new);
                    if std::mem::take(&mut self.has_delimiter) {
                        draft.add(Lexeme::Delimiter, ";", line);
                    }
                    let source = &before[..before.len() - rest.len()];
                    match self.invalid_utf8.as_ref().filter(|_| !source.is_ascii()) {
                        Some(_) if matches!(lexeme, Lexeme::Tag(..)) => draft.has_latin1 = true,
                        Some(why) => draft.fail(line, format!("{why}, outside a tag; --encoding names another")),
                        None => {}
                    }
                    draft.add(lexeme, source, line);
                    if is_result {
                        draft.after_result = opens_with_move(rest).then(|| visible_within(rest.trim().as_bytes(), 24));
                        self.follows_result = true;
                        return self.end_game();
                    }
                }
            }
        }
        *rest = "";
        self.draft.as_ref()?.ends_with_line().then(|| self.end_game())?
    }

    fn starts_next_game(&self, lexeme: &Lexeme<'_>) -> bool {
        match (lexeme, &self.draft) {
            (Lexeme::Tag(name, _), Some(draft)) => {
                self.depth > 0 || draft.is_ended_by_tag(name, self.follows_blank_line)
            }
            (Lexeme::Tag(..), None) => self.depth > 0,
            (Lexeme::BrokenTag(text), Some(draft)) => {
                draft.has_movetext() && self.follows_blank_line && text.contains('"')
            }
            (Lexeme::Delimiter | Lexeme::Number { is_first: true, side: Side::White }, Some(draft)) => {
                !draft.is_tagged && self.depth == 0
            }
            _ => false,
        }
    }

    pub fn games_in(text: &str, line: usize) -> Vec<Draft> {
        let mut parser = Parser::default();
        let mut games = Vec::new();
        let mut follows_blank_line = false;
        for mut rest in text.lines() {
            let is_empty = rest.trim().is_empty();
            games.extend(parser.start_line(&mut rest, std::mem::replace(&mut follows_blank_line, is_empty)));
            games.extend(std::iter::from_fn(|| parser.read(&mut rest, line)).take(MAX_GAMES_IN_TEXT - games.len()));
            if games.len() >= MAX_GAMES_IN_TEXT - 1 {
                return vec![Draft::failed(line, "the record holds too many games".to_owned())];
            }
        }
        games.extend(parser.end_game());
        games
    }

    /// Ends the game that is being read, if there is one.
    pub fn end_game(&mut self) -> Option<Draft> {
        let open_variation = (std::mem::take(&mut self.depth) > 0).then_some((self.variation_line, "variation"));
        if let Some((line, what)) = self.comment_line.take().map(|line| (line, "comment")).or(open_variation) {
            self.draft.get_or_insert_with(Draft::new).fail(line, format!("a {what} is never closed"));
        }
        let mut draft = self.draft.take()?;
        self.follows_tagged_game = draft.is_tagged;
        draft.has_comments = std::mem::take(&mut self.met_comment);
        draft.has_variations = std::mem::take(&mut self.met_variation);
        Some(draft)
    }
}
