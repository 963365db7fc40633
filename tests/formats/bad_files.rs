use crate::{
    support::{notes, *},
    tokenizer_json::byte_bpe,
};
use mergewalk::{Tokenizer, load::Loader};
use serde_json::json;

fn open_with_pattern(name: &str, bytes: &[u8]) -> Option<Tokenizer> {
    Loader::new().pattern((name == "rank file").then_some("gpt2")).open_bytes(name, bytes).ok()
}

#[test]
fn other_files_are_named_for_what_they_are() {
    for (contents, words) in [
        (&b""[..], "empty"),
        (b"<!DOCTYPE html><title>404</title>", "HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"),
        (b"\x1F\x8B\x08\0", "compressed"),
        (b"PK\x03\x04", "zip archive"),
        (b"\x10\0\0\0\0\0\0\0{}", "safetensors"),
        (b"\x89PNG\r\n", "not text"),
        (b"Some prose.\n", "not recognised"),
        (b"[1, 2]", "entry 1 has the number 1"),
        (br#"{"model_type": "gpt2"}"#, "config file"),
        (br#"{"a": 4000000000}"#, "above the limit"),
    ] {
        assert_refused(try_open(contents), words);
    }
}

#[test]
fn a_fault_in_tokenizer_json_is_named() {
    for (place, value, words) in [
        ("/model/merges/0", json!("a zz"), "merge 0 needs `zz`"),
        ("/model/type", json!("Magic"), "`Magic`"),
        ("/model/vocab", json!(3), "expected a vocabulary"),
        ("/pre_tokenizer/type", json!("Magic"), "in `pre_tokenizer`: unknown component `Magic`"),
        ("/pre_tokenizer", crate::tokenizer_json::split("(", "Isolated"), "invalid pattern `(`"),
    ] {
        let mut file = byte_bpe();
        *file.pointer_mut(place).unwrap() = value;
        assert_refused(try_open(file.to_string()), words);
    }
}

#[test]
fn a_truncated_file_is_refused_or_flagged() {
    // A line-based format has no end marker, so truncation cannot always be detected.
    for (name, bytes) in samples().into_iter().filter(|(name, _)| !["vocab.txt", "rank file", "minbpe"].contains(name))
    {
        for len in (0..bytes.len()).rev().step_by(1 + bytes.len() / 400) {
            let is_flagged = |tokenizer: Tokenizer| notes(&tokenizer).contains("cut short");
            assert!(try_open(&bytes[..len]).map_or(true, is_flagged), "{name} at {len}");
        }
    }
}

#[test]
fn a_bom_crlf_or_utf16_changes_nothing() {
    for (name, bytes) in samples().into_iter().filter(|(name, _)| !name.starts_with(['G', 'S'])) {
        let text = format!("\u{FEFF}{}\r\n", std::str::from_utf8(&bytes).unwrap().replace('\n', "\r\n"));
        let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
        let encode = |bytes: &[u8]| ids(&open_with_pattern(name, bytes).expect(name), "abc a.");
        for variant in [text.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(encode(&variant), encode(&bytes), "{name}");
        }
    }
}

/// The fast paths are only enabled once an encoder has seen a lot of text.
fn assert_fast_paths_agree(tokenizer: &Tokenizer, text: &str, context: impl Fn() -> String) {
    let mut encoder = tokenizer.encoder();
    let _ = encoder.encode(&"é中".repeat(30_000));
    let plain = tokenizer.encode_with_spans(text).ok().map(|encoding| encoding.ids);
    for _ in 0..2 {
        assert_eq!(encoder.encode(text).ok(), plain, "{text:?} with {}", context());
    }
}

#[test]
fn a_damaged_file_is_refused_or_works() {
    let mut random = Random(7);
    let mut opened = 0;
    let cases = std::env::var("PROPTEST_CASES").map_or(150, |cases| cases.parse().unwrap());
    for (name, original) in samples() {
        for _ in 0..cases {
            let mut bytes = original.clone();
            for _ in 0..=random.below(2) {
                let at = random.below(bytes.len());
                match random.below(4) {
                    0 => drop(bytes.remove(at)),
                    1 => bytes[at] ^= 1 << random.below(8),
                    2 => bytes[at] = *random.pick(&original),
                    _ => bytes[at] = *random.pick(&[0, 1, 0x7F, 0xFF]),
                }
            }
            let (Some(tokenizer), text) = (open_with_pattern(name, &bytes), random.text(12)) else { continue };
            if tokenizer.encode(templated(&text)).is_ok() {
                assert!(tokenizer.decode(&ids(&tokenizer, templated(&text))).is_ok(), "{name}: {bytes:?}");
                opened += 1;
            }
            if opened % 8 == 0 {
                assert_fast_paths_agree(&tokenizer, &random.text(200), || format!("{name}: {bytes:?}"));
            }
        }
    }
    assert!(opened > 100, "only {opened} mutants reached the encoder");
}

#[test]
#[cfg(feature = "app")]
fn the_command_gives_one_error_and_exits_2() {
    let folder = folder(&[("tokenizer.json", &byte_bpe().to_string()[..500])]);
    let ran = crate::harness::run_in(folder.path(), &["encode", "a", "-t", "."], "");
    ran.assert_refused("in tokenizer.json: the JSON is cut short");
    assert_eq!(ran.err.lines().count(), 1);
}

#[test]
fn a_config_of_integers_is_no_vocabulary() {
    let files = [
        ("config.json", r#"{"n_layer": 12, "n_head": 12}"#),
        ("generation_config.json", r#"{"top_k": 20, "temperature": 0.6}"#),
        ("added_tokens.json", r#"{"<|im_end|>": 151645}"#),
        ("copy.json", r#"{"bos_token_id": 1, "eos_token_id": 2}"#),
    ];
    let folder = folder(&files);
    let advice = format!("config file, not a tokenizer; open its folder, `{}`", folder.path().display());
    for (name, _) in files {
        assert_refused(mergewalk::load::Loader::new().open_path(&folder.path().join(name)), &advice);
    }
    let words = (0..300).map(|number| format!("w{number}")).chain(["vocab_size".into()]);
    assert_eq!(open(numbered(words).to_string()).vocab().len(), 301);
}
