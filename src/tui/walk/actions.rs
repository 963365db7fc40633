//! What the Walk screen's keys do.

use super::what_if;
use super::{
    Lower, Pane, WalkScreen, Wanted,
    keys::Action,
    questions,
    reading::{self, Outcome},
    vocabulary,
    walker::Goal,
    why::{Response, Topic, Why},
};
use crate::tui::widgets::playback::StepAction;
use crate::tui::{
    session::{Destination, Link, Request, Session},
    widgets::{
        input,
        line::{Prompt, parse_number},
    },
};
use anyhow::Context;
use mergewalk::model::ModelKind;
use mergewalk::{explain::Query, model::Role, vocab::TokenId};

impl WalkScreen {
    /// A view that `is_named` in the palette is shown, where its key would also hide it.
    pub(super) fn act(&mut self, action: Action, is_named: bool, session: &mut Session) {
        if matches!(action, Action::Search | Action::Focus(_) | Action::Pipeline | Action::History) {
            self.why = None;
        }
        // Every other view starts from the token that was being read.
        let was_reading = self.reading.is_open && !matches!(action, Action::Copy);
        if was_reading {
            self.leave_reading(session);
        }
        let only_opens = is_named || was_reading;
        match action {
            Action::Edit => self.start_editing(Role::Text, session),
            Action::EditPair => self.start_editing(Role::Pair, session),
            Action::Search => {
                self.browser.is_typing = true;
                self.focus = Pane::Vocabulary;
                self.lower = Lower::QueueAndVocabulary;
                self.lattice = None;
            }
            Action::Why
                if !only_opens && self.why.as_ref().is_some_and(|why| matches!(why.topic, Topic::Boundaries)) =>
            {
                self.why = None
            }
            Action::Why => self.open_why(Why::about(Topic::Boundaries)),
            Action::Ask(question) => questions::ask(self, question, session),
            Action::SelectToken(direction) if self.lattice.is_some() => self.select_lattice_word(direction),
            Action::Activate if self.lattice.is_some() => self.step_lattice(StepAction::Forward),
            Action::AskStep
            | Action::AskToken
            | Action::Round(_)
            | Action::Word(_)
            | Action::History
            | Action::Pipeline
            | Action::Focus(_)
                if self.lattice.take().is_some() =>
            {
                self.act(action, is_named, session)
            }
            Action::SelectToken(direction) => self.select_neighbour(direction),
            Action::Focus(direction) => self.move_focus(direction, session),
            Action::Activate => self.activate(session),
            Action::AskStep => {
                let hint =
                    self.walk().map_or_else(String::new, |walk| format!("A number from 0 to {}.", walk.step_count()));
                session.ask(Prompt::new("Go to step", hint), |screen: &mut WalkScreen, answer, session| {
                    screen.go_to_step(parse_number(&answer, "a step number")?, session);
                    Ok(())
                });
            }
            Action::AskToken => {
                let prompt = Prompt::new("Run until a token appears", "Its text, or # and its id.");
                session.ask(prompt, |screen: &mut WalkScreen, answer, session| {
                    let token = Query::naming(&answer).exact(session.tokenizer().vocab());
                    screen.run_until(token.context("That is not a token of this vocabulary.")?.id());
                    Ok(())
                });
            }
            Action::Round(direction) => self.step_by_round(direction),
            Action::Word(direction) => self.step_by_word(direction),
            Action::LimitToWord if self.walker.is_limited() => self.widen(),
            Action::LimitToWord => self.limit_to_word(session),
            Action::Forest if self.lattice.is_some() && !only_opens => self.lattice = None,
            Action::Forest if session.tokenizer().model().kind() != ModelKind::Unigram => {
                self.shows_forest = only_opens || !self.shows_forest;
                self.lattice = None;
            }
            Action::Forest | Action::Lattice => self.open_lattice(session),
            Action::ByteValues => {
                self.byte_values = self.byte_values.next();
                self.shows_forest = false;
                self.lattice = None;
            }
            Action::History => self.toggle_lower(Lower::History, only_opens),
            Action::Pipeline => self.toggle_lower(Lower::Pipeline, only_opens),
            Action::Reading if was_reading && !is_named => {}
            Action::Reading => self.start_reading(session),
            Action::Copy => match self.walker.whole() {
                Some(walk) => session.copy_ids(walk.final_ids(), session.what_if()),
                None => session.tell("The ids are not ready yet."),
            },
            Action::Leave => self.leave(session),
        }
    }

    fn toggle_lower(&mut self, lower: Lower, only_opens: bool) {
        self.lower = if self.lower == lower && !only_opens { Lower::QueueAndVocabulary } else { lower };
        self.focus = if self.lower == Lower::History { Pane::History } else { Pane::Tokens };
    }

