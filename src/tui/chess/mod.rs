//! The Chess screen: the board, the moves and their tokens, in step.

mod actions;
mod analysis;
pub(super) mod board;
mod findings;
mod games;
mod keys;
mod moves;
mod page;
mod scheme_editor;
mod state;
#[cfg(test)]
mod tests;
mod tokens;
mod view;

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    editor::{self, EditAction},
    job::Job,
    keys::{Command, Key, Section},
    screen::{Legend, Screen, Wake},
    session::Session,
    widgets::{
        list::{self, ListCursor},
        playback::{self, Playback},
    },
};
use analysis::{Analysis, Choice, StackRow};
use keys::{GAMES_KEYS, KEYS, SCHEME_KEYS};
use mergewalk::{
    Options, Tokenizer,
    chess::{Games, IdReading, Inspection, Next, Writing},
    text::is_id_line,
};
use page::{GamePage, Wanted};
use ratatui::layout::Rect;
use scheme_editor::SchemeEditor;
use std::{
    cell::{Cell, RefCell},
    num::NonZeroUsize,
    sync::Arc,
    time::Instant,
};

/// A longer text of the other screens is not looked at for moves.
const MAX_ADOPTED_LEN: usize = 1 << 16;

const LEGEND: Legend = &[
    ("Board", "the position after the selected move"),
    ("Moves", "each move, its text for the model, and that text decoded"),
    ("total", "the tokens of the game up to and including a move"),
    ("& ? !", "a token that spans two moves, is unknown, or loses a mark"),
    ("Tokens", "the game as the model gets it, over each token's id"),
    ("│", "stands between the tokens of two moves"),
    ("from, to…", "the part of the move that a token spells"),
    ("Scheme", "the tokens that a move becomes, as chess.json lists them"),
    ("notation", "how the moves are written before they are tokenized"),
    ("Games", "the games of the file, or famous ones; ✗ marks a fault"),
];

pub struct ChessScreen {
    page: GamePage,
    games: ListCursor,
    games_are_focused: bool,
    /// The selected one follows the session's tokenizer.
    stack: Vec<Choice>,
    row: usize,
    /// The notation that the command line asked for, instead of each tokenizer's own. A scheme is not kept
    /// for further tokenizers, because it fits only the vocabulary that it was written for.
    notation: Option<Writing>,
    scheme_editor: Option<SchemeEditor>,
    context: usize,
    /// The tokenizer revision and the options that the latest analysis was started for.
    followed: Option<(u64, Options)>,
    analysis: Option<Analysis>,
    job: Job<Analysis>,
    /// Gives the page with a game, and the game's place in it.
    search: Job<anyhow::Result<(GamePage, usize)>>,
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
            scheme_editor: None,
            context: mergewalk::chess::DEFAULT_CONTEXT.get(),
            followed: None,
            analysis: None,
            job: Job::default(),
            search: Job::default(),
            query: String::new(),
            shows_next: false,
            step: 0,
            first_step: None,
            token: None,
            moves: RefCell::default(),
            first_chip_ply: Cell::new(0),
            playback: Playback::default(),
            is_rotated: false,
        }
    }
}

impl ChessScreen {
    /// Starts on the famous games, with these tokenizers stacked. The first must be the session's.
    pub fn set_up(
        &mut self,
        tokenizers: Vec<Tokenizer>,
        writing: Option<Writing>,
        context: NonZeroUsize,
    ) -> anyhow::Result<()> {
        *self = ChessScreen {
            page: GamePage::famous(),
            notation: writing,
            context: context.get(),
            ..ChessScreen::default()
        };
        self.set_stack(tokenizers)?;
        self.notation.take_if(|writing| !matches!(writing, Writing::Text(_)));
        Ok(())
    }

    /// Shows the games of a file.
    pub fn open_games(
        &mut self,
        name: &str,
        open: impl Fn() -> Games<'static> + Send + Sync + 'static,
        decoder: Option<IdReading>,
        can_reopen: bool,
        session: &mut Session,
    ) -> anyhow::Result<()> {
        self.show_page(GamePage::of_source(name, Arc::new(open), decoder, can_reopen)?, session);
        Ok(())
    }

    /// Has the next game that is shown start at this step.
    pub fn start_at(&mut self, step: usize) {
        self.first_step = Some(step);
    }

