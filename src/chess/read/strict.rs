//! What the reader forgives in a person's text, but is a fault in a model's.

use crate::{
    chess::{Cause, Game, Ply, fault::Objection, game::result_named},
    text::visible_within,
};

pub(super) fn is_uci(word: &str) -> bool {
    matches!(word.as_bytes(), [b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8'])
}

/// Half a move in UCI would read as a pawn's move in SAN.
pub(super) fn check_whole(game: &Game, word: &str) -> Result<(), Objection> {
    match word.as_bytes() {
        [b'a'..=b'h', b'1'..=b'8'] => {
            Err((Cause::Malformed, format!("{} is only half a move in UCI", game.quote(game.plies().len(), word))))
        }
        _ => Ok(()),
    }
}

/// Before the next move may stand its own number. After the last, also a start of that, or a result.
pub(super) fn check_gap(game: &Game, gap: &str, is_last: bool) -> Result<(), Objection> {
    let gap = gap.trim_matches(|c: char| c.is_whitespace() || c == ';');
    let number = game.move_number(game.plies().len());
    let digits = gap.trim_end_matches(['.', ' ']);
    let own = number.to_string();
    let own = own.trim_end_matches('.');
    // Comments and the like are free text.
    let is_fine = gap.is_empty()
        || digits == own
        || gap.contains(['{', '}', '(', ')', '$'])
        || (is_last && (own.starts_with(gap) || result_named(gap).is_some()));
    if is_fine {
        return Ok(());
    }
    Err((Cause::Malformed, format!("`{}` stands where a move should", visible_within(gap.as_bytes(), 24))))
}

/// What is wrong with a legal move that no training game has in this form. `usual` is its spelling, if that differs.
pub(super) fn misspelling(ply: Ply, usual: Option<&str>) -> Option<Objection> {
    match (ply.0, usual) {
        (None, _) => Some((Cause::NullMove, "passes, which the rules do not allow".to_owned())),
        (_, usual) => Some((Cause::Misspelled, format!("is a legal move, but the notation spells it `{}`", usual?))),
    }
}
