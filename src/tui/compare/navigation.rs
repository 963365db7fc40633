//! Moving through the text: by difference, match, occurrence, line and pointer.

use super::{
    CompareScreen, Pane, View, alignment, costliest, costs,
    diff::{self, DiffReport},
    gallery, groups,
    search::Search,
};
use super::{MAX_ROWS, steps};
use crate::tui::{canvas::Pointer, session::Session, widgets::input};
use anyhow::{Result, ensure};
use mergewalk::model::Role;
use std::ops::Range;

impl CompareScreen {
    pub(super) fn select_difference(&mut self, index: usize) {
        self.difference = index;
        if let Some(range) = self.selected_difference() {
            self.scroll.reveal(range.start);
        }
    }

    pub(super) fn go_to_difference(&mut self, by: isize, session: &mut Session) {
        self.show_final_tokens();
        match (self.search.as_ref().and_then(Search::found), self.outcome.differences.len()) {
            (Some(found), _) => self.go_to_match(found.start + usize::from(by > 0), by > 0),
            (None, 0) => session.tell("The rows cut this text in the same places."),
            (None, count) => self.select_difference((self.difference + count).saturating_add_signed(by) % count),
        }
    }

    fn go_to_match(&mut self, from: usize, is_forwards: bool) {
        self.search.iter_mut().for_each(|search| search.seek(&self.outcome.text, from, is_forwards));
        if let Some(found) = self.search.as_ref().and_then(Search::found) {
            self.difference = self.outcome.difference_at(found.start);
            self.scroll.reveal(found.start);
        }
    }

    pub(super) fn search_for(&mut self, query: &str) -> Result<()> {
        self.show_final_tokens();
        self.search = Search::of(query);
        self.go_to_match(self.scroll.by(0, &self.outcome).start, true);
        // While the text is being worked out, the search waits for it.
        let is_final = !self.next_outcome.is_busy() && !self.outcome.costs.is_empty();
        let is_absent = self.search.take_if(|search| is_final && search.at.is_none()).is_some();
        ensure!(!is_absent, "the text does not have that; capitals count");
        Ok(())
    }

    /// A match in another text would be out of place.
    pub(super) fn search_again(&mut self, is_same_text: bool) {
        if !is_same_text {
            self.go_to_match(0, true);
            self.search.take_if(|search| search.at.is_none());
        }
    }

    pub(super) fn go_to_line(&mut self, number: usize) {
        self.show_final_tokens();
        let newlines = &self.outcome.newlines;
        let len = self.outcome.text.len();
        self.show_from(number.checked_sub(2).map_or(0, |before| newlines.get(before).map_or(len, |at| at + 1)));
    }

    fn show_from(&mut self, at: usize) {
        self.scroll.put_at_top(at);
        self.scroll_by(0);
    }

    /// The selection stays in view if any difference is.
    pub(super) fn scroll_by(&mut self, lines: isize) {
        let Some(outcome) = self.outcome() else { return };
        let (in_view, is_in) = (self.scroll.by(lines, outcome), |index, view: &Range<usize>| {
            outcome.differences.get(index).is_some_and(|range: &Range<usize>| view.contains(&range.start))
        });
        let first = outcome.differences.partition_point(|range| range.start < in_view.start);
        if !is_in(self.difference, &in_view) && is_in(first, &in_view) {
            self.difference = first;
        }
    }

    /// The next difference with the text of the selected one of the costliest.
    pub(super) fn go_to_occurrence(&mut self) {
        let text = &self.outcome.text;
        let differences = &self.outcome.differences;
        let Some(stretch) = self.outcome.costliest.get(self.stretch.selected) else { return };
        let is_it = |&index: &usize| stretch.is_in(&text[differences[index].clone()]);
        let from = if is_it(&self.difference) { self.difference + 1 } else { 0 };
        let next = (from..differences.len()).chain(0..from).find(is_it);
        self.search = None;

        if let Some(index) = next {
            self.select_difference(index);
        }
    }

