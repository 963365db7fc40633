//! Utilities for reading text files and for showing text safely in a terminal.

#[doc(hidden)]
pub use visible::is_right_to_left;
mod alignment;
mod awkward;
mod class;
mod encoding;
mod file;
mod ids;
mod json;
mod lines;
mod names;
mod number;
mod offsets;
mod pack;
mod places;
mod sentence;
mod serialize;
mod signature;
mod simd;
mod spans;
mod unicode;
mod unpack;
mod visible;

pub(crate) use alignment::{Alignment, Origin};
pub(crate) use awkward::AWKWARD;
pub(crate) use class::Class;
#[doc(hidden)]
pub use encoding::{Charset, HOLDS_NUL, ReadOptions, TextError, TextReader};
pub(crate) use encoding::{decode_text, starts_with_bom};
#[doc(hidden)]
pub use file::{AtomicFile, Overwrite};
#[doc(hidden)]
pub use ids::{BatchError, ID_FIELDS, is_id_line};
pub use ids::{IdList, IdListError, parse_ids};
pub(crate) use json::{check_value_count, with_nan_as_zero, without_nan};
#[doc(hidden)]
pub use lines::Lines;
#[doc(hidden)]
pub use lines::MAX_LINE_LEN;
pub(crate) use lines::{Excerpt, is_padding};
#[doc(hidden)]
pub use names::{short_name, short_names};
#[doc(hidden)]
pub use number::{counted, grouped, percent, signed_percent};
#[doc(hidden)]
pub use offsets::CharOffsets;
#[doc(hidden)]
pub use pack::Packed;
pub(crate) use places::{Places, lowest_bits, set_bits};
pub use sentence::Sentence;
#[doc(hidden)]
pub use sentence::list;
pub(crate) use sentence::quote;
pub(crate) use serialize::{as_text, serialize_by_name};
pub(crate) use signature::ContainerKind;
pub(crate) use simd::{BLOCK_LEN, ByteRange, accelerated, bytes_in, is_in, prefetch};
#[doc(hidden)]
pub use spans::as_pairs;
pub(crate) use unicode::{LEAD_BYTES, char_ranges, class_of, han_starts, starts_char, starts_with_han};
#[doc(hidden)]
pub use unicode::{ceil_char, floor_char};
pub(crate) use unpack::peek;
#[doc(hidden)]
pub use visible::{Glyph, GlyphKind, glyphs, printable, text_or_visible, visible, visible_within};