    pub fn set_stack(&mut self, tokenizers: Vec<Tokenizer>) -> anyhow::Result<()> {
        anyhow::ensure!(
            tokenizers.len() <= tokens::MAX_STACK,
            "at most {} tokenizers can be stacked",
            tokens::MAX_STACK
        );
        self.stack = tokenizers.into_iter().map(|tokenizer| Choice::new(tokenizer, self.notation.as_ref())).collect();
        Ok(())
    }

    /// Shows some moves in each tokenizer's own notation.
    pub fn show_moves(&mut self, text: &str, session: &mut Session) {
        match GamePage::of_text(text, self.decoder(session)) {
            Ok(mut page) => {
                page.verbatim = Some(false);
                self.show_page(page, session);
            }
            Err(error) => session.fail(error),
        }
    }

    /// How ids that the user brings now are to be read.
    fn decoder(&self, session: &Session) -> IdReading {
        let writing = self.stack.get(self.row).and_then(Choice::asked);
        IdReading { writing, ..session.tokenizer().clone().into() }
    }

    /// What may follow the selected token, or else the move, if that is asked for and anything can.
    fn next(&self) -> Option<Next> {
        let (row, seen) =
            self.selected_row().zip(self.seen()).filter(|(_, seen)| self.shows_next && seen.position(0).is_none())?;
        let game = &self.analysis.as_ref()?.entry.game;
        let transcript = seen.transcript();
        let end_of = |plies: usize| plies.checked_sub(1).map_or(0, |ply| transcript.moves()[ply].end);
        let token = self.token.and_then(|index| seen.tokens().get(index));
        let plies = token.map_or(self.step, |token| token.plies.start).min(game.plies().len());
        if seen.is_spelled() {
            let own = seen.tokens_of(plies);
            let end = self.token.map_or(if plies < self.step { own.end } else { own.start }, |index| index + 1);
            let ids = Vec::from_iter(seen.tokens().get(own.start..end)?.iter().map(|token| token.id));
            return row.continuations()?.within_ids(game, plies, &ids);
        }
        let end = token.map_or(end_of(self.step), |token| token.span.end).max(end_of(plies));
        row.continuations()?.within(game, plies, transcript.text().get(end_of(plies)..end)?)
    }

    fn seek(&mut self, wanted: Wanted) {
        let page = self.page.clone();
        self.search.spawn(move || page.find(&wanted));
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
        self.step = step.min(self.step_count());
        self.token = None;
    }

    fn show_page(&mut self, page: GamePage, session: &mut Session) {
        self.search.cancel();
        if let Some(remark) = page.remark() {
            session.tell(remark);
        }
        self.games = ListCursor::default();
        self.games_are_focused = page.entries.len() > 1;
        self.page = page;
        self.analyse(session);
    }

    fn analyse(&mut self, session: &Session) {
        if let Some(entry) = self.page.entries.get(self.games.selected).cloned() {
            let stack = self.stack.clone();
            let options = session.options();
            let is_verbatim = self.page.is_verbatim(&entry);
            let decoder = self.page.decoder.as_ref().map(|decoder| decoder.tokenizer.clone());
            self.job.spawn(move || Analysis::new(entry, &stack, options, is_verbatim, decoder.as_ref()));
        }
    }

    fn follow(&mut self, session: &Session) {
        if self.page.entries.is_empty() {
            let text = Some(session.text()).filter(|text| text.len() <= MAX_ADOPTED_LEN && !is_id_line(text));
            let adopted = text.and_then(|text| GamePage::of_text(text, self.decoder(session)).ok());
            self.page = adopted.filter(|page| page.entries[0].game.has_moves()).unwrap_or_else(GamePage::famous);
            self.page.verbatim = Some(false);
        }
        let now = (session.tokenizer_revision(), session.options());
        let before = self.followed.replace(now);
        if before.is_none_or(|(revision, _)| revision != now.0) {
            // A stack that was set up beforehand may have the session's tokenizer in any row.
            let is_sessions =
                |tokenizer: &Tokenizer| before.is_none() && tokenizer.about().name == session.tokenizer().about().name;
            let row = self.tokenizers().into_iter().position(is_sessions);
            self.row = row.unwrap_or(self.row);
            let asked = row.map_or_else(|| self.notation.clone(), |row| self.stack[row].asked());
            let choice = Choice::new(session.tokenizer().clone(), asked.as_ref());
            self.scheme_editor = None;
            match self.stack.get_mut(self.row) {
                Some(selected) => *selected = choice,
                None => self.stack.push(choice),
            }
        }
        if before != Some(now) {
            self.analyse(session);
        }
    }

