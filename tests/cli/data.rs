//! `data check`, and conversations in `count` and `encode --jsonl`.

use crate::{
    Ran,
    models::{CHATML, adds_bos, model, with_template},
    run_in,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub fn chat(question: &str, answer: &str) -> Value {
    json!([{ "role": "user", "content": question }, { "role": "assistant", "content": answer }])
}

fn with_call(argument: &str) -> Value {
    let call = json!({ "function": { "name": "locate", "arguments": { "city": argument } } });
    json!([chat("a", "b")[0], { "role": "assistant", "content": "", "tool_calls": [call] }])
}

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn check_file(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    std::fs::write(folder.path().join(name), contents).unwrap();
    run_in(folder.path(), &[&["data", "check", name, "-t", ".", "--format", "json"], flags].concat(), "")
}

pub fn check(change: Value, rows: &[Value], flags: &[&str]) -> Value {
    check_file(&model(change), "rows.jsonl", lines(rows), flags).json()
}

pub fn findings(report: &Value) -> String {
    let each = report["findings"].as_array().unwrap().iter();
    Vec::from_iter(each.map(|found| format!("{} {}", found["kind"].as_str().unwrap(), found["rows"]))).join(", ")
}

#[test]
fn each_planted_fault_is_found_in_its_row_and_nothing_else() {
    let labelled = |labels: Value| json!({ "input_ids": [421, 64, 420, 421, 65, 420], "labels": labels });
    let cases = [
        (json!({ "messages": chat("a", "b") }), ""),
        (json!({ "messages": chat("a", &"x ".repeat(99)) }), "over-context [2]"),
        (json!({ "messages": [{ "role": "user", "content": "a" }] }), "nothing-trained [2]"),
        (json!({ "messages": chat("a<|end|>", "b") }), "special-in-text [2]"),
        (json!({ "messages": chat("a", " ") }), "bad-content [2]"),
        (json!({ "messages": [{ "role": "user", "value": "a" }, chat("a", "b")[1]] }), "bad-content [2]"),
        (
            json!({ "messages": [{ "role": "user", "content": [{ "type": "text", "text": "a" }] }, chat("a", "b")[1]] }),
            "bad-content [2]",
        ),
        (json!({ "messages": with_call("b") }), "message-dropped [2]"),
        (
            json!({ "messages": [chat("a", "b")[0], chat("a", "b")[1], { "role": "Asistant", "content": "c" }] }),
            "bad-content [2]",
        ),
        (json!({ "input_ids": [65, 420, 422, 422, 422], "labels": [65, 420, 422, 422, 422] }), "padding-trained [2]"),
        (json!({ "messages": 3 }), "unreadable [2]"),
        (json!({ "other": "a" }), "unreadable [2]"),
        (labelled(json!([-100, -100, -100, -100, 65, 420])), ""),
        (labelled(json!([-100, -100, -100, -100, 65, -100])), "stop-not-trained [2]"),
        (labelled(json!(vec![-100; 6])), "nothing-trained [2]"),
        (labelled(json!([65])), "unreadable [2]"),
        (labelled(json!([-100, -100, -100, -100, 66, 420])), "labels-differ [2]"),
        (labelled(json!([-100, -100, -100, 65, 420, -100])), "labels-shifted [2]"),
        (
            json!({ "input_ids": [65, 420, 422], "labels": [65, 420, 422], "attention_mask": [1, 1, 0] }),
            "padding-trained [2]",
        ),
        (json!({ "input_ids": [65, 420, 422], "attention_mask": [1, 1, 0] }), ""),
        (json!({ "input_ids": [65, 420], "attention_mask": [false, false] }), "nothing-trained [2]"),
        (json!({ "input_ids": [65, 420], "loss_mask": [false, false] }), "nothing-trained [2]"),
        (json!({ "input_ids": [65, 420], "loss_mask": [1.0, 0.0] }), "stop-not-trained [2]"),
        (json!({ "input_ids": [421, 421, 64] }), "double-bos [2]"),
        (json!({ "input_ids": [64, 423] }), "unknown-id [2]"),
        (json!({ "input_ids": [64, -1] }), "unknown-id [2]"),
    ];
    let folder = model(json!({}));
    let sound = json!({ "messages": chat("a", "b") });
    for (row, expected) in cases {
        let rows = lines(&[sound.clone(), row.clone(), sound.clone()]);
        let ran = check_file(&folder, "rows.jsonl", rows, &["--context", "60"]);
        assert_eq!((findings(&ran.json()), ran.code), (expected.into(), i32::from(!expected.is_empty())), "{row}");
        assert_eq!(ran.json()["records"], 3);
    }
}

#[test]
fn a_closing_marker_counts_though_its_last_piece_runs_on() {
    let template = CHATML.replace("<|end|>\n", "<|done|>").replace("<|go|>", "<|next|>");
    let turns = json!([chat("a", "b")[0], chat("a", "b")[1], chat("a", "b")[0], chat("a", "b")[1]]);
    let folder = model(with_template(&template));
    std::fs::write(folder.path().join("rows.jsonl"), lines(&[json!({ "messages": turns })])).unwrap();
    let line = "data check rows.jsonl -t gpt2 --chat-template chat_template.jinja --format json";
    assert_eq!(findings(&run_in(folder.path(), &Vec::from_iter(line.split(' ')), "").json()), "");
}

#[test]
fn a_row_in_another_form_is_refused_with_what_is_wrong() {
    let folder = model(json!({}));
    for (name, contents, cause) in [
        ("lists.jsonl", lines(&[chat("a", "b")]), "it is one message"),
        ("null.jsonl", lines(&[json!({ "text": null })]), "its `text` is null"),
        ("python.csv", "messages\n\"[{'role': 'user', 'content': 'a'}]\"".into(), "save it with json.dumps"),
    ] {
        check_file(&folder, name, contents, &[]).assert_refused(cause);
    }
    assert_eq!(check_file(&folder, "a.csv", "Prompt,Completion\na,b", &[]).json()["shape"], "prompt-completion-text");
}

#[test]
fn a_template_can_be_the_cause() {
    let system = json!([{ "role": "system", "content": "s" }, chat("a", "b")[0], chat("a", "b")[1]]);
    let marked = CHATML.replace("{{ m.content }}", "{% if m.role == 'user' %}{{ m.content }}{% else %}{% generation %}{{ m.content }}{% endgeneration %}{% endif %}");
    let calling = CHATML.replace("{{ m.content }}", "{{ m.content }}{{ m.tool_calls | tojson if m.tool_calls }}");
    for (template, messages, expected) in [
        (CHATML.replace("in messages", "in messages if m.role != 'system'"), system, "message-dropped [1]"),
        (format!("{{{{ bos_token }}}}{CHATML}"), chat("a", "b"), "double-bos [1]"),
        (marked, chat("a", "b"), "stop-not-trained [1]"),
        (calling.clone(), with_call("b"), ""),
        (calling, with_call("\"b<|end|>c"), "special-in-text [1]"),
    ] {
        assert_eq!(findings(&check(with_template(&template), &[json!({ "messages": messages })], &[])), expected);
    }
}

#[test]
fn every_shape_of_a_conversation_gives_the_totals_of_encode() {
    let folder = model(json!({}));
    let messages = chat("the cat", "a dog");
    let encoded =
        run_in(folder.path(), &["encode", "--jsonl", "-t", "."], lines(&[json!({ "messages": messages })])).json();
    let ids = encoded["ids"].as_array().unwrap();
    let mask = encoded["assistant_mask"].as_array().unwrap();
    let labels = Vec::from_iter(ids.iter().zip(mask).map(|(id, bit)| if bit == 1 { id.clone() } else { json!(-100) }));
    let turns = json!([{ "from": "human", "value": "the cat" }, { "from": "gpt", "value": "a dog" }]);
    for (shape, row) in [
        ("messages", json!({ "messages": messages })),
        ("sharegpt", json!({ "conversations": turns })),
        ("prompt-completion", json!({ "prompt": [messages[0]], "completion": [messages[1]] })),
        ("labelled-ids", json!({ "input_ids": ids, "labels": labels })),
    ] {
        let report = check_file(&folder, "rows.jsonl", lines(&[row]), &[]).json();
        let trained = mask.iter().filter(|bit| **bit == 1).count();
        assert_eq!(
            json!([report["shape"], report["tokens"], report["trained_tokens"]]),
            json!([shape, ids.len(), trained])
        );
    }
    let rows = lines(&[json!({ "messages": messages }), json!({ "messages": messages })]);
    let counted = run_in(folder.path(), &["count", "--field", "messages", "-t", "."], rows);
    assert_eq!(counted.out.trim(), (2 * ids.len()).to_string());
}

#[test]
fn of_two_strings_only_the_completion_is_trained() {
    let report = check(json!({}), &[json!({ "prompt": "1 2 3", "completion": " 4" })], &[]);
    assert_eq!([&report["tokens"], &report["trained_tokens"]], [8, 3], "EOS ends the completion");
    let report = check(json!({}), &[json!({ "body": "1 2" })], &["--field", "body"]);
    assert_eq!(json!([report["shape"], report["trained_tokens"]]), json!(["text", 4]));
}

fn npy(header: &str, body: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {header}, 'fortran_order': False}}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), body].concat()
}

