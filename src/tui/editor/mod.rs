//! A multi-line editor that keeps every byte, a CR included.

mod keys;
pub mod rows;

pub use keys::{EditAction, KEYS};

use super::keys::Key;
use mergewalk::text::floor_char;
use std::{cell::Cell, ops::Range};
use unicode_segmentation::GraphemeCursor;

/// The undo history forgets its oldest changes beyond this many bytes.
const MAX_HISTORY_LEN: usize = 64 << 20;

/// That `old` was replaced with `new_len` bytes.
pub struct Edit {
    pub old: Range<usize>,
    pub new_len: usize,
}

/// What to put back, and where, to reverse an edit.
struct Reversal {
    at: Range<usize>,
    text: String,
    cursor: usize,
}

#[derive(Default)]
pub struct Editor {
    text: String,
    cursor: usize,
    /// The column that moving up and down tries to keep.
    wanted_column: Option<u16>,
    undo: Vec<Reversal>,
    redo: Vec<Reversal>,
    /// Whether the last change was typing, which the next keystroke may join.
    is_typing_word: bool,
    /// The width and the first byte that it was last drawn with.
    pub viewport: Cell<(u16, usize)>,
}

impl Editor {
    pub fn new(text: String) -> Self {
        Editor { cursor: text.len(), text, ..Editor::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn move_to(&mut self, at: usize) {
        self.cursor = floor_char(&self.text, at);
        self.wanted_column = None;
        self.is_typing_word = false;
    }

    /// Types the key or does what it is bound to.
    pub fn key(&mut self, key: Key) -> Option<Edit> {
        match (KEYS.action(key), key.typed()) {
            (Some(action), _) => self.act(action),
            (None, Some(c)) => self.type_char(c),
            (None, None) => None,
        }
    }

    pub fn act(&mut self, action: EditAction) -> Option<Edit> {
        use EditAction::*;
        let cursor = self.cursor;
        match action {
            Insert(c) => return self.type_char(c),
            DeleteBack => return self.replace(self.grapheme_before()..cursor, ""),
            DeleteForward => return self.replace(cursor..self.grapheme_after(), ""),
            DeleteWord => return self.replace(self.word_before()..cursor, ""),
            DeleteToLineStart => return self.replace(self.line_start()..cursor, ""),
            DeleteToLineEnd => return self.replace(cursor..self.line_end(), ""),
            Clear => return self.replace_all(""),
            Undo => return self.undo.pop().map(|reversal| self.reverse(reversal, |editor| &mut editor.redo)),
            Redo => return self.redo.pop().map(|reversal| self.reverse(reversal, |editor| &mut editor.undo)),
            Left => self.move_to(self.grapheme_before()),
            Right => self.move_to(self.grapheme_after()),
            WordLeft => self.move_to(self.word_before()),
            WordRight => self.move_to(self.word_after()),
            LineStart => self.move_to(self.line_start()),
            LineEnd => self.move_to(self.line_end()),
            Start => self.move_to(0),
            End => self.move_to(usize::MAX),
            Rows(rows) => self.move_rows(rows),
            Leave => {}
        }
        None
    }

    pub fn insert(&mut self, text: &str) -> Option<Edit> {
        self.replace(self.cursor..self.cursor, text)
    }

    pub fn replace_all(&mut self, text: &str) -> Option<Edit> {
        self.replace(0..self.text.len(), text)
    }

    /// Undoes the last change and forgets it.
    pub fn take_back(&mut self) {
        self.act(EditAction::Undo);
        self.redo.pop();
    }

    fn type_char(&mut self, c: char) -> Option<Edit> {
        let joins_word = self.is_typing_word && !c.is_whitespace() && self.text.len() + 4 < super::MAX_TEXT_LEN;
        let edit = self.insert(c.encode_utf8(&mut [0; 4]));
        if joins_word && let [.., word, letter] = &mut self.undo[..] {
            word.at.end = letter.at.end;
            self.undo.pop();
        }
        self.is_typing_word = true;
        edit
    }

    fn replace(&mut self, at: Range<usize>, text: &str) -> Option<Edit> {
        if at.is_empty() && text.is_empty() {
            return None;
        }
        self.redo.clear();
        let mut kept = 0;
        let too_old = self.undo.iter().rposition(|reversal| {
            kept += reversal.text.len() + size_of::<Reversal>();
            kept > MAX_HISTORY_LEN
        });
        self.undo.drain(..too_old.unwrap_or(0));
        Some(
            self.reverse(Reversal { cursor: at.start + text.len(), at, text: text.to_owned() }, |editor| {
                &mut editor.undo
            }),
        )
    }

    /// Applies a change, and puts its opposite on a stack.
    fn reverse(
        &mut self,
        Reversal { at, text, cursor }: Reversal,
        stack: fn(&mut Editor) -> &mut Vec<Reversal>,
    ) -> Edit {
        let opposite = Reversal {
            at: at.start..at.start + text.len(),
            text: self.text[at.clone()].to_owned(),
            cursor: self.cursor,
        };
        stack(self).push(opposite);
        self.text.replace_range(at.clone(), &text);
        self.move_to(cursor);
        Edit { old: at, new_len: text.len() }
    }

    fn grapheme_before(&self) -> usize {
        GraphemeCursor::new(self.cursor, self.text.len(), true).prev_boundary(&self.text, 0).ok().flatten().unwrap_or(0)
    }

    fn grapheme_after(&self) -> usize {
        GraphemeCursor::new(self.cursor, self.text.len(), true)
            .next_boundary(&self.text, 0)
            .ok()
            .flatten()
            .unwrap_or(self.text.len())
    }

    fn word_before(&self) -> usize {
        self.text[..self.cursor].trim_end_matches(is_gap).trim_end_matches(|c| !is_gap(c)).len()
    }

    fn word_after(&self) -> usize {
        self.text.len() - self.text[self.cursor..].trim_start_matches(is_gap).trim_start_matches(|c| !is_gap(c)).len()
    }

    fn line_start(&self) -> usize {
        self.text[..self.cursor].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn line_end(&self) -> usize {
        let rest = &self.text[self.cursor..];
        self.cursor + rest.find('\n').map_or(rest.len(), |newline| rest[..newline].trim_end_matches('\r').len())
    }

    fn move_rows(&mut self, count: isize) {
        let width = self.viewport.get().0;
        let (around, index) = rows::around(&self.text, self.cursor, width, count.unsigned_abs());
        let column = self.wanted_column.unwrap_or_else(|| rows::column_of(&self.text, &around[index], self.cursor));
        let row = &around[index.saturating_add_signed(count).min(around.len() - 1)];
        self.move_to(rows::offset_at(&self.text, row, column));
        self.wanted_column = Some(column);
    }
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || (c.is_ascii_punctuation() && c != '_')
}
