use crate::{
    support::{notes, *},
    tokenizer_json,
};
use mergewalk::{Tokenizer, load::Loader, model::LookupUnit};
use serde_json::{Value, json};

pub const WORDS: &str = "[PAD]\n[UNK]\n[CLS]\n[SEP]\na\nab\n##c\n.\n";

fn bert(words: &str, config: Value) -> Tokenizer {
    open_folder(&[("vocab.txt", words), ("tokenizer_config.json", &config.to_string())]).unwrap()
}

fn byte_vocab() -> String {
    numbered(byte_alphabet().into_iter().chain(["ab", "<s>", "</s>", "[CLS]", "[SEP]"].map(String::from))).to_string()
}

fn gpt2(config: Value) -> Tokenizer {
    let vocab = byte_vocab();
    let config = config.to_string();
    open_folder(&[("vocab.json", &vocab), ("merges.txt", "#version: 0.2\na b\n"), ("tokenizer_config.json", &config)])
        .unwrap()
}

#[test]
fn vocab_txt_runs_as_bert() {
    let tokenizer = bert(WORDS, json!({"do_lower_case": true, "model_max_length": 7}));
    assert_eq!(tokens(&tokenizer, templated("ÁBc. x[PAD]")), "[CLS]|ab|##c|.|[UNK]|[PAD]|[SEP]");
    assert_eq!(tokenizer.about().max_length, Some(7));
    assert_eq!(tokens(&bert(WORDS, json!({"do_lower_case": false})), "A"), "[UNK]");
    assert_eq!(tokens(&bert(WORDS, json!({"do_basic_tokenize": false})), "a."), "a|.");
}

#[test]
fn casing_is_guessed_from_the_vocabulary_only_without_a_class() {
    let cased = format!("{WORDS}A\n");
    assert_eq!(tokens(&bert(&cased, json!({})), "A"), "A");
    assert_eq!(tokens(&bert(&cased, json!({"tokenizer_class": "BertTokenizer"})), "A"), "a");
    let with_added = bert(WORDS, json!({"added_tokens_decoder": {"8": {"content": "New"}}}));
    assert_eq!(tokens(&with_added, "A new"), "a|New");
    assert!(notes(&with_added).contains("guessed lower-cased"));
}

#[test]
fn configured_tokens_without_an_id_take_the_next_free_ones() {
    let config = json!({"mask_token": "<m>", "extra_special_tokens": {"image_token": "<i>"}, "added_tokens_decoder": {"8": {"content": "new"}}});
    assert_eq!(ids(&bert(WORDS, config), "<i><m>new"), [10, 9, 8]);
}

#[test]
fn the_tokenizer_class_chooses_the_conventions() {
    for (class, expected) in [
        ("GPT2", "ab|e|Ì|ģ|a"),
        ("GPTNeoX", "ab|Ã|©|a"),
        ("Qwen2", "ab|Ã|©|a"),
        ("Blenderbot", "Ġ|ab|e|Ì|ģ|Ġ|a"),
        ("Roberta", "<s>|ab|e|Ì|ģ|</s>|</s>|a|</s>"),
        ("Deberta", "[CLS]|ab|e|Ì|ģ|[SEP]|a|[SEP]"),
    ] {
        let tokenizer = gpt2(json!({"tokenizer_class": format!("{class}Tokenizer")}));
        assert_eq!(tokens(&tokenizer, templated("abe\u{301}").with_pair(Some("a"))), expected, "{class}");
    }
    assert_eq!(tokens(&gpt2(json!({"tokenizer_class": "BlenderbotTokenizer"})), "</s>"), "</s>");
    let mpnet = bert(&format!("{WORDS}<s>\n</s>\n"), json!({"tokenizer_class": "MPNetTokenizer"}));
    assert_eq!(tokens(&mpnet, templated("a").with_pair(Some("a"))), "<s>|a|</s>|</s>|a|</s>");
}

