use crate::harness::{self, Ran, words};
use serde_json::{Value, json};

const GAMES: &str = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7+ 1-0\n1. e4 Ke7\n1. d4 d5 *\n*\n";

fn run(arguments: &str, input: &str) -> (i32, String, String) {
    let Ran { code, out, err } = harness::run(&words(&format!("chess {arguments}")), input);
    (code, out, err)
}

#[test]
fn convert_keeps_a_line_for_every_game() {
    let (status, out, errors) = run("convert --to san", GAMES);
    assert_eq!((status, &*out), (1, "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#\n\nd4 d5\n\n"));
    assert_eq!(errors, "error: standard input, game 2, line 2: `1...Ke7` is illegal: the pawn on e7 is Black's own\n");
    assert_eq!(run("convert --to uci", "*"), (0, "\n".into(), String::new()));
}

#[test]
fn convert_says_when_a_line_loses_the_start() {
    let (status, out, notes) = run("convert --to uci", &crate::from_fen("4k3/8/8/8/8/8/8/4K3 w", "Ke2"));
    assert_eq!((status, &*out), (0, "e1e2\n"));
    assert!(notes.contains("--to pgn and --to fen keep it"), "{notes}");
}

#[test]
fn what_cannot_be_read_at_all_is_exit_2() {
    for (arguments, input, cause) in [
        ("convert --to uci no-such.pgn", "", "cannot read `no-such.pgn`"),
        ("convert --to uci", "BZh91AY&SY", "its bzip2 data is cut short"),
        ("stats", "\n", "has no games"),
        ("stats --notation fen", "e4", "expected extended, uci"),
    ] {
        let (status, out, errors) = run(arguments, input);
        assert!(status == 2 && out.is_empty() && errors.contains(cause), "{arguments}: {errors}");
    }
}

#[test]
fn stats_counts_each_tokenizer_in_its_own_notation() {
    let (status, out, _) = run("stats -t chess-atomic -t chess-uci --context 8 --format json", GAMES);
    let report: Value = serde_json::from_str(&out).unwrap();
    let figures = |key: &str| json!([report["tokenizers"][0][key], report["tokenizers"][1][key]]);
    assert_eq!((status, &report["failures"]), (1, &json!(1)));
    assert_eq!(
        ["notation", "games", "plies", "tokens", "over_context", "round_trips", "dropped_characters", "unused"]
            .map(figures),
        [
            json!(["extended", "uci"]),
            json!([3, 3]),
            json!([9, 9]),
            json!([38, 9]),
            json!([1, 0]),
            json!([2, 3]),
            json!([{"(": 1, ")": 1, "*": 1}, {}]),
            json!([53, 1_959]),
        ]
    );
    let bins = report["tokenizers"][0]["histogram"].as_array().unwrap();
    assert_eq!(bins.iter().map(|bin| bin["games"].as_u64().unwrap()).sum::<u64>(), 3);
    assert!(bins.iter().any(|bin| bin["max"] == 8));
}

#[test]
fn stats_does_not_depend_on_the_threads() {
    let games = include_str!("../../assets/games/famous.pgn").repeat(100);
    let [one, three] = ["1", "3"].map(|threads| run(&format!("stats --threads {threads}"), &games));
    assert!(one.1.starts_with("600 games"), "{}", one.1);
    assert_eq!(one, three);
}

fn run_in(folder: &tempfile::TempDir, arguments: &str) -> (i32, String, String) {
    let Ran { code, out, err } = harness::run_in(folder.path(), &words(arguments), "");
    (code, out, err)
}

fn with_famous_games() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("games.pgn"), include_str!("../../assets/games/famous.pgn").repeat(9)).unwrap();
    folder
}