    fn take_analysis(&mut self, analysis: Analysis) {
        self.token = None;
        if self.analysis.as_ref().is_none_or(|shown| !Arc::ptr_eq(&shown.listed, &analysis.listed)) {
            let asked = if self.search.is_busy() { self.first_step } else { self.first_step.take() };
            let fault = analysis.entry.fault().filter(|_| asked.is_none());
            self.step = asked.or(fault.map(|fault| fault.ply + 1)).unwrap_or(0).min(analysis.entry.len());
            self.token = fault.and(analysis.rows.get(self.row)).and_then(|row| row.dead_end);
            self.playback.pause();
        }
        self.step = self.step.min(analysis.entry.len());
        self.analysis = Some(analysis);
    }
}

impl Screen for ChessScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        if let Some(action) = command.action() {
            self.games_are_focused = false;
            if let Some(step) = self.playback.act(action, self.step, self.step_count()) {
                self.go_to(step);
            }
        } else if let Some(list::Move(rows)) = command.action() {
            self.scroll(self.games_are_focused, rows, session);
        } else if let Some(action) = command.action() {
            self.act(action, session);
        }
    }

    fn is_typing(&self) -> bool {
        self.is_editing_scheme()
    }

    fn type_key(&mut self, key: Key, session: &mut Session) {
        match (SCHEME_KEYS.action(key), editor::KEYS.action(key)) {
            (Some(action), _) => self.act(action, session),
            (_, Some(EditAction::Leave)) => self.close_scheme_editor(),
            _ => self.edit_scheme(session, |editor| editor.key(key)),
        }
    }

    fn stop_typing(&mut self, _: &mut Session) {
        self.close_scheme_editor();
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        if self.is_editing_scheme() {
            self.edit_scheme(session, |editor| editor.insert(text));
            return true;
        }
        match GamePage::of_text(text, self.decoder(session)) {
            Ok(page) => self.show_page(page, session),
            Err(error) => session.fail(error.context("cannot read the pasted text")),
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        self.point_at_pane(pointer, session);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        self.follow(session);
        match self.search.poll() {
            Some(Ok((page, index))) => {
                self.page = page;
                self.games.selected = index;
                self.analyse(session);
            }
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        if let Some(analysis) = self.job.poll() {
            self.take_analysis(analysis);
        }
        let (step, playing) = self.playback.advance(now, self.step, self.step_count());
        if step != self.step {
            self.go_to(step);
        }
        playing.min(Wake::soon_if(self.job.is_busy() || self.search.is_busy()))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn active_keys(&self) -> Vec<Section> {
        let stepping = playback::KEYS.section().with_first_in_footer();
        if self.is_editing_scheme() {
            vec![SCHEME_KEYS.section(), editor::KEYS.section()]
        } else if self.games_are_focused {
            vec![GAMES_KEYS.section(), stepping, KEYS.section().without_footer(), list::KEYS.section()]
        } else {
            vec![stepping, KEYS.section(), list::KEYS.section()]
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), GAMES_KEYS.section(), playback::KEYS.section(), list::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section(), playback::KEYS.section()]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> anyhow::Result<()> {
        let has_other_notation = |choice: &Choice| {
            choice.notation.is_some() && choice.notation != choice.own_writing().and_then(Writing::notation)
        };
        line.tokenizers(&self.tokenizers(), session)?;
        line.views("chess", &[]);
        line.flag("--step", Some(self.step).filter(|&step| step > 0));
        line.flag("--at", self.famous_game().filter(|&index| index > 0).map(|index| index + 1));
        line.leave_out("the notation", self.stack.iter().any(has_other_notation));
        line.leave_out("the scheme", self.stack.iter().any(|choice| choice.spelling.is_some()));
        if let Some(game) = self.saved_game() {
            line.word("--");
            line.word(game.pgn);
        }
        Ok(())
    }

    fn replace_tokenizers(&mut self, tokenizers: Vec<Tokenizer>) {
        for (choice, tokenizer) in self.stack.iter_mut().zip(tokenizers) {
            *choice = Choice::new(tokenizer, choice.asked().as_ref());
        }
    }

    fn tokenizers(&self) -> Vec<&Tokenizer> {
        self.stack.iter().map(|choice| &choice.tokenizer).collect()
    }
}
