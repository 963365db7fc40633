//! Which part of a move, or of a position, a token spells.

use super::{
    Square, Transcript,
    spelling::{Field, part_name},
    written::starts_extended,
};
use crate::pipeline::fen::PADDED_FIELDS;
use std::{ops::Range, sync::LazyLock};

/// The part that some bytes of a text in one of the notations are, unless they are only a space.
pub(super) fn of_text(transcript: &Transcript, ply: usize, span: &Range<usize>) -> Option<&'static str> {
    let own = transcript.moves().get(ply)?;
    let word = &transcript.text()[own.clone()];
    let covered = span.start.saturating_sub(own.start)..span.end.saturating_sub(own.start).min(word.len());
    if covered.is_empty() {
        let text = transcript.text().as_bytes().get(span.clone())?;
        return text.iter().any(|byte| byte.is_ascii_digit() || *byte == b'.').then_some("number");
    }
    if covered.len() == word.len() || word.starts_with('O') {
        return Some("move");
    }
    part_name(|field| covered.clone().any(|at| field_at(word, at) == Some(field)))
}

fn field_at(word: &str, at: usize) -> Option<Field> {
    let bytes = word.as_bytes();
    let to = bytes.windows(2).rposition(|pair| Square::from_name(pair[0], pair[1]).is_some())?;
    Some(match bytes[at] {
        _ if (to..to + 2).contains(&at) => Field::To,
        _ if at == 0 && starts_extended(&word.replace(' ', "")) => Field::Side,
        b'a'..=b'h' | b'1'..=b'8' if at < to => Field::From,
        b'P' | b'N' | b'B' | b'R' | b'Q' | b'K' if at < to => Field::Piece,
        b'=' | b'N' | b'B' | b'R' | b'Q' | b'n' | b'b' | b'r' | b'q' => Field::Promotion,
        b' ' => return None,
        _ => Field::Flags,
    })
}

/// The square that the token at this place of a position stands for.
pub(super) fn square_of_position(place: usize) -> Option<Square> {
    let index = place.checked_sub(1)?;
    Square::new(index % 8, 7_usize.checked_sub(index / 8)?)
}

pub(super) fn of_position(place: usize) -> Option<&'static str> {
    static SQUARES: LazyLock<Vec<String>> =
        LazyLock::new(|| (1..).map_while(square_of_position).map(|square| square.to_string()).collect());
    let padded = PADDED_FIELDS.iter().flat_map(|field| std::iter::repeat_n(field.name, field.width));
    ["side"].into_iter().chain(SQUARES.iter().map(String::as_str)).chain(padded).nth(place)
}
