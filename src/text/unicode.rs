//! Character classes by Unicode 16, from a table made at build time.

use super::{
    ByteRange,
    class::{BLOCK_LEN, Class},
    simd,
};

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/unicode.index"));
static BLOCKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/unicode.blocks"));

/// The bytes that start a character beyond ASCII, in UTF-8.
pub(crate) const LEAD_BYTES: ByteRange = (0xC0, 0xFF);

#[inline]
pub(crate) fn class_of(c: char) -> Class {
    let code = c as usize;
    let block = if c.is_ascii() { 0 } else { usize::from(INDEX[code / BLOCK_LEN]) };
    Class(BLOCKS[block * BLOCK_LEN + code % BLOCK_LEN])
}

/// Whether UTF-8 starts with one of the common Chinese characters, U+4E00 to U+9FFF. Patterns and
/// normal forms treat them all alike, so they need not be decoded.
#[inline(always)]
pub(crate) fn starts_with_han(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|&two| (0xE4B8..=0xE9BF).contains(&u16::from_be_bytes(two)))
}

/// A bit for each place in `block` that [starts with](starts_with_han) such a character.
#[inline(always)]
pub(crate) fn han_starts(block: &[u8; simd::BLOCK_LEN]) -> u64 {
    let [shared_leads, seconds, own_leads] = simd::bytes_in(block, &[(0xE4, 0xE4), (0xB8, 0xBF), (0xE5, 0xE9)]);
    shared_leads & seconds >> 1 | own_leads
}

/// Whether `byte` is the first of a character in UTF-8.
#[inline]
pub(crate) fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// The byte ranges of the characters of `bytes`, which need not be valid UTF-8.
pub(crate) fn char_ranges(bytes: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let tail = bytes.get(start + 1..)?;
        end += 1 + tail.iter().take(3).take_while(|&&byte| !starts_char(byte)).count();
        Some(start..end)
    })
}

/// The nearest character boundary of `text` at or before `at`.
pub fn floor_char(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rev().find(|&i| text.is_char_boundary(i)).unwrap_or(0)
}

/// The nearest character boundary of `text` at or after `at`.
pub fn ceil_char(text: &str, at: usize) -> usize {
    (at..text.len()).find(|&i| text.is_char_boundary(i)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_those_of_unicode_16() {
        let garay_16 = '\u{10D50}';
        let sidetic_17 = '\u{10940}';
        assert!(class_of(garay_16).has(Class::LETTER));
        assert!(!class_of(garay_16).has(Class::IN_UNICODE_15));
        assert_eq!(class_of(sidetic_17), Class::NONE);
    }

    #[test]
    fn the_common_chinese_characters_are_of_one_class() {
        let han: Vec<char> =
            ('\0'..=char::MAX).filter(|c| starts_with_han(c.encode_utf8(&mut [0; 4]).as_bytes())).collect();
        assert!(han.iter().copied().eq('\u{4E00}'..='\u{9FFF}'));
        assert!(han.iter().all(|&c| class_of(c).or(Class::IN_UNICODE_9) == class_of('中')));
    }

    #[test]
    fn char_ranges_cover_broken_text() {
        let ranges: Vec<_> = char_ranges(b"a\xC3\xA9\xE4\xB8").collect();
        assert_eq!(ranges, [0..1, 1..3, 3..5]);
    }
}
