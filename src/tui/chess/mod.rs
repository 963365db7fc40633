//! The Chess screen: the board, the moves and their tokens, in step.

mod actions;
mod analysis;
pub(super) mod board;
mod findings;
mod games;
mod kept;
mod keys;
mod moves;
mod page;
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
use analysis::{Analysis, Choice, StackRow};
use keys::{GAMES_KEYS, KEYS};
use mergewalk::{
    Options, Tokenizer,
    chess::{Games, Inspection, Next, Notation, Scheme},
    text::is_id_line,
};
use page::{GamePage, Source, Wanted};
use ratatui::layout::Rect;
use std::{
    cell::{Cell, RefCell},
    num::NonZeroUsize,
    sync::Arc,
    time::Instant,
};

/// A longer text of the other screens is not looked at for moves.
const MAX_ADOPTED_LEN: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Question {
    Moves,
    Context,
    Game,
    Search,
}

enum Dialog {
    Prompt(Prompt<Question>),
    Tokenizers(Picker<Tokenizer>),
    Files(Picker<GamePage>),
}

pub struct ChessScreen {
    page: GamePage,
    games: ListCursor,
    games_are_focused: bool,
    /// The selected one follows the session's tokenizer.
    stack: Vec<Choice>,
    row: usize,
    /// The notation that the command line asked for, instead of each tokenizer's own.
    notation: Option<Notation>,
    context: usize,
    /// The tokenizer revision and the options that the latest analysis was started for.
    followed: (u64, Options),
    analysis: Option<Analysis>,
    task: Task<Analysis>,
    /// Gives the page with a game, and the game's place in it.
    search: Task<anyhow::Result<(GamePage, usize)>>,
    query: String,
    shows_next: bool,
    /// The plies that have been played on the board.
    step: usize,
    /// The step to start at once the first game is analysed, unless that is to be its fault.
    first_step: Option<usize>,
    /// The selected token of the selected row. Without one, the whole move is selected.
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
            page: GamePage::default(),
            games: ListCursor::default(),
            games_are_focused: false,
            stack: Vec::new(),
            row: 0,
            notation: None,
            context: mergewalk::chess::DEFAULT_CONTEXT.get(),
            followed: (0, Options::default()),
            analysis: None,
            task: Task::default(),
            search: Task::default(),
            query: String::new(),
            shows_next: false,
            step: 0,
            first_step: None,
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
            ChessScreen { page: GamePage::famous(), notation, context: context.get(), ..ChessScreen::default() };
        self.screens.chess.set_stack(tokenizers)?;
        self.screens.tab = Tab::Chess;
        Ok(())
    }

    /// Puts the games of a file on the Chess screen.
    pub fn open_games(
        &mut self,
        name: &str,
        open: impl Fn() -> Games<'static> + Send + Sync + 'static,
        can_reopen: bool,
    ) -> anyhow::Result<()> {
        let page = GamePage::read(name, open())?;
        let page = page.with_origin(can_reopen.then(|| Arc::new(open) as Source), self.session.tokenizer());
        self.screens.chess.show_page(page, &mut self.session);
        Ok(())
    }
}

impl ChessScreen {
    pub fn tokenizers(&self) -> impl Iterator<Item = &Tokenizer> {
        self.stack.iter().map(|choice| &choice.tokenizer)
    }

    pub fn set_stack(&mut self, tokenizers: Vec<Tokenizer>) -> anyhow::Result<()> {
        anyhow::ensure!(
            tokenizers.len() <= tokens::MAX_STACK,
            "at most {} tokenizers can be stacked",
            tokens::MAX_STACK
        );
        self.stack = tokenizers.into_iter().map(|tokenizer| Choice { tokenizer, notation: self.notation }).collect();
        Ok(())
    }

    /// Shows some moves in each tokenizer's own notation.
    pub fn show_moves(&mut self, text: &str, session: &mut Session) {
        match GamePage::of_text(text, session.tokenizer()) {
            Ok(mut page) => {
                page.verbatim = Some(false);
                self.show_page(page, session);
            }
            Err(error) => session.fail(error),
        }
    }

    /// What may follow the selected token, or else the move, if that is asked for and anything can.
    fn next(&self) -> Option<Next> {
        let (row, seen) = self.selected_row().zip(self.seen()).filter(|_| self.shows_next)?;
        let (game, transcript) = (&self.analysis.as_ref()?.entry.game, seen.transcript());
        let end_of = |plies: usize| plies.checked_sub(1).map_or(0, |ply| transcript.moves()[ply].end);
        let token = self.token.and_then(|index| seen.tokens().get(index));
        let plies = token.map_or(self.step, |token| token.plies.start).min(game.plies().len());
        let end = token.map_or(end_of(self.step), |token| token.span.end).max(end_of(plies));
        row.continuations().within(game, plies, transcript.text().get(end_of(plies)..end)?)
    }

