use super::*;
use crate::load::{Loader, open};
use serde_json::{Value, json};

fn sound() -> Value {
    let tokens = ["<unk>", "<s>", "x", "y", "z", "X", "1", "2", "xy", "yz", "12"];
    let vocab: serde_json::Map<_, _> =
        tokens.iter().zip(0..).map(|(token, id)| (token.to_string(), json!(id))).collect();
    json!({
        "added_tokens": [{ "content": "<s>", "special": true }],
        "normalizer": { "type": "Lowercase" },
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "post_processor": { "type": "BertProcessing", "cls": ["<s>", 1], "sep": ["<s>", 1] },
        "model": { "vocab": vocab, "merges": ["x y", "y z", "1 2"], "unk_token": "<unk>" },
    })
}

fn against_sound(pointer: &str, fault: Value, corpus: Option<&Corpus>) -> Diff {
    let mut faulty = sound();
    *faulty.pointer_mut(pointer).unwrap() = fault;
    let [sound, faulty] =
        [sound(), faulty].map(|json| Loader::new().open_bytes("test", json.to_string().as_bytes()).unwrap());
    diff([&sound, &faulty], Options::default(), corpus)
}

#[test]
fn finds_and_blames_a_fault_in_each_stage() {
    let digits = json!({ "type": "Sequence", "pretokenizers": [{ "type": "WhitespaceSplit" }, { "type": "Digits", "individual_digits": true }] });
    let faults = [
        ("/added_tokens", json!([]), Stage::AddedTokens, "<s>"),
        ("/normalizer", Value::Null, Stage::Normalize, "Y"),
        ("/pre_tokenizer", digits, Stage::Split, "12"),
        ("/model/merges", json!(["y z", "x y", "1 2"]), Stage::Model, "xyz"),
        ("/post_processor", Value::Null, Stage::Template, "a"),
    ];
    for (pointer, fault, stage, example) in faults {
        let found = against_sound(pointer, fault, None);
        assert_eq!(found.disagreements.iter().map(|found| found.stage).collect::<Vec<_>>(), [stage], "{found:?}");
        assert_eq!(found.disagreements[0].text.chars().count(), example.len(), "{found:?}");
        assert!(!found.differences.is_empty(), "{pointer}");
    }
}

#[test]
fn a_space_that_only_one_normalizer_leaves_is_blamed_on_it() {
    let wordpiece = |content: &str, prefix: &str| {
        let json = json!({
            "normalizer": { "type": "Replace", "pattern": { "String": "-" }, "content": content },
            "pre_tokenizer": { "type": "WhitespaceSplit" },
            "model": {
                "type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": prefix,
                "vocab": { "?": 0, "a": 1, "b": 2, "ab": 3 },
            },
        });
        Loader::new().open_bytes("test", json.to_string().as_bytes()).unwrap()
    };
    assert_eq!(blame::first_stage([&wordpiece("", "##"), &wordpiece(" ", "@@")], "a-b".into()), Stage::Normalize);
}

#[test]
fn the_same_merges_under_other_ids_are_not_listed() {
    let mut vocab = sound()["model"]["vocab"].clone();
    (vocab["x"], vocab["z"]) = (json!(4), json!(2));
    let found = against_sound("/model/vocab", vocab, None);
    assert_eq!(found.differences.len(), 1, "{found:?}");
    assert!(found.differences[0].to_string().starts_with("Vocabulary"));
}

#[test]
fn a_difference_that_changes_no_id_is_listed_but_not_blamed() {
    let found = against_sound("/model/merges", json!(["1 2", "x y", "y z"]), None);
    assert!(found.disagreements.is_empty() && found.tried > 10_000);
    assert!(found.differences[0].to_string().starts_with("Merges: 3 merges in another order"));
}

#[test]
fn a_corpus_finds_what_no_probe_does() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.txt"), "xy then qqq777qqq and more").unwrap();
    let rare = json!({ "type": "Replace", "pattern": { "Regex": r"q{3}7{3}q{3}" }, "content": "x" });
    let fault = json!({ "type": "Sequence", "normalizers": [{ "type": "Lowercase" }, rare] });
    assert!(against_sound("/normalizer", fault.clone(), None).disagreements.is_empty());
    let found = against_sound("/normalizer", fault, Some(&Corpus::new([folder.path()])));
    assert_eq!((found.disagreements[0].text.as_str(), found.disagreements[0].stage), ("qqq777qqq", Stage::Normalize));
}

#[test]
fn another_pattern_is_blamed_on_the_split() {
    let cl100k = open("cl100k").unwrap();
    let variant = cl100k.with_pattern("gpt2").unwrap();
    assert_eq!(diff([&cl100k, &variant], Options::default(), None).disagreements[0].stage, Stage::Split);
    assert_eq!([&cl100k, &variant].map(|tokenizer| tokenizer.encode("2023").unwrap()), [[2366, 18], [508, 1419]]);
}

#[test]
fn sameness_is_proved_only_where_the_structure_shows_it() {
    let is_proved = |pointer, change| against_sound(pointer, change, None).is_proved;
    assert!(is_proved("/model/merges", json!([["x", "y"], ["y", "z"], ["1", "2"]])));
    // These give the same ids, but not for a reason that is looked for.
    assert!(!is_proved("/model/merges", json!(["1 2", "x y", "y z"])));
    assert!(!is_proved(
        "/normalizer",
        json!({ "type": "Sequence", "normalizers": [{ "type": "Lowercase" }, { "type": "Lowercase" }] })
    ));

    let ranks = open("gpt2").unwrap().with_max_merges(40).unwrap();
    let listed = crate::export::export(&ranks, crate::export::ExportFormat::TokenizerJson).unwrap().contents;
    let listed = Loader::new().open_bytes("", listed.as_bytes()).unwrap();
    assert!(structure::Structure::of([&ranks, &listed]).is_equivalent);
    assert!(!structure::Structure::of([&ranks.with_max_merges(39).unwrap(), &listed]).is_equivalent);
}

#[test]
fn a_port_that_truncates_is_caught_where_it_stops() {
    let tokenizer = open("tiny").unwrap();
    let truncated = |text: &String| Ok(tokenizer.encode(text).unwrap().into_iter().take(512).collect());
    let port = |texts: &[String]| Ok::<_, ()>(texts.iter().map(truncated).collect());
    let found = diff_port(&tokenizer, Options::default(), None, port).unwrap();
    assert_eq!(found.common_lead(), 510);
    assert_eq!(found.disagreement.unwrap().1.map(|ids| ids.unwrap().len()), [513, 512]);
}
