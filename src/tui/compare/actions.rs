//! What the Compare screen's keys do.

use super::{CompareScreen, Pane, Popup, View, diff::DiffReport, keys::Action, rows::Row};
use crate::tui::{
    session::{Request, Session},
    widgets::{list::ListCursor, playback::StepAction},
};
use mergewalk::compare;

/// The rows by which a page moves a list.
const LIST_PAGE: isize = 10;
/// Stepping keeps a walk for every row, at some 90 bytes for each byte of text.
const MAX_STEPPED_LEN: usize = 1 << 20;

impl CompareScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Difference(by) => self.go_to_difference(by, session),
            Action::Edit => (self.is_editing, self.view) = (true, View::Text),
            Action::Add => self.popup = Some(Popup::of_tokenizers(false, session)),
            Action::Replace => self.popup = Some(Popup::of_tokenizers(true, session)),
            Action::OpenFile => self.popup = Some(Popup::of_files(session)),
            Action::Ask(question) => self.popup = Some(Popup::asking(question)),
            Action::NextRow => self.selected = (self.selected + 1) % self.rows.len(),
            Action::Corpus if self.corpus.is_some() => self.view = View::Corpus,
            Action::Corpus => session.tell("There is none yet; o opens a folder or a dataset."),
            Action::Regroup => self.corpus.iter_mut().for_each(|corpus| corpus.regroup()),
            Action::Remove if self.rows.len() <= 2 => {
                session.tell("A comparison needs two rows; t replaces the selected one.")
            }
            Action::Remove => {
                self.rows.remove(self.selected);
                self.selected = self.selected.min(self.rows.len() - 1);
                self.rows_changed();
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
            Action::Focus(by) => self.move_focus(by),
            Action::Move(rows) => self.move_by(rows, self.focus),
            Action::Page(pages) if self.is_focused(Pane::Alignment) || self.is_focused(Pane::Cost) => {
                self.scroll_by(pages * self.scroll.page());
            }
            Action::Page(pages) => self.move_by(pages * LIST_PAGE, self.focus),
            Action::Open => self.open(session),
            Action::Why => self.walk_row(true, session),
            Action::Copy => match self.outcome().and_then(|outcome| outcome.costs[self.selected].as_ref().ok()) {
                Some(cost) => session.copy_ids(cost.encoding.ids.iter().copied()),
                None => session.tell("This row has no ids."),
            },
            Action::Leave => self.leave(session),
        }
    }

    fn leave(&mut self, session: &mut Session) {
        match (&self.view, &mut self.corpus) {
            (View::Corpus, Some(corpus)) if corpus.documents_are_focused => corpus.documents_are_focused = false,
            (View::Corpus, _) => (self.view, self.is_within_corpus) = (View::Text, false),
            (View::Gallery(_) | View::Diff(_), _) => self.show_final_tokens(),
            _ if !self.walks.is_empty() => self.show_final_tokens(),
            _ if self.search.is_some() => self.search = None,
            _ if self.focus != Pane::Alignment => self.focus = Pane::Alignment,
            (_, Some(_)) if self.is_within_corpus => self.view = View::Corpus,
            _ => session.requests.push(Request::Back),
        }
    }

    pub(super) fn show_final_tokens(&mut self) {
        self.stop_stepping();
        self.view = View::Text;
    }

    fn walk_row(&self, asks_why: bool, session: &mut Session) {
        session.set_tokenizer(self.rows[self.selected].tokenizer.clone());
        session.requests.push(Request::Walk { select: self.highlight().map(|range| range.start), asks_why });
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
            View::Corpus => return self.corpus.iter_mut().for_each(|corpus| corpus.descend(session)),
            View::Text if self.outcome().is_none() => session.tell("The rows are still being lined up."),
            View::Text if self.focus == Pane::Costliest => self.go_to_occurrence(),
            View::Text => self.walk_row(false, session),
        }
        self.view = View::Text;
    }

    /// The screen opens on the final tokens, from where forwards starts at step 0 and back at the end.
    pub(super) fn step_together(&mut self, action: StepAction, session: &mut Session) {
        let is_stepping = !self.walks.is_empty() || self.walk_task.is_busy();
        let target = self.playback.act(action, if is_stepping { self.step } else { 0 }, self.step_count());
        let restart_at = match action {
            StepAction::Faster | StepAction::Slower => return,
            StepAction::First | StepAction::Last
                if !is_stepping && (!self.scroll.shows_all() || self.focus == Pane::Costliest) =>
            {
                let pane = if self.focus == Pane::Costliest { Pane::Costliest } else { Pane::Alignment };
                return self.move_by(if action == StepAction::First { isize::MIN } else { isize::MAX }, pane);
            }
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
        (self.step, self.walks, self.focus) = (step, Vec::new(), Pane::Alignment);
    }
}
