//! The merges so far, applied to text that they were not learned from.

use super::{Algorithm, HeldOut, TrainError, Trainer, pairs::Pairs, word_list::WordList, words::WordCounts};
use crate::vocab::TokenId;
use rustc_hash::FxHashMap;

#[doc(hidden)]
impl Trainer {
    /// The tokens of a text. Special tokens are left out.
    pub fn encode(&self, text: &str) -> Result<Vec<TokenId>, TrainError> {
        let words = WordList::of_text(&self.recipe.splitter()?, text)?;
        if self.recipe.algorithm == Algorithm::WordPiece {
            return Ok(words.iter().flat_map(|(word, _)| self.tokens.longest_matches(word)).collect());
        }
        let (pairs, _) = self.replay(&words);
        Ok((0..pairs.word_count()).flat_map(|word| pairs.word(word).1).collect())
    }

    /// The label of the token that two labels would make.
    pub(crate) fn joined(&self, halves: [&[u8]; 2]) -> Vec<u8> {
        self.tokens.joined(halves)
    }

    /// The length of a text in tokens at every step so far, from step 0.
    pub fn curve_on(&self, text: &str) -> Result<Vec<u64>, TrainError> {
        let as_text = self.recipe.clone().counts(false).hold_out(false);
        Ok(self.replay(&WordCounts::of_text(&as_text, text)?.into_list()).1)
    }

    /// The same for the lines that were [held out](super::Recipe::hold_out), if there were any.
    pub fn held_out_curve(&self) -> Option<Vec<u64>> {
        Some(self.replay(&self.held_out()?.0).1)
    }

    /// Those lines.
    pub fn held_out(&self) -> Option<&HeldOut> {
        self.held_out.as_ref()
    }

    fn replay(&self, words: &WordList) -> (Pairs, Vec<u64>) {
        let first_id = self.tokens.next_id() - self.merges().len() as TokenId;
        let mut pairs = Pairs::new(words.iter(), first_id, false, self.tokens.seeder());
        let mut indices: FxHashMap<_, _> = pairs.all().iter().map(|pair| pair.ids).zip(0..).collect();
        let mut curve = vec![pairs.token_count()];
        for ids in self.merges().iter().map(|merge| [merge.left, merge.right]) {
            match indices.remove(&ids) {
                Some(index) => indices.extend(pairs.join(index).map(|new| (pairs.all()[new as usize].ids, new))),
                None => _ = pairs.skip_id(ids),
            }
            curve.push(pairs.token_count());
        }
        (pairs, curve)
    }
}
