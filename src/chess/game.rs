//! A game: its tags, and its main line checked against the rules.

use super::{Cause, Ply, Position, Side, fault::Objection, fen::Setup, legality::resolve, written::Written};
use crate::text::{floor_char, visible_within};
use std::fmt;

/// The most plies in a game. The longest that the rules allow has 17,697.
pub const MAX_PLIES: usize = 50_000;

/// Far longer than any move.
pub(super) const MAX_KEPT_WORD_LEN: usize = 64;
const STANDARD_NAMES: [&str; 7] = ["", "?", "standard", "chess", "normal", "classical", "fromposition"];
const CHESS960_NAMES: [&str; 5] = ["chess960", "960", "fischerandom", "fischerrandom", "fischerrandomchess"];

/// The number of a move, and who makes it. It displays as `12.` or `12...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MoveNumber {
    /// It goes up after each move by Black.
    pub number: usize,
    /// The side that moves.
    pub side: Side,
}

impl fmt::Display for MoveNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, if self.side == Side::White { "." } else { "..." })
    }
}

/// The tags and main line of a game. Read one with [`Games`](super::Games).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    pub(super) tags: Vec<(String, String)>,
    pub(super) setup: Setup,
    pub(super) plies: Vec<Ply>,
    pub(super) unplayed: Vec<String>,
    pub(super) result: Option<&'static str>,
}

#[doc(hidden)]
impl Game {
    /// The value of a tag such as `White`, as the file has it: it may hold control characters.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The rating in the tag `WhiteElo` or `BlackElo`.
    pub(super) fn rating(&self, tag: &str) -> Option<u32> {
        self.tag(tag)?.trim().parse().ok()
    }

    /// The same start, without tags or moves.
    pub(super) fn emptied(&self) -> Game {
        Game::starting_at(self.setup.clone())
    }

    pub(super) fn starting_at(setup: Setup) -> Game {
        Game { tags: Vec::new(), setup, plies: Vec::new(), unplayed: Vec::new(), result: None }
    }

    /// Its legal moves.
    pub fn plies(&self) -> &[Ply] {
        &self.plies
    }

    /// In a [bad game](super::BadGame), the words from the first that could not be played.
    pub fn unplayed(&self) -> &[String] {
        &self.unplayed
    }

    /// Whether its first word is a move, legal or not.
    pub fn has_moves(&self) -> bool {
        !self.plies.is_empty() || self.unplayed.first().is_some_and(|word| Written::parse(word).is_some())
    }

    /// `1-0`, `0-1`, `1/2-1/2` or `*`.
    pub fn result(&self) -> &'static str {
        let tagged = || self.tag("Result").and_then(result_named);
        self.result.filter(|&result| result != "*").or_else(tagged).unwrap_or("*")
    }

    /// Whether it starts as standard chess does. A line of moves cannot say any other start.
    pub fn has_usual_start(&self) -> bool {
        self.setup.position.0.same_position(&Position::default().0)
    }

    /// The board after the first `plies` plies, or after the last if there are fewer.
    pub fn position_after(&self, plies: usize) -> Position {
        let mut position = self.setup.position.clone();
        self.plies.iter().take(plies).for_each(|ply| ply.replay(&mut position.0));
        position
    }

    /// The FEN of its starting position, and of the position after each ply.
    pub fn fens(&self) -> impl Iterator<Item = String> {
        let after = self.plies.iter().scan(self.setup.clone(), |setup, &ply| {
            setup.play(ply);
            Some(setup.to_fen())
        });
        std::iter::once(self.setup.to_fen()).chain(after)
    }

    /// The same game with only its first plies.
    pub fn cut_to(mut self, plies: usize) -> Game {
        self.plies.truncate(plies);
        Game { unplayed: Vec::new(), ..self }
    }

    pub(super) fn quote(&self, index: usize, word: &str) -> String {
        format!("`{}{}`", self.move_number(index), visible_within(word.as_bytes(), 24))
    }

    /// The number of the ply at `index`.
    pub fn move_number(&self, index: usize) -> MoveNumber {
        let from_white = index + usize::from(self.setup.position.to_move() == Side::Black);
        let side = if from_white.is_multiple_of(2) { Side::White } else { Side::Black };
        MoveNumber { number: self.setup.move_number.saturating_add(from_white / 2), side }
    }
}

