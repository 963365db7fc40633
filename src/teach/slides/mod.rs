//! A walk as a picture or a table, for slides and handouts. The text stays text in both.

mod forest;
mod markdown;
mod svg;

pub use markdown::markdown;
pub use svg::{MAX_DRAWN_LEN, TooLongToDraw, svg};
