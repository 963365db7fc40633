//! The help, which is made from the key tables.

use super::{
    canvas::{Canvas, row_of, width_of},
    keys::{Hint, Key, Keymap, Section, bind},
};
use ratatui::layout::Rect;
use std::cell::Cell;

const COLUMN_WIDTH: u16 = 58;

#[derive(Clone, Copy)]
enum Action {
    Scroll(isize),
    Close,
}

const KEYS: Keymap<Action> = Keymap {
    title: "Help",
    bindings: &[
        bind("↓ j", Action::Scroll(1), "scroll down").in_footer("down"),
        bind("↑ k", Action::Scroll(-1), "scroll up").in_footer("up"),
        bind("PgDn Space", Action::Scroll(15), "a page down").in_footer("page"),
        bind("PgUp", Action::Scroll(-15), "a page up"),
        bind("Esc ? Enter", Action::Close, "close").in_footer("close"),
    ],
};

enum Line {
    Title(&'static str),
    Hint(Hint),
    Blank,
}

pub struct Help {
    lines: Vec<Line>,
    top: Cell<usize>,
}

impl Help {
    pub fn new(sections: Vec<Section>) -> Self {
        let lines_of = |section: Section| {
            [Line::Blank, Line::Title(section.title)].into_iter().chain(section.hints.into_iter().map(Line::Hint))
        };
        Help { lines: sections.into_iter().flat_map(lines_of).skip(1).collect(), top: Cell::new(0) }
    }

    pub fn keys() -> Section {
        KEYS.section()
    }

    /// Returns whether the help stays open.
    pub fn key(&mut self, key: Key) -> bool {
        match KEYS.action(key) {
            Some(Action::Scroll(rows)) => self.scroll(rows),
            Some(Action::Close) => return false,
            None => {}
        }
        true
    }

    pub fn scroll(&mut self, rows: isize) {
        self.top.set(self.top.get().saturating_add_signed(rows));
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let columns = (within.width.saturating_sub(4) / COLUMN_WIDTH).clamp(1, 2);
        let rows = self.lines.len().div_ceil(columns.into());
        let area = canvas.popup(within, (columns * COLUMN_WIDTH + 4).max(72), rows as u16 + 2);
        let (inner, theme) = (canvas.pane(area, "Help", "the mouse clicks and scrolls too", true), canvas.theme);
        let top = self.top.get().min(rows.saturating_sub(inner.height.into()));
        self.top.set(top);

        let width = inner.width / columns;
        for (column, lines) in (0..).zip(self.lines.chunks(rows.max(1))) {
            let key_width = |line: &Line| if let Line::Hint(hint) = line { width_of(hint.keys) } else { 0 };
            let keys_width = lines.iter().map(key_width).max().unwrap_or(0).min(16) + 2;
            for (row, line) in lines.iter().skip(top).enumerate() {
                let mut pen = canvas.pen(row_of(Rect { x: inner.x + column * width, width, ..inner }, row));
                match line {
                    Line::Title(title) => _ = pen.text(title, theme.strong),
                    Line::Hint(hint) => {
                        _ = pen
                            .column(hint.keys, keys_width - 1, theme.accent)
                            .skip(1)
                            .clipped(hint.help, width, theme.text)
                    }
                    Line::Blank => {}
                }
            }
        }
        if top + usize::from(inner.height) < rows {
            canvas.pane_footnote(area, "↓ more", theme.accent);
        }
    }
}
