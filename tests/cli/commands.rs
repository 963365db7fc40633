use crate::{folder_with, harness::PROGRAM, run, run_in};
use serde_json::{Value, json};

#[test]
fn encode_takes_an_argument_a_file_or_a_pipe() {
    let folder = folder_with(&[("a.txt", b"strawberry jam")]);
    for (args, input) in [
        (&["encode", "strawberry jam"][..], ""),
        (&["encode", "-f", "a.txt"], ""),
        (&["encode", "-t", "cl100k_base"], "strawberry jam"),
    ] {
        assert_eq!(run_in(folder.path(), args, input).out, "496 675 15717 20673\n");
    }
    assert!(run_in(folder.path(), &["encode", "a.txt"], "").err.contains("use -f a.txt"));
}

#[test]
fn text_is_read_as_people_save_it() {
    let clean = run(&["encode"], "café\r\n").out;
    let with_bom = run(&["encode"], "\u{FEFF}café\r\n");
    assert!(with_bom.out == clean && with_bom.err.contains("--raw keeps it"));
    assert_ne!(run(&["encode", "--raw"], "\u{FEFF}café\r\n").out, clean);
    assert_eq!(run(&["encode"], b"\xFF\xFEc\0a\0f\0\xE9\0\r\0\n\0").out, clean);
    assert_eq!(run(&["encode", "--encoding", "latin1"], b"caf\xE9\r\n").out, clean);
    run(&["encode"], b"caf\xE9\r\n").assert_refused("invalid UTF-8 at byte 3; name its encoding with --encoding");
    assert_ne!(run(&["encode"], "café\n").out, clean);
}

#[test]
fn changes_go_to_the_nearest_tokenizer_before_them() {
    let args = [
        "compare",
        "--format",
        "json",
        "-t",
        "gpt2",
        "-t",
        "gpt2",
        "--add-token",
        "ht",
        "-t",
        "gpt2",
        "--max-merges",
        "0",
        "the light",
    ];
    let rows = run(&args, "").json()["tokenizers"].clone();
    assert_eq!(
        [&rows[0]["ids"], &rows[1]["ids"], &rows[2]["tokens"]],
        [&json!([1169, 1657]), &json!([1169, 26106, 4352]), &json!(9)]
    );
    assert_eq!(run(&["encode", "--pattern", "gpt2", "2023"], "").out, "508 1419\n");
    run(&["encode", "--pattern", "gpt5", "x"], "").assert_refused("unknown pattern `gpt5`");
}

#[test]
fn special_tokens_are_read_unless_asked_not_to() {
    assert_eq!(run(&["encode", "-t", "tiny", "a[SEP]"], "").out, "69 3\n");
    assert_eq!(run(&["encode", "-t", "tiny", "--no-parse-special", "[SEP]"], "").out, "63 55 41 52 65\n");
    let pair = run(&["encode", "-t", "tiny", "--add-special", "--format", "json", "a", "--pair", "b"], "").json();
    assert_eq!((&pair["ids"], &pair["type_ids"]), (&json!([2, 69, 3, 70, 3]), &json!([0, 0, 0, 1, 1])));
    assert!(run(&["encode", "-t", "tiny"], "a".repeat(513)).err.contains("513 tokens pass the limit of 512"));
}

#[test]
fn decode_gives_the_exact_text() {
    assert_eq!(run(&["decode", "496", "675,15717"], "").out, "strawberry");
    assert_eq!(run(&["decode"], "\u{FEFF}tensor([[496,\r\n675]])\r\n").out, "straw");
    assert_eq!(run(&["decode", "160", "116"], "").out, "\u{FFFD}", "half a character, as tiktoken gives it");
    run(&["decode", "1", "100256"], "").assert_refused("id 100256 (at position 1) is not in the vocabulary");
}

#[test]
fn a_trace_has_ranks_and_spans() {
    let trace = run(&["trace", "--format", "json", "strawberry jam"], "").json();
    assert_eq!(
        trace["steps"][0],
        json!({ "kind": "merge", "span": [6, 8], "rank": 261, "left": 68, "right": 81, "merged": 261 })
    );
    assert_eq!((trace["steps"].as_array().unwrap().len(), &trace["ids"]), (10, &json!([496, 675, 15717, 20673])));
}

