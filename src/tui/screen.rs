//! What the shell asks of a screen.

use super::{
    canvas::{Canvas, Target},
    keys::{Key, Section},
    place::Place,
    session::Session,
};
use ratatui::layout::Rect;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Click(Target),
    /// Down is positive.
    Wheel(Target, isize),
}

/// When a screen next needs a tick. The order is from the most urgent to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    /// It has more work to do on this thread, in short slices.
    Now,
    /// It is waiting for a background task.
    Soon,
    /// It is playing, and the next step is due after this.
    After(Duration),
    Never,
}

impl Wake {
    pub fn soon_if(is_busy: bool) -> Wake {
        if is_busy { Wake::Soon } else { Wake::Never }
    }
}

pub trait Screen {
    /// Handles a key, or returns false to leave it to the shell.
    fn key(&mut self, key: Key, session: &mut Session) -> bool;

    /// Handles pasted text, or returns false to let it replace the session's text.
    fn paste(&mut self, _text: &str, _session: &mut Session) -> bool {
        false
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session);

    /// Catches up with the session, finished tasks and the clock. It runs before and after every
    /// event while the screen is shown, and must return within a few milliseconds.
    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake;

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session);

    /// The key tables in force, for the footer.
    fn active_keys(&self) -> Vec<Section>;

    /// All its key tables but the editor's, for the help.
    fn all_keys(&self) -> Vec<Section>;

    /// The key tables whose actions can be taken from anywhere, for the palette.
    fn commands(&self) -> Vec<Section>;

    fn place(&self, session: &Session) -> Place;

    /// Heads for a place, as far as it has one like it.
    fn open_at(&mut self, place: &Place, session: &mut Session);

    /// Whether it is taking text, so that the shell's keys are out of reach.
    fn is_typing(&self) -> bool {
        false
    }
}
