//! The help, which is made from the key tables.

use super::{
    canvas::{Canvas, row_of, width_of},
    keys::{Key, Keymap, Section, bind},
};
use ratatui::layout::Rect;
use std::cell::Cell;

/// Most tables need no more for their keys, and so line up with each other.
const LEAST_KEYS_WIDTH: u16 = 11;
const GUTTER: u16 = 4;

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
        bind("Esc ? Enter", Action::Close, "close").always_in_footer("close"),
    ],
};

pub struct Help {
    sections: Vec<Section>,
    top: Cell<usize>,
}

/// The rows of some tables, each with its title and a blank row after it.
fn height_of(sections: &[Section]) -> usize {
    sections.iter().map(|section| section.hints.len() + 2).sum()
}

fn keys_width(section: &Section) -> u16 {
    section.hints.iter().map(|hint| width_of(hint.keys_label()) + 2).fold(LEAST_KEYS_WIDTH, u16::max)
}

impl Help {
    pub fn new(sections: Vec<Section>) -> Self {
        Help { sections, top: Cell::new(0) }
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

    /// The width of the longest row.
    fn column_width(&self) -> u16 {
        let rows = self.sections.iter().flat_map(|section| section.hints.iter().map(move |hint| (section, hint)));
        rows.map(|(section, hint)| keys_width(section) + width_of(hint.help)).max().unwrap_or(0)
    }

    /// The tables in two columns of about the same height.
    fn halves(&self) -> [&[Section]; 2] {
        let splits = (0..=self.sections.len()).rev().map(|at| <[_; 2]>::from(self.sections.split_at(at)));
        splits.min_by_key(|halves| halves.map(height_of).into_iter().max()).unwrap_or_default()
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let stride = self.column_width() + GUTTER;
        let columns = if within.width >= 2 * stride { self.halves().to_vec() } else { vec![&self.sections[..]] };
        let rows = columns.iter().map(|sections| height_of(sections)).max().unwrap_or(0).saturating_sub(1);
        let area = canvas.popup(within, (columns.len() as u16 * stride).max(72), rows as u16 + 2);
        let inner = canvas.pane(area, "Help", "the mouse clicks and scrolls too", true);
        let top = self.top.get().min(rows.saturating_sub(inner.height.into()));
        self.top.set(top);

        for (column, sections) in (0..).zip(columns) {
            let indent = column * stride;
            draw_column(canvas, Rect { x: inner.x + indent, width: inner.width - indent, ..inner }, sections, top);
        }
        canvas.pane_more(area, [top > 0, top + usize::from(inner.height) < rows]);
    }
}

fn draw_column(canvas: &mut Canvas<'_>, area: Rect, sections: &[Section], top: usize) {
    let theme = canvas.theme;
    let place_of = |row: usize| row_of(area, row.checked_sub(top).unwrap_or(usize::MAX));
    for (index, section) in sections.iter().enumerate() {
        let first = height_of(&sections[..index]);
        canvas.pen(place_of(first)).text(section.title, theme.strong);
        for (row, hint) in (first + 1..).zip(&section.hints) {
            let mut pen = canvas.pen(place_of(row));
            pen.column(hint.keys_label(), keys_width(section), theme.accent).clipped(hint.help, area.width, theme.text);
        }
    }
}