#[test]
fn shards_are_read_by_their_type() {
    let folder = model(json!({}));
    let ids = [64_u16, 65, 66, 999].map(u16::to_le_bytes).concat();
    let matrix = check_file(&folder, "a.npy", npy("'<u2', 'shape': (2, 2)", &ids), &[]).json();
    assert_eq!((findings(&matrix), &matrix["records"]), ("unknown-id [2]".into(), &json!(2)));
    let brackets = check_file(&folder, "a.npy", npy("'|u1', 'shape': (6,)", b"[[[((("), &[]).json();
    assert_eq!(brackets["tokens"], 6);
    let tokens = |dtype| check_file(&folder, "a.bin", &ids, &["--dtype", dtype]).json()["tokens"].clone();
    assert_eq!(["uint16", "uint32", "int32", "int64"].map(tokens), [4, 2, 2, 1]);
    for (name, bytes, flags, cause) in [
        ("a.bin", ids.clone(), &[][..], "--dtype"),
        ("a.bin", ids[1..].to_vec(), &["--dtype", "uint16"], "not a whole number"),
        ("a.npy", npy("'<u2', 'shape': (9,)", &ids), &[], "cut short"),
        ("a.npy", npy("'<f4', 'shape': (2,)", &ids), &[], "ids are integers"),
        ("a.npy", npy("[('id', '<u2'), ('label', '<u2')], 'shape': (2,)", &ids), &[], "holds records"),
        ("a.npy", npy(&format!("{}1{}", "[".repeat(40), "]".repeat(40)), &ids), &[], "nested values"),
        ("a.npy", b"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF{}".to_vec(), &[], "limit of 10,000 bytes"),
        ("a.npy", npy("'<u2', 'shape': (9223372036854775808, 4)", &ids), &[], "cut short"),
    ] {
        let ran = check_file(&folder, name, bytes, flags);
        assert!(ran.code == 2 && ran.err.contains(cause), "{cause}: {} {}{}", ran.code, ran.out, ran.err);
    }
}

