//! Splits 64 bytes at a time, with one bit for each byte and no branch for each word.
//!
//! A block starts where a piece does, and the patterns never look back, so it needs no context.
//! Boundaries that depend on what follows the block are left for the next one.

use super::scanner::{Cursor, Ends, Scanner, Words};
use crate::text::{BLOCK_LEN, ByteRange, Class, LEAD_BYTES, Places, bytes_in, han_starts, lowest_bits, set_bits};

const CLASSES: [ByteRange; 10] = [
    (b'a', b'z'),
    (b'A', b'Z'),
    (b'0', b'9'),
    (b' ', b' '),
    (b'\t', b'\r'),
    (b'\n', b'\n'),
    (b'\r', b'\r'),
    (b'\'', b'\''),
    (b'/', b'/'),
    (0x80, 0xFF),
];

/// The bytes that follow one of `set`.
fn after(set: u64) -> u64 {
    set << 1
}

/// The bytes that precede one of `set`.
fn before(set: u64) -> u64 {
    set >> 1
}

fn run_starts(set: u64) -> u64 {
    set & !after(set)
}

/// `seeds`, each grown to the end of its run in `set`. The carry of an addition does the growing.
fn grown(seeds: u64, set: u64) -> u64 {
    (set.wrapping_add(seeds) ^ set | seeds) & set
}

/// The letters of a block. Each byte of a character has the bit of that character.
struct Letters {
    all: u64,
    lower: u64,
    upper: u64,
    /// The bytes that continue a character, whether or not it is a letter.
    continuations: u64,
    /// The characters that masks cannot deal with. Nothing is sure from the first of them on.
    unknown: u64,
}

impl Scanner {
    /// Adds the letters beyond ASCII. Spaces and digits beyond ASCII are unknown, and all else is a symbol.
    #[inline(always)]
    fn add_wide(self, letters: &mut Letters, block: &[u8; BLOCK_LEN], cursor: Cursor<'_>, start: usize) {
        let is_by_case = matches!(self.words, Words::ByCase { .. });
        let [leads, continuations] = bytes_in(block, &[LEAD_BYTES, (0x80, 0xBF)]);
        let han = han_starts(block);
        let mut caseless = han | han << 1 | han << 2;
        letters.continuations = continuations;
        for at in set_bits(leads & !han) {
            let Some((class, end)) = cursor.class_at(start + at) else { break };
            let bytes = lowest_bits(end - start - at) << at;
            match [Class::LETTER, Class::MAY_BE_LOWER, Class::MAY_BE_UPPER].map(|property| class.has(property)) {
                [true, true, false] => letters.lower |= bytes,
                [true, false, true] => letters.upper |= bytes,
                [true, ..] => caseless |= bytes,
                // A mark continues a word, but it also continues a run of symbols.
                [_, true, _] if is_by_case && after(letters.lower | letters.upper | caseless) & bytes != 0 => {
                    caseless |= bytes;
                }
                [_, is_mark, _] if (is_mark && is_by_case) || class.has(Class::NUMBER.or(Class::SPACE)) => {
                    letters.unknown = bytes;
                    break;
                }
                _ => {}
            }
        }
        letters.all = letters.lower | letters.upper | caseless;
        // Whether this capital starts a word depends on the letters on both sides.
        letters.unknown |= if is_by_case { letters.upper & after(caseless) } else { 0 };
    }

    /// The places in `block` where a piece is sure to end. It has the cursor's text from `start` on, and any bytes after that.
    #[inline(always)]
    pub(super) fn ends_in(self, block: &[u8; BLOCK_LEN], cursor: Cursor<'_>, start: usize) -> Ends {
        let [lower, upper, digits, spaces, controls, line_feeds, returns, apostrophes, slashes, not_ascii] =
            bytes_in(block, &CLASSES);
        let len = cursor.text.len() - start;
        let mut letters = Letters { all: lower | upper, lower, upper, continuations: 0, unknown: 0 };
        if not_ascii != 0 {
            self.add_wide(&mut letters, block, cursor, start);
        }
        let Letters { all: letters, lower, upper, continuations, unknown } = letters;
        let newlines = line_feeds | returns;
        let white = spaces | controls;
        let symbols = !(letters | digits | white);

        let mut starts = if self.words == Words::AfterSpace {
            let words = (run_starts(letters) | run_starts(digits) | run_starts(symbols)) & !after(spaces);
            words | run_starts(white) | white & before(!white)
        } else {
            let is_by_case = self.words != Words::AfterAnything;
            let tails = grown(newlines & after(symbols), if is_by_case { newlines | slashes } else { newlines });
            let symbols = run_starts(symbols & !tails) & !after(spaces);
            let blanks = white & !newlines;
            let leaders = blanks | grown(symbols, symbols | continuations);
            let words = run_starts(letters) & !after(leaders) | if is_by_case { upper & after(lower) } else { 0 };
            let before_newline = match blanks & before(newlines) {
                0 => 0,
                last => grown(last.reverse_bits(), blanks.reverse_bits()).reverse_bits(),
            };
            let indents = blanks & after(newlines) & !before_newline;
            words | symbols | self.digit_groups(digits) | run_starts(white & !tails) | indents | blanks & before(!white)
        };

        let mut last_end = 0;
        for at in set_bits(apostrophes & starts) {
            let applies = match self.words {
                Words::ByCase { contractions } => contractions && after(letters) >> at & 1 == 1 && at != last_end,
                _ => true,
            };
            if let Some(end) = cursor.contraction(start + at, self.words != Words::AfterSpace).filter(|_| applies) {
                let end = end - start;
                let first_inside = at + usize::from(!matches!(self.words, Words::ByCase { .. }));
                starts = starts & !(lowest_bits(end) & !lowest_bits(first_inside))
                    | (lowest_bits(end + 1) & !lowest_bits(end));
                last_end = end;
            }
        }

        // Whitespace is split according to what follows it.
        let known = len.min(unknown.trailing_zeros() as usize);
        let sure = BLOCK_LEN - (!white & lowest_bits(known)).leading_zeros() as usize;
        let end_of_text = if sure == len { !lowest_bits(len) & lowest_bits(len + 1) } else { 0 };
        let bits = starts & lowest_bits(sure) & !1 | end_of_text;
        Ends { places: Places { origin: start, bits }, is_ascii_block: not_ascii == 0 }
    }

    #[inline(always)]
    fn digit_groups(self, digits: u64) -> u64 {
        if self.max_digits == 1 {
            return digits;
        }
        let fourth_in_a_row = digits & digits << 1 & digits << 2 & digits << 3;
        let groups = std::iter::successors(Some(run_starts(digits)), |starts| {
            Some(starts << 3 & fourth_in_a_row).filter(|&next| next != 0)
        });
        groups.fold(0, |all, starts| all | starts)
    }
}
