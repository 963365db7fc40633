//! The explorer. A key becomes an action, the action changes state, and drawing reads state.

mod app;
mod background;
mod canvas;
mod check;
mod chess;
mod command_line;
mod compare;
mod data;
mod document;
mod editor;
mod event_loop;
mod frame;
mod help;
mod history;
mod hub_check;
mod job;
mod keys;
mod learn;
mod logical_order;
mod modal;
mod navigation;
mod palette;
mod pickers;
mod recent;
mod saved_tokenizer;
mod screen;
mod screens;
mod session;
mod snapshot;
mod state;
mod terminal;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod theme;
mod train;
mod view_flags;
mod vocabulary;
mod walk;
mod widgets;

pub use app::App;
pub use compare::{CorpusSpec, MAX_ROWS};
pub use document::MAX_TEXT_LEN;
pub use event_loop::run;
pub use recent::Kind;
pub use screens::Tab;
pub use session::{Session, TextOrigin};
pub use snapshot::{PictureFormat, parse_size};
pub use state::Store;
pub use theme::ThemeChoice;
pub use train::{Class, Submission};
pub use view_flags::ViewFlags;

/// The text to start on. At 80×24 all of it is in view, and the built-ins disagree about it.
pub const SAMPLE_TEXT: &str = "Strawberry jam costs 1250 yen.";

/// What a person who has never used the explorer is told first.
pub const WELCOME: &str = "New here? Press ? to see what everything means, or L for lessons.";
