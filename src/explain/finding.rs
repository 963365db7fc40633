//! The one shape of a finding, be it about a vocabulary, a model, a dataset or a game.

use crate::{
    Options,
    pipeline::FileKey,
    text::{Sentence, serialize_by_name},
    vocab::TokenId,
};
use serde::Serialize;

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Ordinary use goes wrong.
    Error,
    /// Some uses go wrong.
    Warning,
    /// It is good to know, and no fault.
    Note,
}

impl Severity {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

macro_rules! kinds {
    ($($kind:ident $name:literal $severity:ident $meaning:literal $opposite:literal;)+) => {
        /// A kind of [`Finding`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum FindingKind {
            $(#[doc = $meaning] $kind,)+
        }

        impl FindingKind {
            /// Its name in JSON.
            pub fn name(self) -> &'static str {
                match self {
                    $(FindingKind::$kind => $name,)+
                }
            }

            /// What it means for a user of the tokenizer.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(FindingKind::$kind => $meaning,)+
                }
            }

            /// What holds when a check does not find it, such as `Files are readable`.
            pub fn opposite(self) -> &'static str {
                match self {
                    $(FindingKind::$kind => $opposite,)+
                }
            }

            /// The severity that it has unless a finding says otherwise.
            pub fn severity(self) -> Severity {
                match self {
                    $(FindingKind::$kind => Severity::$severity,)+
                }
            }
        }
    };
}

kinds! {
    MissingByte "missing-byte" Warning "Text with such a byte loses it, or fails. UTF-8 never has C0, C1 or F5 to FF."
        "Every byte has a token";
    EmptyToken "empty-token" Warning "These have no bytes, so no text encodes to them."
        "No token is empty";
    DuplicateToken "duplicate-token" Warning "Two tokens share their bytes or their id, and only one of them is found."
        "Tokens are distinct";
    SpecialOutOfRange "special-out-of-range" Warning "These ids are declared special, but name no token."
        "Special ids name tokens";
    IdHole "id-hole" Warning "These ids name no token, so the ids run past the number of tokens."
        "Ids have no gaps";
    Unreachable "unreachable" Warning "No text encodes to these: merging their bytes stops before they are made."
        "Every token can be made";
    PartialCharacter "partial-character" Note
        "These are only part of a character. That is normal, but they do not decode alone."
        "Tokens are whole characters";
    WholePieceOnly "whole-piece-only" Note "No merge makes these, but a piece that spells one exactly is taken whole."
        "Merges make every token";

    FileUnreadable "file-unreadable" Error "One of the model's settings files is damaged."
        "Files are readable";
    NeverStops "never-stops" Error "The token that ends an assistant's turn is not a stop id."
        "Generation stops after a turn";
    IdPastEmbedding "id-past-embedding" Error "A token's id is past the last row of the embedding."
        "Every id has an embedding";
    SpecialIdConflict "special-id-conflict" Error "A BOS, EOS or PAD id names no token, or files disagree on one."
        "Special ids agree";
    TemplateFails "template-fails" Error "The chat template does not parse, or fails on a plain exchange."
        "The chat template renders";
    PadIsEos "pad-is-eos" Warning "Padding and the stop share a token, so a trainer that masks the padding never teaches the model to stop."
        "PAD is not a stop token";
    DoubleBos "double-bos" Warning "The ids have a second BOS."
        "BOS is not doubled";
    AddedTokenConflict "added-token-conflict" Warning "An added token does not get the id that is stored with it."
        "Added tokens keep their ids";
    AddedTokenGarbled "added-token-garbled" Warning "An added token does not decode to itself."
        "Added tokens decode intact";
    MarkerNotToken "marker-not-token" Warning "A marker in the chat template is spelled in pieces, or is not special."
        "Chat markers are special tokens";
    MessageDropped "message-dropped" Warning "The chat template leaves a message out."
        "Every message is rendered";
    PrefixRewritten "prefix-rewritten" Warning "A later turn changes how earlier ones render."
        "Earlier turns stay the same";
    MergeOrder "merge-order" Warning "The merges are in an order that no training gives."
        "Merges are in a possible order";
    StoredLength "stored-length" Warning "tokenizer.json stores truncation or padding, which the tokenizers library applies to every text."
        "No truncation is stored";
    StaleVocab "stale-vocab" Warning "vocab.json, merges.txt or vocab.txt differs from the tokenizer.json beside it."
        "Vocabulary files agree";
    MarkerUntrained "marker-untrained" Warning "The embedding of a chat marker is zero, or a copy of another token's."
        "Chat markers have embeddings";
    VersionDependent "version-dependent" Warning "The ids depend on the version of the reference library."
        "Library versions agree";

    OverContext "over-context" Error "A row is longer than the context."
        "Rows fit the context";
    NothingTrained "nothing-trained" Error "No token of a row is in the loss, so the model learns nothing from it."
        "Every row is trained on";
    StopNotTrained "stop-not-trained" Error "A reply's closing token is masked or missing."
        "Stop tokens are trained";
    SpecialInText "special-in-text" Warning "A message's own text spells a special token."
        "No message spells a special token";
    UnknownId "unknown-id" Error "An id names no token."
        "Every id names a token";
    IdOverflow "id-overflow" Error "A shard stores ids in too few bits for the vocabulary."
        "Ids fit their shard";
    Unreadable "unreadable" Error "A row cannot be parsed or rendered."
        "Rows are readable";
    BadContent "bad-content" Warning "A message's content is missing, empty, or in a form that the template misreads."
        "Messages are well formed";
    PaddingTrained "padding-trained" Error "Tokens that the attention mask hides are in the loss."
        "Padding is masked";
    LabelsShifted "labels-shifted" Warning "Each label is the next id, and not the token's own."
        "Labels are not shifted";
    LabelsDiffer "labels-differ" Warning "A label differs from the token at its position."
        "Labels match their tokens";

    ContentDropped "content-dropped" Warning "Reasoning or the definitions of tools never reach the text."
        "Reasoning and tools reach the text";
    ArgumentsEncodedTwice "arguments-encoded-twice" Warning "A tool call's arguments are quoted again, or hold nulls that a table added."
        "Tool arguments are intact";
    DoubleEos "double-eos" Warning "EOS comes twice in a row."
        "EOS is not doubled";
    MaskInverted "mask-inverted" Error "The prompt is trained, and the reply is not."
        "Masks are the right way round";
    SeamRetokenized "seam-retokenized" Warning "The prompt's tokens change when the completion is joined to it."
        "Prompts keep their tokens";
    PairIdentical "pair-identical" Error "Chosen and rejected are the same within the context."
        "Chosen and rejected differ";
    NotCanonical "not-canonical" Warning "The ids are not those that their own text gives."
        "Ids are canonical";

    PieceMisread "piece-misread" Error "A bishop has the token of Black."
        "Pieces have their own tokens";
    UnknownToken "unknown-token" Error "Some text of a move becomes the unknown token."
        "Every move has tokens";
    MarkLost "mark-lost" Warning "Something that a move says reaches no token."
        "Moves keep their marks";
    Straddles "straddles" Warning "A token has parts of two moves, or of a move and a number."
        "Tokens stay within a move";
    DroppedPunctuation "dropped-punctuation" Note "Some punctuation of a move is dropped, but the move itself is kept."
        "Punctuation is kept";
}

