//! Lessons and predict mode, which lie over the real screens and drive them.

use super::{
    app::Screens,
    canvas::Canvas,
    keys::{Key, Section},
    screen::{Pointer, Wake},
    session::Session,
};
use ratatui::layout::Rect;
use std::time::Instant;

#[derive(Default)]
pub struct Guide {}

impl Guide {
    /// The shell's lesson key.
    pub fn open(&mut self, _: &mut Screens, session: &mut Session) {
        session.tell("Lessons are not available yet.");
    }

    /// Sees each key before the screen does, unless the screen is taking text.
    pub fn key(&mut self, _: Key, _: &mut Screens, _: &mut Session) -> bool {
        false
    }

    pub fn point(&mut self, _: Pointer, _: &mut Screens, _: &mut Session) -> bool {
        false
    }

    /// Runs before the screen's own tick.
    pub fn tick(&mut self, _: Instant, _: &mut Screens, _: &mut Session) -> Wake {
        Wake::Never
    }

    /// The key tables in force, which come first in the footer and the help.
    pub fn active_keys(&self) -> Vec<Section> {
        Vec::new()
    }

    /// Has the screen drawn in whatever part of `area` it leaves, and draws itself.
    pub fn draw(
        &self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        _: &Screens,
        _: &Session,
        draw_screen: impl FnOnce(&mut Canvas<'_>, Rect),
    ) {
        draw_screen(canvas, area);
    }
}
