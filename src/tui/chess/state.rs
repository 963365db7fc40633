//! What the Chess screen saves of itself. Of a file of games, that is only the game in view.

use super::{ChessScreen, page::GamePage};
use crate::tui::{
    saved_tokenizer::{Opener, SavedTokenizer},
    screen::Persistent,
    session::Session,
    view_flags::ViewFlags,
};
use anyhow::Result;
use mergewalk::chess::{DEFAULT_CONTEXT, Games};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    stack: Vec<SavedTokenizer>,
    /// The name of each row's notation, unless it has its own.
    notations: Vec<Option<String>>,
    /// The text of each row's scheme, if one was typed or named.
    schemes: Vec<Option<String>>,
    /// `None` for one of the famous games.
    game: Option<SavedGame>,
    /// The index of the game to select, among the famous ones or those of a file that has just been opened.
    game_index: Option<usize>,
    /// `None` until a game is shown, which then starts at its first fault.
    step: Option<usize>,
    /// `None` for the usual context.
    context: Option<usize>,
    shows_next: bool,
    is_rotated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedGame {
    source: String,
    pub pgn: String,
    /// Its text, if it is tokenized as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written: Option<String>,
}

impl ChessScreen {
    pub(super) fn saved_game(&self) -> Option<SavedGame> {
        let entry = self.page.entries.get(self.games.selected).filter(|_| !self.page.is_famous)?;
        let mut pgn = entry.game.to_pgn();
        // The screen also shows the moves from an illegal one on, which PGN leaves out.
        let result_at = pgn.rfind(entry.game.result()).unwrap_or(pgn.len());
        pgn.insert_str(result_at, &entry.game.unplayed().iter().map(|word| format!("{word} ")).collect::<String>());
        let written = entry
            .written
            .as_ref()
            .filter(|_| self.page.is_verbatim(entry) && entry.game.has_usual_start())
            .map(|written| written.text().to_owned());
        Some(SavedGame { source: self.page.name.clone(), pgn, written: written.filter(|text| !text.is_empty()) })
    }

    /// The index of the game in view, if it is one of the famous games.
    pub(super) fn famous_game(&self) -> Option<usize> {
        self.page.is_famous.then_some(self.games.selected)
    }
}

impl Persistent for ChessScreen {
    type State = State;

    fn save(&self, _: &Session) -> State {
        State {
            stack: self.stack.iter().map(|choice| (&choice.tokenizer).into()).collect(),
            notations: self
                .stack
                .iter()
                .map(|choice| choice.notation.map(|notation| notation.name().to_owned()))
                .collect(),
            schemes: self.stack.iter().map(|choice| Some(choice.spelling.as_ref()?.source().to_owned())).collect(),
            game: self.saved_game(),
            game_index: self.famous_game(),
            step: self.first_step.or(self.analysis.as_ref().map(|_| self.step)),
            context: (self.context != DEFAULT_CONTEXT.get()).then_some(self.context),
            shows_next: self.shows_next,
            is_rotated: self.is_rotated,
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        let present = self.save(session);
        if state.stack != present.stack {
            self.set_stack(opener.open_all(&state.stack)?)?;
        }

        match &state.game {
            Some(game) if state.game != present.game => {
                let text = game.written.as_ref().unwrap_or(&game.pgn);
                self.page = GamePage::read(&game.source, Games::new(text.as_bytes()))?;
                self.page.verbatim = Some(game.written.is_some());
            }
            None if state.game_index.is_some() && !self.page.is_famous => self.page = GamePage::famous(),
            _ => {}
        }
        self.context = state.context.filter(|&context| context > 0).unwrap_or(DEFAULT_CONTEXT.get());
        self.shows_next = state.shows_next;
        self.is_rotated = state.is_rotated;
        self.first_step = state.step;
        self.analysis = None;
        self.follow(session);
        for (choice, name) in self.stack.iter_mut().zip(&state.notations) {
            choice.notation = name.as_ref().and_then(|name| name.parse().ok());
        }
        for (choice, source) in self.stack.iter_mut().zip(&state.schemes) {
            choice.spelling = source.as_ref().map(|source| source.parse().map(Arc::new)).transpose()?;
        }
        self.select_game(state.game_index.unwrap_or(self.game_place()), session);
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if !flags.tokenizers.is_empty() {
            let is_stacked = flags.shows("chess") && flags.tokenizers.len() > 1;
            state.stack = if is_stacked { flags.tokenizers.clone() } else { Vec::new() };
            state.notations.clear();
            state.schemes.clear();
        }
        state.game_index = flags.at.map(|number| number.saturating_sub(1)).or(state.game_index);
        state.step = flags.step.or(state.step);
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.game == second.game
    }
}
