//! The Walk screen: one text, one tokenizer, one step at a time.

mod actions;
mod forest;
mod history;
mod keys;
mod lattice;
mod pipeline;
mod pointer;
mod questions;
mod reading;
mod state;
mod strides;
mod tokens;
mod view;
mod vocabulary;
pub mod walker;
mod what_if;
mod why;

use super::widgets::walk_chips::ByteValues;
use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    editor,
    keys::{Command, Key, Section},
    screen::{Legend, Persistent, Screen, Wake},
    session::Session,
    vocabulary::browser::{Browser, SEARCH_KEYS},
    widgets::{
        input,
        line::PROMPT_KEYS,
        list::{self, ListCursor},
        playback::{self, Playback},
    },
};
use lattice::LatticeView;
use mergewalk::model::ModelKind;
use mergewalk::{
    Stepper,
    chat::Conversation,
    model::{Pair, Role, Span},
    text::IdList,
    vocab::TokenId,
};
use ratatui::layout::Rect;
use reading::Reading;
use serde::{Deserialize, Serialize};
use std::{cell::Cell, time::Instant};
use walker::{Goal, Walker};
use what_if::WhatIf;
use why::{Topic, Why};

/// The tokens of a text of this many bytes fit in a row or two.
const FEW_WORDS_LEN: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Pane {
    Input,
    #[default]
    Tokens,
    WhatIf,
    History,
    Queue,
    Vocabulary,
}

/// What lies under the tokens while the Why pane is closed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Lower {
    #[default]
    QueueAndVocabulary,
    History,
    Pipeline,
}

/// What to do once the walk is ready.
#[derive(Clone, Copy)]
struct Wanted {
    /// The byte of the original text to select.
    source: (Role, usize),
    /// The step to go to in a walk of only that word.
    word_step: Option<usize>,
}

impl Wanted {
    fn selection(role: Role, source: usize) -> Option<Wanted> {
        Some(Wanted { source: (role, source), word_step: None })
    }
}

const LEGEND: Legend = &[
    ("Tokens", "the text as it is cut at this step, over each token's id"),
    ("colours", "parts with the same colour end up in the same token"),
    ("┊", "the edge of a piece of the text, which no merge crosses"),
    ("· ↵ ‹E4›", "a space, a newline, and one byte of a longer character"),
    ("id", "the number that the model gets for a token"),
    ("rank", "the priority of a merge: the lowest rank merges first"),
    ("Merge queue", "the pairs that can merge now; ▶ marks the next one"),
    ("+ ×", "a pair that the last step added, and one that it cancelled"),
    ("at", "the byte of the text at which a pair or a cut stands"),
    ("Vocabulary", "how a token is built, and which tokens it helps to build"),
    ("~", "a pair that dropout skipped"),
    ("Candidates", "what WordPiece or Unigram weighs; neither has a merge queue"),
    ("Lattice", "every token that fits in a word, and the best path through them"),
    ("What if", "your changes to the walk, and its tokens over the real ones"),
    ("Why", "the reason for each cut between two final tokens"),
    ("History", "every step so far, with the pairs that it cancelled"),
    ("Forest", "each token over the tree of merges that builds it"),
    ("Pipeline", "the text after each stage of the tokenizer, top to bottom"),
    ("L", "opens the lessons, which explain BPE from the start"),
];

#[derive(Default)]
pub struct WalkScreen {
    walker: Walker,
    playback: Playback,
    focus: Pane,
    editing: Option<Role>,
    /// An offset in the walk's text, so that the selection follows a token as it grows.
    selection: Option<usize>,
    wanted: Option<Wanted>,
    queue: ListCursor,
    /// The first step that the History pane last showed.
    history_top: Cell<usize>,
    /// The selection among the tokens that the Vocabulary pane relates to the one in play.
    related: ListCursor,
    browser: Browser,

    shows_forest: bool,
    /// The bytes of the walk's text that the Forest last showed.
    forest_page: Cell<(usize, usize)>,
    /// While it is open, the stepping keys move it and not the walk.
    lattice: Option<LatticeView>,
    byte_values: ByteValues,
    what_if: WhatIf,
    lower: Lower,
    reading: Reading,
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

    /// Comes here from another screen, with the token at a byte of the text selected, or nothing.
    pub fn enter(&mut self, source: Option<usize>, step: Option<usize>, asks_why: bool, session: &Session) {
        self.follow(session);
        self.walker.widen();
        self.reading.close();
        self.lattice = None;
        if let Some(step) = step {
            self.go_to_step(step, session);
        }
        self.wanted = source.and_then(|source| Wanted::selection(Role::Text, source));
        self.selection = None;
        self.editing = None;
        self.focus = Pane::Tokens;
        self.why = asks_why.then(|| Why::about(Topic::Boundaries));
    }

