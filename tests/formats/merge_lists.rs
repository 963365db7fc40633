//! The formats whose ids follow from their merges alone.

use crate::support::{notes, *};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;

pub const MINBPE: &str = "minbpe v1\n\\w+|\\s\n1\n<|end|> 300\n97 98\n98 99\n97 257\n";

#[test]
fn minbpe_merges_by_its_list_and_has_no_shortcut() {
    let tokenizer = open(MINBPE);
    assert_eq!(ids(&tokenizer, "abc bc!<|end|>"), [256, 99, 32, 257, 300]);
    assert_eq!(ids(&open("minbpe v1\r\n\r\n0\r\n97 32\r\n"), "a !"), [256, 33]);
}

#[test]
fn a_damaged_minbpe_model_is_refused_with_its_line() {
    assert_refused(try_open("minbpe v1\n\n0\n97 256\n"), "line 4 is `97·256`, not the ids of two earlier tokens");
    assert_refused(try_open("minbpe v1\n\n2\n<s> 300\n"), "cut short");
    assert_refused(try_open("minbpe v2\n\n0\n"), "is not supported");
    let doubling: String = (255..300).map(|id| format!("{id} {id}\n")).collect();
    assert_refused(try_open(format!("minbpe v1\n\n0\n{doubling}")), "over 64 MiB");
}

#[test]
fn clip_numbers_bytes_then_word_ends_then_merges() {
    let text = "\"bpe_simple_vocab_16e6.txt#version: 0.2\nc a\nca t</w>\n";
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    for tokenizer in [open(text), open(&packed)] {
        assert_eq!(ids(&tokenizer, templated("A  CAT!")), [514, 320, 513, 256, 515]);
        assert!(notes(&tokenizer).contains("ftfy"));
    }
    assert_refused(try_open(&packed[..packed.len() - 6]), "cut short");
}
