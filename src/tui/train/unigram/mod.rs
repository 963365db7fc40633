//! Unigram's training on the Train screen. Every step is worked out in the background, and kept.

mod run;
mod view;

pub use run::UnigramRun;
pub use view::{STEPS_ZONE, TOKENS_ZONE, WORDS_ZONE, draw};
