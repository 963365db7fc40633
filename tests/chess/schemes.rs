//! Vocabularies that come with a scheme or without one, and positions.

use crate::harness::{Ran, folder_with, run_in, words};
use mergewalk::chess::Spelling;
use serde_json::json;
use tempfile::TempDir;

const RATED: &str = r#"{"version": 1, "start": ["[BOS]", "<{white_elo}>", "<{black_elo}>"],
    "move": ["{side}{piece}", "{from}_f", "{to}_t", "{promotion}", "<SP>"], "end": ["<{result}>", "[EOS]"], "elo_step": 100}"#;
const GAME: &str = "[WhiteElo \"1550\"]\n[BlackElo \"1699\"]\n\n1. e4 e5 1-0\n";
const PROMOTING: &str = "a2a4 b7b5 a4b5 h7h6 b5b6 h6h5 b6a7 h5h4";

fn squares(pattern: &str) -> Vec<String> {
    let names = ('a'..='h').flat_map(|file| (1..=8).map(move |rank| format!("{file}{rank}")));
    names.map(|name| pattern.replace("{}", &name)).collect()
}

fn vocabulary(lists: &[Vec<String>], more: &str) -> Vec<String> {
    "[PAD] [BOS] [EOS] [UNK]"
        .split(' ')
        .chain(more.split_whitespace())
        .map(str::to_owned)
        .chain(lists.concat())
        .collect()
}

fn rated_vocabulary() -> Vec<String> {
    let others = "<SP> <1500> <1600> <1700> <1-0> <0-1> q r b n WP WN WB WR WQ WK BP BN BB BR BQ BK <MASK>";
    vocabulary(&[squares("{}_f"), squares("{}_t")], others)
}

struct Model {
    folder: TempDir,
    tokens: Vec<String>,
}

impl Model {
    fn new(tokens: Vec<String>, scheme: Option<&str>) -> Model {
        let table =
            json!(serde_json::Map::from_iter(tokens.iter().cloned().zip((0..).map(|id| json!(id))))).to_string();
        let files =
            [("vocab.json", table.as_bytes())].into_iter().chain(scheme.map(|text| ("chess.json", text.as_bytes())));
        Model { folder: folder_with(&Vec::from_iter(files)), tokens }
    }

    fn ids(&self, tokens: &str) -> String {
        let id = |word| self.tokens.iter().position(|token| token == word).unwrap().to_string();
        Vec::from_iter(tokens.split_whitespace().map(id)).join(" ") + "\n"
    }

    fn run(&self, command: &str, input: &str) -> Ran {
        run_in(self.folder.path(), &words(&format!("chess {command} -t .")), input)
    }

    /// The cause and the ply of the first fault in some tokens.
    fn fault(&self, tokens: &str) -> String {
        let report = self.run("check --format json", &self.ids(tokens)).json();
        let fault = &report["faults"][0];
        format!("{} {}", fault["cause"].as_str().unwrap_or("none"), fault["ply"])
    }
}

fn chess(command: &str, input: &str) -> Ran {
    crate::harness::run(&words(&format!("chess {command}")), input)
}

