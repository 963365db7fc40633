//! The symbols that merging starts from: bytes, or characters.

use super::{Bpe, EncodeError, Resolve, Symbol, Vocab};
use crate::text::char_ranges;
use std::ops::Range;

/// Whether some bytes reach the ends of their word, which decides the marks on their symbols.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WordPart {
    pub starts_word: bool,
    pub ends_word: bool,
}

impl WordPart {
    pub const WHOLE: WordPart = WordPart { starts_word: true, ends_word: true };
}

impl Bpe {
    /// Appends the starting symbols of `piece` to the empty `symbols`.
    pub fn seed(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        part: WordPart,
        symbols: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        let has_marks = vocab.notation().has_marks();
        if vocab.is_byte_level() && !has_marks {
            let ids = piece.iter().map(|&byte| self.single_ids[usize::from(byte)]);
            symbols.extend(ids.enumerate().map(|(at, id)| Symbol::new(at..at + 1, id)));
        } else if vocab.is_byte_level() {
            symbols.extend((0..piece.len()).map(|at| marked_symbol(vocab, piece, at..at + 1, part)));
        } else if has_marks {
            symbols.extend(char_ranges(piece).map(|range| marked_symbol(vocab, piece, range, part)));
        } else {
            symbols.extend(char_ranges(piece).map(|range| match &piece[range.clone()] {
                &[byte] => Symbol::new(range, self.single_ids[usize::from(byte)]),
                key => Symbol::new(range, vocab.lookup(key).unwrap_or(Symbol::NO_ID)),
            }));
        }
        if self.resolve == Resolve::BeforeMerging && symbols.iter().any(|symbol| symbol.id == Symbol::NO_ID) {
            self.replace_missing(vocab, piece, part, symbols)?;
        }
        Ok(())
    }

    /// Follows Hugging Face, which falls back on a symbol's whole spelling, marks included, and
    /// holds an unknown token back until the next known symbol, behind any fallback bytes.
    fn replace_missing(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        part: WordPart,
        symbols: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        let rule = self.unmatched.rule;
        let mut held: Option<Symbol> = None;
        for symbol in std::mem::take(symbols) {
            if symbol.id != Symbol::NO_ID {
                symbols.extend(held.take().into_iter().chain([symbol]));
                continue;
            }
            let spelling = spelled(vocab, marked_key(vocab, piece, symbol.range(), part));
            if let Some(ids) = self.unmatched.fallback(&spelling) {
                // Tokens that outnumber the bytes, or jump the held token, get empty spans.
                let room = held.map_or(symbol.range(), |held| held.start as usize..held.start as usize);
                let surplus = spelling.len().saturating_sub(room.len());
                let edge = |tokens: usize| room.start + tokens.saturating_sub(surplus);
                symbols.extend(ids.enumerate().map(|(i, id)| Symbol::new(edge(i)..edge(i + 1), id)));
                held = held.map(|held| Symbol { end: symbol.end, ..held });
                continue;
            }
            match (rule.unknown, &mut held) {
                (Some(_), Some(held)) if rule.fuse => held.end = symbol.end,
                (Some(id), _) => symbols.extend(held.replace(Symbol { id, ..symbol })),
                (None, _) if rule.fail => return Err(EncodeError::NoToken(piece[symbol.range()].to_vec())),
                (None, _) => {}
            }
        }
        symbols.extend(held);
        Ok(())
    }
}

fn marked_symbol(vocab: &Vocab, piece: &[u8], range: Range<usize>, part: WordPart) -> Symbol {
    let id = vocab.lookup(&marked_key(vocab, piece, range.clone(), part));
    Symbol::new(range, id.unwrap_or(Symbol::NO_ID))
}

fn marked_key(vocab: &Vocab, piece: &[u8], range: Range<usize>, part: WordPart) -> Vec<u8> {
    let notation = vocab.notation();
    let prefix = notation.continuation.as_deref().filter(|_| range.start > 0 || !part.starts_word);
    let suffix = notation.word_end.as_deref().filter(|_| range.end == piece.len() && part.ends_word);
    [prefix.unwrap_or("").as_bytes(), &piece[range], suffix.unwrap_or("").as_bytes()].concat()
}

fn spelled(vocab: &Vocab, key: Vec<u8>) -> Vec<u8> {
    if !vocab.is_byte_level() {
        return key;
    }
    key.into_iter().map(crate::vocab::notation::char_of_byte).collect::<String>().into_bytes()
}
