//! Where a tokenizer came from.

use super::{Claim, Claims, FileKey, Stage, StoredLength};
use crate::{account::Account, model::LookupUnit};
use std::{path::PathBuf, sync::Arc};

/// The kind of file that a tokenizer came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Part of mergewalk.
    BuiltIn,
    /// Hugging Face's `tokenizer.json`.
    TokenizerJson,
    /// `vocab.json` with `merges.txt`.
    VocabAndMerges,
    /// WordPiece's `vocab.txt`.
    VocabTxt,
    /// A `vocab.json` without merges.
    FlatVocab,
    /// A SentencePiece model.
    SentencePiece,
    /// A tiktoken rank file.
    Ranks,
    /// Mistral's `tekken.json`.
    Tekken,
    /// The header of a GGUF model.
    Gguf,
    /// Made by a program, not read from a file.
    #[default]
    InMemory,
    /// minbpe's `.model`.
    MinBpe,
    /// CLIP's `bpe_simple_vocab`.
    ClipVocab,
}

impl Format {
    /// Its name in JSON and on screen.
    pub fn name(self) -> &'static str {
        match self {
            Format::BuiltIn => "built-in",
            Format::TokenizerJson => "tokenizer.json",
            Format::VocabAndMerges => "vocab.json + merges.txt",
            Format::VocabTxt => "vocab.txt",
            Format::FlatVocab => "vocab.json",
            Format::SentencePiece => "SentencePiece",
            Format::Ranks => "rank file",
            Format::Tekken => "tekken.json",
            Format::Gguf => "GGUF",
            Format::InMemory => "in memory",
            Format::MinBpe => "minbpe model",
            Format::ClipVocab => "bpe_simple_vocab",
        }
    }
}

/// A tokenizer's metadata: its name, files, chat templates and other facts that do not change its ids.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The name that it was opened by, followed by any changes made to it.
    pub name: String,
    /// The kind of file that it came from.
    pub format: Format,
    /// That file.
    pub path: Option<PathBuf>,
    /// Every file that was read: that one, and then any beside it.
    pub files: Vec<PathBuf>,
    /// The most tokens that its model takes, if its files say.
    pub max_length: Option<usize>,
    /// The key and the file that set that limit.
    pub max_length_source: Option<FileKey>,
    /// The truncation and padding that its `tokenizer.json` stores. They are not applied.
    pub stored_length: StoredLength,
    /// What the loader ignored, respelled or guessed.
    pub account: Account,
    /// Whether it is a cached copy of a hub model, which has yet to be checked against the hub.
    pub is_unconfirmed: bool,
    /// Its special tokens by role, such as `bos_token`, as chat templates name them.
    pub named_tokens: Vec<(String, String)>,
    /// Its Jinja chat templates by name. The usual one is `default`.
    pub chat_templates: Vec<(String, String)>,
    /// How to get it again, unless it was made in memory.
    pub provenance: Option<Provenance>,
    /// The settings that its stages take from other files than its own.
    pub settings: Vec<Setting>,
    pub(crate) claims: Arc<Claims>,
}

impl About {
    /// The name of the chat template that is used unless another is asked for.
    pub const DEFAULT_TEMPLATE: &str = "default";

    /// Makes `limit` the most tokens that the model takes, unless a smaller limit is known.
    pub(crate) fn limit_length(&mut self, limit: Claim<usize>) {
        if self.max_length.is_none_or(|known| limit.value < known) {
            self.max_length = Some(limit.value);
            self.max_length_source = Some(limit.place);
        }
    }

    /// The name of the file that it came from.
    pub fn file_name(&self) -> Option<&str> {
        self.path.as_deref()?.file_name()?.to_str()
    }
}

/// A setting of one stage, and where it is from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub stage: Stage,
    /// Such as `add_prefix_space=true`, `2 tokens` or a class.
    pub what: String,
    /// A file's name, or the class whose default it is.
    pub source: String,
    /// False if only one of transformers 4 and 5 would apply it.
    pub is_applied: bool,
}

/// The name that a tokenizer was opened by, and the changes made to it since.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// A built-in, a path or a hub id.
    pub name: String,
    /// How a flat vocabulary was told to be read.
    pub lookup: Option<LookupUnit>,
    /// See [`with_pattern`](super::Tokenizer::with_pattern).
    pub pattern: Option<String>,
    /// See [`with_max_merges`](super::Tokenizer::with_max_merges).
    pub max_merges: Option<usize>,
    /// See [`with_added_token`](super::Tokenizer::with_added_token).
    pub added_tokens: Vec<String>,
    /// See [`with_chat_template`](super::Tokenizer::with_chat_template): a template's name, or its file.
    pub chat_template: Option<String>,
}
