//! The explorer. A key becomes an action, the action changes state, and drawing reads state.

mod app;
mod background;
mod canvas;
mod check;
mod chess;
mod compare;
mod data;
mod document;
mod editor;
mod event_loop;
mod frame;
mod help;
mod hub_check;
mod keys;
mod learn;
mod overlay;
mod palette;
mod pickers;
mod place;
mod screen;
mod screens;
mod session;
mod snapshot;
mod state;
mod task;
mod terminal;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod theme;
mod train;
mod vocabulary;
mod walk;
mod widgets;

pub use app::App;
pub use compare::{CorpusSpec, MAX_ROWS};
pub use document::MAX_TEXT_LEN;
pub use event_loop::run;
pub use place::Place;
pub use screens::Tab;
pub use session::{Session, TextOrigin};
pub use snapshot::{PictureFormat, parse_size};
pub use state::{Kind, Store};
pub use theme::ThemeChoice;

/// The text to start on. At 80×24 all of it is in view, and the built-ins disagree about it.
pub const SAMPLE_TEXT: &str = "Strawberry jam costs 1250 yen.";
