use assert_cmd::Command;
use serde_json::{Value, json};

const GAMES: &str = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7+ 1-0\n1. e4 Ke7\n1. d4 d5 *\n*\n";

fn run(arguments: &str, input: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mergewalk"));
    let output = command.arg("chess").args(arguments.split(' ')).write_stdin(input).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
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
    assert!(notes.contains("--to pgn keeps it"), "{notes}");
}

#[test]
fn what_cannot_be_read_at_all_is_exit_2() {
    for (arguments, input, cause) in [
        ("convert --to uci no-such.pgn", "", "cannot read `no-such.pgn`"),
        ("convert --to uci", "BZh91AY&SY", "it is compressed"),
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
