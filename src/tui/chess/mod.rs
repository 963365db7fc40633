//! The Chess screen: the board, the moves and their tokens, in step.

mod actions;
mod board;
mod findings;
mod games;
mod kept;
mod keys;
mod moves;
mod shelf;
mod study;
#[cfg(test)]
mod tests;
mod tokens;
mod view;

pub use kept::KeptGame;

use super::{
    App, Place, Tab,
    canvas::Canvas,
    keys::{Key, Section},
    pickers::{self, Outcome, Picker},
    screen::{Pointer, Screen, Wake},
    session::Session,
    task::Task,
    widgets::{
        line::Prompt,
        list::{self, ListCursor},
        playback::{self, Playback},
    },
};
use keys::{GAMES_KEYS, KEYS};
use mergewalk::{
    Options, Tokenizer,
    chess::{Games, Inspection, Notation, Scheme},
};
use ratatui::layout::Rect;
use shelf::Shelf;
use std::{
    cell::{Cell, RefCell},
    num::NonZeroUsize,
    sync::Arc,
    time::Instant,
};
use study::{Choice, Lane, Study};

/// A longer text of the other screens is not looked at for moves.
const MAX_ADOPTED_LEN: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Question {
    Moves,
    Context,
}

enum Dialog {
    Prompt(Prompt<Question>),
    Tokenizers(Picker<Tokenizer>),
    Files(Picker<Shelf>),
}

pub struct ChessScreen {
    shelf: Shelf,
    games: ListCursor,
    games_are_focused: bool,
    /// The selected one follows the session's tokenizer.
    stack: Vec<Choice>,
    lane: usize,
    /// The notation that the command line asked for, instead of each tokenizer's own.
    notation: Option<Notation>,
    context: usize,
    /// The tokenizer revision and the options that the latest study was started for.
    followed: (u64, Options),
    study: Option<Study>,
    task: Task<Study>,
    /// The plies that have been played on the board.
    step: usize,
    /// The step to start at once the first game is studied.
    first_step: usize,
    /// The selected token of the selected lane. Without one, the whole move is selected.
    token: Option<usize>,
    /// Where the moves and the tokens were last scrolled to, which only drawing can tell.
    moves: RefCell<ListCursor>,
    first_chip_ply: Cell<usize>,
    playback: Playback,
    is_rotated: bool,
    dialog: Option<Box<Dialog>>,
}

impl Default for ChessScreen {
    fn default() -> Self {
        ChessScreen {
            shelf: Shelf::default(),
            games: ListCursor::default(),
            games_are_focused: false,
            stack: Vec::new(),
            lane: 0,
            notation: None,
            context: mergewalk::chess::DEFAULT_CONTEXT.get(),
            followed: (0, Options::default()),
            study: None,
            task: Task::default(),
            step: 0,
            first_step: 0,
            token: None,
            moves: RefCell::default(),
            first_chip_ply: Cell::new(0),
            playback: Playback::default(),
            is_rotated: false,
            dialog: None,
        }
    }
}

impl App {
    /// Opens on the Chess screen, with these tokenizers stacked. The first must be the session's.
    pub fn chess(
        &mut self,
        tokenizers: Vec<Tokenizer>,
        notation: Option<Notation>,
        context: NonZeroUsize,
    ) -> anyhow::Result<()> {
        self.screens.chess =
            ChessScreen { shelf: Shelf::famous(), notation, context: context.get(), ..ChessScreen::default() };
        self.screens.chess.set_stack(tokenizers)?;
        self.screens.tab = Tab::Chess;
        Ok(())
    }

    /// Puts the games of a file on the Chess screen.
    pub fn read_games(&mut self, name: &str, games: Games<'_>) -> anyhow::Result<()> {
        self.screens.chess.show_shelf(Shelf::read(name, games)?, &mut self.session);
        Ok(())
    }
}

impl ChessScreen {
    pub fn tokenizers(&self) -> impl Iterator<Item = &Tokenizer> {
        self.stack.iter().map(|choice| &choice.tokenizer)
    }

    pub fn set_stack(&mut self, tokenizers: Vec<Tokenizer>) -> anyhow::Result<()> {
        anyhow::ensure!(
            tokenizers.len() <= tokens::MAX_LANES,
            "at most {} tokenizers can be stacked",
            tokens::MAX_LANES
        );
        self.stack = tokenizers.into_iter().map(|tokenizer| Choice { tokenizer, notation: self.notation }).collect();
        Ok(())
    }

    fn step_count(&self) -> usize {
        self.study.as_ref().map_or(0, |study| study.entry.len())
    }

    /// The index of the ply that was just played.
    fn ply(&self) -> Option<usize> {
        self.step.checked_sub(1)
    }

    fn selected_lane(&self) -> Option<&Lane> {
        self.study.as_ref()?.lanes.get(self.lane)
    }

    fn seen(&self) -> Option<&Inspection> {
        self.selected_lane()?.seen.as_ref().ok()
    }

    fn go_to(&mut self, step: usize) {
        (self.step, self.token) = (step.min(self.step_count()), None);
    }

    fn show_shelf(&mut self, shelf: Shelf, session: &mut Session) {
        shelf.remark().into_iter().for_each(|remark| session.tell(remark));
        (self.games, self.games_are_focused, self.shelf) = (ListCursor::default(), shelf.entries.len() > 1, shelf);
        self.restudy(session);
    }

    fn restudy(&mut self, session: &Session) {
        if let Some(entry) = self.shelf.entries.get(self.games.selected).cloned() {
            let (stack, options) = (self.stack.clone(), session.options());
            self.task.start(move || Study::new(entry, stack, options));
        }
    }

