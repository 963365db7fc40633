//! WordPiece's tokens, which are marked with `##` unless they start a word.

use super::{Algorithm, Recipe, TrainError, word_list::WordList};
use crate::{
    Tokenizer,
    model::{self, Model, WordPiece},
    pipeline::{
        decode::{DecodeStep, Decoder},
        split::{Dialect, Matcher},
    },
    text::char_ranges,
    vocab::{Notation, TokenId, TokenKind, VocabBuilder},
};
use std::{collections::BTreeSet, sync::Arc};

const MARK: &str = "##";
/// BERT's limit. A longer word is unknown.
const MAX_WORD_CHARS: usize = 100;

/// The labels that a word starts as.
pub(super) fn symbols(word: &[u8]) -> impl Iterator<Item = Box<[u8]>> {
    char_ranges(word).map(|at| [if at.start == 0 { "" } else { MARK }.as_bytes(), &word[at]].concat().into())
}

/// The labels that `words` start as, in order.
pub(super) fn alphabet(words: &WordList) -> Vec<Box<[u8]>> {
    let mut labels = BTreeSet::new();
    labels.extend(words.iter().flat_map(|(word, _)| symbols(word)));
    labels.into_iter().collect()
}

pub(super) fn joined([left, right]: [&[u8]; 2]) -> Vec<u8> {
    [left, right.strip_prefix(MARK.as_bytes()).unwrap_or(right)].concat()
}

/// A token that starts a word must not look like one that continues it, or like the unknown token.
pub(super) fn may_join(halves: [&[u8]; 2]) -> bool {
    match halves {
        [b"#", [b'#', b'#', b'#', ..]] => false,
        [[b'[', ..], _] => {
            Algorithm::WordPiece.unknown_token().is_none_or(|unknown| joined(halves) != unknown.as_bytes())
        }
        _ => true,
    }
}

/// The ids of a word, unless some part of it has no token.
pub(super) fn longest_matches(labels: &[Box<[u8]>], word: &[u8]) -> Option<Vec<TokenId>> {
    if char_ranges(word).count() > MAX_WORD_CHARS {
        return None;
    }
    let mut ids = Vec::new();
    let mut rest = word;
    while !rest.is_empty() {
        let mark = if ids.is_empty() { "" } else { MARK };
        let texts = (0..).zip(labels).filter_map(|(id, label)| Some((id, label.strip_prefix(mark.as_bytes())?)));
        let (id, text) = texts.filter(|(_, text)| rest.starts_with(text)).max_by_key(|(_, text)| text.len())?;
        ids.push(id);
        rest = &rest[text.len()..];
    }
    Some(ids)
}

pub(super) fn tokenizer(recipe: &Recipe, labels: &[Box<[u8]>]) -> Result<Tokenizer, TrainError> {
    let mut builder = VocabBuilder::with_notation(Notation { continuation: Some(MARK.into()), ..Notation::default() });
    for (id, label) in (0..).zip(labels) {
        let continues = label.starts_with(MARK.as_bytes());
        builder.push_key(id, label, if continues { TokenKind::Continuation } else { TokenKind::Ordinary });
    }
    let unknown = labels.len() as TokenId;
    builder.push_key(unknown, Algorithm::WordPiece.unknown_token().unwrap_or_default().as_bytes(), TokenKind::Unknown);
    let mut vocab = builder.build()?;
    let specials = recipe.declare_specials(&mut vocab)?;
    let wordpiece = WordPiece::new(&vocab, Some(unknown), MAX_WORD_CHARS);
    let mut tokenizer = recipe.pipeline(Model::new(vocab, model::Algorithm::WordPiece(wordpiece)), specials);
    // Under any other pattern, the words have their spaces in them.
    let step = match recipe.splits_at_whitespace() {
        true => DecodeStep::WordPiece { prefix: MARK.into(), cleanup: false },
        false => DecodeStep::Replace { matcher: Matcher::regex(r"\A##", Dialect::Oniguruma)?, with: String::new() },
    };
    tokenizer.decoder = Arc::new(Decoder::Chain(vec![step]));
    Ok(tokenizer)
}
