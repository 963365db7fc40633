//! Finds the legal move that a text means, or says why there is none.

use super::{
    Cause, Piece, Side, Square,
    fault::Objection,
    ply::{Wing, legal_origins},
    written::{Description, Written},
};
use cozy_chess::{self as cozy, BitBoard, Board, Move, Rank};

/// The move in the form of the rules library, where the king castles onto its rook. `None` passes.
pub(super) fn resolve(board: &Board, written: Written) -> Result<Option<Move>, Objection> {
    match written {
        Written::Null if board.checkers().is_empty() => Ok(None),
        Written::Null => Err((Cause::LeavesKingInCheck, format!("{} is in check, and cannot pass", mover(board)))),
        Written::Castle(wing) => castle(board, wing).map(Some),
        Written::Move(description) => find(board, &description).map(Some),
    }
    .map_err(|reason| match (board.generate_moves(|_| true), board.checkers().is_empty()) {
        (true, _) => reason,
        (false, true) => (Cause::GameOver, "the game has already ended in stalemate".into()),
        (false, false) => (Cause::GameOver, "the game has already ended in checkmate".into()),
    })
}

fn mover(board: &Board) -> Side {
    Side::of(board.side_to_move())
}

fn find(board: &Board, description: &Description) -> Result<Move, Objection> {
    let Description { side, to, promotion, .. } = *description;
    if side.is_some_and(|side| side != mover(board)) {
        return Err((Cause::WrongSide, format!("it is {}'s turn", mover(board))));
    }
    let fitting = fitting_pieces(board, description);
    if let Some(wing) = castling_meant(board, description, fitting) {
        return castle(board, wing);
    }
    let is_own_square = board.colors(board.side_to_move()).has(to.0);
    let origins = if is_own_square { BitBoard::EMPTY } else { legal_origins(board, fitting, to.0) };
    let Some(from) = origins.next_square() else { return Err(why_not(board, description, fitting)) };
    if origins.len() > 1 {
        let squares: Vec<_> = origins.iter().map(|square| square.to_string()).collect();
        return Err((Cause::Ambiguous, format!("it is ambiguous: the move could start on {}", squares.join(" or "))));
    }
    let promotes = board.pieces(cozy::Piece::Pawn).has(from) && matches!(to.0.rank(), Rank::First | Rank::Eighth);
    match (promotes, promotion) {
        (true, None) => Err((Cause::BadPromotion, "it does not say what the pawn promotes to".into())),
        (false, Some(_)) => Err((Cause::BadPromotion, "only a pawn that reaches the last rank promotes".into())),
        _ => Ok(Move { from, to: to.0, promotion: promotion.map(Piece::inner) }),
    }
}

/// The mover's pieces that are of the kind, and on the file and rank, described.
fn fitting_pieces(board: &Board, description: &Description) -> BitBoard {
    let limits = [
        description.piece.map(|piece| board.pieces(piece.inner())),
        description.from_file.map(|file| cozy::File::index(file).bitboard()),
        description.from_rank.map(|rank| Rank::index(rank).bitboard()),
    ];
    limits.into_iter().flatten().fold(board.colors(board.side_to_move()), |fitting, limit| fitting & limit)
}

/// A king castles by moving onto its own rook, or further than a step to where castling puts it.
fn castling_meant(board: &Board, description: &Description, fitting: BitBoard) -> Option<Wing> {
    let color = board.side_to_move();
    let from = description.origin()?.0;
    let to = description.to.0;
    let home = Rank::First.relative_to(color);
    if fitting != board.king(color).bitboard()
        || [from.rank(), to.rank()] != [home; 2]
        || description.promotion.is_some()
    {
        return None;
    }
    let wing = if to.file() > from.file() { Wing::King } else { Wing::Queen };
    let is_leap = (from.file() as usize).abs_diff(to.file() as usize) > 1;
    let lands = to.file() == wing.king_file() && (is_leap || description.says_castling);
    let takes_rook = board.colored_pieces(color, cozy::Piece::Rook).has(to)
        && wing.rook_file(board).is_none_or(|file| file == to.file());
    (lands || takes_rook).then_some(wing)
}

