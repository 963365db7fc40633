//! What the first bytes of a file say about it, when it is not plain UTF-8.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Enough for every test here.
pub(crate) const SIGNATURE_LEN: usize = 8;

/// What a packed file is and how to get at its text, if `start` is that of one.
pub(crate) fn packing_of(start: &[u8]) -> Option<&'static str> {
    match start {
        [0x1F, 0x8B, ..]
        | [0x28, 0xB5, 0x2F, 0xFD, ..]
        | [0xFD, b'7', b'z', b'X', b'Z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..]
        | [b'P', b'K', 3, 4, ..] => Some("it is compressed; unpack it first"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some("it is Parquet; save it as JSON Lines first"),
        _ => None,
    }
}

/// UTF-16 without a byte order mark, by the zero beside each of its first characters.
pub(crate) fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let units: &[[u8; 2]] = start.get(..SIGNATURE_LEN)?.as_chunks().0;
    let has_zero_at = |at: usize| units.iter().all(|unit| unit[at] == 0 && unit[1 - at] != 0);
    [UTF_16BE, UTF_16LE].into_iter().enumerate().find(|&(at, _)| has_zero_at(at)).map(|(_, encoding)| encoding)
}
