//! Boxes in which to choose a tokenizer or a file. A failure leaves the box open, with its reason.

mod chooser;
mod file;
mod tokenizer;

pub use chooser::{expand, keys};
pub use file::TextFile;

use super::{
    canvas::Canvas,
    keys::Key,
    screen::{Pointer, Wake},
    session::Session,
    state::Kind,
    task::Task,
};
use crate::failure::describe_error;
use anyhow::Result;
use chooser::{Chooser, Response};
use ratatui::layout::Rect;
use std::sync::{
    Arc,
    mpsc::{self, Receiver, SyncSender},
};

pub enum Outcome<T> {
    Pending(Wake),
    Picked(T),
}

/// Makes a `T` of the chosen line, and may say meanwhile how far it has come.
type Opener<T> = dyn Fn(&str, SyncSender<String>) -> Result<T> + Send + Sync;

/// Opens what is chosen in the background.
pub struct Picker<T> {
    chooser: Chooser,
    open: Arc<Opener<T>>,
    task: Task<Result<T>>,
    progress: Option<Receiver<String>>,
    status: String,
    /// The list of recent things that a choice joins, and the last choice.
    kind: Kind,
    chosen: String,
}

impl<T: Send + 'static> Picker<T> {
    fn new(chooser: Chooser, kind: Kind, session: &Session, open: Arc<Opener<T>>) -> Self {
        let (chooser, task) = (chooser.with_recent(session.recent.of_kind(kind)), Task::default());
        Picker { chooser, open, task, progress: None, status: String::new(), kind, chosen: String::new() }
    }

    /// Returns whether it stays open.
    pub fn key(&mut self, key: Key) -> bool {
        let response = self.chooser.key(key);
        self.respond(response)
    }

    pub fn paste(&mut self, text: &str) {
        self.chooser.paste(text);
    }

    pub fn point(&mut self, pointer: Pointer) {
        let response = self.chooser.point(pointer);
        self.respond(response);
    }

    fn respond(&mut self, response: Response) -> bool {
        let Response::Chosen(line) = response else { return matches!(response, Response::Open) };
        let (open, (sender, receiver)) = (Arc::clone(&self.open), mpsc::sync_channel(1));
        (self.status, self.progress, self.chosen) = (format!("Opening {line}…"), Some(receiver), line.clone());
        // A new task, so that a stalled download does not hold up another choice.
        self.task = Task::default();
        self.task.start(move || open(&line, sender));
        true
    }

    pub fn poll(&mut self, session: &mut Session) -> Outcome<T> {
        if let Some(status) = self.progress.as_ref().and_then(|progress| progress.try_recv().ok()) {
            self.status = status;
        }
        match self.task.poll() {
            Some(Ok(value)) => {
                session.recent.note(self.kind, &self.chosen);
                return Outcome::Picked(value);
            }
            Some(Err(error)) => self.chooser.complaint = Some(describe_error(&error)),
            None => {}
        }
        Outcome::Pending(Wake::soon_if(self.task.is_busy()))
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        self.chooser.draw(canvas, within, self.task.is_busy().then_some(&self.status));
    }
}
