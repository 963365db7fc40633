//! The Walk screen: one text, one tokenizer, one step at a time.

mod actions;
mod keys;
mod pipeline;
mod queue;
mod tokens;
mod view;
mod vocabulary;
pub mod walker;
mod why;

use super::{
    canvas::Canvas,
    editor,
    keys::{Key, Section},
    screen::{Pointer, Screen, Wake},
    session::Session,
    vocabulary::browser::{Browser, SEARCH_KEYS},
    widgets::{
        input,
        line::Prompt,
        list::{self, ListCursor},
        playback::{self, Playback},
    },
};
use mergewalk::{
    Stepper,
    chat::Conversation,
    model::{Pair, Role, Span},
    text::IdList,
};
use ratatui::layout::Rect;
use std::time::Instant;
use walker::{Goal, Walker};
use why::{Topic, Why};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Pane {
    Input,
    #[default]
    Tokens,
    Queue,
    Vocabulary,
}

#[derive(Clone, Copy)]
enum Question {
    Step,
    Token,
}

#[derive(Default)]
pub struct WalkScreen {
    walker: Walker,
    playback: Playback,
    focus: Pane,
    editing: Option<Role>,
    /// An offset in the walk's text, so that the selection follows a token as it grows.
    selection: Option<usize>,
    /// A byte of the original text to select once the walk is ready.
    wanted_source: Option<(Role, usize)>,
    queue: ListCursor,
    browser: Browser,
    prompt: Option<Prompt<Question>>,
    shows_pipeline: bool,
    why: Option<Why>,
    /// Hides the queue and the next pair, so that someone can predict them.
    pub conceals_next: bool,
}

impl WalkScreen {
    /// The walk in view, once it is ready.
    pub fn walk(&self) -> Option<&Stepper> {
        self.walker.walk()
    }

    /// Heads for a step of the session's current text, even if its walk is not ready yet.
    pub fn go_to_step(&mut self, step: usize, session: &Session) {
        self.follow(session);
        self.playback.pause();
        self.head_for(Goal::Step(step));
    }

    /// Selects the token at a byte of the text, or nothing.
    pub fn select_source(&mut self, source: Option<usize>) {
        self.walker.widen();
        (self.selection, self.wanted_source, self.editing) = (None, source.map(|source| (Role::Text, source)), None);
    }

    /// Opens the Why pane on a conversation.
    pub fn show_chat(&mut self, conversation: Conversation) {
        self.why = Some(Why::about(Topic::Chat(conversation)));
    }

    fn head_for(&mut self, goal: Goal) {
        (self.walker.goal, self.queue) = (Some(goal), ListCursor::default());
    }

    fn follow(&mut self, session: &Session) {
        if self.walker.follow(session) {
            self.playback.pause();
            (self.selection, self.queue) = (None, ListCursor::default());
        }
    }

    fn selected_span(&self) -> Option<Span> {
        self.walk()?.span_at(self.selection?)
    }

    /// The queue entry that the user has picked, while the queue has the focus.
    fn selected_pair(&self) -> Option<Pair> {
        self.walk().filter(|_| self.focus == Pane::Queue && !self.conceals_next)?.queue().nth(self.queue.selected)
    }

    /// The span that the panes follow: the picked entry, the selection, or what was just made.
    fn followed_span(&self) -> Option<Span> {
        let newest = || self.walk()?.span_at(self.walk()?.last_step()?.at.start);
        self.selected_pair().map(|pair| pair.merged).or_else(|| self.selected_span()).or_else(newest)
    }

    /// Keeps the Vocabulary pane on the token in play, until it is put to other use.
    fn follow_in_vocabulary(&mut self) {
        let next = || {
            let walk = self.walk()?;
            if self.conceals_next { walk.span_at(0) } else { walk.queue().next().map(|pair| pair.merged) }
        };
        let followed = self.followed_span().or_else(next).and_then(|span| span.id);
        if let Some(id) = followed.filter(|_| !self.browser.has_query() && self.focus != Pane::Vocabulary) {
            self.browser.select(id);
        }
    }
}

