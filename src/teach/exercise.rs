//! A worksheet on training and encoding, made of a few words of any corpus.

use crate::{
    text::grouped,
    train::{Alphabet, Recipe, Sample, Ties, TrainError, Trainer, read_counts, stable_hash},
};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, ops::RangeInclusive};
use unicode_segmentation::UnicodeSegmentation;

const WORDS: usize = 5;
const MERGES: usize = 5;
const WORD_LENGTHS: RangeInclusive<usize> = 3..=7;
/// A longer run of letters is from a script without spaces, and is cut into fours.
const LONGEST_WORD: usize = 9;
/// The words are drawn from this many of the commonest.
const POOL: usize = 300;

/// Why there is no worksheet.
#[derive(Debug, thiserror::Error)]
pub enum ExerciseError {
    /// The corpus has too little to choose from.
    #[error("a worksheet needs three different words of three to seven letters, and the corpus has {0}")]
    TooFewWords(usize),
    /// The words could not be trained on.
    #[error(transparent)]
    Train(#[from] TrainError),
}

/// Two Markdown documents. The same corpus and seed always give the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exercise {
    /// What the class gets.
    pub worksheet: String,
    /// What the teacher keeps.
    pub answers: String,
}

/// Words that share pairs, so that the counts have something to add up. They hold only letters.
fn choose_words(texts: &[(&str, u64)], seed: u64) -> Vec<(String, u64)> {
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

fn spelled(trainer: &Trainer, ids: impl IntoIterator<Item = u32>) -> String {
    Vec::from_iter(ids.into_iter().map(|id| format!("`{}`", crate::text::visible(trainer.label(id))))).join(" ")
}

impl Exercise {
    /// Picks words from `text` by `seed`.
    pub fn new(text: &str, seed: u64) -> Result<Exercise, ExerciseError> {
        Exercise::of_chosen(choose_words(&[(text, 1)], seed), seed)
    }

    /// The same from lines of a word and its count.
    pub fn of_counts(list: &str, seed: u64) -> Result<Exercise, ExerciseError> {
        let mut entries = read_counts(list, 0).collect::<Result<Vec<_>, _>>()?;
        entries.retain(|&(_, count)| count > 0);
        Exercise::of_chosen(choose_words(&entries, seed), seed)
    }

    fn of_chosen(mut words: Vec<(String, u64)>, seed: u64) -> Result<Exercise, ExerciseError> {
        let found = words.len();
        let (unseen, _) = words.pop().filter(|_| found >= 3).ok_or(ExerciseError::TooFewWords(found))?;
        Exercise::of_words(&words, "_", &unseen, seed)
    }

    /// The same from a built-in corpus. That of a textbook keeps its words, counts and end symbol.
    pub fn of_sample(sample: &Sample, seed: u64) -> Result<Exercise, ExerciseError> {
        let Some(end) = sample.textbook_end else { return Exercise::new(sample.text, seed) };
        let words = Vec::from_iter(read_counts(sample.text, 0).flatten().map(|(word, count)| (word.to_owned(), count)));
        Exercise::of_words(&words, end, sample.test_sentence, seed)
    }

    fn of_words(words: &[(String, u64)], end: &str, unseen: &str, seed: u64) -> Result<Exercise, ExerciseError> {
        let list = String::from_iter(words.iter().map(|(word, count)| format!("{word} {count}\n")));
        let recipe =
            Recipe::default().pattern("whitespace")?.counts(true).alphabet(Alphabet::Seen).ties(Ties::FirstSeen);
        let mut trainer = recipe.end_of_word(end).start(&list)?;
        let before = trainer.token_count() as usize;
        let start = Vec::from_iter(trainer.words().map(|word| spelled(&trainer, word.ids)));
        let mut steps = String::new();
        for number in 1..=MERGES {
            let (verdict, Some(merge)) = (trainer.verdict(), trainer.merge()) else { break };
            steps += &format!(
                "| {number} | {} | {} | {verdict:#} |\n",
                spelled(&trainer, [merge.left, merge.right]),
                merge.count
            );
        }
        let merges = trainer.merges().len();
        let table = String::from_iter(
            words.iter().zip(start).map(|((word, count), start)| format!("| {word} | {count} | {start} |\n")),
        );
        let blanks = String::from_iter((1..=merges).map(|number| format!("| {number} | | |\n")));
        let mark = if end.is_empty() { String::new() } else { format!(" and `{end}`, which marks its end") };
        let worksheet = format!(
            "# Byte pair encoding, sheet {seed}\n\n\
            A corpus has these words. Each starts as its characters{mark}.\n\n\
            | word | count | tokens |\n|---|--:|---|\n{table}\n\
            1. How many tokens has the corpus at the start?\n\
            2. Learn {merges} merges. Each time, the pair of neighbours with the highest count becomes one token.\n   \
            Of equal pairs, take the one that you meet first, reading the words in their order.\n\
            3. Write the words in their tokens after those merges. How many tokens has the corpus now?\n\
            4. Apply the merges in their order to `{unseen}`. Write `[UNK]` for a character that the corpus lacks.\n\n\
            | merge | pair | count |\n|--:|---|--:|\n{blanks}"
        );
        let after = Vec::from_iter(trainer.words().map(|word| spelled(&trainer, word.ids))).join("; ");
        let answers = format!(
            "# Answers to sheet {seed}\n\n1. {} tokens.\n2. See the table.\n3. {after}: {} tokens.\n4. {}\n\n\
            | merge | pair | count | why |\n|--:|---|--:|---|\n{steps}",
            grouped(before),
            grouped(trainer.token_count() as usize),
            spelled(&trainer, trainer.encode(unseen)?),
        );
        Ok(Exercise { worksheet, answers })
    }
}
