//! The ways to write a game on one line.

use super::{
    Game, Piece, Ply, Side,
    ply::{Played, Wing},
};
use std::{ops::Range, str::FromStr};

/// A way to write a game's moves on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// `WPe2e4 BPe7e5 WNg1f3`
    Extended,
    /// `e2e4 e7e5 g1f3`
    Uci,
    /// `e4 e5 Nf3`
    San,
    /// `1.e4 e5 2.Nf3`
    Numbered,
    /// `;1.e4 e5 2.Nf3`
    Movetext,
    /// `1. e4 e5 2. Nf3`
    Spaced,
}

impl Notation {
    /// Every notation.
    pub const ALL: &[Notation] =
        &[Notation::Extended, Notation::Uci, Notation::San, Notation::Numbered, Notation::Movetext, Notation::Spaced];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Notation::Extended => "extended",
            Notation::Uci => "uci",
            Notation::San => "san",
            Notation::Numbered => "numbered",
            Notation::Movetext => "movetext",
            Notation::Spaced => "spaced",
        }
    }

    /// Every character that it can write.
    pub fn characters(self) -> &'static str {
        match self {
            Notation::Extended => " ()*+-12345678BEKNOPQRWabcdefghox",
            Notation::Uci => " 012345678abcdefghnqr",
            Notation::San => " #+-12345678=BKNOQRabcdefghx",
            Notation::Numbered | Notation::Spaced => " #+-.0123456789=BKNOQRabcdefghx",
            Notation::Movetext => " #+-.0123456789;=BKNOQRabcdefghx",
        }
    }

    /// Writes what comes before the ply at `index`: a space, and its number where that is due.
    pub(super) fn write_lead(self, game: &Game, index: usize, text: &mut String) {
        text.extend(if index > 0 { Some(' ') } else { (self == Notation::Movetext).then_some(';') });
        let number = game.move_number(index);
        let is_numbered = matches!(self, Notation::Numbered | Notation::Movetext | Notation::Spaced);
        if is_numbered && (index == 0 || number.side == Side::White) {
            text.push_str(&number.to_string());
            text.extend((self == Notation::Spaced).then_some(' '));
        }
    }

    pub(super) fn write(self, ply: Ply, text: &mut String) {
        match (self, ply.0) {
            (Notation::Uci, None) => text.push_str("0000"),
            (_, None) => text.push_str("--"),
            (Notation::Extended, Some(played)) => write_extended(played, text),
            (Notation::Uci, Some(played)) => {
                text.extend([played.from.name(), played.to.name()].as_flattened());
                text.extend(played.promotion.map(|piece| piece.letter().to_ascii_lowercase()));
            }
            (_, Some(played)) => write_san(played, text),
        }
    }
}

impl FromStr for Notation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        // The moves of a PGN file are numbered SAN.
        let name = if name.eq_ignore_ascii_case("pgn") { "numbered" } else { name };
        let found = Notation::ALL.iter().find(|notation| notation.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| "expected extended, uci, san, numbered, spaced or movetext".to_owned())
    }
}

fn write_extended(played: Played, text: &mut String) {
    text.extend([played.side.letter(), played.piece.letter()]);
    text.extend([played.from.name(), played.to.name()].as_flattened());
    let flags = [
        played.captures.then_some('x'),
        played.is_en_passant.then_some('E'),
        played.promotion.map(Piece::letter),
        played.castles.map(|wing| if wing == Wing::King { 'o' } else { 'O' }),
        played.checks.then_some('+'),
        played.mates.then_some('*'),
    ];
    if flags.iter().any(Option::is_some) {
        text.push('(');
        text.extend(flags.into_iter().flatten());
        text.push(')');
    }
}

fn write_san(played: Played, text: &mut String) {
    if let Some(wing) = played.castles {
        text.push_str(if wing == Wing::King { "O-O" } else { "O-O-O" });
    } else {
        text.extend((played.piece != Piece::Pawn).then_some(played.piece.letter()));
        text.extend(
            played.from.name().into_iter().zip(played.names_origin).filter_map(|(c, named)| named.then_some(c)),
        );
        text.extend(played.captures.then_some('x'));
        text.extend(played.to.name());
        text.extend(played.promotion.into_iter().flat_map(|piece| ['=', piece.letter()]));
    }
    text.extend(played.checks.then_some(if played.mates { '#' } else { '+' }));
}

/// A game on one line, with the place of each move.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    pub(super) text: String,
    pub(super) moves: Vec<Range<usize>>,
}

impl Transcript {
    /// The whole line. It is empty if there are no moves.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of each ply, without its number.
    pub fn moves(&self) -> &[Range<usize>] {
        &self.moves
    }

    /// The text of the ply at `index`, without its number.
    pub fn move_text(&self, index: usize) -> Option<&str> {
        Some(&self.text[self.moves.get(index)?.clone()])
    }
}

impl Game {
    /// Its moves in a notation. [Unplayed](Self::unplayed) words follow as they were written.
    pub fn transcript(&self, notation: Notation) -> Transcript {
        let len = self.plies().len() + self.unplayed.len();
        let mut text = String::with_capacity(8 * len);
        let mut moves = Vec::with_capacity(len);
        for index in 0..len {
            notation.write_lead(self, index, &mut text);
            let start = text.len();
            match self.plies().get(index) {
                Some(&ply) => notation.write(ply, &mut text),
                None => text.push_str(&self.unplayed[index - self.plies().len()]),
            }
            moves.push(start..text.len());
        }
        Transcript { text, moves }
    }
}
