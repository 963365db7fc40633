//! `check` and `diff` on a small chat model with one fault planted at a time.

use crate::{Ran, folder_with, run_in};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CHATML: &str = "{% for m in messages %}<|go|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}\
    {% if add_generation_prompt %}<|go|>assistant\n{% endif %}";

/// The model's files, with `change` merged in. Ids 420, 421 and 422 are `<|end|>`, `<|go|>` and `<|pad|>`.
pub fn model(change: Value) -> TempDir {
    let mut files = json!({
        "tokenizer.json": serde_json::from_str::<Value>(include_str!("../references/byte-bpe.json")).unwrap(),
        "tokenizer_config.json": { "bos_token": "<|go|>", "eos_token": "<|end|>", "pad_token": "<|pad|>", "chat_template": CHATML },
        "config.json": { "vocab_size": 423, "eos_token_id": 420 },
    });
    for (file, keys) in change.as_object().unwrap() {
        match keys.as_object() {
            Some(keys) => keys.iter().for_each(|(key, value)| files[file][key] = value.clone()),
            None => files[file] = keys.clone(),
        }
    }
    let text = |json: &Value| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    let files: Vec<_> = files.as_object().unwrap().iter().map(|(name, json)| (name.as_str(), text(json))).collect();
    folder_with(&Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes()))))
}

pub fn with_template(template: &str) -> Value {
    json!({ "chat_template.jinja": template })
}

fn check(folder: &TempDir, flags: &[&str]) -> Ran {
    run_in(folder.path(), &[&["check", "."], flags].concat(), "")
}

