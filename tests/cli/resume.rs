//! The state that the explorer saves, and what comes back from it.

use crate::{folder_with, harness::PROGRAM, terminal::Terminal};
use base64::Engine;
use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

const JAM: &str = "exec \"$0\" -t gpt2 'strawberry jam'";

/// What a shell command prints, with `mergewalk` standing for the program.
fn shell(state_home: &Path, script: &str) -> String {
    let script = format!("mergewalk() {{ \"$0\" --snapshot - \"$@\" 2>&1; }}; {script}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, PROGRAM]).env("XDG_STATE_HOME", state_home);
    String::from_utf8(shell.output().unwrap().stdout).unwrap()
}

#[track_caller]
fn assert_resumes(state_home: &Path, expected: &[&str]) {
    let screen = shell(state_home, "mergewalk --resume");
    expected.iter().for_each(|text| assert!(screen.contains(text), "`{text}` is not in:\n{screen}"));
}

#[test]
fn every_way_out_saves_the_view() {
    for way_out in ["q", "\x03", "TERM", "HUP", "INT"] {
        let home = folder_with(&[]);
        let mut terminal = Terminal::keeping_state_in(home.path(), JAM);
        terminal.send("lllH").wait_for("3 steps so far");
        if way_out.len() == 1 { terminal.send(way_out) } else { terminal.signal(way_out) }.finish();
        assert_resumes(home.path(), &["gpt2", "strawberry·jam", "step 3/10", "History"]);
    }
}

#[test]
fn only_its_owner_can_read_the_state() {
    let home = folder_with(&[]);
    Terminal::keeping_state_in(home.path(), &format!("umask 0; {JAM}")).send("q").finish();
    let mode = |name| fs::metadata(home.path().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["mergewalk", "mergewalk/state.json", "mergewalk/recent.json"].map(mode), [0o700, 0o600, 0o600]);
}

#[test]
fn saving_can_be_turned_off_and_a_snapshot_saves_nothing() {
    let home = folder_with(&[]);
    Terminal::keeping_state_in(home.path(), &format!("{JAM} --no-save")).send("q").finish();
    assert!(shell(home.path(), "mergewalk jam").contains("step 0/"));
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
    assert_resumes(home.path(), &["there is nothing to resume"]);
}

#[test]
fn version_1_opens() {
    let state = include_bytes!("state-1.json");
    let home = folder_with(&[("mergewalk/state.json", state)]);
    assert_resumes(home.path(), &["gpt2", "strawberry·jam", "Forest ─ step 3/"]);
    assert!(shell(home.path(), "mergewalk --resume --screen compare").contains("o200k"));
}

#[test]
fn a_newer_state_is_neither_read_nor_replaced() {
    let newer = br#"{"version": 999, "text": "kept"}"#;
    let home = folder_with(&[("mergewalk/state.json", newer)]);
    assert_resumes(home.path(), &["version 999, from a newer mergewalk"]);
    assert!(Terminal::keeping_state_in(home.path(), JAM).send("q").finish().contains("cannot save the state"));
    assert_eq!(fs::read(home.path().join("mergewalk/state.json")).unwrap(), newer);
}

#[test]
fn a_damaged_state_is_named_and_then_replaced() {
    let home = folder_with(&[("mergewalk/state.json", b"{\"version\": 1, \"te")]);
    assert_resumes(home.path(), &["state.json", "damaged"]);
    Terminal::keeping_state_in(home.path(), JAM).send("q").finish();
    assert_resumes(home.path(), &["strawberry·jam"]);
}

#[test]
fn the_pickers_list_what_an_earlier_run_opened() {
    let home = folder_with(&[("my notes.txt", b"hi"), ("few/vocab.json", br#"{"h": 0, "i": 1}"#)]);
    let first = "cd \"$XDG_STATE_HOME\"; exec \"$0\" -t few/vocab.json -f 'my notes.txt'";
    Terminal::keeping_state_in(home.path(), first).send("q").finish();
    let mut terminal = Terminal::keeping_state_in(home.path(), JAM);
    terminal.send("t").wait_for("few/vocab.json").send("\x1B").wait_for("q quit");
    terminal.send("o").wait_for("my notes.txt").send("\x03").finish();
}

#[test]
fn the_copied_command_opens_the_same_view() {
    let home = folder_with(&[]);
    let text = r#"-- "-it's \$(id) \`id\`$(printf '\033[2J\t')
two""#;
    let mut terminal = Terminal::keeping_state_in(home.path(), &format!("exec \"$0\" -t gpt2 {text}"));
    let written = terminal.send("ll]]F\x10as a command\r").wait_for("Copied this view").send("q").finish();
    let copied = written.split("\x1B]52;c;").nth(1).unwrap().split(['\x1B', '\x07']).next().unwrap();
    let command = String::from_utf8(base64::engine::general_purpose::STANDARD.decode(copied).unwrap()).unwrap();
    let screen = shell(home.path(), &command);
    assert!(screen.contains("-it's·$(id)·`id`‹ESC›[2J") && screen.contains("Forest ─ step 2/"), "{command}\n{screen}");
    assert_eq!(screen, shell(home.path(), "mergewalk --resume"));
}

#[test]
fn a_text_that_was_set_aside_is_saved_too() {
    let home = folder_with(&[]);
    let mut terminal = Terminal::keeping_state_in(home.path(), JAM);
    terminal.send("l3").wait_for("Token ─ er").send("\r").wait_for("own text back").send("q").finish();
    let mut terminal = Terminal::keeping_state_in(home.path(), "exec \"$0\" --resume");
    terminal.wait_for("own text back").wait_for("step 0/").send("\x1B").wait_for("Token ─ er");
    terminal.send("1").wait_for("strawberry·jam").wait_for("step 1/").send("q").finish();
}

#[test]
fn the_audit_opens_on_the_finding_that_lists_a_token() {
    let screen = shell(folder_with(&[]).path(), "mergewalk --screen audit --at 95");
    assert!(screen.contains("773 tokens") && screen.contains("id 95 "), "{screen}");
}

#[test]
fn only_a_first_run_is_welcomed() {
    let home = folder_with(&[]);
    Terminal::keeping_state_in(home.path(), JAM).wait_for("New here?").send("q").finish();
    assert!(!Terminal::keeping_state_in(home.path(), JAM).send("q").finish().contains("New"));
}

#[test]
fn version_1_opens_with_its_lent_text_and_its_dataset() {
    let state = serde_json::json!({
        "version": 1, "tokenizer": { "name": "gpt2" }, "text": "lent", "own_text": "my own", "pair": null,
        "place": { "views": ["data"], "at": 2, "left_out": ["the order"] },
        "corpus": { "name": "your text", "text": "aa ab", "sentence": "abba", "pattern": "none" },
        "game": { "source": "typed", "pgn": "1. h4 *" },
        "dataset": { "paths": ["rows.jsonl"] },
    });
    let home = folder_with(&[
        ("mergewalk/state.json", state.to_string().as_bytes()),
        ("rows.jsonl", b"{\"text\": \"a\"}\n{\"text\": \"b\"}"),
    ]);
    for (flags, shown) in
        [("", "Row 2"), ("--screen train", "your text"), ("--screen chess", "h4"), ("--screen walk", "own text back")]
    {
        let screen = shell(home.path(), &format!("cd \"$XDG_STATE_HOME\"; mergewalk --resume {flags}"));
        assert!(screen.contains(shown), "{screen}");
    }
    assert!(shell(home.path(), "mergewalk --resume 2").contains("my·own"));
}

#[test]
fn a_text_after_two_dashes_is_not_taken_for_a_command() {
    let screen = shell(folder_with(&[]).path(), "mergewalk -- encode");
    assert!(screen.contains("6 bytes") && !screen.contains("did you mean"), "{screen}");
}

#[test]
fn an_untouched_sample_is_not_saved_and_earlier_states_are_kept() {
    let home = folder_with(&[]);
    for script in [JAM, "exec \"$0\"", "exec \"$0\" marmalade", "exec \"$0\""] {
        Terminal::keeping_state_in(home.path(), script).send("q").finish();
    }
    assert_resumes(home.path(), &["marmalade"]);
    assert!(shell(home.path(), "mergewalk --resume 2").contains("strawberry·jam"));
    let listing = shell(home.path(), "mergewalk --resume 3");
    assert!(listing.contains("--resume 2") && !listing.contains("--resume 3"), "{listing}");
}
