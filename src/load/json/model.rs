//! The `model` of `tokenizer.json`.

use super::{
    OtherKeys,
    lists::{Entries, MergePairs},
};
use crate::{
    load::{Problem, Result},
    model::{
        Algorithm, Bpe, Lookup, LookupUnit, Missing, Model, Precision, Resolve, Unigram, Unmatched, WholePiece,
        WordPiece,
    },
    vocab::{Notation, Shadowed, TokenId, TokenKind, Vocab},
};
use serde::Deserialize;

const DEFAULT_MAX_WORD_CHARS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
enum ModelType {
    #[serde(rename = "BPE")]
    Bpe,
    WordPiece,
    Unigram,
    WordLevel,
}

/// The fields of all four models, since older files do not say which they hold.
#[derive(Deserialize)]
pub(super) struct ModelJson {
    #[serde(rename = "type")]
    stated_type: Option<ModelType>,
    vocab: Entries,
    merges: Option<MergePairs>,
    dropout: Option<f64>,
    unk_token: Option<String>,
    unk_id: Option<TokenId>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    fuse_unk: Option<bool>,
    byte_fallback: Option<bool>,
    ignore_merges: Option<bool>,
    #[serde(flatten)]
    pub others: OtherKeys,
}

impl ModelJson {
    fn model_type(&self) -> ModelType {
        self.stated_type.unwrap_or(match self {
            ModelJson { merges: Some(_), .. } => ModelType::Bpe,
            ModelJson { vocab: Entries { scores: Some(_), .. }, .. } => ModelType::Unigram,
            ModelJson { continuing_subword_prefix: Some(_), .. } => ModelType::WordPiece,
            _ => ModelType::WordLevel,
        })
    }

    pub fn is_bpe(&self) -> bool {
        self.model_type() == ModelType::Bpe
    }

    pub fn has_dropout(&self) -> bool {
        self.dropout.is_some_and(|dropout| dropout > 0.0)
    }

    fn unknown(&self, vocab: &Vocab) -> Option<TokenId> {
        self.unk_id.or_else(|| vocab.id_of_spelling(self.unk_token.as_ref()?))
    }

    pub fn vocab(&self, byte_level: bool, space_marker: Option<char>) -> Result<Vocab> {
        let mark = |mark: &Option<String>| mark.clone().filter(|mark| !mark.is_empty());
        let notation = Notation {
            byte_level,
            byte_fallback: self.byte_fallback == Some(true),
            continuation: mark(&self.continuing_subword_prefix),
            word_end: mark(&self.end_of_word_suffix),
            space_marker,
        };
        if byte_level
            && [&notation.continuation, &notation.word_end]
                .into_iter()
                .flatten()
                .any(|mark| !mark.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Problem::Unsupported("a byte-level model whose word prefix or suffix is not ASCII".into()));
        }
        let shadowed = if self.vocab.scores.is_some() { Shadowed::StillDecodes } else { Shadowed::LeavesHole };
        let mut vocab = self.vocab.builder(notation).build_as_found(shadowed)?;
        if let Some(id) = self.unknown(&vocab) {
            vocab.token(id).ok_or_else(|| Problem::Damaged(format!("unk_id {id} is not in the vocabulary")))?;
            vocab.set_kind(id, TokenKind::Unknown);
        }
        Ok(match (self.model_type(), &self.merges, &self.vocab.scores) {
            (ModelType::Bpe, Some(merges), None) => {
                vocab.ranked_by_long_list(merges.len(), |ranks| merges.within(ranks))?
            }
            (ModelType::Bpe, None, _) => return Err(Problem::damaged("the BPE model has no `merges`")),
            (ModelType::Unigram, _, Some(scores)) => vocab.with_scores(scores.clone()),
            (ModelType::WordPiece | ModelType::WordLevel, _, None) => vocab,
            _ => {
                return Err(Problem::damaged(
                    "`vocab` must be a list of scores for a Unigram model, and a map of ids for any other model",
                ));
            }
        })
    }

    pub fn into_model(self, vocab: Vocab) -> Result<Model> {
        let unknown = self
            .unk_id
            .or_else(|| vocab.tokens().find(|token| token.kind() == TokenKind::Unknown).map(|token| token.id()));
        let missing = Missing::unknown_or_error(unknown).with_byte_fallback(self.byte_fallback == Some(true));
        let algorithm = match self.model_type() {
            ModelType::Bpe => {
                let missing = Missing { fail: missing.fail && self.unk_token.is_some(), ..missing }
                    .fused(self.fuse_unk == Some(true));
                let whole_piece = if self.ignore_merges == Some(true) { WholePiece::Always } else { WholePiece::Never };
                Algorithm::Bpe(Bpe::new(&vocab, Unmatched::new(&vocab, missing), Resolve::BeforeMerging, whole_piece))
            }
            ModelType::WordPiece => Algorithm::WordPiece(WordPiece::new(
                &vocab,
                unknown,
                self.max_input_chars_per_word.unwrap_or(DEFAULT_MAX_WORD_CHARS),
            )),
            ModelType::Unigram => {
                // Byte fallback only replaces the unknown token, so it needs one to exist.
                let missing = missing.with_byte_fallback(missing.byte_fallback && unknown.is_some());
                let lowest = vocab.scores().iter().take(self.vocab.len()).copied().fold(f64::MAX, f64::min);
                Algorithm::Unigram(Unigram::new(
                    &vocab,
                    |_| true,
                    lowest,
                    Unmatched::new(&vocab, missing.fused(true)),
                    Precision::Double,
                ))
            }
            ModelType::WordLevel => Algorithm::Lookup(Lookup::new(&vocab, LookupUnit::Word, missing)),
        };
        Ok(Model::new(vocab, algorithm))
    }
}
