use crate::support::*;
use base64::{Engine, prelude::BASE64_STANDARD};
use mergewalk::load::Loader;
use serde_json::{Value, json};

fn encoded_tokens() -> impl Iterator<Item = (String, u32)> {
    let longer = ["bc", "ab", "cab", "xyz"].map(Vec::from);
    (0..=255).map(|byte| vec![byte]).chain(longer).map(|bytes| BASE64_STANDARD.encode(bytes)).zip(0..)
}

pub fn rank_file() -> String {
    encoded_tokens().map(|(token, rank)| format!("{token} {rank}\n")).collect()
}

pub fn tekken() -> Value {
    let vocab: Vec<_> = encoded_tokens().map(|(token, rank)| json!({"rank": rank, "token_bytes": token})).collect();
    json!({"config": {"pattern": r"\S+|\s", "default_vocab_size": 288, "default_num_special_tokens": 30}, "vocab": vocab})
}

#[test]
fn an_unfamiliar_rank_file_needs_a_pattern() {
    assert_refused(try_open(rank_file()), "--pattern");
    let tokenizer = Loader::new().pattern(Some("[a-z]+")).open_bytes("test", rank_file().as_bytes()).unwrap();
    assert_eq!(tokens(&tokenizer, "abc cabb, xyz xyzz"), "a|bc|cab|b|xyz|x|y|z|z");
}

#[test]
fn a_bad_line_is_named() {
    assert_refused(try_open(rank_file() + "oops\n"), "line 261 is `oops`");
    assert_refused(try_open(rank_file() + "enp6 5\n"), "two tokens have id 5");
}

#[test]
fn tekken_shifts_and_trims_its_ranks() {
    let tokenizer = open(tekken().to_string());
    assert_eq!(ids(&tokenizer, templated("ab cab")), [1, 287, 62, 129, 287]);
    assert_eq!(tokenizer.decode(&[3, 19, 20]).unwrap(), "[INST][TOOL_CONTENT]<SPECIAL_20>");
    assert_eq!(tokens(&tokenizer, "<s>"), "<|s|>");
}

#[test]
fn tekken_may_name_its_own_specials() {
    let mut file = tekken();
    file["special_tokens"] = json!([{"rank": 3, "token_str": "[THINK]"}]);
    assert_eq!(open(file.to_string()).decode(&[3, 4]).unwrap(), "[THINK]<SPECIAL_4>");
    file["config"]["default_num_special_tokens"] = json!(4_000_000_000_u32);
    assert_refused(try_open(file.to_string()), "do not fit");
}
