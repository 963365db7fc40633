//! An existing tokenizer as something to add tokens to, or to take them from.

use super::{TrainError, word_list::WordList};
use crate::{
    Tokenizer,
    export::{ExportFormat, export},
    load::Loader,
    model::{Algorithm, Bpe, Missing, Model, ModelKind, Symbol, Unigram, Unmatched},
    pipeline::{About, AddedToken, AddedTokens, Slot, Template},
    text::char_ranges,
    vocab::{ListedMerge, Merges, Repeats, Shadowed, TokenId, TokenKind, Vocab, VocabBuilder},
};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, sync::Arc};

/// The share of a corpus's characters, in ten-thousandths, that get tokens. SentencePiece has the same default.
const COVERAGE: u64 = 9995;

/// A tokenizer as `tokenizer.json` has it. If it has merges they are a plain list, so that more can follow them.
#[derive(Clone, Debug)]
pub(super) struct Base(pub Tokenizer);

impl Base {
    pub fn check(tokenizer: &Tokenizer) -> Result<(), TrainError> {
        let refusal = match tokenizer.model.as_bpe() {
            None => format!("it is a {} model, which has no merges", tokenizer.model.kind().name()),
            Some(_) if tokenizer.vocab().notation().has_marks() => "its tokens mark their place in a word".to_owned(),
            Some(_) if !tokenizer.model.steering().is_empty() => "it has a banned token or dropout".to_owned(),
            Some(_) => return Ok(()),
        };
        Err(TrainError::UnsuitableBase(refusal))
    }

    /// Unigram and other rankings go through `tokenizer.json`, whose writer checks that the ids stay.
    pub fn of(tokenizer: &Tokenizer) -> Result<Base, TrainError> {
        if tokenizer.model.kind() != ModelKind::Unigram {
            Base::check(tokenizer)?;
        }
        let is_whole = tokenizer.model.as_bpe().is_some_and(|bpe| bpe.rank_limit().is_none());
        if is_whole && matches!(tokenizer.vocab().merges(), Some(Merges::Listed(_))) {
            return Ok(Base(tokenizer.clone()));
        }
        let unsuitable = |error: &dyn std::error::Error| TrainError::UnsuitableBase(error.to_string());
        let file = export(tokenizer, ExportFormat::TokenizerJson).map_err(|error| unsuitable(&error))?;
        let listed = Loader::new().open_bytes("", file.contents.as_bytes()).map_err(|error| unsuitable(&error))?;
        Ok(Base(listed.named(&tokenizer.about.name)))
    }

    /// Appends the tokens of one word.
    pub fn encode(&self, word: &[u8], scratch: &mut (crate::model::Scratch, Vec<Symbol>), ids: &mut Vec<TokenId>) {
        if self.0.model.tokenize(word, &mut scratch.0, &mut scratch.1).is_ok() {
            ids.extend(scratch.1.iter().map(|symbol| symbol.id));
        }
    }

    /// The commonest characters of `words` that have no token, up to `limit`. Merges could not make them.
    pub fn missing_characters(&self, words: &WordList, limit: usize) -> Vec<Box<[u8]>> {
        let (vocab, mut missing, mut total) = (self.0.vocab(), FxHashMap::<&[u8], u64>::default(), 0);
        for (word, count) in words.iter().filter(|_| !vocab.is_byte_level()) {
            for character in char_ranges(word).map(|range| &word[range]) {
                total += u128::from(count);
                if vocab.id_of_label(character).is_none() && !character.trim_ascii().is_empty() {
                    *missing.entry(character).or_default() += count;
                }
            }
        }
        let mut missing = Vec::from_iter(missing);
        missing.sort_unstable_by_key(|&(character, count)| (Reverse(count), character));
        let mut uncovered: u128 = missing.iter().map(|&(_, count)| u128::from(count)).sum();
        let is_needed = |&(_, count): &(&[u8], u64)| {
            let before = uncovered;
            uncovered -= u128::from(count);
            before * 10_000 > total * u128::from(10_000 - COVERAGE)
        };
        missing.into_iter().take_while(is_needed).take(limit).map(|(character, _)| character.into()).collect()
    }

