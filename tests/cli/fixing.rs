//! `fix`, and `check --allow`.

use crate::{
    Ran,
    harness::words,
    models::{CHATML, model, truncation, with_template},
    run_in,
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, fs, path::Path};
use tempfile::TempDir;

pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

pub fn json_in(folder: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
}

fn kinds(findings: &Value) -> String {
    Vec::from_iter(findings.as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap_or("restored"))).join(" ")
}

fn fix(folder: &TempDir, flags: &[&str]) -> Ran {
    run_in(folder.path(), &[&["fix", ".", "--format", "json"], flags].concat(), "")
}

fn added(tokens: &[(u32, &str, bool)]) -> Value {
    let token = |&(id, content, special): &(u32, &str, bool)| json!({ "id": id, "content": content, "special": special, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false });
    json!({ "added_tokens": Value::from_iter(tokens.iter().map(token)) })
}

#[test]
fn each_fault_with_one_right_answer_is_fixed_once_and_changes_no_ids() {
    let config = |keys: Value| json!({ "config.json": keys });
    for (change, kind, file, key, expected) in [
        (
            json!({ "generation_config.json": { "eos_token_id": 422 } }),
            "never-stops",
            "generation_config.json",
            "/eos_token_id",
            json!([422, 420]),
        ),
        (
            json!({ "generation_config.json": { "top_k": 5 } }),
            "never-stops",
            "generation_config.json",
            "/eos_token_id",
            json!(420),
        ),
        (config(json!({ "bos_token_id": 999 })), "special-id-conflict", "config.json", "/bos_token_id", json!(421)),
        (
            config(json!("\u{FEFF}{\"eos_token_id\": 420}")),
            "file-unreadable",
            "config.json",
            "/eos_token_id",
            json!(420),
        ),
        (config(json!({ "bos_token_id": 1 })), "special-id-conflict", "config.json", "/bos_token_id", json!(421)),
        (
            config(json!({ "pad_token_id": "<|pad|>" })),
            "special-id-conflict",
            "config.json",
            "/pad_token_id",
            json!(422),
        ),
        (
            config(json!({ "eos_token_id": [420, 999] })),
            "special-id-conflict",
            "config.json",
            "/eos_token_id",
            json!(420),
        ),
        (
            json!({ "added_tokens.json": { "<|end|>": 7 } }),
            "added-token-conflict",
            "added_tokens.json",
            "/<|end|>",
            json!(420),
        ),
        (
            json!({ "tokenizer.json": { "truncation": truncation(8) } }),
            "stored-length",
            "tokenizer.json",
            "/truncation",
            Value::Null,
        ),
        (json!({ "vocab.json": { "a": 0 } }), "stale-vocab", "vocab.json", "/a", json!(64)),
        (
            json!({ "tokenizer.json": added(&[(420, "<|end|>", true), (421, "<|go|>", false)]), "tokenizer_config.json": { "bos_token": null } }),
            "marker-not-token",
            "tokenizer.json",
            "/added_tokens/1/special",
            json!(true),
        ),
        (
            json!({ "tokenizer.json": added(&[(420, "<|end|>", true), (421, "<|spare_pad|>", true)]), "tokenizer_config.json": { "pad_token": "<|end|>" } }),
            "pad-is-eos",
            "tokenizer_config.json",
            "/pad_token",
            json!("<|spare_pad|>"),
        ),
        (
            json!({
                "tokenizer.json": { "normalizer": { "type": "Lowercase" } },
                "tokenizer_config.json": { "tokenizer_class": "GPT2Tokenizer", "unk_token": null },
            }),
            "version-dependent",
            "tokenizer_config.json",
            "/tokenizer_class",
            json!("PreTrainedTokenizerFast"),
        ),
    ] {
        let (folder, elsewhere) = (model(change.clone()), tempfile::tempdir().unwrap());
        let before = files_in(folder.path());
        let copy = elsewhere.path().join("fixed");
        let outcome = fix(&folder, &["-o", copy.to_str().unwrap()]).json();
        assert_eq!(
            (kinds(&outcome["fixed"]), kinds(&outcome["left"])),
            (kind.into(), String::new()),
            "{change}: {outcome}"
        );
        assert_eq!(json_in(&copy, file).pointer(key), Some(&expected), "{change}");
        assert_eq!(files_in(folder.path()), before);
        assert_eq!(run_in(&copy, &words("check . --deny warnings"), "").code, 0, "{change}");
        assert_eq!(run_in(&copy, &words("fix . --format json"), "").json()["changes"], json!([]));
        let ids = |folder: &Path| run_in(folder, &["encode", "-t", ".", "The <|end|> other<|go|>"], "").out;
        assert_eq!(ids(&copy), ids(folder.path()));
    }
}

#[test]
fn a_wrong_eos_is_cleared_in_all_four_files_which_keep_their_layout() {
    let config = "{\r\n    \"zeta\": 1e-05,\r\n    \"eos_token_id\": 422,\r\n    \"limit\": Infinity\r\n}";
    let folder = model(json!({
        "config.json": config,
        "generation_config.json": { "eos_token_id": 422 },
        "tokenizer_config.json": { "eos_token": "<|pad|>" },
        "special_tokens_map.json": { "eos_token": { "content": "<|pad|>" } },
    }));
    let before = files_in(folder.path());
    let shown = run_in(folder.path(), &["fix", "."], "");
    assert!(shown.out.contains("-    \"eos_token_id\": 422,\n+    \"eos_token_id\": 420,\n"), "{shown:?}");
    assert_eq!(files_in(folder.path()), before);

    assert_eq!(fix(&folder, &["--in-place"]).json()["originals"].as_array().unwrap().len(), 4);
    let after = files_in(folder.path());
    assert_eq!(after["config.json"], config.replace("422", "420").as_bytes());
    assert_eq!(after["config.json.orig"], before["config.json"]);
    assert_eq!(json_in(folder.path(), "special_tokens_map.json")["eos_token"]["content"], "<|end|>");
    assert_eq!(fix(&folder, &["--in-place"]).code, 0);
    assert_eq!(files_in(folder.path()), after);
}

