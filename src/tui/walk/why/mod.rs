//! The Why pane: a question about the text. Boundaries are explained at once, and the rest in the background.

mod answer;
mod view;

pub use answer::Topic;

use super::walker::Walker;
use crate::tui::{
    canvas::Canvas,
    keys::{Key, Keymap, Section, bind},
    pickers::{self, Outcome, Picker, TextFile},
    screen::{Pointer, Wake},
    session::Session,
    state::Kind,
    task::Task,
    widgets::{
        line::{Prompt, Reply},
        list,
    },
};
use answer::Answer;
use mergewalk::{
    chat::Conversation,
    text::{IdList, parse_ids},
};
use ratatui::layout::Rect;
use std::{cell::Cell, path::Path};

/// The boundaries are explained afresh once the selection is this near to the end of those at hand.
const MARGIN: usize = answer::REACH / 2;

#[derive(Clone, Copy)]
pub enum Action {
    Jump,
    Close,
}

#[derive(Clone, Copy)]
pub enum Question {
    Token,
    Ids,
    Continuation,
    Tail,
    Chat,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Why (after w)",
    bindings: &[
        bind("Enter", Action::Jump, "go to the step that decided it, or load the text").in_footer("go"),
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
    task: Task<anyhow::Result<Answer>>,
    /// The session's revision, or for boundaries the walk's generation, that was last asked about.
    asked: Option<u64>,
    /// The offset in the walk's text that the selected boundary was found by.
    focus: usize,
    selected: usize,
    /// The [key](answer::Item::key) of the first item that was last drawn.
    top: Cell<usize>,
    prompt: Option<Prompt<Question>>,
    picker: Option<Box<Picker<Conversation>>>,
}

impl Why {
    pub fn about(topic: Topic) -> Self {
        Why {
            topic,
            answer: None,
            task: Task::default(),
            asked: None,
            focus: 0,
            selected: 0,
            top: Cell::new(0),
            prompt: None,
            picker: None,
        }
    }

    pub fn is_typing(&self) -> bool {
        self.prompt.is_some() || self.picker.is_some()
    }

    pub fn keys(&self) -> Vec<Section> {
        match &self.prompt {
            Some(prompt) => prompt.keys(),
            None if self.picker.is_some() => pickers::keys(),
            None => vec![KEYS.section()],
        }
    }

    fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()?.as_ref().ok()
    }

    pub fn unstable_from(&self) -> Option<usize> {
        self.answer()?.unstable_from
    }

    pub fn key(&mut self, key: Key, session: &mut Session) -> Response {
        if let Some(picker) = &mut self.picker {
            let stays_open = picker.key(key);
            self.picker.take_if(|_| !stays_open);
        } else if let Some(prompt) = &mut self.prompt {
            match prompt.key(key).map(|reply| (reply, topic_of(prompt.purpose, prompt.input.text()))) {
                Some((Reply::Accept, Ok(topic))) => *self = Why::about(topic),
                Some((Reply::Accept, Err(complaint))) => prompt.complaint = Some(complaint),
                Some((Reply::Cancel, _)) => self.prompt = None,
                None => {}
            }
        } else if let Some(rows) = list::KEYS.action(key) {
            return self.select(self.selected.saturating_add_signed(rows));
        } else {
            return KEYS.action(key).map_or(Response::Ignored, |action| self.act(action, session));
        }
        Response::Handled
    }

    fn act(&mut self, action: Action, session: &mut Session) -> Response {
        let step = self.answer().and_then(|answer| answer.items.get(self.selected)?.step);
        match (action, step, self.answer().and_then(|answer| answer.text.as_ref())) {
            (Action::Close, ..) => return Response::Close,
            (Action::Jump, Some(step), _) => {
                return Response::Jump { step, in_whole_text: !matches!(self.topic, Topic::Boundaries) };
            }
            (Action::Jump, None, Some(text)) => session.set_text(text),
            (Action::Jump, None, None) => session.tell("No step decided this."),
        }
        Response::Handled
    }

    pub fn ask(&mut self, question: Question, session: &Session) {
        let (title, hint) = match question {
            Question::Token => ("Why was this token not used?", "Its text, or # and its id."),
            Question::Ids => {
                ("Are these ids canonical?", "Type or paste ids, with spaces or commas, in brackets or not.")
            }
            Question::Continuation => ("What follows the text?", "A continuation, or a marker such as ### Assistant:"),
            Question::Tail => return *self = Why::about(Topic::Tail),
            Question::Chat => {
                let options = session.read_options.keep_bom(false);
                let read = move |path: &Path| Ok(TextFile::read(path, options)?.text.parse()?);
                let picker = Picker::of_files("Open a JSON list of messages", Kind::Conversation, session, read);
                return self.picker = Some(Box::new(picker));
            }
        };
        self.prompt = Some(Prompt::new(question, title, hint));
    }

