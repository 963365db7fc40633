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
    /// A bit for each printable ASCII byte that starts no rule while ASCII follows.
    inert: u128,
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
        let units = trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect();
        let map = CharsMap { units, replacements: replacements.into(), inert: 0 };
        let is_inert = |&byte: &u8| match map.child(map.root(), byte) {
            Some((children, ends_key)) => !ends_key && (0..0x80).all(|next| map.child(children, next).is_none()),
            None => true,
        };
        Ok(CharsMap { inert: (b'!'..=b'~').filter(is_inert).fold(0, |bits, byte| bits | 1 << byte), ..map })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let words = std::iter::once(4 * self.units.len() as u32).chain(self.units.iter().copied());
        words.flat_map(u32::to_le_bytes).chain(self.replacements.bytes()).collect()
    }

    fn unit(&self, at: usize) -> Option<Unit> {
        self.units.get(at).copied().map(Unit)
    }

    fn root(&self) -> usize {
        self.unit(0).map_or(0, Unit::children)
    }

    /// The children of the child by `byte`, and whether it ends a rule.
    #[inline]
    fn child(&self, children: usize, byte: u8) -> Option<(usize, bool)> {
        let at = children ^ usize::from(byte);
        let unit = self.unit(at).filter(|unit| byte != 0 && unit.has_label(byte))?;
        Some((at ^ unit.children(), unit.ends_key()))
    }

    /// The length of a run without spaces at the start of `text` in which no rule starts.
    #[inline]
    pub(super) fn inert_len(&self, text: &[u8]) -> usize {
        let len = text.iter().take_while(|&&byte| byte.is_ascii() && self.inert >> byte & 1 == 1).count();
        // A mark may combine with the last of them.
        len.saturating_sub(usize::from(text.get(len).is_some_and(|next| !next.is_ascii())))
    }

    /// The length and replacement of each rule that starts `text`, shortest first.
    #[inline]
    pub(super) fn rules<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let path = text.bytes().take(MAX_RULE_LEN).scan(self.root(), |children, byte| {
            let ends_key;
            (*children, ends_key) = self.child(*children, byte)?;
            Some(ends_key.then_some(*children))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{
        normalize::{Normalizer, SentencePieceNormalizer, SpaceRule, apply},
        view::{Rewritten, View},
    };
    use proptest::{collection::vec, prelude::*};

    /// A map that gives each node 256 units for its children.
    fn map_of(rules: &[(String, String)]) -> CharsMap {
        let mut units = vec![0_u32; 512];
        let mut replacements = String::new();
        units[0] = 256 << 10;
        for (from, to) in rules {
            let mut at = 0;
            let mut children = 256;
            for byte in from.bytes() {
                at = children ^ usize::from(byte);
                if units[at] == 0 {
                    units[at] = ((at ^ units.len()) << 10) as u32 | u32::from(byte);
                    units.extend([0; 256]);
                }
                children = at ^ Unit(units[at]).children();
            }
            units[at] |= 1 << 8;
            units[children] = Unit::IS_VALUE | replacements.len() as u32;
            replacements.extend([to, "\0"]);
        }
        CharsMap::parse(&CharsMap { units: units.into(), replacements: replacements.into(), inert: 0 }.to_bytes())
            .unwrap()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn skipping_inert_runs_changes_nothing(
            rules in vec(("[a-cé ]{1,2}", "[xa ]{0,2}"), 0..4),
            exempt in "[a-dé]{1,2}",
            text in "[a-dé ]{0,30}",
        ) {
            let skipping = map_of(&rules);
            let view = View::original(&text, true);
            let [plain, fast] = [CharsMap { inert: 0, ..skipping.clone() }, skipping].map(|map| {
                let normalizer = SentencePieceNormalizer::new(Some(map), SpaceRule::Prefix, true, &[&exempt]);
                let edited = apply(&[Normalizer::SentencePiece(normalizer)], view).unwrap();
                let normal = Rewritten::or(&edited, view);
                normal.text.char_indices().map(|(at, c)| (c, normal.slice(at..at + c.len_utf8()).source())).collect::<Vec<_>>()
            });
            prop_assert_eq!(fast, plain);
        }
    }
}
