//! What the Compare screen's keys do.

use super::{CompareScreen, Pane, View, dialogs, keys::Action};
use crate::tui::session::what_if;
use crate::tui::{
    session::{Destination, Link, Request, Session},
    widgets::playback::StepAction,
};
use mergewalk::compare;

/// The rows by which a page moves a list.
const LIST_PAGE: isize = 10;
impl CompareScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Difference(by) if self.view == View::Steps => self.steps.go_to_parting(by, session),
            Action::SelectToken(by) => self.steps.select_neighbour(self.selected, by),
            Action::Difference(by) => self.go_to_difference(by, session),
            Action::Edit => {
                self.show_final_tokens();
                self.is_editing = true;
            }
            Action::Add => dialogs::add_row(session),
            Action::Replace => dialogs::replace_row(session),
            Action::OpenFile => dialogs::open_file(session),
            Action::Ask(question) => dialogs::ask(question, session),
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
            Action::Gallery => self.view = if self.view == View::Gallery { View::Text } else { View::Gallery },
            Action::Diff => self.view = View::Diff,
            Action::Focus(by) => self.move_focus(by),
            Action::Move(rows) => self.move_by(rows, self.focus),
            Action::Page(pages) if self.is_focused(Pane::Alignment) || self.is_focused(Pane::Cost) => {
                self.scroll_by(pages * self.scroll.page());
            }
            Action::Page(pages) => self.move_by(pages * LIST_PAGE, self.focus),
            Action::Open => self.open(session),
            Action::Why => self.walk_row(true, session),
            Action::Copy => match self.outcome().and_then(|outcome| outcome.costs[self.selected].as_ref().ok()) {
                Some(cost) => {
                    session.copy_ids(cost.encoding.ids.iter().copied(), what_if(&self.rows[self.selected].tokenizer))
                }
                None => session.tell("This row has no ids."),
            },
            Action::Leave => self.leave(session),
        }
    }

    fn leave(&mut self, session: &mut Session) {
        match (&self.view, &mut self.corpus) {
            (View::Corpus, Some(corpus)) if corpus.documents_are_focused => corpus.documents_are_focused = false,
            (View::Steps | View::Corpus | View::Gallery | View::Diff, _) => self.show_final_tokens(),

            _ if self.search.is_some() => self.search = None,
            _ if self.focus != Pane::Alignment => self.focus = Pane::Alignment,

            _ => session.request(Request::Back),
        }
    }

    pub(super) fn show_final_tokens(&mut self) {
        self.steps.playback.pause();
        self.view = View::Text;
    }

    fn walk_row(&self, asks_why: bool, session: &mut Session) {
        let step = (self.view == View::Steps).then(|| self.steps.step_of(self.selected));
        let select = if step.is_some() { self.steps.selection } else { self.highlight().map(|range| range.start) };
        let link = Link::to(Destination::Walk { select, step, asks_why });
        session.follow(link.with_tokenizer(self.rows[self.selected].tokenizer.clone()));
    }

    fn open(&mut self, session: &mut Session) {
        let input = match (self.view, &mut self.corpus) {
            (View::Gallery, _) => {
                compare::gallery().get(self.sample.selected).map(|sample| session.options().input(sample.text))
            }
            (View::Diff, _) => self.diff.get().and_then(|report| report.example(self.diff_item.selected)),
            (View::Corpus, Some(corpus)) => return corpus.descend(session),
            _ if self.outcome.costs.len() != self.rows.len() => {
                return session.tell("The rows are still being lined up.");
            }
            (View::Text, _) if self.focus == Pane::Costliest => return self.go_to_occurrence(),
            _ => return self.walk_row(false, session),
        };
        if let Some(input) = input {
            session.follow(Link::to(Destination::Compare(Vec::new())).with_input(input));
        }
    }

    /// The screen opens on the final tokens, from where forwards starts at step 0 and back at the end.
    pub(super) fn step_together(&mut self, action: StepAction) {
        match action {
            _ if self.view == View::Steps => self.steps.act(action),
            StepAction::Faster | StepAction::Slower => {}
            StepAction::First | StepAction::Last => {
                let pane = if self.focus == Pane::Costliest { Pane::Costliest } else { Pane::Alignment };
                self.move_by(if action == StepAction::First { isize::MIN } else { isize::MAX }, pane);
            }
            StepAction::Forward | StepAction::Back | StepAction::PlayOrPause => {
                self.show_steps(if action == StepAction::Back { usize::MAX } else { 0 });
                // In a long text, the walks open on the difference that was in view.
                self.steps.selection = self.highlight().filter(|_| !self.scroll.shows_all()).map(|range| range.start);
                if action == StepAction::PlayOrPause {
                    self.steps.act(action);
                }
            }
        }
    }

    pub fn show_steps(&mut self, step: usize) {
        self.view = View::Steps;
        self.steps.start_at(step);
        self.steps.selection = None;
    }
}
