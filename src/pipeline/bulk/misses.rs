//! Puts the pieces that a batch missed into the cache, all together, which is faster than in turn.

use super::{batch::Miss, cache::Cache, key::Stage};
use crate::{
    model::{BatchedMerger, Model, WholePiece},
    text::accelerated,
    vocab::{KeyGuess, Probe, TokenId},
};

const RECENT_LEN: usize = 512;

/// A miss by its number, and the lookup of it as one token.
#[derive(Clone, Copy, Debug)]
struct Waiting {
    number: usize,
    whole: Probe,
    guess: KeyGuess,
}

#[derive(Debug, Default)]
pub struct MissEncoder {
    waiting: Vec<Waiting>,
    /// Made when it is first needed, since it is large.
    merger: Option<BatchedMerger>,
    ids: Vec<TokenId>,
}

impl MissEncoder {
    /// Whatever it leaves out, such as long pieces and those that fail, is still a miss afterwards.
    #[inline(never)]
    pub fn admit(&mut self, model: &Model, cache: &mut Cache, text: &[u8], misses: &[Miss]) {
        for misses in misses.chunks(BatchedMerger::CAPACITY) {
            accelerated(
                #[inline(always)]
                || self.admit_inline(model, cache, text, misses),
            );
        }
    }

    #[inline(always)]
    fn admit_inline(&mut self, model: &Model, cache: &mut Cache, text: &[u8], misses: &[Miss]) {
        let (Some(bpe), true) = (model.as_bpe(), cache.is_on()) else { return };
        let vocab = model.vocab();
        if !BatchedMerger::suits(bpe, vocab) {
            return;
        }
        let MissEncoder { waiting, merger, ids } = self;
        let merger = merger.get_or_insert_with(BatchedMerger::new);
        let takes_whole = bpe.whole_piece != WholePiece::Never;

        waiting.clear();
        // A new word often comes several times in its first batch. One that slips through is merged twice.
        let mut recent = [u16::MAX; RECENT_LEN];
        for (number, miss) in misses.iter().enumerate() {
            let earlier = std::mem::replace(&mut recent[miss.key.hash() % RECENT_LEN], number as u16);
            let is_repeat = misses.get(usize::from(earlier)).is_some_and(|earlier| earlier.key == miss.key);
            if matches!(miss.stage, Stage::PIECE | Stage::FRAGMENT)
                && !is_repeat
                && cache.find(miss.key, &text[miss.range.clone()]).is_none()
            {
                let may_be_whole = takes_whole && miss.stage == Stage::PIECE;
                let whole = if may_be_whole { vocab.ask_for_key(text, miss.range.clone()) } else { Probe::default() };
                waiting.push(Waiting { number, whole, guess: KeyGuess::default() });
            }
        }
        if takes_whole {
            for miss in waiting.iter_mut() {
                miss.guess = vocab.guess_id(miss.whole);
            }
            waiting.iter().for_each(|miss| vocab.expect_key(miss.guess));
        }

        merger.clear();
        let mut slots = 0;
        for turn in 0..waiting.len() {
            let miss = &misses[waiting[turn].number];
            let bytes = &text[miss.range.clone()];
            if let Some(id) = vocab.confirm(waiting[turn].guess, bytes)
                && bpe.takes_whole(vocab, bytes, id)
            {
                cache.insert(miss.key, bytes, &[id]);
            } else if merger.add(bpe, vocab, text, miss.range.clone()) {
                waiting[slots] = waiting[turn];
                slots += 1;
            }
        }
        if slots > 0 {
            merger.merge(bpe, vocab);
        }
        for (slot, &Waiting { number, .. }) in waiting[..slots].iter().enumerate() {
            ids.clear();
            if merger.append_ids(bpe, vocab, slot, ids) {
                cache.insert(misses[number].key, &text[misses[number].range.clone()], ids);
            }
        }
    }
}