#[test]
fn a_scheme_beside_the_vocabulary_drives_every_command() {
    let model = Model::new(rated_vocabulary(), Some(RATED));
    let ids = model.ids("[BOS] <1500> <1600> WP e2_f e4_t <SP> BP e7_f e5_t <SP> <1-0> [EOS]");
    assert_eq!(model.run("encode", GAME).out, ids);
    assert_eq!(
        model.run("encode", r#"{"moves": "e4 e5", "white_elo": 1550, "black_elo": 1699, "result": "1-0"}"#).out,
        ids
    );
    assert!(model.run("convert --to pgn", &ids).out.ends_with("[BlackElo \"1600\"]\n\n1. e4 e5 1-0\n\n"));
    assert_eq!(model.run("stats --format json", GAME).json()["tokenizers"][0]["round_trips"], 1);
    assert_eq!(model.run("next", &model.ids("[BOS] <1500> <1600> WN g1_f")).out, model.ids("f3_t h3_t"));
    assert_eq!(model.run("next", "e4").out, model.ids("BP BN"));
    assert_eq!(model.run("next", &model.ids("[BOS] <1500>")).out, model.ids("<1500> <1600> <1700>"));
}

#[test]
fn only_an_end_token_or_the_next_start_ends_a_game() {
    let model = Model::new(rated_vocabulary(), Some(RATED));
    let game = "[BOS] <1500> <1600> WP e2_f e4_t <SP> BP e7_f e5_t <SP>";
    let report =
        model.run("check --format json", &model.ids(&format!("{game} <1-0> [EOS] {game} {game} [PAD]"))).json();
    assert_eq!([&report["games"], &report["legal_plies"]], [3, 6]);

    let guessed = Model::new(vocabulary(&[squares("{}")], "q r b n <SP>"), None);
    let report = guessed.run("check --format json", &guessed.ids("e2 e4 <SP> e7 e5 <SP> [EOS] d2 d4")).json();
    assert_eq!([&report["games"], &report["legal_games"]], [2, 2]);
    assert!(report["ignored"].to_string().contains("<SP>"));
}

#[test]
fn a_shard_gives_its_games_back() {
    let model = Model::new(rated_vocabulary(), Some(RATED));
    assert_eq!(model.run("encode -o games.npy", &[GAME; 3].join("\n")).code, 0);
    assert_eq!(model.run("convert --to san games.npy", "").out, "e4 e5\n".repeat(3));
}

#[test]
fn each_fault_in_a_schemes_ids_has_its_cause() {
    let model = Model::new(rated_vocabulary(), Some(RATED));
    for (moves, expected) in [
        ("WP e2_f e5_t <SP>", "unreachable 1"),
        ("WN e2_f e4_t <SP>", "no-such-piece 1"),
        ("WP e2_f e4_t <SP> WP d2_f d4_t <SP>", "wrong-side 2"),
        ("WP e2_f e4_t q <SP>", "bad-promotion 1"),
        ("WP e2_f e4_t BP e7_f e5_t", "malformed 1"),
        ("WP e2_f e4_t <SP> <MASK>", "malformed 2"),
        ("WP e2_f <1-0> [EOS]", "malformed 1"),
        ("WP e2_f e4_t <SP> <1-0> BP e7_f e5_t <SP>", "malformed 2"),
    ] {
        assert_eq!(model.fault(&format!("[BOS] <1500> <1600> {moves}")), expected, "{moves}");
    }
    assert_eq!(model.fault("[BOS] <1500> WP e2_f e4_t <SP>"), "malformed 1");
}

#[test]
fn a_game_with_an_unknown_token_fails() {
    let model = Model::new(rated_vocabulary(), Some(RATED));
    let ran = model.run("encode", &[GAME, &GAME.replace("1550", "2400"), "\n1. d4 1-0"].join("\n"));
    assert_eq!((ran.code, ran.out.lines().count()), (1, 1));
    assert!(
        ran.err.contains("game 2: the vocabulary has no token `<2400>`") && ran.err.contains("lacks WhiteElo"),
        "{}",
        ran.err
    );
    let ran = chess("encode -t chess-uci", "e4 --\ne4");
    assert!(ran.code == 1 && ran.err.contains("no token `0000`, which move 1 needs"), "{}", ran.err);
}

#[test]
fn a_known_scheme_is_found_by_the_vocabulary() {
    let moves = mergewalk::load::open("chess-uci").unwrap();
    let moves = Vec::from_iter(moves.vocab().tokens().skip(4).map(|token| token.spelling().into_owned()));
    let of_white = Vec::from_iter(moves.iter().filter(|word| word.len() == 4 || word.contains('8')).cloned());
    let capitals = Vec::from_iter(moves.iter().map(|word| word[..4].to_owned() + &word[4..].to_uppercase()));
    for (tokens, expected) in [
        (vocabulary(&[squares("{}")], "q r b n"), "h5 h4 a7 b8 q"),
        (vocabulary(&[squares("{}")], "Q R B N"), "h5 h4 a7 b8 Q"),
        (vocabulary(&[moves], "1-0 0-1"), "h5h4 a7b8q"),
        (vocabulary(&[capitals], ""), "h5h4 a7b8Q"),
        (vocabulary(&[of_white], ""), "h4h5 a7b8q"),
    ] {
        let model = Model::new(tokens, None);
        let ids = model.run("encode", &format!("{PROMOTING} a7b8q")).out;
        assert!(ids.ends_with(&model.ids(expected)), "{expected}");
        assert_eq!(model.run("check", &ids).code, 0, "{expected}");
    }
}

#[test]
fn a_vocabulary_that_nothing_fits_is_refused_and_gets_a_draft() {
    let families = "C_W C_B PI_P PI_N PI_B PI_R PI_Q PI_K PR_NONE PR_Q PR_R PR_B PR_N <SP> <THINK>";
    let model = Model::new(vocabulary(&[squares("SQ_{}")], families), None);
    model.run("encode", "e4").assert_refused("mergewalk chess scheme -t .");

    // The shell makes the file before the command runs.
    let path = model.folder.path().join("chess.json");
    std::fs::write(&path, "").unwrap();
    let drafted = model.run("scheme", "");
    assert!(drafted.err.contains("leaves 1 token unexplained: <THINK>"), "{}", drafted.err);
    std::fs::write(&path, drafted.out).unwrap();
    assert_eq!(model.run("encode", "Nf3").out, model.ids("C_W PI_N SQ_g1 SQ_f3 PR_NONE <SP>"));
}

#[test]
fn a_bad_scheme_is_refused_by_its_entry_and_field() {
    for (rest, cause) in [
        (r#""move": ["{from}", "{too}_t"]"#, "entry 2 of `move`, `{too}_t`, the field `too` cannot be used"),
        (r#""move": ["{to}"], "start": ["{from}"]"#, "entry 1 of `start`, `{from}`, the field `from`"),
        (r#""move": ["{to"]"#, "is not closed"),
        (r#""move": ["{to}", 3]"#, "entry 2 of `move` is not a string"),
        (r#""move": ["e4"]"#, "`move` must list"),
        (r#""move": ["{to}"], "spell": {"promotion": {"Q": "=Q"}}"#, "in `spell.promotion`, `Q` is never a value"),
        (r#""move": ["{to}"], "spell": {"flags": {"+x": "!"}}"#, "in `spell.flags`, `+x` is never a value"),
        (r#""move": ["{to}"], "spell": {"colour": {}}"#, "`colour` is not a field"),
        (r#""move": ["{to}"], "elo_step": 0"#, "`elo_step` must be"),
        (r#""move": ["{to}"], "mirror": true"#, "`mirror` is not a key"),
    ] {
        let error = format!("{{\"version\": 1, {rest}}}").parse::<Spelling>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Model::new(rated_vocabulary(), Some(r#"{"version": 2}"#))
        .run("encode", GAME)
        .assert_refused("chess.json: its `version` is 2");
}

#[test]
fn a_token_to_a_line_is_a_table_with_or_without_special_tokens() {
    for (lines, expected) in [("e2e4\r\ne7e5\r\n", "0 1\n"), ("[PAD]\n[UNK]\ne7e5\ne2e4\n", "3 2\n")] {
        let folder = folder_with(&[("moves.txt", lines.as_bytes())]);
        assert_eq!(run_in(folder.path(), &words("chess encode -t moves.txt"), "e4 e5").out, expected);
    }
}

#[test]
fn a_knight_apart_from_its_square_is_no_pawn_move() {
    assert!(chess("convert --to uci", "1. d4 N f6 2. N f3").err.contains("`1...N` stands apart from its square"));
    assert_eq!(
        chess("convert --to san", "1. e4 e5 N 2. Nf3 N Nc6*\n1. f3 e5 2. g4 Qh4#0-1").out,
        "e4 e5 Nf3 Nc6\nf3 e5 g4 Qh4#\n"
    );
}

#[test]
fn another_spelling_is_counted_in_text_and_is_a_fault_in_ids() {
    let castling = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1h1";
    let text = format!("{PROMOTING} a7b8Q\n{castling}\n1. e4 d5 2. ed5 Qd5 3. Ngf3");
    let report = chess("check --format json", &text).json();
    assert_eq!([&report["legal_games"], &report["respelled"]], [3, 3]);
    for (tokenizer, moves, cause) in [
        ("chess-uci", castling, "misspelled"),
        ("gpt2", "1.e4 e5 2.Ngf3", "misspelled"),
        ("chess-chars", ";1.e4 --", "null-move"),
    ] {
        let ids = crate::harness::run(&["encode", "-t", tokenizer, moves], "").out;
        assert_eq!(chess(&format!("check -t {tokenizer} --format json"), &ids).json()["faults"][0]["cause"], cause);
    }
}

#[test]
fn a_records_fen_and_variant_are_its_tags() {
    let folder = folder_with(&[("puzzles.csv", b"Id,Fen,Moves\n1,4k3/8/8/8/8/8/r7/4K2R w K - 7 30,e1g1\n")]);
    let fens = run_in(folder.path(), &words("chess convert --to fen puzzles.csv"), "").out;
    assert_eq!(fens, "4k3/8/8/8/8/8/r7/4K2R w K - 7 30\n4k3/8/8/8/8/8/r7/5RK1 b - - 8 30\n");
    run_in(folder.path(), &words("chess encode -t chess-uci puzzles.csv"), "").assert_refused("-t chess-fen");
    let ids = run_in(folder.path(), &words("chess encode -t chess-fen puzzles.csv"), "").out;
    assert_eq!(chess("convert --to fen -t chess-fen", &ids).out, fens);
    chess("encode", r#"{"moves": "e3", "variant": "antichess"}"#).assert_refused("antichess");
}

#[test]
fn a_fen_names_the_en_passant_square_only_if_the_capture_is_legal() {
    let fens = chess("convert --to fen", "e4 a6 e5 d5").out;
    assert_eq!(Vec::from_iter(fens.lines().map(|fen| fen.split(' ').nth(3).unwrap())), ["-", "-", "-", "-", "d6"]);
}

#[test]
fn what_is_no_position_has_a_named_fault() {
    let tokenizer = mergewalk::load::open("chess-fen").unwrap();
    let start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
    let ids = tokenizer.encode(&format!(" {start}\r\n")).unwrap();
    assert_eq!((&ids[..3], &ids[65..]), (&[29, 20, 19][..], &[28, 27, 21, 22, 30, 30, 0, 30, 30, 1, 30, 30][..]));
    for (from, to, cause) in [(" 0 1", "", "six fields"), ("/8/P", "/7/P", "rank 3"), (" 1", " 1000", "move number")] {
        assert!(tokenizer.encode(&start.replace(from, to)).unwrap_err().to_string().contains(cause), "{cause}");
    }
    for (place, id, cause) in
        [(0, 30, "side to move"), (9, 3, "a7 holds `3`"), (5, 30, "one king"), (71, 30, "halfmove")]
    {
        let mut wrong = ids.clone();
        wrong[place] = id;
        let ran = chess("check -t chess-fen", &format!("{wrong:?}"));
        assert!(ran.code == 1 && ran.out.contains(cause), "{}", ran.out);
    }
}

#[test]
fn every_file_with_latin_1_tags_is_named() {
    let pgn = b"[White \"R\xE9ti\"]\n\n1. e4 *\n";
    let folder = folder_with(&[("a.pgn", pgn), ("b.pgn", pgn)]);
    let notes = run_in(folder.path(), &words("chess check ."), "").err;
    assert!(notes.contains("a.pgn has tags") && notes.contains("b.pgn has tags"), "{notes}");
}
