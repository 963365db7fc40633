//! The seed vocabulary: every character of the corpus, and its frequent substrings.
//!
//! A substring can only be frequent if its start is, so they are counted one length at a time, as a trie.

use crate::train::{Recipe, word_list::WordList};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, collections::BTreeMap};

/// The index of a substring.
pub(super) type Seed = u32;

/// SentencePiece has the same two limits.
const MAX_SEED_CHARS: u8 = 16;
const MAX_SEEDS: usize = 1_000_000;
const EMPTY: Seed = Seed::MAX;

#[derive(Clone, Copy, Debug)]
struct Substring {
    /// All of it but its last character.
    start: Seed,
    last: char,
    len: u8,
    count: u64,
    is_part_of_word: bool,
}

/// The characters come first, in code point order.
#[derive(Clone, Debug, Default)]
pub(super) struct Seeds {
    all: Vec<Substring>,
    longer: FxHashMap<(Seed, char), Seed>,
    pub character_count: usize,
}

/// One place where a frequent substring stands.
struct Occurrence<'w> {
    seed: Seed,
    /// The rest of its word.
    rest: &'w str,
    starts_word: bool,
    count: u64,
}

impl Seeds {
    pub fn of(recipe: &Recipe, words: &WordList) -> Seeds {
        let mut occurrences = Vec::new();
        for (word, count) in words.texts() {
            occurrences.extend(word.char_indices().map(|(at, _)| Occurrence {
                seed: EMPTY,
                rest: &word[at..],
                starts_word: at == 0,
                count,
            }));
        }
        let mut seeds = Seeds::default();
        for len in 1..=MAX_SEED_CHARS {
            seeds.extend_by_one(&mut occurrences, len, if len == 1 { 1 } else { recipe.min_count.max(2) });
        }
        seeds.character_count = seeds.all.partition_point(|substring| substring.len == 1);
        seeds
    }

    /// Adds the substrings of `len` characters that occur `least` times, and moves `occurrences` on to them.
    fn extend_by_one(&mut self, occurrences: &mut Vec<Occurrence<'_>>, len: u8, least: u64) {
        let mut counts = FxHashMap::<(Seed, char), (u64, bool)>::default();
        for occurrence in occurrences.iter() {
            let Some(next) = occurrence.rest.chars().next() else { continue };
            let (count, is_part) = counts.entry((occurrence.seed, next)).or_default();
            *count += occurrence.count;
            *is_part |= !occurrence.starts_word || occurrence.rest.len() > next.len_utf8();
        }
        for ((start, last), (count, is_part_of_word)) in
            BTreeMap::from_iter(counts.into_iter().filter(|(_, (count, _))| *count >= least))
        {
            self.longer.insert((start, last), self.all.len() as Seed);
            self.all.push(Substring { start, last, len, count, is_part_of_word });
        }
        occurrences.retain_mut(|occurrence| {
            let mut rest = occurrence.rest.chars();
            let longer = rest.next().and_then(|next| self.longer.get(&(occurrence.seed, next)));
            occurrence.rest = rest.as_str();
            longer.inspect(|&&seed| occurrence.seed = seed).is_some()
        });
    }

    /// The seeds that training starts from, in order, with their counts.
    pub fn chosen(&self, recipe: &Recipe) -> Vec<(Seed, u64)> {
        let is_reserved = |seed| {
            let label = self.label(seed);
            recipe.algorithm.unknown_token() == Some(&label)
                || crate::vocab::notation::fallback_byte(label.as_bytes()).is_some()
        };
        let is_usable = |&(seed, substring): &(Seed, &Substring)| {
            substring.len == 1
                || ((substring.is_part_of_word || !recipe.seeds_only_parts)
                    && !(substring.last == '>' && is_reserved(seed)))
        };
        let mut chosen = Vec::from_iter((0..).zip(&self.all).filter(is_usable));
        if chosen.len() > MAX_SEEDS.max(self.character_count) {
            chosen[self.character_count..]
                .sort_by_key(|(_, substring)| Reverse(substring.count.saturating_mul(substring.len.into())));
            chosen.truncate(MAX_SEEDS.max(self.character_count));
            chosen.sort_unstable_by_key(|&(seed, _)| seed);
        }
        chosen.into_iter().map(|(seed, substring)| (seed, substring.count)).collect()
    }

    pub fn label(&self, seed: Seed) -> String {
        let backwards =
            std::iter::successors(self.all.get(seed as usize), |substring| self.all.get(substring.start as usize));
        Vec::from_iter(backwards.map(|substring| substring.last)).into_iter().rev().collect()
    }

    /// The seeds that `text` starts with, one for each length from 1 on.
    pub fn starting(&self, text: &[char]) -> impl Iterator<Item = Seed> {
        text.iter().scan(EMPTY, |seed, &next| {
            *seed = *self.longer.get(&(*seed, next))?;
            Some(*seed)
        })
    }
}
