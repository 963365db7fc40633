//! Positions as FEN. Real FENs omit fields and keep stale rights, which the rules library refuses.

use super::{Piece, Ply, Position, Square, ply::legal_origins};
use cozy_chess::{BoardBuilder, CastleRights, Color, File, Rank, get_king_moves};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Setup {
    pub position: Position,
    pub halfmove_clock: usize,
    pub move_number: usize,
    pub is_chess960: bool,
}

impl Setup {
    pub fn usual(is_chess960: bool) -> Setup {
        Setup { position: Position::default(), halfmove_clock: 0, move_number: 1, is_chess960 }
    }

    /// Castling rights that only Chess960 allows make it a Chess960 game, declared or not.
    pub fn from_fen(fen: &str, is_declared_chess960: bool) -> Result<Setup, &'static str> {
        let mut fields = fen.split_whitespace();
        let mut builder = BoardBuilder::empty();
        place_pieces(&mut builder, fields.next().unwrap_or(""))?;
        builder.side_to_move = match fields.next() {
            Some("w" | "W") | None => Color::White,
            Some("b" | "B") => Color::Black,
            Some(_) => return Err("the side to move must be w or b"),
        };
        let is_chess960 = grant_castling(&mut builder, fields.next().unwrap_or("-"), is_declared_chess960)?;
        builder.en_passant = match fields.next() {
            Some("-") | None => None,
            Some(square) => Some(square.parse().map_err(|_| "the en passant field must be a square or -")?),
        };
        let mut counter =
            || fields.next().map_or(Ok(0), str::parse::<u32>).map_err(|_| "a move counter is not a number");
        let halfmove_clock = counter()? as usize;
        let move_number = counter()?.max(1) as usize;

        if builder.build().is_err() {
            builder.en_passant = None;
        }
        let board = builder.build().map_err(|_| {
            "the position is impossible: too many pieces, a pawn on an end rank, or the side that has moved is in check"
        })?;
        if get_king_moves(board.king(Color::White)).has(board.king(Color::Black)) {
            return Err("the kings stand next to each other");
        }
        Ok(Setup { position: Position(board), halfmove_clock, move_number, is_chess960 })
    }

    /// Its FEN as python-chess writes it, with an en passant square only where that capture is legal.
    pub fn to_fen(&self) -> String {
        let board = &self.position.0;
        let own = board.to_string();
        let [placement, side, rights] = [0, 1, 2].map(|field| own.split(' ').nth(field).unwrap_or("-"));
        let color = board.side_to_move();
        let passed = board.en_passant().map(|file| cozy_chess::Square::new(file, Rank::Sixth.relative_to(color)));
        let pawns = board.colored_pieces(color, cozy_chess::Piece::Pawn);
        let passed = passed.filter(|&square| !legal_origins(board, pawns, square).is_empty());
        let passed = passed.map_or_else(|| "-".to_owned(), |square| square.to_string());
        format!("{placement} {side} {rights} {passed} {} {}", self.halfmove_clock, self.move_number)
    }

    pub fn play(&mut self, ply: Ply) {
        // The rules library stops its own clock at 100.
        let resets_clock = ply.0.is_some_and(|played| played.captures || played.piece == Piece::Pawn);
        self.halfmove_clock = if resets_clock { 0 } else { self.halfmove_clock + 1 };
        self.move_number += usize::from(self.position.0.side_to_move() == Color::Black);
        ply.replay(&mut self.position.0);
    }
}

fn place_pieces(builder: &mut BoardBuilder, placement: &str) -> Result<(), &'static str> {
    const MISSHAPEN: &str = "it must have eight ranks of eight squares";
    if placement.split('/').count() != 8 {
        return Err(MISSHAPEN);
    }
    for (rank, row) in placement.rsplit('/').enumerate() {
        let mut file = 0;
        for letter in row.bytes() {
            if let b'1'..=b'8' = letter {
                file += usize::from(letter - b'0');
                continue;
            }
            let piece = Piece::from_letter(letter.to_ascii_uppercase()).ok_or("it has a letter that is not a piece")?;
            *builder.square_mut(Square::new(file, rank).ok_or(MISSHAPEN)?.0) = Some((piece.inner(), color_of(letter)));
            file += 1;
        }
        if file != 8 {
            return Err(MISSHAPEN);
        }
    }
    let kings = |color| builder.board.iter().filter(|&&on| on == Some((cozy_chess::Piece::King, color))).count();
    if Color::ALL.map(kings) == [1, 1] { Ok(()) } else { Err("each side must have one king") }
}

fn color_of(letter: u8) -> Color {
    if letter.is_ascii_uppercase() { Color::White } else { Color::Black }
}

/// Grants the rights that have their king and rook, and says whether the game is Chess960.
fn grant_castling(builder: &mut BoardBuilder, field: &str, is_declared_chess960: bool) -> Result<bool, &'static str> {
    if field.len() > 4
        || !field.bytes().all(|letter| matches!(letter.to_ascii_lowercase(), b'a'..=b'h' | b'k' | b'q' | b'-'))
    {
        return Err("the castling rights must be KQkq, file letters or -");
    }
    let rights: Vec<_> = field.bytes().filter(|&letter| letter != b'-').map(|letter| right(builder, letter)).collect();
    let is_usual = |&(_, king, rook): &(Color, File, File)| king == File::E && matches!(rook, File::A | File::H);
    // A right without its rook shows that the field is stale, and so says nothing of the variant.
    let is_chess960 =
        is_declared_chess960 || (rights.iter().all(Option::is_some) && !rights.iter().flatten().all(is_usual));
    for (color, king, rook) in rights.into_iter().flatten().filter(|right| is_chess960 || is_usual(right)) {
        let CastleRights { short, long } = builder.castle_rights_mut(color);
        *(if rook > king { short } else { long }) = Some(rook);
    }
    Ok(is_chess960)
}

/// The files of the king and the rook that a letter means. `K` and `Q` are the outermost rooks.
fn right(builder: &BoardBuilder, letter: u8) -> Option<(Color, File, File)> {
    let color = color_of(letter);
    let files_of = |piece: Piece| {
        let on = move |file| builder.square(cozy_chess::Square::new(file, Rank::First.relative_to(color)));
        File::ALL.into_iter().filter(move |&file| on(file) == Some((piece.inner(), color)))
    };
    let king = files_of(Piece::King).next()?;
    let mut rooks = files_of(Piece::Rook);
    let rook = match letter.to_ascii_lowercase() {
        b'k' => rooks.next_back().filter(|&rook| rook > king),
        b'q' => rooks.next().filter(|&rook| rook < king),
        file => rooks.find(|&rook| char::from(rook) == char::from(file)),
    };
    Some((color, king, rook?))
}
