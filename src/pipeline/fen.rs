//! A chess position as 77 characters, as DeepMind's searchless chess writes it.

use super::view::Rewriter;
use crate::text::visible_within;
use std::ops::Range;

/// The side to move, 64 squares, and the padded fields.
pub const POSITION_LEN: usize = 77;
const PIECES: &str = "pnbrqkPNBRQK";

/// A field after the board, which is padded with `.` to its width.
pub(crate) struct PaddedField {
    pub name: &'static str,
    pub width: usize,
    is_valid: fn(&str) -> bool,
}

pub(crate) const PADDED_FIELDS: [PaddedField; 4] = [
    PaddedField {
        name: "castling",
        width: 4,
        is_valid: |text| text == "-" || text.chars().all(|c| "KQkq".contains(c)),
    },
    PaddedField {
        name: "en passant",
        width: 2,
        is_valid: |text| matches!(text.as_bytes(), b"-" | [b'a'..=b'h', b'3' | b'6']),
    },
    PaddedField { name: "halfmove clock", width: 3, is_valid: is_number },
    PaddedField { name: "move number", width: 3, is_valid: is_number },
];

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn quoted(text: &str) -> String {
    format!("`{}`", visible_within(text.as_bytes(), 24))
}

/// Rewrites a FEN as its 77 characters. The error says why the text is no FEN.
pub(super) fn pad(rewriter: &mut Rewriter<'_>) -> Result<(), String> {
    let text = rewriter.text();
    let mut end = 0;
    let span_of = |field: &str| {
        let start = text.len() - text[end..].trim_ascii_start().len();
        end = start + field.len();
        start..end
    };
    let spans: Vec<Range<usize>> = text.split_ascii_whitespace().take(7).map(span_of).collect();
    let [board, side, padded @ ..] = &<[Range<usize>; 6]>::try_from(spans).map_err(|_| {
        "it must have six fields: the board, the side to move, castling, en passant and two counters".to_owned()
    })?;
    check_board(&text[board.clone()])?;
    if !matches!(&text[side.clone()], "w" | "b") {
        return Err(format!("the side to move is {}, not w or b", quoted(&text[side.clone()])));
    }

    rewriter.replace(0..board.start, &text[side.clone()]);
    for (at, byte) in (board.start..).zip(text[board.clone()].bytes()) {
        match byte {
            b'/' => rewriter.replace(at..at + 1, ""),
            b'1'..=b'8' => rewriter.replace(at..at + 1, &".".repeat((byte - b'0').into())),
            _ => {}
        }
    }
    let mut end = board.end;
    for (span, field) in padded.iter().zip(&PADDED_FIELDS) {
        let value = &text[span.clone()];
        if value.len() > field.width || !(field.is_valid)(value) {
            return Err(format!(
                "{} is not a valid {} field of up to {} characters",
                quoted(value),
                field.name,
                field.width
            ));
        }
        rewriter.replace(end..span.start, "");
        if value == "-" {
            rewriter.replace(span.clone(), &".".repeat(field.width));
        } else {
            rewriter.insert(span.end, &".".repeat(field.width - value.len()));
        }
        end = span.end;
    }
    rewriter.replace(end..text.len(), "");
    Ok(())
}

fn check_board(board: &str) -> Result<(), String> {
    if board.split('/').count() != 8 {
        return Err("its board must have eight ranks, with `/` between them".into());
    }
    for (rank, row) in (1..=8).rev().zip(board.split('/')) {
        let width =
            |c: char| if PIECES.contains(c) { Some(1) } else { c.to_digit(9).filter(|&run| run > 0).map(u64::from) };
        if row.chars().map(width).sum::<Option<u64>>() != Some(8) {
            return Err(format!("rank {rank} is {}, which is not eight squares", quoted(row)));
        }
    }
    Ok(())
}

/// The FEN of 77 characters. The error says why they are no position.
pub(super) fn unpad(characters: &str) -> Result<String, String> {
    if characters.len() != POSITION_LEN || !characters.is_ascii() {
        return Err(format!("a position has {POSITION_LEN} tokens, and these are {}", characters.chars().count()));
    }
    let (side, rest) = characters.split_at(1);
    let (squares, mut rest) = rest.split_at(64);
    if !matches!(side, "w" | "b") {
        return Err(format!("the side to move is {}, not w or b", quoted(side)));
    }
    if let Some(at) = squares.find(|c| c != '.' && !PIECES.contains(c)) {
        let file = char::from(b'a' + at as u8 % 8);
        return Err(format!("{file}{} holds {}, which is not a piece", 8 - at / 8, quoted(&squares[at..=at])));
    }
    let board = Vec::from_iter((0..8).map(|rank| &squares[8 * rank..][..8])).join("/");
    let mut fen =
        (1..=8).rev().fold(board, |board, run| board.replace(&".".repeat(run), &run.to_string())) + " " + side;
    for field in &PADDED_FIELDS {
        let padded;
        (padded, rest) = rest.split_at(field.width);
        let value = Some(padded.trim_end_matches('.')).filter(|value| !value.is_empty()).unwrap_or("-");
        if !(field.is_valid)(value) {
            return Err(format!("{} is not a valid {} field", quoted(padded), field.name));
        }
        fen.extend([" ", value]);
    }
    Ok(fen)
}
