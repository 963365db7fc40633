//! `--snapshot`, and the flags that open the explorer at a place.

use crate::{folder_with, run, run_in};
use std::fs;

#[track_caller]
fn assert_shows(args: &[&str], expected: &[&str]) {
    let ran = run(&[args, &["--snapshot", "-"]].concat(), "");
    expected.iter().for_each(|text| assert!(ran.out.contains(text), "`{text}` is not in:\n{}{}", ran.out, ran.err));
}

#[test]
fn every_screen_opens_by_name() {
    let titles = [
        ("walk", "Merge queue"),
        ("forest", "Forest ─ step 0/"),
        ("history", "History"),
        ("reading", "Reading"),
        ("why", "is the text cut here?"),
        ("pipeline", "Pipeline"),
        ("Compare", "Alignment"),
        ("gallery", "model-written"),
        ("vocab", "Builds"),
        ("merges", "Merges"),
        ("audit", "id-hole"),
        ("train", "Pair counts"),
        ("chess", "Morphy"),
    ];
    for (screen, title) in titles {
        assert_shows(&["--screen", screen], &[title]);
    }
    run(&["--screen", "forest,audit", "--snapshot", "-"], "").assert_refused("different screens");
}

#[test]
fn a_step_and_a_selection_are_reached() {
    assert_shows(&["--step", "4", "strawberry jam"], &["step 4/10"]);
    assert_shows(&["--step", "99", "--at", "11", "--word", "strawberry jam"], &["step 3/3", "one word"]);
    assert_shows(&["--screen", "train", "--step", "3"], &["step 3/"]);
    assert_shows(&["--screen", "vocab", "--at", "15717"], &["Token ─ berry"]);
    assert_shows(&["chess", "--step", "5"], &["step 5/33"]);
}

#[test]
fn a_snapshot_has_the_size_that_was_asked_for() {
    let screen = run(&["--snapshot", "-", "--size", "90x30"], "piped text").out;
    assert!(screen.contains("piped·text"));
    assert_eq!((screen.lines().map(|line| line.chars().count()).max(), screen.lines().count()), (Some(90), 30));
    run(&["--snapshot", "-", "--size", "5x5"], "").assert_refused("from 30x9");
}

#[test]
fn text_stays_text_in_every_format() {
    let folder = folder_with(&[]);
    for name in ["a.txt", "a.svg", "a.html"] {
        assert_eq!(run_in(folder.path(), &["--snapshot", name, "<script>&amp;]]>\x1B[2J\u{FFFF}"], "").code, 0);
        let written = fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(!written.contains(['\x1B', '\u{FFFF}']), "{name}");
        assert_eq!(written.contains("<script"), name == "a.txt");
        assert_eq!(written.contains("&lt;"), name != "a.txt");
    }
}

#[test]
fn a_snapshot_replaces_a_file_only_by_force_and_never_its_input() {
    let folder = folder_with(&[("a.txt", b"kept"), ("b.txt", b"old")]);
    let snapshot = |args: &[&str]| run_in(folder.path(), &[&["-f", "a.txt", "--snapshot"], args].concat(), "");
    snapshot(&["b.txt"]).assert_refused("--force");
    snapshot(&["a.txt", "--force"]).assert_refused("it is an input");
    snapshot(&["b.png"]).assert_refused(".txt, .svg or .html");
    assert_eq!(snapshot(&["b.txt", "--force"]).code, 0);
    let [input, output] = ["a.txt", "b.txt"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(input == "kept" && output.contains("Input ─ 4 bytes"));
}