    /// The same pipeline with each token at its `new_id` or left out, and with more tokens after the last id and more merges.
    pub fn rebuilt(
        &self,
        new_id: impl Fn(TokenId) -> Option<TokenId>,
        more_tokens: &[Box<[u8]>],
        more_merges: impl Iterator<Item = ListedMerge>,
    ) -> Result<Tokenizer, TrainError> {
        let Base(base) = self;
        let old = self.0.vocab();
        let mut builder = VocabBuilder::with_notation(old.notation().clone());
        for (token, id) in old.tokens().filter_map(|token| Some((token, new_id(token.id())?))) {
            if token.is_in_model() {
                builder.push_key(id, token.label(), token.kind());
            } else {
                builder.token(id, token.label(), token.kind());
            }
        }
        (old.id_limit()..).zip(more_tokens).for_each(|(id, label)| builder.push_key(id, label, TokenKind::Ordinary));
        let vocab = builder.build_as_found(Shadowed::StillDecodes)?;
        let unmatched = |vocab: &Vocab, old: &Unmatched| {
            Unmatched::new(vocab, Missing { unknown: old.rule.unknown.and_then(&new_id), ..old.rule })
        };
        let model = match (base.model.algorithm(), old.merges()) {
            (Algorithm::Bpe(bpe), Some(Merges::Listed(list))) => {
                let renumbered = |(_, merge): (_, ListedMerge)| {
                    let [left, right, merged] = [merge.left, merge.right, merge.merged].map(&new_id);
                    Some(ListedMerge { left: left?, right: right?, merged: merged? })
                };
                let merges = list.iter().filter_map(renumbered).chain(more_merges).collect();
                let vocab = vocab.with_merges(Merges::listed(merges, Repeats::FirstWins));
                let bpe = Bpe::new(&vocab, unmatched(&vocab, &bpe.unmatched), bpe.resolve, bpe.whole_piece);
                Model::new(vocab, Algorithm::Bpe(bpe))
            }
            (Algorithm::Unigram(unigram), _) => {
                let kept = old.tokens().filter(|token| token.is_in_model() && new_id(token.id()).is_some());
                let scores = Vec::from_iter(kept.map(|token| token.score().unwrap_or_default()));
                let lowest = scores.iter().copied().fold(f64::MAX, f64::min);
                let vocab = vocab.with_scores(scores);
                let unigram =
                    Unigram::new(&vocab, |_| true, lowest, unmatched(&vocab, &unigram.unmatched), unigram.precision);
                Model::new(vocab, Algorithm::Unigram(unigram))
            }
            _ => return Err(TrainError::UnsuitableBase("it has no list of merges".into())),
        };

        let added =
            base.added.tokens().iter().filter_map(|token| Some(AddedToken { id: new_id(token.id)?, ..token.clone() }));
        let mut added = AddedTokens::new(added.collect(), base.added.matching, &base.normalizers)?;
        added.splits_special = base.added.splits_special;
        let slots = |slots: &[Slot]| {
            let renumbered = |&slot: &Slot| match slot {
                Slot::Token { id, type_id } => Some(Slot::Token { id: new_id(id)?, type_id }),
                input => Some(input),
            };
            slots.iter().filter_map(renumbered).collect()
        };
        let template = Template { single: slots(&base.template.single), pair: slots(&base.template.pair) };
        let mut stored_length = base.about.stored_length.clone();
        if let Some(pad_id) = stored_length.padding.as_mut().and_then(|padding| padding.get_mut("pad_id")) {
            let renumbered = pad_id.as_u64().and_then(|id| new_id(id.try_into().ok()?));
            *pad_id = renumbered.map_or_else(|| pad_id.clone(), Into::into);
        }
        let about = About { named_tokens: base.about.named_tokens.clone(), stored_length, ..About::default() };
        Ok(Tokenizer { about, model, added: Arc::new(added), template, versions: None, ..base.clone() })
    }
}
