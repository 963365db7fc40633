//! Splits 64 bytes of ASCII at a time, with one bit for each byte and no branch for each word.
//!
//! A block starts where a piece does, and the patterns never look back, so it needs no context.
//! Boundaries that depend on what follows the block are left for the next one.

use super::scanner::{Scanner, Words};
use crate::text::set_bits;

pub(super) const BLOCK_LEN: usize = 64;

/// The bit of each class in [`CLASSES`].
const LOWER: u8 = 0;
const UPPER: u8 = 1;
const DIGIT: u8 = 2;
const SPACE: u8 = 3;
const NEWLINE: u8 = 4;
const WHITE: u8 = 5;
const APOSTROPHE_OR_SLASH: u8 = 6;
const NOT_ASCII: u8 = 7;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => 1 << LOWER,
            b'A'..=b'Z' => 1 << UPPER,
            b'0'..=b'9' => 1 << DIGIT,
            b' ' => 1 << SPACE | 1 << WHITE,
            b'\r' | b'\n' => 1 << NEWLINE | 1 << WHITE,
            b'\t' | 0x0B | 0x0C => 1 << WHITE,
            b'\'' | b'/' => 1 << APOSTROPHE_OR_SLASH,
            0x80.. => 1 << NOT_ASCII,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// For each class, the bytes of `block` that are in it.
#[inline(always)]
fn classify(block: &[u8; BLOCK_LEN]) -> [u64; 8] {
    let mut rows = [[0; 8]; 8];
    for (index, eight) in block.as_chunks::<8>().0.iter().enumerate() {
        let by_class = transposed(u64::from_le_bytes(eight.map(|byte| CLASSES[usize::from(byte)]))).to_le_bytes();
        (0..8).for_each(|class| rows[class][index] = by_class[class]);
    }
    rows.map(u64::from_le_bytes)
}

/// Transposes an 8×8 matrix of bits by swapping ever larger squares across the diagonal.
#[inline(always)]
fn transposed(matrix: u64) -> u64 {
    [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0x0000_0000_F0F0_F0F0)].iter().fold(
        matrix,
        |matrix, &(shift, mask)| {
            let swapped = (matrix ^ matrix >> shift) & mask;
            matrix ^ swapped ^ swapped << shift
        },
    )
}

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
        let [lower, upper, digits, spaces, newlines, white, marks, not_ascii] = classify(block);
        let letters = lower | upper;
        let symbols = !(letters | digits | white);
        let (apostrophes, slashes) = set_bits(marks).fold((0, 0), |(apostrophes, slashes), at| {
            if block[at] == b'/' { (apostrophes, slashes | 1 << at) } else { (apostrophes | 1 << at, slashes) }
        });

        let mut starts = if self.words == Words::AfterSpace {
            let words = (run_starts(letters) | run_starts(digits) | run_starts(symbols)) & !after(spaces);
            words | run_starts(white) | white & before(!white)
        } else {
            let is_by_case = self.words != Words::AfterAnything;
            let tails = grown(newlines & after(symbols), if is_by_case { newlines | slashes } else { newlines });
            let (symbols, blanks) = (run_starts(symbols & !tails) & !after(spaces), white & !newlines);
            let words =
                run_starts(letters) & !after(blanks | symbols) | if is_by_case { upper & after(lower) } else { 0 };
            let before_newline =
                grown((blanks & before(newlines)).reverse_bits(), blanks.reverse_bits()).reverse_bits();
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
                starts = starts & !(below(end) & !below(first_inside)) | (below(end + 1) & !below(end));
                last_end = end;
            }
        }

        // The last byte's role depends on the next, and so does that of whitespace that reaches it.
        let known = not_ascii.trailing_zeros() as usize;
        let last_not_white = BLOCK_LEN - (!white & below(known)).leading_zeros() as usize;
        starts & below(known.saturating_sub(1).min(last_not_white)) & !1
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

/// The first `count` bytes.
fn below(count: usize) -> u64 {
    1_u64.checked_shl(count as u32).map_or(u64::MAX, |bit| bit - 1)
}
