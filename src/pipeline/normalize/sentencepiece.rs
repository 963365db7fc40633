//! SentencePiece's normalizer: the character map, then spaces, in one pass.

use super::CharsMap;
use crate::{
    pipeline::{added::automaton, view::Rewriter},
    vocab::notation::SPACE_MARKER,
};
use aho_corasick::{AhoCorasick, MatchKind};
use std::{fmt, ops::Range};

/// Where the dummy space goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpaceRule {
    None,
    Prefix,
    Suffix,
    /// llama.cpp puts it before the first word, after any leading spaces.
    BeforeFirstWord,
}

#[derive(Clone, Debug)]
pub(crate) struct SentencePieceNormalizer {
    pub charsmap: Option<CharsMap>,
    pub dummy_space: SpaceRule,
    /// Drops leading, trailing and repeated spaces.
    pub collapse_spaces: bool,
    /// Writes a space as `▁`.
    pub escape_spaces: bool,
    /// The map leaves these alone.
    user_defined: Vec<String>,
    exempt: Option<AhoCorasick>,
}

impl PartialEq for SentencePieceNormalizer {
    fn eq(&self, other: &Self) -> bool {
        let spaces = |of: &Self| (of.dummy_space, of.collapse_spaces, of.escape_spaces);
        spaces(self) == spaces(other) && self.charsmap == other.charsmap && self.user_defined == other.user_defined
    }
}

impl SentencePieceNormalizer {
    pub fn new(
        charsmap: Option<CharsMap>,
        dummy_space: SpaceRule,
        collapse_spaces: bool,
        user_defined: &[&str],
    ) -> Self {
        let exempt = automaton(user_defined.iter().map(|piece| piece.as_bytes()), MatchKind::LeftmostLongest);
        let user_defined = user_defined.iter().map(|&piece| piece.to_owned()).collect();
        SentencePieceNormalizer { charsmap, dummy_space, collapse_spaces, escape_spaces: true, user_defined, exempt }
    }

    /// Each stretch of `text` that is normalized as one, with what it becomes.
    fn units<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        let find_exempt =
            move |from: usize| Some(self.exempt.as_ref()?.find(aho_corasick::Input::new(text).range(from..))?.range());
        let mut at = 0;
        let mut exempt = find_exempt(0);
        std::iter::from_fn(move || {
            let rest = &text[at..];
            let char_len = rest.chars().next()?.len_utf8();
            if exempt.as_ref().is_some_and(|exempt| exempt.start < at) {
                exempt = find_exempt(at);
            }
            let (len, normal) = match exempt.as_ref().filter(|exempt| exempt.start == at) {
                Some(exempt) => (exempt.len(), &rest[..exempt.len()]),
                None => {
                    let room = exempt.as_ref().map_or(rest.len(), |exempt| exempt.start - at);
                    let map = self.charsmap.as_ref();
                    // The byte after the room counts too, since it may combine with the one before.
                    let within_reach = &rest.as_bytes()[..rest.len().min(room + 1)];
                    match map.map_or(0, |map| map.inert_len(within_reach).min(room)) {
                        0 => map.and_then(|map| map.rules(rest).last()).unwrap_or((char_len, &rest[..char_len])),
                        len => (len, &rest[..len]),
                    }
                }
            };
            at += len;
            Some((at - len..at, normal))
        })
    }

    pub(super) fn edit(&self, rewriter: &mut Rewriter<'_>) {
        let text = rewriter.text();
        let mut buffer = [0; 4];
        let space: &str = if self.escape_spaces { SPACE_MARKER } else { ' ' }.encode_utf8(&mut buffer);
        if self.collapse_spaces && self.units(text).all(|(_, normal)| normal == " ") {
            return rewriter.replace(0..text.len(), "");
        }

        let mut owes_dummy = self.dummy_space == SpaceRule::BeforeFirstWord;
        let mut after_space = self.collapse_spaces;
        if self.dummy_space == SpaceRule::Prefix {
            rewriter.insert(0, space);
        }
        let touches_only_spaces = self.charsmap.is_none() && !self.collapse_spaces && !owes_dummy;
        if touches_only_spaces && self.escape_spaces {
            rewriter.mark_spaces();
        }
        for (range, normal) in self.units(text).take_while(|_| !touches_only_spaces) {
            let kept = if after_space { normal.trim_start_matches(' ') } else { normal };
            if !kept.is_empty() {
                after_space = self.collapse_spaces && kept.ends_with(' ');
            }
            if owes_dummy && kept.contains(|c| c != ' ') {
                owes_dummy = false;
                rewriter.insert(range.start, space);
            }
            if kept == " " {
                rewriter.replace(range, space);
            } else if kept.bytes().any(|byte| byte == b' ') {
                rewriter.replace(range, &kept.replace(' ', space));
            } else if !std::ptr::eq(kept, &text[range.clone()]) {
                rewriter.replace(range, kept);
            }
        }
        if self.collapse_spaces {
            rewriter.trim_end(space);
        }
        if self.dummy_space == SpaceRule::Suffix {
            rewriter.insert(text.len(), space);
        }
    }
}

impl fmt::Display for SentencePieceNormalizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = [
            self.charsmap.as_ref().map(|_| "character map"),
            self.collapse_spaces.then_some("collapse spaces"),
            self.escape_spaces.then_some("spaces as `▁`"),
            match self.dummy_space {
                SpaceRule::None => None,
                SpaceRule::Suffix => Some("dummy suffix"),
                SpaceRule::Prefix | SpaceRule::BeforeFirstWord => Some("dummy prefix"),
            },
        ];
        f.write_str(&steps.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
