//! WordPiece's `vocab.txt`: one token per line, numbered from zero.

use super::{Problem, Result, config::Config, json::bert_normalizers};
use crate::{
    Tokenizer,
    model::{Algorithm, Model, WordPiece},
    pipeline::{
        AddedTokens, Format, Matching, Template,
        decode::{DecodeStep, Decoder},
        split::{CharKind, Dialect, Splitter, Splitters},
    },
    vocab::{Notation, Shadowed, TokenKind, VocabBuilder},
};
use std::sync::Arc;

const PREFIX: &str = "##";
const MAX_WORD_CHARS: usize = 100;
const SPECIALS: [(&str, &str); 5] = [
    ("unk_token", "[UNK]"),
    ("cls_token", "[CLS]"),
    ("sep_token", "[SEP]"),
    ("pad_token", "[PAD]"),
    ("mask_token", "[MASK]"),
];

/// Families that keep a `vocab.txt` but cut words by other means than BERT's.
const OTHER_SPLITTERS: [&str; 7] =
    ["bertjapanese", "roformer", "phobert", "bertweet", "cpmant", "esm", "gptneoxjapanese"];

/// `None` if the text has no unknown token, without which it is just a list of words.
pub(super) fn read(text: &str, config: &Config) -> Result<Option<Tokenizer>> {
    let mut builder =
        VocabBuilder::with_notation(Notation { continuation: Some(PREFIX.into()), ..Notation::default() });
    for (id, line) in (0..).zip(text.trim_end().lines()) {
        builder.push_spelled(id, line.trim_end(), None);
    }
    let mut vocab = builder.build_as_found(Shadowed::LeavesHole)?;
    let Some(unknown) = config.id_of(&vocab, "unk_token", "[UNK]").or_else(|| vocab.id_of_spelling("<unk>")) else {
        return Ok(None);
    };
    if let Some(family) = config.family().filter(|family| OTHER_SPLITTERS.contains(&family.as_str())) {
        return Err(Problem::Unsupported(format!("the word splitter of `{family}` tokenizers")));
    }
    vocab.set_kind(unknown, TokenKind::Unknown);
    let added = config.declare_added(&mut vocab, &SPECIALS)?;

    let is_cased_word = |bytes: &[u8]| bytes.first().is_some_and(u8::is_ascii_uppercase);
    let lowercase =
        config.flag("do_lower_case").unwrap_or_else(|| !vocab.tokens().any(|token| is_cased_word(token.bytes())));
    let template = config.id_of(&vocab, "cls_token", "[CLS]").zip(config.id_of(&vocab, "sep_token", "[SEP]"));

    let wordpiece = WordPiece::new(&vocab, Some(unknown), MAX_WORD_CHARS);
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::WordPiece(wordpiece)));
    let splitters = if config.flag("do_basic_tokenize") == Some(false) {
        vec![Splitter::removing(CharKind::Whitespace)]
    } else {
        let pads_cjk = config.flag("tokenize_chinese_chars").unwrap_or(true);
        tokenizer.normalizers = bert_normalizers(true, pads_cjk, config.flag("strip_accents"), lowercase).into();
        Splitter::bert()
    };
    tokenizer.splitters = Arc::new(Splitters::new(splitters));
    tokenizer.added = Arc::new(AddedTokens::new(added, Matching::Leftmost, &tokenizer.normalizers)?);
    tokenizer.template = template.map_or_else(Template::default, |(cls, sep)| Template::bert(cls, sep));
    tokenizer.decoder = Arc::new(Decoder::Chain(vec![DecodeStep::WordPiece { prefix: PREFIX.into(), cleanup: true }]));
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::VocabTxt;
    if config.flag("do_lower_case").is_none() {
        let guess = if lowercase {
            "lower-cased, since no token has a capital"
        } else {
            "cased, since some tokens have capitals"
        };
        tokenizer.about.notes.push(format!("no tokenizer_config.json states do_lower_case; guessed {guess}"));
    }
    Ok(Some(tokenizer))
}
