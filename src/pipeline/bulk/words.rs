//! Normalizes and splits word by word, so that a known word is neither.

use super::{IdSink, Outcome, key::Stage};
use crate::{
    pipeline::{
        Tokenizer,
        normalize::{self, Normalizer},
        split::{Behavior, CharKind, Matcher, Splitter},
        view::{Rewritten, View},
    },
    text::{ByteRange, Places},
};

const SPACE: ByteRange = (b' ', b' ');
const SPACE_OR_PUNCTUATION: ByteRange = (b' ', b'/');
/// A longer word is likely to be a sentence of a script without spaces, whose pieces are worth caching.
const MAX_PLAIN_LEN: usize = 32;

impl IdSink<'_> {
    pub(super) fn encode_words(&mut self, text: &[u8], first_bytes: ByteRange) -> Outcome {
        // A character between two of ASCII combines with neither.
        let is_plain = |at: usize| (text[at - 1] | text[at + 1]).is_ascii();
        self.in_parts(
            text,
            #[inline(always)]
            |parts| {
                for starts in Places::of(first_bytes, text, 1..text.len() - 1) {
                    parts.end_at(starts.filter(is_plain), Stage::RAW_WORD)?;
                }
                parts.end_at(Places::only(text.len()), Stage::RAW_WORD)
            },
        )
    }

    /// A word that the cache does not have.
    pub(super) fn encode_word(&mut self, word: &[u8]) -> Outcome {
        let tokenizer = self.tokenizer;
        let text = str::from_utf8(word).expect("words are cut before ASCII");
        let raw = View::original(text, false);
        let rewritten = normalize::apply(&tokenizer.normalizers, raw)?;
        let normal = Rewritten::or(&rewritten, raw);
        if word.len() > MAX_PLAIN_LEN {
            return self.split_from(0, normal);
        }
        tokenizer.splitters.split(normal, |piece, _| self.encode_from(Stage::PIECE, piece))
    }
}

/// The bytes that start a word, if spaces are cut out first and nothing before that looks across one.
pub fn first_bytes(tokenizer: &Tokenizer) -> Option<ByteRange> {
    let keeps_to_its_word = |normalizer: &Normalizer| match normalizer {
        Normalizer::Precompiled(map) => map.leaves_alone(" "),
        Normalizer::Unicode(_) | Normalizer::Lowercase | Normalizer::StripAccents | Normalizer::Nmt => true,
        other => matches!(
            other,
            Normalizer::BertClean | Normalizer::BertPadCjk | Normalizer::BertStripMarks | Normalizer::LlamaCppBert(_)
        ),
    };
    let normalizers = &tokenizer.normalizers;
    let mut splitters = tokenizer.splitters.stages.iter();
    let mut next_is = |expected: (CharKind, Behavior)| match splitters.next() {
        Some(&Splitter::Split { matcher: Matcher::Kind(kind), behavior, invert: false }) => {
            (kind, behavior) == expected
        }
        _ => false,
    };
    let is_map = |normalizer: &Normalizer| matches!(normalizer, Normalizer::Precompiled(_));
    let has_words = next_is((CharKind::Whitespace, Behavior::Removed))
        && normalizers.iter().all(keeps_to_its_word)
        // After another normalizer, a mark could have come to stand next to the space.
        && !normalizers.iter().skip(1).any(is_map)
        && !tokenizer.added.has_normalized();
    let cuts_at_punctuation = next_is((CharKind::Punctuation, Behavior::Isolated)) && !normalizers.iter().any(is_map);
    has_words.then_some(if cuts_at_punctuation { SPACE_OR_PUNCTUATION } else { SPACE })
}
