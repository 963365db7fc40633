//! The editor's keys.

use crate::tui::keys::{Keymap, bind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditAction {
    Leave,
    Insert(char),
    Left,
    Right,
    WordLeft,
    WordRight,
    Rows(isize),
    LineStart,
    LineEnd,
    Start,
    End,
    DeleteBack,
    DeleteForward,
    DeleteWord,
    DeleteToLineStart,
    DeleteToLineEnd,
    Clear,
    Undo,
    Redo,
}

pub const KEYS: Keymap<EditAction> = Keymap {
    title: "Editing",
    bindings: &[
        bind("Esc", EditAction::Leave, "finish editing").in_footer("done"),
        bind("Ctrl-l", EditAction::Clear, "clear the text").in_footer("clear"),
        bind("Ctrl-z", EditAction::Undo, "undo").in_footer("undo"),
        bind("Ctrl-y", EditAction::Redo, "redo").in_footer("redo"),
        bind("Ctrl-w Alt-Backspace", EditAction::DeleteWord, "delete a word").in_footer("delete word"),
        bind("Ctrl-u", EditAction::DeleteToLineStart, "delete to the start of the line"),
        bind("Ctrl-k", EditAction::DeleteToLineEnd, "delete to the end of the line"),
        bind("Backspace", EditAction::DeleteBack, "delete backwards"),
        bind("Del", EditAction::DeleteForward, "delete forwards"),
        bind("Enter", EditAction::Insert('\n'), "type a newline"),
        bind("Tab", EditAction::Insert('\t'), "type a tab"),
        bind("←", EditAction::Left, "back a character"),
        bind("→", EditAction::Right, "forward a character"),
        bind("Ctrl-← Alt-← Alt-b", EditAction::WordLeft, "back a word"),
        bind("Ctrl-→ Alt-→ Alt-f", EditAction::WordRight, "on a word"),
        bind("↑", EditAction::Rows(-1), "up a row"),
        bind("↓", EditAction::Rows(1), "down a row"),
        bind("PgUp", EditAction::Rows(-10), "up ten rows"),
        bind("PgDn", EditAction::Rows(10), "down ten rows"),
        bind("Home Ctrl-a", EditAction::LineStart, "to the start of the line"),
        bind("End Ctrl-e", EditAction::LineEnd, "to the end of the line"),
        bind("Ctrl-Home", EditAction::Start, "to the start of the text"),
        bind("Ctrl-End", EditAction::End, "to the end of the text"),
    ],
};
