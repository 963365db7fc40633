//! From a model's ids back to games.

use super::{
    draft::{Decoded, Draft},
    parser::Parser,
};
use crate::{
    Tokenizer,
    chess::{
        Notation, Scheme, SchemeError, Writing,
        roles::{IdRole, decode, stray_id},
    },
    corpus::IdType,
    pipeline::fen::POSITION_LEN,
    vocab::TokenId,
};
use std::sync::Arc;

/// Far more than the longest game has.
const MAX_CARRIED_IDS: usize = 1 << 20;

/// How ids are to be read as games.
#[derive(Clone, Debug)]
pub struct IdReading {
    pub tokenizer: Tokenizer,
    /// `None` for the tokenizer's own.
    pub writing: Option<Writing>,
    /// The type of the ids in a raw shard. `None` for the [smallest that fits](IdType::fitting).
    pub id_type: Option<IdType>,
}

impl From<Tokenizer> for IdReading {
    fn from(tokenizer: Tokenizer) -> Self {
        IdReading { tokenizer, writing: None, id_type: None }
    }
}

pub(super) struct Decoder {
    reading: IdReading,
    /// It is found when the first ids come, since a file of moves needs none.
    scheme: Option<Scheme>,
    /// The start of a game that goes on in the next block of a flat shard.
    carried: Vec<TokenId>,
}

impl Decoder {
    pub fn new(reading: IdReading) -> Self {
        Decoder { reading, scheme: None, carried: Vec::new() }
    }

    pub fn scheme(&mut self) -> Result<Scheme, SchemeError> {
        let IdReading { tokenizer, writing, .. } = &self.reading;
        let scheme = self.scheme.take().map_or_else(|| Scheme::new(tokenizer.clone(), writing.clone()), Ok)?;
        Ok(self.scheme.insert(scheme).clone())
    }

    /// The games that end in this block.
    pub fn games_in_block(&mut self, scheme: &Scheme, ids: &[TokenId], line: usize) -> Vec<Draft> {
        self.carried.extend(ids);
        let starts_line = |&id: &TokenId| {
            let text = scheme.tokenizer.vocab().token(id).map(|token| token.text()).unwrap_or_default();
            scheme.speller.is_none() && (text.starts_with(b";") || text.starts_with(b"\n"))
        };
        let end = match scheme.writing() {
            Writing::Positions => Some(self.carried.len() - self.carried.len() % POSITION_LEN),
            _ => scheme.game_ends(&self.carried).pop().max(self.carried.iter().rposition(starts_line)),
        };
        let end = end.filter(|&end| end > 0);
        let end = end.unwrap_or(if self.carried.len() > MAX_CARRIED_IDS { self.carried.len() } else { 0 });
        divide(scheme, &Vec::from_iter(self.carried.drain(..end)), line)
    }

    /// The game that the last block of a shard leaves open.
    pub fn rest(&mut self, line: usize) -> Vec<Draft> {
        let rest = std::mem::take(&mut self.carried);
        self.scheme.as_ref().map(|scheme| divide(scheme, &rest, line)).unwrap_or_default()
    }
}

/// The games of a row: one at least, and more if end tokens, `;` or line ends divide it.
pub(super) fn games_in_row(scheme: &Scheme, ids: &[TokenId], line: usize) -> Vec<Draft> {
    let games = divide(scheme, ids, line);
    if games.is_empty() { vec![Draft::new()] } else { games }
}

fn divide(scheme: &Scheme, ids: &[TokenId], line: usize) -> Vec<Draft> {
    if *scheme.writing() == Writing::Positions {
        let len = if ids.len().is_multiple_of(POSITION_LEN) { POSITION_LEN } else { ids.len() };
        return ids.chunks(len).map(|ids| position(scheme, ids, line)).collect();
    }
    let mut games = Vec::new();
    let mut start = 0;
    for end in scheme.game_ends(ids).into_iter().chain([ids.len()]) {
        let own = &ids[std::mem::replace(&mut start, end)..end];
        if !own.iter().any(|&id| scheme.role(id).is_said()) {
            continue;
        }
        let mut found = match &scheme.speller {
            Some(speller) => vec![Draft::spelled(Arc::clone(speller))],
            None => games_in_text(scheme, own, line),
        };
        if let [only] = &mut found[..] {
            only.ids = Some(own.to_vec());
        }
        if let Some(first) = found.first_mut() {
            let separators = own.iter().filter(|&&id| scheme.role(id) == IdRole::Separator);
            first.separators =
                separators.filter_map(|&id| Some(scheme.tokenizer.vocab().token(id)?.to_string())).collect();
        }
        games.extend(found);
    }
    games
}

/// A game that starts at the position, and has no moves.
fn position(scheme: &Scheme, ids: &[TokenId], line: usize) -> Draft {
    let mut draft = Draft::new();
    match scheme.tokenizer.decode(ids) {
        Ok(fen) => draft.tags.push(("FEN".to_owned(), fen)),
        Err(error) => draft.fail(line, error.to_string()),
    }
    draft.ids = Some(ids.to_vec());
    draft
}

fn games_in_text(scheme: &Scheme, ids: &[TokenId], line: usize) -> Vec<Draft> {
    let text = decode(&scheme.tokenizer, ids);
    let mut found = Parser::games_in(&text, line);
    if found.is_empty() && !text.trim().is_empty() {
        found.push(Draft::new());
    }
    let is_uci = scheme.writing().notation() == Some(Notation::Uci);
    let mut rest_of_text = text.as_str();
    for game in &mut found {
        let words = game.written.moves.iter().map(|span| &game.written.text[span.clone()]);
        rest_of_text = words.fold(rest_of_text, |rest, word| rest.split_once(word).map_or("", |(_, rest)| rest));
        // Up to the next game, which starts with `;`, its first number or a new line.
        let tail = rest_of_text.split([';', '\n']).next().unwrap_or_default().to_owned();
        game.decoded = Some(Decoded { is_uci, tail, stray_id: stray_id(&scheme.tokenizer, ids) });
    }
    for game in found.iter_mut().rev().skip(1).filter_map(|game| game.decoded.as_mut()) {
        game.tail.truncate(game.tail.find(" 1.").unwrap_or(game.tail.len()));
    }
    found
}
