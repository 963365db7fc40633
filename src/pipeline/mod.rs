//! Text to ids: added tokens → normalize → split → model → template. And back again.

mod about;
mod added;
mod bulk;
mod claims;
mod cut;
pub(crate) mod decode;
mod encode;
pub(crate) mod fen;
mod live;
pub(crate) mod normalize;
mod offsets;
mod piece_cache;
mod roles;
mod run;

pub(crate) mod split;
mod stages;
mod stored_length;
mod template;
mod variants;
mod view;

#[doc(hidden)]
pub use about::{About, Format, Provenance, Setting};
pub(crate) use added::{AddedToken, AddedTokens, LanguageCodes, Matching};
pub(crate) use bulk::Exchange;
#[doc(hidden)]
pub use bulk::JoinedTexts;
#[doc(hidden)]
pub use claims::FileKey;
pub(crate) use claims::{Claim, Claims, Folder, WeightFolder};
#[doc(hidden)]
pub use cut::Chunk;
pub use decode::DecodeError;
#[doc(hidden)]
pub use encode::Encoder;
pub use encode::Encoding;
#[doc(hidden)]
pub use live::LiveEncoding;
pub(crate) use offsets::OffsetTrimming;
#[doc(hidden)]
pub use roles::TokenRole;
pub use run::{Input, Options};
#[doc(hidden)]
pub use split::PATTERN_NAMES;
pub(crate) use split::Pattern;
pub use split::PatternError;
#[doc(hidden)]
pub use stages::{Part, Stage, Stages};
#[doc(hidden)]
pub use stored_length::StoredLength;
pub(crate) use template::{Slot, Template};
#[doc(hidden)]
pub use variants::VariantError;

use crate::{
    model::{EncodeError, Model, Stepper, Take},
    vocab::{TokenId, Vocab},
};
use decode::Decoder;
use normalize::Normalizer;
use split::{Dialect, Splitters};
use std::sync::Arc;

/// A whole tokenizer. Open one with [`load::open`](crate::load::open); clones share their data.
#[derive(Clone, Debug)]
pub struct Tokenizer {
    pub(crate) about: About,
    pub(crate) added: Arc<AddedTokens>,
    pub(crate) normalizers: Arc<[Normalizer]>,
    pub(crate) splitters: Arc<Splitters>,
    pub(crate) model: Model,
    pub(crate) template: Template,
    pub(crate) offset_trimming: Option<OffsetTrimming>,
    pub(crate) decoder: Arc<Decoder>,
    /// Whether decoding ends as in transformers with `clean_up_tokenization_spaces`.
    pub(crate) cleans_up_spaces: bool,
    /// How its reference library would read a replacement pattern.
    pub(crate) dialect: Dialect,
    /// For a model that versions of its reference library set up differently.
    pub(crate) versions: Option<Arc<Versions>>,
}

impl Tokenizer {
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

    /// Step 0 of the walk from a text to its ids.
    pub fn walk<'a>(&self, input: impl Into<Input<'a>>) -> Result<Stepper, EncodeError> {
        self.walk_taking(input.into(), &[])
    }

    /// The text of `ids` as the reference library gives it, with special tokens kept.
    pub fn decode(&self, ids: &[TokenId]) -> Result<String, DecodeError> {
        let text = self.decoder.decode(self.vocab(), &self.added, ids)?;
        Ok(if self.cleans_up_spaces { decode::clean_up_tokenization(text) } else { text })
    }
}

#[doc(hidden)]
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
            offset_trimming: None,
            decoder: Arc::new(Decoder::Bytes),
            cleans_up_spaces: false,
            dialect: Dialect::Tiktoken,
            versions: None,
        }
    }

    /// Its name, format and limit, and the loader's account of its files.
    pub fn about(&self) -> &About {
        &self.about
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// An encoder that keeps its buffers, and the words that it has seen, from text to text.
    pub fn encoder(&self) -> Encoder<'_> {
        Encoder::new(self)
    }

    /// The same as [`walk`](Self::walk), with some merges taken out of turn.
    pub fn walk_taking(&self, input: Input<'_>, takes: &[Take]) -> Result<Stepper, EncodeError> {
        Stepper::from_layout(self.model.clone(), self.layout(input)?, takes)
    }

    pub(crate) fn has_dropout(&self) -> bool {
        self.model.steering().dropout.is_some()
    }

    /// The first special token that `text` spells although this tokenizer never looks for it in
    /// text, as SentencePiece and tekken do not.
    pub fn unrecognised_special(&self, text: &str) -> Option<TokenId> {
        self.added.find_unrecognised(self.vocab(), text)
    }
}

/// One model as two versions of its reference library build it.
#[derive(Debug)]
pub(crate) struct Versions {
    /// The older one first.
    pub tokenizers: [Tokenizer; 2],
    pub names: [&'static str; 2],
    /// Why they differ, as a sentence.
    pub cause: Claim<String>,
}
