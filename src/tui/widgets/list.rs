//! A selection in a list that scrolls.

use crate::tui::keys::{Keymap, bind};
use std::{cell::Cell, ops::Range};

/// The rows to move by.
#[derive(Clone, Copy)]
pub struct Move(pub isize);

pub const KEYS: Keymap<Move> = Keymap {
    title: "Lists",
    bindings: &[
        bind("↓ j", Move(1), "select the next"),
        bind("↑ k", Move(-1), "select the previous"),
        bind("PgDn", Move(10), "move ten rows down"),
        bind("PgUp", Move(-10), "move ten rows up"),
    ],
};

/// The first of some items of any height to draw, so that the last of them is whole in `room` rows.
pub fn first_in_view<T>(items: &[T], room: u16, mut height_of: impl FnMut(&T) -> u16) -> usize {
    let mut used = 0_u16;
    let too_high = items.iter().rposition(|item| {
        used = used.saturating_add(height_of(item));
        used > room
    });
    too_high.map_or(0, |index| (index + 1).min(items.len() - 1))
}

#[derive(Clone, Debug, Default)]
pub struct ListCursor {
    pub selected: usize,
    /// The first row that was last drawn, so that the list moves only when it must.
    top: Cell<usize>,
}

impl ListCursor {
    /// At `selected`, with a few rows shown above it.
    pub fn at(selected: usize) -> Self {
        ListCursor { selected, top: Cell::new(selected.saturating_sub(2)) }
    }

    pub fn move_by(&mut self, rows: isize, len: usize) {
        self.selected = self.selected.saturating_add_signed(rows).min(len.saturating_sub(1));
    }

    /// The rows to show in `height` lines.
    pub fn window(&self, len: usize, height: u16) -> Range<usize> {
        let height = usize::from(height);
        let top = self
            .top
            .get()
            .min(self.selected)
            .max((self.selected + 1).saturating_sub(height))
            .min(len.saturating_sub(height));
        self.top.set(top);
        top..len.min(top + height)
    }
}
