//! Judging what a model writes.

use mergewalk::{
    Options,
    chess::{Continuations, Games, Judgement, Notation, ReadError, Scheme, Writing, opening},
    load::open,
};

fn judge(text: &str) -> Judgement {
    Games::new(text.as_bytes()).next_text().unwrap().unwrap().judge()
}

#[test]
fn each_fault_has_its_cause_and_its_ply() {
    for (moves, expected) in [
        ("e4 e5 Nf3 xyz", "malformed 4"),
        ("e2e4 [UNK] g1f3", "malformed 2"),
        ("WPe2e4 WPd2d4", "wrong-side 2"),
        ("e3e4", "no-such-piece 1"),
        ("WNe2e4", "no-such-piece 1"),
        ("e2e5", "unreachable 1"),
        ("Bc4", "blocked 1"),
        ("e4 e5 e4e5", "blocked 3"),
        ("d1d2", "blocked 1"),
        ("e4 e5 Qh5 f6", "leaves-king-in-check 4"),
        ("e4 e5 Ke2 d6 Ke1 d5 O-O", "no-castling-right 7"),
        ("e2e4q", "bad-promotion 1"),
        ("Nf3 a6 d4 a5 Nd2", "ambiguous 5"),
        ("f3 e5 g4 Qh4# a3", "game-over 5"),
        ("WPe2e4(x) BPe7e5", "false-flag 1"),
        ("e4 e5 Nxf3 Ke6", "false-flag 3"),
        ("e4 f6 Qh5#", "false-flag 3"),
        ("e4 e5 {never closed", "unreadable 3"),
        ("1. e4 e5 1-0 2. Nf3", "malformed 3"),
        ("1. e4 e5 1-0 Black resigns", ""),
        ("1. e4 e5 1-0 1. d4", ""),
        ("f3 e5+- g4!? Qh4+", ""),
    ] {
        let fault = judge(moves).fault().map(|fault| format!("{} {}", fault.cause.name(), fault.ply + 1));
        assert_eq!(fault.unwrap_or_default(), expected, "{moves}");
    }
}

#[test]
fn decoded_text_reads_as_the_games_that_it_was() {
    let text =
        "[BOS] e2e4 e7e5 [EOS] [PAD] [PAD]\n<s>1. d4 d5</s><|endoftext|>c4\nWPe2e4 BPe7e5 W Bf1c4 B Bf8c5 W Bc4f7x+";
    assert_eq!(crate::convert(text, Notation::San), ["e4 e5", "d4 d5", "c4", "e4 e5 Bc4 Bc5 Bxf7+"]);
    assert_eq!(judge(";1.e4  e5 {good} 2. Nf3!").written.unwrap().text(), ";1.e4  e5 2. Nf3!");
}

#[test]
fn ids_are_games_with_a_tokenizer_and_refused_without() {
    for ids in [
        "37 39\n29 31 2 0\n",
        "[37, 39]\n[29, 31]",
        "[[37,39],\n[29,31]]",
        "{\"ids\": [37, 39]}\n{\"input_ids\": [29, 31]}",
        "1 37 39 2 1 29 31",
    ] {
        assert!(matches!(Games::new(ids.as_bytes()).next(), Some(Err(ReadError::Ids))), "{ids}");
        let games = Games::new(ids.as_bytes()).decoded_by(open("chess-squares").unwrap());
        let games = Vec::from_iter(games.map(|game| game.unwrap().transcript(Notation::San).text().to_owned()));
        assert_eq!(games, ["e4", "d4"], "{ids}");
    }
}

#[test]
fn the_dead_end_is_the_first_token_that_no_legal_move_has() {
    for (name, moves, expected) in [
        ("chess-squares", "e2e4 e7e3", 3),
        ("chess-squares", "e2e4 e6e5", 2),
        ("chess-chars", ";1.e4 e5 2.Nf6", 13),
        ("chess-lossless", "WPe2e4(x)", 4),
        ("chess-atomic", "WPe2e4 BPe7e5 W Bf1b6", 11),
    ] {
        let judged = judge(moves);
        let scheme = Scheme::new(open(name).unwrap(), None).unwrap();
        let seen = scheme.inspect_text(&judged.game, judged.written.clone().unwrap(), Options::default()).unwrap();
        assert_eq!(seen.dead_end(&judged.game, judged.fault().unwrap().ply), Some(expected), "{moves}");
    }
}

