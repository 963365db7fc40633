//! From a model's ids back to games.

use super::{
    draft::{Decoded, Draft, UNKNOWN},
    parser::Parser,
};
use crate::{
    Tokenizer,
    chess::{Notation, fit::own_notation},
    vocab::{TokenId, TokenKind},
};
use std::cell::OnceCell;

/// Far more than the longest game has.
const MAX_CARRIED_IDS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Text,
    Unknown,
    Padding,
    /// A special token, which stands between games.
    Boundary,
}

fn part(tokenizer: &Tokenizer, id: TokenId) -> Part {
    let is_padding = |label: &[u8]| label.windows(3).any(|three| three.eq_ignore_ascii_case(b"pad"));
    match tokenizer.vocab().token(id).map(|token| (token.kind(), token.label())) {
        None | Some((TokenKind::Unknown, _)) => Part::Unknown,
        Some((TokenKind::Special, label)) if is_padding(label) => Part::Padding,
        Some((TokenKind::Special, _)) => Part::Boundary,
        Some(_) => Part::Text,
    }
}

/// The ids after the last special token that is no padding.
pub(crate) fn last_game<'a>(tokenizer: &Tokenizer, ids: &'a [TokenId]) -> &'a [TokenId] {
    ids.rsplit(|&id| part(tokenizer, id) == Part::Boundary).next().unwrap_or(ids)
}

/// The text of one game. Some decoders drop an unknown token, which would hide the move that it stands for.
pub(crate) fn decode(tokenizer: &Tokenizer, ids: &[TokenId]) -> String {
    let is_said = |&id: &TokenId| matches!(part(tokenizer, id), Part::Text | Part::Unknown);
    let ids = Vec::from_iter(ids.iter().copied().filter(is_said));
    let runs =
        ids.split(|&id| part(tokenizer, id) == Part::Unknown).map(|run| tokenizer.decode(run).unwrap_or_default());
    Vec::from_iter(runs).join(&format!(" {UNKNOWN} "))
}

pub(super) struct Decoder {
    pub tokenizer: Tokenizer,
    /// The start of a game that goes on in the next block of a flat shard.
    carried: Vec<TokenId>,
    is_uci: OnceCell<bool>,
}

impl Decoder {
    pub fn new(tokenizer: Tokenizer) -> Self {
        Decoder { tokenizer, carried: Vec::new(), is_uci: OnceCell::new() }
    }

    /// The games of a row: one at least, and more if special tokens, `;` or line ends divide it.
    pub fn games_in(&self, ids: &[TokenId], line: usize) -> Vec<Draft> {
        let games = self.divide(ids, line);
        if games.is_empty() { vec![Draft::new()] } else { games }
    }

    /// The games that end in this block.
    pub fn games_in_block(&mut self, ids: &[TokenId], line: usize) -> Vec<Draft> {
        self.carried.extend(ids);
        let starts_game = |&id: &TokenId| {
            let text = self.tokenizer.vocab().token(id).map(|token| token.text()).unwrap_or_default();
            part(&self.tokenizer, id) == Part::Boundary || text.starts_with(b";") || text.starts_with(b"\n")
        };
        let end = ids.iter().rposition(starts_game).map(|at| self.carried.len() - ids.len() + at);
        let end = end.unwrap_or(if self.carried.len() > MAX_CARRIED_IDS { self.carried.len() } else { 0 });
        let whole = Vec::from_iter(self.carried.drain(..end));
        self.divide(&whole, line)
    }

    /// The game that the last block of a shard leaves open.
    pub fn rest(&mut self, line: usize) -> Vec<Draft> {
        let rest = std::mem::take(&mut self.carried);
        self.divide(&rest, line)
    }

    fn divide(&self, mut ids: &[TokenId], line: usize) -> Vec<Draft> {
        let tokenizer = &self.tokenizer;
        let mut games = Vec::new();
        let is_said = |&id: &TokenId| matches!(part(tokenizer, id), Part::Text | Part::Unknown);
        while let Some(start) = ids.iter().position(is_said) {
            let len = ids[start..].iter().position(|&id| part(tokenizer, id) == Part::Boundary);
            let (own, rest) = ids.split_at(len.map_or(ids.len(), |len| start + len + 1));
            let text = decode(tokenizer, own);
            let mut found = Parser::games_in(&text, line);
            if found.is_empty() && !text.trim().is_empty() {
                found.push(Draft::new());
            }
            let is_uci = *self.is_uci.get_or_init(|| own_notation(tokenizer) == Notation::Uci);
            let stray_id = own.iter().find(|&&id| tokenizer.vocab().token(id).is_none()).map(|id| {
                let last = tokenizer.vocab().id_limit().saturating_sub(1);
                format!("id {id} is not in this tokenizer's vocabulary, whose ids end at {last}")
            });
            let mut rest_of_text = text.as_str();
            for game in &mut found {
                let words = game.written.moves.iter().map(|span| &game.written.text[span.clone()]);
                rest_of_text =
                    words.fold(rest_of_text, |rest, word| rest.split_once(word).map_or("", |(_, rest)| rest));
                // Up to the next game, which starts with `;`, its first number or a new line.
                let tail = rest_of_text.split([';', '\n']).next().unwrap_or_default().to_owned();
                game.decoded = Some(Decoded { is_uci, tail, stray_id: stray_id.clone() });
            }
            for game in found.iter_mut().rev().skip(1).filter_map(|game| game.decoded.as_mut()) {
                game.tail.truncate(game.tail.find(" 1.").unwrap_or(game.tail.len()));
            }
            if let [only] = &mut found[..] {
                only.ids = Some(own.to_vec());
            }
            games.extend(found);
            ids = rest;
        }
        games
    }
}
