//! The built-ins against tiktoken's Rust port.

use mergewalk::load::open;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

#[test]
fn built_ins_equal_tiktoken_and_decoding_inverts_encoding() {
    let references = [
        ("gpt2", tiktoken_rs::r50k_base()),
        ("cl100k", tiktoken_rs::cl100k_base()),
        ("o200k", tiktoken_rs::o200k_base()),
    ];
    let texts = r"([ \t\r\n]{1,3}|[a-z]{1,30}|[A-Z]|[0-9]{1,5}|'(s|LL|re)|[!-/]{1,3}|\PC|[\p{Han}\p{M}]{1,20}|<\|endoftext\|>){0,40}";
    for (name, reference) in references {
        let tokenizer = open(name).unwrap();
        let reference = reference.unwrap();
        let encoder = std::cell::RefCell::new(tokenizer.encoder());
        let config = Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let check = |text: String| {
            let ids = encoder.borrow_mut().encode(&text).unwrap();
            let mut walk = tokenizer.walk(&text).unwrap();
            walk.seek(usize::MAX);
            prop_assert_eq!(&ids, &reference.encode_with_special_tokens(&text));
            prop_assert_eq!(&ids, &walk.ids());
            prop_assert_eq!(tokenizer.decode(&ids).unwrap(), text);
            Ok(())
        };
        TestRunner::new(config).run(&texts, check).unwrap();
    }
}

#[test]
fn a_megabyte_of_one_character_encodes_with_every_built_in() {
    for (name, unit) in ["gpt2", "cl100k", "o200k", "tiny"].into_iter().flat_map(|name| [(name, " "), (name, "a")]) {
        let tokenizer = open(name).unwrap();
        let text = unit.repeat(1 << 20);
        assert!(tokenizer.decode(&tokenizer.encode(&text).unwrap()).unwrap() == text, "{name}");
    }
}
