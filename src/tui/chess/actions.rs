//! What the keys and the mouse do on the Chess screen.

use super::{
    ChessScreen,
    analysis::Choice,
    games,
    keys::{Action, Question},
    moves,
    page::{GamePage, Wanted},
    scheme_editor,
    tokens::{self, MAX_STACK},
};
use crate::tui::session::what_if;
use crate::tui::{
    canvas::Pointer,
    editor::EditAction,
    pickers::Picker,
    recent::Kind,
    session::{Link, Request, Session},
    widgets::line::{Prompt, parse_number},
};

use mergewalk::{
    Tokenizer,
    chess::{Notation, Scheme, Writing},
    load,
};
use std::{num::NonZeroUsize, ops::Range};

impl ChessScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::StepToken(by) => self.step_token(by),
            Action::Fault(by) => self.go_to_fault(by, session),
            Action::NextTokenizer => next_built_in(session),
            Action::NextNotation => self.next_notation(session),
            Action::StackAll => self.stack_all_or_one(session),
            Action::AddRow if self.stack.len() >= MAX_STACK => session.tell("The stack is full; x takes one off."),
            Action::AddRow => {
                let picker = Picker::of_tokenizers("Add a tokenizer to the stack", session);
                session.ask(picker, |screen: &mut ChessScreen, tokenizer, session| {
                    screen.add_row(tokenizer, session);
                    Ok(())
                });
            }
            Action::RemoveRow | Action::NextRow if self.stack.len() < 2 => {
                session.tell("There is only one tokenizer; a adds another, and * stacks the chess ones.");
            }
            Action::RemoveRow => {
                self.stack.remove(self.row);
                self.select_row(self.row.min(self.stack.len() - 1), session);
                self.analyse(session);
            }
            Action::NextRow => self.select_row((self.row + 1) % self.stack.len(), session),
            Action::SwitchPane => self.games_are_focused = !self.games_are_focused,
            Action::StepGame(by) => self.scroll(true, by, session),
            Action::Walk { asks_why } => self.walk_move(asks_why, session),
            Action::OpenFile => {
                let decoder = self.decoder(session);
                let open = move |path: &std::path::Path| GamePage::open(path, decoder.clone());
                let picker = Picker::of_files("Open a file of games", Kind::Games, session, open);
                session.ask(picker, |screen: &mut ChessScreen, page, session| {
                    screen.show_page(page, session);
                    Ok(())
                });
            }
            Action::Ask(question) => self.ask(question, session),
            Action::EditScheme => self.open_scheme_editor(session),
            Action::SaveScheme => self.ask_to_save_scheme(session),
            Action::BadGame => self.seek(Wanted::Fault(self.game_place())),
            Action::ShowNext => {
                self.shows_next = !self.shows_next;
                self.games_are_focused = false;
            }
            Action::Verbatim => {
                self.page.verbatim =
                    self.page.entries.get(self.games.selected).map(|entry| !self.page.is_verbatim(entry));
                self.analyse(session);
            }
            Action::Rotate => self.is_rotated = !self.is_rotated,
            Action::Copy => {
                let what_if = self.selected_row().and_then(|row| what_if(&row.tokenizer));
                let tokens = self
                    .seen()
                    .map(|seen| seen.position(self.step).map_or(seen.tokens(), |(_, places)| &seen.tokens()[places]));
                session.copy_ids(tokens.into_iter().flatten().map(|token| token.id), what_if)
            }
            Action::Leave if self.playback.is_playing() || self.token.is_some() || self.games_are_focused => {
                self.playback.pause();
                self.token = None;
                self.games_are_focused = false;
            }
            Action::Leave => session.request(Request::Back),
        }
    }

    /// `place` counts from the start of the file.
    pub(super) fn select_game(&mut self, place: usize, session: &Session) {
        self.scroll(true, isize::try_from(place).unwrap_or(isize::MAX) - self.game_place() as isize, session);
    }

    pub(super) fn scroll(&mut self, is_games: bool, rows: isize, session: &Session) {
        self.playback.pause();
        let beyond = self.game_place().checked_add_signed(rows).filter(|&place| {
            place < self.page.first || (self.page.has_more && place >= self.page.first + self.page.entries.len())
        });
        if let Some(place) = beyond.filter(|_| is_games) {
            self.seek(Wanted::Place(place));
        } else if is_games {
            self.games.move_by(rows, self.page.entries.len());
            self.analyse(session);
        } else {
            self.go_to(self.step.saturating_add_signed(rows));
        }
    }

    pub(super) fn point_at_pane(&mut self, pointer: Pointer, session: &mut Session) {
        if let Some(editing) = self.scheme_editor.as_mut().filter(|editing| editing.is_open) {
            match pointer {
                Pointer::Click(target) if target.zone == scheme_editor::ZONE => editing.editor.move_to(target.index),
                Pointer::Wheel(_, rows) => _ = editing.editor.act(EditAction::Rows(rows)),
                Pointer::Click(_) => self.close_scheme_editor(),
            }
            return;
        }
        let target = match pointer {
            Pointer::Wheel(target, rows) => return self.scroll(target.zone == games::ZONE, rows, session),
            Pointer::Click(target) if target.index == usize::MAX => return,
            Pointer::Click(target) => target,
        };
        self.playback.pause();
        self.games_are_focused = target.zone == games::ZONE;
        match target.zone {
            games::ZONE => self.scroll(true, target.index as isize - self.games.selected as isize, session),
            moves::ZONE => self.go_to(target.index + 1),
            tokens::STACK_ZONE => self.select_row(target.index, session),
            tokens::ZONE => {
                self.select_row(target.index % MAX_STACK, session);
                self.select_token(target.index / MAX_STACK);
            }
            _ => {}
        }
    }

    fn step_token(&mut self, by: isize) {
        self.playback.pause();
        self.games_are_focused = false;
        let Some(seen) = self.seen() else { return };
        let of_move = self.ply().map_or(0..0, |ply| seen.tokens_of(ply));
        let wanted = match self.token {
            Some(token) => token.checked_add_signed(by),
            None if by > 0 => Some(of_move.start),
            None => of_move.end.checked_sub(1),
        };
        match wanted {
            Some(token) => self.select_token(token),
            None => self.go_to(0),
        }
    }

    fn select_token(&mut self, index: usize) {
        if let Some(plies) = self.seen().and_then(|seen| Some(seen.tokens().get(index)?.plies.clone())) {
            // The tokens of a starting position belong to no ply.
            self.go_to(plies.end.min(plies.start + 1));
            self.token = Some(index);
        }
    }

    fn go_to_fault(&mut self, direction: isize, session: &mut Session) {
        let Some((analysis, row)) = self.analysis.as_ref().zip(self.selected_row()) else { return };
        let illegal = analysis.entry.stop.iter().chain(&analysis.entry.false_flag).map(|fault| fault.ply);
        // Those still to come sort first, and after the last it starts again.
        let faults = row.faulty_plies(self.context).chain(illegal);
        let found = match direction {
            0.. => faults.min_by_key(|&ply| (ply < self.step, ply)),
            _ => faults.max_by_key(|&ply| (ply + 1 < self.step, ply)),
        };
        match found {
            Some(ply) => self.go_to(ply + 1),
            None => session.tell("No move of this game has a fault with this tokenizer."),
        }
        self.playback.pause();
        self.games_are_focused = false;
    }

    fn next_notation(&mut self, session: &Session) {
        if self.selected_row().is_some_and(|row| row.is_verbatim) {
            self.page.verbatim = Some(false);
            self.analyse(session);
        } else if let Some(choice) =
            self.stack.get_mut(self.row).filter(|choice| !Scheme::reads_positions(&choice.tokenizer))
        {
            let own = choice.own_writing().filter(|_| choice.spelling.is_none()).and_then(Writing::notation);
            // A scheme that is no notation has a turn of its own.
            let turns = Vec::from_iter(
                own.is_none().then_some(None).into_iter().chain(Notation::ALL.iter().copied().map(Some)),
            );
            let present = turns.iter().position(|&turn| turn == choice.notation.or(own)).unwrap_or(0);
            choice.notation = turns[(present + 1) % turns.len()].filter(|&next| Some(next) != own);
            self.analyse(session);
        }
    }

    /// The header and the other screens show the selected row's tokenizer.
    fn select_row(&mut self, row: usize, session: &mut Session) {
        let Some(choice) = self.stack.get(row) else { return };
        session.set_tokenizer(choice.tokenizer.clone());
        session.notice = None;
        self.row = row;
        self.token = None;
        self.scheme_editor = None;
        self.followed = Some((session.tokenizer_revision(), session.options()));
    }

    pub(super) fn add_row(&mut self, tokenizer: Tokenizer, session: &mut Session) {
        self.row = self.stack.len();
        session.set_tokenizer(tokenizer);
    }

    fn stack_all_or_one(&mut self, session: &mut Session) {
        if self.stack.len() > 1 {
            self.stack = vec![self.stack.swap_remove(self.row)];
        } else {
            let others = Scheme::built_in_names().filter(|&name| name != session.tokenizer().about().name);
            self.stack
                .extend(others.flat_map(load::open).map(|tokenizer| Choice::new(tokenizer, self.notation.as_ref())));
        }
        // No one text suits them all.
        self.row = 0;
        self.page.verbatim = if self.stack.len() == 1 { self.page.verbatim } else { Some(false) };
        self.analyse(session);
    }

    /// Walk gets the move with its number and the space before it, which change how it is cut.
    fn walk_move(&mut self, asks_why: bool, session: &mut Session) {
        let Some((analysis, row)) = self.analysis.as_ref().zip(self.selected_row()) else { return };
        let own = self.seen().map(|seen| seen.transcript().clone());
        let notation = row.scheme.as_ref().and_then(|scheme| scheme.writing().notation()).unwrap_or(Notation::Uci);
        let transcript = own.unwrap_or_else(|| analysis.entry.game.transcript(notation));
        let ply = self.ply().unwrap_or(0);
        let of_move = || {
            Some(
                ply.checked_sub(1).map_or(Some(0), |previous| Some(transcript.moves().get(previous)?.end))?
                    ..transcript.moves().get(ply)?.end,
            )
        };
        let of_position = self.seen().and_then(|seen| seen.position(self.step)).map(|(bytes, _)| bytes);
        let Some(Range { start, end }) = of_position.or_else(of_move) else {
            return session.tell("This game has no moves.");
        };
        let selected = self.seen().zip(self.token).and_then(|(seen, token)| seen.tokens().get(token));
        let select = selected.map(|token| token.span.start.saturating_sub(start));
        let input = session.options().input(&transcript.text()[start..end]);
        session.follow(Link::to_walk(select, asks_why).with_input(input));
        self.playback.pause();
    }

    fn ask(&mut self, question: Question, session: &mut Session) {
        let prompt = match question {
            Question::Moves => Prompt::new(
                "Moves",
                "Such as 1. e4 e5, e2e4 e7e5, WPe2e4 BPe7e5, a FEN, or ids. They are tokenized as written.",
            ),
            Question::Context => {
                Prompt::new("Context", format!("The most tokens that the model takes. It is now {}.", self.context))
            }
            Question::Game => Prompt::new("Go to a game", "Its number, from 1."),
            Question::Search => Prompt::new(
                "Find a game",
                "A player, an event or moves, such as Nf3 Nc6. Enter alone repeats the last search.",
            ),
        };
        self.playback.pause();
        session.ask(prompt, move |screen: &mut ChessScreen, answer, session| screen.answer(question, &answer, session));
    }

    fn answer(&mut self, question: Question, text: &str, session: &mut Session) -> anyhow::Result<()> {
        match question {
            Question::Moves => self.show_page(GamePage::of_text(text, self.decoder(session))?, session),
            Question::Game => {
                let number: NonZeroUsize = parse_number(text, "the number of a game")?;
                self.seek(Wanted::Place(number.get() - 1));
            }
            Question::Search => {
                self.query = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(&self.query).to_owned();
                anyhow::ensure!(!self.query.is_empty(), "Type what to look for.");
                self.seek(Wanted::Mention(self.game_place(), self.query.clone()));
            }
            Question::Context => self.context = parse_number::<NonZeroUsize>(text, "a number of tokens")?.get(),
        }
        Ok(())
    }
}

fn next_built_in(session: &mut Session) {
    let mut after = Scheme::built_in_names().skip_while(|&name| name != session.tokenizer().about().name).skip(1);
    match after.next().or_else(|| Scheme::built_in_names().next()).map(load::open) {
        Some(Ok(tokenizer)) => session.set_tokenizer(tokenizer),
        Some(Err(error)) => session.fail(error),
        None => {}
    }
}