fn findings(change: Value) -> Vec<String> {
    let report = check(&model(change), &["--format", "json"]).json();
    let name = |found: &Value| format!("{} {}", found["severity"].as_str().unwrap(), found["kind"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn each_planted_fault_is_found_and_nothing_else() {
    let adds_bos = json!({ "type": "BertProcessing", "cls": ["<|go|>", 421], "sep": ["<|end|>", 420] });
    let only_last = CHATML.replace("{{ m.content }}", "{{ m.content }}{{ '!' if loop.last }}");
    let header = r#"{"model.embed_tokens.weight": {"shape": [422, 8]}}"#;
    let weights = format!("{}\0\0\0\0\0\0\0{header}", char::from(header.len() as u8));
    let cases = [
        (json!({}), ""),
        (json!({ "generation_config.json": { "eos_token_id": [422, 420] } }), ""),
        (with_template(&format!("{{{{ raise_exception('no') if messages[0].role == 'system' }}}}{CHATML}")), ""),
        (
            json!({ "generation_config.json": { "eos_token_id": 422 } }),
            "error never-stops, warning special-id-conflict",
        ),
        (
            json!({ "config.json": { "eos_token_id": null }, "tokenizer_config.json": { "eos_token": "<|go|>" } }),
            "warning never-stops",
        ),
        (json!({ "config.json": { "text_config": { "vocab_size": 422 } } }), "error id-past-embedding"),
        (json!({ "model.safetensors": weights }), "error id-past-embedding"),
        (json!({ "config.json": { "pad_token_id": -1 } }), "error special-id-conflict"),
        (json!({ "config.json": { "pad_token_id": "<pad>" } }), "error special-id-conflict"),
        (json!({ "generation_config.json": { "do_sample": true } }), "warning never-stops"),
        (with_template(&CHATML.replace("if add_generation_prompt", "if false")), "warning prefix-rewritten"),
        (json!({ "generation_config.json": "{" }), "error file-unreadable"),
        (with_template("{% if %}"), "error template-fails"),
        (with_template("{{ messages[0].content + 1 }}"), "error template-fails"),
        (json!({ "tokenizer_config.json": { "pad_token": "<|end|>" } }), "warning pad-is-eos"),
        (json!({ "tokenizer.json": { "post_processor": adds_bos } }), "warning double-bos"),
        (json!({ "added_tokens.json": { "<|go|>": 7 } }), "warning added-token-conflict"),
        (json!({ "tokenizer_config.json": { "pad_token": "<pâd>" } }), "warning added-token-garbled"),
        (with_template(&CHATML.replace("<|go|>", "<|turn|>")), "warning marker-not-token"),
        (with_template(&CHATML.replace("in messages", "in messages if m.role != 'tool'")), "warning message-dropped"),
        (with_template(&only_last), "warning prefix-rewritten"),
        (with_template(&CHATML.replace("<|go|>assistant", "<|go|>Assistant:")), "warning prefix-rewritten"),
        (with_template(&CHATML.replace("<|end|>", "")), "error never-stops"),
        (
            with_template("{% for m in messages %}# {{ m.role }}: {{ m.content }}\n{% endfor %}"),
            "warning never-stops, warning prefix-rewritten",
        ),
        (json!({ "tokenizer_config.json": { "add_prefix_space": true } }), "warning version-dependent"),
    ];
    for (change, expected) in cases {
        assert_eq!(findings(change.clone()).join(", "), expected, "{change}");
    }
}

#[test]
fn errors_fail_a_check_and_warnings_do_when_denied() {
    let (warned, broken) =
        (model(json!({ "tokenizer_config.json": { "pad_token": "<|end|>" } })), model(with_template("{%")));
    assert_eq!(
        [check(&warned, &[]).code, check(&warned, &["--deny", "warnings"]).code, check(&broken, &[]).code],
        [0, 1, 1]
    );
    let table = check(&broken, &[]).out;
    assert!(
        table.contains("where      chat_template.jinja")
            && table.contains("not checked  Chats: the chat template gives no text."),
        "{table}"
    );
    assert!(!check(&broken, &["--format", "json"]).out.contains("never-stops"));
}

fn diff(change: Value, flags: &[&str]) -> Value {
    let (first, second) = (model(json!({})), model(change));
    run_in(first.path(), &[&["diff", ".", second.path().to_str().unwrap(), "--format", "json"], flags].concat(), "")
        .json()
}

#[test]
fn a_diff_covers_chats_and_special_ids() {
    let verdict = |found: Value| (found["same"].clone(), found["proved"].clone(), found["stage"].clone());
    assert_eq!(verdict(diff(json!({}), &[])), (json!(true), json!(true), Value::Null));
    assert_eq!(
        verdict(diff(with_template(&CHATML.replace("m.role", "m['role']")), &[])),
        (json!(true), json!(false), Value::Null)
    );

    let without_system = with_template(&CHATML.replace("in messages", "in messages if m.role != 'system'"));
    let found = diff(without_system.clone(), &[]);
    assert_eq!(
        (&found["stage"], &found["conversation"]["messages"]),
        (&json!("chat"), &json!([{ "role": "system", "content": "Be brief." }]))
    );
    assert_eq!(verdict(diff(without_system, &["--ids-only"])), (json!(true), json!(true), Value::Null));

    let found = diff(json!({ "generation_config.json": { "eos_token_id": [420, 422] } }), &[]);
    assert_eq!((&found["stage"], &found["ids"]), (&json!("special-ids"), &json!([[420], [420, 422]])));
    let found = diff(json!({ "tokenizer_config.json": { "chat_template": null } }), &[]);
    assert_eq!(
        (&found["same"], &found["notes"]),
        (&json!(true), &json!(["Only the first has a chat template, so that was not compared."]))
    );
}

#[test]
fn a_damaged_file_leaves_a_diff_unproved() {
    let (sound, damaged) = (model(json!({})), model(json!({ "generation_config.json": "{oops" })));
    let ran = run_in(sound.path(), &["diff", ".", damaged.path().to_str().unwrap(), "--format", "json"], "");
    assert_eq!((ran.code, &ran.json()["proved"]), (1, &json!(false)));
    assert!(ran.out.contains("The generation_config.json of the second was not compared"), "{}", ran.out);
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_named() {
    let folder = model(json!({}));
    let link = |name| std::os::unix::fs::symlink("../blobs/1", folder.path().join(name)).unwrap();
    link("generation_config.json");
    assert_eq!(check(&folder, &["--format", "json"]).json()["findings"][0]["kind"], "file-unreadable");
    std::fs::remove_file(folder.path().join("tokenizer.json")).unwrap();
    link("tokenizer.json");
    check(&folder, &[]).assert_refused("tokenizer.json: it is a link to `../blobs/1`, which is not there");
}

#[test]
fn a_templates_byte_order_mark_is_dropped_with_a_note() {
    let chat = r#"{"messages": [{"role": "user", "content": "a"}]}"#;
    let [plain, marked] = ["", "\u{FEFF}"].map(|mark| {
        run_in(model(with_template(&format!("{mark}{CHATML}"))).path(), &["encode", "--jsonl", "-t", "."], chat)
    });
    assert_eq!(plain.json(), marked.json());
    assert_eq!([plain, marked].map(|ran| ran.err.contains("byte order mark")), [false, true]);
}

#[cfg(unix)]
#[test]
fn a_port_is_tested_through_its_pipes() {
    let (folder, program) = (model(json!({})), env!("CARGO_BIN_EXE_mergewalk"));
    let against = |command: &str| {
        run_in(folder.path(), &["diff", ".", "--against", command, "--timeout", "3", "--format", "json"], "")
    };
    assert_eq!(against(&format!("{program} encode --jsonl -t .")).json()["same"], true);
    let found = against(&format!("{program} encode --jsonl -t . --add-token 'ld!'"));
    assert_eq!((found.code, &found.json()["example"]), (1, &json!("ld!")));
    against("read line; echo '{\"ids\": []}'; exit 7")
        .assert_refused(r#"on {"text":"Hello, world! It's a test."}: it ended without an answer (exit status: 7)"#);
    against("echo ready").assert_refused("it answered `ready`");
    against("yes | tr -d '\\n'").assert_refused("limit of 32 MiB");
    against("sleep 60").assert_refused(r#"on {"text":""}: it gave no answer in 3 s"#);
}