impl FindingKind {
    /// Whether it is something wrong. Every byte-level vocabulary has parts of characters.
    pub fn is_fault(self) -> bool {
        self.severity() != Severity::Note
    }
}

serialize_by_name!(FindingKind);

/// Cases of one kind, with one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What they have in common.
    pub kind: FindingKind,
    /// How much it matters.
    pub severity: Severity,
    /// How many there are.
    pub count: usize,
    /// The files and keys involved.
    pub places: Vec<FileKey>,
    /// What is wrong, and what that does in use.
    pub problem: Sentence,
    /// A text that shows it.
    pub example: Option<Example>,
    /// What to change.
    #[serde(rename = "mend")]
    pub fix: Option<Sentence>,
    /// The ids concerned, in order.
    pub ids: Vec<TokenId>,
    /// The bytes concerned, for [`FindingKind::MissingByte`].
    pub bytes: Vec<u8>,
    /// In an audit, the first few cases as visible text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// The first rows of a dataset that have it, counted from 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<usize>,
    /// In a finding about one row, the index of the token to look at.
    #[serde(skip)]
    pub token: Option<usize>,
}

/// A text to walk through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Example {
    /// The text.
    pub text: String,
    /// The byte to look at.
    pub at: usize,
    /// Whether it takes the tokenizer's template, with BOS.
    pub add_special: bool,
    /// The conversation that renders as the text, if it is from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<serde_json::Value>,
}

impl Example {
    pub(crate) fn of(text: impl Into<String>) -> Self {
        Example { text: text.into(), ..Example::default() }
    }

    /// The options to encode it with.
    pub fn options(&self) -> Options {
        Options::default().add_special(self.add_special)
    }
}

impl Finding {
    /// `problem` must be visible text already.
    pub(crate) fn new(kind: FindingKind, problem: String) -> Self {
        Finding {
            kind,
            severity: kind.severity(),
            count: 1,
            places: Vec::new(),
            problem: Sentence(problem),
            example: None,
            fix: None,
            ids: Vec::new(),
            bytes: Vec::new(),
            examples: Vec::new(),
            rows: Vec::new(),
            token: None,
        }
    }

    pub(crate) fn at_token(kind: FindingKind, token: usize, problem: String) -> Self {
        Finding { token: Some(token), ..Finding::new(kind, problem) }
    }

    pub(crate) fn into_warning(self) -> Self {
        Finding { severity: Severity::Warning, ..self }
    }

    pub(crate) fn at<'p>(mut self, places: impl IntoIterator<Item = &'p FileKey>) -> Self {
        for place in places {
            if !self.places.contains(place) {
                self.places.push(place.clone());
            }
        }
        self
    }

    /// One case for each of `ids`.
    pub(crate) fn about(self, ids: impl IntoIterator<Item = TokenId>) -> Self {
        let ids = Vec::from_iter(ids);
        Finding { count: ids.len().max(1), ids, ..self }
    }

    pub(crate) fn shown_by(self, example: impl Into<Option<Example>>) -> Self {
        Finding { example: example.into(), ..self }
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        Finding { fix: Some(Sentence(fix.into())), ..self }
    }
}
