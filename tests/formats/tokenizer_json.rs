use crate::support::{notes, *};
use mergewalk::{Options, Tokenizer};
use serde_json::{Value, json};

pub fn byte_bpe() -> Value {
    let vocab = numbered(byte_alphabet().into_iter().chain(["ab", "Ġab", "abc"].map(String::from)));
    json!({
        "added_tokens": [{"content": "<s>", "special": true}],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "decoder": {"type": "ByteLevel"},
        "model": {"type": "BPE", "vocab": vocab, "merges": ["a b", "Ġ ab", "ab c"]},
    })
}

pub fn split(regex: &str, behavior: &str) -> Value {
    json!({"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": false})
}

pub fn metaspace(scheme: &str, split: bool) -> Value {
    json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split})
}

pub fn replace(regex: &str, content: &str) -> Value {
    json!({"type": "Replace", "pattern": {"Regex": regex}, "content": content})
}

/// A word table with the given stages.
fn words(vocab: &[&str], mut stages: Value) -> Tokenizer {
    stages["model"] = json!({"type": "WordLevel", "unk_token": "?", "vocab": numbered(["?"].iter().chain(vocab))});
    open(stages.to_string())
}

fn model(model: Value) -> Tokenizer {
    open(json!({"model": model}).to_string())
}

#[test]
fn byte_level_bpe_merges_in_list_order_and_decodes() {
    let tokenizer = open(byte_bpe().to_string());
    assert_eq!(ids(&tokenizer, "abc abc<s>é"), [258, 257, 99, 259, 0xC3, 0xA9]);
    assert_eq!(tokenizer.decode(&[258, 257, 259, 0xC3]).unwrap(), "abc ab<s>\u{FFFD}");
    assert_eq!(tokens(&tokenizer, Options::default().parse_special(false).input("<s>")), "<|s|>");
}

#[test]
fn bpe_options() {
    let vocab = numbered(["?", "a", "b", "ab", "ba", "<0x78>", "##b", "##b</w>", "ab</w>"]);
    for (mut options, text, expected) in [
        (json!({}), "ayb", "ab"),
        (json!({"unk_token": "?"}), "ayyb", "a|?|?|b"),
        (json!({"unk_token": "?", "fuse_unk": true}), "ayyb", "a|?|b"),
        (json!({"unk_token": "?", "byte_fallback": true}), "xay", "<0x78>|a|?"),
        (json!({}), "ba", "b|a"),
        (json!({"ignore_merges": true}), "ba", "ba"),
        (
            json!({"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>", "merges": [["a", "##b</w>"]]}),
            "ab",
            "ab</w>",
        ),
    ] {
        options["vocab"] = vocab.clone();
        options.as_object_mut().unwrap().entry("merges").or_insert(json!([["a", "b"]]));
        assert_eq!(tokens(&model(options), text), expected, "{text}");
    }
}

