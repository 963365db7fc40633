//! The Chess screen.

use super::{
    canvas::Canvas,
    keys::{Key, Section},
    screen::{Pointer, Screen, Wake},
    session::Session,
};
use ratatui::layout::Rect;
use std::time::Instant;

#[derive(Default)]
pub struct ChessScreen {}

impl Screen for ChessScreen {
    fn key(&mut self, _: Key, _: &mut Session) -> bool {
        false
    }

    fn point(&mut self, _: Pointer, _: &mut Session) {}

    fn tick(&mut self, _: Instant, _: &mut Session) -> Wake {
        Wake::Never
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        canvas.pane(area, "Chess", "not available yet", false);
    }

    fn active_keys(&self) -> Vec<Section> {
        Vec::new()
    }

    fn all_keys(&self) -> Vec<Section> {
        Vec::new()
    }
}
