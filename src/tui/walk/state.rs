//! What the Walk screen saves of itself.

use super::{
    Lower, Pane, WalkScreen, Wanted,
    why::{Topic, Why},
};
use crate::tui::{
    command_line::CommandLine, saved_tokenizer::Opener, screen::Persistent, session::Session, view_flags::ViewFlags,
};
use anyhow::Result;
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
    lower: Lower,
    is_reading: bool,
    why: Option<Topic>,
    /// What is searched for in the text while reading, and otherwise in the vocabulary.
    search: String,
}

impl State {
    pub(super) fn write_flags(&self, line: &mut CommandLine) {
        let explains_boundaries = self.why == Some(Topic::Boundaries);
        let views = [
            ("forest", self.shows_forest),
            ("history", self.lower == Lower::History),
            ("pipeline", self.lower == Lower::Pipeline),
            ("why", explains_boundaries),
            ("reading", self.is_reading),
        ];
        line.views("walk", &views);
        line.flag("--step", Some(self.word_step.unwrap_or(self.step)).filter(|&step| step > 0));
        line.flag("--at", self.selection);
        line.switch("--word", self.word_step.is_some());
        line.flag("--search", Some(&self.search).filter(|search| !search.is_empty()));
        line.leave_out("the question in the Why pane", self.why.is_some() && !explains_boundaries);
    }
}

impl Persistent for WalkScreen {
    type State = State;

    fn save(&self, session: &Session) -> State {
        let panes = State {
            focus: self.focus,
            shows_forest: self.shows_forest,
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
            ..panes
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, _: &mut Opener<'_>) -> Result<()> {
        self.enter(None, Some(state.step), false, session);
        let source = state.selection.or(state.word_step.map(|_| 0));
        self.wanted = source.map(|at| Wanted { source: (Role::Text, at), word_step: state.word_step });
        self.focus = state.focus;
        self.shows_forest = state.shows_forest;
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
            let is_question = |topic: &Topic| *topic != Topic::Boundaries;
            state.why = flags.shows("why").then_some(Topic::Boundaries).or(state.why.take().filter(is_question));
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
