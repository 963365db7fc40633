//! What a tokenizer is, in a few figures.

use crate::{
    Tokenizer,
    vocab::{Token, TokenId},
};
use serde::Serialize;

/// What a tokenizer is, in a few figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Overview {
    /// Its name.
    pub tokenizer: String,
    /// The format of its file.
    pub format: &'static str,
    /// The kind of its model.
    pub model: &'static str,
    /// The number of its tokens.
    pub size: usize,
    pub merges: usize,
    /// The most tokens that its model is said to take.
    pub max_length: Option<usize>,
    pub special_ids: Vec<TokenId>,
}

impl Overview {
    /// Sums `tokenizer` up.
    pub fn of(tokenizer: &Tokenizer) -> Overview {
        let about = tokenizer.about();
        let vocab = tokenizer.vocab();
        Overview {
            tokenizer: about.name.clone(),
            format: about.format.name(),
            model: tokenizer.model().kind().name(),
            size: vocab.len(),
            merges: vocab.merge_count(),
            max_length: about.max_length,
            special_ids: vocab.special_tokens().into_iter().map(Token::id).collect(),
        }
    }
}
