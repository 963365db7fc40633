//! Many short texts in one buffer, so that they share the batches and the searches of one long text.

use super::{IdSink, Outcome, has_plain_splitters, key::Stage};
use crate::{
    pipeline::{
        Options, Tokenizer,
        added::{Found, Pass},
        normalize::{self, Normalizer},
        split::Scanner,
        view::View,
    },
    text::Places,
    vocab::TokenId,
};
use std::ops::Range;

/// It combines with nothing, so the texts can be checked for their normal form all at once.
const SEPARATOR: &str = "\0";
/// Stands for a separator among the ids. No token has it, and it fits into the cache.
pub(in crate::pipeline) const END_OF_TEXT: TokenId = crate::vocab::MAX_ID + 1;

/// Texts with a separator after each.
#[derive(Debug, Default)]
pub struct JoinedTexts {
    pub(in crate::pipeline) buffer: String,
    ranges: Vec<Range<usize>>,
}

impl JoinedTexts {
    pub fn clear(&mut self) {
        self.buffer.clear();
        self.ranges.clear();
    }

    pub fn push(&mut self, text: &str) {
        self.ranges.push(self.buffer.len()..self.buffer.len() + text.len());
        self.buffer.push_str(text);
        self.buffer.push_str(SEPARATOR);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ranges.iter().map(|range| &self.buffer[range.clone()])
    }

    /// The scanner of a tokenizer that has nothing else to do to these texts before its model.
    pub(in crate::pipeline) fn only_stage(&self, tokenizer: &Tokenizer, options: Options) -> Option<Scanner> {
        let [splitter] = &tokenizer.splitters.stages[..] else { return None };
        let view = View::original(&self.buffer, false);
        let normalizers = &tokenizer.normalizers;
        let lacks_added = |pass| {
            let mut has_token = false;
            let outcome = tokenizer.added.cut_out(view, pass, options.parse_special, |found| {
                has_token |= matches!(found, Found::Token(..));
                Ok(())
            });
            outcome.is_ok() && !has_token
        };
        splitter.scanner().filter(|_| {
            has_plain_splitters(tokenizer)
                && !tokenizer.has_dropout()
                && tokenizer.template.has_text_once()
                && normalizers.iter().all(|normalizer| matches!(normalizer, Normalizer::Unicode(_)))
                && normalize::apply(normalizers, view).is_ok_and(|rewritten| rewritten.is_none())
                && lacks_added(Pass::Raw)
                && lacks_added(Pass::Normalized)
        })
    }
}

/// The ids before each [`END_OF_TEXT`].
pub(in crate::pipeline) fn of_each_text(mut ids: &[TokenId]) -> impl Iterator<Item = &[TokenId]> {
    std::iter::from_fn(move || {
        // Testing several ids at once takes no branch for each.
        let is_within = |few: &&[TokenId]| few.iter().fold(true, |all, &id| all & (id != END_OF_TEXT));
        let passed = 8 * ids.chunks_exact(8).take_while(is_within).count();
        let len = passed + ids[passed..].iter().position(|&id| id == END_OF_TEXT)?;
        let own = &ids[..len];
        ids = &ids[len + 1..];
        Some(own)
    })
}

impl IdSink<'_> {
    /// Appends the ids of each text, and [`END_OF_TEXT`] after it.
    #[inline(never)]
    pub(in crate::pipeline) fn scan_joined(&mut self, scanner: Scanner, texts: &JoinedTexts) -> Outcome {
        self.in_parts(
            texts.buffer.as_bytes(),
            #[inline(always)]
            |parts| {
                for range in &texts.ranges {
                    parts.scan(scanner, &texts.buffer[..range.end])?;
                    parts.end_at(Places::only(range.end + SEPARATOR.len()), Stage::SEPARATOR)?;
                }
                Ok(())
            },
        )
    }
}
