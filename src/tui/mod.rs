//! The explorer. A key becomes an action, the action changes state, and drawing reads state.

mod app;
mod background;
mod canvas;
mod chess;
mod compare;
mod document;
mod editor;
mod event_loop;
mod frame;
mod help;
mod keys;
mod learn;
mod pickers;
mod screen;
mod session;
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
pub use compare::MAX_ROWS;
pub use document::MAX_TEXT_LEN;
pub use event_loop::run;
pub use session::Session;
pub use theme::ThemeChoice;

/// The text to start on. At 80×24 all of it is in view, and the built-ins disagree about it.
pub const SAMPLE_TEXT: &str = "Strawberry jam costs 1250 yen.";
