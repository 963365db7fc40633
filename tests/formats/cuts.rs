use crate::{
    gguf, sentencepiece,
    support::*,
    tokenizer_json::{metaspace, replace, split},
};
use mergewalk::{Options, Tokenizer, pipeline::Chunk};
use serde_json::{Value, json};

/// A random pipeline whose model has tokens that span spaces and punctuation.
pub fn random_pipeline(random: &mut Random) -> Value {
    let typed = |names: &str| names.split(' ').map(|name| json!({"type": name})).collect::<Vec<_>>();
    let mut normalizers = typed("NFC NFKD Lowercase Nmt StripAccents");
    normalizers.extend([
        json!({"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true}),
        json!({"type": "Strip", "strip_left": true, "strip_right": true}),
        json!({"type": "Prepend", "prepend": "▁"}),
        json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"}),
        json!({"type": "Replace", "pattern": {"String": "."}, "content": ""}),
        replace(" {2,}", " "),
        replace("a b", "c"),
    ]);
    let mut splitters = typed("BertPreTokenizer Whitespace WhitespaceSplit Punctuation UnicodeScripts ByteLevel");
    splitters.extend([metaspace("always", true), metaspace("first", false), metaspace("always", false)]);
    let behavior = random.pick(&["Isolated", "Removed", "Contiguous", "MergedWithNext", "MergedWithPrevious"]);
    splitters.extend([r"\d{1,3}", r" ?\w+", "(?m)a.", r"\s+", "[a-c] [a-c]"].map(|regex| split(regex, behavior)));
    splitters.push(json!({"type": "Punctuation", "behavior": behavior}));

    let singles = "?abc1234 ▁Ġ.,\n中".chars().map(String::from);
    let pairs =
        ["ab", "▁a", "Ġa", "b ", "c▁", "a.", " a"].map(|pair| pair.split_at(pair.chars().next().unwrap().len_utf8()));
    let (joined, pairs): (Vec<_>, Vec<_>) =
        pairs.into_iter().filter(|_| random.below(3) > 0).map(|pair| ([pair.0, pair.1].concat(), pair)).unzip();
    let tokens: Vec<_> = singles.chain(joined).collect();
    let vocab = numbered(&tokens);
    let scored = tokens.iter().map(|token| json!([token, -1.0])).collect::<Vec<_>>();
    let models = [
        json!({"type": "BPE", "vocab": vocab, "merges": pairs, "unk_token": "?", "fuse_unk": random.below(2) == 0}),
        json!({"type": "BPE", "vocab": vocab, "merges": pairs, "ignore_merges": random.below(2) == 0}),
        json!({"type": "Unigram", "vocab": scored, "unk_id": 0}),
        json!({"type": "WordPiece", "vocab": vocab, "unk_token": "?", "continuing_subword_prefix": ""}),
        json!({"type": "WordLevel", "vocab": vocab, "unk_token": "?"}),
    ];
    let mut added = json!({"content": random.pick(&["<s>", "a b", "c", "\n", "A."])});
    for flag in ["lstrip", "rstrip", "single_word", "normalized"] {
        added[flag] = json!(random.below(2) == 0);
    }
    let mut some = |all: &[Value]| (0..random.below(3)).map(|_| random.pick(all).clone()).collect::<Vec<_>>();
    json!({
        "added_tokens": [added],
        "normalizer": {"type": "Sequence", "normalizers": some(&normalizers)},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": some(&splitters)},
        "model": random.pick(&models),
    })
}

/// Cuts random texts wherever `tokenizer` allows, one cut at a time, and counts the cuts.
fn check_cuts(tokenizer: &Tokenizer, name: &str, random: &mut Random, texts: usize) -> usize {
    let mut encoder = tokenizer.encoder();
    let mut cuts = 0;
    for text in (0..texts).map(|_| random.text(10)) {
        let Ok(whole) = tokenizer.encode(&text) else { continue };
        for at in (0..text.len()).filter_map(|at| tokenizer.find_cut(&text, [at])) {
            let mut joined = Vec::new();
            for range in [0..at, at..text.len()] {
                encoder.encode_chunk(Chunk::new(&text, range), Options::default(), &mut joined).unwrap();
            }
            assert_eq!(joined, whole, "{:?} in {name}", text.split_at(at));
            cuts += 1;
        }
    }
    cuts
}

#[test]
fn chunks_of_random_pipelines_give_the_ids_of_the_whole_text() {
    let mut random = Random(11);
    let mut cuts = 0;
    for _ in 0..500 {
        let file = random_pipeline(&mut random).to_string();
        cuts += check_cuts(&open(&file), &file, &mut random, 20);
    }
    assert!(cuts > 1000, "only {cuts} cuts were tried");
}

#[test]
fn chunks_of_every_format_give_the_ids_of_the_whole_text() {
    let mut files = samples();
    files.retain(|(name, _)| *name != "rank file");
    files.push(("fallback", sentencepiece::sample(sentencepiece::BPE).with_byte_fallback().bytes()));
    let names =
        ["default", "falcon", "deepseek-v3", "deepseek-llm", "tekken", "bloom", "kimi-k2", "afmoe", "chameleon"];
    files.extend(names.map(|pre| (pre, gguf::byte_bpe(pre).bytes())));
    let mut random = Random(13);
    let cuts: usize = files.iter().map(|(name, bytes)| check_cuts(&open(bytes), name, &mut random, 60)).sum();
    assert!(cuts > 300, "only {cuts} cuts were tried");
}

#[test]
fn a_chunks_own_prefix_does_not_make_an_added_token() {
    let file = json!({
        "added_tokens": [{"content": "c", "normalized": true}],
        "normalizer": {"type": "Prepend", "prepend": "▁"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"unk_token": "?", "vocab": {"?": 0}},
    });
    assert_eq!(open(file.to_string()).find_cut("abc de fg", 0..9), Some(6));
}

#[test]
fn a_place_that_normalizing_joins_is_no_cut() {
    let mut file = crate::tokenizer_json::byte_bpe();
    file["normalizer"] = json!({"type": "Replace", "pattern": {"String": "."}, "content": ""});
    assert_eq!(open(file.to_string()).find_cut("a.bc de", 0..7), Some(4));
    file["normalizer"] = json!({"clean_text": true, "handle_chinese_chars": true, "lowercase": true});
    assert_eq!(open(file.to_string()).find_cut("中.a b", 0..7), Some(5));
}