    /// Opens the Why pane on a conversation.
    pub fn show_chat(&mut self, conversation: Conversation) {
        self.why = Some(Why::about(Topic::Chat(conversation)));
    }

    fn head_for(&mut self, goal: Goal) {
        self.walker.goal = Some(goal);
        self.queue = ListCursor::default();
    }

    fn follow(&mut self, session: &Session) {
        if self.walker.follow(session) {
            self.playback.pause();
            self.selection = None;
            self.wanted = None;
            self.queue = ListCursor::default();
        }
    }

    fn selected_span(&self) -> Option<Span> {
        self.walk()?.span_at(self.selection?)
    }

    /// The queue entry that the user has picked, while the queue has the focus.
    fn selected_pair(&self) -> Option<Pair> {
        let walk = self.walk().filter(|_| self.focus == Pane::Queue && !self.conceals_next)?;
        Some(walk.grouped_queue().nth(self.queue.selected)?.0)
    }

    /// The span that the step with this number works on.
    fn span_of_step(&self, number: usize) -> Option<Span> {
        self.walk()?.span_at(self.walk()?.step_in_short(number, 0)?.at.start)
    }

    /// The span that is pointed out: the picked entry, the selection, or what was just made.
    fn marked_span(&self) -> Option<Span> {
        let newest = || self.span_of_step(self.walk()?.position());
        self.selected_pair().map(|pair| pair.merged).or_else(|| self.selected_span()).or_else(newest)
    }

    /// The span that the panes keep in view: the marked one, or at the start the one that merges first.
    fn followed_span(&self) -> Option<Span> {
        let next = || self.span_of_step(1).filter(|_| !self.conceals_next);
        self.marked_span().or_else(next).or_else(|| self.walk()?.span_at(0))
    }

    /// The byte of the original text that is selected, in whichever view.
    fn selected_source(&self, session: &Session) -> Option<usize> {
        let selected = || self.selected_span().or_else(|| self.walk().filter(|_| self.walker.is_limited())?.span_at(0));
        let is_in_text = |span: &Span| self.walk().is_some_and(|walk| walk.piece_of(span).role == Role::Text);
        match self.reading.is_open {
            true => self.reading.selected_token(session).map(|(_, source)| source.start),
            false => selected().filter(is_in_text).map(|span| span.source.start),
        }
    }

    /// The token that the Vocab screen should open on.
    fn token_in_play(&self, session: &Session) -> Option<TokenId> {
        match () {
            () if self.reading.is_open => self.reading.selected_token(session).map(|(id, _)| id),
            () if self.browser.has_query() => self.browser.selected(),
            () => self.marked_span()?.id,
        }
    }

    fn grant_wanted(&mut self, session: &mut Session) {
        let Some(walk) = self.walker.walk() else { return };
        let Some(Wanted { source: (role, source), word_step }) = self.wanted.take() else { return };
        self.selection = Some(walk.offset_of(role, source).min(walk.text().len().saturating_sub(1)));
        if let Some(step) = word_step {
            self.limit_to_word(session);
            self.head_for(Goal::Step(step));
        }
    }

    fn question_keys(&self) -> Section {
        if self.why.is_some() { keys::QUESTION_KEYS.section() } else { keys::QUESTION_KEYS.section().without_footer() }
    }
}

