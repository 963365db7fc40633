//! Compares small tokenizers of each format with the ids that `tests/references/record.py` recorded from the reference
//! libraries.

use crate::support::ids;
use mergewalk::load::Loader;
use serde::Deserialize;
use std::{collections::BTreeSet, path::Path};

#[derive(Deserialize)]
struct Texts {
    texts: Vec<String>,
}

#[derive(Deserialize)]
struct Recording {
    path: String,
    reference: String,
    pattern: Option<String>,
    ids: Vec<Vec<u32>>,
}

#[test]
fn every_format_gives_the_ids_of_its_reference() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/references");
    let mut lines = include_str!("../references/ids.jsonl").lines();
    let Texts { texts } = serde_json::from_str(lines.next().unwrap()).unwrap();
    let mut formats = BTreeSet::new();
    for line in lines {
        let Recording { path, reference, pattern, ids: expected } = serde_json::from_str(line).unwrap();
        let tokenizer = Loader::new().pattern(pattern.as_deref()).open_path(&folder.join(&path)).unwrap();
        assert_eq!(texts.len(), expected.len());
        for (text, expected) in texts.iter().zip(expected) {
            assert_eq!(ids(&tokenizer, text), expected, "{path} on {text:?}, against {reference}");
        }
        formats.insert(tokenizer.about().format.name());
    }
    let with_a_reference =
        ["GGUF", "SentencePiece", "rank file", "tekken.json", "tokenizer.json", "vocab.json + merges.txt", "vocab.txt"];
    assert_eq!(formats, with_a_reference.into());
}
