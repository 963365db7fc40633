//! Picks the few words of a corpus that a worksheet is about.

use crate::train::stable_hash;
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, ops::RangeInclusive};
use unicode_segmentation::UnicodeSegmentation;

const WORDS: usize = 5;
const WORD_LENGTHS: RangeInclusive<usize> = 3..=7;
/// A longer run of letters is from a script without spaces, and is cut into fours.
const LONGEST_WORD: usize = 9;
/// The words are drawn from this many of the commonest.
const POOL: usize = 300;

/// Words that share pairs, so that the counts have something to add up. They hold only letters.
pub(super) fn choose_words(texts: &[(&str, u64)], seed: u64) -> Vec<(String, u64)> {
    let mut counts = FxHashMap::<String, u64>::default();
    let is_letter = |letter: &&str| letter.starts_with(char::is_alphabetic);
    let is_gap = |c: char| c.is_whitespace() || c.is_ascii_punctuation();
    for (run, times) in texts.iter().flat_map(|&(text, times)| text.split(is_gap).map(move |run| (run, times))) {
        for letters in Vec::from_iter(run.graphemes(true)).split(|letter| !is_letter(letter)) {
            let is_unspaced = letters.len() > LONGEST_WORD && !letters[0].is_ascii();
            for word in letters
                .chunks(if is_unspaced { 4 } else { usize::MAX })
                .filter(|word| WORD_LENGTHS.contains(&word.len()))
            {
                *counts.entry(word.concat().to_lowercase()).or_default() += times;
            }
        }
    }
    let mut pool = Vec::from_iter(counts);
    pool.sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    pool.truncate(POOL);
    pool.sort_by_key(|(word, _)| stable_hash(seed, word.as_bytes()));
    let pairs = |word: &str| Vec::from_iter(word.chars().zip(word.chars().skip(1)));
    let mut chosen: Vec<(String, u64)> = Vec::new();
    while chosen.len() <= WORDS && !pool.is_empty() {
        let known = Vec::from_iter(chosen.iter().flat_map(|(word, _)| pairs(word)));
        let shared =
            |place: &usize| Reverse(pairs(&pool[*place].0).iter().filter(|pair| known.contains(pair)).count().min(2));
        chosen.push(pool.remove((0..pool.len()).min_by_key(shared).unwrap_or(0)));
    }
    // Counts are scaled to one digit, for sums that can be done in the head.
    let most = chosen.iter().map(|(_, count)| *count).max().unwrap_or(0).max(9);
    chosen.into_iter().map(|(word, count)| (word, (9 * count).div_ceil(most))).collect()
}
