//! One side's move, with everything about it that a notation may write.

use super::{Piece, Side, Square};
use cozy_chess::{self as cozy, BitBoard, Board, File, Move};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wing {
    King,
    Queen,
}

impl Wing {
    /// Where the king ends, in Chess960 too.
    pub fn king_file(self) -> File {
        if self == Wing::King { File::G } else { File::C }
    }

    pub fn castled_rook_file(self) -> File {
        if self == Wing::King { File::F } else { File::D }
    }

    /// The rook that the side to move may still castle with.
    pub fn rook_file(self, board: &Board) -> Option<File> {
        let rights = board.castle_rights(board.side_to_move());
        if self == Wing::King { rights.short } else { rights.long }
    }
}

impl fmt::Display for Wing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Wing::King { "kingside" } else { "queenside" })
    }
}

/// A legal move by one side, or a null move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ply(pub(super) Option<Played>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Played {
    /// As the rules library has it, with the king castling onto its rook.
    raw: Move,
    pub side: Side,
    pub piece: Piece,
    pub from: Square,
    /// As UCI and extended notation write it.
    pub to: Square,
    pub promotion: Option<Piece>,
    pub castles: Option<Wing>,
    pub captures: bool,
    pub is_en_passant: bool,
    pub checks: bool,
    pub mates: bool,
    /// Whether SAN writes the file, and the rank, that it starts on.
    pub names_origin: [bool; 2],
}

impl Ply {
    /// Where its piece starts and ends, unless it is a null move. Castling is the king's move.
    pub fn squares(self) -> Option<[Square; 2]> {
        let Played { from, to, castles, .. } = self.0?;
        Some([from, castles.map_or(to, |wing| Square(cozy::Square::new(wing.king_file(), from.0.rank())))])
    }

    /// Plays a move that is known to be legal.
    pub(super) fn play(board: &mut Board, legal: Option<Move>, is_chess960: bool) -> Ply {
        let mut ply = Ply(legal.and_then(|legal| describe(board, legal, is_chess960)));
        ply.replay(board);
        if let Some(played) = &mut ply.0 {
            played.checks = !board.checkers().is_empty();
            played.mates = played.checks && !board.generate_moves(|_| true);
        }
        ply
    }

    /// Every legal move, with the board after it.
    pub(super) fn all(board: &Board, is_chess960: bool) -> Vec<(Ply, Board)> {
        let mut all = Vec::new();
        board.generate_moves(|moves| {
            all.extend(moves.into_iter().map(|legal| {
                let mut after = board.clone();
                (Ply::play(&mut after, Some(legal), is_chess960), after)
            }));
            false
        });
        all
    }

    /// Plays it on the board that it was first played on.
    pub(super) fn replay(self, board: &mut Board) {
        match self.0 {
            Some(played) => board.play_unchecked(played.raw),
            None => {
                if let Some(passed) = board.null_move() {
                    *board = passed;
                }
            }
        }
    }
}

fn describe(board: &Board, raw: Move, is_chess960: bool) -> Option<Played> {
    let Move { from, to, .. } = raw;
    let color = board.side_to_move();
    let piece = Piece::of(board.piece_on(from)?);
    let castles = board.colors(color).has(to).then_some(if to.file() > from.file() { Wing::King } else { Wing::Queen });
    let is_pawn_capture = piece == Piece::Pawn && from.file() != to.file();
    let rivals = legal_origins(board, board.colored_pieces(color, piece.inner()) ^ from.bitboard(), to);
    let [shares_file, shares_rank] =
        [from.file().bitboard(), from.rank().bitboard()].map(|line| !rivals.is_disjoint(line));
    Some(Played {
        raw,
        side: Side::of(color),
        piece,
        from: Square(from),
        to: Square(castles.filter(|_| !is_chess960).map_or(to, |wing| cozy::Square::new(wing.king_file(), to.rank()))),
        promotion: raw.promotion.map(Piece::of),
        castles,
        captures: is_pawn_capture || board.colors(!color).has(to),
        is_en_passant: is_pawn_capture && !board.occupied().has(to),
        checks: false,
        mates: false,
        names_origin: match piece {
            Piece::Pawn => [is_pawn_capture, false],
            _ => [!rivals.is_empty() && (shares_rank || !shares_file), shares_file],
        },
    })
}

/// Those of the squares `among` from which a legal move leads to `to`.
pub(super) fn legal_origins(board: &Board, among: BitBoard, to: cozy::Square) -> BitBoard {
    let mut origins = BitBoard::EMPTY;
    board.generate_moves_for(among, |moves| {
        if moves.to.has(to) {
            origins |= moves.from.bitboard();
        }
        false
    });
    origins
}
