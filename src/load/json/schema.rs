//! The components of `tokenizer.json`, as tokenizers 0.23 reads and writes them.

use crate::{
    pipeline::split::{Behavior, Prefixing},
    vocab::TokenId,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

fn yes() -> bool {
    true
}

#[derive(Deserialize, Serialize)]
pub(crate) struct AddedToken {
    /// The tokenizers library recomputes the ids, and ignores this one.
    #[serde(default)]
    pub id: TokenId,
    pub content: String,
    #[serde(default)]
    pub single_word: bool,
    #[serde(default)]
    pub lstrip: bool,
    #[serde(default)]
    pub rstrip: bool,
    pub normalized: Option<bool>,
    #[serde(default)]
    pub special: bool,
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Pattern {
    String(String),
    Regex(String),
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
pub(crate) enum Normalizer {
    #[serde(rename = "BertNormalizer", alias = "Bert")]
    Bert {
        clean_text: bool,
        handle_chinese_chars: bool,
        strip_accents: Option<bool>,
        lowercase: bool,
    },
    Strip {
        strip_left: bool,
        strip_right: bool,
    },
    StripAccents,
    #[serde(rename = "NFC")]
    Nfc,
    #[serde(rename = "NFD")]
    Nfd,
    #[serde(rename = "NFKC")]
    Nfkc,
    #[serde(rename = "NFKD")]
    Nfkd,
    Lowercase,
    Nmt,
    Precompiled {
        precompiled_charsmap: Option<String>,
    },
    Replace {
        pattern: Pattern,
        content: String,
    },
    Prepend {
        prepend: String,
    },
    ByteLevel,
    Sequence {
        normalizers: Vec<Normalizer>,
    },
}

#[derive(Deserialize, Serialize)]
pub(crate) struct ByteLevel {
    #[serde(default = "yes")]
    pub add_prefix_space: bool,
    #[serde(default = "yes")]
    pub trim_offsets: bool,
    #[serde(default = "yes")]
    pub use_regex: bool,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Metaspace {
    pub replacement: char,
    /// What older files have in place of `prepend_scheme`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add_prefix_space: Option<bool>,
    pub prepend_scheme: Option<Prefixing>,
    pub split: Option<bool>,
}

impl Metaspace {
    pub fn prefixing(&self) -> Prefixing {
        if self.add_prefix_space == Some(false) {
            Prefixing::Never
        } else {
            self.prepend_scheme.unwrap_or(Prefixing::Always)
        }
    }
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
pub(crate) enum PreTokenizer {
    #[serde(rename = "BertPreTokenizer")]
    Bert,
    ByteLevel(ByteLevel),
    CharDelimiterSplit {
        delimiter: char,
    },
    Metaspace(Metaspace),
    Whitespace,
    WhitespaceSplit,
    Split {
        pattern: Pattern,
        behavior: Behavior,
        invert: bool,
    },
    Punctuation {
        behavior: Option<Behavior>,
    },
    Digits {
        individual_digits: bool,
    },
    UnicodeScripts,
    FixedLength {
        length: Option<usize>,
    },
    Sequence {
        pretokenizers: Vec<PreTokenizer>,
    },
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Sequence {
    A,
    B,
}

#[derive(Deserialize, Serialize)]
pub(crate) enum TemplatePiece {
    Sequence { id: Sequence, type_id: u32 },
    SpecialToken { id: String, type_id: u32 },
}

#[derive(Deserialize, Serialize)]
pub(crate) struct TemplateToken {
    pub id: String,
    pub ids: Vec<TokenId>,
    pub tokens: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
pub(crate) enum PostProcessor {
    #[serde(rename = "BertProcessing")]
    Bert {
        cls: (String, TokenId),
        sep: (String, TokenId),
    },
    #[serde(rename = "RobertaProcessing")]
    Roberta {
        cls: (String, TokenId),
        sep: (String, TokenId),
        #[serde(default = "yes")]
        trim_offsets: bool,
        #[serde(default = "yes")]
        add_prefix_space: bool,
    },
    ByteLevel(ByteLevel),
    #[serde(rename = "TemplateProcessing")]
    Template {
        single: Vec<TemplatePiece>,
        pair: Vec<TemplatePiece>,
        special_tokens: BTreeMap<String, TemplateToken>,
    },
    Sequence {
        processors: Vec<PostProcessor>,
    },
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
pub(crate) enum Decoder {
    #[serde(rename = "BPEDecoder")]
    Bpe {
        suffix: String,
    },
    ByteLevel(ByteLevel),
    WordPiece {
        prefix: String,
        cleanup: bool,
    },
    Metaspace(Metaspace),
    #[serde(rename = "CTC")]
    Ctc {
        pad_token: String,
        word_delimiter_token: String,
        cleanup: bool,
    },
    Replace {
        pattern: Pattern,
        content: String,
    },
    Fuse,
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
    ByteFallback,
    Sequence {
        decoders: Vec<Decoder>,
    },
}
