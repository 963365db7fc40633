//! A two-level table of character classes, from the Unicode data in `regex-syntax`.

use crate::{Result, class::BLOCK_LEN, class::Class};
use regex_syntax::hir::{self, HirKind};
use std::{collections::HashMap, fs, path::Path};

/// The references classify by Unicode 16, whichever version `regex-syntax` has reached.
const VERSION: &str = r"\p{Age=16.0}";

const DEFINITIONS: [(Class, &str); 8] = [
    (Class::LETTER, r"\p{L}"),
    (Class::NUMBER, r"\p{N}"),
    (Class::SPACE, r"\s"),
    (Class::MAY_BE_UPPER, r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}"),
    (Class::MAY_BE_LOWER, r"\p{Ll}\p{Lm}\p{Lo}\p{M}"),
    (Class::WORD, r"\w"),
    (Class::IN_UNICODE_9, r"\p{Age=9.0}"),
    (Class::IN_UNICODE_15, r"\p{Age=15.1}"),
];

pub fn write(out: &Path) -> Result<()> {
    let mut classes = vec![0_u8; char::MAX as usize + 1];
    for (class, members) in DEFINITIONS {
        let parsed = regex_syntax::parse(&format!("[[{members}]&&{VERSION}]"))?;
        let HirKind::Class(hir::Class::Unicode(set)) = parsed.kind() else {
            return Err(format!("{members} is not a character class").into());
        };
        for range in set.ranges() {
            for bits in &mut classes[range.start() as usize..=range.end() as usize] {
                *bits |= class.0;
            }
        }
    }

    let mut numbers = HashMap::new();
    let (mut index, mut blocks) = (Vec::new(), Vec::new());
    for block in classes.chunks(BLOCK_LEN) {
        let number = *numbers.entry(block).or_insert_with(|| {
            blocks.extend_from_slice(block);
            blocks.len() / BLOCK_LEN - 1
        });
        index.push(u8::try_from(number)?);
    }
    fs::write(out.join("unicode.index"), index)?;
    fs::write(out.join("unicode.blocks"), blocks)?;
    Ok(())
}
