//! A scheme's spelling together with a vocabulary: games become ids, and ids become games.

mod diagnose;
mod follow;
mod tables;

pub(super) use follow::Fit;

use super::{
    Game, Ply, Side, Square, Transcript,
    roles::IdRole,
    spelling::{Entry, Field, MoveValues, Spelling, values_of},
};
use crate::{
    Options, Tokenizer,
    model::{EncodeError, Role},
    pipeline::Slot,
    vocab::{TokenId, TokenKind},
};
use std::{ops::Range, sync::Arc};
use tables::{GameTable, Lacking, MoveTable};

/// No scheme has a token for passing, so it shows as UCI writes it.
const NULL_MOVE: &str = "0000";

#[derive(Debug)]
pub(super) struct Speller {
    pub spelling: Arc<Spelling>,
    pub tokenizer: Tokenizer,
    unknown: Option<TokenId>,
    line_end: Option<TokenId>,
    /// For each field of a move and each of its values, the first value with the same text.
    first_alike: Vec<Vec<u8>>,
    start: Vec<GameTable>,
    of_move: Vec<MoveTable>,
    end: Vec<GameTable>,
}

/// One token of a game, with what it is there for.
#[derive(Clone, Debug)]
pub(super) struct SpelledToken {
    /// `None` if the vocabulary lacks it, and has no unknown token.
    pub id: Option<TokenId>,
    /// It is empty for a token that says nothing, such as padding.
    pub text: String,
    pub ply: Option<usize>,
    pub part: Option<&'static str>,
}

impl SpelledToken {
    fn silent(id: TokenId) -> Self {
        SpelledToken { id: Some(id), text: String::new(), ply: None, part: None }
    }
}

impl Speller {
    pub fn new(spelling: Arc<Spelling>, tokenizer: &Tokenizer) -> Speller {
        let vocab = tokenizer.vocab();
        let mut tokens = Vec::new();
        for token in vocab.tokens().filter(|token| !matches!(token.kind(), TokenKind::Unknown | TokenKind::Unused)) {
            // A scheme may write a token as its file does, such as `Ġe4`, or as its text.
            let spelled = token.spelling().into_owned();
            let text = str::from_utf8(token.label()).ok().filter(|&text| text != spelled).map(str::to_owned);
            tokens.extend(
                text.into_iter().chain([spelled]).filter(|text| !text.is_empty()).map(|text| (text, token.id())),
            );
        }
        let first_alike =
            Field::OF_MOVE.map(|field| Vec::from_iter(spelling.first_alike(field).map(|first| first as u8)));
        let game_tables = |entries: &[Entry], part| {
            entries.iter().map(|entry| GameTable::new(&spelling, entry, part, &tokens)).collect()
        };
        Speller {
            unknown: vocab.tokens().find(|token| token.kind() == TokenKind::Unknown).map(|token| token.id()),
            line_end: vocab.id_of_label(b"\n"),
            start: game_tables(&spelling.start, "start"),
            of_move: spelling
                .of_move
                .iter()
                .map(|entry| MoveTable::new(&spelling, entry, &first_alike, &tokens))
                .collect(),
            end: game_tables(&spelling.end, "end"),
            first_alike: first_alike.into(),
            spelling,
            tokenizer: tokenizer.clone(),
        }
    }

    pub fn is_in_move(&self, id: TokenId) -> bool {
        self.of_move.iter().any(|table| table.says(Some(id)).is_some())
    }

    pub fn is_in_start(&self, id: TokenId) -> bool {
        self.start.iter().any(|table| table.has(id))
    }

    /// Whether any entry can come out as this token.
    pub fn explains(&self, id: TokenId) -> bool {
        self.is_in_move(id) || self.is_in_start(id) || self.end.iter().any(|table| table.has(id))
    }

    /// Whether the token is the first of a game, and whether it is the last.
    pub fn opens_and_closes(&self, id: TokenId) -> [bool; 2] {
        [self.start.first(), self.end.last()]
            .map(|table| table.is_some_and(|table| table.has(id)) && !self.is_in_move(id))
    }

    pub fn role(&self, id: TokenId) -> IdRole {
        match self.tokenizer.vocab().kind(id) {
            Some(TokenKind::Special) if self.explains(id) => IdRole::Text,
            // `chess encode` puts a line end between the games of a shard if there is no EOS.
            _ if Some(id) == self.line_end && !self.explains(id) => IdRole::Boundary,
            _ => match IdRole::of(&self.tokenizer, id) {
                // A scheme that someone wrote down lists its separators.
                IdRole::Separator if !self.spelling.is_known() => IdRole::Text,
                role => role,
            },
        }
    }

    /// The ids of a move with these values, one for each entry that does not come out empty.
    pub fn ids_of(&self, values: MoveValues) -> impl Iterator<Item = Result<TokenId, Lacking>> {
        let values = self.first_of(values);
        self.of_move.iter().filter_map(move |table| table.id(values).transpose())
    }

    fn first_of(&self, values: MoveValues) -> MoveValues {
        std::array::from_fn(|field| self.first_alike[field][usize::from(values[field])])
    }

    fn values(&self, ply: Ply) -> Option<MoveValues> {
        Some(values_of(&ply.0?, self.spelling.mirror_black))
    }

