//! What the shell asks of a screen.

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    keys::{Command, Key, Section},
    saved_tokenizer::Opener,
    session::Session,
    view_flags::ViewFlags,
};
use anyhow::Result;
use mergewalk::Tokenizer;
use ratatui::layout::Rect;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    any::Any,
    time::{Duration, Instant},
};

/// When a screen next needs a tick. The order is from the most urgent to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    /// It has more work to do on this thread, in short slices.
    Now,
    /// It is waiting for a job.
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

/// The panes, symbols and words of a screen, each with what it means.
pub type Legend = &'static [(&'static str, &'static str)];

pub trait Screen: Any {
    /// Carries out an action from one of its key tables.
    fn perform(&mut self, command: Command, session: &mut Session);

    /// Whether it is taking text. All keys then go to [`type_key`](Self::type_key).
    fn is_typing(&self) -> bool {
        false
    }

    fn type_key(&mut self, _key: Key, _session: &mut Session) {}

    /// Finishes any typing, because another screen is about to be shown.
    fn stop_typing(&mut self, _session: &mut Session) {}

    /// Handles pasted text, or returns false to let it replace the session's text.
    fn paste(&mut self, _text: &str, _session: &mut Session) -> bool {
        false
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session);

    /// Catches up with the session, finished jobs and the clock. It runs before and after every
    /// event while the screen is shown, and must return within a few milliseconds.
    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake;

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session);

    /// The key tables in force. A key has the first meaning that these give it.
    fn active_keys(&self) -> Vec<Section> {
        self.all_keys()
    }

    /// All its key tables but the editor's, for the help.
    fn all_keys(&self) -> Vec<Section>;

    /// The key tables whose actions can be taken from anywhere, for the palette.
    fn commands(&self) -> Vec<Section>;

    fn legend(&self) -> Legend;

    /// Adds the arguments that open the present view.
    fn write_command(&self, line: &mut CommandLine, session: &Session) -> Result<()>;

    /// The tokenizers that it holds besides the session's.
    fn tokenizers(&self) -> Vec<&Tokenizer> {
        Vec::new()
    }

    /// Takes newer versions of its [`tokenizers`](Self::tokenizers), in the same order.
    fn replace_tokenizers(&mut self, _tokenizers: Vec<Tokenizer>) {}

    /// Whether the header is to name the session's tokenizer.
    fn uses_session_tokenizer(&self) -> bool {
        true
    }

    /// Deletes its temporary files. The explorer exits without dropping its screens.
    fn before_exit(&mut self) {}
}

/// How a screen saves and restores itself, for the history and for `--resume`.
pub trait Persistent {
    /// All that it shows. It is stored on disk, so a new field needs a default.
    type State: Clone + Default + PartialEq + Serialize + DeserializeOwned;

    fn save(&self, session: &Session) -> Self::State;

    fn restore(&mut self, state: &Self::State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()>;

    /// Changes a state as a command line asks. A screen that is not to be shown is only told the tokenizers.
    fn apply_flags(state: &mut Self::State, flags: &ViewFlags);

    /// Whether two states hold the same of what the user brought, so that one can replace the other.
    fn has_same_input(_first: &Self::State, _second: &Self::State) -> bool {
        true
    }
}