fn castle(board: &Board, wing: Wing) -> Result<Move, Objection> {
    let king = board.king(board.side_to_move());
    let on_home_rank = |file| cozy::Square::new(file, king.rank());
    let Some(rook) = wing.rook_file(board).map(on_home_rank) else {
        return Err((Cause::NoCastlingRight, format!("{} has no right to castle {wing}", mover(board))));
    };
    if legal_origins(board, king.bitboard(), rook).has(king) {
        return Ok(Move { from: king, to: rook, promotion: None });
    }
    let path = |from, to: cozy::Square| cozy::get_between_rays(from, to) | to.bitboard();
    let paths = path(king, on_home_rank(wing.king_file())) | path(rook, on_home_rank(wing.castled_rook_file()));
    let blocker = (paths & (board.occupied() ^ king.bitboard() ^ rook.bitboard())).next_square();
    Err(match blocker {
        _ if !board.checkers().is_empty() => (Cause::LeavesKingInCheck, "the king cannot castle out of check".into()),
        Some(square) => in_the_way(board, square),
        None => (Cause::LeavesKingInCheck, "the king would pass through or land on an attacked square".into()),
    })
}

fn why_not(board: &Board, description: &Description, fitting: BitBoard) -> Objection {
    let side = mover(board);
    let to = description.to.0;
    let kind = description.piece.map_or_else(|| "piece".to_owned(), |piece| piece.to_string());
    let reaching = |occupied| fitting.iter().find(|&from| reaches(board, from, to, occupied));
    let blocker = reaching(BitBoard::EMPTY)
        .and_then(|from| (cozy::get_between_rays(from, to) & board.occupied()).next_square().or(Some(to)));
    let in_check = |reason| (Cause::LeavesKingInCheck, reason);
    match (reaching(board.occupied()), description.origin()) {
        (_, Some(from)) if fitting.is_empty() => (Cause::NoSuchPiece, format!("{side} has no {kind} on {from}")),
        _ if fitting.is_empty() => (Cause::NoSuchPiece, format!("{side} has no such {kind}")),
        _ if board.colors(board.side_to_move()).has(to) => {
            (Cause::Blocked, format!("{} is {side}'s own", occupant(board, to)))
        }
        (None, origin) => match (blocker, origin) {
            (Some(square), _) => in_the_way(board, square),
            (None, Some(from)) => (Cause::Unreachable, format!("{} cannot reach {to}", occupant(board, from.0))),
            (None, None) => (Cause::Unreachable, format!("no {kind} of {side}'s can reach {to} that way")),
        },
        (Some(from), _) if from == board.king(board.side_to_move()) => {
            in_check(format!("the king would be in check on {to}"))
        }
        (Some(_), _) if !board.checkers().is_empty() => in_check("it leaves the king in check".into()),
        (Some(from), _) => in_check(format!("{} is pinned to the king", occupant(board, from))),
    }
}

fn in_the_way(board: &Board, square: cozy::Square) -> Objection {
    (Cause::Blocked, format!("{} is in the way", occupant(board, square)))
}

fn occupant(board: &Board, square: cozy::Square) -> String {
    let name = board.piece_on(square).map_or_else(|| "piece".to_owned(), |piece| Piece::of(piece).to_string());
    format!("the {name} on {}", Square(square))
}

/// Whether the piece on `from` could go to `to` if its king did not matter, and only `occupied` stood in its way.
fn reaches(board: &Board, from: cozy::Square, to: cozy::Square, occupied: BitBoard) -> bool {
    let color = board.side_to_move();
    let passed = board.en_passant().map(|file| cozy::Square::new(file, Rank::Sixth.relative_to(color)).bitboard());
    let targets = match board.piece_on(from).map(Piece::of) {
        Some(Piece::Pawn) => {
            let victims = board.colors(!color) | passed.unwrap_or(BitBoard::EMPTY);
            cozy::get_pawn_quiets(from, color, occupied) | (cozy::get_pawn_attacks(from, color) & victims)
        }
        Some(Piece::Knight) => cozy::get_knight_moves(from),
        Some(Piece::Bishop) => cozy::get_bishop_moves(from, occupied),
        Some(Piece::Rook) => cozy::get_rook_moves(from, occupied),
        Some(Piece::Queen) => cozy::get_bishop_moves(from, occupied) | cozy::get_rook_moves(from, occupied),
        Some(Piece::King) => cozy::get_king_moves(from),
        None => BitBoard::EMPTY,
    };
    targets.has(to)
}
