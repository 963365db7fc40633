//! Learning a BPE, WordPiece or Unigram vocabulary one step at a time, and extending or pruning one.
//!
//! In BPE, the pair with the highest count wins, overlapping occurrences count, and by default a tie goes
//! to the lowest (left id, right id).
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

mod base;
mod choices;
mod counts;
mod error;
mod held_out;
mod pairs;
mod prune;
mod recipe;
mod replay;
mod samples;
mod score;
#[cfg(test)]
mod tests;
mod tokens;
mod trainer;
mod unigram;
mod verdict;
mod word_list;
mod wordpiece;
mod words;

#[doc(hidden)]
pub use choices::{Algorithm, Alphabet, Ties};
pub(crate) use counts::read_counts;
pub use error::TrainError;
#[doc(hidden)]
pub use held_out::HeldOut;
#[doc(hidden)]
pub use prune::{Pruned, Pruner};
pub use recipe::Recipe;
#[doc(hidden)]
pub use samples::{Sample, samples};
#[doc(hidden)]
pub use score::{PairCount, Score};
pub use tokens::Merge;
pub use trainer::Trainer;
#[doc(hidden)]
pub use trainer::{NewToken, Word};
#[doc(hidden)]
pub use unigram::{Candidate, Stage, StageKind, UnigramTrainer};
pub(crate) use words::stable_hash;
