//! Games to ids, for training.

use super::{Game, Games, Scheme, Writing, roles::decode, sample_game};
use crate::{
    Options,
    model::EncodeError,
    pipeline::{Encoder, fen::POSITION_LEN},
    text::visible_within,
    vocab::{TokenId, TokenKind},
};

/// Why a game has no ids to train on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GameEncodeError {
    /// The vocabulary lacks a token. The text says which, and for what.
    #[error("{0}")]
    UnknownToken(String),
    #[error(transparent)]
    Encode(#[from] EncodeError),
}

/// Encodes games one after another. Each thread needs its own.
#[derive(Debug)]
pub struct GameEncoder<'s> {
    scheme: &'s Scheme,
    pub(super) encoder: Encoder<'s>,
}

impl Scheme {
    pub fn encoder(&self) -> GameEncoder<'_> {
        GameEncoder { scheme: self, encoder: self.tokenizer.encoder() }
    }

    /// Divides the ids of a game into what the model reads at once: all of them, or each position.
    pub fn rows<'i>(&self, ids: &'i [TokenId]) -> impl Iterator<Item = &'i [TokenId]> + use<'i> {
        ids.chunks(if *self.writing() == Writing::Positions { POSITION_LEN } else { ids.len().max(1) })
    }

    /// Whether the moves of a game can be read from its ids again.
    pub(super) fn gives_back(&self, game: &Game, ids: &[TokenId]) -> bool {
        match (&self.speller, self.writing()) {
            (Some(speller), _) => {
                let mut read = game.emptied();
                speller.read(&mut read, ids).fault.is_none() && read.plies() == game.plies()
            }
            (None, Writing::Positions) => true,
            _ => Games::last_in(&decode(&self.tokenizer, ids)).play().is_ok_and(|read| read.plies() == game.plies()),
        }
    }

    /// Whether that is so for a sample game, or else cannot be told because the vocabulary lacks some of its moves.
    pub fn keeps_moves(&self) -> bool {
        let game = sample_game();
        self.encoder().encode_known(&game, Options::default()).ok().is_none_or(|ids| self.gives_back(&game, &ids))
    }
}

impl GameEncoder<'_> {
    /// The ids of a game, with the unknown token wherever the vocabulary lacks one.
    pub fn encode(&mut self, game: &Game, options: Options) -> Result<Vec<TokenId>, EncodeError> {
        match (&self.scheme.speller, self.scheme.writing()) {
            (Some(speller), _) => speller.encode(game, options),
            (None, Writing::Text(notation)) => self.encoder.encode(options.input(game.transcript(*notation).text())),
            (None, _) => {
                let mut ids = Vec::with_capacity(POSITION_LEN * (game.plies().len() + 1));
                game.fens().try_for_each(|fen| self.encoder.encode_into(&fen, &mut ids))?;
                Ok(ids)
            }
        }
    }

    /// The same, but a game with an unknown token fails.
    pub fn encode_known(&mut self, game: &Game, options: Options) -> Result<Vec<TokenId>, GameEncodeError> {
        let vocab = self.scheme.tokenizer.vocab();
        let encoded = self.encode(game, options);
        if encoded.as_ref().is_ok_and(|ids| ids.iter().all(|&id| vocab.kind(id) != Some(TokenKind::Unknown))) {
            return Ok(encoded?);
        }
        let seen = self.scheme.inspect(game, options)?;
        let unknown = seen.tokens().iter().filter(|token| token.is_unknown).map(|token| token.span.clone());
        let Some(span) = unknown.chain(seen.dropped().iter().filter(|_| encoded.is_err()).cloned()).next() else {
            return Ok(encoded?);
        };
        let transcript = seen.transcript();
        let token = visible_within(&transcript.text().as_bytes()[span.clone()], 40);
        let lacks_ratings = ["WhiteElo", "BlackElo"].iter().any(|tag| game.rating(tag).is_none());
        let purpose = match transcript.moves().iter().position(|ply| ply.contains(&span.start)) {
            Some(ply) => format!(", which move {} needs", game.move_number(ply).to_string().trim_end_matches('.')),
            None if lacks_ratings && self.scheme.writing().uses_ratings() => {
                "; the scheme writes both ratings, and the game lacks WhiteElo or BlackElo".to_owned()
            }
            None => String::new(),
        };
        Err(GameEncodeError::UnknownToken(format!("the vocabulary has no token `{token}`{purpose}")))
    }
}
