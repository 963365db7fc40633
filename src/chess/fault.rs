//! Where a game goes wrong, and why.

use crate::text::serialize_by_name;
use serde::{Serialize, Serializer};

/// A kind of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// The text is not a move.
    Malformed,
    /// It is the other side's turn.
    WrongSide,
    /// The mover has no such piece, or not on that square.
    NoSuchPiece,
    /// The piece does not move like that.
    Unreachable,
    /// Another piece is in the way, or one of the mover's own stands on the square.
    Blocked,
    /// The mover's king would be in check.
    LeavesKingInCheck,
    /// The right to castle is gone.
    NoCastlingRight,
    /// A promotion is missing, or the move cannot have one.
    BadPromotion,
    /// Several pieces could make the move.
    Ambiguous,
    /// The move is legal, but claims a capture, a check or the like that it is not.
    FalseFlag,
    /// Mate or stalemate came before it.
    GameOver,
    /// The fault is in no move, but in a tag, a comment or the record.
    Unreadable,
    /// In a model's ids: the move is legal, but is spelled in a way that its notation never uses.
    Misspelled,
    /// In a model's ids: a side passes.
    NullMove,
}

impl Cause {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Cause::Malformed => "malformed",
            Cause::WrongSide => "wrong-side",
            Cause::NoSuchPiece => "no-such-piece",
            Cause::Unreachable => "unreachable",
            Cause::Blocked => "blocked",
            Cause::LeavesKingInCheck => "leaves-king-in-check",
            Cause::NoCastlingRight => "no-castling-right",
            Cause::BadPromotion => "bad-promotion",
            Cause::Ambiguous => "ambiguous",
            Cause::FalseFlag => "false-flag",
            Cause::GameOver => "game-over",
            Cause::Unreadable => "unreadable",
            Cause::Misspelled => "misspelled",
            Cause::NullMove => "null-move",
        }
    }
}

serialize_by_name!(Cause);

/// Something wrong with a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The plies before it. JSON has the number of its own ply, from 1.
    #[serde(serialize_with = "from_one")]
    pub ply: usize,
    /// Its line in the file, from 1, or its row in Parquet.
    pub line: usize,
    /// Its kind.
    pub cause: Cause,
    /// The move and what is wrong with it, in words.
    pub reason: String,
}

/// Why a move cannot be played.
pub(super) type Objection = (Cause, String);

fn from_one<S: Serializer>(index: &usize, serializer: S) -> Result<S::Ok, S::Error> {
    (index + 1).serialize(serializer)
}
