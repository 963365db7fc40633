//! WordPiece's `vocab.txt`: one token per line, numbered from zero.

use super::{
    Problem, Result,
    config::{Config, Numbering},
    json::bert_normalizers,
};
use crate::{
    Tokenizer,
    account::Remark,
    model::{Algorithm, Model, WordPiece},
    pipeline::{
        AddedTokens, Format, Matching, Template,
        decode::{DecodeStep, Decoder},
        split::{Dialect, Splitter, Splitters},
    },
    vocab::{Notation, Shadowed, TokenKind, VocabBuilder},
};
use std::sync::Arc;

const PREFIX: &str = "##";
const MAX_WORD_CHARS: usize = 100;
pub(super) const BERT_SPECIALS: [(&str, &str); 5] = [
    ("unk_token", "[UNK]"),
    ("cls_token", "[CLS]"),
    ("sep_token", "[SEP]"),
    ("pad_token", "[PAD]"),
    ("mask_token", "[MASK]"),
];
const MPNET_SPECIALS: [(&str, &str); 5] = [
    ("unk_token", "[UNK]"),
    ("cls_token", "<s>"),
    ("sep_token", "</s>"),
    ("pad_token", "<pad>"),
    ("mask_token", "<mask>"),
];

/// Families that keep a `vocab.txt` but cut words by other means than BERT's.
const OTHER_SPLITTERS: [&str; 7] =
    ["bertjapanese", "roformer", "phobert", "bertweet", "cpmant", "esm", "gptneoxjapanese"];

/// `None` if the text has no unknown token, without which it is just a list of words.
pub(super) fn read(text: &str, config: &Config) -> Result<Option<Tokenizer>> {
    let mut builder =
        VocabBuilder::with_notation(Notation { continuation: Some(PREFIX.into()), ..Notation::default() });
    let lines = || (0..).zip(text.trim_end().lines().map(str::trim_end));
    // Like any repeated token, the empty token gets the id of the last line that it is on.
    let last_blank = lines().filter(|(_, line)| line.is_empty()).last();
    for (id, line) in lines().filter(|(_, line)| !line.is_empty()).chain(last_blank) {
        builder.push_spelled(id, line, None);
    }
    let mut vocab = builder.build_as_found(Shadowed::LeavesHole)?;
    let Some(unknown) = config.id_of(&vocab, "unk_token", "[UNK]").or_else(|| vocab.id_of_spelling("<unk>")) else {
        return Ok(None);
    };
    if let Some(family) = config.family().filter(|family| OTHER_SPLITTERS.contains(&family.as_str())) {
        return Err(Problem::Unsupported(format!("the word splitter of `{family}` tokenizers")));
    }
    vocab.set_kind(unknown, TokenKind::Unknown);
    let is_cased_word = |bytes: &[u8]| bytes.first().is_some_and(u8::is_ascii_uppercase);
    let (lowercase, guess) = match (config.flag("do_lower_case"), config.family()) {
        (Some(stated), _) => (stated, None),
        (None, Some(_)) => (true, Some("lower-cased, as transformers does")),
        _ if vocab.tokens().any(|token| is_cased_word(token.bytes())) => {
            (false, Some("cased, since some tokens have capitals"))
        }
        _ => (true, Some("lower-cased, since no token has a capital")),
    };

    let is_mpnet = config.family().as_deref() == Some("mpnet");
    let specials = if is_mpnet { MPNET_SPECIALS } else { BERT_SPECIALS };
    let added = config.declare_added(&mut vocab, &specials, Numbering::Counted)?;
    let [_, cls, sep, ..] = specials.map(|(role, default)| {
        config
            .id_of(&vocab, role, default)
            .or_else(|| added.iter().find(|token| Some(&*token.content) == config.token(role)).map(|token| token.id))
    });
    let template = if is_mpnet { Template::roberta } else { Template::bert };

    let wordpiece = WordPiece::new(&vocab, Some(unknown), MAX_WORD_CHARS);
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::WordPiece(wordpiece)));
    let pads_cjk = config.flag("tokenize_chinese_chars").unwrap_or(true);
    tokenizer.normalizers = bert_normalizers(true, pads_cjk, config.flag("strip_accents"), lowercase).into();
    tokenizer.splitters = Arc::new(Splitters::new(Splitter::bert()));
    tokenizer.added = Arc::new(AddedTokens::new(added, Matching::Leftmost, &tokenizer.normalizers)?);
    tokenizer.template = cls.zip(sep).map_or_else(Template::default, |(cls, sep)| template(cls, sep));
    tokenizer.decoder = Arc::new(Decoder::Chain(vec![DecodeStep::WordPiece { prefix: PREFIX.into(), cleanup: true }]));
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::VocabTxt;
    let note = guess.map(|guess| format!("no tokenizer_config.json states do_lower_case; guessed {guess}"));
    tokenizer.about.account.extend(note.map(Remark::assumed));
    Ok(Some(tokenizer))
}
