//! What one text costs under one tokenizer, and why.

use super::{
    Figures, Parts,
    figures::{Traits, count_words, renyi_efficiency},
    layout::with_spaces,
};
use crate::{
    Tokenizer,
    model::{EncodeError, Role},
    pipeline::{Encoding, Input},
    vocab::TokenId,
};
use std::ops::Range;

/// The cost of a text. Its tokens are its `pieces`, `missing_merges` and `split_characters` together.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Cost {
    /// The tokenizer's name.
    pub name: String,
    pub tokens: usize,
    pub bytes_per_token: Option<f64>,
    pub tokens_per_word: Option<f64>,
    pub unknown: usize,
    pub fallback: usize,
    /// Whether decoding gives the text back.
    pub round_trips: bool,
    /// The pieces that added tokens and the split make. No merges could give fewer tokens.
    pub pieces: usize,
    /// The tokens beyond those that start between two characters of a piece.
    pub missing_merges: usize,
    /// The tokens that start inside a character.
    pub split_characters: usize,
    pub lost_bytes: usize,
    pub lost_share: f64,
    #[serde(flatten)]
    pub parts: Parts,
    /// How evenly the text uses the vocabulary, from 0 to 1.
    pub renyi_efficiency: Option<f64>,
    #[serde(skip)]
    pub figures: Figures,
    #[serde(skip)]
    pub encoding: Encoding,
}

impl Cost {
    /// Encodes a text and takes its cost apart.
    pub fn of(tokenizer: &Tokenizer, input: Input<'_>) -> Result<Cost, EncodeError> {
        let encoding = tokenizer.encode_with_spans(input)?;
        let tokens = || encoding.ids.iter().zip(&encoding.roles);
        let own: Vec<_> = tokens().filter(|(_, role)| **role == Role::Text).map(|(&id, _)| id).collect();
        let starts_inside = |(&id, _)| {
            tokenizer
                .vocab()
                .token(id)
                .and_then(|token| token.bytes().first())
                .is_some_and(|&byte| !crate::text::starts_char(byte))
        };

        let traits_of = |id| Traits::of(tokenizer.vocab().token(id));
        let (mut figures, _) = Figures::measure(tokenizer, input.text, &own, traits_of);
        tokens().filter(|(_, role)| **role != Role::Text).for_each(|(&id, _)| figures.add_token(traits_of(id)));
        figures.words = count_words(input.text, false);

        let pieces = tokenizer.pieces(input)?.len().min(encoding.ids.len());
        let split_characters = tokens().filter(|&token| starts_inside(token)).count().min(encoding.ids.len() - pieces);
        let mut sorted = encoding.ids.clone();
        sorted.sort_unstable();
        let uses = sorted.chunk_by(|a, b| a == b).map(<[_]>::len);
        Ok(Cost {
            name: tokenizer.about().name.clone(),
            tokens: figures.tokens,
            bytes_per_token: figures.bytes_per_token(),
            tokens_per_word: figures.tokens_per_word(),
            lost_bytes: figures.lost,
            lost_share: figures.lost_share(),
            parts: figures.parts(),
            renyi_efficiency: renyi_efficiency(uses, tokenizer.model().usable_len()),
            pieces,
            missing_merges: encoding.ids.len() - pieces - split_characters,
            split_characters,
            unknown: figures.unknown,
            fallback: figures.fallback,
            figures,
            round_trips: tokenizer.decode(&own).is_ok_and(|text| text == input.text),
            encoding,
        })
    }

    /// The spans of the text's own tokens: a row for [`align`](super::align) and [`differences`](super::differences).
    pub fn spans(&self) -> Vec<Range<usize>> {
        self.tokens_from(0).map(|(_, span)| span).collect()
    }

    /// The same where a token that marks the start of a word also covers the space before it, so
    /// that only another cut of the words is a difference.
    pub fn cuts(&self, text: &str) -> Vec<Range<usize>> {
        with_spaces(text, 0, self.text_spans().iter().cloned()).collect()
    }

    /// The spans of the text's own tokens, as they are stored.
    #[doc(hidden)]
    pub fn text_spans(&self) -> &[Range<usize>] {
        &self.encoding.spans[self.text_tokens()]
    }

    /// The id and span of each token of the text itself, from the first that ends after byte `at`.
    pub fn tokens_from(&self, at: usize) -> impl Iterator<Item = (TokenId, Range<usize>)> {
        let Encoding { ids, spans, .. } = &self.encoding;
        let Range { start, end } = self.text_tokens();
        let first = start + spans[start..end].partition_point(|span| span.end <= at && span.start < at);
        (first..end).map(move |index| (ids[index], spans[index].clone()))
    }

    fn text_tokens(&self) -> Range<usize> {
        let roles = &self.encoding.roles;
        let start = roles.iter().position(|&role| role == Role::Text).unwrap_or(0);
        start..roles.iter().rposition(|&role| role == Role::Text).map_or(0, |last| last + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_sets_a_floor() {
        let cost = |name| Cost::of(&crate::load::open(name).unwrap(), "हिन्दी विश्व की एक प्रमुख भाषा है।".into()).unwrap();
        assert_eq!(["gpt2", "cl100k", "o200k"].map(|name| cost(name).tokens), [54, 33, 10]);
        assert_eq!((cost("cl100k").pieces, cost("cl100k").figures.words, cost("cl100k").round_trips), (18, 7, true));
        assert_eq!((cost("tiny").unknown, cost("tiny").round_trips), (28, false));
    }
}
