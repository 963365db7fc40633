//! The tensors of a model that have a row for each token: reading them, resizing them, and judging their training.

mod error;
mod file;
mod names;
mod resize;
mod set;
mod size;
mod table;
mod undertrained;

pub use error::WeightsError;
pub(crate) use resize::{NewRows, Resized, RowSource};
pub(crate) use set::Weights;
pub use set::has_weights;
pub(crate) use size::{Embedding, embedding_of};
pub use undertrained::Undertraining;
