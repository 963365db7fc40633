//! What the keys and the mouse do on the Chess screen.

use super::{
    ChessScreen, Dialog, Question, games,
    keys::Action,
    moves,
    shelf::Shelf,
    study::Choice,
    tokens::{self, MAX_LANES},
};
use crate::{
    failure::describe_error,
    tui::{
        keys::Key,
        pickers::Picker,
        screen::Pointer,
        session::{Request, Session},
        state::Kind,
        widgets::line::{Prompt, Reply},
    },
};
use anyhow::Context;
use mergewalk::{
    Tokenizer,
    chess::{Notation, Scheme},
    load,
};
use std::num::NonZeroUsize;

impl ChessScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::StepToken(by) => self.step_token(by),
            Action::Fault(by) => self.go_to_fault(by, session),
            Action::NextTokenizer => next_built_in(session),
            Action::NextNotation => self.next_notation(session),
            Action::StackAll => self.stack_all_or_one(session),
            Action::AddLane if self.stack.len() >= MAX_LANES => session.tell("The stack is full; x takes one off."),
            Action::AddLane => {
                self.open(Dialog::Tokenizers(Picker::of_tokenizers("Add a tokenizer to the stack", session)))
            }
            Action::RemoveLane | Action::NextLane if self.stack.len() < 2 => {
                session.tell("There is only one tokenizer; a adds another, and * stacks the chess ones.");
            }
            Action::RemoveLane => {
                self.stack.remove(self.lane);
                self.select_lane(self.lane.min(self.stack.len() - 1), session);
                self.restudy(session);
            }
            Action::NextLane => self.select_lane((self.lane + 1) % self.stack.len(), session),
            Action::SwitchPane => self.games_are_focused = !self.games_are_focused,
            Action::StepGame(by) => self.scroll(true, by, session),
            Action::Walk { asks_why } => self.walk_move(asks_why, session),
            Action::OpenFile => {
                self.open(Dialog::Files(Picker::of_files("Open a file of games", Kind::Games, session, Shelf::open)))
            }
            Action::AskMoves => {
                let hint = "Such as 1. e4 e5, e2e4 e7e5 or WPe2e4 BPe7e5. Illegal moves are still shown as tokens.";
                self.open(Dialog::Prompt(Prompt::new(Question::Moves, "Moves", hint)));
            }
            Action::AskContext => {
                let hint = format!("The most tokens that the model takes. It is now {}.", self.context);
                self.open(Dialog::Prompt(Prompt::new(Question::Context, "Context", hint)));
            }
            Action::Rotate => self.is_rotated = !self.is_rotated,
            Action::Copy => {
                session.copy_ids(self.seen().into_iter().flat_map(|seen| seen.tokens()).map(|token| token.id))
            }
            Action::Leave => {
                self.playback.pause();
                (self.token, self.games_are_focused) = (None, false);
            }
        }
    }

    pub(super) fn scroll(&mut self, is_games: bool, rows: isize, session: &Session) {
        self.playback.pause();
        if is_games {
            self.games.move_by(rows, self.shelf.entries.len());
            self.restudy(session);
        } else {
            self.go_to(self.step.saturating_add_signed(rows));
        }
    }

    pub(super) fn point_at_pane(&mut self, pointer: Pointer, session: &mut Session) {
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
            tokens::LANE_ZONE => self.select_lane(target.index, session),
            tokens::ZONE => {
                self.select_lane(target.index % MAX_LANES, session);
                self.select_token(target.index / MAX_LANES);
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
        if let Some(ply) = self.seen().and_then(|seen| Some(seen.tokens().get(index)?.plies.start)) {
            self.go_to(ply + 1);
            self.token = Some(index);
        }
    }

    fn go_to_fault(&mut self, direction: isize, session: &mut Session) {
        let Some((study, lane)) = self.study.as_ref().zip(self.selected_lane()) else { return };
        let illegal = (!study.entry.game.unplayed().is_empty()).then_some(study.entry.game.plies().len());
        // Those still to come sort first, and after the last it starts again.
        let faults = lane.faulty_plies(self.context).chain(illegal);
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
        if let Some(notation) = self.stack.get_mut(self.lane).and_then(|choice| choice.notation.as_mut()) {
            *notation = Notation::ALL
                .iter()
                .cycle()
                .skip_while(|known| *known != notation)
                .nth(1)
                .map_or(*notation, |&next| next);
            self.restudy(session);
        }
    }

    /// The header and the other screens show the selected lane's tokenizer.
    fn select_lane(&mut self, lane: usize, session: &mut Session) {
        let Some(choice) = self.stack.get(lane) else { return };
        session.set_tokenizer(choice.tokenizer.clone());
        session.notice = None;
        (self.lane, self.token, self.followed.0) = (lane, None, session.tokenizer_revision());
    }

    pub(super) fn add_lane(&mut self, tokenizer: Tokenizer, session: &mut Session) {
        self.lane = self.stack.len();
        session.set_tokenizer(tokenizer);
    }

    fn stack_all_or_one(&mut self, session: &mut Session) {
        if self.stack.len() > 1 {
            self.stack = vec![self.stack.swap_remove(self.lane)];
        } else {
            let others = Scheme::built_in_names().filter(|&name| name != session.tokenizer().about().name);
            self.stack
                .extend(others.flat_map(load::open).map(|tokenizer| Choice { tokenizer, notation: self.notation }));
        }
        self.lane = 0;
        self.restudy(session);
    }

    /// Walk gets the move with its number and the space before it, which change how it is cut.
    fn walk_move(&mut self, asks_why: bool, session: &mut Session) {
        let Some((study, lane)) = self.study.as_ref().zip(self.selected_lane()) else { return };
        let (transcript, ply) = (study.entry.game.transcript(lane.scheme.notation), self.ply().unwrap_or(0));
        let Some(end) = transcript.moves().get(ply).map(|span| span.end) else {
            return session.tell("This game has no moves.");
        };
        let start = ply.checked_sub(1).map_or(0, |previous| transcript.moves()[previous].end);
        let selected = self.seen().zip(self.token).and_then(|(seen, token)| seen.tokens().get(token));
        let select = selected.map(|token| token.span.start.saturating_sub(start));
        session.lend_text(&transcript.text()[start..end]);
        session.requests.push(Request::Walk { select, asks_why });
        self.playback.pause();
    }

    fn open(&mut self, dialog: Dialog) {
        self.playback.pause();
        self.dialog = Some(Box::new(dialog));
    }

    pub(super) fn dialog_key(&mut self, key: Key, session: &mut Session) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let stays_open = match &mut *dialog {
            Dialog::Tokenizers(picker) => picker.key(key),
            Dialog::Files(picker) => picker.key(key),
            Dialog::Prompt(prompt) => match prompt.key(key) {
                Some(Reply::Accept) => {
                    let outcome = self.answer(prompt.purpose, prompt.input.text(), session);
                    prompt.complaint = outcome.err().map(|error| describe_error(&error));
                    prompt.complaint.is_some()
                }
                reply => reply.is_none(),
            },
        };
        self.dialog = stays_open.then_some(dialog);
    }

    fn answer(&mut self, question: Question, text: &str, session: &mut Session) -> anyhow::Result<()> {
        match question {
            Question::Moves => self.show_shelf(Shelf::of_text(text)?, session),
            Question::Context => {
                let context = text.trim().replace([',', '_'], "").parse::<NonZeroUsize>().ok();
                self.context = context.context("Type a number of tokens, such as 512.")?.get();
            }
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
