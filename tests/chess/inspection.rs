use crate::game;
use mergewalk::{
    Options,
    chess::{Inspection, Naming, Notation, Scheme, Writing},
    load::open,
};

fn inspect(tokenizer: &str, notation: Option<Notation>, moves: &str) -> Inspection {
    Scheme::new(open(tokenizer).unwrap(), notation.map(Writing::Text))
        .unwrap()
        .inspect(&game(moves), Options::default())
        .unwrap()
}

fn sentences(inspection: &Inspection, ply: usize) -> Vec<String> {
    inspection.findings(ply).into_iter().map(|finding| format!("{:#}", finding.problem)).collect()
}

#[test]
fn both_faults_of_atomic_are_found_even_in_moves_that_are_not_a_game() {
    let seen = inspect("chess-atomic", None, "WBf1b5 WRd1d8(+*)");
    assert_eq!(sentences(&seen, 0), ["The bishop is read as Black: both are `B`, id 8."]);
    assert_eq!(sentences(&seen, 1), ["The mate mark is lost: `*` has no token.", "`(` `)` are dropped."]);
    assert_eq!([0, 1].map(|ply| seen.decoded(ply)), ["W Bf1b5", "WRd1d8+"]);
    assert_eq!([7, 8, 9].map(|context| seen.ply_past(context)), [Some(1), Some(1), None]);
}

#[test]
fn a_tokenizer_that_keeps_its_spaces_misreads_nothing() {
    for name in ["chess-lossless", "tiny"] {
        let seen = inspect(name, Some(Notation::Extended), "e4 e5 Bb5 Bb4");
        assert!(seen.round_trips() && (0..4).all(|ply| seen.findings(ply).is_empty()), "{name}");
    }
}

#[test]
fn general_tokens_straddle_numbers_and_moves() {
    let seen = inspect("cl100k", None, "e4 e5 Nf3");
    let text = seen.transcript().text();
    let tokens: Vec<_> =
        seen.tokens().iter().map(|token| (&text[token.span.clone()], token.plies.start, token.straddles)).collect();
    assert_eq!(
        tokens[..7],
        [
            ("1", 0, false),
            (".e", 0, true),
            ("4", 0, false),
            (" e", 1, false),
            ("5", 1, false),
            (" ", 2, false),
            ("2", 2, false)
        ]
    );

    let joined = Scheme::new(open("chess-uci").unwrap().with_added_token("e2e4 e7e5").unwrap(), None).unwrap();
    let seen = joined.inspect(&game("e4 e5 Nf3"), Options::default().add_special(true)).unwrap();
    assert_eq!([0, 1, 2].map(|ply| seen.tokens_of(ply)), [0..2, 1..2, 2..4]);
    assert_eq!(sentences(&seen, 1), ["The token `e2e4·e7e5` straddles two moves."]);
}

#[test]
fn an_unknown_token_is_found() {
    assert_eq!(sentences(&inspect("chess-uci", None, "e4 --"), 1), ["`0000` is unknown: the model sees only id 3."]);
}

#[test]
fn a_token_names_squares_or_lines() {
    let named = |seen: &Inspection, token, naming| {
        let squares = seen.squares_named(token).into_iter().filter(|&(_, how)| how == naming);
        squares.map(|(square, _)| square.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(named(&inspect("chess-uci", None, "e4"), 0, Naming::Whole), "e2 e4");
    let general = inspect("cl100k", None, "e4");
    assert_eq!([0, 1].map(|token| named(&general, token, Naming::Partial)), ["", "e1 e2 e3 e4 e5 e6 e7 e8"]);
    let castles = inspect("chess-atomic", Some(Notation::San), &crate::from_fen("4k3/8/8/8/8/8/8/4K2R w K", "O-O"));
    assert_eq!(named(&castles, 0, Naming::Whole), "e1 g1");
}
