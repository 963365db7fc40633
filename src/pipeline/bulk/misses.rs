//! Puts the pieces that a batch missed into the cache, all together, which is faster than in turn.

use super::{batch::Miss, cache::Cache, key::Stage};
use crate::{
    model::{BatchedMerger, Model},
    vocab::TokenId,
};

const RECENT_LEN: usize = 512;

#[derive(Debug, Default)]
pub struct MissEncoder {
    /// Numbers of misses.
    waiting: Vec<usize>,
    merger: BatchedMerger,
    ids: Vec<TokenId>,
}

impl MissEncoder {
    /// Whatever it leaves out, such as long pieces and those that fail, is still a miss afterwards.
    #[inline(never)]
    pub fn admit(&mut self, model: &Model, cache: &mut Cache, text: &[u8], misses: &[Miss]) {
        let (Some(bpe), true) = (model.as_bpe(), cache.is_on()) else { return };
        let (vocab, MissEncoder { waiting, merger, ids }) = (model.vocab(), self);
        let with_bytes = |number: usize| (&misses[number], &text[misses[number].range.clone()]);

        waiting.clear();
        // A new word often comes several times in its first batch. One that slips through is merged twice.
        let mut recent = [u16::MAX; RECENT_LEN];
        for (number, (miss, bytes)) in (0..misses.len()).map(with_bytes).enumerate() {
            let earlier = std::mem::replace(&mut recent[miss.key.hash() % RECENT_LEN], number as u16);
            let is_repeat = misses.get(usize::from(earlier)).is_some_and(|earlier| earlier.key == miss.key);
            if miss.stage != Stage::RAW_WORD && !is_repeat && cache.find(miss.key, bytes).is_none() {
                waiting.push(number);
                if miss.stage == Stage::PIECE {
                    bpe.expect_whole_piece(vocab, bytes);
                }
            }
        }

        merger.clear();
        waiting.retain(|&number| {
            let (miss, bytes) = with_bytes(number);
            let whole = (miss.stage == Stage::PIECE).then(|| bpe.whole_piece_id(vocab, bytes)).flatten();
            whole.inspect(|&id| cache.insert(miss.key, bytes, &[id])).is_none() && merger.add(bpe, vocab, bytes)
        });
        merger.merge(bpe, vocab);
        for (lane, &number) in waiting.iter().enumerate() {
            let Some(merged) = merger.ids(bpe, vocab, lane) else { continue };
            let (miss, bytes) = with_bytes(number);
            ids.clear();
            ids.extend(merged);
            cache.insert(miss.key, bytes, ids);
        }
    }
}
