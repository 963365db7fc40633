//! Merges a very long piece a window at a time, in linear time and within the processor's cache.
//!
//! A list of tokens is the right one if each two neighbours, merged on their own, give those two
//! again: the first merge across any boundary would happen for its two neighbours alone as well.
//! Neighbours within one window's result pass that test. So windows can be chained whenever the
//! next one starts with the last token that was kept from the one before.

use super::{Bpe, Scratch, Symbol};
use crate::vocab::Vocab;

/// In symbols.
pub(super) const WINDOW_LEN: usize = if cfg!(test) { 24 } else { 2048 };
/// The tokens this close to a window's end are not kept, since the text beyond may change them.
const MARGIN: usize = WINDOW_LEN / 8;

impl Bpe {
    /// The merged symbols, unless two windows disagree.
    pub(super) fn merge_by_windows(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        scratch: &mut Scratch,
        seeds: &[Symbol],
    ) -> Option<Vec<Symbol>> {
        let text_of = |symbols: &[Symbol]| &piece[symbols[0].start as usize..symbols[symbols.len() - 1].end as usize];
        let mut merged = Vec::<Symbol>::new();
        let mut tokens = Vec::new();
        let mut last_window = &seeds[..0];
        let mut rest = seeds;
        loop {
            let window = &rest[..rest.len().min(WINDOW_LEN)];
            let has_same_ids = || last_window.iter().zip(window).all(|(old, new)| old.id == new.id);
            if last_window.len() == window.len() && text_of(last_window) == text_of(window) && has_same_ids() {
                // A run of one character is the same window again and again.
                let shift = (window[0].start - last_window[0].start) as usize;
                tokens.iter_mut().for_each(|token: &mut Symbol| *token = token.shifted(shift));
            } else {
                tokens.clear();
                tokens.extend_from_slice(window);
                self.merge_observed(vocab, piece, scratch, &mut tokens, |_| {});
            }
            last_window = window;
            if merged.pop().is_some_and(|link| link != tokens[0]) {
                return None;
            }
            if window.len() == rest.len() {
                merged.extend_from_slice(&tokens);
                return Some(merged);
            }
            let kept = tokens.partition_point(|token| token.end <= window[WINDOW_LEN - MARGIN].start);
            let link = *tokens.get(kept.checked_sub(1).filter(|&last| last > 0)?)?;
            merged.extend_from_slice(&tokens[..kept]);
            rest = &rest[window.partition_point(|seed| seed.start < link.start)..];
        }
    }

    pub fn merge_all(&self, vocab: &Vocab, piece: &[u8], scratch: &mut Scratch, symbols: &mut Vec<Symbol>) {
        // The symbols of a fallback may have no bytes, and then no place for a window to start at.
        let is_long = symbols.len() > 2 * WINDOW_LEN && symbols.iter().all(|symbol| symbol.start < symbol.end);
        match is_long.then(|| self.merge_by_windows(vocab, piece, scratch, symbols)).flatten() {
            Some(merged) => *symbols = merged,
            None => self.merge_observed(vocab, piece, scratch, symbols, |_| {}),
        }
    }
}
