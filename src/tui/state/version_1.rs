//! Reads a state of version 1, which had one place for the screen in view, in the terms of the command line.

use super::State;
use crate::tui::ViewFlags;
use serde_json::{Map, Value, json};

pub(super) fn migrate(mut old: Map<String, Value>) -> serde_json::Result<State> {
    old.retain(|_, value| !value.is_null());
    let pick = |keys: &[(&str, &str)]| {
        Value::Object(keys.iter().filter_map(|&(new, key)| Some((new.to_owned(), old.get(key)?.clone()))).collect())
    };
    let input_with = |text| {
        pick(&[
            ("text", text),
            ("pair", "pair"),
            ("add_special", "add_special"),
            ("no_parse_special", "no_parse_special"),
        ])
    };
    let mut state = json!({
        "tokenizer": old.get("tokenizer"),
        "input": input_with("text"),
        "places": [
            { "compare": pick(&[("rows", "compared"), ("corpus", "compared_corpus")]) },
            { "vocab": pick(&[("other", "beside")]) },
            { "train": pick(&[("corpus", "corpus")]) },
            { "chess": pick(&[("stack", "stacked"), ("game", "game")]) },
            { "data": pick(&[("dataset", "dataset")]) },
        ],
    });
    if old.contains_key("own_text") {
        state["input"]["is_lent"] = true.into();
        state["history"] = json!([{ "from": { "walk": {} }, "input": input_with("own_text") }]);
    }
    if old.contains_key("compared_corpus") {
        state["places"][0]["compare"]["view"] = "corpus".into();
    }
    let mut state: State = serde_json::from_value(state)?;
    let flags: ViewFlags = serde_json::from_value(old.remove("place").unwrap_or_else(|| json!({})))?;
    state.apply_flags(&flags);
    Ok(state)
}