impl Screen for WalkScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        if let Some(action) = command.action() {
            self.act_on_reading(action, session);
        } else if let Some(action) = command.action() {
            let response = self.why.as_mut().map_or(why::Response::Ignored, |why| why.act(action, session));
            self.handle_why(response, session);
        } else if let Some(action) = command.action() {
            self.reading.close();
            if self.lattice.is_some() {
                return self.step_lattice(action);
            }
            let (position, count) = self.walker.destination();
            if let Some(step) = self.playback.act(action, position, count) {
                self.head_for(Goal::Step(step));
            }
        } else if let Some(action) = command.action() {
            self.reading.close();
            self.change(action, session);
        } else if let Some(list::Move(rows)) = command.action() {
            match self.why.as_mut().map(|why| why.move_by(rows)) {
                Some(response) => _ = self.handle_why(response, session),
                None => self.move_in(self.focus, rows, session),
            }
        } else if let Some(action) = command.action() {
            self.act(action, command.is_from_palette, session);
        }
    }

    fn is_typing(&self) -> bool {
        self.editing.is_some() || self.reading.is_typing() || self.browser.is_typing
    }

    fn type_key(&mut self, key: Key, session: &mut Session) {
        if let Some(role) = self.editing {
            if !input::edit(session, role, key) {
                self.finish_editing(session);
            }
        } else if self.reading.is_typing() {
            self.reading.type_key(key, session);
        } else {
            self.browser.type_key(key);
            self.focus = if self.browser.has_query() { Pane::Vocabulary } else { Pane::Tokens };
        }
    }

    fn stop_typing(&mut self, session: &mut Session) {
        if self.editing.is_some() {
            self.finish_editing(session);
        }
        self.reading.stop_typing();
        self.browser.is_typing = false;
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match self.editing {
            Some(role) => session.edit(role, |editor| editor.insert(text)),
            None if self.reading.is_typing() => self.reading.paste(text, session),
            None if self.browser.is_typing => self.browser.paste(text),
            // One number is more likely a text than a list of ids.
            None => match text.parse::<IdList>() {
                Ok(list) if list.ids.len() > 1 => match list.single() {
                    Ok(list) => self.open_why(Why::about(Topic::Ids(list))),
                    Err(batch) => session.fail(batch),
                },
                _ => return false,
            },
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        self.handle_pointer(pointer, session);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        let search = Wake::soon_if(self.browser.has_query() && self.browser.tick(session));
        // Editing needs only the final tokens, so the walk waits until it is over.
        if self.editing.is_some() {
            return search;
        }
        self.follow(session);
        let mut play = Wake::Never;
        let (position, count) = self.walker.destination();
        if let Some(lattice) = &mut self.lattice {
            (lattice.step, play) = self.playback.advance(now, lattice.step, lattice.step_count());
        } else if self.walk().is_some() && self.walker.goal.is_none() {
            let step;
            (step, play) = self.playback.advance(now, position, count);
            if step != position {
                self.head_for(Goal::Step(step));
            }
        }
        let is_heading = self.walker.goal.is_some() || self.walk().is_none();
        self.walker.poll(session);
        self.grant_wanted(session);
        let work = self.walker.advance(session);
        self.reading.follow(session);
        if let Some(lattice) = &mut self.lattice {
            lattice.follow(&self.walker, self.selection.unwrap_or(0));
        }
        session.token_in_play = self.token_in_play(session);

        if self.walk().is_some() {
            session.want_lineage();
        }
        // Playing goes on after a jump or a wait.
        let resume =
            if is_heading && play == Wake::Never && self.playback.is_playing() { Wake::Soon } else { Wake::Never };
        // A few words are explained from their start, and a longer text from what is in view.
        let is_long = self.walk().is_some_and(|walk| walk.text().len() > FEW_WORDS_LEN);
        let focus = self.selection.or_else(|| Some(self.followed_span().filter(|_| is_long)?.at.start)).unwrap_or(0);
        let why = self.why.as_mut().map_or(Wake::Never, |why| why.tick(&self.walker, focus, session));
        search.min(play).min(work).min(resume).min(why)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session);
    }

    fn active_keys(&self) -> Vec<Section> {
        match &self.why {
            _ if self.editing.is_some() => vec![editor::KEYS.section()],
            _ if self.reading.is_typing() => vec![PROMPT_KEYS.section()],
            _ if self.reading.is_open => {
                vec![
                    reading::KEYS.section(),
                    keys::KEYS.section().without_footer(),
                    self.question_keys().without_footer(),
                ]
            }
            _ if self.browser.is_typing => vec![SEARCH_KEYS.section()],
            why => {
                let asking = why.iter().flat_map(|why| [why.keys(), self.question_keys()]);
                let has_view_open =
                    self.shows_forest || self.lattice.is_some() || self.lower != Lower::QueueAndVocabulary;
                let own = keys::KEYS.section().with_way_back(has_view_open && why.is_none());
                let is_unigram = self.walk().is_some_and(|walk| walk.model().kind() == ModelKind::Unigram);
                let own =
                    if is_unigram { own.with_footer("F", self.lattice.is_none().then_some("lattice")) } else { own };
                let (first, later) = self.what_if_keys();
                let usual = [playback::KEYS.section()]
                    .into_iter()
                    .chain(first)
                    .chain([own])
                    .chain(later)
                    .chain([self.question_keys(), list::KEYS.section()]);
                asking.chain(usual).collect()
            }
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        [self.commands(), vec![list::KEYS.section(), why::KEYS.section(), SEARCH_KEYS.section()]].concat()
    }

    fn commands(&self) -> Vec<Section> {
        vec![
            playback::KEYS.section(),
            keys::KEYS.section(),
            what_if::KEYS.section(),
            keys::QUESTION_KEYS.section(),
            reading::KEYS.section(),
        ]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> anyhow::Result<()> {
        line.tokenizers(&[session.tokenizer()], session)?;
        self.save(session).write_flags(line);
        line.flag("--pair", session.input().pair);
        line.text(session);
        Ok(())
    }
}