    fn select(&mut self, index: usize) -> Response {
        let items = self.answer().map_or(&[][..], |answer| &answer.items);
        let index = index.min(items.len().saturating_sub(1));
        let (offset, is_near_an_end) = (
            items.get(index).and_then(|item| item.offset),
            !(MARGIN..items.len().saturating_sub(MARGIN)).contains(&index),
        );
        self.selected = index;
        let Some(offset) = offset else { return Response::Handled };
        if is_near_an_end && offset != self.focus {
            self.asked = None;
        }
        self.focus = offset;
        Response::Select(offset)
    }

    /// Takes pasted text if something is being typed.
    pub fn paste(&mut self, text: &str) -> bool {
        match (&mut self.prompt, &mut self.picker) {
            // A list of ids may be longer than a line holds.
            (Some(Prompt { purpose: Question::Ids, .. }), _) if parse_ids(text).is_ok_and(|ids| ids.len() > 1) => {
                return false;
            }
            (Some(prompt), _) => prompt.input.paste(text),
            (_, Some(picker)) => picker.paste(text),
            (None, None) => return false,
        }
        true
    }

    /// Takes the mouse if it is over this pane.
    pub fn point(&mut self, pointer: Pointer) -> Response {
        match (pointer, &mut self.picker) {
            (_, Some(picker)) => {
                picker.point(pointer);
                Response::Handled
            }
            (Pointer::Click(target), None) if target.zone == view::ZONE && target.index != usize::MAX => {
                self.select(target.index)
            }
            (Pointer::Wheel(target, rows), None) if target.zone == view::ZONE => {
                self.select(self.selected.saturating_add_signed(rows))
            }
            _ => Response::Ignored,
        }
    }

    /// Asks again whenever the session changes, or the `focus` in the walk's text that boundaries are shown around.
    pub fn tick(&mut self, walker: &Walker, focus: usize, session: &mut Session) -> Wake {
        let picking = match self.picker.as_mut().map(|picker| picker.poll(session)) {
            Some(Outcome::Pending(wake)) => wake,
            Some(Outcome::Picked(conversation)) => {
                *self = Why::about(Topic::Chat(conversation));
                Wake::Never
            }
            None => Wake::Never,
        };
        match (&self.topic, walker.walk().zip(walker.rules.as_ref())) {
            (Topic::Boundaries, None) => {
                (self.answer, self.asked) = (walker.error.clone().map(|error| Err(error.into())), None)
            }
            (Topic::Boundaries, Some((walk, rules))) => {
                if self.asked.replace(walker.generation) != Some(walker.generation) || self.focus != focus {
                    self.focus = focus;
                    self.take(Ok(answer::boundaries_around(walk, rules, focus)));
                }
            }
            (topic, _) => {
                if self.asked.replace(session.revision()) != Some(session.revision()) {
                    let (topic, tokenizer, input) = (topic.clone(), session.tokenizer().clone(), session.owned_input());
                    self.task.start(move || topic.answer(&tokenizer, input.input()));
                }
                self.task.poll().into_iter().for_each(|answer| self.take(answer));
            }
        }
        picking.min(Wake::soon_if(self.task.is_busy()))
    }

    fn take(&mut self, answer: anyhow::Result<Answer>) {
        (self.selected, self.answer) = (answer.as_ref().map_or(0, |answer| answer.first), Some(answer));
    }

    /// Draws the pane in `area`, and any question over `screen`.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, screen: Rect, session: &Session) {
        view::draw(self, canvas, area, session.tokenizer().vocab());
        self.prompt.iter().for_each(|prompt| prompt.draw(canvas, screen));
        self.picker.iter().for_each(|picker| picker.draw(canvas, screen));
    }
}

fn topic_of(question: Question, typed: &str) -> Result<Topic, String> {
    match question {
        _ if typed.is_empty() => Err("Type something first, or press Esc.".into()),
        Question::Token => Ok(Topic::Token(typed.to_owned())),
        Question::Ids => {
            let list = typed.parse::<IdList>().map_err(|error| error.to_string())?;
            list.single().map(Topic::Ids).map_err(|error| error.to_string())
        }
        _ => Ok(Topic::Seam(typed.replace(r"\n", "\n"))),
    }
}