#[test]
fn a_record_that_breaks_the_limits_of_a_template_fails_alone() {
    let greedy = format!(
        "{{% if messages[0].content == 'big' %}}{{% for _ in range(9999) %}}{{{{ 'x' * 9999 }}}}{{% endfor %}}{{% endif %}}{CHATML}"
    );
    let rows = ["a", "big", "b"].map(|question| json!({ "messages": chat(question, "c") }));
    let report = check(with_template(&greedy), &rows, &[]);
    assert_eq!((findings(&report), &report["mask_sources"]["inferred"]), ("unreadable [2]".into(), &json!(2)));
}

#[test]
fn fields_are_carried_through_and_spans_can_count_characters() {
    let folder = model(json!({}));
    let row = json!({ "id": [7], "messages": chat("é中😀", "ü") });
    let args = ["encode", "--jsonl", "-t", ".", "--keep", "id", "--offsets", "chars"];
    let line = run_in(folder.path(), &args, lines(&[row])).json();
    let [start, end] = [0, 1].map(|side| line["assistant_spans"][0][side].as_u64().unwrap() as usize);
    let chars = Vec::from_iter(line["text"].as_str().unwrap().chars());
    assert_eq!((String::from_iter(&chars[start..end]), &line["id"]), ("ü<|end|>".into(), &json!([7])));
    assert_eq!(line["spans"].as_array().unwrap().last().unwrap()[1], chars.len());
}

#[test]
fn chats_are_counted_whole_and_said_to_be() {
    let folder = model(json!({}));
    let run = |rows: &str, args: &[&str]| {
        std::fs::write(folder.path().join("rows.jsonl"), rows).unwrap();
        run_in(folder.path(), args, "")
    };
    let rows = lines(&[json!({ "messages": chat("a", "b") })]);
    assert!(run(&rows, &["count", "rows.jsonl", "-t", "."]).err.contains("use --field messages\n"));
    let compare = ["compare", "-f", "rows.jsonl", "--field", "messages", "-t", "."];
    assert!(run(&rows, &[&compare[..], &["-t", "./"]].concat()).err.contains("its own chat template"));
    assert!(run(&rows, &[&compare[..], &["-t", "gpt2"]].concat()).err.contains("gpt2: "));
    let as_python = lines(&[json!({ "messages": "[{'role': 'user', 'content': 'a'}]" })]);
    assert!(
        run(&as_python, &["count", "rows.jsonl", "--field", "messages", "-t", "."]).err.contains("as Python prints")
    );
    let sharegpt = lines(&[json!({ "conversations": [{ "from": "human", "value": "a" }] })]);
    assert!(run(&sharegpt, &["encode", "--jsonl", "-f", "rows.jsonl", "-t", "."]).out.contains("<|go|>user"));
}

