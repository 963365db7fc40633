use super::Exchange;
use crate::{
    Options, Tokenizer,
    load::{Loader, open},
    model::{Algorithm, Bpe, Missing, Model, Precision, Resolve, Unigram, Unmatched, WholePiece},
    testing::{awkward_text, seeded},
    vocab::{TokenKind, Vocab},
};
use proptest::{collection::vec, prelude::*};
use serde_json::json;
use std::sync::LazyLock;

static TOKENIZERS: LazyLock<Vec<Tokenizer>> = LazyLock::new(|| {
    let pieces = ["<unk>", "▁", "a", "b", "e", "中", "文", "ab", "▁a", "b▁", "中文", "▁中", "##b", ",", "a,", "."]
        .map(String::from);
    let tokens = pieces.into_iter().chain((0..=255).map(crate::vocab::notation::fallback_spelling));
    let vocab: serde_json::Map<_, _> = tokens.zip(0..).map(|(token, id)| (token, json!(id))).collect();
    let bpe = json!({ "vocab": vocab, "merges": ["b ▁", "a b", "▁ a", "中 文", "▁ 中", "a ,"], "unk_token": "<unk>", "byte_fallback": true });
    let wordpiece = json!({ "vocab": vocab, "unk_token": "<unk>", "continuing_subword_prefix": "##" });
    let scored: Vec<_> = vocab.keys().map(|token| json!([token, -1.0 - token.len() as f64 / 4.0])).collect();
    let unigram = json!({ "type": "Unigram", "vocab": scored, "unk_id": 0 });
    let metaspace = |split| json!({ "type": "Metaspace", "replacement": "▁", "split": split });
    let stages =
        [json!({ "type": "WhitespaceSplit" }), json!({ "type": "Digits", "individual_digits": true }), metaspace(true)];
    let bert = json!({ "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true });
    let files = [
        json!({ "model": bpe, "pre_tokenizer": metaspace(false) }),
        json!({ "model": bpe, "normalizer": { "type": "NFKC" }, "pre_tokenizer": { "type": "Sequence", "pretokenizers": stages } }),
        json!({ "model": unigram, "pre_tokenizer": metaspace(false) }),
        json!({ "model": wordpiece, "normalizer": bert, "pre_tokenizer": { "type": "BertPreTokenizer" } }),
    ];
    let files = files.map(|file| Loader::new().open_bytes("test", file.to_string().as_bytes()).unwrap());
    let unsplit = open("cl100k").unwrap().with_pattern("none").unwrap();
    ["gpt2", "o200k"].map(|name| open(name).unwrap()).into_iter().chain([unsplit]).chain(files).collect()
});

/// Scores in which `ab` and `a b` tie or nearly so, and which soon add up to where sums start again.
fn near_ties(nudges: &[f32], scale: f32) -> Tokenizer {
    let mut builder = Vocab::builder();
    let mut scores = vec![0.0];
    builder.token(0, b"<unk>", TokenKind::Unknown);
    let tokens = [" ", "a", "b", "é", "ab", "ba", " a", "aé", "aba", " ab"];
    for ((id, token), nudge) in (1..).zip(tokens).zip(nudges) {
        builder.token(id, token.as_bytes(), TokenKind::Ordinary);
        scores.push(f64::from(nudge - scale * token.chars().count() as f32));
    }
    let vocab = builder.build().unwrap().with_scores(scores);
    let unmatched = Unmatched::new(&vocab, Missing::becomes(0).fused(true));
    let is_ordinary = |kind| kind == TokenKind::Ordinary;
    let unigram = Unigram::new(&vocab, is_ordinary, f64::from(-3.0 * scale), unmatched, Precision::Single);
    Tokenizer::new(Model::new(vocab, Algorithm::Unigram(unigram)))
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn caches_cut_points_and_windows_change_no_id(parts in vec(prop_oneof![awkward_text().boxed(), "[的一是不了人我在中文ㅋあ ]{30}|[ab]{90}|[ab!-/ =\u{338}]{20}".boxed()], 12)) {
        let text = parts.concat();
        for tokenizer in &*TOKENIZERS {
            let mut walk = tokenizer.walk(&text).unwrap();
            let mut encoder = tokenizer.encoder();
            walk.seek(usize::MAX);
            // The cache appears once enough text has been seen, and then starts to answer.
            for _ in 0..5 {
                prop_assert_eq!(encoder.encode(&text).unwrap(), walk.ids());
                let spans = encoder.encode_with_spans(&text).unwrap().spans;
                prop_assert_eq!(spans, Vec::from_iter(walk.spans().map(|span| span.source)));
            }
        }
    }

    #[test]
    fn bans_and_dropout_give_in_bulk_what_they_give_in_a_walk(text in awkward_text(), seed in any::<u64>()) {
        let text = format!("ab, a 中文 the {text}").repeat(3);
        for tokenizer in &*TOKENIZERS {
            let ids = tokenizer.encode(&text).unwrap();
            let makeable = Vec::from_iter(ids.into_iter().filter(|&id| tokenizer.can_ban(id)));
            let Some(&id) = makeable.get(seed as usize % makeable.len().max(1)) else { continue };
            let banned = tokenizer.with_ban(id).unwrap();
            let dropout = crate::model::Dropout { probability: 0.2.try_into().unwrap(), seed };
            for steered in banned.with_dropout(Some(dropout)).into_iter().chain([banned]) {
                let ids = steered.encode(&text).unwrap();
                prop_assert!(!ids.contains(&id));
                prop_assert_eq!(ids, Vec::from_iter(steered.walk(&text).unwrap().final_ids()));
            }
        }
    }

    #[test]
    fn encoders_that_share_words_give_the_ids_of_one_alone(texts in vec(vec(awkward_text(), 8), 3)) {
        let texts: Vec<_> = texts.iter().map(|parts| parts.concat().repeat(3)).collect();
        for tokenizer in &*TOKENIZERS {
            let exchange = Exchange::default();
            let mut encoders = [(); 2].map(|()| tokenizer.encoder().sharing(Some(&exchange)));
            let expected: Vec<_> = texts.iter().map(|text| tokenizer.encode_with_spans(text).unwrap().ids).collect();
            for turn in 0..12 {
                prop_assert_eq!(&encoders[turn % 2].encode(&texts[turn % 3]).unwrap(), &expected[turn % 3]);
            }
        }
    }

    #[test]
    fn joined_texts_have_the_ids_of_each_alone(texts in vec(prop_oneof![awkward_text().boxed(), "[ab' \n1.\0中]{0,90}".boxed()], 0..12)) {
        let mut joined = super::JoinedTexts::default();
        texts.iter().for_each(|text| joined.push(text));
        for tokenizer in &*TOKENIZERS {
            let mut encoder = tokenizer.encoder();
            let expected = Vec::from_iter(texts.iter().map(|text| tokenizer.encode_with_spans(text).unwrap()));
            for _ in 0..3 {
                let mut ids = Vec::new();
                let each = encoder.encode_each(&joined, Options::default(), &mut ids).unwrap();
                prop_assert!(each.eq(expected.iter().map(|encoding| &encoding.ids)));
                let each = encoder.encode_each_with_spans(&joined, Options::default());
                prop_assert_eq!(&Vec::from_iter(each.into_iter().flatten()), &expected);
            }
        }
    }

    #[test]
    fn cached_words_round_as_one_long_unigram_sum_does(
        nudges in vec(prop_oneof![-0.004_f32..0.004, -1.0_f32..1.0], 10),
        scale in 5.0_f32..400.0,
        text in "( [ab]{1,4}| aé|中){600}",
    ) {
        let tokenizer = near_ties(&nudges, scale);
        prop_assert_eq!(tokenizer.encode(&text).unwrap(), tokenizer.encode_with_spans(&text).unwrap().ids);
    }
}

#[test]
fn a_token_that_merges_never_reach_is_whole_only_as_a_piece() {
    let mut builder = Vocab::byte_level_builder();
    (0..=255).for_each(|byte| _ = builder.token(byte.into(), &[byte], TokenKind::Ordinary));
    let vocab = builder.token(256, "中".as_bytes(), TokenKind::Ordinary).build().unwrap().ranked_by_id();
    let bpe = Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::AfterMerging, WholePiece::Always);
    let tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Bpe(bpe))).with_pattern("gpt2").unwrap();
    let line = [256, 10, 0xE4, 0xB8, 0xAD, 0xE4, 0xB8, 0xAD, 10];
    assert_eq!(tokenizer.encode(&"中\n中中\n".repeat(200)).unwrap(), line.repeat(200));
}
