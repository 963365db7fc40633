//! The Why pane: a question about the text. What follows the selection is explained at once, and the rest in the background.

mod answer;
mod view;

pub use answer::Topic;

use super::walker::Walker;
use crate::tui::{
    canvas::{Canvas, Pointer},
    job::{Derived, Tracker},
    keys::{Keymap, Section, bind},
    screen::Wake,
    session::{Destination, Link, Revision, Session},
};
use answer::Answer;
use ratatui::layout::Rect;
use std::cell::Cell;
use std::ops::Range;

/// The boundaries are explained afresh once the selection is this near to the end of those at hand.
const MARGIN: usize = answer::REACH / 2;

#[derive(Clone, Copy)]
pub enum Action {
    Jump,
    Close,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Why (after w)",
    bindings: &[
        bind("Enter", Action::Jump, "say why not, go to the step that decided it, or load the text")
            .in_footer("go to the step"),
        bind("Esc", Action::Close, "close the Why pane").always_in_footer("close"),
    ],
};

pub enum Response {
    Ignored,
    Handled,
    Close,
    /// Select the token at this offset of the walk's text.
    Select(usize),
    Jump {
        step: usize,
        in_whole_text: bool,
    },
}

pub struct Why {
    pub topic: Topic,
    answer: Option<anyhow::Result<Answer>>,
    /// The answer to a topic that does not follow the selection.
    pending: Derived<Revision, anyhow::Result<Answer>>,
    /// The generation of the walk that is explained, and the word whose alternatives are listed.
    explained: Tracker<(u64, Range<usize>)>,
    /// The offset in the walk's text that the selected boundary was found by.
    focus: usize,
    selected: usize,
    /// The [key](answer::Item::key) of the first item that was last drawn.
    top: Cell<usize>,
}

impl Why {
    pub fn about(topic: Topic) -> Self {
        Why {
            topic,
            answer: None,
            pending: Derived::default(),
            explained: Tracker::default(),
            focus: 0,
            selected: 0,
            top: Cell::new(0),
        }
    }

    fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()?.as_ref().ok()
    }

    /// Its keys, with what `Enter` does for the selected row.
    pub fn keys(&self) -> Section {
        let item = self.answer().and_then(|answer| answer.items.get(self.selected));
        let on_enter = match item {
            Some(item) if item.reason.is_some() => Some("why not"),
            Some(item) if item.step.is_some() => Some("go to the step"),
            _ => self.answer().and_then(|answer| answer.text.as_ref()).map(|_| "load the text"),
        };
        KEYS.section().with_footer("Enter", on_enter)
    }

    pub fn unstable_from(&self) -> Option<usize> {
        self.answer()?.unstable_from
    }

    pub fn move_by(&mut self, rows: isize) -> Response {
        self.select(self.selected.saturating_add_signed(rows))
    }

    pub fn act(&mut self, action: Action, session: &mut Session) -> Response {
        if let (Action::Jump, Some(Ok(answer))) = (action, &mut self.answer)
            && let Some(item) = answer.items.get_mut(self.selected)
            && item.reason.is_some()
        {
            item.sentence = item.reason.take();
            return Response::Handled;
        }
        let step = self.answer().and_then(|answer| answer.items.get(self.selected)?.step);
        match (action, step, self.answer().and_then(|answer| answer.text.as_ref())) {
            (Action::Close, ..) => return Response::Close,
            (Action::Jump, Some(step), _) => {
                return Response::Jump { step, in_whole_text: !self.topic.follows_selection() };
            }
            (Action::Jump, None, Some(text)) => {
                session.follow(Link::to(Destination::Here).with_input(session.options().input(text)))
            }
            (Action::Jump, None, None) => session.tell("No step decided this."),
        }
        Response::Handled
    }

    fn select(&mut self, index: usize) -> Response {
        let items = self.answer().map_or(&[][..], |answer| &answer.items);
        let index = index.min(items.len().saturating_sub(1));
        let offset = items.get(index).and_then(|item| item.offset);
        let is_near_an_end = !(MARGIN..items.len().saturating_sub(MARGIN)).contains(&index);
        self.selected = index;
        let Some(offset) = offset else { return Response::Handled };
        if is_near_an_end && offset != self.focus {
            self.explained.reset();
        }
        self.focus = offset;
        Response::Select(offset)
    }

    /// Takes the mouse if it is over this pane.
    pub fn point(&mut self, pointer: Pointer) -> Response {
        match pointer {
            Pointer::Click(target) if target.zone == view::ZONE && target.index != usize::MAX => {
                self.select(target.index)
            }
            Pointer::Wheel(target, rows) if target.zone == view::ZONE => self.move_by(rows),
            _ => Response::Ignored,
        }
    }

    /// Asks again whenever the session changes, or the `focus` in the walk's text that boundaries are shown around.
    pub fn tick(&mut self, walker: &Walker, focus: usize, session: &mut Session) -> Wake {
        match (&self.topic, walker.walk().zip(walker.rules.as_ref())) {
            (topic, None) if topic.follows_selection() => {
                self.answer = walker.error.clone().map(|error| Err(error.into()));
                self.explained.reset();
            }
            (Topic::Boundaries, Some((walk, rules))) => {
                if self.explained.has_changed((walker.generation, 0..0)) || self.focus != focus {
                    self.focus = focus;
                    self.show(Ok(answer::boundaries_around(walk, rules, focus)));
                }
            }
            (Topic::Alternatives, Some((walk, rules))) => {
                let word = walk.short_word_at(focus, answer::MAX_WORD_LEN);
                if self.explained.has_changed((walker.generation, word.clone())) {
                    self.show(answer::alternatives_of(session, walk, rules, word));
                }
            }
            (topic, _) => {
                self.pending.refresh(session.revision(), |job| {
                    let topic = topic.clone();
                    let tokenizer = session.tokenizer().clone();
                    let input = session.owned_input();
                    job.spawn(move || topic.answer(&tokenizer, input.input()));
                });
                if let Some(answer) = self.pending.take() {
                    self.show(answer);
                }
            }
        }
        Wake::soon_if(self.pending.is_busy())
    }

    fn show(&mut self, answer: anyhow::Result<Answer>) {
        self.selected = answer.as_ref().map_or(0, |answer| answer.first);
        self.answer = Some(answer);
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session.tokenizer().vocab());
    }
}