    fn follow(&mut self, session: &Session) {
        if self.shelf.entries.is_empty() {
            let adopted = (session.text().len() <= MAX_ADOPTED_LEN).then(|| Shelf::of_text(session.text()).ok());
            self.shelf =
                adopted.flatten().filter(|shelf| shelf.entries[0].game.has_moves()).unwrap_or_else(Shelf::famous);
        }
        let now = (session.tokenizer_revision(), session.options());
        let before = std::mem::replace(&mut self.followed, now);
        if before.0 != now.0 {
            // A stack that was set up beforehand may have the session's tokenizer in any lane.
            let is_sessions =
                |tokenizer: &Tokenizer| before.0 == 0 && tokenizer.about().name == session.tokenizer().about().name;
            let lane = self.tokenizers().position(is_sessions);
            self.lane = lane.unwrap_or(self.lane);
            let choice = Choice { tokenizer: session.tokenizer().clone(), notation: self.notation };
            match self.stack.get_mut(self.lane) {
                Some(selected) => *selected = choice,
                None => self.stack.push(choice),
            }
        }
        if before != now {
            self.restudy(session);
        }
    }

    fn take_study(&mut self, study: Study) {
        if self.study.as_ref().is_none_or(|shown| !Arc::ptr_eq(&shown.entry, &study.entry)) {
            self.step = std::mem::take(&mut self.first_step).min(study.entry.len());
            self.playback.pause();
        }
        self.stack.iter_mut().zip(&study.lanes).for_each(|(choice, lane)| choice.notation = Some(lane.scheme.notation));
        (self.study, self.token) = (Some(study), None);
    }

    fn tick_dialog(&mut self, session: &mut Session) -> Wake {
        match self.dialog.as_deref_mut() {
            Some(Dialog::Tokenizers(picker)) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(tokenizer) => self.add_lane(tokenizer, session),
            },
            Some(Dialog::Files(picker)) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(shelf) => self.show_shelf(shelf, session),
            },
            Some(Dialog::Prompt(_)) | None => return Wake::Never,
        }
        self.dialog = None;
        Wake::Never
    }
}

impl Screen for ChessScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if self.dialog.is_some() {
            self.dialog_key(key, session);
        } else if let Some(action) = GAMES_KEYS.action(key).filter(|_| self.games_are_focused) {
            self.act(action, session);
        } else if let Some(action) = playback::KEYS.action(key) {
            self.games_are_focused = false;
            self.playback.act(action, self.step, self.step_count()).into_iter().for_each(|step| self.go_to(step));
        } else if let Some(rows) = list::KEYS.action(key) {
            self.scroll(self.games_are_focused, rows, session);
        } else {
            return KEYS.action(key).map(|action| self.act(action, session)).is_some();
        }
        true
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match self.dialog.as_deref_mut() {
            Some(Dialog::Prompt(prompt)) => prompt.input.paste(text),
            Some(Dialog::Tokenizers(picker)) => picker.paste(text),
            Some(Dialog::Files(picker)) => picker.paste(text),
            None => match Shelf::of_text(text) {
                Ok(shelf) => self.show_shelf(shelf, session),
                Err(error) => session.fail(error.context("cannot read the pasted text")),
            },
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        match self.dialog.as_deref_mut() {
            Some(Dialog::Tokenizers(picker)) => picker.point(pointer),
            Some(Dialog::Files(picker)) => picker.point(pointer),
            Some(Dialog::Prompt(_)) => {}
            None => self.point_at_pane(pointer, session),
        }
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        let dialog = self.tick_dialog(session);
        self.follow(session);
        self.task.poll().into_iter().for_each(|study| self.take_study(study));
        let (step, playing) = self.playback.advance(now, self.step, self.step_count());
        if step != self.step {
            self.go_to(step);
        }
        dialog.min(playing).min(Wake::soon_if(self.task.is_busy()))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn active_keys(&self) -> Vec<Section> {
        match self.dialog.as_deref() {
            Some(Dialog::Prompt(prompt)) => prompt.keys(),
            Some(Dialog::Tokenizers(_) | Dialog::Files(_)) => pickers::keys(),
            None => {
                // The footer has room for one stepping key beside this screen's own.
                let mut stepping = playback::KEYS.section();
                stepping.hints.iter_mut().skip(1).for_each(|hint| hint.footer = None);
                if self.games_are_focused {
                    vec![GAMES_KEYS.section(), stepping, KEYS.section().without_footer(), list::KEYS.section()]
                } else {
                    vec![stepping, KEYS.section(), list::KEYS.section()]
                }
            }
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), GAMES_KEYS.section(), playback::KEYS.section(), list::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section(), playback::KEYS.section()]
    }

    fn place(&self, _: &Session) -> Place {
        let is_written_otherwise = |choice: &Choice| {
            choice.notation.is_some_and(|notation| Scheme::new(choice.tokenizer.clone(), None).notation != notation)
        };
        Place {
            step: Some(self.step).filter(|&step| step > 0),
            at: (self.shelf.is_famous && self.games.selected > 0).then_some(self.games.selected + 1),
            ..Place::of([("chess", true)]).leaving_out("the notation", self.stack.iter().any(is_written_otherwise))
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        self.first_step = place.step.unwrap_or(0);
        if place.at.is_some() && self.shelf.entries.is_empty() {
            self.shelf = Shelf::famous();
        }
        self.follow(session);
        place
            .at
            .into_iter()
            .for_each(|number| self.scroll(true, number.saturating_sub(1).min(isize::MAX as usize) as isize, session));
    }

    fn is_typing(&self) -> bool {
        self.dialog.is_some()
    }
}