#[test]
fn what_may_come_next_goes_on_from_the_middle_of_a_move() {
    let next = |name: &str, notation: Option<Notation>, moves: &str| {
        let tokenizer = open(name).unwrap();
        let next =
            Continuations::new(Scheme::new(tokenizer.clone(), notation.map(Writing::Text)).unwrap()).after(moves);
        let label = |id| String::from_utf8_lossy(tokenizer.vocab().token(id).unwrap().label()).into_owned();
        next.map_or_else(|error| error.to_string(), |next| Vec::from_iter(next.ids.into_iter().map(label)).join("|"))
    };
    let promoting = "a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 h7h6 b7a8";
    assert_eq!(next("chess-uci", None, "1. e4").split('|').count(), 20);
    assert_eq!(next("chess-squares", None, "e2e4"), "a7|b7|b8|c7|d7|e7|f7|g7|g8|h7");
    assert_eq!(next("chess-squares", None, "[1, 37, 39, 42]"), "e5|e6");
    assert_eq!(next("chess-squares", None, promoting), "q|r|b|n");
    assert_eq!(next("chess-lossless", None, "WPe2e4 BPd7d5 WPe4d5"), "##(");
    assert_eq!(next("chess-chars", None, ""), ";");
    assert_eq!(next("chess-chars", None, "1. e4 e5 2. N"), "a|c|e|f|h");
    assert_eq!(next("gpt2", Some(Notation::Spaced), "1. e4 e5"), " | 2");
    assert_eq!(next("chess-uci", None, "f3 e5 g4 Qh4#"), "");
    assert!(next("chess-squares", None, "e2e5 e7").contains("cannot reach e5"));
}

#[test]
fn only_a_run_of_moves_from_the_start_is_an_opening() {
    let plies = |token: &str| opening(token.as_bytes()).map_or(0, |game| game.plies().len());
    assert_eq!(["e2e4 e7e5 g1", "1.e4 e5", " e2e4", "e7e5", "e2"].map(plies), [2, 2, 0, 0, 0]);
}

#[test]
fn a_models_ids_must_be_nothing_but_a_game() {
    for (name, text, expected) in [
        ("chess-squares", "e2e4 e7e5 f3", "malformed 3"),
        ("chess-squares", "e4", "malformed 1"),
        ("gpt2", "e2e4 e7e5 g1", "malformed 3"),
        ("chess-chars", ";1.e4 e5 2.N", "malformed 3"),
        ("chess-chars", ";1.e4 e5 2.Nf3 - + Nc6", "malformed 4"),
        ("chess-chars", ";1.e4 e5 9.Nf3", "malformed 3"),
        ("chess-chars", ";1.e4 e5 2.N;1.d4 d5 2.", "malformed 3"),
        ("chess-chars", "+-", "malformed 1"),
        ("gpt2", "1.e4 e5 2.Nf3 1-0 banana", "malformed 4"),
        ("gpt2", "1. e4 {best} 1... e5 2. Nf3 1-0 1. d4 d5 2", ""),
    ] {
        let tokenizer = open(name).unwrap();
        let ids = format!("{:?}", tokenizer.encode(text).unwrap());
        let mut games = Games::new(ids.as_bytes()).decoded_by(tokenizer);
        let faults = std::iter::from_fn(|| games.next_text()).filter_map(|text| text.unwrap().judge().stop);
        assert_eq!(
            String::from_iter(faults.map(|fault| format!("{} {}", fault.cause.name(), fault.ply + 1))),
            expected,
            "{text}"
        );
    }
}

#[test]
fn an_id_past_the_vocabulary_is_named() {
    let mut games = Games::new(&b"1035 1210"[..]).decoded_by(open("chess-squares").unwrap());
    let fault = games.next_text().unwrap().unwrap().judge().stop.unwrap();
    assert!(
        fault.reason.ends_with("(id 1035 is not in this tokenizer's vocabulary, whose ids end at 71)"),
        "{fault:?}"
    );
}

#[test]
fn nothing_follows_an_unknown_id_and_a_new_game_follows_the_end() {
    let next = Continuations::new(Scheme::new(open("chess-squares").unwrap(), None).unwrap());
    assert_eq!(next.after("1 37 999").unwrap_err().to_string(), "id 999 names no token");
    assert!(next.after("1 37 39 3").unwrap_err().to_string().contains("[UNK]"));
    for ended in ["1 37 39 2", "e2e4 [EOS]"] {
        assert_eq!(next.after(ended).unwrap(), next.after("").unwrap());
    }
}

#[test]
fn a_tokenizer_that_starts_with_a_space_is_allowed_its_own_ids() {
    let vocab = ["▁", "1", ".", "e", "4", "5"].into_iter().chain("236789abcdfghxNBRQKO-+#=".split_inclusive(|_| true));
    let vocab: serde_json::Map<_, _> = vocab.zip(0..).map(|(token, id)| (token.to_owned(), id.into())).collect();
    let metaspace = serde_json::json!({ "type": "Metaspace", "replacement": "▁" });
    let file = serde_json::json!({ "model": { "vocab": vocab, "merges": [] }, "pre_tokenizer": metaspace, "decoder": metaspace });
    let tokenizer = mergewalk::load::Loader::new().open_bytes("test", file.to_string().as_bytes()).unwrap();
    let ids = tokenizer.encode("1.e4 e5").unwrap();
    let next = Continuations::new(Scheme::new(tokenizer, Some(Writing::Text(Notation::Numbered))).unwrap());
    (0..ids.len()).for_each(|len| assert!(next.after_ids(&ids[..len]).unwrap().ids.contains(&ids[len]), "{len}"));
}
