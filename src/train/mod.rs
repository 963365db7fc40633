//! Learning a BPE vocabulary one merge at a time.
//!
//! The pair with the highest count wins, overlapping occurrences count, and a tie goes to the
//! lowest (left id, right id).
//!
//! ```
//! use mergewalk::train::Recipe;
//!
//! let mut trainer = Recipe::default().pattern("none")?.start("aaabdaaabac")?;
//! let first = trainer.merge().expect("there are pairs");
//! assert_eq!((trainer.label(first.id), first.count), (&b"aa"[..], 4));
//!
//! trainer.seek(trainer.merges_for(259)?);
//! assert_eq!(trainer.tokenizer()?.encode("aaabdaaabac")?, [258, 100, 258, 97, 99]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod pairs;
mod recipe;
mod samples;
#[cfg(test)]
mod tests;
mod tokens;
mod trainer;
mod verdict;
mod words;

pub use recipe::{Alphabet, Recipe, TrainError};
pub use samples::{Sample, samples};
pub use trainer::{Merge, PairCount, Trainer, Word};
pub(crate) use verdict::times;

// The paths that these were released under.
pub use crate::teach::{Choice, lesson, predict_training, predict_walk, slides};
