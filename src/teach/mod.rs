//! The means to teach how BPE works: lessons, questions on the next merge, worksheets and slides.

mod exercise;
pub mod lesson;
mod predict;
pub mod slides;

pub use exercise::{Exercise, ExerciseError};
pub use predict::{Choice, predict_training, predict_walk};
