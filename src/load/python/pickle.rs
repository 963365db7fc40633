//! Screens a pickle's opcodes before the crate parses it.
//!
//! The crate never runs anything, but it reads an instance of a class as an empty dict, and it recurses as deep as
//! a pickle nests. So a pickle may use only the opcodes of plain data, to a limited depth.

use crate::load::{Problem, Result};

pub(super) const MAX_DEPTH: usize = 16;
/// Up to protocol 2, this is how `bytes` are written.
const BYTES_FUNCTION: &[u8] = b"_codecs\nencode\n";

/// Protocols 0 and 1 have no signature, so only a file's name tells of them.
pub(in crate::load) fn is_pickle(bytes: &[u8], name: Option<&str>) -> bool {
    let is_named = name.is_some_and(|name| name.ends_with(".pkl") || name.ends_with(".pickle"));
    matches!(bytes, [0x80, 2..=5, ..]) || (is_named && matches!(bytes, [b'(' | b']' | b'}' | b'c', .., b'.']))
}

enum Operand {
    Bytes(usize),
    /// As many bytes as a little-endian number of this width says.
    Counted(usize),
    Line,
}

enum Effect {
    Nothing,
    Mark,
    /// Makes a value out of this many, or out of all since the last mark.
    Build(Option<usize>),
    /// Puts that many into the container below them.
    Fill(Option<usize>),
}

fn meaning(opcode: u8) -> Option<(Operand, Effect)> {
    use {Effect::*, Operand::*};
    let value = Build(Some(0));
    Some(match opcode {
        b'N' | b']' | b'}' | b')' | 0x88 | 0x89 | 0x8F => (Bytes(0), value),
        b'K' | b'h' => (Bytes(1), value),
        b'M' => (Bytes(2), value),
        b'J' | b'j' => (Bytes(4), value),
        b'G' => (Bytes(8), value),
        b'I' | b'L' | b'F' | b'S' | b'V' | b'g' => (Line, value),
        b'U' | b'C' | 0x8A | 0x8C => (Counted(1), value),
        b'T' | b'X' | b'B' => (Counted(4), value),
        0x8D | 0x8E | 0x96 => (Counted(8), value),
        0x85..=0x87 => (Bytes(0), Build(Some(usize::from(opcode - 0x84)))),
        b'R' => (Bytes(0), Build(Some(2))),
        b't' | b'l' | b'd' | 0x91 => (Bytes(0), Build(None)),
        b'a' => (Bytes(0), Fill(Some(1))),
        b's' => (Bytes(0), Fill(Some(2))),
        b'e' | b'u' | 0x90 => (Bytes(0), Fill(None)),
        b'(' => (Bytes(0), Mark),
        0x94 => (Bytes(0), Nothing),
        0x80 | b'q' => (Bytes(1), Nothing),
        b'r' => (Bytes(4), Nothing),
        0x95 => (Bytes(8), Nothing),
        b'p' => (Line, Nothing),
        _ => return None,
    })
}

impl Operand {
    fn skip(self, bytes: &[u8]) -> Option<&[u8]> {
        match self {
            Operand::Bytes(len) => bytes.get(len..),
            Operand::Line => bytes.get(memchr::memchr(b'\n', bytes)? + 1..),
            Operand::Counted(width) => {
                let (number, rest) = bytes.split_at_checked(width)?;
                rest.get(usize::try_from(number.iter().rfold(0, |len, &byte| len << 8 | u64::from(byte))).ok()?..)
            }
        }
    }
}

pub(super) fn screen(pickle: &[u8]) -> Result<()> {
    let cut_short = || Problem::damaged("the pickle is cut short");
    // The depth of each value on the pickle's stack.
    let mut depths = Vec::<usize>::new();
    let mut marks = Vec::new();
    let mut rest = pickle;
    loop {
        let at = pickle.len() - rest.len();
        let (operand, effect) = match *rest.split_off_first().ok_or_else(cut_short)? {
            b'.' if rest.is_empty() => return Ok(()),
            b'.' => return Err(Problem::damaged("more follows the pickle's end; save one object in each file")),
            b'c' if rest.starts_with(BYTES_FUNCTION) => (Operand::Bytes(BYTES_FUNCTION.len()), Effect::Build(Some(0))),
            b'c' | b'i' | b'o' | b'P' | b'Q' | 0x81..=0x84 | 0x92 | 0x93 => {
                return Err(Problem::NotATokenizer(format!(
                    "this pickle names a class or a function at byte {at}, and only data is read; \
                     save plain dicts, lists, tuples and bytes"
                )));
            }
            opcode => meaning(opcode)
                .ok_or_else(|| Problem::Damaged(format!("byte {at} of the pickle is not an opcode of plain data")))?,
        };
        rest = operand.skip(rest).ok_or_else(cut_short)?;
        let count = match effect {
            Effect::Nothing => continue,
            Effect::Mark => {
                marks.push(depths.len());
                continue;
            }
            Effect::Build(count) | Effect::Fill(count) => count,
        };
        let first = count.map_or_else(|| marks.pop().unwrap_or(0), |count| depths.len().saturating_sub(count));
        let depth = depths.drain(first.min(depths.len())..).max().map_or(0, |deepest| deepest + 1);
        let container = if matches!(effect, Effect::Fill(_)) { depths.pop() } else { None };
        depths.push(depth.max(container.unwrap_or(0)));
        if depth > MAX_DEPTH {
            return Err(Problem::Unsupported(format!("a pickle that nests more than {MAX_DEPTH} deep")));
        }
    }
}
