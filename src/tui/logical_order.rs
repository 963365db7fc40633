//! Keeps terminals from reordering right-to-left text, which would move chips away from their ids.

use mergewalk::text::is_right_to_left;
use ratatui::buffer::Buffer;
use std::env;

/// ECMA-48's explicit bidirectional mode, in which the terminal leaves the cells in their order, and its default mode.
#[cfg(unix)]
pub const MODES: [&str; 2] = ["\x1B[8l", "\x1B[8h"];
#[cfg(not(unix))]
pub const MODES: [&str; 2] = ["", ""];

/// Whether the terminal is one that reorders text and is not known to have that mode.
pub fn needs_marks() -> bool {
    let is_known = ["KONSOLE_VERSION", "MLTERM"].into_iter().any(|name| env::var_os(name).is_some());
    is_known || env::var_os("TERM_PROGRAM").is_some_and(|program| program == "Apple_Terminal")
}

/// Puts a left-to-right mark, which takes no room, after each right-to-left letter. Each is then a run of its own.
pub fn add_marks(buffer: &mut Buffer) {
    for cell in buffer.content.iter_mut().filter(|cell| cell.symbol().contains(is_right_to_left)) {
        cell.set_symbol(&format!("{}\u{200E}", cell.symbol()));
    }
}
