//! The one way onto the screen. It clips, makes text visible, and records what can be clicked.

mod pen;

pub use pen::Pen;

use super::theme::Theme;
use mergewalk::text::{GlyphKind, Sentence, glyphs};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Position, Rect, Size},
    style::{Modifier, Style},
};
use unicode_width::UnicodeWidthStr;

/// A popup that would leave fewer columns or rows than this beside it takes them too.
const LEAST_BACKDROP: Size = Size::new(12, 4);

/// What is under the mouse: a zone that a screen has named, and an index within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub zone: &'static str,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Click(Target),
    /// Down is positive.
    Wheel(Target, isize),
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub theme: Theme,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
    pub cursor: Option<Position>,
}

/// The columns that [`Pen::text`] takes for `text`.
pub fn width_of(text: &str) -> u16 {
    let width = if text.is_ascii() { text.len() } else { glyphs(text.as_bytes()).map(|glyph| glyph.width()).sum() };
    width.min(u16::MAX.into()) as u16
}

/// Row `index` of `area`, which is empty if there is no such row.
pub fn row_of(area: Rect, index: usize) -> Rect {
    let height = u16::from(index < area.height.into());
    Rect { y: area.y + index.min(area.height.into()) as u16, height, ..area }
}

/// `area` without its first `rows` rows.
pub fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

