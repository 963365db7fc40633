//! `check` and `diff` on a small chat model with one fault planted at a time.

use crate::{Ran, folder_with, harness::PROGRAM, run_in};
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

/// A safetensors file with one tensor and no data.
pub fn weights(module: &str, rows: usize) -> String {
    let header = json!({ format!("{module}.weight"): { "shape": [rows, 8] } }).to_string();
    format!("{}\0\0\0\0\0\0\0{header}", char::from(header.len() as u8))
}

pub fn truncation(max_length: usize) -> Value {
    json!({ "direction": "Right", "max_length": max_length, "strategy": "LongestFirst", "stride": 0 })
}

/// A post-processor that puts `<|go|>` before a text and `<|end|>` after it.
pub fn adds_bos() -> Value {
    json!({ "type": "BertProcessing", "cls": ["<|go|>", 421], "sep": ["<|end|>", 420] })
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
    let only_last = CHATML.replace("{{ m.content }}", "{{ m.content }}{{ '!' if loop.last }}");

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
        (json!({ "model.safetensors": weights("model.embed_tokens", 422) }), "error id-past-embedding"),
        (json!({ "config.json": { "vocab_size": 9 }, "model.safetensors": weights("model.embed_tokens", 423) }), ""),
        (json!({ "model.safetensors": weights("audio_tower.embed_tokens", 9) }), ""),
        (
            json!({ "generation_config.json": { "eos_token_id": 422, "stop_strings": ["<|end|>"] } }),
            "warning special-id-conflict",
        ),
        (json!({ "tokenizer.json": { "truncation": truncation(8) } }), "warning stored-length"),
        (json!({ "config.json": { "pad_token_id": -1 } }), "error special-id-conflict"),
        (json!({ "config.json": { "pad_token_id": "<pad>" } }), "error special-id-conflict"),
        (json!({ "generation_config.json": { "do_sample": true } }), "warning never-stops"),
        (with_template(&CHATML.replace("if add_generation_prompt", "if false")), "warning prefix-rewritten"),
        (json!({ "generation_config.json": "{" }), "error file-unreadable"),
        (with_template("{% if %}"), "error template-fails"),
        (with_template("{{ messages[0].content + 1 }}"), "error template-fails"),
        (json!({ "tokenizer_config.json": { "pad_token": "<|end|>" } }), "warning pad-is-eos"),
        (json!({ "tokenizer.json": { "post_processor": adds_bos() } }), "warning double-bos"),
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
    let warned = model(json!({ "tokenizer_config.json": { "pad_token": "<|end|>" } }));
    let broken = model(with_template("{%"));
    assert_eq!(
        [check(&warned, &[]).code, check(&warned, &["--deny", "warnings"]).code, check(&broken, &[]).code],
        [0, 1, 1]
    );
    let table = check(&broken, &[]).out;
    assert!(
        table.contains("where      chat_template.jinja")
            && table.contains("not checked  Chats: the chat template could not be rendered."),
        "{table}"
    );
    assert!(!check(&broken, &["--format", "json"]).out.contains("never-stops"));
}

fn diff(change: Value, flags: &[&str]) -> Value {
    let first = model(json!({}));
    let second = model(change);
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
    assert_eq!(verdict(found), (json!(false), json!(false), json!("chat")));
    let found = diff(json!({ "generation_config.json": { "eos_token_id": 420, "stop_strings": ["STOP"] } }), &[]);
    assert_eq!(found["stage"], "special-ids");
}

#[test]
fn a_model_and_its_bare_tokenizer_are_compared_on_ids() {
    let folder = model(json!({}));
    assert_eq!(run_in(folder.path(), &["export", "-t", ".", "-o", "bare.json"], "").code, 0);
    let found = run_in(folder.path(), &["diff", ".", "bare.json", "--format", "json"], "").json();
    assert_eq!([&found["same"], &found["proved"]], [true, true]);
}

#[test]
fn an_unread_setting_leaves_a_diff_unproved() {
    let found = diff(json!({ "tokenizer_config.json": { "reverse_text": true } }), &[]);
    assert_eq!([&found["same"], &found["proved"]], [true, false]);
    assert!(found["notes"].to_string().contains("`reverse_text` in tokenizer_config.json was not read"), "{found}");
    assert_eq!(diff(json!({ "config.json": { "hidden_size": 8 }, "README.md": "Hello" }), &[])["proved"], true);
}