#[test]
fn check_gives_each_games_first_fault() {
    let (status, out, _) = run("check --format json", GAMES);
    let report: Value = out.parse().unwrap();
    assert_eq!((status, &report["games"], &report["legal_games"]), (1, &json!(4), &json!(3)));
    assert_eq!(
        ["game", "ply", "cause"].map(|key| &report["faults"][0][key]),
        [&json!(2), &json!(2), &json!("blocked")]
    );
    for command in ["check", "stats", "convert --to uci", "encode"] {
        let (status, _, errors) = run(command, "15 6 4\n27 9\n");
        assert!(status == 2 && errors.contains("it holds token ids"), "{command}: {errors}");
    }
    assert_eq!(run("convert --to san -t chess-squares", "37 39\n").1, "e4\n");
}

#[test]
fn whatever_encode_writes_passes_check_and_opens_as_data() {
    let folder = with_famous_games();
    for tokenizer in ["chess-uci", "chess-lossless", "chess-chars", "gpt2"] {
        for file in ["ids.txt", "ids.npy", "ids.bin"] {
            assert_eq!(run_in(&folder, &format!("chess encode games.pgn -t {tokenizer} -o {file} --force")).0, 0);
            let (status, out, errors) = run_in(&folder, &format!("chess check {file} -t {tokenizer} --format json"));
            assert_eq!(
                (status, &out.parse::<Value>().unwrap()["legal_games"]),
                (0, &json!(54)),
                "{tokenizer} {file} {errors}"
            );
        }
        let (status, out, _) = run_in(&folder, &format!("data check ids.txt -t {tokenizer} --format json"));
        assert_eq!((status, &out.parse::<Value>().unwrap()["records"]), (0, &json!(54)));
    }
    assert!(run_in(&folder, "chess encode games.pgn -o games.pgn --force").2.contains("it is an input"));
}

#[test]
fn encode_filters_games_and_can_keep_a_legal_prefix() {
    let csv = "white_rating,black_rating,moves\n1500,2100,e4\n2000,2100,d4 d5\n2200,2100,e4 e4\n,,e4\n";
    let encode = |flags: &str| run(format!("encode -t chess-squares {flags}").trim(), csv);
    assert_eq!((encode("").0, &*encode("").1), (1, "37 39\n29 31 34 32\n37 39\n"));
    assert_eq!(encode("--min-elo 2000 --keep-prefix").1, "29 31 34 32\n37 39\n");
    assert_eq!(encode("--min-plies 2").1, "29 31 34 32\n");
    assert!(encode("--max-elo 2100").2.contains("took 2 of 4 games, and left out 1 by rating, 1 without ratings"));
    assert_eq!(encode("--min-plies 9").0, 2);
}

#[test]
fn trained_tokens_span_moves_only_if_asked_and_stats_knows_their_notation() {
    let folder = with_famous_games();
    for (notation, flag) in [("uci", "--force"), ("spaced", "--force"), ("uci", "--force --across-moves")] {
        assert_eq!(
            run_in(&folder, &format!("chess train games.pgn --notation {notation} --vocab-size 150 -o t.json {flag}"))
                .0,
            0
        );
        let file: Value = std::fs::read_to_string(folder.path().join("t.json")).unwrap().parse().unwrap();
        let spans_moves = file["model"]["vocab"].as_object().unwrap().keys().any(|token| token.trim().contains(' '));
        let stats: Value = run_in(&folder, "chess stats games.pgn -t t.json --format json").1.parse().unwrap();
        let own = ["notation", "round_trips", "vocabulary_size"].map(|key| &stats["tokenizers"][0][key]);
        assert_eq!((own, spans_moves), ([&json!(notation), &json!(54), &json!(150)], flag.contains("across")));
    }
    let watch = "chess train games.pgn --across-moves --watch --step 60 --snapshot - --size 80x24";
    assert!(run_in(&folder, watch).1.contains("Opening ─ token"));
}

#[test]
fn next_answers_each_line_even_after_a_bad_one() {
    let (status, out, _) = run("next -t chess-squares --jsonl", "{\"moves\": \"e2e5\"}\n{\"ids\": [37]}\n");
    let lines = Vec::from_iter(out.lines().map(|line| line.parse::<Value>().unwrap()));
    assert!(status == 1 && lines[0]["error"].is_string(), "{out}");
    assert_eq!(lines[1], json!({ "ids": [38, 39], "tokens": ["e3", "e4"], "may_end": false }));
}
