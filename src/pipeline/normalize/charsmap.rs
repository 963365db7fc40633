//! SentencePiece's precompiled character map: a double-array trie over replacement strings.

use crate::pipeline::view::Rewriter;
use std::{fmt, sync::Arc};
use unicode_segmentation::UnicodeSegmentation;

/// Hugging Face tries a grapheme as a whole only below this many bytes.
const WHOLE_GRAPHEME_BELOW: usize = 6;
/// Real rules span a few characters. The bound keeps a trie with a cycle from costing quadratic time.
const MAX_RULE_LEN: usize = 256;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct CharsMap {
    units: Arc<[u32]>,
    /// Each replacement ends with a NUL.
    replacements: Arc<str>,
}

/// One cell of the trie, in the layout of the darts-clone library.
#[derive(Clone, Copy)]
struct Unit(u32);

impl Unit {
    const IS_VALUE: u32 = 1 << 31;

    fn has_label(self, byte: u8) -> bool {
        self.0 & (Self::IS_VALUE | 0xFF) == u32::from(byte)
    }

    fn ends_key(self) -> bool {
        self.0 & (1 << 8) != 0
    }

    fn children(self) -> usize {
        let is_coarse = self.0 & (1 << 9) != 0;
        ((self.0 >> 10) as usize) << if is_coarse { 8 } else { 0 }
    }

    fn value(self) -> usize {
        (self.0 & !Self::IS_VALUE) as usize
    }
}

impl CharsMap {
    /// Reads the trie's size in bytes, the trie, then the replacements.
    pub fn parse(blob: &[u8]) -> Result<Self, &'static str> {
        let (size, rest) = blob.split_first_chunk().ok_or("the character map is too short")?;
        let parts = rest.split_at_checked(u32::from_le_bytes(*size) as usize);
        let (trie, replacements) = parts.ok_or("the character map states a size larger than it is")?;
        let replacements =
            std::str::from_utf8(replacements).map_err(|_| "the character map's replacements are not UTF-8")?;
        Ok(CharsMap {
            units: trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect(),
            replacements: replacements.into(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let words = std::iter::once(4 * self.units.len() as u32).chain(self.units.iter().copied());
        words.flat_map(u32::to_le_bytes).chain(self.replacements.bytes()).collect()
    }

    fn unit(&self, at: usize) -> Option<Unit> {
        self.units.get(at).copied().map(Unit)
    }

    /// The length and replacement of each rule that starts `text`, shortest first.
    #[inline]
    pub(super) fn rules<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let root = self.unit(0).map_or(0, Unit::children);
        let path = text.bytes().take(MAX_RULE_LEN).scan(root, |children, byte| {
            let at = *children ^ usize::from(byte);
            let unit = self.unit(at).filter(|unit| byte != 0 && unit.has_label(byte))?;
            *children = at ^ unit.children();
            Some(unit.ends_key().then_some(*children))
        });
        (1..).zip(path).filter_map(|(len, leaf)| {
            let replacement = self.replacements.get(self.unit(leaf?)?.value()..)?.split('\0').next()?;
            text.is_char_boundary(len).then_some((len, replacement))
        })
    }

    pub fn leaves_alone(&self, text: &str) -> bool {
        self.rules(text).next().is_none()
    }

    /// Replaces a short grapheme by its shortest matching prefix, and otherwise goes by character.
    pub(super) fn edit_by_grapheme(&self, rewriter: &mut Rewriter<'_>) {
        let text = rewriter.text();
        let mut replace = |at: usize, original: &str| {
            let rule = self.rules(original).next();
            if let Some((_, with)) = rule.filter(|&(_, with)| with != original) {
                rewriter.replace(at..at + original.len(), with);
            }
            rule.is_some()
        };
        for (at, grapheme) in text.grapheme_indices(true) {
            if grapheme.len() >= WHOLE_GRAPHEME_BELOW || (!replace(at, grapheme) && grapheme.len() > 1) {
                for (offset, c) in grapheme.char_indices() {
                    replace(at + offset, &grapheme[offset..offset + c.len_utf8()]);
                }
            }
        }
    }
}

impl fmt::Debug for CharsMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CharsMap({} units)", self.units.len())
    }
}
