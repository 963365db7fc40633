//! Boxes in which to choose a tokenizer or a file. A failure leaves the box open, with its reason.

mod chooser;
mod file;
mod tokenizer;

pub use chooser::expand;
pub use file::TextFile;

use super::{
    canvas::Canvas,
    job::Job,
    keys::Section,
    modal::{Dialog, Response},
    recent::Kind,
    session::{Event, Session},
};
use crate::failure::describe_error;
use anyhow::Result;
use chooser::Chooser;
use ratatui::layout::Rect;
use std::sync::Arc;

/// Makes a `T` of the chosen line, and may say meanwhile how far it has come.
type Open<T> = dyn Fn(&str, &(dyn Fn(String) + Sync)) -> Result<T> + Send + Sync;

enum Progress<T> {
    Status(String),
    Finished(Result<T>),
}

/// Opens what is chosen in the background.
pub struct Picker<T> {
    chooser: Chooser,
    open: Arc<Open<T>>,
    job: Job<Progress<T>>,
    status: String,
    /// The list of recent things that a choice joins.
    kind: Kind,
    chosen: String,
}

impl<T: Send + 'static> Picker<T> {
    fn new(chooser: Chooser, kind: Kind, session: &Session, open: Arc<Open<T>>) -> Self {
        let chooser = chooser.with_recent(session.recent.of_kind(kind));
        Picker { chooser, open, job: Job::default(), status: String::new(), kind, chosen: String::new() }
    }

    fn start_opening(&mut self, line: String) {
        let open = Arc::clone(&self.open);
        self.status = format!("Opening {line}…");
        self.chosen = line.clone();
        // This is a new job, so that a stalled download does not hold up another choice.
        self.job = Job::default();
        self.job.spawn_reporting(move |reporter| {
            Progress::Finished(open(&line, &|status| reporter.send(Progress::Status(status))))
        });
    }
}

impl<T: Send + 'static> Dialog for Picker<T> {
    type Answer = T;

    fn handle(&mut self, event: Event<'_>, session: &mut Session) -> Response<T> {
        match self.chooser.handle(event) {
            Response::Answered(line) => self.start_opening(line),
            Response::Closed | Response::Quit => return Response::Closed,
            Response::Open => {}
        }
        while let Some(progress) = self.job.poll() {
            match progress {
                Progress::Status(status) => self.status = status,
                Progress::Finished(Ok(value)) => {
                    session.recent.note(self.kind, &self.chosen);
                    return Response::Answered(value);
                }
                Progress::Finished(Err(error)) => self.reject(error, session),
            }
        }
        Response::Open
    }

    fn reject(&mut self, error: anyhow::Error, _: &mut Session) {
        self.chooser.error = Some(describe_error(&error));
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    fn keys(&self) -> Section {
        chooser::KEYS.section()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        self.chooser.draw(canvas, within, self.job.is_busy().then_some(&self.status));
    }
}