    /// The ids of a game. A token that the vocabulary lacks becomes the unknown token, if there is one.
    pub fn encode(&self, game: &Game, options: Options) -> Result<Vec<TokenId>, EncodeError> {
        let [start, end] = self.frame(game, options);
        let id_of = |token: SpelledToken| token.id.ok_or_else(|| EncodeError::NoToken(token.text.into_bytes()));
        let mut ids = Vec::with_capacity(start.len() + game.plies().len() * self.of_move.len() + end.len());
        for token in start {
            ids.push(id_of(token)?);
        }
        for (index, &ply) in game.plies().iter().enumerate() {
            let len = ids.len();
            let is_known =
                self.values(ply).is_some_and(|values| self.ids_of(values).all(|id| id.map(|id| ids.push(id)).is_ok()));
            if !is_known {
                ids.truncate(len);
                for token in self.tokens_of_move(ply, index) {
                    ids.push(id_of(token)?);
                }
            }
        }
        for token in end {
            ids.push(id_of(token)?);
        }
        Ok(ids)
    }

    /// The same tokens, each with its text. The words after an illegal move have no id and no part.
    pub fn tokens(&self, game: &Game, options: Options) -> Vec<SpelledToken> {
        let [start, end] = self.frame(game, options);
        let played = game.plies().iter().enumerate().flat_map(|(index, &ply)| self.tokens_of_move(ply, index));
        let unplayed = (game.plies().len()..).zip(game.unplayed());
        let unplayed =
            unplayed.map(|(ply, word)| SpelledToken { id: None, text: word.clone(), ply: Some(ply), part: None });
        start.into_iter().chain(played).chain(unplayed).chain(end).collect()
    }

    fn tokens_of_move(&self, ply: Ply, index: usize) -> Vec<SpelledToken> {
        let token =
            |id: Option<TokenId>, text, part| SpelledToken { id: id.or(self.unknown), text, ply: Some(index), part };
        let Some(values) = self.values(ply) else { return vec![token(None, NULL_MOVE.to_owned(), Some("move"))] };
        let of_entry = |(table, entry): (&MoveTable, &Entry)| {
            let id = table.id(self.first_of(values)).transpose()?;
            Some(token(id.ok(), self.spelling.write_move(entry, values), Some(table.part)))
        };
        self.of_move.iter().zip(&self.spelling.of_move).filter_map(of_entry).collect()
    }

    /// The tokens before the moves and after them. The tokenizer's template serves a scheme that has none.
    fn frame(&self, game: &Game, options: Options) -> [Vec<SpelledToken>; 2] {
        if self.start.is_empty() && self.end.is_empty() {
            let slots = if options.add_special { self.tokenizer.template.slots(false) } else { &[] };
            let mut halves = slots.split(|slot| matches!(slot, Slot::Input { role: Role::Text, .. }));
            let token =
                |slot: &Slot| if let Slot::Token { id, .. } = *slot { Some(SpelledToken::silent(id)) } else { None };
            return [(); 2].map(|()| halves.next().into_iter().flatten().filter_map(token).collect());
        }
        let vocab = self.tokenizer.vocab();
        let token = |(table, entry): (&GameTable, &Entry)| {
            let text = Some(self.spelling.write_game(entry, game)).filter(|text| !text.is_empty())?;
            let id = vocab.id_of_spelling(&text).or_else(|| vocab.id_of_label(text.as_bytes())).or(self.unknown);
            Some(SpelledToken { id, text, ply: None, part: Some(table.part) })
        };
        [(&self.start, &self.spelling.start), (&self.end, &self.spelling.end)]
            .map(|(tables, entries)| tables.iter().zip(entries).filter_map(token).collect())
    }

    /// Writes tokens on one line, and gives the bytes of each.
    pub fn transcript(&self, tokens: &[SpelledToken]) -> (Transcript, Vec<Range<usize>>) {
        let joint = self.spelling.joint();
        let Transcript { mut text, mut moves } = Transcript::default();
        let mut spans = Vec::with_capacity(tokens.len());
        for token in tokens {
            let goes_on = token.ply.is_some_and(|ply| ply < moves.len());
            if !text.is_empty() && !token.text.is_empty() {
                text.push_str(if goes_on { joint } else { " " });
            }
            let span = text.len()..text.len() + token.text.len();
            text.push_str(&token.text);
            if let Some(ply) = token.ply {
                // A move whose entries all come out empty has no token.
                moves.resize(moves.len().max(ply + 1), span.start..span.start);
                moves[ply].end = span.end;
            }
            spans.push(span);
        }
        (Transcript { text, moves }, spans)
    }

    /// The squares of the board that a token names in a move by `side`.
    pub fn squares_named(&self, id: TokenId, side: Side) -> Vec<Square> {
        let said = self.of_move.iter().filter_map(|table| table.says(Some(id)));
        let mut squares = Vec::from_iter(
            said.flat_map(|possible| [Field::From, Field::To].map(|field| possible.only(field))).flatten(),
        );
        squares.dedup();
        squares.into_iter().map(|value| self.square(value, side)).collect()
    }

    fn square(&self, value: usize, side: Side) -> Square {
        Square(cozy_chess::Square::index(value)).mirrored_if(self.spelling.mirror_black && side == Side::Black)
    }
}
