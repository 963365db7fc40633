//! Past a limit comes a refusal that names it.

use crate::{folder_with, harness::PROGRAM, run, run_in};

const MIB: usize = 1 << 20;

#[test]
fn spans_have_a_lower_limit_than_ids() {
    let text = "word ".repeat(16 * MIB / 5 + 1);
    for format in ["table", "json"] {
        run(&["encode", "--format", format], &text).assert_refused("limit of 16 MiB for tokens with their spans");
    }
    let ran = run(&["encode", "--jsonl"], format!("{{\"text\": \"{text}\"}}\n{{\"text\": \"a\"}}\n"));
    let replies: Vec<_> = ran.out.lines().collect();
    assert!(ran.code == 1 && replies[0].contains("limit of 16 MiB") && replies[1].contains(r#""ids":[64]"#));
}

#[test]
fn compare_points_to_streaming() {
    let text = "word ".repeat(MIB);
    run(&["compare", "-t", "gpt2", "-t", "cl100k"], &text).assert_refused("limit of 4 MiB; `-f -` streams");
    assert_eq!(run(&["compare", "-t", "gpt2", "-t", "cl100k", "-f", "-"], &text).code, 0);
}

#[test]
fn a_few_ids_cannot_ask_for_endless_text() {
    let spaces_128 = "58040 ";
    run(&["decode"], spaces_128.repeat(2 * MIB + 1)).assert_refused("limit of 256 MiB");
    run(&["why", "--ids", "-"], spaces_128.repeat(MIB / 8 + 1)).assert_refused("limit of 16 MiB");
}

#[test]
fn json_is_counted_before_it_becomes_a_tree() {
    let zeros = format!("[{}0]", "0,".repeat(2_000_000));
    let chat = format!(r#"{{"messages": {zeros}}}"#);
    run(&["encode", "--chat", "-"], &chat).assert_refused("limit of 500,000 values");
    let ran = run(&["encode", "--jsonl"], format!("{chat}\n{{\"text\": \"a\", \"unread\": {zeros}}}\n"));
    let replies: Vec<_> = ran.out.lines().collect();
    assert!(replies[0].contains("limit of 500,000 values") && replies[1].contains(r#""ids":[64]"#), "{replies:?}");

    let tokenizer = format!(r#"{{"decoder": {zeros}, "model": {{"vocab": {{"a": 0}}, "merges": []}}}}"#);
    let folder = folder_with(&[
        ("tokenizer.json", tokenizer.as_bytes()),
        ("vocab.txt", b"[UNK]\n[CLS]\n[SEP]\na\n"),
        ("tokenizer_config.json", chat.as_bytes()),
    ]);
    let open = |name| run_in(folder.path(), &["encode", "-t", name, "a"], "");
    open("tokenizer.json").assert_refused("in `decoder`: the JSON has more than the limit of 500,000 values");
    open("vocab.txt").assert_refused("in tokenizer_config.json: the JSON has more than the limit of 2,000,000 values");
}

#[test]
fn a_pattern_that_explodes_gives_up() {
    run(&["encode", "--pattern", r"(a+)+\1b", &"a".repeat(60)], "").assert_refused("1,000,000 steps of backtracking");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_blamed_on_the_output() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let mut command = std::process::Command::new(PROGRAM);
    let output = command.args(["encode", "a"]).stdout(full).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        (output.status.code(), &*message),
        (Some(2), "error: cannot write the output: No space left on device\n")
    );
}

#[test]
fn a_page_of_parquet_is_measured_before_it_is_read() {
    let mut bytes = std::fs::read("tests/references/rows.parquet").unwrap();
    assert_eq!([bytes[4], bytes[6]], [0x15; 2], "the first page's header follows the signature");
    bytes[7..12].copy_from_slice(&[0xFE, 0xFF, 0xFF, 0xFF, 0x0F]);
    let folder = folder_with(&[("a.parquet", &bytes)]);
    let ran = run_in(folder.path(), &["data", "check", "a.parquet"], "");
    assert!(ran.code != 0 && (ran.out + &ran.err).contains("limit of 1 GiB"));
}