#[test]
fn a_choice_is_named_and_left_to_a_person() {
    for (change, choice) in [
        (json!({ "config.json": { "bos_token_id": 422 } }), "(id 421) and `<|pad|>` (id 422)"),
        (json!({ "tokenizer_config.json": { "pad_token": "<|end|>" } }), "no token is spare"),
        (json!({ "tokenizer.json": added(&[(430, "<|end|>", true)]) }), "between 430"),
        (json!({ "config.json": { "vocab_size": 400 } }), "no safetensors to resize"),
        (with_template(&CHATML.replace("<|go|>", "<|start|>")), "between adding the marker"),
    ] {
        let outcome = fix(&model(change), &[]).json();
        assert!(outcome["left"][0]["reason"].as_str().unwrap().to_lowercase().contains(choice), "{outcome}");
        assert_eq!(outcome["changes"], json!([]));
    }
}

#[test]
fn only_picks_the_fixes_and_allow_the_failures() {
    let folder =
        model(json!({ "tokenizer.json": { "truncation": truncation(8) }, "config.json": { "bos_token_id": 999 } }));
    let ran = fix(&folder, &["--only", "stored-length"]);
    assert_eq!(
        (ran.code, kinds(&ran.json()["fixed"]), kinds(&ran.json()["left"])),
        (1, "stored-length".into(), "special-id-conflict".into())
    );
    let check =
        |flags: &str| run_in(folder.path(), &words(&format!("check . --deny warnings --allow {flags}")), "").code;
    assert_eq!([check("stored-length"), check("stored-length,special-id-conflict"), check("nonsense")], [1, 0, 2]);
}

#[test]
fn a_template_and_stop_ids_come_back_from_the_base() {
    let base = model(json!({ "generation_config.json": { "eos_token_id": [420, 421] } }));
    for template in [Value::Null, json!("{% for")] {
        let folder = model(json!({ "tokenizer_config.json": { "chat_template": template } }));
        let outcome = fix(&folder, &["--in-place", "--from", base.path().to_str().unwrap()]).json();
        assert_eq!(
            (outcome["fixed"].as_array().unwrap().len(), kinds(&outcome["left"])),
            (2, String::new()),
            "{outcome}"
        );
        assert_eq!(run_in(folder.path(), &["diff", ".", base.path().to_str().unwrap()], "").code, 0);
    }
}

#[test]
fn a_template_is_not_restored_to_a_vocabulary_that_lacks_its_markers() {
    let base = model(json!({}));
    let folder = model(json!({ "tokenizer_config.json": { "chat_template": null, "bos_token": null } }));
    fix(&folder, &["--from", base.path().to_str().unwrap()]).assert_refused("`<|go|>`, which is not a token here");
}

#[cfg(unix)]
#[test]
fn a_private_model_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, elsewhere) = (model(json!({ "config.json": { "bos_token_id": 999 } })), tempfile::tempdir().unwrap());
    fs::set_permissions(folder.path().join("config.json"), fs::Permissions::from_mode(0o400)).unwrap();
    assert_eq!(fix(&folder, &["-o", elsewhere.path().to_str().unwrap()]).code, 0);
    assert_eq!(elsewhere.path().join("config.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_or_into_the_cache() {
    let broken = r#"{"eos_token_id": 422}"#;
    let (folder, cache) = (model(json!({})), tempfile::tempdir().unwrap());
    let blob = cache.path().join("blob");
    fs::write(&blob, broken).unwrap();
    std::os::unix::fs::symlink(&blob, folder.path().join("generation_config.json")).unwrap();
    let snapshot = cache.path().join("models--a--b/snapshots/c");
    fs::create_dir_all(&snapshot).unwrap();
    files_in(folder.path()).iter().for_each(|(name, bytes)| fs::write(snapshot.join(name), bytes).unwrap());
    run_in(&snapshot, &words("fix . --in-place"), "").assert_refused("Hugging Face cache");

    assert_eq!(fix(&folder, &["--in-place"]).code, 0);
    assert_eq!(fs::read_to_string(blob).unwrap(), broken);
    assert_eq!(json_in(folder.path(), "generation_config.json")["eos_token_id"], json!([422, 420]));
}

#[test]
fn a_copy_replaces_neither_the_model_nor_other_files() {
    let (folder, elsewhere) = (model(json!({})), tempfile::tempdir().unwrap());
    let target = elsewhere.path().to_str().unwrap();
    fix(&folder, &["-o", ".", "--force"]).assert_refused("overlaps the model");
    assert_eq!(fix(&folder, &["-o", target]).code, 0);
    fix(&folder, &["-o", target]).assert_refused("is not empty");
    assert_eq!(fix(&folder, &["-o", target, "--force"]).code, 0);
    fs::write(elsewhere.path().join("thesis.tex"), "mine").unwrap();
    fix(&folder, &["-o", target, "--force"]).assert_refused("thesis.tex would be lost");
    run_in(folder.path(), &words("fix tokenizer.json"), "").assert_refused("name its folder");
}
