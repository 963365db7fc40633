//! A walk as a picture, a table, a page or slides, and training as slides. The text stays text in all.

mod deck;
mod forest;
mod markdown;
mod page;
mod svg;

pub use deck::{MAX_PROJECTED_LEN, MAX_TRAINING_SLIDES, TooLongToProject, training_deck, walk_deck};
pub use markdown::markdown;
pub use page::page;
pub use svg::{MAX_DRAWN_LEN, TooLongToDraw, svg};
