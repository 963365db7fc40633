//! The keys and the clock that every stepping screen shares.

use crate::tui::{
    canvas::Pen,
    keys::{Keymap, bind},
    screen::Wake,
};
use std::time::{Duration, Instant};

/// Steps per second.
const SPEEDS: [u32; 10] = [1, 2, 4, 8, 16, 32, 100, 500, 2500, 10_000];
const SHORTEST_FRAME: Duration = Duration::from_millis(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepAction {
    Forward,
    Back,
    First,
    Last,
    PlayOrPause,
    Faster,
    Slower,
}

pub const KEYS: Keymap<StepAction> = Keymap {
    title: "Stepping",
    bindings: &[
        bind("→ l", StepAction::Forward, "step").in_footer("step"),
        bind("← h", StepAction::Back, "step back").in_wide_footer("back"),
        bind("Home g", StepAction::First, "go to the start"),
        bind("End G", StepAction::Last, "go to the end"),
        bind("Space", StepAction::PlayOrPause, "play or pause").in_footer("play"),
        bind("+ =", StepAction::Faster, "play faster"),
        bind("-", StepAction::Slower, "play slower"),
    ],
};

pub struct Playback {
    speed: usize,
    is_playing: bool,
    /// When the last step was played.
    clock: Option<Instant>,
    /// The speed stays in view from when it is changed until the next step by hand.
    shows_speed: bool,
}

impl Default for Playback {
    fn default() -> Self {
        Playback { speed: 1, is_playing: false, clock: None, shows_speed: false }
    }
}

impl Playback {
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn pause(&mut self) {
        self.is_playing = false;
        self.clock = None;
        self.shows_speed = false;
    }

    /// Takes an action at `position` out of `count`, and returns the position to go to, if any.
    pub fn act(&mut self, action: StepAction, position: usize, count: usize) -> Option<usize> {
        let was_playing = self.is_playing;
        if !matches!(action, StepAction::Faster | StepAction::Slower) {
            self.pause();
        }
        match action {
            StepAction::Forward => return Some(position.saturating_add(1).min(count)),
            StepAction::Back => return Some(position.saturating_sub(1)),
            StepAction::First => return Some(0),
            StepAction::Last => return Some(count),
            StepAction::PlayOrPause => self.is_playing = !was_playing,
            StepAction::Faster => (self.speed, self.shows_speed) = ((self.speed + 1).min(SPEEDS.len() - 1), true),
            StepAction::Slower => (self.speed, self.shows_speed) = (self.speed.saturating_sub(1), true),
        }
        // Playing from the end starts again.
        (self.is_playing && !was_playing && position >= count).then_some(0)
    }

    /// The position that playing has reached by `now`, and when to ask again. It pauses at the end.
    pub fn advance(&mut self, now: Instant, position: usize, count: usize) -> (usize, Wake) {
        if !self.is_playing {
            return (position, Wake::Never);
        }
        let interval = Duration::from_secs(1) / SPEEDS[self.speed];
        // Time spent on another screen is not made up for.
        let since = self
            .clock
            .map_or(interval, |clock| now.saturating_duration_since(clock).min(interval.max(4 * SHORTEST_FRAME)));
        let due = (since.as_nanos() / interval.as_nanos()) as u32;
        let early = since - interval * due;
        self.clock = Some(now.checked_sub(early).unwrap_or(now));
        let position = position.saturating_add(due as usize).min(count);
        if position == count {
            self.pause();
            return (position, Wake::Never);
        }
        (position, Wake::After((interval - early).max(SHORTEST_FRAME)))
    }

    /// Writes `step 3/10 ━━━─────` and the speed on a pane's top edge.
    pub fn draw(&self, pen: &mut Pen<'_, '_>, position: usize, count: usize) {
        let theme = pen.canvas.theme;
        pen.text("─ ", theme.border).text(&format!("step {position}/{count} "), theme.strong);
        let width = (pen.room() / 3).min(24);
        pen.gauge(position, count, width, theme.accent);
        if self.is_playing || self.shows_speed {
            pen.text(&format!(" {} {}/s", if self.is_playing { "▶" } else { "▷" }, SPEEDS[self.speed]), theme.next);
        }
    }
}
