//! The shapes of rows, what a trainer makes of each, and the findings that follow from that.

use crate::{
    data::{chat, check, findings, lines},
    models::{CHATML, adds_bos, model, with_template},
    run_in,
};
use serde_json::{Value, json};

/// Each exported list as text. Tokens with the label -100 are in «».
fn exported(change: Value, row: Value, flags: &[&str]) -> String {
    let folder = model(change);
    let tokenizer = mergewalk::load::open(folder.path().to_str().unwrap()).unwrap();
    let ran = run_in(folder.path(), &[&["data", "export", "-t", "."], flags].concat(), lines(&[row]));
    assert_eq!(ran.code, 0, "{}", ran.err);
    let Ok(row) = serde_json::from_str::<Value>(&ran.out) else { return ran.err };
    let ids = |key: &str| serde_json::from_value::<Vec<u32>>(row[key].clone()).unwrap();
    if row["labels"].is_null() {
        return ["prompt_ids", "chosen_ids", "rejected_ids"]
            .map(|key| tokenizer.decode(&ids(key)).unwrap())
            .join(" | ");
    }
    let tokens = Vec::from_iter(
        ids("input_ids").into_iter().zip(row["labels"].as_array().unwrap().iter().map(|label| label == -100)),
    );
    let runs = tokens.chunk_by(|a, b| a.1 == b.1).map(|run| {
        let text = tokenizer.decode(&Vec::from_iter(run.iter().map(|&(id, _)| id))).unwrap();
        if run[0].1 { format!("«{text}»") } else { text }
    });
    String::from_iter(runs)
}

fn plain(row: Value, flags: &[&str]) -> String {
    exported(json!({}), row, flags).replace("<|go|>", "[").replace("<|end|>", "]").replace('\n', " ")
}

const TRL: &[&str] = &["--trainer", "trl"];

#[test]
fn a_plain_text_gets_eos_unless_the_template_ends_it() {
    assert_eq!(plain(json!({ "text": "a" }), &[]), "a]");
    assert_eq!(plain(json!({ "text": "a<|end|>" }), TRL), "a]");
    assert_eq!(plain(json!({ "prompt": "a?", "completion": " b" }), &[]), "«a?» b]");
    assert_eq!(plain(json!({ "prompt": "a?", "completion": " b" }), &["--loss", "all"]), "a? b]");
    let encoder = || json!({ "tokenizer.json": { "post_processor": adds_bos() } });
    assert_eq!(exported(encoder(), json!({ "text": "a" }), &[]), "<|go|>a<|end|>");
    assert_eq!(exported(encoder(), json!({ "text": "a" }), TRL), "<|go|>a<|end|><|end|>");
}

#[test]
fn the_mask_of_a_chat_follows_the_trainer_and_the_loss() {
    let turns = [chat("a", "b"), chat("c", "d")].map(|turns| turns.as_array().unwrap().clone()).concat();
    let row = || json!({ "messages": turns });
    assert_eq!(plain(row(), &[]), "«[user a] [assistant »b]« [user c] [assistant »d]« »");
    assert_eq!(plain(row(), TRL), "[user a] [assistant b] [user c] [assistant d] ");
    assert_eq!(plain(row(), &["--loss", "completion"]), "«[user a] [assistant b] [user c] [assistant »d] ");
    assert_eq!(
        plain(json!({ "prompt": turns[..3], "completion": turns[3..] }), TRL),
        plain(row(), &["--loss", "completion"])
    );

    let usual = check(json!({}), &[row()], &[]);
    let by_trl = check(json!({}), &[row()], TRL);
    assert_eq!((&usual["trained_tokens"], &usual["trl_trained_tokens"]), (&json!(4), &by_trl["trained_tokens"]));
    assert_eq!((&usual["trainer_setting"], &by_trl["context"]), (&json!("assistant_only_loss=True"), &json!(1024)));
}

