//! Learning a BPE vocabulary one merge at a time, and the means to teach how that works.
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

pub mod lesson;
mod pairs;
mod predict;
mod recipe;
mod samples;
pub mod slides;
#[cfg(test)]
mod tests;
mod tokens;
mod trainer;
mod verdict;
mod words;

pub use predict::{Choice, predict_training, predict_walk};
pub use recipe::{Alphabet, Recipe, TrainError};
pub use samples::{Sample, samples};
pub use trainer::{Merge, PairCount, Trainer, Word};
