//! The parts of a move or a game that a scheme can name, and the values that each can have.

use crate::chess::{
    Piece, Side, Square,
    ply::{Played, Wing},
};

/// Higher ratings are written as they are, but are not recognised in ids.
const MAX_RATING: u32 = 9_999;
pub const PROMOTIONS: [Option<Piece>; 5] =
    [None, Some(Piece::Queen), Some(Piece::Rook), Some(Piece::Bishop), Some(Piece::Knight)];
/// A move's flags are one of these, and then one of [`CHECK_FLAGS`].
const MOVE_FLAGS: [&str; 5] = ["", "x", "xE", "o", "O"];
const CHECK_FLAGS: [&str; 3] = ["", "+", "+*"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Side,
    Piece,
    From,
    To,
    Promotion,
    Flags,
    WhiteElo,
    BlackElo,
    Result,
}

/// For each field of a move, the place of its value among [`Field::values`].
pub type MoveValues = [u8; Field::OF_MOVE.len()];

impl Field {
    pub const OF_MOVE: [Field; 6] = [Field::Side, Field::Piece, Field::From, Field::To, Field::Promotion, Field::Flags];
    pub const OF_GAME: [Field; 3] = [Field::WhiteElo, Field::BlackElo, Field::Result];
    pub const COUNT: usize = Field::OF_MOVE.len() + Field::OF_GAME.len();

    pub fn all() -> impl Iterator<Item = Field> {
        Field::OF_MOVE.into_iter().chain(Field::OF_GAME)
    }

    pub fn name(self) -> &'static str {
        ["side", "piece", "from", "to", "promotion", "flags", "white_elo", "black_elo", "result"][self as usize]
    }

    /// The PGN tag that holds a field of a game.
    pub fn tag(self) -> &'static str {
        match self {
            Field::WhiteElo => "WhiteElo",
            Field::BlackElo => "BlackElo",
            _ => "Result",
        }
    }

    pub fn values(self, elo_step: u32) -> Vec<String> {
        let listed = |values: &[&str]| values.iter().map(|&value| value.to_owned()).collect();
        match self {
            Field::Side => listed(&["W", "B"]),
            Field::Piece => listed(&["P", "N", "B", "R", "Q", "K"]),
            Field::From | Field::To => cozy_chess::Square::ALL.iter().map(ToString::to_string).collect(),
            Field::Promotion => listed(&["", "q", "r", "b", "n"]),
            Field::Flags => MOVE_FLAGS.iter().flat_map(|own| CHECK_FLAGS.map(|check| [own, check].concat())).collect(),
            Field::WhiteElo | Field::BlackElo => {
                let ratings = (0..=MAX_RATING).step_by(elo_step as usize).map(|rating| rating.to_string());
                ratings.chain([String::new()]).collect()
            }
            Field::Result => listed(&["1-0", "0-1", "1/2-1/2", "*"]),
        }
    }
}

pub(in crate::chess) fn values_of(played: &Played, mirror_black: bool) -> MoveValues {
    let square = |square: Square| square.mirrored_if(mirror_black && played.side == Side::Black).0 as u8;
    let promotion = PROMOTIONS.iter().position(|&piece| piece == played.promotion).unwrap_or(0);
    let own_flags = match played.castles {
        Some(Wing::King) => 3,
        Some(Wing::Queen) => 4,
        None => u8::from(played.captures) + u8::from(played.is_en_passant),
    };
    let flags = own_flags * CHECK_FLAGS.len() as u8 + u8::from(played.checks) + u8::from(played.mates);
    [played.side as u8, played.piece as u8, square(played.from), square(played.to), promotion as u8, flags]
}

/// What to call a token that spells these fields.
pub fn part_name(spells: impl Fn(Field) -> bool) -> Option<&'static str> {
    let names: [(&[Field], &str); 12] = [
        (&[Field::From, Field::To], "move"),
        (&[Field::Piece, Field::From], "piece+from"),
        (&[Field::Piece, Field::To], "piece+to"),
        (&[Field::From], "from"),
        (&[Field::To], "to"),
        (&[Field::Side, Field::Piece], "side+piece"),
        (&[Field::Side], "side"),
        (&[Field::Piece], "piece"),
        (&[Field::Promotion], "promotion"),
        (&[Field::Flags], "flags"),
        (&[Field::WhiteElo], "White Elo"),
        (&[Field::BlackElo], "Black Elo"),
    ];
    let named = names.into_iter().find(|(fields, _)| fields.iter().all(|&field| spells(field)));
    named.map(|(_, name)| name).or(spells(Field::Result).then_some("result"))
}