#[test]
fn trl_keeps_sharegpts_roles_and_drops_a_row_with_nothing_to_train() {
    let row = || json!({ "system": "s", "conversations": [{ "from": "human", "value": "a" }, { "from": "gpt", "value": "b" }] });
    assert_eq!(plain(row(), &["--loss", "all"]), "[system s] [user a] [assistant b] ");
    assert_eq!(plain(row(), TRL), "[human a] [gpt b] ");
    assert_eq!(
        check(json!({}), &[row()], &[])["trl_trained_tokens"],
        check(json!({}), &[row()], TRL)["trained_tokens"]
    );
    let long = json!({ "prompt": "? ".repeat(1100), "completion": "b" });
    assert!(plain(long, TRL).contains("with nothing to train: 1 row"));
}

#[test]
fn every_form_of_a_pair_has_its_prompt() {
    let [question, good, bad] = [("user", "a"), ("assistant", "b"), ("assistant", "c")]
        .map(|(role, text)| json!({ "role": role, "content": text }));
    let sharegpt = |from: &str, text: &str| json!({ "from": from, "value": text });
    for row in [
        json!({ "prompt": [question], "chosen": [good], "rejected": [bad] }),
        json!({ "chosen": [question, good], "rejected": [question, bad] }),
        json!({ "prompt": "a", "messages": [question, good], "chosen": [question, good], "rejected": [question, bad] }),
        json!({ "conversations": [sharegpt("human", "a")], "chosen": sharegpt("gpt", "b"), "rejected": sharegpt("gpt", "c") }),
        json!({ "instruction": "a", "input": "", "chosen": "b", "rejected": "c" }),
    ] {
        assert_eq!(plain(row.clone(), &[]), "[user a] [assistant  | b]  | c] ", "{row}");
    }
    assert_eq!(plain(json!({ "chosen": "1? 2", "rejected": "1? 3" }), TRL), "1? |  2] |  3]");
    let report = check(json!({}), &[json!({ "prompt": "a?", "chosen": " b c", "rejected": " b" })], &[]);
    assert_eq!((&report["shape"], &report["chosen_longer"]), (&json!("preference"), &json!(1)));
}

