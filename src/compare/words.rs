//! The words that cost the most tokens, approximately, in bounded memory.

use crate::pipeline::Encoding;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Past twice this many words, the cheaper half is forgotten.
const KEPT_WORDS: usize = 4096;
/// A longer run without whitespace is a sentence or a blob, not a word.
const MAX_WORD_LEN: usize = 64;

/// A word that takes more than one token.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct CostlyWord {
    /// The word, without the punctuation around it.
    pub word: String,
    /// How often it was seen taking more than one token.
    pub count: usize,
    /// The tokens that it took in all.
    pub tokens: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct WordCosts(FxHashMap<Box<str>, (usize, usize)>);

impl WordCosts {
    pub fn of(text: &str, encoding: &Encoding) -> Self {
        let mut costs = WordCosts::default();
        let mut spans = &encoding.spans[..];
        for word in text.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation())) {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            spans = &spans[spans.iter().take_while(|span| span.end <= start).count()..];
            let tokens = spans.iter().take_while(|span| span.start < start + word.len()).count();
            if tokens > 1 && word.len() <= MAX_WORD_LEN {
                costs.add(word.into(), (1, tokens));
            }
        }
        costs
    }

    fn add(&mut self, word: Box<str>, (count, tokens): (usize, usize)) {
        let entry = self.0.entry(word).or_default();
        *entry = (entry.0 + count, entry.1 + tokens);
    }

    pub fn absorb(&mut self, other: WordCosts) {
        for (word, cost) in other.0 {
            self.add(word, cost);
        }
        if self.0.len() > 2 * KEPT_WORDS {
            self.0 = self
                .costliest(KEPT_WORDS)
                .into_iter()
                .map(|kept| (kept.word.into(), (kept.count, kept.tokens)))
                .collect();
        }
    }

    /// By the tokens that would be saved if each took one.
    pub fn costliest(&self, count: usize) -> Vec<CostlyWord> {
        let mut words: Vec<_> = self.0.iter().collect();
        words.sort_unstable_by_key(|&(word, &(count, tokens))| (Reverse(tokens - count), word));
        words
            .into_iter()
            .take(count)
            .map(|(word, &(count, tokens))| CostlyWord { word: word.to_string(), count, tokens })
            .collect()
    }
}
