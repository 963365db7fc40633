//! What students hand in: grading it, opening it, and diagnosing its encoder.

use crate::{folder_with, run, run_in};
use serde_json::json;

const CORPUS: (&str, &[u8]) = ("corpus.txt", b"ab ab ab abc bc");
/// `[(b"a", b"b"), (b" ", b"ab")]`, as Python pickles it by protocols 4 and 0.
const PICKLE: &[u8] =
    b"\x80\x04\x95\x1e\0\0\0\0\0\0\0]\x94(C\x01a\x94C\x01b\x94\x86\x94C\x01 \x94C\x02ab\x94\x86\x94e.";
const OLD_PICKLE: &[u8] =
    b"(lp0\n(c_codecs\nencode\np1\n(Va\nVlatin1\np2\ntRg1\n(Vb\ng2\ntRta(g1\n(V \ng2\ntRg1\n(Vab\ng2\ntRta.";

#[test]
fn merges_are_graded_alike_however_they_were_saved() {
    let saved: [(&str, &[u8]); 8] = [
        ("merges.pkl", PICKLE),
        ("old.pkl", OLD_PICKLE),
        ("merges.txt", "\u{FEFF}#version: 0.2\r\na b\r\nĠ ab\r\n".as_bytes()),
        ("printed.txt", b"(b'a', b'b')\n(b' ', b'ab')\n"),
        ("bytes.json", b"[[[97], [98]], [[32], [97, 98]]]"),
        ("latin.json", br#"[["a", "b"], [" ", "ab"]]"#),
        ("repr.json", br#"[["b'a'", "b'b'"], ["b' '", "b'ab'"]]"#),
        ("both.json", r#"{"vocab": {}, "merges": ["a b", "Ġ ab"]}"#.as_bytes()),
    ];
    let folder = folder_with(&[&saved[..], &[CORPUS]].concat());
    for (name, _) in saved {
        let ran = run_in(folder.path(), &["grade", name, "corpus.txt", "--format", "json"], "");
        assert_eq!((ran.code, &ran.json()["correct"], &ran.json()["merges"]), (0, &json!(true), &json!(2)), "{name}");
    }
}

#[test]
fn a_bad_submission_is_refused_with_its_entry() {
    let deep = [&b"\x80\x04)"[..], &[0x85; 100_000], b"."].concat();
    let cases: [(&[u8], &str); 6] = [
        (b"\x80\x04\x8c\x02os\x8c\x06system\x93\x8c\x04true\x85R.", "names a class or a function"),
        (&PICKLE[..20], "cut short"),
        (&deep, "nests more than"),
        (br#"[["a", "b"], ["a", "b", "c"]]"#, "merge 2 is a list of 3 items, not a pair"),
        (br#"[["\ufffd", "b"]]"#, "merge 1 has U+FFFD"),
        (b"[]", "it has no merges"),
    ];
    for (bytes, cause) in cases {
        let folder = folder_with(&[("theirs", bytes), CORPUS]);
        run_in(folder.path(), &["grade", "theirs", "corpus.txt"], "").assert_refused(cause);
    }
}

#[test]
fn a_class_gets_a_row_for_each_submission() {
    let folder = folder_with(&[
        ("class/ann/merges.pkl", PICKLE),
        ("class/bo/merges.txt", b"b c\n"),
        ("class/cy/notes.md", b""),
        CORPUS,
    ]);
    let grade = |args: &[&str]| run_in(folder.path(), &[&["grade"], args].concat(), "");
    let ran = grade(&["class", "corpus.txt", "--format", "csv"]);
    let results = Vec::from_iter(ran.out.lines().map(|line| line.split(',').nth(1).unwrap()));
    assert_eq!((ran.code, results), (1, vec!["result", "correct", "not-most-frequent", "unreadable"]));

    let wrong =
        &grade(&["class/ann", "class/bo/merges.txt", "corpus.txt", "--format", "json"]).json()["submissions"][1];
    assert_eq!(wrong["theirs"], json!({ "left": "b", "right": "c", "count": 2 }));
    assert_eq!(wrong["expected"], json!({ "left": "a", "right": "b", "count": 4 }));
    assert!(grade(&["class/bo", "corpus.txt", "--snapshot", "-"]).out.contains("× b + c"));
}

#[test]
fn a_students_vocabulary_opens_with_its_own_ids() {
    let tokens = [b"<|endoftext|>".to_vec()]
        .into_iter()
        .chain((0..=255).map(|byte| vec![byte]))
        .chain([b"ab".to_vec(), b" ab".to_vec()]);
    let tokens = Vec::from_iter(tokens);
    let latin = |token: &Vec<u8>| json!(String::from_iter(token.iter().copied().map(char::from)));
    let by_id = serde_json::Map::from_iter((0..).map(|id: u32| id.to_string()).zip(tokens.iter().map(latin)));
    let entries = (0_u16..)
        .zip(&tokens)
        .flat_map(|(id, token)| [&b"M"[..], &id.to_le_bytes(), &[b'C', token.len() as u8], token].concat());
    let pickle = [&b"\x80\x03}("[..], &Vec::from_iter(entries), b"u."].concat();
    for (name, vocab) in [
        ("m/vocab.pkl", pickle),
        ("m/vocab.json", json!(by_id).to_string().into()),
        ("m/vocab.json", json!(tokens).to_string().into()),
    ] {
        let folder = folder_with(&[(name, &vocab), ("m/merges.pkl", PICKLE)]);
        assert_eq!(run_in(folder.path(), &["encode", "-t", "m", "ab ab<|endoftext|>é"], "").out, "257 258 0 196 170\n");
        std::fs::remove_file(folder.path().join("m/merges.pkl")).unwrap();
        run_in(folder.path(), &["encode", "-t", "m", "a"], "").assert_refused("its merges are not beside it");
    }
}

#[test]
fn the_classic_slips_of_an_encoder_are_named() {
    let suspects = |ids| run(&["why", "-t", "gpt2", "--ids", ids, "--format", "json"], "").json()["suspects"].clone();
    // `st ra wb er ry`, and `str aw berry`.
    assert_eq!(suspects("301,430,39346,263,563"), json!(["one-pass"]));
    assert!(suspects("12044,39346,6996").as_array().unwrap().contains(&json!("longest-match")));
}

#[test]
fn check_finds_merges_in_an_impossible_order() {
    let kinds = |merges: &[&str]| {
        let vocab = json!({ "a": 0, "b": 1, "c": 2, "ab": 3, "bc": 4, "abc": 5 });
        let file = json!({ "model": { "type": "BPE", "vocab": vocab, "merges": merges } }).to_string();
        let folder = folder_with(&[("tokenizer.json", file.as_bytes())]);
        let reply = run_in(folder.path(), &["check", "tokenizer.json", "--format", "json"], "").json();
        Vec::from_iter(
            reply["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| (finding["kind"].clone(), finding["ids"].clone())),
        )
    };
    assert_eq!(kinds(&["a b", "ab c", "b c"]), []);
    for merges in [["ab c", "a b", "b c"], ["b c", "a b", "ab c"]] {
        assert_eq!(kinds(&merges), [(json!("merge-order"), json!([5]))]);
    }
}