#[test]
fn alpaca_kto_prompts_and_tool_calls_are_read() {
    let alpaca = json!({ "instruction": "a", "input": "b", "output": "c", "history": [["x", "y"]] });
    assert_eq!(plain(alpaca, &["--loss", "all"]), "[user x] [assistant y] [user a b] [assistant c] ");
    assert_eq!(plain(json!({ "prompt": [chat("a", "b")[0]] }), &[]), "«[user a] [assistant »");
    let rated = check(json!({}), &[json!({ "prompt": "a?", "completion": " b", "label": false })], &[]);
    assert_eq!((&rated["shape"], findings(&rated)), (&json!("unpaired"), String::new()));

    let turns = [("function_call", r#"{"name": "f", "arguments": {"x": 1}}"#), ("observation", "2")];
    let row = json!({ "conversations": turns.map(|(from, value)| json!({ "from": from, "value": value })) });
    assert_eq!(
        exported(with_calls(), row, &["--loss", "all"]),
        "<|go|>assistant\nf{\"x\": 1}<|end|>\n<|go|>tool\n2<|end|>\n"
    );
}

fn with_calls() -> Value {
    let calls = "{{ m.content }}{% for c in m.tool_calls or [] %}{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}";
    with_template(&format!("{{{{ tools | tojson if tools }}}}{}", CHATML.replace("{{ m.content }}", calls)))
}

#[test]
fn each_new_kind_of_fault_is_found_and_its_sound_neighbour_is_not() {
    let calling = |arguments: Value| {
        let call = json!({ "role": "assistant", "content": "", "tool_calls": [{ "function": { "name": "f", "arguments": arguments } }] });
        let tool = json!({ "function": { "name": "f", "parameters": { "properties": { "x": {} } } } });
        json!({ "messages": [chat("a", "b")[0], call], "tools": [tool] })
    };
    let reasoning = json!({ "role": "assistant", "content": "b", "reasoning_content": "1 2" });
    let with_bos = || json!({ "tokenizer_config.json": { "bos_token": "<|pad|>", "pad_token": null } });
    for (change, row, expected) in [
        (json!({}), json!({ "messages": [chat("a", "b")[0], reasoning] }), "content-dropped [1]"),
        (json!({}), json!({ "messages": chat("a", "b"), "tools": [{ "name": "f" }] }), "content-dropped [1]"),
        (json!({}), json!({ "messages": chat("a", "<think>c</think>b") }), ""),
        (with_calls(), calling(json!("{\"x\": 1}")), "arguments-encoded-twice [1]"),
        (with_calls(), calling(json!({ "x": 1, "other": null })), "arguments-encoded-twice [1]"),
        (with_calls(), calling(json!({ "x": null })), ""),
        (json!({}), json!({ "input_ids": [64, 420, 420] }), "double-eos [1]"),
        (json!({}), json!({ "input_ids": [64, 420, 420], "attention_mask": [1, 1, 0] }), ""),
        (with_bos(), json!({ "input_ids": [421, 64, 421, 65, 420] }), "double-bos [1]"),
        (with_bos(), json!({ "input_ids": [421, 64, 420, 421, 65, 420] }), ""),
        (with_bos(), json!({ "input_ids": [421, 64, 421, 65, 420], "position_ids": [0, 1, 0, 1, 2] }), ""),
        (
            json!({}),
            json!({ "input_ids": [64, 65, 66, 67, 420], "labels": [64, 65, -100, -100, -100] }),
            "mask-inverted [1]",
        ),
        (json!({}), json!({ "prompt": "of ", "completion": "the" }), "seam-retokenized [1]"),
        (json!({}), json!({ "prompt": "of", "completion": " the" }), ""),
        (json!({}), json!({ "prompt": "a?", "chosen": " b", "rejected": " b" }), "pair-identical [1]"),
        (json!({}), json!({ "chosen": chat("a", "b"), "rejected": chat("a", "<|pad|>") }), "special-in-text [1]"),
    ] {
        assert_eq!(findings(&check(change, std::slice::from_ref(&row), &[])), expected, "{row}");
    }
}

#[test]
fn drift_is_the_share_of_rows_that_are_not_canonical() {
    // ` the` is 262, and ` t` and `he` are 256 and 258. 447 is the start of a character.
    let rows =
        [json!({ "prompt_token_ids": [64], "token_ids": [256, 258, 50256] }), json!({ "input_ids": [64, 262, 447] })];
    let report =
        run_in(".".as_ref(), &["data", "check", "-t", "gpt2", "--canonical", "--format", "json"], lines(&rows)).json();
    assert_eq!((findings(&report), &report["not_canonical_share"]), ("not-canonical [1]".to_owned(), &json!(0.5)));
    assert!(report["findings"][0]["problem"].as_str().unwrap().contains("(id 262)"));
}

#[test]
fn an_id_within_the_embedding_is_a_hole() {
    let spare_rows = || json!({ "config.json": { "vocab_size": 430 } });
    let folder = model(spare_rows());
    assert_eq!(run_in(folder.path(), &["decode", "-t", ".", "64", "425", "65"], "").out, "a<hole 425>b");
    run_in(folder.path(), &["decode", "-t", ".", "64", "425", "430"], "").assert_refused("id 430 (at position 2)");
    assert!(
        check(spare_rows(), &[json!({ "input_ids": [64, 425] })], &[])["findings"][0]["problem"]
            .to_string()
            .contains("is a hole")
    );
}

#[test]
fn every_row_can_be_listed_and_an_unreadable_one_fails_an_export() {
    let folder = model(json!({}));
    let rows = "{\"text\": \"a\"}\n{oops\n";
    let listed = run_in(folder.path(), &["data", "check", "-t", ".", "--jsonl"], rows);
    let lines = Vec::from_iter(listed.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!((listed.code, &lines[0]["tokens"], &lines[1]["row"]), (1, &json!(2), &json!(2)));
    assert_eq!(lines[1]["findings"][0]["kind"], "unreadable");
    let exported = run_in(folder.path(), &["data", "export", "-t", ".", "--context", "1"], rows);
    assert_eq!((exported.code, &*exported.out), (1, "{\"input_ids\":[64],\"labels\":[64]}\n"));
}
