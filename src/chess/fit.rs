//! Finds the notation that a vocabulary was made for.

use super::{Notation, famous_games};
use crate::{
    Tokenizer, load,
    vocab::{TokenId, TokenKind, Vocab},
};
use std::{cmp::Reverse, collections::BTreeSet};

pub(super) const OWN_NOTATIONS: [(&str, Notation); 5] = [
    ("chess-atomic", Notation::Extended),
    ("chess-lossless", Notation::Extended),
    ("chess-uci", Notation::Uci),
    ("chess-squares", Notation::Uci),
    ("chess-chars", Notation::Movetext),
];

pub(super) fn own_notation(tokenizer: &Tokenizer) -> Notation {
    let vocab = tokenizer.vocab();
    if !is_made_for_chess(vocab) {
        return Notation::Numbered;
    }
    // By content, because a built-in may have been exported or given another token.
    let extends = |known: Tokenizer| {
        known.vocab().tokens().all(|token| vocab.token(token.id()).is_some_and(|ours| ours.label() == token.label()))
    };
    let built_in = OWN_NOTATIONS.into_iter().find(|(name, _)| load::open(name).is_ok_and(extends));
    built_in.map_or_else(|| best_fit(tokenizer), |(_, notation)| notation)
}

/// Whether most tokens longer than a byte could be part of a game.
fn is_made_for_chess(vocab: &Vocab) -> bool {
    let could_be_moves =
        |text: &[u8]| text.iter().all(|byte| b" \n#()*+-./0123456789;=BEKNOPQRWabcdefghnoqrx".contains(byte));
    let longer =
        vocab.tokens().filter(|token| is_text(token.kind())).map(|token| token.text()).filter(|text| text.len() > 1);
    let lead: isize = longer.map(|text| if could_be_moves(&text) { 1 } else { -1 }).sum();
    lead >= 0
}

pub(super) fn is_text(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Ordinary | TokenKind::Continuation)
}

/// The notation that puts the most of a vocabulary to use on some sample games, and of equals, the
/// one with the longest tokens.
fn best_fit(tokenizer: &Tokenizer) -> Notation {
    let games = famous_games();
    let vocab = tokenizer.vocab();
    let mut encoder = tokenizer.encoder();
    let fit = |&notation: &Notation| {
        let mut ids = Vec::new();
        for transcript in games.iter().map(|game| game.transcript(notation)) {
            // A vocabulary without an unknown token may know only some of the moves.
            if encoder.encode_into(transcript.text(), &mut ids).is_err() {
                ids.extend(transcript.text().split(' ').flat_map(|word| encoder.encode(word)).flatten());
            }
        }
        let text_of = |&id: &TokenId| Some(vocab.token(id).filter(|token| is_text(token.kind()))?.text());
        // Digits, and the bytes of a byte-level vocabulary, are there whatever it was made for.
        let is_evidence =
            |text: &[u8]| text.len() > 1 || !(vocab.is_byte_level() || text.iter().all(u8::is_ascii_digit));
        let used = ids.iter().collect::<BTreeSet<_>>().into_iter().filter_map(text_of).filter(|text| is_evidence(text));
        // A long token says much more than two short ones.
        let weight: usize = used.map(|text| text.len().pow(2)).sum();
        let known_len: usize = ids.iter().filter_map(text_of).map(|text| text.len()).sum();
        Reverse((weight, 10_000 * known_len / ids.len().max(1)))
    };
    Notation::ALL.iter().copied().min_by_key(fit).unwrap_or(Notation::Numbered)
}
