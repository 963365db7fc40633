//! A walk as a picture, a table or a page, for slides, handouts and course sites. The text stays text in all.

mod forest;
mod markdown;
mod page;
mod svg;

pub use markdown::markdown;
pub use page::page;
pub use svg::{MAX_DRAWN_LEN, TooLongToDraw, svg};
