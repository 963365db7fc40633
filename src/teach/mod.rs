//! The means to teach how BPE works: lessons, questions on the next merge, worksheets and slides.

mod exercise;
pub mod lesson;
mod predict;
#[doc(hidden)]
pub mod slides;

#[doc(hidden)]
pub use exercise::{Exercise, ExerciseError};
#[doc(hidden)]
pub use predict::{Choice, predict_training, predict_walk};
