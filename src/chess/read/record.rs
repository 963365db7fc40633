//! A game in a field of a JSON Lines record.

use super::{draft::Draft, lexer::is_blank, parser::Parser};
use crate::corpus::{Fields, parse_record, text_of_record, value_of};

/// Where data sets keep their moves, in the order that they are tried.
const USUAL_FIELDS: [&str; 8] = ["text", "moves", "pgn", "movetext", "transcript", "game", "san", "uci"];

/// Whether a line opens with `{"key":`. A PGN comment opens with a brace too.
pub(super) fn is_record(line: &str) -> bool {
    let key = line.trim_start_matches(is_blank).strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix('"'));
    key.and_then(|key| key.split_once('"')).is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
}

/// Every record gives exactly one game, so that output stays in step with input.
pub(super) fn read_record(record: &str, field: Option<&str>, line: usize) -> Draft {
    moves_of(record.trim_matches(is_blank), field).and_then(|moves| only_game(&moves, line)).unwrap_or_else(|reason| {
        let mut draft = Draft::new();
        draft.fail(line, reason);
        draft
    })
}

fn moves_of(line: &str, field: Option<&str>) -> Result<String, String> {
    let fields: Fields<'_> = parse_record(line).map_err(|error| error.to_string())?;
    let moves_in = |name: &str| {
        let json = value_of(&fields, name)?.get();
        let listed = || serde_json::from_str::<Vec<String>>(json).map(|moves| moves.join(" "));
        serde_json::from_str(json).or_else(|_| listed()).ok()
    };
    let found = field.map_or_else(|| USUAL_FIELDS.into_iter().find_map(moves_in), moves_in);
    let advice = if field.is_none() { "; name the one with the moves with --field" } else { "" };
    // Asking again gives the message that other commands give.
    found.map_or_else(|| text_of_record(line, field.unwrap_or("text")).map_err(|error| format!("{error}{advice}")), Ok)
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