#[test]
fn wordpiece_gives_up_on_a_whole_word() {
    let vocab = numbered(["?", "a", "ab", "##b", "##c"]);
    let tokenizer = model(
        json!({"unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 4, "vocab": vocab}),
    );
    assert_eq!(["abcb", "abx", "abbbb"].map(|text| tokens(&tokenizer, text)), ["ab|##c|##b", "?", "?"]);
}

#[test]
fn unigram_takes_the_best_path_and_needs_an_unknown_token_to_fall_back() {
    let vocab = json!([["?", 0.0], ["a", -1.0], ["b", -1.0], ["ab", -2.0], ["ba", -3.0], ["<0x78>", 0.0]]);
    let unigram = |unknown: Option<u32>| model(json!({"unk_id": unknown, "byte_fallback": true, "vocab": vocab}));
    assert_eq!(["ab", "ba", "ayy", "ax"].map(|text| tokens(&unigram(Some(0)), text)), ["ab", "b|a", "a|?", "a|<0x78>"]);
    assert!(unigram(None).encode("ax").is_err());
}

#[test]
fn normalizers() {
    let bert = json!({"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true});
    let charsmap = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, crate::sentencepiece::charsmap());
    for (normalizer, text, expected) in [
        (bert, "É\u{1}\t中", "e  中 "),
        (json!({"type": "NFC"}), "e\u{301}ﬁ", "éﬁ"),
        (json!({"type": "NFD"}), "éﬁ", "e\u{301}ﬁ"),
        (json!({"type": "NFKC"}), "e\u{301}ﬁ", "éfi"),
        (json!({"type": "NFKD"}), "éﬁ\u{32FF}", "e\u{301}fi\u{32FF}"),
        (json!({"type": "Lowercase"}), "ΑΣ İ", "ασ i\u{307}"),
        (json!({"type": "StripAccents"}), "e\u{301}é", "eé"),
        (json!({"type": "Strip", "strip_left": true, "strip_right": false}), "\t a ", "a "),
        (json!({"type": "Nmt"}), "a\u{1}\u{200B}b", "a b"),
        (json!({"type": "Prepend", "prepend": "▁"}), "▁a", "▁▁a"),
        (json!({"type": "ByteLevel"}), " é", "ĠÃ©"),
        (json!({"type": "Precompiled", "precompiled_charsmap": charsmap}), "cA", "cab"),
        (json!({"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}), "é", "e"),
    ] {
        assert_eq!(pieces(&words(&[], json!({"normalizer": normalizer})), text), expected, "{normalizer}");
    }
}

#[test]
fn expressions_are_read_as_oniguruma_reads_them() {
    for (regex, text, expected) in [
        (r"\w", "a²\u{200D}", "__\u{200D}"),
        (r"[\w]", "a²\u{200D}", "_²\u{200D}"),
        (r"[^\W\d]", "a1\u{200D}", "_1\u{200D}"),
        (r"a\b", "a² a\u{200D}", "a² _\u{200D}"),
        (r"\\w", r"a\w", "a_"),
        ("[[:alpha:]]", "é1", "_1"),
        ("[[:^upper:]]", "Σσ", "Σ_"),
        ("[[:punct:][:space:]]", "€\u{A0}a", "__a"),
        (r"[]a]\w", "]²", "_"),
        ("(?m)a.", "a\nb", "_b"),
        ("a.", "a\nb", "a\nb"),
    ] {
        assert_eq!(pieces(&words(&[], json!({"normalizer": replace(regex, "_")})), text), expected, "{regex}");
    }
}

#[test]
fn pre_tokenizers() {
    for (pre_tokenizer, text, expected) in [
        (json!({"type": "BertPreTokenizer"}), "a b..c", "a|b|.|.|c"),
        (json!({"type": "Whitespace"}), "a b..c", "a|b|..|c"),
        (json!({"type": "WhitespaceSplit"}), "a b..c", "a|b..c"),
        (json!({"type": "Punctuation"}), "a b.c", "a b|.|c"),
        (json!({"type": "CharDelimiterSplit", "delimiter": "-"}), "a-b", "a|b"),
        (json!({"type": "Digits", "individual_digits": true}), "a12", "a|1|2"),
        (json!({"type": "Digits", "individual_digits": false}), "a12", "a|12"),
        (json!({"type": "UnicodeScripts"}), "ab 中あя", "ab |中あ|я"),
        (json!({"type": "FixedLength", "length": 2}), "aéb", "aé|b"),
        (json!({"type": "ByteLevel"}), "a's b", "Ġa|'s|Ġb"),
        (metaspace("always", true), "a b<s>c", "▁a|▁b|<s>|▁c"),
        (metaspace("first", false), "a b<s>c", "▁a▁b|<s>|c"),
        (metaspace("never", true), "a b", "a|▁b"),
        (split("-", "Removed"), "a--b", "a|b"),
        (split("-", "Isolated"), "a--b", "a|-|-|b"),
        (split("-", "Contiguous"), "a--b", "a|--|b"),
        (split("-", "MergedWithPrevious"), "a--b", "a-|-|b"),
        (split("-", "MergedWithNext"), "a--b", "a|-|-b"),
    ] {
        let tokenizer = words(&[], json!({"pre_tokenizer": pre_tokenizer, "added_tokens": [{"content": "<s>"}]}));
        assert_eq!(pieces(&tokenizer, text), expected, "{pre_tokenizer}");
    }
}

#[test]
fn post_processors_with_and_without_a_type() {
    let cls = json!(["C", 1]);
    let sep = json!(["S", 2]);
    let text = |id, type_id| json!({"Sequence": {"id": id, "type_id": type_id}});
    let template = json!({
        "type": "TemplateProcessing",
        "single": [text("A", 0)],
        "pair": [text("B", 2), {"SpecialToken": {"id": "x", "type_id": 1}}, text("A", 0)],
        "special_tokens": {"x": {"id": "x", "ids": [1, 2], "tokens": ["C", "S"]}},
    });
    for (processor, expected, type_ids) in [
        (json!({"type": "BertProcessing", "cls": cls, "sep": sep}), "C|a|S|b|S", &[0, 0, 0, 1, 1][..]),
        (json!({"cls": cls, "sep": sep}), "C|a|S|b|S", &[0, 0, 0, 1, 1]),
        (json!({"type": "RobertaProcessing", "cls": cls, "sep": sep}), "C|a|S|S|b|S", &[0; 6]),
        (json!({"cls": cls, "sep": sep, "trim_offsets": true, "add_prefix_space": true}), "C|a|S|S|b|S", &[0; 6]),
        (json!({"type": "Sequence", "processors": [{"type": "ByteLevel"}, template]}), "b|C|S|a", &[2, 1, 1, 0]),
    ] {
        let tokenizer = words(&["C", "S", "a", "b"], json!({"post_processor": processor}));
        let input = templated("a").with_pair(Some("b"));
        assert_eq!(tokens(&tokenizer, input), expected);
        assert_eq!(tokenizer.encode_with_spans(input).unwrap().type_ids, type_ids);
    }
}

#[test]
fn decoders() {
    let strip = json!({"type": "Strip", "content": " ", "start": 1, "stop": 0});
    let ctc = json!({"type": "CTC", "pad_token": "_", "word_delimiter_token": "|", "cleanup": true});
    for (decoder, vocab, expected) in [
        (json!(null), &["a", "b"][..], "a b"),
        (json!({"type": "WordPiece", "prefix": "##", "cleanup": true}), &["a", "##b", ".", "c"], "ab. c"),
        (json!({"prefix": "##", "cleanup": false}), &["a", "##b", "."], "ab ."),
        (json!({"type": "BPEDecoder", "suffix": "</w>"}), &["a</w>", "b</w>"], "a b"),
        (metaspace("always", true), &["▁a", "▁b"], "a b"),
        (json!({"type": "ByteFallback"}), &["<0xC3>", "<0xA9>", "a", "<0xFF>"], "éa\u{FFFD}"),
        (ctc, &["a", "_", "|", "b"], "a b"),
        (replace("a+", "x"), &["aa", "ab"], "xxb"),
        (json!({"type": "Sequence", "decoders": [{"type": "Fuse"}, strip]}), &["  a", " b"], " a b"),
    ] {
        let all: Vec<_> = (1..=vocab.len() as u32).collect();
        assert_eq!(words(vocab, json!({"decoder": decoder})).decode(&all).unwrap(), expected, "{decoder}");
    }
}

#[test]
fn added_token_flags() {
    for (token, text, expected) in [
        (json!({"content": "x", "lstrip": true}), "a x b", "a| x| b"),
        (json!({"content": "x", "rstrip": true}), "a x b", "a |x |b"),
        (json!({"content": "x", "single_word": true}), "ax x", "ax |x"),
        (json!({"content": "X", "normalized": true}), "axb", "a|x|b"),
        (json!({"content": "X", "normalized": false}), "axb", "axb"),
    ] {
        let tokenizer = words(&[], json!({"added_tokens": [token], "normalizer": {"type": "Lowercase"}}));
        assert_eq!(pieces(&tokenizer, text), expected, "{token}");
    }
}

#[test]
fn added_tokens_are_numbered_afresh() {
    let added = json!([{"id": 70, "content": "new"}, {"id": 71, "content": "a"}]);
    assert_eq!(ids(&words(&["a"], json!({"added_tokens": added})), "newa"), [2, 1]);
}

#[test]
fn truncation_is_reported_and_not_applied() {
    let tokenizer = words(&["a"], json!({"truncation": {"max_length": 1}, "pre_tokenizer": {"type": "Whitespace"}}));
    assert_eq!((ids(&tokenizer, "a a"), tokenizer.about().max_length), (vec![1, 1], Some(1)));
    assert!(notes(&tokenizer).contains("not applied"));
}

#[test]
fn repeated_empty_tokens_keep_their_ids() {
    assert_eq!(ids(&model(json!({"unk_id": 0, "vocab": [["?", 0], ["", 0], ["", 0], ["a", 0]]})), "a"), [3]);
}

#[test]
fn an_added_token_that_normalizing_erases_is_reported() {
    let tokenizer = words(&[], json!({"added_tokens": [{"content": "\u{1}"}], "normalizer": {"type": "Nmt"}}));
    assert!(notes(&tokenizer).contains("normalizes to nothing"));
}

#[test]
fn a_word_that_is_taken_whole_is_walked_even_if_its_letters_are_no_tokens() {
    for unknown in [json!(null), json!("<absent>")] {
        let vocab = numbered(["a", "b", "b</w>"]);
        let model = json!({"type": "BPE", "vocab": vocab, "merges": [], "ignore_merges": true, "end_of_word_suffix": "</w>", "unk_token": unknown});
        let tokenizer = open(json!({"pre_tokenizer": {"type": "Whitespace"}, "model": model}).to_string());
        assert_eq!(["a", "b a", "ab"].map(|text| ids(&tokenizer, text)), [&[0][..], &[1, 0], &[0, 2]]);
    }
}
