//! The Why pane: a question about the text, answered in the background.

mod answer;
mod view;

pub use answer::Topic;

use crate::tui::{
    canvas::Canvas,
    keys::{Key, Keymap, Section, bind},
    pickers::{self, Outcome, Picker, TextFile},
    screen::{Pointer, Wake},
    session::Session,
    task::Task,
    widgets::{
        line::{Prompt, Reply},
        list::{self, ListCursor},
    },
};
use answer::Answer;
use mergewalk::{
    chat::Conversation,
    text::{IdList, parse_ids},
};
use ratatui::layout::Rect;
use std::{ops::Range, path::Path};

#[derive(Clone, Copy)]
pub enum Action {
    Jump,
    Boundaries,
    Ask(Question),
    Tail,
    Chat,
    Close,
}

#[derive(Clone, Copy)]
pub enum Question {
    Token,
    Ids,
    Continuation,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Why (after w)",
    bindings: &[
        bind("Enter", Action::Jump, "go to the step that decided it, or load the text").in_footer("go"),
        bind("n", Action::Ask(Question::Token), "why was a token not used?").in_footer("not used"),
        bind("i", Action::Ask(Question::Ids), "are these ids canonical? Pasting ids also asks").in_footer("ids"),
        bind("s", Action::Ask(Question::Continuation), "seam: does adding a text change the tokens?").in_footer("seam"),
        bind("x", Action::Tail, "which tokens would extend the end?").in_footer("tail"),
        bind("c", Action::Chat, "what does a conversation become?").in_footer("chat"),
        bind("b", Action::Boundaries, "why is there a boundary here?").in_footer("boundaries"),
        bind("Esc w", Action::Close, "close").always_in_footer("close"),
    ],
};

pub enum Response {
    Ignored,
    Handled,
    Close,
    Jump(usize),
}

pub struct Why {
    topic: Topic,
    answer: Option<anyhow::Result<Answer>>,
    task: Task<anyhow::Result<Answer>>,
    /// The session revision and the selection that were last asked about.
    asked: Option<(u64, Option<Range<usize>>)>,
    cursor: ListCursor,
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
            cursor: ListCursor::default(),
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
            self.move_by(rows);
        } else {
            return KEYS.action(key).map_or(Response::Ignored, |action| self.act(action, session));
        }
        Response::Handled
    }

    fn act(&mut self, action: Action, session: &mut Session) -> Response {
        match action {
            Action::Jump => match self
                .answer()
                .map(|answer| (answer.items.get(self.cursor.selected).and_then(|item| item.step), &answer.text))
            {
                Some((Some(step), _)) => return Response::Jump(step),
                Some((None, Some(text))) => session.set_text(text),
                _ => session.tell("No step decided this."),
            },
            Action::Boundaries => *self = Why::about(Topic::Boundaries),
            Action::Tail => *self = Why::about(Topic::Tail),
            Action::Ask(question) => {
                let (title, hint) = match question {
                    Question::Token => ("Why was this token not used?", "Its text, or # and its id."),
                    Question::Ids => {
                        ("Are these ids canonical?", "Type or paste ids, with spaces or commas, in brackets or not.")
                    }
                    Question::Continuation => {
                        ("What follows the text?", "A continuation, or a marker such as ### Assistant:")
                    }
                };
                self.prompt = Some(Prompt::new(question, title, hint));
            }
            Action::Chat => {
                let options = session.read_options.keep_bom(false);
                let read = move |path: &Path| Ok(TextFile::read(path, options)?.text.parse()?);
                self.picker = Some(Box::new(Picker::of_files("Open a JSON list of messages", read)));
            }
            Action::Close => return Response::Close,
        }
        Response::Handled
    }

    fn move_by(&mut self, rows: isize) {
        let len = self.answer().map_or(0, |answer| answer.items.len());
        self.cursor.move_by(rows, len);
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
    pub fn point(&mut self, pointer: Pointer) -> bool {
        match (pointer, &mut self.picker) {
            (_, Some(picker)) => picker.point(pointer),
            (Pointer::Click(target), None) if target.zone == view::ZONE && target.index != usize::MAX => {
                self.cursor.selected = target.index
            }
            (Pointer::Wheel(target, rows), None) if target.zone == view::ZONE => self.move_by(rows),
            _ => return false,
        }
        true
    }

    /// Asks again whenever the session changes, or the selection that a question is about.
    pub fn tick(&mut self, selected: Option<Range<usize>>, session: &Session) -> Wake {
        let picking = match self.picker.as_mut().map(|picker| picker.poll()) {
            Some(Outcome::Pending(wake)) => wake,
            Some(Outcome::Picked(conversation)) => {
                *self = Why::about(Topic::Chat(conversation));
                Wake::Never
            }
            None => Wake::Never,
        };
        let selected = selected.filter(|_| matches!(self.topic, Topic::Boundaries));
        // A selected token grows and shrinks as the walk moves, which is no new question.
        let overlaps =
            |old: &Range<usize>| selected.as_ref().is_some_and(|new| old.start < new.end && new.start < old.end);
        let is_current = self.asked.as_ref().is_some_and(|(revision, old)| {
            *revision == session.revision() && (*old == selected || old.as_ref().is_some_and(overlaps))
        });
        if !is_current {
            let (topic, tokenizer, input) = (self.topic.clone(), session.tokenizer().clone(), session.owned_input());
            self.asked = Some((session.revision(), selected.clone()));
            self.task.start(move || topic.answer(&tokenizer, input.input(), selected));
        }
        if let Some(answer) = self.task.poll() {
            self.cursor = ListCursor::at(answer.as_ref().map_or(0, |answer| answer.first));
            self.answer = Some(answer);
        }
        picking.min(Wake::soon_if(self.task.is_busy()))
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
        Question::Ids => typed.parse::<IdList>().map(Topic::Ids).map_err(|error| error.to_string()),
        Question::Continuation => Ok(Topic::Seam(typed.replace(r"\n", "\n"))),
    }
}