    fn seek(&mut self, wanted: Wanted) {
        let page = self.page.clone();
        self.search.start(move || page.find(&wanted));
    }

    /// The place of the selected game in its file.
    fn game_place(&self) -> usize {
        self.page.first + self.games.selected
    }

    fn step_count(&self) -> usize {
        self.analysis.as_ref().map_or(0, |analysis| analysis.entry.len())
    }

    /// The index of the ply that was just played.
    fn ply(&self) -> Option<usize> {
        self.step.checked_sub(1)
    }

    fn selected_row(&self) -> Option<&StackRow> {
        self.analysis.as_ref()?.rows.get(self.row)
    }

    fn seen(&self) -> Option<&Inspection> {
        self.selected_row()?.seen.as_ref().ok()
    }

    fn go_to(&mut self, step: usize) {
        (self.step, self.token) = (step.min(self.step_count()), None);
    }

    fn show_page(&mut self, page: GamePage, session: &mut Session) {
        self.search.cancel();
        page.remark().into_iter().for_each(|remark| session.tell(remark));
        (self.games, self.games_are_focused, self.page) = (ListCursor::default(), page.entries.len() > 1, page);
        self.analyse(session);
    }

    fn analyse(&mut self, session: &Session) {
        if let Some(entry) = self.page.entries.get(self.games.selected).cloned() {
            let (stack, options) = (self.stack.clone(), session.options());
            let (is_verbatim, decoder) = (self.page.is_verbatim(&entry), self.page.decoder.clone());
            self.task.start(move || Analysis::new(entry, stack, options, is_verbatim, decoder.as_ref()));
        }
    }

    fn follow(&mut self, session: &Session) {
        if self.page.entries.is_empty() {
            let text = Some(session.text()).filter(|text| text.len() <= MAX_ADOPTED_LEN && !is_id_line(text));
            let adopted = text.and_then(|text| GamePage::of_text(text, session.tokenizer()).ok());
            self.page = adopted.filter(|page| page.entries[0].game.has_moves()).unwrap_or_else(GamePage::famous);
            self.page.verbatim = Some(false);
        }
        let now = (session.tokenizer_revision(), session.options());
        let before = std::mem::replace(&mut self.followed, now);
        if before.0 != now.0 {
            // A stack that was set up beforehand may have the session's tokenizer in any row.
            let is_sessions =
                |tokenizer: &Tokenizer| before.0 == 0 && tokenizer.about().name == session.tokenizer().about().name;
            let row = self.tokenizers().position(is_sessions);
            self.row = row.unwrap_or(self.row);
            let choice = Choice { tokenizer: session.tokenizer().clone(), notation: self.notation };
            match self.stack.get_mut(self.row) {
                Some(selected) => *selected = choice,
                None => self.stack.push(choice),
            }
        }
        if before != now {
            self.analyse(session);
        }
    }

    fn take_analysis(&mut self, analysis: Analysis) {
        self.token = None;
        if self.analysis.as_ref().is_none_or(|shown| !Arc::ptr_eq(&shown.entry, &analysis.entry)) {
            let asked = if self.search.is_busy() { self.first_step } else { self.first_step.take() };
            let fault = analysis.entry.fault().filter(|_| asked.is_none());
            self.step = asked.or(fault.map(|fault| fault.ply + 1)).unwrap_or(0).min(analysis.entry.len());
            self.token = fault.and(analysis.rows.get(self.row)).and_then(|row| row.dead_end);
            self.playback.pause();
        }
        self.stack.iter_mut().zip(&analysis.rows).for_each(|(choice, row)| choice.notation = Some(row.scheme.notation));
        self.analysis = Some(analysis);
    }

    fn tick_dialog(&mut self, session: &mut Session) -> Wake {
        match self.dialog.as_deref_mut() {
            Some(Dialog::Tokenizers(picker)) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(tokenizer) => self.add_row(tokenizer, session),
            },
            Some(Dialog::Files(picker)) => match picker.poll(session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(page) => self.show_page(page, session),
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
            None => match GamePage::of_text(text, session.tokenizer()) {
                Ok(page) => self.show_page(page, session),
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
        match self.search.poll() {
            Some(Ok((page, index))) => {
                (self.page, self.games.selected) = (page, index);
                self.analyse(session);
            }
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        self.task.poll().into_iter().for_each(|analysis| self.take_analysis(analysis));
        let (step, playing) = self.playback.advance(now, self.step, self.step_count());
        if step != self.step {
            self.go_to(step);
        }
        dialog.min(playing).min(Wake::soon_if(self.task.is_busy() || self.search.is_busy()))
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
            at: (self.page.is_famous && self.games.selected > 0).then_some(self.game_place() + 1),
            ..Place::of([("chess", true)]).leaving_out("the notation", self.stack.iter().any(is_written_otherwise))
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        self.first_step = place.step;
        if place.at.is_some() && self.page.entries.is_empty() {
            self.page = GamePage::famous();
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
