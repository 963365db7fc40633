//! Dialogs. The shell keeps them in one stack over the screen in view, and the top one gets all input.

use super::{
    canvas::Canvas,
    keys::Section,
    session::{Event, Modal, Request, Session},
};
use anyhow::Result;
use ratatui::layout::Rect;
use std::any::Any;

pub enum Response<T> {
    Open,
    Answered(T),
    Closed,
    Quit,
}

/// A box that asks for one answer, such as a prompt, a menu or a picker.
pub trait Dialog: 'static {
    type Answer;

    fn handle(&mut self, event: Event<'_>, session: &mut Session) -> Response<Self::Answer>;

    /// Shows why the answer could not be used. The dialog stays open.
    fn reject(&mut self, error: anyhow::Error, session: &mut Session) {
        session.fail(error);
    }

    /// Whether it is waiting for background work.
    fn is_busy(&self) -> bool {
        false
    }

    fn keys(&self) -> Section;

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect);
}

type Handler<T> = Box<dyn Fn(&mut dyn Any, T, &mut Session) -> Result<()>>;

struct WithHandler<D: Dialog> {
    dialog: D,
    on_answer: Handler<D::Answer>,
}

impl<D: Dialog> Modal for WithHandler<D> {
    fn handle(&mut self, event: Event<'_>, screen: &mut dyn Any, session: &mut Session) -> bool {
        match self.dialog.handle(event, session) {
            Response::Open => return true,
            Response::Answered(answer) => {
                if let Err(error) = (self.on_answer)(screen, answer, session) {
                    self.dialog.reject(error, session);
                    return true;
                }
            }
            Response::Closed => {}
            Response::Quit => session.request(Request::Quit),
        }
        false
    }

    fn is_busy(&self) -> bool {
        self.dialog.is_busy()
    }

    fn keys(&self) -> Section {
        self.dialog.keys()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        self.dialog.draw(canvas, within);
    }
}

impl Session {
    /// Opens a dialog whose answer is for the screen in view, which has the type `S`.
    pub fn ask<S: Any, D: Dialog>(
        &mut self,
        dialog: D,
        on_answer: impl Fn(&mut S, D::Answer, &mut Session) -> Result<()> + 'static,
    ) {
        let on_answer: Handler<D::Answer> = Box::new(move |screen, answer, session| {
            // Changing the screen closes every dialog, so this is the screen that asked.
            screen.downcast_mut().map_or(Ok(()), |screen| on_answer(screen, answer, session))
        });
        self.request(Request::Open(Box::new(WithHandler { dialog, on_answer })));
    }

    /// Opens a dialog whose answer is for the session alone.
    pub fn open<D: Dialog>(&mut self, dialog: D, on_answer: impl Fn(D::Answer, &mut Session) -> Result<()> + 'static) {
        let on_answer: Handler<D::Answer> = Box::new(move |_, answer, session| on_answer(answer, session));
        self.request(Request::Open(Box::new(WithHandler { dialog, on_answer })));
    }
}
