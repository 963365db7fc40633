//! What the Compare screen saves of itself.

use super::{CompareScreen, CorpusSpec, Pane, View, corpus::CorpusView, search::Search};
use crate::tui::{
    command_line::CommandLine,
    saved_tokenizer::{Opener, SavedTokenizer},
    screen::Persistent,
    session::Session,
    view_flags::ViewFlags,
    widgets::list::ListCursor,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    rows: Vec<SavedTokenizer>,
    selected_row: usize,
    view: View,
    focus: Pane,
    /// In the Steps view: the step, how far each row is behind it, and the selected byte.
    step: usize,
    lags: Vec<usize>,
    selection: Option<usize>,
    /// The byte at which the selected difference starts, unless it is the first.
    difference: Option<usize>,
    search: Option<String>,
    sample: usize,
    diff_item: usize,
    corpus: Option<CorpusSpec>,
    group: usize,
    /// The selected one of the group's worst documents, if those have the focus.
    document: Option<usize>,
}

impl State {
    pub(super) fn write_flags(&self, line: &mut CommandLine) {
        let views =
            [("steps", View::Steps), ("gallery", View::Gallery), ("diff", View::Diff), ("corpus", View::Corpus)];
        line.views("compare", &views.map(|(name, view)| (name, view == self.view)));
        let is_stepping = self.view == View::Steps;
        line.flag("--step", Some(self.step).filter(|&step| is_stepping && step > 0));
        line.flag("--at", if is_stepping { self.selection } else { self.difference });
        line.leave_out("that the rows are at different steps", is_stepping && self.lags.iter().any(|&lag| lag > 0));
        line.flag("--search", self.search.as_ref());
        line.leave_out("which row is selected", self.selected_row > 0);
    }
}

impl Persistent for CompareScreen {
    type State = State;

    fn save(&self, session: &Session) -> State {
        let is_current = self.next_outcome.is_for(&self.compared(session));
        let difference = self.selected_difference().filter(|_| is_current && self.difference > 0);
        let corpus = self.corpus.as_ref();
        State {
            rows: self.rows.iter().map(|row| (&row.tokenizer).into()).collect(),
            selected_row: self.selected,
            view: self.view,
            focus: self.focus,
            step: self.steps.step,
            lags: self.steps.lags.clone(),
            selection: self.steps.selection,
            difference: self.wanted_difference.or(difference.map(|range| range.start)),
            search: self.search.as_ref().map(|search| search.query.clone()),
            sample: self.sample.selected,
            diff_item: self.diff_item.selected,
            corpus: corpus.map(|corpus| corpus.spec.absolute()),
            group: corpus.map_or(0, |corpus| corpus.groups.selected),
            document: corpus.filter(|corpus| corpus.documents_are_focused).map(|corpus| corpus.documents.selected),
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        let present = self.save(session);
        if state.rows != present.rows {
            self.set_rows(opener.open_all(&state.rows)?);
            if self.rows.len() == 1 {
                self.add_default_tokenizers();
            }
        }
        if state.corpus != present.corpus {
            self.corpus = state.corpus.clone().map(CorpusView::new);
        }
        if let Some(corpus) = &mut self.corpus {
            corpus.groups = ListCursor::at(state.group);
            corpus.documents = ListCursor::at(state.document.unwrap_or(0));
            corpus.documents_are_focused = state.document.is_some();
        }

        self.selected = state.selected_row.min(self.rows.len().saturating_sub(1));
        self.view = if state.view == View::Corpus && self.corpus.is_none() { View::Text } else { state.view };
        self.focus = state.focus;
        self.steps.start_at(state.step);
        self.steps.lags.clone_from(&state.lags);
        self.steps.selection = state.selection;
        self.wanted_difference = state.difference;
        self.search = state.search.as_deref().and_then(Search::of);
        self.sample = ListCursor::at(state.sample);
        self.diff_item = ListCursor::at(state.diff_item);
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if !flags.tokenizers.is_empty() {
            state.rows = if flags.tokenizers.len() > 1 { flags.tokenizers.clone() } else { Vec::new() };
        }
        state.view = match flags.views.iter().max_by_key(|view| *view != "compare").map(String::as_str) {
            Some("gallery") => View::Gallery,
            Some("diff") => View::Diff,
            Some("steps") => View::Steps,
            Some("corpus") => View::Corpus,
            _ if flags.step.is_some() => View::Steps,
            Some(_) => View::Text,
            None => state.view,
        };
        if let Some(step) = flags.step {
            state.step = step;
            state.lags.clear();
        }
        let selected = if state.view == View::Steps { &mut state.selection } else { &mut state.difference };
        *selected = flags.at.or(*selected);
        state.search = flags.search.clone().or(state.search.take());
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.corpus == second.corpus
    }
}
