//! Text to ids: added tokens → normalize → split → model → template. And back again.

mod added;
mod bulk;
mod cut;
pub(crate) mod decode;
mod encode;
mod live;
pub(crate) mod normalize;
mod roles;
mod run;
pub(crate) mod split;
mod stages;
mod template;
mod variants;
mod view;

pub(crate) use added::{AddedToken, AddedTokens, Matching};
pub(crate) use bulk::Exchange;
#[doc(hidden)]
pub use cut::Chunk;
pub use decode::DecodeError;
pub use encode::{Encoder, Encoding};
#[doc(hidden)]
pub use live::LiveEncoding;
pub use roles::TokenRole;
pub use run::{Input, Options};
pub(crate) use split::Pattern;
pub use split::{PATTERN_NAMES, PatternError};
pub use stages::{Part, Stage, Stages};
pub(crate) use template::{Slot, Template};
pub use variants::VariantError;

use crate::{
    model::{EncodeError, LookupUnit, Model, Stepper},
    vocab::{TokenId, Vocab},
};
use decode::Decoder;
use normalize::Normalizer;
use split::{Dialect, Splitters};
use std::{path::PathBuf, sync::Arc};

/// The kind of file that a tokenizer came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
        }
    }
}

/// Facts about a tokenizer that do not change its ids.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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
    /// What the loader chose, guessed or left unapplied, as sentences.
    pub notes: Vec<String>,
    /// Its special tokens by role, such as `bos_token`, as chat templates name them.
    pub named_tokens: Vec<(String, String)>,
    /// Its Jinja chat templates by name. The usual one is `default`.
    pub chat_templates: Vec<(String, String)>,
    /// How to get it again, unless it was made in memory.
    pub provenance: Option<Provenance>,
}

/// The name that a tokenizer was opened by, and the changes made to it since.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provenance {
    /// A built-in, a path or a hub id.
    pub name: String,
    /// How a flat vocabulary was told to be read.
    pub lookup: Option<LookupUnit>,
    /// See [`Tokenizer::with_pattern`].
    pub pattern: Option<String>,
    /// See [`Tokenizer::with_max_merges`].
    pub max_merges: Option<usize>,
    /// See [`Tokenizer::with_added_token`].
    pub added_tokens: Vec<String>,
}

/// A whole tokenizer. Open one with [`load::open`](crate::load::open); clones share their data.
#[derive(Clone, Debug)]
pub struct Tokenizer {
    pub(crate) about: About,
    pub(crate) added: Arc<AddedTokens>,
    pub(crate) normalizers: Arc<[Normalizer]>,
    pub(crate) splitters: Arc<Splitters>,
    pub(crate) model: Model,
    pub(crate) template: Template,
    pub(crate) decoder: Arc<Decoder>,
    /// How its reference library would read a replacement pattern.
    pub(crate) dialect: Dialect,
}

impl Tokenizer {
    /// A tokenizer that hands its whole input to `model`, and decodes by joining bytes.
    pub fn new(model: Model) -> Self {
        Tokenizer {
            about: About::default(),
            added: Arc::default(),
            normalizers: Arc::default(),
            splitters: Arc::default(),
            model,
            template: Template::default(),
            decoder: Arc::new(Decoder::Bytes),
            dialect: Dialect::Tiktoken,
        }
    }

    /// Its name, format, limit and the loader's notes.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Its vocabulary.
    pub fn vocab(&self) -> &Vocab {
        self.model.vocab()
    }

    /// The ids of a text. For many texts, keep an [`encoder`](Self::encoder).
    pub fn encode<'a>(&self, input: impl Into<Input<'a>>) -> Result<Vec<TokenId>, EncodeError> {
        self.encoder().encode(input)
    }

    /// The ids of a text, with the place and type id of each.
    pub fn encode_with_spans<'a>(&self, input: impl Into<Input<'a>>) -> Result<Encoding, EncodeError> {
        self.encoder().encode_with_spans(input)
    }

    /// An encoder that keeps its buffers, and the words that it has seen, from text to text.
    pub fn encoder(&self) -> Encoder<'_> {
        Encoder::new(self)
    }

    /// Step 0 of the walk from a text to its ids.
    pub fn walk<'a>(&self, input: impl Into<Input<'a>>) -> Result<Stepper, EncodeError> {
        Stepper::from_layout(self.model.clone(), self.layout(input.into())?)
    }

    /// The text of `ids` as the reference library gives it, with special tokens kept.
    pub fn decode(&self, ids: &[TokenId]) -> Result<String, DecodeError> {
        self.decoder.decode(self, ids)
    }

    /// The first special token that `text` spells although this tokenizer never looks for it in
    /// text, as SentencePiece and tekken do not.
    pub fn unrecognised_special(&self, text: &str) -> Option<TokenId> {
        self.added.find_unrecognised(self.vocab(), text)
    }
}
