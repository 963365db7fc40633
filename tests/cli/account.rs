//! Whatever is added to an input is named in `ignored`, and only what could matter holds a check back.

use crate::{
    folder_with,
    models::{CHATML, model, with_template},
    run_in,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use std::{fs, path::Path};

fn report(folder: &Path, line: &str) -> Value {
    run_in(folder, &Vec::from_iter(line.split(' ').chain(["--format", "json"])), "").json()
}

/// The entry of `ignored` whose file or key ends in `name`.
#[track_caller]
fn remark<'r>(report: &'r Value, name: &str) -> &'r Value {
    let is_named = |remark: &&Value| {
        ["file", "key"].iter().any(|part| remark[part].as_str().is_some_and(|own| own.ends_with(name)))
    };
    let found = report["ignored"].as_array().unwrap().iter().find(is_named);
    found.unwrap_or_else(|| panic!("`{name}` is not in {}", report["ignored"]))
}

/// A row of each shape.
fn rows() -> [Value; 6] {
    let turns = json!([{ "role": "user", "content": "a" }, { "role": "assistant", "content": "b" }]);
    [
        json!({ "text": "a" }),
        json!({ "prompt": "a", "completion": "b" }),
        json!({ "messages": turns }),
        json!({ "conversations": [{ "from": "human", "value": "a" }, { "from": "gpt", "value": "b" }] }),
        json!({ "input_ids": [64, 420] }),
        json!({ "input_ids": [64, 420], "labels": [64, 420] }),
    ]
}

/// Two copies of a row in each format of records.
fn as_files(row: &Value) -> [(&'static str, Vec<u8>); 4] {
    let table = |delimiter| {
        let row = row.as_object().unwrap();
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        let cells =
            Vec::from_iter(row.values().map(|cell| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned)));
        for record in [&Vec::from_iter(row.keys().cloned()), &cells, &cells] {
            writer.write_record(record).unwrap();
        }
        writer.into_inner().unwrap()
    };
    [
        ("rows.jsonl", format!("{row}\n{row}\n").into()),
        ("rows.json", format!("{:#}", json!([row, row])).into()),
        ("rows.csv", table(b',')),
        ("rows.tsv", table(b'\t')),
    ]
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 2, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..ProptestConfig::default() }
}

const UNKNOWN_NAME: &str = "zq[a-z_é]{1,8}";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_unknown_field_of_a_record_is_named(name in UNKNOWN_NAME) {
        let folder = model(json!({}));
        for mut row in rows() {
            row[&name] = json!("more");
            for (file, bytes) in as_files(&row) {
                fs::write(folder.path().join(file), bytes).unwrap();
                let checked = report(folder.path(), &format!("data check {file} -t ."));
                assert_eq!(&remark(&checked, &name)["affects"], &json!([]), "{} {}", file, row);
                if row["text"].is_string() {
                    remark(&report(folder.path(), &format!("count {file} --field text -t .")), &name);
                }
            }
        }
    }

    #[test]
    fn an_unknown_key_or_file_of_a_model_is_named(name in UNKNOWN_NAME) {
        let modules = json!([{ "path": "", "type": "sentence_transformers.models.Transformer" }]);
        for file in [
            "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "config.json", "generation_config.json",
            "sentence_bert_config.json", "adapter_config.json",
        ] {
            let folder = model(json!({ "modules.json": modules, file: { &name: 7 } }));
            assert_eq!(&remark(&report(folder.path(), "check ."), &name)["file"], file);
        }
        let references = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/references");
        for (source, file) in [
            ("unigram.json", "tokenizer.json"), ("wordpiece.json", "tokenizer.json"), ("bpe.model", "tokenizer.model"),
            ("tekken.json", "tekken.json"), ("byte-bpe.gguf", "model.gguf"), ("vocab-txt/vocab.txt", "vocab.txt"),
        ] {
            let folder = folder_with(&[(file, &fs::read(references.join(source)).unwrap()), (&name, b"more")]);
            assert_eq!(&remark(&report(folder.path(), "check ."), &name)["treatment"], "unused");
        }
    }

    #[test]
    fn an_unknown_tag_or_field_of_a_game_is_named(name in "zq[a-z]{1,8}") {
        let pgn = format!("[{name} \"more\"]\n1. e4 e5 *\n");
        let record = json!({ "moves": "e2e4 e7e5", &name: "more" }).to_string();
        for (file, contents) in [("g.pgn", pgn), ("g.jsonl", record)] {
            let folder = folder_with(&[(file, contents.as_bytes())]);
            remark(&report(folder.path(), &format!("chess check {file}")), &name);
        }
    }
}

#[test]
fn a_file_that_is_not_records_is_named() {
    let folder = folder_with(&[("d/a.jsonl", br#"{"text": "a"}"#), ("d/README.md", b"About")]);
    for line in ["data check d -t gpt2", "count d --field text"] {
        let report = report(folder.path(), line);
        assert_eq!(remark(&report, "README.md")["treatment"], "unused");
    }
}

#[test]
fn only_what_could_matter_holds_a_check_back() {
    let unchecked = |change| report(model(change).path(), "check .")["unchecked"].to_string();
    let plain = unchecked(json!({}));
    assert_eq!(unchecked(json!({ "README.md": "Hello", "config.json": { "hidden_size": 8 } })), plain);
    assert!(
        unchecked(json!({ "generation_config.json": { "eos_token_id": 420, "stop_words": ["a"] } }))
            .contains("`stop_words`")
    );

    let folder = model(json!({}));
    let mut row = rows()[0].clone();
    let mut passed_with = |field: &str| {
        row[field] = json!("more");
        fs::write(folder.path().join("a.jsonl"), row.to_string()).unwrap();
        let table = run_in(folder.path(), &["data", "check", "a.jsonl", "-t", ".", "--context", "9"], "").out;
        table.lines().find(|line| line.starts_with("passed")).unwrap().to_owned()
    };
    assert!(passed_with("id").contains("fit the context") && !passed_with("response").contains("fit the context"));
}

#[test]
fn what_may_decide_the_loss_casts_doubt_under_any_name() {
    let folder = model(with_template(&format!("You are a trained assistant.{CHATML}")));
    let mut chat = rows()[2].clone();
    chat["messages"][1]["train"] = json!(false);
    let ids = json!({ "input_ids": [64, 420], "response_mask": [0, 0], "token_type_ids": [0, 1] });
    fs::write(folder.path().join("a.jsonl"), format!("{chat}\n{ids}\n")).unwrap();
    let report = report(folder.path(), "data check a.jsonl -t .");
    let affects = ["train", "response_mask", "token_type_ids"].map(|name| &remark(&report, name)["affects"]);
    assert_eq!(affects, [&json!(["loss"]), &json!(["loss"]), &json!([])]);
}
