//! Finds the notation that a vocabulary was made for.

use super::{Notation, famous_games, sample_game, written::Written};
use crate::{
    Tokenizer, load,
    vocab::{TokenId, TokenKind, Vocab},
};
use std::{borrow::Cow, cmp::Reverse, collections::BTreeSet};

/// Enough to have captures and castling, and too few to need a rare character.
const SAMPLE_PLIES: usize = 24;

/// The built-ins that cut a text. The other two follow a known scheme.
const OWN_NOTATIONS: [(&str, Notation); 3] =
    [("chess-atomic", Notation::Extended), ("chess-lossless", Notation::Extended), ("chess-chars", Notation::Movetext)];

/// The notation of the built-in that a tokenizer is. It goes by content, because a built-in may have been
/// exported or given another token.
pub(super) fn built_in_notation(tokenizer: &Tokenizer) -> Option<Notation> {
    let vocab = tokenizer.vocab();
    let extends = |known: Tokenizer| {
        known.vocab().tokens().all(|token| vocab.token(token.id()).is_some_and(|ours| ours.label() == token.label()))
    };
    OWN_NOTATIONS.into_iter().find(|(name, _)| load::open(name).is_ok_and(extends)).map(|(_, notation)| notation)
}

/// The notation to give a tokenizer games in, unless it can read none.
pub(super) fn best_notation(tokenizer: &Tokenizer, is_made_for_chess: bool) -> Option<Notation> {
    let vocab = tokenizer.vocab();
    let notation = if is_made_for_chess { best_fit(tokenizer) } else { Notation::Numbered };
    let sample = sample_game().cut_to(SAMPLE_PLIES).transcript(notation);
    let is_known = |&id: &TokenId| vocab.kind(id) != Some(TokenKind::Unknown);
    let reads_sample = tokenizer.encode(sample.text()).is_ok_and(|ids| !ids.is_empty() && ids.iter().all(is_known));
    // A list of whole moves may hold only those of its training games.
    let is_list_of_moves = || {
        let words = Vec::from_iter(vocab.tokens().filter(|token| is_text(token.kind())).map(|token| token.spelling()));
        let moves = Vec::from_iter(words.iter().filter(|word| Written::parse(word).is_some()));
        let names_a_piece = |word: &&Cow<'_, str>| word.starts_with(char::is_uppercase);
        moves.len() * 10 >= words.len() * 9 && moves.iter().any(names_a_piece)
    };
    (reads_sample || is_list_of_moves()).then_some(notation)
}

/// Whether most tokens longer than a byte could be part of a game.
pub(super) fn is_made_for_chess(vocab: &Vocab) -> bool {
    let could_be_moves =
        |text: &[u8]| text.iter().all(|byte| b" \n#()*+-./0123456789;=BEKNOPQRWabcdefghnoqrx_t".contains(byte));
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
