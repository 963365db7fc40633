//! The counts that tokenizers are compared by. They add up over chunks, documents and groups.

use super::loss::lost_characters;
use crate::{
    Tokenizer,
    text::starts_char,
    vocab::{Token, TokenId, TokenKind},
};
use std::ops::AddAssign;

/// A result is lossy from one lost byte in this many. A stray `▁` in a large corpus is less.
const LOSSY_FROM_ONE_IN: usize = 10_000;
/// The order of Rényi entropy that Zouhar et al. (2023) found to predict translation quality best.
const RENYI_ORDER: f64 = 2.5;

/// What some text costs under one tokenizer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// The bytes of text.
    pub bytes: usize,
    /// Its runs of text between ASCII whitespace.
    pub words: usize,
    pub tokens: usize,
    /// The bytes of the characters that decoding does not give back.
    pub lost: usize,
    /// The unknown tokens.
    pub unknown: usize,
    /// The byte fallback tokens.
    pub fallback: usize,
    inside_character: usize,
    whitespace: usize,
}

/// The tokens of a text, told apart by a rule that does not depend on how a tokenizer splits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Parts {
    /// One token for each word.
    pub first_of_word: usize,
    /// The further tokens that start at a character.
    pub rest_of_word: usize,
    /// The tokens that start inside a character.
    pub inside_character: usize,
    /// The tokens that are only whitespace.
    pub whitespace: usize,
}

/// What the figures need to know of a token.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    kind: TokenKind,
    len: u32,
    starts_inside: bool,
    is_whitespace: bool,
}

impl Traits {
    pub fn of(token: Option<Token<'_>>) -> Traits {
        let (kind, text) = token.map_or((TokenKind::Unknown, Default::default()), |token| (token.kind(), token.text()));
        let starts_inside = text.first().is_some_and(|&first| !starts_char(first));
        Traits { kind, len: text.len() as u32, starts_inside, is_whitespace: text.trim_ascii().is_empty() }
    }
}

impl Figures {
    pub(super) fn of_counts(bytes: usize, tokens: usize) -> Self {
        Figures { bytes, tokens, ..Figures::default() }
    }

    /// The figures of `ids`, which `tokenizer` gave for `text`, with each character that is lost and its bytes in all.
    pub(super) fn measure(
        tokenizer: &Tokenizer,
        text: &str,
        ids: &[TokenId],
        mut traits_of: impl FnMut(TokenId) -> Traits,
    ) -> (Figures, Vec<(char, usize)>) {
        let mut figures = Figures { bytes: text.len(), ..Figures::default() };
        let mut spelled_len = 0;
        for traits in ids.iter().map(|&id| traits_of(id)) {
            figures.add_token(traits);
            spelled_len += traits.len as usize;
        }
        let is_intact = tokenizer.normalizers.is_empty() && figures.unknown == 0 && spelled_len == text.len();
        let lost = if is_intact { Vec::new() } else { lost_characters(tokenizer, text, ids) };
        (Figures { lost: lost.iter().map(|(_, bytes)| bytes).sum(), ..figures }, lost)
    }

    #[inline]
    pub(super) fn add_token(&mut self, traits: Traits) {
        self.tokens += 1;
        self.unknown += usize::from(traits.kind == TokenKind::Unknown);
        self.fallback += usize::from(traits.kind == TokenKind::ByteFallback);
        self.inside_character += usize::from(traits.starts_inside);
        self.whitespace += usize::from(traits.is_whitespace);
    }

    /// Its tokens by what they are spent on.
    pub fn parts(&self) -> Parts {
        let Figures { inside_character, whitespace, .. } = *self;
        let in_words = self.tokens - inside_character - whitespace;
        let first_of_word = in_words.min(self.words);
        Parts { first_of_word, rest_of_word: in_words - first_of_word, inside_character, whitespace }
    }

    /// The bytes for each token, if there is a token.
    pub fn bytes_per_token(&self) -> Option<f64> {
        ratio(self.bytes, self.tokens)
    }

    /// The tokens for each word, if there is a word.
    pub fn tokens_per_word(&self) -> Option<f64> {
        ratio(self.tokens, self.words)
    }

    /// The share of the text that is lost, from 0 to 1.
    pub fn lost_share(&self) -> f64 {
        (self.lost as f64 / self.bytes.max(1) as f64).min(1.0)
    }

    /// Whether it loses so much that its count means little.
    pub fn is_lossy(&self) -> bool {
        self.lost > 0 && self.lost.saturating_mul(LOSSY_FROM_ONE_IN) >= self.bytes
    }

    /// How many more tokens it has than `other`, as a share of those: -0.25 for a quarter fewer.
    pub fn against(&self, other: &Figures) -> Option<f64> {
        (other.tokens > 0).then(|| self.tokens as f64 / other.tokens as f64 - 1.0)
    }
}

impl AddAssign<&Figures> for Figures {
    fn add_assign(&mut self, more: &Figures) {
        self.bytes += more.bytes;
        self.words += more.words;
        self.tokens += more.tokens;
        self.lost += more.lost;
        self.unknown += more.unknown;
        self.fallback += more.fallback;
        self.inside_character += more.inside_character;
        self.whitespace += more.whitespace;
    }
}

impl Parts {
    /// The names of the parts, in the order of [`counts`](Self::counts).
    pub const NAMES: [&str; 4] = ["word start", "rest of a word", "inside a character", "whitespace"];

    /// The tokens in each part.
    pub fn counts(&self) -> [usize; 4] {
        [self.first_of_word, self.rest_of_word, self.inside_character, self.whitespace]
    }
}

pub(super) fn add_each(sums: &mut [Figures], more: &[Figures]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// The Rényi entropy of how often each token is used, over the most that a vocabulary of this size could have.
pub(super) fn renyi_efficiency(uses: impl Iterator<Item = usize> + Clone, vocab_size: usize) -> Option<f64> {
    let total = Some(uses.clone().sum::<usize>() as f64).filter(|&total| total > 0.0 && vocab_size > 1)?;
    let sum: f64 = uses.filter(|&count| count > 0).map(|count| (count as f64 / total).powf(RENYI_ORDER)).sum();
    Some((sum.ln() / (1.0 - RENYI_ORDER) / (vocab_size as f64).ln()).abs())
}

/// The runs of text between ASCII whitespace. A cut is always just after part of one.
pub(super) fn count_words(text: &str, follows_cut: bool) -> usize {
    let bytes = text.as_bytes();
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let starts = pairs.filter(|(a, b)| a.is_ascii_whitespace() & !b.is_ascii_whitespace()).count();
    starts + usize::from(!follows_cut && bytes.first().is_some_and(|first| !first.is_ascii_whitespace()))
}

/// `part / whole` to three places, if there is a whole.
pub fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 1000.0).round() / 1000.0)
}
