//! Makes a BPE vocabulary smaller, by taking away the least used of the tokens that nothing is built from.
//!
//! A token's uses pass to its two halves, which may then be next. So every token that is kept can still be made.

use super::{Recipe, TrainError, base::Base, words::WordCounts};
use crate::{
    Tokenizer,
    corpus::{Corpus, Notice},
    explain::Lineage,
    text::{char_ranges, counted},
    vocab::{Token, TokenId, TokenKind},
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A smaller tokenizer, and what the corpus pays for it.
#[derive(Clone, Debug)]
pub struct Pruned {
    /// The tokenizer. Its ids have no gaps, and are in their old order.
    pub tokenizer: Tokenizer,
    /// For each old id, the new one if it was kept.
    pub new_ids: Vec<Option<TokenId>>,
    /// The length of the corpus under the base, without its added tokens.
    pub tokens_before: u64,
    /// The same under the result.
    pub tokens_after: u64,
}

/// Brings `base` down to `size` tokens. Bytes, special and added tokens stay, and so do characters that have no fallback.
pub fn prune(base: &Tokenizer, size: usize, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<Pruned, TrainError> {
    let base = Base::of(base)?;
    let vocab = base.0.vocab();
    let lineage = Lineage::of(&base.0.model);
    let has_fallback = (0..=255).all(|byte| vocab.fallback_id(byte).is_some());
    let in_template = Vec::from_iter(base.0.template.tokens());
    let may_go = |token: &Token<'_>| {
        let is_symbol = match token.bytes() {
            [_] => true,
            bytes => {
                !vocab.is_byte_level() && char_ranges(bytes).count() == 1 && (!has_fallback || *token.text() == *b" ")
            }
        };
        matches!(token.kind(), TokenKind::Ordinary | TokenKind::Unused)
            && !is_symbol
            && !in_template.contains(&token.id())
    };
    let words = WordCounts::of_corpus(&Recipe::default().extending(&base.0, 0)?, corpus, notify)?;
    let words = Some(words).filter(|words| words.read > 0).ok_or(TrainError::EmptyCorpus)?.into_list();
    let uses_under = |base: &Base| {
        let mut uses = vec![0; base.0.vocab().id_limit() as usize];
        let mut scratch = Default::default();
        let mut ids = Vec::new();
        for (word, count) in words.iter() {
            base.encode(word, &mut scratch, &mut ids);
            ids.drain(..).for_each(|id| uses[id as usize] += count);
        }
        uses
    };

    let mut uses: Vec<u64> = uses_under(&base);
    let tokens_before = uses.iter().sum();
    let mut is_kept = vec![true; uses.len()];
    let halves = |id| lineage.merge_of(id).into_iter().flat_map(|rule| rule.halves).flatten();
    let mut needed_by = vec![0_u32; uses.len()];
    vocab.tokens().flat_map(|token| halves(token.id())).for_each(|half| needed_by[half as usize] += 1);
    let leaves = vocab.tokens().filter(|token| may_go(token) && needed_by[token.id() as usize] == 0);
    let mut leaves: BinaryHeap<_> = leaves.map(|token| (Reverse(uses[token.id() as usize]), token.id())).collect();
    for least in (size + 1..=vocab.len()).rev() {
        let needs = "the bytes or characters and the special tokens alone";
        let (Reverse(count), id) = leaves.pop().ok_or(TrainError::SizeTooSmall { size, least, needs })?;
        is_kept[id as usize] = false;
        for half in halves(id) {
            uses[half as usize] += count;
            needed_by[half as usize] -= 1;
            if needed_by[half as usize] == 0 && vocab.token(half).as_ref().is_some_and(may_go) {
                leaves.push((Reverse(uses[half as usize]), half));
            }
        }
    }

    let mut new_ids = vec![None; uses.len()];
    let kept = vocab.tokens().map(|token| token.id() as usize).filter(|&id| is_kept[id]);
    kept.zip(0..).for_each(|(old, new)| new_ids[old] = Some(new));
    let tokenizer = base.rebuilt(|id| *new_ids.get(id as usize)?, &[], std::iter::empty())?;
    let tokenizer =
        tokenizer.clone().named(&format!("{}, {}", base.0.about.name, counted(tokenizer.vocab().len(), "token")));
    Ok(Pruned { tokens_after: uses_under(&Base(tokenizer.clone())).iter().sum(), tokenizer, new_ids, tokens_before })
}