/// The footnotes for a pane that has more above or below.
pub fn more_notes<'t>([has_before, has_after]: [bool; 2]) -> impl Iterator<Item = &'t str> {
    [has_before.then_some("↑ more"), has_after.then_some("↓ more")].into_iter().flatten()
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: Theme) -> Self {
        let mut canvas = Canvas { buffer, theme, targets: Vec::new(), cursor: None };
        canvas.fill(canvas.buffer.area, theme.text);
        canvas
    }

    pub fn fill(&mut self, area: Rect, style: Style) {
        for position in area.intersection(self.buffer.area).positions() {
            self.set(position, " ", style);
        }
    }

    fn set(&mut self, position: Position, symbol: &str, style: Style) {
        if let Some(cell) = self.buffer.cell_mut(position) {
            cell.reset();
            cell.set_symbol(symbol).set_style(style);
        }
    }

    /// Writes along the first row of `area`.
    pub fn pen(&mut self, area: Rect) -> Pen<'_, 'a> {
        let right = if area.height == 0 { area.x } else { area.right() };
        Pen { canvas: self, x: area.x, y: area.y, right, row: None }
    }

    /// A pen for a row of a list, which can be clicked and shows whether it is selected.
    pub fn list_row(&mut self, area: Rect, zone: &'static str, index: usize, is_selected: bool) -> Pen<'_, 'a> {
        self.target(area, zone, index);
        let row = is_selected.then_some(self.theme.selected_row);
        if let Some(style) = row {
            self.fill(area, style);
        }
        Pen { row, ..self.pen(area) }
    }

    pub fn target(&mut self, area: Rect, zone: &'static str, index: usize) {
        self.targets.push((area, Target { zone, index }));
    }

    /// Draws `╭ Title ─ detail ───╮` and its box, and returns the padded inside.
    pub fn pane(&mut self, area: Rect, title: &str, detail: &str, is_focused: bool) -> Rect {
        let theme = self.theme;
        let mut top = self.pane_with_open_title(area, title, is_focused);
        if !detail.is_empty() {
            top.text("─ ", if is_focused { theme.accent } else { theme.border });
            top.clipped(detail, top.room().saturating_sub(1), theme.quiet).text(" ", theme.text);
        }
        inside(area)
    }

    /// Draws a pane, and returns a pen on its top edge just after the title.
    pub fn pane_with_open_title(&mut self, area: Rect, title: &str, is_focused: bool) -> Pen<'_, 'a> {
        let edge = if is_focused { self.theme.accent } else { self.theme.border };
        let [flat, upright, corners] = if is_focused && self.theme.is_mono() {
            ["━", "┃", "┏┓┗┛"]
        } else {
            ["─", "│", "╭╮╰╯"]
        };
        if area.width >= 2 && area.height >= 2 {
            let xs = [area.left(), area.right() - 1];
            let ys = [area.top(), area.bottom() - 1];
            for y in ys {
                (xs[0]..xs[1]).for_each(|x| self.set(Position::new(x, y), flat, edge));
            }
            for x in xs {
                (ys[0]..ys[1]).for_each(|y| self.set(Position::new(x, y), upright, edge));
            }
            for (index, corner) in corners.split_inclusive(|_| true).enumerate() {
                self.set(Position::new(xs[index % 2], ys[index / 2]), corner, edge);
            }
        }
        let style = if is_focused { self.theme.accent.bold() } else { self.theme.strong };
        let mut pen = self.pen(area.inner(Margin::new(1, 0)));
        pen.text(&format!(" {title} "), style);
        pen
    }

    /// Writes at the right end of a pane's bottom edge.
    pub fn pane_footnote(&mut self, area: Rect, text: &str, style: Style) {
        let edge = row_of(area.inner(Margin::new(2, 0)), usize::from(area.height).saturating_sub(1));
        self.pen(edge).flush_right(&format!(" {text} "), style);
    }

    /// Says on a pane's bottom edge whether there is more above or below.
    pub fn pane_more(&mut self, area: Rect, has_more: [bool; 2]) {
        self.pane_notes(area, more_notes(has_more), self.theme.quiet);
    }

    /// Writes as many of these footnotes as fit, from the first.
    pub fn pane_notes<'t>(&mut self, area: Rect, notes: impl IntoIterator<Item = &'t str>, style: Style) {
        self.draw_notes(area, &Vec::from_iter(notes), style);
    }

    // Not generic, so that it is compiled once.
    fn draw_notes(&mut self, area: Rect, notes: &[&str], style: Style) {
        let mut texts = (1..=notes.len()).rev().map(|count| notes[..count].join(" · "));
        if let Some(text) = texts.find(|text| width_of(text) <= area.width.saturating_sub(6)) {
            self.pane_footnote(area, &text, style);
        }
    }

    /// Clears a box of about this size in the middle of `within`, and returns it. What lies around
    /// it fades, and cannot be clicked.
    pub fn popup(&mut self, within: Rect, width: u16, height: u16) -> Rect {
        let fit = |wanted: u16, room: u16, least: u16| if room.saturating_sub(wanted) < least { room } else { wanted };
        let width = fit(width, within.width, LEAST_BACKDROP.width);
        let height = fit(height, within.height, LEAST_BACKDROP.height);
        self.fade(within);
        let area =
            Rect::new(within.x + (within.width - width) / 2, within.y + (within.height - height) / 3, width, height);
        self.target(within, "", 0);
        self.cursor = None;
        self.clear(area);
        area
    }

    fn fade(&mut self, area: Rect) {
        let Theme { border, quiet, .. } = self.theme;
        for position in area.intersection(self.buffer.area).positions() {
            let cell = &mut self.buffer[position];
            let is_line = cell.symbol().starts_with(|c| ('─'..='╿').contains(&c));
            cell.set_style(if is_line { border } else { quiet }.remove_modifier(Modifier::all()));
        }
    }

    /// Blanks `area`, and any wide glyph that reaches into it from the left.
    pub fn clear(&mut self, area: Rect) {
        for position in Rect::new(area.x.saturating_sub(4), area.y, area.x.min(4), area.height).positions() {
            let reach = self.buffer.cell(position).map_or(0, |cell| cell.symbol().width() as u16);
            if position.x + reach > area.x {
                self.set(position, " ", self.theme.text);
            }
        }
        self.fill(area, self.theme.text);
    }

    /// Wraps prose into `area`, and returns the rows that it needs.
    pub fn paragraph(&mut self, area: Rect, text: &str, style: Style) -> u16 {
        self.flow(area, [(text, style)])
    }

    /// Wraps a sentence into `area` with its tokens set off, and returns the rows that it needs.
    pub fn sentence(&mut self, area: Rect, sentence: &Sentence) -> u16 {
        let prose = self.theme.text;
        let token = self.theme.accent.bold();
        self.flow(area, sentence.parts().map(|(text, is_token)| (text, if is_token { token } else { prose })))
    }

    /// Wraps styled stretches at spaces and newlines, and returns the rows that they need. What does
    /// not fit ends in an ellipsis. With a flat `area` it only measures.
    pub fn flow<'t>(&mut self, area: Rect, stretches: impl IntoIterator<Item = (&'t str, Style)>) -> u16 {
        self.flow_stretches(area, &mut stretches.into_iter())
    }

    // Not generic, so that it is compiled once.
    fn flow_stretches(&mut self, area: Rect, stretches: &mut dyn Iterator<Item = (&str, Style)>) -> u16 {
        let parts: Vec<_> = stretches
            .flat_map(|(text, style)| text.split_inclusive([' ', '\n']).map(move |part| (part, style)))
            .collect();
        let mut row = 0_u16;
        let mut column = 0;
        let mut end_in_view = 0;
        for word in parts.chunk_by(|(before, _), (after, _)| !may_break(before, after)) {
            let gap = u16::from(word[word.len() - 1].0.ends_with([' ', '\n']));
            let width = word.iter().fold(0, |width: u16, (part, _)| width.saturating_add(width_of(part))) - gap;
            if column > 0 && width > area.width.saturating_sub(column) {
                row = row.saturating_add(1);
                column = 0;
            }
            for &(part, style) in word {
                for glyph in glyphs(part.as_bytes()) {
                    let is_blank = glyph.kind == GlyphKind::Blank;
                    let width = glyph.width() as u16;
                    let ends_line = is_blank && part.ends_with('\n');
                    if ends_line || (!is_blank && column > 0 && width > area.width.saturating_sub(column)) {
                        row = row.saturating_add(1);
                        column = 0;
                    }
                    if !ends_line {
                        self.pen(row_of(area, row.into())).skip(column).put(
                            if is_blank { " " } else { &glyph.text },
                            width,
                            style,
                        );
                        column = column.saturating_add(width);
                    }
                    if row.checked_add(1) == Some(area.height) {
                        end_in_view = column;
                    }
                }
            }
        }
        let needed = row.saturating_add(u16::from(column > 0));
        if needed > area.height && !area.is_empty() {
            let place = Rect::new(area.x + end_in_view.min(area.width - 1), area.bottom() - 1, 1, 1);
            self.clear(place);
            self.set(place.as_position(), "…", self.theme.quiet);
        }
        needed
    }
}

/// Whether a line may end between two parts of some prose. A pair such as `a + b` stays together.
fn may_break(before: &str, after: &str) -> bool {
    before.ends_with('\n') || (before.ends_with(' ') && before != "+ " && after != "+ ")
}

/// The inside of a pane, padded by a column on each side.
pub fn inside(pane: Rect) -> Rect {
    pane.inner(Margin::new(2, 1))
}