#[test]
fn the_context_is_the_smallest_limit_that_a_file_states() {
    let modules = json!([{ "path": "", "type": "sentence_transformers.models.Transformer" }]);
    let config = |keys: Value| json!({ "config.json": keys, "tokenizer_config.json": { "model_max_length": 1e30 } });
    let yarn = json!({ "rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 100 });
    for (change, context, source) in [
        (config(json!({ "n_positions": 100 })), 100, "n_positions in config.json"),
        (config(json!({ "max_target_positions": 448 })), 448, "max_target_positions in config.json"),
        (config(json!({ "text_config": { "max_position_embeddings": 77 } })), 77, "config.json"),
        (config(json!({ "model_type": "xlm-roberta", "max_position_embeddings": 514 })), 512, "config.json"),
        (config(json!({ "max_position_embeddings": 100, "rope_scaling": yarn })), 400, "rope_scaling in config.json"),
        (
            json!({ "config.json": { "n_positions": 100 }, "tokenizer_config.json": { "model_max_length": 90 } }),
            90,
            "model_max_length in tokenizer_config.json",
        ),
        (
            json!({ "config.json": { "n_positions": 100 }, "modules.json": modules, "sentence_bert_config.json": { "max_seq_length": 64 } }),
            64,
            "max_seq_length in sentence_bert_config.json",
        ),
    ] {
        let report = check(change.clone(), &[json!({ "text": "a" })], &[]);
        assert_eq!(report["context"], context, "{change}");
        assert!(report["context_source"].as_str().unwrap().ends_with(source), "{report}");
    }
}

#[test]
fn a_text_is_counted_as_the_model_receives_it() {
    let rows = [json!({ "text": "1 2" }), json!({ "text": "1", "pair": "2" }), json!({ "text": "<|go|>1" })];
    let report = check(json!({ "tokenizer.json": { "post_processor": adds_bos() } }), &rows, &["--context", "4"]);
    assert_eq!((findings(&report), &report["tokens"]), ("over-context [1,2], double-bos [3]".into(), &json!(14)));
}

#[test]
fn a_conversation_in_a_table_keeps_its_tools() {
    let folder = model(with_template(&format!("{{{{ tools | tojson if tools }}}}{CHATML}")));
    let messages = chat("a", "b");
    let tools = json!([{ "name": "locate" }]);
    let cell = |json: &Value| format!("\"{}\"", json.to_string().replace('"', "\"\""));
    let table = format!("Messages, Tools \n{},{}\n", cell(&messages), cell(&tools));
    let tokens = |name, rows: String| {
        check_file(&folder, name, rows, &["--field", "messages"]).json()["tokens"].as_u64().unwrap()
    };
    let whole = tokens("a.jsonl", lines(&[json!({ "messages": messages, "tools": tools })]));
    assert_eq!(tokens("a.csv", table), whole);
    assert!(tokens("a.jsonl", lines(&[json!({ "messages": messages })])) < whole);
}

#[test]
fn the_shards_of_llmc_and_megatron_say_their_own_type() {
    let folder = model(json!({}));
    let ids = [64_u16, 65, 66].map(u16::to_le_bytes).concat();
    let figures = |ran: Ran| json!([ran.json()["records"], ran.json()["tokens"], findings(&ran.json())]);
    let mut llmc = [20_240_520_u32, 1, 3].map(u32::to_le_bytes).concat();
    llmc.resize(1024, 0);
    llmc.extend(&ids);
    assert_eq!(figures(check_file(&folder, "llmc.bin", &llmc, &[])), json!([1, 3, ""]));
    check_file(&folder, "llmc.bin", &llmc[..1026], &[]).assert_refused("cut short");

    let wide = |numbers: &[u64]| Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
    let lengths = [1_u32, 2].map(u32::to_le_bytes).concat();
    let index = [b"MMIDIDX\0\0".to_vec(), wide(&[1]), vec![8], wide(&[2, 3]), lengths, wide(&[0, 2, 0, 1, 2])];
    std::fs::write(folder.path().join("docs.idx"), index.concat()).unwrap();
    assert_eq!(figures(check_file(&folder, "docs.bin", &ids, &[])), json!([2, 3, ""]));
    let too_narrow = run_in(folder.path(), &["data", "check", "docs.bin", "-t", "o200k", "--format", "json"], "");
    assert_eq!(findings(&too_narrow.json()), "id-overflow [1]");
}
