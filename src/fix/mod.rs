//! Edits to a model's files, as data: they are shown as a diff, and then written whole or not at all.

mod added;
mod class;
mod diff;
mod draft;
mod error;
mod folder;
mod json;
mod remedy;
mod renumber;
mod repair;
mod roles;
mod rows;
mod templates;
mod write;

pub use diff::{DiffLine, FileDiff};
pub use draft::Draft;
pub use error::FixError;
pub use folder::{ID_MAP, NewIds, check_resizable, model_folder};
pub use repair::{Fixed, Left, Repair, Scope, repair};
pub use write::check_destination;
