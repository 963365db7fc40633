//! Makes a BPE or Unigram vocabulary smaller, by taking away the tokens that a corpus uses least.

use super::{HeldOut, Recipe, TrainError, base::Base, word_list::WordList, words::WordCounts};
use crate::{
    Tokenizer,
    corpus::{Corpus, Notice},
    explain::Lineage,
    text::{char_ranges, counted},
    vocab::{Token, TokenId, TokenKind},
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A smaller tokenizer, and what text pays for it. Lengths are in tokens before and after, without added tokens.
#[derive(Clone, Debug)]
pub struct Pruned {
    /// Its ids have no gaps, and are in their old order.
    pub tokenizer: Tokenizer,
    /// For each old id, the new one if it was kept.
    pub new_ids: Vec<Option<TokenId>>,
    pub corpus: [u64; 2],
    pub held_out: Option<[u64; 2]>,
}

/// A tokenizer and a corpus that has been read, from which a vocabulary of any size can be made.
pub struct Pruner {
    base: Base,
    /// Whether each token may be removed.
    may_go: Vec<bool>,
    words: WordList,
    held_out: Option<HeldOut>,
    /// The corpus without its held-out lines, if those came from it.
    other_lines: Option<WordList>,
}

impl Pruner {
    /// Bytes, special and added tokens always stay, and so do characters that have no fallback.
    pub fn new(model: &Tokenizer, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<Pruner, TrainError> {
        let base = Base::of(model)?;
        let counts = WordCounts::of_corpus(&Recipe::splitting_as(&base.0).hold_out(true), corpus, notify)?;
        let (counts, held_out) = counts.split_off_held_out();
        let other_lines = held_out.as_ref().map(|_| counts.clone().into_list());
        let all = counts.joined(held_out.clone().unwrap_or_default());
        let words = Some(all).filter(|words| words.read > 0).ok_or(TrainError::EmptyCorpus)?.into_list();
        let held_out = held_out.map(|lines| HeldOut(lines.into_list()));

        let vocab = base.0.vocab();
        let has_fallback = (0..=255).all(|byte| vocab.fallback_id(byte).is_some());
        let in_configs = model.about.claims.role_ids.iter().flat_map(|(_, ids)| ids.value.iter().copied());
        let in_use = Vec::from_iter(base.0.template.tokens().map(i64::from).chain(in_configs));
        let may_go = |token: Token<'_>| {
            let is_symbol = match token.bytes() {
                [_] => true,
                bytes => {
                    !vocab.is_byte_level()
                        && char_ranges(bytes).count() == 1
                        && (!has_fallback || *token.text() == *b" ")
                }
            };
            matches!(token.kind(), TokenKind::Ordinary | TokenKind::Unused)
                && !is_symbol
                && !in_use.contains(&token.id().into())
        };
        let may_go = (0..vocab.id_limit()).map(|id| vocab.token(id).is_some_and(may_go)).collect();
        Ok(Pruner { base, may_go, words, held_out, other_lines })
    }

    /// Measures on this text, in place of one line in twenty of the corpus.
    pub fn measure_on(&mut self, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<(), TrainError> {
        self.held_out = Some(Recipe::splitting_as(&self.base.0).read_held_out(corpus, notify)?);
        self.other_lines = None;
        Ok(())
    }

    /// The result goes by the whole corpus. Lines that are held out of it are measured by a trial without them.
    pub fn prune(&self, size: usize) -> Result<Pruned, TrainError> {
        let base = &self.base.0;
        let (tokenizer, new_ids) = self.pruned_to(size, &self.words)?;
        let trial = self.other_lines.as_ref().map(|words| self.pruned_to(size, words)).transpose()?;
        let measured = trial.as_ref().map_or(&tokenizer, |(trial, _)| trial);
        let held_out = self.held_out.as_ref().map(|text| [base, measured].map(|each| text.tokens_under(each)));
        let corpus = [base, &tokenizer].map(|each| self.words.uses_under(each).iter().sum());
        let name = format!("{}, {}", base.about.name, counted(tokenizer.vocab().len(), "token"));
        Ok(Pruned { tokenizer: tokenizer.named(&name), new_ids, corpus, held_out })
    }

    fn pruned_to(&self, size: usize, words: &WordList) -> Result<(Tokenizer, Vec<Option<TokenId>>), TrainError> {
        let vocab = self.base.0.vocab();
        let mut is_kept = Vec::from_iter((0..vocab.id_limit()).map(|id| vocab.token(id).is_some()));
        if self.base.0.model.kind().is_bpe() {
            self.remove_leaves(size, words, &mut is_kept)?;
        } else {
            self.remove_in_rounds(size, words, &mut is_kept)?;
        }
        self.with_only(&is_kept)
    }

    fn with_only(&self, is_kept: &[bool]) -> Result<(Tokenizer, Vec<Option<TokenId>>), TrainError> {
        let mut numbers = 0..;
        let new_ids = Vec::from_iter(is_kept.iter().map(|&is_kept| is_kept.then(|| numbers.next()).flatten()));
        Ok((self.base.rebuilt(|id| *new_ids.get(id as usize)?, &[], std::iter::empty())?, new_ids))
    }

    /// Removes only tokens that nothing is built from, so that every kept token can still be made. A token's uses pass
    /// to its two halves, which may then be next.
    fn remove_leaves(&self, size: usize, words: &WordList, is_kept: &mut [bool]) -> Result<(), TrainError> {
        let vocab = self.base.0.vocab();
        let lineage = Lineage::of(&self.base.0.model);
        let halves = |id| lineage.merge_of(id).into_iter().flat_map(|rule| rule.halves).flatten().map(|id| id as usize);
        let mut uses = words.uses_under(&self.base.0);
        let mut needed_by = vec![0_u32; uses.len()];
        vocab.tokens().flat_map(|token| halves(token.id())).for_each(|half| needed_by[half] += 1);
        let leaves = (0..uses.len()).filter(|&id| self.may_go[id] && needed_by[id] == 0);
        let mut leaves: BinaryHeap<_> = leaves.map(|id| (Reverse(uses[id]), id)).collect();
        for least in (size + 1..=vocab.len()).rev() {
            let (Reverse(count), id) = leaves.pop().ok_or(too_small(size, least))?;
            is_kept[id] = false;
            for half in halves(id as TokenId) {
                uses[half] += count;
                needed_by[half] -= 1;
                if needed_by[half] == 0 && self.may_go[half] {
                    leaves.push((Reverse(uses[half]), half));
                }
            }
        }
        Ok(())
    }

    /// Unigram cuts a word differently once a token is gone, so the uses are counted again after each quarter.
    fn remove_in_rounds(&self, size: usize, words: &WordList, is_kept: &mut [bool]) -> Result<(), TrainError> {
        let vocab = self.base.0.vocab();
        let mut removable = Vec::from_iter((0..is_kept.len()).filter(|&id| self.may_go[id]));
        let least = vocab.len() - removable.len();
        let target = size.checked_sub(least).ok_or(too_small(size, least))?;
        let score = |id: usize| vocab.scores().get(id).copied().unwrap_or_default();
        while removable.len() > target {
            let (current, new_ids) = self.with_only(is_kept)?;
            let uses = words.uses_under(&current);
            let uses = |id: usize| new_ids[id].map(|new| uses[new as usize]);
            removable.sort_by(|&a, &b| uses(b).cmp(&uses(a)).then(score(b).total_cmp(&score(a))));
            let kept = target.max(removable.len() * 3 / 4);
            removable.drain(kept..).for_each(|id| is_kept[id] = false);
        }
        Ok(())
    }
}

fn too_small(size: usize, least: usize) -> TrainError {
    TrainError::SizeTooSmall { size, least, needs: "the bytes or characters and the special tokens alone" }
}
