use crate::{convert, from_fen};
use mergewalk::chess::Notation;

const PROMOTION: &str = "3r3k/2P5/7K/8/8/8/8/8 w - - 0 1";
const EN_PASSANT: &str = "4k3/8/8/5pP1/8/8/8/4K3 w - f6 0 1";
const CASTLING: &str = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1";
const CHESS960: &str = "3k4/8/8/8/8/8/8/1R1K2R1 w KQ - 0 1";

fn written(fen: &str, moves: &str) -> [String; 3] {
    [Notation::Extended, Notation::Uci, Notation::San].map(|notation| convert(from_fen(fen, moves), notation).remove(0))
}

#[test]
fn every_spelling_gives_the_same_move_and_the_board_gives_its_flags() {
    let cases = [
        (
            PROMOTION,
            "cxd8=Q# cxd8Q+ cd8q c7d8q c7xd8=Q WPc7d8(*+Qx) WPc7d8=Q(x+) WPc7d8(Q)",
            ["WPc7d8(xQ+*)", "c7d8q", "cxd8=Q#"],
        ),
        (PROMOTION, "c8=B c8b c7c8b WPc7c8(B)", ["WPc7c8(B)", "c7c8b", "c8=B"]),
        (EN_PASSANT, "gxf6 gxf6ep gxf6e.p.!? g5f6 WPg5f6(Ex)", ["WPg5f6(xE)", "g5f6", "gxf6"]),
        (CASTLING, "O-O 0-0 e1g1 e1h1 WKe1g1(o)", ["WKe1g1(o)", "e1g1", "O-O"]),
        (CASTLING, "O-O-O 0-0-0+ e1c1 WKe1c1(O)", ["WKe1c1(O)", "e1c1", "O-O-O"]),
        (CHESS960, "O-O-O d1b1 WKd1b1(O) WKd1c1(O)", ["WKd1b1(O+)", "d1b1", "O-O-O+"]),
        (CHESS960, "Kc1 d1c1", ["WKd1c1", "d1c1", "Kc1"]),
        (CASTLING, "-- Z0 0000", ["--", "0000", "--"]),
    ];
    for (fen, spellings, expected) in cases {
        for spelling in spellings.split(' ') {
            assert_eq!(written(fen, spelling), expected, "{spelling}");
        }
    }
}

#[test]
fn san_names_only_as_much_of_the_origin_as_it_must() {
    let queens = "1k6/8/8/8/4Q2Q/8/K7/7Q w - - 0 1";
    assert_eq!(
        ["e4e1", "h1e1", "h4e1", "h4h5"].map(|uci| written(queens, uci)[2].clone()),
        ["Qee1", "Q1e1", "Qh4e1", "Qh5"]
    );
    let one_knight_is_pinned = "4r2k/8/8/8/8/8/4N3/1N2K3 w - - 0 1";
    assert_eq!(written(one_knight_is_pinned, "Nc3")[1..], ["b1c3", "Nc3"]);
}

#[test]
fn a_declared_chess960_game_castles_onto_the_rook_even_from_the_usual_squares() {
    for variant in ["Chess960", "fischerandom"] {
        let pgn = format!("[Variant \"{variant}\"]\n{}", from_fen(CASTLING, "O-O"));
        assert_eq!(convert(pgn, Notation::Uci), ["e1h1"]);
    }
}

#[test]
fn stale_parts_of_a_fen_are_left_out() {
    assert_eq!(written("r3k2r/8/8/8/8/8/8/R4RK1 b KQkq e3 150 0", "O-O-O")[1], "e8c8");
    assert_eq!(written("4k3/8/8/8/8/8/8/4K3 b", "Ke7")[1], "e8e7");
}

#[test]
fn an_illegal_move_gets_its_reason() {
    let cases = [
        ("e4 WPd2d4".to_owned(), "`1...WPd2d4` is illegal: it is Black's turn"),
        ("WNe2e4".into(), "White has no knight on e2"),
        ("f1b5".into(), "the pawn on e2 is in the way"),
        ("f1b6".into(), "the bishop on f1 cannot reach b6"),
        ("Nd2".into(), "the pawn on d2 is White's own"),
        ("O-O".into(), "the bishop on f1 is in the way"),
        ("d4 d5 Nf3 Nf6 Nd2".into(), "it is ambiguous: the move could start on b1 or f3"),
        ("e4 e5 Qh5 f6".into(), "the pawn on f7 is pinned to the king"),
        ("e4 f5 Qh5 a6".into(), "it leaves the king in check"),
        ("e4 f5 Qh5 Kf7".into(), "the king would be in check on f7"),
        ("e4 f5 Qh5 --".into(), "Black is in check, and cannot pass"),
        ("f3 e5 g4 Qh4 a3".into(), "the game has already ended in checkmate"),
        ("e4=Q".into(), "only a pawn that reaches the last rank promotes"),
        (from_fen(PROMOTION, "c8"), "it does not say what the pawn promotes to"),
        (from_fen(CASTLING, "Rf1 O-O"), "the king would pass through or land on an attacked square"),
        (from_fen(CASTLING, "Rf1 Rb8 O-O"), "White has no right to castle kingside"),
        (from_fen("8/8/8/8/8/8/8/kK6 w", "Kxa1"), "the kings stand next to each other"),
        (from_fen("8/8/8/8/8/8/8/k7 w", ""), "each side must have one king"),
        (from_fen("k7/8/K7 w", ""), "it must have eight ranks of eight squares"),
    ];
    for (input, reason) in cases {
        let error = convert(&input, Notation::San).remove(0);
        assert!(error.ends_with(reason), "{input}: {error}");
    }
}