    fn move_focus(&mut self, direction: isize, session: &Session) {
        self.lower = if self.lower == Lower::Pipeline { Lower::QueueAndVocabulary } else { self.lower };
        let panes: &[Pane] = match self.lower {
            Lower::History => &[Pane::Input, Pane::Tokens, Pane::History],
            _ => &[Pane::Input, Pane::Tokens, Pane::Queue, Pane::Vocabulary],
        };
        let mut panes = panes.to_vec();
        panes.extend((!self.changes(session).is_empty()).then_some(Pane::WhatIf));
        let place = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0) + panes.len();
        self.focus = panes[place.saturating_add_signed(direction) % panes.len()];
        self.related.selected = 0;
    }

    pub(super) fn open_why(&mut self, why: Why) {
        self.reading.close();
        self.why = Some(why);
        self.focus = Pane::Tokens;
    }

    /// Says whether the Why pane took the event.
    pub(super) fn handle_why(&mut self, response: Response, session: &Session) -> bool {
        match response {
            Response::Ignored => return false,
            Response::Handled => {}
            Response::Close => self.why = None,
            Response::Select(offset) => self.selection = Some(offset),
            Response::Jump { step, in_whole_text } => {
                self.lattice = None;
                if in_whole_text {
                    self.walker.widen();
                }
                self.go_to_step(step, session);
            }
        }
        true
    }

    fn start_reading(&mut self, session: &Session) {
        let in_view = || self.marked_span().map(|span| span.source.start);
        self.reading.open(self.selected_source(session).or_else(in_view).unwrap_or(0));
        self.playback.pause();
        self.walker.widen();
        self.why = None;
    }

    pub(super) fn act_on_reading(&mut self, action: reading::Action, session: &mut Session) {
        // The palette offers these actions while the view is closed.
        if !self.reading.is_open {
            self.start_reading(session);
        }
        match self.reading.act(action, session) {
            Outcome::Handled => {}
            Outcome::Close => self.leave_reading(session),
            Outcome::WalkWord(source) => {
                self.wanted = Some(Wanted { source: (Role::Text, source), word_step: Some(0) });
                self.reading.set_aside();
            }
        }
    }

    fn leave_reading(&mut self, session: &mut Session) {
        self.wanted = self.selected_source(session).and_then(|source| Wanted::selection(Role::Text, source));
        self.reading.close();
        self.grant_wanted(session);
    }

    pub(super) fn start_editing(&mut self, role: Role, session: &mut Session) {
        if session.document(role).is_none() {
            session.set_pair(Some(String::new()));
        }
        let selected =
            self.selected_span().filter(|span| self.walk().is_some_and(|walk| walk.piece_of(span).role == role));
        if let Some(span) = selected {
            input::move_cursor(session, role, span.source.end);
        }
        self.playback.pause();
        self.editing = Some(role);
    }

    pub(super) fn finish_editing(&mut self, session: &mut Session) {
        if self.editing.take() == Some(Role::Pair) && session.input().pair == Some("") {
            session.set_pair(None);
        }
        self.walker.widen();
        self.selection = None;
        self.focus = Pane::Tokens;
        self.go_to_step(0, session);
    }

    /// Closes one thing, the most recent kind first. After a link, it goes back before it tidies the panes.
    fn leave(&mut self, session: &mut Session) {
        if self.walker.goal.take().is_some() || self.playback.is_playing() {
            self.playback.pause();
        } else if self.browser.has_query() {
            self.browser.clear();
            self.focus = Pane::Tokens;
        } else if self.reading.take_up_again() {
            self.walker.widen();
        } else if self.lattice.is_some() && !session.can_go_back {
            self.lattice = None;
        } else if session.can_go_back {
            session.request(Request::Back);
        } else if !matches!(self.focus, Pane::Tokens | Pane::History) {
            self.focus = Pane::Tokens;
        } else if self.selection.is_some() {
            self.selection = None;
        } else if self.lower != Lower::QueueAndVocabulary {
            self.lower = Lower::QueueAndVocabulary;
            self.focus = Pane::Tokens;
        } else if self.walker.is_limited() {
            self.walker.widen();
        } else {
            self.shows_forest = false;
        }
    }

    fn activate(&mut self, session: &mut Session) {
        self.playback.pause();
        match self.focus {
            Pane::Input => self.start_editing(Role::Text, session),
            Pane::Tokens => {
                let last = self.walk().zip(self.selection).and_then(|(walk, at)| walk.final_spans_from(at).next());
                match last.filter(|last| Some(last) != self.selected_span().as_ref()) {
                    Some(span) => self.head_for(Goal::Span(span)),
                    None => self.head_for(Goal::Step(self.walker.destination().0.saturating_add(1))),
                }
            }
            Pane::WhatIf => self.change(what_if::Action::Difference(1), session),
            Pane::History => self.selection = self.span_of_step(self.walker.destination().0).map(|span| span.at.start),
            Pane::Queue => match self.selected_pair() {
                Some(pair) => self.head_for(Goal::Resolve(pair)),
                None => self.head_for(Goal::Step(self.walker.destination().0.saturating_add(1))),
            },
            Pane::Vocabulary if self.browser.has_query() => {
                if let Some(id) = self.browser.selected() {
                    self.run_until(id);
                }
            }
            Pane::Vocabulary => match vocabulary::related(self, session).get(self.related.selected) {
                Some(&vocabulary::Related { step: Some(step), .. }) => {
                    self.selection = self.followed_span().map(|span| span.at.start);
                    self.head_for(Goal::Step(step));
                }
                Some(related) => session.follow(Link::to(Destination::Vocab(related.id))),
                None => {}
            },
        }
    }

    fn run_until(&mut self, id: TokenId) {
        self.playback.pause();
        self.head_for(Goal::Token { id, from: self.walk().map_or(0, |walk| walk.position()) });
    }

    pub(super) fn limit_to_word(&mut self, session: &mut Session) {
        let Some(span) = self.followed_span() else { return };
        self.playback.pause();
        if self.walker.limit_to_word(&span) {
            self.selection = None;
            self.focus = if self.lower == Lower::History { Pane::History } else { Pane::Tokens };
        } else {
            session.tell("This word is too long to walk on its own.");
        }
    }

    /// Goes back to the whole text, with the word's token selected.
    fn widen(&mut self) {
        let source = self.followed_span().zip(self.walk()).map(|(span, walk)| (walk.piece_of(&span).role, span.source));
        self.wanted = source.and_then(|(role, source)| Wanted::selection(role, source.start));
        self.playback.pause();
        self.reading.close();
        self.walker.widen();
    }
}
