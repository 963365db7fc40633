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
    /// `None` while the final tokens are shown.
    step: Option<usize>,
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
        let views = [("gallery", View::Gallery), ("diff", View::Diff), ("corpus", View::Corpus)];
        line.views("compare", &views.map(|(name, view)| (name, view == self.view)));
        line.flag("--step", self.step);
        line.flag("--at", self.difference);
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
            step: self.wanted_step.or((is_current && self.is_stepping()).then_some(self.step)),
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
        self.stop_stepping();
        self.selected = state.selected_row.min(self.rows.len().saturating_sub(1));
        self.view = if state.view == View::Corpus && self.corpus.is_none() { View::Text } else { state.view };
        self.focus = state.focus;
        self.wanted_step = state.step;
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
            Some("corpus") => View::Corpus,
            Some(_) => View::Text,
            None => state.view,
        };
        state.step = flags.step.or(state.step);
        state.difference = flags.at.or(state.difference);
        state.search = flags.search.clone().or(state.search.take());
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.corpus == second.corpus
    }
}
