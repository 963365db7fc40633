//! What texts cost under several tokenizers, and where two tokenizers disagree.

mod lengths;
mod tally;
mod words;

pub use lengths::Lengths;
pub use tally::{Detail, FileTally, Notice, Survey, Tally, survey};
pub use words::CostlyWord;
