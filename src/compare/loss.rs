//! The characters of a text that decoding its tokens does not give back.
//!
//! Characters are counted and not aligned, so a decoder that adds spaces loses nothing. Canonically
//! equivalent spellings count as the same. One leading space does not count, as many decoders drop it.

use crate::{
    Tokenizer,
    vocab::{TokenId, TokenKind},
};
use rustc_hash::FxHashMap;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Each character that is lost, with its bytes in all.
pub(super) fn lost_characters(tokenizer: &Tokenizer, text: &str, ids: &[TokenId]) -> Vec<(char, usize)> {
    let vocab = tokenizer.vocab();
    let mut spelled = Vec::with_capacity(text.len() + 1);
    let mut known = Vec::with_capacity(ids.len());
    for token in ids.iter().filter_map(|&id| vocab.token(id)).filter(|token| token.kind() != TokenKind::Unknown) {
        spelled.extend_from_slice(&token.text());
        known.push(token.id());
    }
    if spelled.strip_suffix(text.as_bytes()).is_some_and(|prefix| prefix.trim_ascii().is_empty()) {
        return Vec::new();
    }
    let (mut ascii, mut others) = ([0_isize; 128], FxHashMap::<char, isize>::default());
    for (text, sign) in
        [(text.strip_prefix(' ').unwrap_or(text), 1), (&tokenizer.decode(&known).unwrap_or_default(), -1)]
    {
        let count = |c: char| *ascii.get_mut(c as usize).unwrap_or_else(|| others.entry(c).or_default()) += sign;
        match text {
            text if is_nfc_quick(text.chars()) == IsNormalized::Yes => text.chars().for_each(count),
            text => text.nfc().for_each(count),
        }
    }
    let missing = ('\0'..).zip(ascii).chain(others).filter(|&(_, count)| count > 0);
    missing.map(|(c, count)| (c, count.unsigned_abs() * c.len_utf8())).collect()
}
