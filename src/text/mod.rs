//! Text as people save it and as a terminal should show it.

mod alignment;
mod class;
mod encoding;
mod file;
mod ids;
mod lines;
mod number;
mod places;
mod unicode;
mod visible;

pub(crate) use alignment::{Alignment, Origin};
pub(crate) use class::Class;
pub use encoding::{Charset, ReadOptions, TextError, TextReader, decode_text};
pub use file::{AtomicFile, Overwrite};
pub use ids::{IdListError, parse_ids};
pub use lines::{Lines, MAX_LINE_LEN};
pub use number::{counted, grouped};
pub(crate) use places::{places_where, set_bits};
pub use unicode::{ceil_char, floor_char};
pub(crate) use unicode::{char_ranges, class_of, starts_char};
pub use visible::{Glyph, GlyphKind, glyphs, printable, visible, visible_within};
