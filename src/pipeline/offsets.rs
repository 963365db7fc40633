//! Spans as the tokenizers library gives them: in characters, and trimmed where the file says so.

use super::{Encoding, Tokenizer};
use crate::{model::Role, text::CharOffsets};
use std::ops::Range;

/// A post-processor's `trim_offsets`, which leaves the spaces at a token's ends out of its span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OffsetTrimming {
    /// Its `add_prefix_space`, with which one space at the start of a text stays in the span.
    pub keeps_first_space: bool,
}

impl OffsetTrimming {
    fn apply(self, span: &mut Range<usize>, spelling: &str) {
        let is_space = |c: &char| *c == 'Ġ' || c.is_whitespace();
        let leading = spelling.chars().take_while(is_space).count();
        let trailing = spelling.chars().rev().take_while(is_space).count();
        if !(self.keeps_first_space && span.start == 0 && leading == 1) {
            span.start = span.end.min(span.start + leading);
        }
        span.end = span.start.max(span.end.saturating_sub(trailing));
    }
}

impl Encoding {
    /// Turns its spans from bytes into the offsets that Hugging Face gives in Python.
    #[doc(hidden)]
    pub fn to_char_offsets(&mut self, tokenizer: &Tokenizer, text: &str, pair: Option<&str>) {
        let texts = [text, pair.unwrap_or("")];
        let mut offsets = texts.map(CharOffsets::new);
        for ((span, &role), &id) in self.spans.iter_mut().zip(&self.roles).zip(&self.ids) {
            let side = usize::from(role == Role::Pair);
            let bytes = span.clone();
            *span = offsets[side].of(&bytes);
            if let Some((trimming, token)) = tokenizer.offset_trimming.zip(tokenizer.vocab().token(id)) {
                // An added token is spelled as it was found, with any whitespace that it took along.
                let spelling = token.spelling();
                let found = texts[side].get(bytes);
                trimming.apply(span, found.filter(|found| found.contains(&*spelling)).unwrap_or(&spelling));
            }
        }
    }
}