#[test]
fn what_cannot_be_exact_is_refused() {
    let vocab = byte_vocab();
    let xlm = r#"{"tokenizer_class": "XLMTokenizer"}"#;
    assert_refused(
        open_folder(&[("vocab.json", &vocab), ("merges.txt", "a b"), ("tokenizer_config.json", xlm)]),
        "`xlm`",
    );
    assert_refused(open_folder(&[("vocab.json", &vocab), ("merges.txt", "a c")]), "needs `ac`");
    assert_refused(open_folder(&[("vocab.json", r#"{"a": 0, "Ġthe": 1}"#)]), "merges.txt is not beside it");
    assert_refused(open_folder(&[("vocab.txt", WORDS), ("tokenizer_config.json", "{")]), "in tokenizer_config.json");
    assert_refused(open_folder(&[("README.md", "")]), "the folder has no");
}

#[test]
fn a_folder_opens_its_best_file_and_says_which() {
    let tokenizer =
        open_folder(&[("vocab.txt", WORDS), ("tokenizer.json", &tokenizer_json::byte_bpe().to_string())]).unwrap();
    assert_eq!(notes(&tokenizer), "");
}

#[test]
fn a_flat_vocabulary_is_guessed_unless_a_lookup_is_chosen() {
    let flat = |entries: &[&str]| numbered(["<unk>"].iter().chain(entries)).to_string();
    assert_eq!(tokens(&open(flat(&["a", "b"])), "abx"), "a|b|<unk>");
    assert_eq!(tokens(&open(flat(&["cat", "dog"])), "dog cats"), "dog|<unk>");
    let subwords = flat(&["a", "b", "ab"]);
    assert_eq!(tokens(&open(&subwords), "aba"), "ab|a");
    assert!(notes(&open(&subwords)).contains("--lookup"));
    let by_char = Loader::new().lookup(Some(LookupUnit::Char)).open_bytes("test", subwords.as_bytes()).unwrap();
    assert_eq!(tokens(&by_char, "ab"), "a|b");
}

#[test]
fn a_speech_vocabulary_has_a_word_delimiter_and_no_template() {
    let vocab = numbered(["<s>", "</s>", "<unk>", "|", "A"]).to_string();
    let tokenizer = open_folder(&[("vocab.json", &vocab), ("config.json", r#"{"model_type": "wav2vec2"}"#)]).unwrap();
    assert_eq!(ids(&tokenizer, templated("A A")), [4, 3, 4]);
    assert_eq!(tokenizer.decode(&[4, 3, 4]).unwrap(), "A A");
}

#[test]
fn blank_lines_in_vocab_txt_keep_their_ids() {
    assert_eq!(ids(&open("[UNK]\n\n\na\n"), "a"), [3]);
}

#[test]
fn a_pair_of_files_opens_under_its_other_names_and_with_any_line_ends() {
    let vocab = byte_vocab();
    for names in [["vocab.json", "merges.txt"], ["gpt2-vocab.json", "gpt2-merges.txt"], ["encoder.json", "vocab.bpe"]] {
        for merges in ["#version: 0.2\na b\n", "#version: 0.2\ra b\r"] {
            let folder = folder(&[(names[0], &vocab), (names[1], merges)]);
            for name in names {
                assert_eq!(tokens(&Loader::new().open_path(&folder.path().join(name)).unwrap(), "abc"), "ab|c");
            }
        }
    }
    assert_eq!(tokens(&bert(&WORDS.replace('\n', "\r"), json!({})), "abc"), "ab|##c");
}

#[test]
fn merges_that_are_lost_do_not_go_unnoticed() {
    assert_refused(
        open_folder(&[("vocab.json", &byte_vocab()), ("merges.txt", "")]),
        "in merges.txt: the file is empty",
    );
    let vocab = numbered(byte_alphabet().into_iter().chain((10..200).map(|number| number.to_string()))).to_string();
    let cut_short = open_folder(&[("vocab.json", &vocab), ("merges.txt", "#version: 0.2\n1 0\n")]).unwrap();
    assert!(notes(&cut_short).contains("it has 1 merge for 190 merged tokens"));
}