pub(super) fn result_named(word: &str) -> Option<&'static str> {
    match word {
        "1-0" | "1–0" | "1:0" => Some("1-0"),
        "0-1" | "0–1" | "0:1" => Some("0-1"),
        "1/2-1/2" | "1/2–1/2" | "1/2" | "½-½" | "½–½" | "0.5-0.5" => Some("1/2-1/2"),
        "*" => Some("*"),
        _ => None,
    }
}

/// Plays a game word by word.
pub(super) struct Player {
    pub game: Game,
    position: Position,
    is_stopped: bool,
}

impl Player {
    /// The error is why the board cannot be set up as the tags say. Nothing is played then.
    pub fn new(tags: Vec<(String, String)>, result: Option<&'static str>) -> (Player, Option<String>) {
        let mut game = Game { tags, result, ..Game::starting_at(Setup::usual(false)) };
        let error = setup_of(&game).map(|setup| game.setup = setup).err();
        (Player { position: game.setup.position.clone(), game, is_stopped: error.is_some() }, error)
    }

    /// Only the first word that fails `check` or cannot be played is an error. It and the rest are kept as written.
    pub fn play_checked(
        &mut self,
        word: &str,
        check: impl FnOnce(&Game) -> Result<(), Objection>,
    ) -> Result<Option<Ply>, Objection> {
        let outcome =
            if self.is_stopped { Ok(None) } else { check(&self.game).and_then(|()| self.play_legally(word)).map(Some) };
        self.is_stopped |= outcome.is_err();
        if self.is_stopped {
            self.game.unplayed.push(word.to_owned());
        }
        outcome
    }

    /// Takes back the last move, which is then the first word that is not played.
    pub fn take_back(&mut self, word: &str) {
        self.game.plies.pop();
        self.game.unplayed.push(word.to_owned());
        self.is_stopped = true;
    }

    fn play_legally(&mut self, word: &str) -> Result<Ply, Objection> {
        let game = &mut self.game;
        let quoted = || game.quote(game.plies.len(), word);
        let written = Written::parse(word).ok_or_else(|| {
            let why = match word {
                "N" => "stands apart from its square; join the two, or remove the `N` if it marks a novelty",
                _ => "is not a move in SAN, UCI or extended notation",
            };
            (Cause::Malformed, format!("{} {why}", quoted()))
        })?;
        let legal = resolve(&self.position.0, written)
            .map_err(|(cause, reason)| (cause, format!("{} is illegal: {reason}", quoted())))?;
        let ply = Ply::play(&mut self.position.0, legal, game.setup.is_chess960);
        game.plies.push(ply);
        Ok(ply)
    }
}

fn setup_of(game: &Game) -> Result<Setup, String> {
    let variant = game.tag("Variant").unwrap_or("");
    let name = variant.to_lowercase().replace([' ', '-', '_'], "");
    let is_chess960 = CHESS960_NAMES.contains(&name.as_str());
    if !is_chess960 && !STANDARD_NAMES.contains(&name.as_str()) {
        let shown = &variant[..floor_char(variant, MAX_KEPT_WORD_LEN)];
        return Err(format!("the variant `{shown}` is not supported; only standard chess and Chess960 are"));
    }
    match game.tag("FEN").filter(|fen| !fen.trim().is_empty()) {
        Some(fen) => Setup::from_fen(fen, is_chess960).map_err(|reason| format!("its FEN is not valid: {reason}")),
        None => Ok(Setup::usual(is_chess960)),
    }
}
