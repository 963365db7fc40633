//! Helpers that the format tests share.

use mergewalk::{
    Options, Tokenizer,
    load::{LoadError, Loader},
    pipeline::Input,
};
use std::{error::Error, fs};
use tempfile::TempDir;

pub fn try_open(contents: impl AsRef<[u8]>) -> Result<Tokenizer, LoadError> {
    Loader::new().open_bytes("test", contents.as_ref())
}

pub fn open(contents: impl AsRef<[u8]>) -> Tokenizer {
    try_open(contents).unwrap()
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    folder
}

pub fn open_folder(files: &[(&str, &str)]) -> Result<Tokenizer, LoadError> {
    Loader::new().open_path(folder(files).path())
}

/// Checks that opening failed, and that the error or one of its causes has these words.
#[track_caller]
pub fn assert_refused(result: Result<Tokenizer, LoadError>, words: &str) {
    let Err(error) = result else { panic!("opened, instead of saying `{words}`") };
    let causes: Vec<_> =
        std::iter::successors(error.source(), |&cause| cause.source()).map(|cause| cause.to_string()).collect();
    assert!(causes.join(": ").contains(words), "{causes:?} lacks `{words}`");
}

pub fn templated(text: &str) -> Input<'_> {
    Options::default().add_special(true).input(text)
}

/// The ids of a text. Also checks that the step-by-step walk ends with the same ids.
#[track_caller]
pub fn ids<'a>(tokenizer: &Tokenizer, input: impl Into<Input<'a>>) -> Vec<u32> {
    let input = input.into();
    let ids = tokenizer.encode(input).unwrap();
    let mut walk = tokenizer.walk(input).unwrap();
    while walk.merge().is_some() {}
    assert_eq!(walk.ids(), ids, "the walk of {:?}", input.text);
    ids
}

/// The spellings of a text's tokens, with `|` between them.
#[track_caller]
pub fn tokens<'a>(tokenizer: &Tokenizer, input: impl Into<Input<'a>>) -> String {
    let spelling = |id| tokenizer.vocab().token(id).unwrap().spelling();
    ids(tokenizer, input).into_iter().map(spelling).collect::<Vec<_>>().join("|")
}

/// The pieces that reach the model, with `|` between them.
pub fn pieces(tokenizer: &Tokenizer, text: &str) -> String {
    let walk = tokenizer.walk(text).unwrap();
    walk.pieces().map(|piece| String::from_utf8_lossy(&walk.text()[piece.at])).collect::<Vec<_>>().join("|")
}

/// GPT-2's spelling of each byte, in byte order.
pub fn byte_alphabet() -> Vec<String> {
    let mut spare = '\u{100}'..;
    let spell = |byte: u8| match byte {
        0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF => char::from(byte),
        _ => spare.next().unwrap(),
    };
    (0..=255).map(spell).map(String::from).collect()
}

pub fn numbered<T: ToString>(tokens: impl IntoIterator<Item = T>) -> serde_json::Value {
    tokens.into_iter().zip(0..).map(|(token, id)| (token.to_string(), id)).collect()
}

/// A seeded xorshift generator, so that a failure repeats.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % limit
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn text(&mut self, parts: usize) -> String {
        const PARTS: &str =
            "a|a|b|ab|abc|c|A| | | |  |\n|\r\n|\t|.|,|'s|_|1|234|é|e\u{301}|İ|ﬁ|中|。|▁|😀|\u{A0}|\u{1}|<s>|<x>";
        let all: Vec<_> = PARTS.split('|').collect();
        (0..parts).map(|_| *self.pick(&all)).collect()
    }
}

/// One small file of each format that needs no other beside it.
pub fn samples() -> Vec<(&'static str, Vec<u8>)> {
    use crate::{gguf, ranks, sentencepiece, tokenizer_json, vocab_files};
    vec![
        ("tokenizer.json", tokenizer_json::byte_bpe().to_string().into()),
        ("tekken.json", ranks::tekken().to_string().into()),
        ("flat vocab.json", numbered(["<unk>", "a", "b", " "]).to_string().into()),
        ("SentencePiece BPE", sentencepiece::sample(sentencepiece::BPE).bytes()),
        ("SentencePiece Unigram", sentencepiece::sample(sentencepiece::UNIGRAM).with_charsmap().bytes()),
        ("GGUF gpt2", gguf::byte_bpe("llama-bpe").bytes()),
        ("GGUF llama", gguf::scored("llama").bytes()),
        ("GGUF t5", gguf::scored("t5").bytes()),
        ("GGUF bert", gguf::scored("bert").bytes()),
        ("vocab.txt", vocab_files::WORDS.into()),
        ("rank file", ranks::rank_file().into()),
        ("minbpe", crate::merge_lists::MINBPE.into()),
    ]
}

/// What every command says about the tokenizer as it opens it.
pub fn notes(tokenizer: &Tokenizer) -> String {
    Vec::from_iter(tokenizer.about().account.notes()).join("; ")
}
