//! Decoded text and offsets, where a model's files have a say in them.

use crate::{folder_with, models::model, run, run_in};
use serde_json::json;

#[test]
fn a_nested_list_is_a_batch() {
    assert_eq!(run(&["decode", "[[496, 675], [15717]]"], "").out, "straw\nberry\n");
    assert_eq!(
        run(&["decode", "--jsonl"], r#"{"ids": [[496, 675], [15717]]}"#).json()["texts"],
        json!(["straw", "berry"])
    );
    run(&["why", "--ids", "[[496], [675]]"], "").assert_refused("batch");
}

#[test]
fn spaces_are_cleaned_up_where_the_model_says_so() {
    for (is_set, expected) in [(true, "it's here."), (false, "it ' s here .")] {
        let config = json!({ "tokenizer_class": "BertTokenizer", "clean_up_tokenization_spaces": is_set });
        let tokenizer = json!({
            "model": { "type": "WordLevel", "unk_token": "it", "vocab": { "it": 0, "'": 1, "s": 2, "here": 3, ".": 4 } }
        });
        let [config, tokenizer] = [config, tokenizer].map(|json| json.to_string());
        let folder =
            folder_with(&[("tokenizer_config.json", config.as_bytes()), ("tokenizer.json", tokenizer.as_bytes())]);
        assert_eq!(run_in(folder.path(), &["decode", "0 1 2 3 4", "-t", "."], "").out, expected);
    }
}

#[test]
fn a_ctc_model_joins_repeats_and_drops_blanks() {
    let folder = folder_with(&[
        ("tokenizer_config.json", br#"{"tokenizer_class": "Wav2Vec2CTCTokenizer"}"#),
        ("vocab.json", br#"{"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "A": 5, "L": 6}"#),
    ]);
    assert_eq!(run_in(folder.path(), &["decode", "0 5 5 6 6 0 6 4 4 5 0", "-t", "."], "").out, "ALL A");
}

#[test]
fn character_offsets_are_trimmed_where_the_file_says_so() {
    for (trims, start) in [(true, 2), (false, 1)] {
        let processor =
            json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": trims, "use_regex": true });
        let folder = model(json!({ "tokenizer.json": { "post_processor": processor } }));
        let args = ["encode", "a the", "-t", "tokenizer.json", "--offsets", "chars", "--format", "json"];
        assert_eq!(run_in(folder.path(), &args, "").json()["spans"], json!([[0, 1], [start, 5]]));
    }
}
