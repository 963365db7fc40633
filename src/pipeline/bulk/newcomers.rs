//! Puts the pieces that a batch missed into the cache, all together, which is faster than in turn.

use super::{
    batch::Miss,
    cache::Cache,
    key::{Key, Stage},
};
use crate::{
    model::{Abreast, Model},
    vocab::TokenId,
};
use rustc_hash::FxHashSet;

#[derive(Debug, Default)]
pub struct Newcomers {
    /// Numbers of misses.
    waiting: Vec<usize>,
    /// A new word often comes several times in its first batch.
    seen: FxHashSet<Key>,
    abreast: Abreast,
    ids: Vec<TokenId>,
}

impl Newcomers {
    /// Whatever it leaves out, such as long pieces and those that fail, is still a miss afterwards.
    #[inline(never)]
    pub fn admit(&mut self, model: &Model, cache: &mut Cache, text: &[u8], misses: &[Miss]) {
        let (Some(bpe), true) = (model.as_bpe(), cache.is_on()) else { return };
        let (vocab, Newcomers { waiting, seen, abreast, ids }) = (model.vocab(), self);
        let with_bytes = |number: usize| (&misses[number], &text[misses[number].range.clone()]);

        waiting.clear();
        seen.clear();
        for (number, (miss, bytes)) in (0..misses.len()).map(with_bytes).enumerate() {
            if miss.stage != Stage::RAW_WORD && cache.find(miss.key, bytes).is_none() && seen.insert(miss.key) {
                waiting.push(number);
                if miss.stage == Stage::PIECE {
                    bpe.expect_whole_piece(vocab, bytes);
                }
            }
        }

        abreast.clear();
        waiting.retain(|&number| {
            let (miss, bytes) = with_bytes(number);
            let whole = (miss.stage == Stage::PIECE).then(|| bpe.whole_piece_id(vocab, bytes)).flatten();
            whole.inspect(|&id| cache.insert(miss.key, bytes, &[id])).is_none() && abreast.add(bpe, vocab, bytes)
        });
        abreast.merge(bpe, vocab);
        for (lane, &number) in waiting.iter().enumerate() {
            let Some(merged) = abreast.ids(bpe, vocab, lane) else { continue };
            let (miss, bytes) = with_bytes(number);
            ids.clear();
            ids.extend(merged);
            cache.insert(miss.key, bytes, ids);
        }
    }
}
