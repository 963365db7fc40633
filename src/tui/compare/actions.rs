//! What the Compare screen's keys and clicks do.

use super::{
    CompareScreen, View, WhatIf, alignment, costs,
    diff::{self, DiffReport},
    gallery,
    keys::Action,
    rows::Row,
};
use crate::{
    failure::describe_error,
    tui::{
        keys::Key,
        pickers::Picker,
        screen::Pointer,
        session::{Request, Session},
        widgets::{
            input,
            line::{Prompt, Reply},
            list::ListCursor,
            playback::StepAction,
        },
    },
};
use mergewalk::{compare, pipeline::PATTERN_NAMES};

/// Stepping keeps a walk for every row, at some 90 bytes for each byte of text.
const MAX_STEPPED_LEN: usize = 1 << 20;

impl CompareScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Difference(by) => self.go_to_difference(by, session),
            Action::Edit => (self.is_editing, self.view) = (true, View::Text),
            Action::Add => self.picker = Some((Box::new(Picker::of_tokenizers("Add a tokenizer", session)), false)),
            Action::Replace => {
                self.picker = Some((Box::new(Picker::of_tokenizers("Replace the selected row", session)), true))
            }
            Action::Remove if self.rows.len() <= 2 => {
                session.tell("A comparison needs two rows; t replaces the selected one.")
            }
            Action::Remove => {
                self.rows.remove(self.selected);
                self.selected = self.selected.min(self.rows.len() - 1);
                self.rows_changed();
            }
            Action::Pattern => {
                let hint = format!("{}, or a regular expression.", PATTERN_NAMES.join(", "));
                self.prompt = Some(Prompt::new(WhatIf::Pattern, "What if it split by…", hint));
            }
            Action::Token => {
                self.prompt = Some(Prompt::new(
                    WhatIf::Token,
                    "What if it had the token…",
                    "Any text. It is cut out before merging.",
                ))
            }
            Action::Slide(_) if self.rows[self.selected].slider.is_none() => {
                match self.rows[self.selected].with_slider() {
                    Ok(row) => self.insert(row, session),
                    Err(error) => session.fail(error),
                }
            }
            Action::Slide(by) => match self.rows[self.selected].slide(by) {
                Ok(()) => self.rows_changed(),
                Err(error) => session.fail(error),
            },
            Action::Gallery => {
                self.view = if matches!(self.view, View::Gallery(_)) {
                    View::Text
                } else {
                    View::Gallery(ListCursor::default())
                }
            }
            Action::Diff => {
                let pair = [0, self.selected.max(1)].map(|row| self.rows[row].tokenizer.clone());
                self.view = View::Diff(Box::new(DiffReport::start(pair, session.options())));
            }
            Action::Move(rows) => self.move_by(rows),
            Action::Open => self.open(session),
            Action::Why => self.walk_row(true, session),
            Action::Copy => match self.outcome().and_then(|outcome| outcome.costs[self.selected].as_ref().ok()) {
                Some(cost) => session.copy_ids(cost.encoding.ids.iter().copied()),
                None => session.tell("This row has no ids."),
            },
            Action::Leave if self.walks.is_empty() && matches!(self.view, View::Text) => {
                session.requests.push(Request::Back)
            }
            Action::Leave => self.show_final_tokens(),
        }
    }

    fn show_final_tokens(&mut self) {
        self.stop_stepping();
        self.view = View::Text;
    }

    fn walk_row(&self, asks_why: bool, session: &mut Session) {
        session.set_tokenizer(self.rows[self.selected].tokenizer.clone());
        session.requests.push(Request::Walk { select: self.selected_difference().map(|range| range.start), asks_why });
    }

    fn go_to_difference(&mut self, by: isize, session: &mut Session) {
        self.show_final_tokens();
        match self.outcome.differences.len() {
            0 => session.tell("The rows cut this text in the same places."),
            count => self.difference = (self.difference + count).saturating_add_signed(by) % count,
        }
    }

    fn open(&mut self, session: &mut Session) {
        match &self.view {
            View::Gallery(cursor) => {
                compare::gallery().get(cursor.selected).into_iter().for_each(|sample| session.set_text(sample.text))
            }
            View::Diff(report) => {
                let Some(example) = report.example() else { return };
                if example.pair.is_some() {
                    session.set_pair(example.pair.map(str::to_owned));
                }
                session.set_options(example.options);
                session.set_text(example.text);
            }
            View::Text => self.walk_row(false, session),
        }
        self.view = View::Text;
    }

    pub(super) fn move_by(&mut self, rows: isize) {
        match &mut self.view {
            View::Gallery(cursor) => cursor.move_by(rows, self.gallery.len()),
            View::Diff(report) => report.move_by(rows),
            View::Text => {
                self.selected = self.selected.saturating_add_signed(rows).min(self.rows.len().saturating_sub(1))
            }
        }
    }

    /// The screen opens on the final tokens, from where forwards starts at step 0 and back at the end.
    pub(super) fn step_together(&mut self, action: StepAction, session: &mut Session) {
        let is_stepping = !self.walks.is_empty() || self.walk_task.is_busy();
        let target = self.playback.act(action, if is_stepping { self.step } else { 0 }, self.step_count());
        let restart_at = match action {
            StepAction::Faster | StepAction::Slower => return,
            StepAction::Last => return self.stop_stepping(),
            StepAction::Back if !is_stepping => Some(usize::MAX),
            _ if !is_stepping => Some(0),
            // Building afresh in the background beats undoing every step here.
            _ => target.filter(|&target| target == 0 && self.step > 1000),
        };
        self.view = View::Text;
        match restart_at {
            Some(step) => self.start_stepping(step, session),
            None => self.step = target.unwrap_or(self.step),
        }
    }

    pub(super) fn start_stepping(&mut self, step: usize, session: &mut Session) {
        if session.text().len() > MAX_STEPPED_LEN {
            return session.tell("This text is too long to step several tokenizers through; Enter walks one.");
        }
        let (rows, input) = (self.rows.clone(), session.owned_input());
        let walk_of = move |row: &Row| {
            let mut walk = row.tokenizer.walk(input.input().with_pair(None))?;
            walk.seek(step);
            Ok(walk)
        };
        self.walk_task.start(move || rows.iter().map(walk_of).collect());
        (self.step, self.walks) = (step, Vec::new());
    }

    pub(super) fn answer(&mut self, key: Key, session: &mut Session) {
        let Some(prompt) = &mut self.prompt else { return };
        let (reply, original) = (prompt.key(key), &self.rows[self.selected].tokenizer);
        let variant = match (reply, prompt.purpose) {
            (Some(Reply::Accept), WhatIf::Pattern) => original.with_pattern(prompt.input.text()),
            (Some(Reply::Accept), WhatIf::Token) => original.with_added_token(prompt.input.text()),
            (Some(Reply::Cancel), _) => return self.prompt = None,
            (None, _) => return,
        };
        match variant {
            Ok(tokenizer) => {
                self.prompt = None;
                self.insert(tokenizer.into(), session);
            }
            Err(error) => prompt.complaint = Some(describe_error(&error.into())),
        }
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        if let Some((picker, _)) = &mut self.picker {
            return picker.point(pointer);
        }
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        self.is_editing = target.zone == input::TEXT_ZONE && self.prompt.is_none();
        match (pointer, target.zone, &mut self.view) {
            (Pointer::Click(_), input::TEXT_ZONE, _) => {
                input::move_cursor(session, mergewalk::model::Role::Text, target.index)
            }
            (Pointer::Click(_), costs::ZONE, _) => self.selected = target.index.min(self.rows.len() - 1),
            (Pointer::Click(_), gallery::ZONE, View::Gallery(cursor)) => cursor.selected = target.index,
            (Pointer::Click(_), diff::ZONE, View::Diff(report)) if target.index != usize::MAX => {
                report.cursor.selected = target.index
            }
            (Pointer::Click(_), alignment::ZONE, _) if target.index != usize::MAX => {
                let differences = &self.outcome.differences;
                self.difference = differences
                    .partition_point(|range| range.end <= target.index)
                    .min(differences.len().saturating_sub(1));
            }
            (Pointer::Wheel(_, rows), alignment::ZONE, _) => {
                self.difference =
                    self.difference.saturating_add_signed(rows).min(self.outcome.differences.len().saturating_sub(1));
            }
            (Pointer::Wheel(_, rows), ..) => self.move_by(rows),
            (Pointer::Click(_), ..) => {}
        }
    }
}
