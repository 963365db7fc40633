//! Reading and writing chess games, the chess tokenizers, and the commands.

#[cfg(feature = "app")]
mod commands;
#[cfg(feature = "app")]
#[path = "../harness/mod.rs"]
mod harness;
mod inspection;
mod legality;
mod outputs;
mod properties;
mod reading;
#[cfg(feature = "app")]
mod schemes;
mod tokenizers;

use mergewalk::chess::{Game, Games, Notation, ReadError};

/// Each game in a notation, or its error.
fn convert(input: impl AsRef<[u8]>, notation: Notation) -> Vec<String> {
    let line = |game: Result<Game, ReadError>| match game {
        Ok(game) => game.transcript(notation).text().to_owned(),
        Err(error) => error.to_string(),
    };
    Games::new(input.as_ref()).map(line).collect()
}

/// As much as can be read of the first game.
fn game(input: &str) -> Game {
    match Games::new(input.as_bytes()).next().unwrap() {
        Ok(game) => game,
        Err(ReadError::Game(bad)) => bad.game,
        Err(error) => panic!("{error}"),
    }
}

fn from_fen(fen: &str, moves: &str) -> String {
    format!("[FEN \"{fen}\"]\n\n{moves}")
}