impl Screen for WalkScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if let Some(role) = self.editing {
            if !input::edit(session, role, key) {
                self.finish_editing(session);
            }
        } else if self.prompt.is_some() {
            self.answer(key, session);
        } else if self.why_key(key, session) {
        } else if self.browser.is_typing {
            self.browser.type_key(key);
            self.focus = if self.browser.has_query() { Pane::Vocabulary } else { Pane::Tokens };
        } else if let Some(action) = playback::KEYS.action(key) {
            let (position, count) = self.walker.destination();
            self.playback.act(action, position, count).into_iter().for_each(|step| self.head_for(Goal::Step(step)));
        } else if let Some(rows) = list::KEYS.action(key) {
            self.move_in(self.focus, rows);
        } else {
            return keys::KEYS.action(key).map(|action| self.act(action, session)).is_some();
        }
        true
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match (self.editing, &mut self.prompt) {
            (Some(role), _) => session.edit(role, |editor| editor.insert(text)),
            (None, Some(prompt)) => prompt.input.paste(text),
            (None, None) if self.browser.is_typing => self.browser.paste(text),
            (None, None) if self.why.as_mut().is_some_and(|why| why.paste(text)) => {}
            // One number is more likely a text than a list of ids.
            (None, None) => match text.parse::<IdList>() {
                Ok(list) if list.ids.len() > 1 => self.why = Some(Why::about(Topic::Ids(list))),
                _ => return false,
            },
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        if !self.why.as_mut().is_some_and(|why| why.point(pointer)) {
            self.handle_pointer(pointer, session);
        }
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        let search = Wake::soon_if(self.browser.tick(session));
        // Editing needs only the final tokens, so the walk waits until it is over.
        if self.editing.is_some() {
            return search;
        }
        self.follow(session);
        let (mut play, (position, count)) = (Wake::Never, self.walker.destination());
        if self.walk().is_some() && self.walker.goal.is_none() {
            let step;
            (step, play) = self.playback.advance(now, position, count);
            if step != position {
                self.head_for(Goal::Step(step));
            }
        }
        let is_heading = self.walker.goal.is_some() || self.walk().is_none();
        let work = self.walker.tick(session);
        if let Some(walk) = self.walker.walk()
            && let Some((role, source)) = self.wanted_source.take()
        {
            self.selection = Some(walk.offset_of(role, source).min(walk.text().len().saturating_sub(1)));
        }
        self.follow_in_vocabulary();
        // Playing goes on after a jump or a wait.
        let resume =
            if is_heading && play == Wake::Never && self.playback.is_playing() { Wake::Soon } else { Wake::Never };
        let selected = self.selected_span().map(|span| span.source);
        let why = self.why.as_mut().map_or(Wake::Never, |why| why.tick(selected, session));
        search.min(play).min(work).min(resume).min(why)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session);
    }

    fn active_keys(&self) -> Vec<Section> {
        match &self.prompt {
            _ if self.editing.is_some() => vec![editor::KEYS.section()],
            Some(prompt) => prompt.keys(),
            None if self.browser.is_typing => vec![SEARCH_KEYS.section()],
            None => {
                let own = vec![playback::KEYS.section(), keys::KEYS.section(), list::KEYS.section()];
                match &self.why {
                    Some(why) if why.is_typing() => why.keys(),
                    Some(why) => [why.keys(), own].concat(),
                    None => own,
                }
            }
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![
            playback::KEYS.section(),
            keys::KEYS.section(),
            list::KEYS.section(),
            why::KEYS.section(),
            SEARCH_KEYS.section(),
        ]
    }

    fn is_typing(&self) -> bool {
        self.editing.is_some()
            || self.prompt.is_some()
            || self.browser.is_typing
            || self.why.as_ref().is_some_and(Why::is_typing)
    }
}
