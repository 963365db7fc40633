//! What the Walk screen saves of itself.

use super::lattice::LatticeView;
use super::{
    Lower, Pane, WalkScreen, Wanted,
    why::{Topic, Why},
};
use crate::tui::widgets::walk_chips::ByteValues;
use crate::tui::{
    command_line::CommandLine, saved_tokenizer::Opener, screen::Persistent, session::Session, view_flags::ViewFlags,
};
use anyhow::Result;
use mergewalk::model::Take;
use mergewalk::{Stepper, model::Role};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The step in the walk of the whole text.
    step: usize,
    /// The step in the walk of the selected word, while only that word is walked.
    word_step: Option<usize>,
    /// The byte of the text whose token is selected.
    selection: Option<usize>,
    focus: Pane,
    shows_forest: bool,
    /// The step of the Lattice, while that is shown.
    lattice_step: Option<usize>,
    byte_values: ByteValues,
    takes: Vec<Take>,
    lower: Lower,
    is_reading: bool,
    why: Option<Topic>,
    /// What is searched for in the text while reading, and otherwise in the vocabulary.
    search: String,
}

impl State {
    pub(super) fn write_flags(&self, line: &mut CommandLine) {
        let views = [
            ("forest", self.shows_forest),
            ("history", self.lower == Lower::History),
            ("pipeline", self.lower == Lower::Pipeline),
            ("lattice", self.lattice_step.is_some()),
            ("bytes", self.byte_values == ByteValues::Decimal),
            ("hex", self.byte_values == ByteValues::Hex),
            ("why", self.why == Some(Topic::Boundaries)),
            ("alternatives", self.why == Some(Topic::Alternatives)),
            ("reading", self.is_reading),
        ];
        line.views("walk", &views);
        line.flag("--step", Some(self.lattice_step.or(self.word_step).unwrap_or(self.step)).filter(|&step| step > 0));
        line.flag("--at", self.selection);
        line.switch("--word", self.word_step.is_some());
        line.flag("--search", Some(&self.search).filter(|search| !search.is_empty()));
        line.leave_out(
            "the question in the Why pane",
            self.why.as_ref().is_some_and(|topic| !topic.follows_selection()),
        );
        line.leave_out("the merges that were taken out of turn", !self.takes.is_empty());
    }
}

impl Persistent for WalkScreen {
    type State = State;

    fn save(&self, session: &Session) -> State {
        let panes = State {
            focus: self.focus,
            shows_forest: self.shows_forest,
            lattice_step: self.lattice.as_ref().map(|lattice| lattice.step),
            byte_values: self.byte_values,
            lower: self.lower,
            is_reading: self.reading.is_open,
            why: self.why.as_ref().map(|why| why.topic.clone()),
            search: if self.reading.is_open { self.reading.query() } else { self.browser.query() }.to_owned(),
            ..State::default()
        };
        // Another screen has changed the text or the tokenizer, so the walk will start again.
        if !self.walker.is_for(session) {
            return panes;
        }
        let step = self.walker.destination().0;
        let is_limited = self.walker.is_limited();
        State {
            step: if is_limited { self.walker.whole().map_or(0, Stepper::position) } else { step },
            word_step: self.wanted.and_then(|wanted| wanted.word_step).or(is_limited.then_some(step)),
            selection: self.wanted.map(|wanted| wanted.source.1).or_else(|| self.selected_source(session)),
            takes: self.walker.takes().to_vec(),
            ..panes
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, _: &mut Opener<'_>) -> Result<()> {
        self.walker.set_takes(state.takes.clone(), session);
        self.enter(None, Some(state.step), false, session);
        let source = state.selection.or(state.word_step.map(|_| 0));
        self.wanted = source.map(|at| Wanted { source: (Role::Text, at), word_step: state.word_step });
        self.focus = state.focus;
        self.shows_forest = state.shows_forest;
        self.lattice = state.lattice_step.map(LatticeView::at);
        self.byte_values = state.byte_values;
        self.lower = state.lower;
        self.why = state.why.clone().map(Why::about);
        self.browser.clear();
        if state.is_reading {
            self.reading.open(state.selection.unwrap_or(0));
            self.reading.search_for(&state.search, session);
        } else {
            self.browser.paste(&state.search);
        }
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if !flags.views.is_empty() {
            (state.lower, state.focus) = match (flags.shows("history"), flags.shows("pipeline")) {
                (true, _) => (Lower::History, Pane::History),
                (_, true) => (Lower::Pipeline, Pane::Tokens),
                _ => (Lower::QueueAndVocabulary, Pane::Tokens),
            };
            state.shows_forest = flags.shows("forest");
            state.is_reading = flags.shows("reading");
            state.lattice_step = flags.shows("lattice").then(|| flags.step.unwrap_or(0));
            state.byte_values = match (flags.shows("bytes"), flags.shows("hex")) {
                (_, true) => ByteValues::Hex,
                (true, _) => ByteValues::Decimal,
                _ => ByteValues::Hidden,
            };
            let named = [("alternatives", Topic::Alternatives), ("why", Topic::Boundaries)]
                .into_iter()
                .find(|(name, _)| flags.shows(name));
            state.why = named.map(|(_, topic)| topic).or(state.why.take().filter(|topic| !topic.follows_selection()));
        }
        if !flags.tokenizers.is_empty() {
            state.takes.clear();
        }
        state.selection = flags.at.or(state.selection);
        if flags.word || state.word_step.is_some() {
            state.word_step = flags.step.or(state.word_step).or(Some(0));
        }
        state.step = flags.step.unwrap_or(state.step);
        if let Some(search) = &flags.search {
            state.search = search.clone();
            state.focus = if state.is_reading { state.focus } else { Pane::Vocabulary };
        }
    }
}
