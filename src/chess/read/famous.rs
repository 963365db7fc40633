//! The games that are built in.

use super::{GameText, parser::Parser};
use crate::chess::Game;

/// The first of the famous games, between players who are given ratings.
pub fn sample_game() -> Game {
    let mut game = famous_games().swap_remove(0);
    game.tags.extend(["WhiteElo", "BlackElo"].map(|tag| (tag.to_owned(), "2000".to_owned())));
    game
}

/// A few famous games, which between them use every flag of extended notation.
pub fn famous_games() -> Vec<Game> {
    let drafts = Parser::games_in(include_str!("../../../assets/games/famous.pgn"), 1);
    drafts.into_iter().flat_map(|draft| GameText { draft, number: 1, line: 1, path: None }.play()).collect()
}
