//! The help: the legend of the screen in view, and then its key tables.

use super::{
    canvas::{Canvas, Pointer, row_of, width_of},
    keys::{Keymap, Section, bind},
    modal::{Dialog, Response},
    screen::Legend,
    session::{Event, Session},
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
    Quit,
}

const KEYS: Keymap<Action> = Keymap {
    title: "Help",
    bindings: &[
        bind("↓ j", Action::Scroll(1), "scroll down").in_footer("more"),
        bind("↑ k", Action::Scroll(-1), "scroll up").in_footer("up"),
        bind("PgDn Space", Action::Scroll(15), "a page down").in_footer("page"),
        bind("PgUp", Action::Scroll(-15), "a page up"),
        bind("Esc ? Enter", Action::Close, "close").always_in_footer("close"),
        bind("q", Action::Quit, "quit"),
    ],
};

/// A title, and rows of a key or a symbol with its meaning.
struct Table {
    title: &'static str,
    rows: Vec<(&'static str, &'static str)>,
}

impl Table {
    fn label_width(&self) -> u16 {
        self.rows.iter().map(|(label, _)| width_of(label) + 2).fold(LEAST_KEYS_WIDTH, u16::max)
    }

    fn width(&self) -> u16 {
        self.label_width() + self.rows.iter().map(|(_, meaning)| width_of(meaning)).max().unwrap_or(0)
    }
}

/// The rows of some tables, each with its title and a blank row after it.
fn height_of(tables: &[Table]) -> usize {
    tables.iter().map(|table| table.rows.len() + 2).sum()
}

pub struct Help {
    tables: Vec<Table>,
    top: Cell<usize>,
}

impl Help {
    pub fn new(legend: Legend, sections: &[Section]) -> Self {
        let keys = sections.iter().map(|section| Table {
            title: section.title,
            rows: section.hints.iter().map(|hint| (hint.keys_label(), hint.help)).collect(),
        });
        let legend = Table { title: "What you see", rows: legend.to_vec() };
        Help { tables: [legend].into_iter().chain(keys).collect(), top: Cell::new(0) }
    }

    /// The tables in two columns of about the same height.
    fn halves(&self) -> [&[Table]; 2] {
        let splits = (0..=self.tables.len()).rev().map(|at| <[_; 2]>::from(self.tables.split_at(at)));
        splits.min_by_key(|halves| halves.map(height_of).into_iter().max()).unwrap_or_default()
    }
}

impl Dialog for Help {
    type Answer = ();

    fn handle(&mut self, event: Event<'_>, _: &mut Session) -> Response<()> {
        let action = match event {
            Event::Key(key) => KEYS.action(key),
            Event::Pointer(Pointer::Wheel(_, rows)) => Some(Action::Scroll(rows)),
            Event::Pointer(Pointer::Click(_)) => Some(Action::Close),
            Event::Paste(_) | Event::Tick => None,
        };
        match action {
            Some(Action::Scroll(rows)) => self.top.set(self.top.get().saturating_add_signed(rows)),
            Some(Action::Close) => return Response::Closed,
            Some(Action::Quit) => return Response::Quit,
            None => {}
        }
        Response::Open
    }

    fn keys(&self) -> Section {
        KEYS.section()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let stride = self.tables.iter().map(Table::width).max().unwrap_or(0) + GUTTER;
        let columns = if within.width >= 2 * stride { self.halves().to_vec() } else { vec![&self.tables[..]] };
        let rows = columns.iter().map(|tables| height_of(tables)).max().unwrap_or(0).saturating_sub(1);
        let area = canvas.popup(within, (columns.len() as u16 * stride).max(72), rows as u16 + 2);
        let inner = canvas.pane(area, "Help", "the mouse clicks and scrolls too", true);
        let top = self.top.get().min(rows.saturating_sub(inner.height.into()));
        self.top.set(top);

        for (column, tables) in (0..).zip(columns) {
            let indent = column * stride;
            draw_column(canvas, Rect { x: inner.x + indent, width: inner.width - indent, ..inner }, tables, top);
        }
        canvas.pane_more(area, [top > 0, top + usize::from(inner.height) < rows]);
    }
}

fn draw_column(canvas: &mut Canvas<'_>, area: Rect, tables: &[Table], top: usize) {
    let theme = canvas.theme;
    let line_of = |row: usize| row_of(area, row.checked_sub(top).unwrap_or(usize::MAX));
    for (index, table) in tables.iter().enumerate() {
        let first = height_of(&tables[..index]);
        canvas.pen(line_of(first)).text(table.title, theme.strong);
        for (row, (label, meaning)) in (first + 1..).zip(&table.rows) {
            let mut pen = canvas.pen(line_of(row));
            pen.column(label, table.label_width(), theme.accent).clipped(meaning, area.width, theme.text);
        }
    }
}
