//! Training a vocabulary on games.

use super::{Game, Games, Notation};
use crate::{
    export::ExportFormat,
    train::{Alphabet, Recipe, TrainError},
};

/// A move number or a move, each with the space before it.
const WITHIN_MOVES: &str = r" ?;?[0-9]+\.+| ?[^ \n]+";
const WITHIN_GAMES: &str = r"[^\n]+";
/// What a trained vocabulary has to put between games.
pub const END_OF_GAME: &str = "[EOS]";

/// How to learn BPE over the characters of a notation. A token never spans games, and spans moves only if asked.
pub fn recipe(notation: Notation, across_moves: bool) -> Result<Recipe, TrainError> {
    let pattern = if across_moves { WITHIN_GAMES } else { WITHIN_MOVES };
    let recipe = Recipe::default().pattern_for(pattern, ExportFormat::TokenizerJson)?.alphabet(Alphabet::Seen);
    recipe.including(notation.characters()).special_token(END_OF_GAME)
}

/// Whether a recipe is one for games.
pub fn is_for_games(recipe: &Recipe) -> bool {
    [WITHIN_MOVES, WITHIN_GAMES].contains(&recipe.pattern_name())
}

/// The whole moves of a token that is a run of them from the start of a game.
pub fn opening(token: &[u8]) -> Option<Game> {
    let text = str::from_utf8(token).ok().filter(|text| !text.starts_with(' '))?;
    let game = Games::last_in(text).judge_by(false).game;
    let played = game.plies().len();
    let unfinished = game.unplayed().len();
    let game = game.cut_to(played);
    // Part of a move can read as another, as `e4` in `e2e4` does.
    let is_spelled = |&notation: &Notation| text.starts_with(game.transcript(notation).text());
    (played > 0 && unfinished <= 1 && Notation::ALL.iter().any(is_spelled)).then_some(game)
}
