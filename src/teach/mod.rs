//! The means to teach how BPE works: lessons, questions on the next merge, and slides.

pub mod lesson;
mod predict;
pub mod slides;

pub use predict::{Choice, predict_training, predict_walk};
