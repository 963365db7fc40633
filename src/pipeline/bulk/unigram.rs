//! Unigram over a long piece, a word at a time.
//!
//! A path's score is a running sum over the whole piece, and how it rounds can decide a near tie.
//! So the sum is carried along, and only words whose best path wins clearly are cached.

use super::{
    IdSink, Memory, Outcome,
    key::{Key, Stage},
};
use crate::{
    model::{CutPoints, EncodeError, Unigram},
    text::Places,
};
use std::{mem::replace, ops::Range};

impl IdSink<'_> {
    pub(super) fn best_path_by_words(&mut self, unigram: &Unigram, cut_points: &CutPoints, piece: &[u8]) -> Outcome {
        let mut start = 0;
        let mut sum = 0.0;
        self.memory.tokens.clear();
        for ends in cut_points.within(piece, 0..piece.len()).chain([Places::only(piece.len())]) {
            let sets = self.memory.cache.sets();
            let mut ahead = start;
            for end in ends.iter() {
                sets.prefetch(Key::packed(piece, replace(&mut ahead, end)..end, Stage::FRAGMENT).hash());
            }
            for end in ends.iter() {
                sum = self.extend_by_word(unigram, piece, replace(&mut start, end)..end, sum)?;
            }
        }
        Ok(())
    }

    /// Gives the sum after `word`.
    #[inline(always)]
    fn extend_by_word(
        &mut self,
        unigram: &Unigram,
        piece: &[u8],
        word: Range<usize>,
        sum: f64,
    ) -> Result<f64, EncodeError> {
        let vocab = self.tokenizer.model.vocab();
        let Memory { cache, tokens: pending, .. } = &mut *self.memory;
        let key = Key::of(piece, word.clone(), Stage::FRAGMENT);
        let bytes = &piece[word.clone()];
        let first = self.ids.len();
        let stands_alone = pending.is_empty() && unigram.rounds_finely(sum, word.len());
        if stands_alone && cache.append(key, bytes, self.ids) {
            return Ok(unigram.sum_after(vocab, sum, &self.ids[first..]));
        }
        let (sum, is_clear) = unigram.extend_path(vocab, piece, word.clone(), sum, pending);
        // A run of unknown text may go on in the next word.
        if word.end < piece.len() && pending.last().is_some_and(|last| unigram.is_unknown(last)) {
            return Ok(sum);
        }
        let is_reusable = stands_alone && is_clear && !pending.iter().any(|token| unigram.is_unknown(token));
        unigram.settle(vocab, piece, pending)?;
        self.ids.extend(pending.drain(..).map(|token| token.id));
        if is_reusable {
            cache.insert(key, bytes, &self.ids[first..]);
        }
        Ok(sum)
    }
}
