//! Builds a tiktoken-style tokenizer from a table of ranks, whether built in or read from a file.

use super::Result;
use crate::{
    Tokenizer,
    model::{Algorithm, Bpe, Missing, Model, Resolve, Unmatched, WholePiece},
    pipeline::{
        AddedToken, AddedTokens, Matching,
        split::{Known, Matcher, Splitter, Splitters},
    },
    vocab::{TokenKind, Vocab},
};
use std::sync::Arc;

/// A tokenizer that works as tiktoken does. If two special tokens share an id, the id decodes to the first.
pub(super) fn assemble(vocab: Vocab, pattern: Option<Known>, specials: Vec<AddedToken>) -> Result<Tokenizer> {
    let mut vocab = vocab.ranked_by_id();
    for token in &specials {
        if vocab.kind(token.id).is_none() {
            vocab.declare(token.id, &token.content, TokenKind::Special)?;
        }
    }
    let mut tokenizer = Tokenizer::new(model(vocab));
    tokenizer.added = Arc::new(AddedTokens::verbatim(specials, Matching::Leftmost));
    tokenizer.splitters =
        Arc::new(Splitters::new(pattern.map(Matcher::Known).map(Splitter::keeping).into_iter().collect()));
    Ok(tokenizer)
}

pub(crate) fn model(vocab: Vocab) -> Model {
    let bpe =
        Bpe::new(&vocab, Unmatched::new(&vocab, Missing::is_an_error()), Resolve::AfterMerging, WholePiece::Always);
    Model::new(vocab, Algorithm::Bpe(bpe))
}
