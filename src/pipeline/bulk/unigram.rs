//! Unigram over a long piece, a word at a time.
//!
//! A path's score is a running sum over the whole piece, and how it rounds can decide a near tie.
//! So the sum is carried along, and only words whose best path wins clearly are cached.

use super::{
    IdSink, Memory, Outcome,
    key::{Key, Stage},
};
use crate::{
    model::{Seams, Unigram},
    text::Places,
};

impl IdSink<'_> {
    pub(super) fn best_path_by_words(&mut self, unigram: &Unigram, seams: &Seams, piece: &[u8]) -> Outcome {
        let (vocab, Memory { cache, tokens: pending, .. }) = (self.tokenizer.model.vocab(), &mut *self.memory);
        let (mut start, mut sum) = (0, 0.0);
        pending.clear();
        for end in seams.within(piece, 0..piece.len()).flat_map(Places::iter).chain([piece.len()]) {
            let word = std::mem::replace(&mut start, end)..end;
            let (key, bytes) = (Key::of(piece, word.clone(), Stage::FRAGMENT), &piece[word.clone()]);
            let (first, stands_alone) = (self.ids.len(), pending.is_empty() && unigram.rounds_finely(sum, word.len()));
            if stands_alone && cache.append(key, bytes, self.ids) {
                sum = unigram.sum_after(vocab, sum, &self.ids[first..]);
                continue;
            }
            let is_clear;
            (sum, is_clear) = unigram.extend_path(vocab, piece, word, sum, pending);
            // A run of unknown text may go on in the next word.
            if end < piece.len() && pending.last().is_some_and(|last| unigram.is_unknown(last)) {
                continue;
            }
            let is_reusable = stands_alone && is_clear && !pending.iter().any(|token| unigram.is_unknown(token));
            unigram.settle(vocab, piece, pending)?;
            self.ids.extend(pending.drain(..).map(|token| token.id));
            if is_reusable {
                cache.insert(key, bytes, &self.ids[first..]);
            }
        }
        Ok(())
    }
}