#[test]
fn a_bad_json_line_spoils_only_itself() {
    let ran = run(
        &["encode", "--jsonl"],
        b"\xEF\xBB\xBF{\"text\": \"a\"}\r\n\r\nnope\n{\"txt\": 1}\n{\"text\": \"\xFF\"}\n{\"text\": \"b\"}",
    );
    let lines: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((ran.code, &lines[0]["ids"], &lines[4]["ids"]), (1, &json!([64]), &json!([65])));
    assert!(lines[1..4].iter().all(|line| line["error"].is_string()));
    assert_eq!(run(&["count", "--jsonl"], r#"{"text": "strawberry"}"#).json(), json!({ "tokens": 3 }));
}

#[test]
fn vocab_searches_and_streams() {
    assert_eq!(run(&["vocab", "--jsonl", "--limit", "1", " the"], "").json()["spelling"], "Ġthe");
    assert!(run(&["vocab", "#15717"], "").out.contains("╰─ erry (rank 5515)"));
}

#[test]
fn the_explorer_says_what_to_use_without_a_terminal() {
    run(&["hello"], "").assert_refused("use `mergewalk encode`");
    run(&["encod"], "").assert_refused("did you mean `mergewalk encode`");
    run(&["encod", "hi"], "").assert_refused("did you mean `encode`");
    run(&["count", "how many tokens"], "").assert_refused("to use it as text");
    run(&["encode", "-t", "cl100", "x"], "").assert_refused("did you mean `cl100k`");
}

#[test]
fn escape_sequences_never_come_out_raw() {
    let nasty = "\x1B]0;x\x07\u{9B}";
    let commands = [
        &["encode", "--format", "table", nasty][..],
        &["encode", "-t", nasty, "x"],
        &["encode", "-f", nasty],
        &["encode", "--format", nasty],
        &["encode", "--pattern", &format!("({nasty}"), "x"],
        &["trace", nasty],
        &["why", nasty],
        &["seam", nasty, nasty],
        &["compare", "-t", "gpt2", "-t", "gpt2", "--add-token", nasty, nasty],
        &["vocab", "0x1B"],
        &["decode", "--format", "json", "215", "126", "249"],
    ];
    for args in commands {
        let ran = run(args, "");
        assert!(!(ran.out + &ran.err).contains(|c: char| c.is_control() && c != '\n'), "{args:?}");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    use std::process::{Command, Stdio};
    let mut child = Command::new(PROGRAM).arg("vocab").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_keeps_the_old_file_and_leaves_nothing() {
    let folder = folder_with(&[("out.json", b"old")]);
    run_in(folder.path(), &["export", "-t", "tiny", "-o", "out.json"], "").assert_refused("--force");
    let script = format!("ulimit -f 8; exec '{}' export -t tiny -o out.json --force", PROGRAM);
    let output = std::process::Command::new("sh").args(["-c", &script]).current_dir(folder.path()).output().unwrap();
    assert_eq!((output.status.code(), std::fs::read_dir(folder.path()).unwrap().count()), (Some(2), 1));
    assert_eq!(std::fs::read(folder.path().join("out.json")).unwrap(), b"old");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "error: cannot write out.json: File too large\n");
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    assert!(run(&["completions", "bash"], "").out.contains("--add-token"));
    assert!(run(&["man"], "").out.contains("mergewalk\\-encode(1)"));
}

#[test]
fn likely_slips_get_advice() {
    for (line, advice) in [
        ("-t gpt2 encode hi", "as in `mergewalk encode -t …`"),
        ("decode Cargo.toml", "use -f Cargo.toml"),
        ("why --ids ids.txt", "neither a file nor a list of ids"),
        ("encode hi --add-generation-prompt", "from --chat FILE"),
        ("encode hi -t https://example.com/gpt2", "give a hub id"),
    ] {
        run(&line.split(' ').collect::<Vec<_>>(), "").assert_refused(advice);
    }
    assert!(!run(&["encode", "-f", "no-such-file"], "").err.contains("os error"));
    assert_eq!(run(&["diff", "-t", "gpt2", "-t", "gpt2", "--max-merges", "9"], "").code, 1);
    assert!(run(&["why", "--ids", "496,675"], "").out.contains("for the text that they decode to"));
    assert_eq!(run(&["why", "--ids", "496,675", "-f", "-"], "strawberry").code, 1);
}
