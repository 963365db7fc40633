use crate::{cuts::random_pipeline, gguf, ranks, sentencepiece, support::*, tokenizer_json, vocab_files};
use mergewalk::{
    Tokenizer,
    export::{ExportFormat, ExportFormat::*, export},
    load::{self, Loader},
};
use serde_json::json;

fn exported(tokenizer: &Tokenizer, format: ExportFormat) -> String {
    export(tokenizer, format).unwrap().contents
}

#[track_caller]
fn assert_same_ids(original: &Tokenizer, reopened: &Tokenizer, random: &mut Random) {
    for text in (0..20).map(|_| random.text(10)) {
        assert_eq!(reopened.encode(templated(&text)), original.encode(templated(&text)), "{text:?}");
    }
}

#[test]
fn tokenizer_json_reopens_with_the_same_ids() {
    let llama = sentencepiece::sample(sentencepiece::BPE).with_byte_fallback().keeping_extra_spaces().bytes();
    let chars =
        sentencepiece::sample(sentencepiece::CHAR).piece("1", 0.0, sentencepiece::UNUSED).keeping_extra_spaces();
    let mut random = Random(3);
    let mut files = vec![llama, chars.bytes(), ranks::tekken().to_string().into(), vocab_files::WORDS.into()];
    files.extend((0..100).map(|_| random_pipeline(&mut random).to_string().into()));
    for original in files.iter().map(open) {
        assert_same_ids(&original, &open(exported(&original, TokenizerJson)), &mut random);
    }
}

#[test]
fn ranks_reopen_with_the_pattern_that_the_note_names() {
    let mut file = tokenizer_json::byte_bpe();
    file["added_tokens"] = json!([]);
    let original = open(file.to_string());
    let written = export(&original, Ranks).unwrap();
    assert!(written.notes[0].ends_with("--pattern gpt2"));
    let reopened = Loader::new().pattern(Some("gpt2")).open_bytes("test", written.contents.as_bytes()).unwrap();
    assert_same_ids(&original, &reopened, &mut Random(5));
}

#[test]
fn built_ins_are_recognised_by_their_content() {
    let [gpt2, tiny] = ["gpt2", "tiny"].map(|name| load::open(name).unwrap());
    assert_eq!(ids(&open(exported(&gpt2, Ranks)), "Hello world<|endoftext|>"), [15496, 995, 50256]);
    assert_eq!(ids(&open(exported(&tiny, VocabJson)), templated("! 一é")), [2, 5, 4, 99, 1, 3]);
}

#[test]
fn a_format_that_would_change_ids_is_refused() {
    let mut reordered = tokenizer_json::byte_bpe();
    reordered["model"]["merges"] = json!(["a b", "ab c", "Ġ ab"]);
    for (file, format, words) in [
        (reordered.to_string().into(), Ranks, "a different order"),
        (vocab_files::WORDS.into(), Ranks, "only byte-level BPE"),
        (tokenizer_json::byte_bpe().to_string().into(), VocabJson, "cannot keep the same ids"),
        (
            sentencepiece::sample(sentencepiece::UNIGRAM).keeping_extra_spaces().bytes(),
            TokenizerJson,
            "single precision",
        ),
        (gguf::byte_bpe("gpt-2").bytes(), TokenizerJson, "llama.cpp"),
    ] {
        let message = export(&open(file), format).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn an_added_token_stays_out_of_reach_of_the_model() {
    let mut file = tokenizer_json::byte_bpe();
    file["model"]["vocab"]["中"] = json!(259);
    file["model"]["ignore_merges"] = json!(true);
    file["added_tokens"] = json!([{"content": "中"}, {"content": "zz", "single_word": true}]);
    file["model"]["vocab"]["yy"] = json!(260);
    assert_eq!(ids(&open(exported(&open(file.to_string()), TokenizerJson)), "zz1"), [122, 122, 49]);
}

#[test]
fn fewer_merges_reopen_with_the_same_ids() {
    // As in Llama 3, a merge is listed before the merge that makes one of its two tokens.
    let mut early = tokenizer_json::byte_bpe();
    early["model"]["merges"] = json!(["ab c", "a b", "Ġ ab"]);
    early["model"]["ignore_merges"] = json!(true);
    let mut random = Random(7);
    let files: Vec<_> = (0..60).map(|_| random_pipeline(&mut random)).chain([early]).collect();
    for (file, count) in files.iter().flat_map(|file| (0..3).map(move |count| (file, count))) {
        if let Ok(original) = open(file.to_string()).with_max_merges(count) {
            assert_same_ids(&original, &open(exported(&original, TokenizerJson)), &mut random);
        }
    }
}