#[test]
fn a_damaged_file_leaves_a_diff_unproved() {
    let sound = model(json!({}));
    let damaged = model(json!({ "generation_config.json": "{oops" }));
    let ran = run_in(sound.path(), &["diff", ".", damaged.path().to_str().unwrap(), "--format", "json"], "");
    assert_eq!((ran.code, &ran.json()["proved"]), (1, &json!(false)));
    assert!(ran.out.contains("the second was compared: generation_config.json cannot be read"), "{}", ran.out);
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
    let folder = model(json!({}));
    let program = PROGRAM;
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

#[test]
fn an_adapter_is_checked_against_its_base() {
    let base = model(json!({ "config.json": { "vocab_size": 422 } }));
    let config = json!({ "base_model_name_or_path": base.path(), "r": 8 });
    let bare = folder_with(&[("adapter_config.json", config.to_string().as_bytes())]);
    assert_eq!(run_in(bare.path(), &["encode", "<|end|>", "-t", "."], "").out, "420\n");

    let findings_with = |module: &str| {
        let adapter =
            model(json!({ "adapter_config.json": config, "adapter_model.safetensors": weights(module, 423) }));
        std::fs::remove_file(adapter.path().join("config.json")).unwrap();
        check(&adapter, &["--format", "json"]).json()["findings"][0]["kind"].clone()
    };
    assert_eq!(findings_with("base_model.model.q_proj.lora_A"), "id-past-embedding");
    assert_eq!(findings_with("base_model.model.model.embed_tokens"), Value::Null);

    let lost =
        check(&model(json!({ "adapter_config.json": { "base_model_name_or_path": "./gone" } })), &["--format", "json"]);
    assert!(lost.json()["unchecked"].to_string().contains("`./gone` cannot be opened"), "{}", lost.out);
}

#[test]
fn a_tokenizer_is_found_where_its_model_keeps_it() {
    let tokenizer = &include_bytes!("../references/byte-bpe.json")[..];
    let encode = |files: &[(&str, &[u8])], text| run_in(folder_with(files).path(), &["encode", text, "-t", "."], "");
    let pipeline = encode(&[("tokenizer/tokenizer.json", tokenizer), ("tokenizer_2/tokenizer.json", tokenizer)], "the");
    assert!(pipeline.err.contains("another tokenizer in tokenizer_2/"), "{}", pipeline.err);
    let sentence = [
        ("modules.json", &br#"[{"path": "0_Text", "type": "sentence_transformers.models.Transformer"}]"#[..]),
        ("0_Text/sentence_bert_config.json", br#"{"do_lower_case": true}"#),
        ("0_Text/tokenizer.json", tokenizer),
    ];
    assert_eq!((encode(&sentence, "THE").out, pipeline.code), (pipeline.out, 0));
}

#[test]
fn stored_truncation_is_a_difference_and_survives_an_export() {
    let folder = model(json!({ "tokenizer.json": { "truncation": truncation(2) } }));
    std::fs::write(folder.path().join("plain.json"), include_str!("../references/byte-bpe.json")).unwrap();
    let run = |line: &str| run_in(folder.path(), &Vec::from_iter(line.split(' ')), "1 2 3");
    assert_eq!(run("diff tokenizer.json plain.json --format json").json()["stage"], "length");
    let on_ids = run("diff tokenizer.json plain.json --ids-only --format json").json();
    assert_eq!([&on_ids["same"], &on_ids["proved"]], [true, false]);
    assert_eq!(run("encode -t tokenizer.json").out, run("encode -t plain.json").out);
    assert_eq!(run("export -t tokenizer.json -o copy.json").code, 0);
    let copy: Value = serde_json::from_slice(&std::fs::read(folder.path().join("copy.json")).unwrap()).unwrap();
    assert_eq!(copy["truncation"], truncation(2));
    let screen = run("-t tokenizer.json --step 99 --snapshot -").out;
    assert!(screen.contains("cut") && !run("-t plain.json --step 99 --snapshot -").out.contains("cut"), "{screen}");
}

#[test]
fn stored_lengths_are_compared_by_what_they_mean() {
    let first = model(json!({ "tokenizer.json": { "truncation": truncation(8) } }));
    let against = |truncation: Value| {
        let second = model(json!({ "tokenizer.json": { "truncation": truncation } }));
        run_in(first.path(), &["diff", ".", second.path().to_str().unwrap()], "")
    };
    assert_eq!(against(json!({ "max_length": 8, "strategy": "LongestFirst", "stride": 0 })).code, 0);
    let with_stride = against(json!({ "max_length": 8, "strategy": "LongestFirst", "stride": 2 }));
    assert!(with_stride.code == 1 && with_stride.out.contains("truncation.stride 2"), "{}", with_stride.out);
}

#[test]
fn weights_that_do_not_show_the_embedding_leave_it_unchecked() {
    for (contents, why) in
        [("version https://git-lfs".to_owned(), "Git LFS"), (weights("lookup", 9), "no tensor is named")]
    {
        let report = check(&model(json!({ "model.safetensors": contents })), &["--format", "json"]).json();
        assert!(report["errors"] == 0 && report["unchecked"].to_string().contains(why), "{report}");
    }
}
