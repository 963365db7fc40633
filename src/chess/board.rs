//! Sides, pieces, squares and positions. They keep the rules library out of the public interface.

use cozy_chess::{Board, Color};
use std::fmt;

/// A player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Moves first.
    White,
    /// Moves second.
    Black,
}

impl Side {
    pub(super) fn of(color: Color) -> Side {
        if color == Color::White { Side::White } else { Side::Black }
    }

    pub(super) fn letter(self) -> char {
        if self == Side::White { 'W' } else { 'B' }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Side::White { "White" } else { "Black" })
    }
}

/// A kind of piece. It displays as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Pawn,
    Knight,
    Bishop,
    Rook,
    Queen,
    King,
}

impl Piece {
    /// In the order of the rules library.
    const ALL: [Piece; 6] = [Piece::Pawn, Piece::Knight, Piece::Bishop, Piece::Rook, Piece::Queen, Piece::King];

    /// Its capital letter.
    pub fn letter(self) -> char {
        ['P', 'N', 'B', 'R', 'Q', 'K'][self as usize]
    }

    pub(super) fn from_letter(letter: u8) -> Option<Piece> {
        Piece::ALL.into_iter().find(|piece| piece.letter() == char::from(letter))
    }

    pub(super) fn of(piece: cozy_chess::Piece) -> Piece {
        Piece::ALL[piece as usize]
    }

    pub(super) fn inner(self) -> cozy_chess::Piece {
        cozy_chess::Piece::ALL[self as usize]
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["pawn", "knight", "bishop", "rook", "queen", "king"][*self as usize])
    }
}

/// A square. It displays as its name, such as `e4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Square(pub(super) cozy_chess::Square);

impl Square {
    /// The square on this file and rank, each from 0 to 7.
    pub fn new(file: usize, rank: usize) -> Option<Square> {
        Some(Square(cozy_chess::Square::new(cozy_chess::File::try_index(file)?, cozy_chess::Rank::try_index(rank)?)))
    }

    /// Its file, from 0 for `a`.
    pub fn file(self) -> usize {
        self.0.file() as usize
    }

    /// Its rank, from 0 for `1`.
    pub fn rank(self) -> usize {
        self.0.rank() as usize
    }

    pub(super) fn from_name(file: u8, rank: u8) -> Option<Square> {
        Square::new(file.checked_sub(b'a')?.into(), rank.checked_sub(b'1')?.into())
    }

    /// The same square as Black sees it, with rank r as 9 − r.
    pub(super) fn mirrored_if(self, is_mirrored: bool) -> Square {
        Square(if is_mirrored { self.0.flip_rank() } else { self.0 })
    }

    pub(super) fn name(self) -> [char; 2] {
        [self.0.file().into(), self.0.rank().into()]
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The pieces on the board, and whose turn it is. The default is the standard start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position(pub(super) Board);

impl Default for Position {
    fn default() -> Self {
        static START: std::sync::LazyLock<Board> = std::sync::LazyLock::new(Board::startpos);
        Position(START.clone())
    }
}

impl Position {
    /// What stands on a square.
    pub fn piece_on(&self, square: Square) -> Option<(Side, Piece)> {
        self.0.color_on(square.0).map(Side::of).zip(self.0.piece_on(square.0).map(Piece::of))
    }

    /// The side whose turn it is.
    pub fn to_move(&self) -> Side {
        Side::of(self.0.side_to_move())
    }

    /// The square of the king that is in check, if one is.
    pub fn checked_king(&self) -> Option<Square> {
        (!self.0.checkers().is_empty()).then(|| Square(self.0.king(self.0.side_to_move())))
    }
}
