//! Splits 64 bytes of ASCII at a time, with one bit for each byte and no branch for each word.
//!
//! A block starts where a piece does, and the patterns never look back, so it needs no context.
//! Boundaries that depend on what follows the block are left for the next one.

use super::scanner::{Scanner, Words};
use crate::text::{BLOCK_LEN, ByteRange, bytes_in, lowest_bits, set_bits};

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

impl Scanner {
    /// The places after the first in `block` where a piece is sure to start. `contraction_end`
    /// gives the end of a contraction that starts at a place.
    #[inline(always)]
    pub(super) fn starts_in(self, block: &[u8; BLOCK_LEN], contraction_end: impl Fn(usize) -> Option<usize>) -> u64 {
        let [lower, upper, digits, spaces, controls, line_feeds, returns, apostrophes, slashes, not_ascii] =
            bytes_in(block, &CLASSES);
        let letters = lower | upper;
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
            let words =
                run_starts(letters) & !after(blanks | symbols) | if is_by_case { upper & after(lower) } else { 0 };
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
            if let Some(end) = contraction_end(at).filter(|_| applies) {
                let first_inside = at + usize::from(!matches!(self.words, Words::ByCase { .. }));
                starts = starts & !(lowest_bits(end) & !lowest_bits(first_inside))
                    | (lowest_bits(end + 1) & !lowest_bits(end));
                last_end = end;
            }
        }

        // The last byte's role depends on the next, and so does that of whitespace that reaches it.
        let known = not_ascii.trailing_zeros() as usize;
        let last_not_white = BLOCK_LEN - (!white & lowest_bits(known)).leading_zeros() as usize;
        starts & lowest_bits(known.saturating_sub(1).min(last_not_white)) & !1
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
