//! The classic mistakes in a first BPE encoder, each as the tokens that it would give.

use crate::{Stepper, model::Span, vocab::TokenId};

/// The ids that come of changing each piece's starting symbols by `encode`. `walk` is at step 0.
fn by_piece(walk: &Stepper, encode: impl Fn(&[Span]) -> Vec<Span>) -> Vec<TokenId> {
    let symbols = Vec::from_iter(walk.spans());
    symbols.chunk_by(|a, b| a.piece == b.piece).flat_map(encode).filter_map(|span| span.id).collect()
}

/// Always merging the leftmost pair that can merge, whatever its rank.
pub(super) fn leftmost_first(walk: &Stepper) -> Vec<TokenId> {
    by_piece(walk, |symbols| {
        let mut tokens = Vec::<Span>::new();
        for mut last in symbols.iter().cloned() {
            while let Some(pair) = tokens.last().and_then(|before| walk.pair_of(before, &last)) {
                tokens.pop();
                last = pair.merged;
            }
            tokens.push(last);
        }
        tokens
    })
}

/// Going over each piece once. If `may_grow`, a token that was just made may take the next symbol too.
pub(super) fn one_pass(walk: &Stepper, may_grow: bool) -> Vec<TokenId> {
    by_piece(walk, |symbols| {
        let mut tokens = Vec::<Span>::new();
        let mut is_open = false;
        for symbol in symbols {
            let pair = tokens.last().filter(|_| is_open).and_then(|before| walk.pair_of(before, symbol));
            is_open = may_grow || pair.is_none();
            tokens.truncate(tokens.len() - usize::from(pair.is_some()));
            tokens.push(pair.map_or_else(|| symbol.clone(), |pair| pair.merged));
        }
        tokens
    })
}

/// Taking the longest token each time, as WordPiece does: each one's text, and its id if it has one.
pub(crate) fn longest_matches(walk: &Stepper) -> Vec<(&[u8], Option<TokenId>)> {
    let vocab = walk.model().vocab();
    let longest = vocab.longest_key_len();
    let mut found = Vec::new();
    for piece in walk.pieces() {
        let mut rest = &walk.text()[piece.at];
        if piece.fixed.is_some() {
            found.push((rest, piece.fixed));
            continue;
        }
        while !rest.is_empty() {
            let token = (1..=rest.len().min(longest)).rev().find_map(|len| Some((len, vocab.lookup(&rest[..len])?)));
            let text;
            (text, rest) = rest.split_at(token.map_or(1, |(len, _)| len));
            found.push((text, token.map(|(_, id)| id)));
        }
    }
    found
}
