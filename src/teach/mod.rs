//! The means to teach how tokenizers work: lessons, questions on the next merge, worksheets, slides and grading.

mod exercise;
#[doc(hidden)]
pub mod grade;
pub mod lesson;
mod predict;
#[doc(hidden)]
pub mod slides;

#[doc(hidden)]
pub use exercise::{Exercise, ExerciseError, Sheet};
#[doc(hidden)]
pub use predict::{Choice, predict_training, predict_walk};
