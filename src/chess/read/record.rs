//! A game in a field of a record.

use super::{draft::Draft, parser::Parser};
use crate::corpus::{DocumentError, Record};

/// Where data sets keep their moves, in the order that they are tried.
pub(super) const USUAL_FIELDS: [&str; 8] = ["text", "moves", "pgn", "movetext", "transcript", "game", "san", "uci"];

/// The text of the first of `wanted` that is a string or a list of them.
pub(super) fn moves_of(record: &Record, wanted: &[String]) -> Result<String, DocumentError> {
    let fields = record.fields()?;
    let moves_in = |name: &String| {
        let json = fields.get(name)?;
        let listed = || serde_json::from_str::<Vec<String>>(json).map(|moves| moves.join(" "));
        serde_json::from_str(json).or_else(|_| listed()).ok()
    };
    // Asking again gives the message that other commands give.
    wanted.iter().find_map(moves_in).map_or_else(|| fields.text(wanted.first().map_or("text", String::as_str)), Ok)
}

/// Every record gives exactly one game, so that output stays in step with input.
pub(super) fn draft_of(moves: Result<String, DocumentError>, line: usize) -> Draft {
    moves.map_err(|error| error.to_string()).and_then(|moves| only_game(&moves, line)).unwrap_or_else(|reason| {
        let mut draft = Draft::new();
        draft.fail(line, reason);
        draft
    })
}

fn only_game(text: &str, line: usize) -> Result<Draft, String> {
    let (mut parser, mut game, mut follows_blank_line) = (Parser::default(), None, false);
    let mut keep = |draft: Option<Draft>| match draft.and_then(|draft| game.replace(draft)) {
        Some(_) => Err("the record holds more than one game".to_owned()),
        None => Ok(()),
    };
    for mut rest in text.lines() {
        let is_empty = rest.trim().is_empty();
        keep(parser.start_line(&mut rest, std::mem::replace(&mut follows_blank_line, is_empty)))?;
        while let Some(draft) = parser.read(&mut rest, line) {
            keep(Some(draft))?;
        }
    }
    keep(parser.end_game())?;
    Ok(game.unwrap_or_else(Draft::new))
}