    pub(super) fn move_focus(&mut self, by: isize) {
        const PANES: [Pane; 3] = [Pane::Alignment, Pane::Costliest, Pane::Cost];
        match (&self.view, &mut self.corpus) {
            (View::Corpus, Some(corpus)) => corpus.documents_are_focused ^= true,
            (View::Text, _) => {
                self.focus = PANES[(self.focus as usize + PANES.len()).saturating_add_signed(by) % PANES.len()];
                if self.focus == Pane::Costliest && self.outcome.costliest.is_empty() {
                    self.move_focus(by);
                }
            }
            _ => {}
        }
    }

    /// With nothing to scroll, the alignment's keys select a row.
    pub(super) fn move_by(&mut self, rows: isize, pane: Pane) {
        match (self.view, pane) {
            (View::Gallery, _) => self.sample.move_by(rows, mergewalk::compare::gallery().len()),
            (View::Diff, _) => self.diff_item.move_by(rows, self.diff.get().map_or(0, DiffReport::len)),
            (View::Corpus, _) => self.corpus.iter_mut().for_each(|corpus| corpus.move_by(rows)),
            (View::Text, Pane::Costliest) => self.stretch.move_by(rows, self.outcome.costliest.len()),
            (View::Text, Pane::Alignment) if !self.scroll.shows_all() => self.scroll_by(rows),
            (View::Text | View::Steps, _) => {
                self.selected = self.selected.saturating_add_signed(rows).min(self.rows.len().saturating_sub(1))
            }
        }
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        let index = target.index;
        let is_item = target.index != usize::MAX;
        self.is_editing =
            target.zone == input::TEXT_ZONE && matches!(pointer, Pointer::Click(_)) && self.view == View::Text;
        if let (Some(corpus), groups::GROUPS_ZONE | groups::DOCUMENTS_ZONE) = (&mut self.corpus, target.zone) {
            corpus.documents_are_focused = target.zone == groups::DOCUMENTS_ZONE;
            let selected =
                if corpus.documents_are_focused { corpus.documents.selected } else { corpus.groups.selected };
            if matches!(pointer, Pointer::Click(_)) && is_item {
                corpus.move_by(index as isize - selected as isize);
            }
        }
        match (pointer, target.zone) {
            (Pointer::Click(_), input::TEXT_ZONE) if self.view == View::Steps => {
                self.steps.selection = is_item.then_some(index)
            }
            (Pointer::Click(_), input::TEXT_ZONE) => input::move_cursor(session, Role::Text, index),
            (Pointer::Click(_), steps::ZONE) => {
                self.selected = (index % MAX_ROWS).min(self.rows.len() - 1);
                self.steps.select_at(self.selected, index / MAX_ROWS);
            }
            (Pointer::Click(_), costs::ZONE) => self.selected = index.min(self.rows.len() - 1),
            (Pointer::Click(_), gallery::ZONE) => {
                self.view = View::Gallery;
                self.sample.selected = index;
            }
            (Pointer::Click(_), diff::ZONE) if is_item => self.diff_item.selected = index,
            (Pointer::Click(_), alignment::MAP_ZONE) => self.show_from(index),
            (Pointer::Click(_), alignment::ZONE) if is_item => {
                self.difference = self.outcome.difference_at(index);
                self.search = None;
                self.focus = Pane::Alignment;
            }
            (Pointer::Click(_), costliest::ZONE) if is_item => {
                self.stretch.selected = index;
                self.focus = Pane::Costliest;
                self.go_to_occurrence();
            }
            (Pointer::Wheel(_, rows), costliest::ZONE) => {
                self.focus = Pane::Costliest;
                self.move_by(rows, Pane::Costliest);
            }
            (Pointer::Wheel(_, rows), costs::ZONE) => self.move_by(rows, Pane::Cost),
            (Pointer::Wheel(_, rows), ..) => self.move_by(rows, Pane::Alignment),
            (Pointer::Click(_), ..) => {}
        }
    }
}
