//! Writing along one row.

use super::{Canvas, width_of};
use mergewalk::text::{Glyph, GlyphKind, glyphs, visible_within};
use ratatui::{
    layout::{Position, Rect},
    style::Style,
};

/// Writes from left to right along one row, and stops at its end.
pub struct Pen<'c, 'a> {
    pub canvas: &'c mut Canvas<'a>,
    pub x: u16,
    pub(super) y: u16,
    pub(super) right: u16,
    /// The style of a selected row, whose background shows through.
    pub(super) row: Option<Style>,
}

impl Pen<'_, '_> {
    pub fn room(&self) -> u16 {
        self.right.saturating_sub(self.x)
    }

    /// The next `width` columns.
    pub fn ahead(&self, width: u16) -> Rect {
        Rect::new(self.x, self.y, width.min(self.room()), 1)
    }

    pub fn skip(&mut self, columns: u16) -> &mut Self {
        self.x += columns.min(self.room());
        self
    }

    pub(super) fn put(&mut self, symbol: &str, width: u16, style: Style) {
        if width > self.room() {
            self.right = self.x;
            return;
        }
        let style = self.row.map_or(style, |row| self.canvas.theme.within(row, style));
        for offset in 0..width {
            self.canvas.set(Position::new(self.x + offset, self.y), if offset == 0 { symbol } else { " " }, style);
        }
        self.x += width;
    }

    pub fn glyph(&mut self, glyph: &Glyph<'_>, style: Style) -> &mut Self {
        match glyph.kind {
            GlyphKind::Plain | GlyphKind::Blank => self.put(&glyph.text, glyph.width() as u16, style),
            _ => glyph.text.split_inclusive(|_| true).for_each(|symbol| self.put(symbol, 1, style)),
        }
        self
    }

    /// Prose: spaces stay spaces, and anything that could drive the terminal is made visible.
    pub fn text(&mut self, text: &str, style: Style) -> &mut Self {
        for glyph in glyphs(text.as_bytes()) {
            match text.as_bytes()[glyph.range.start] {
                _ if self.room() == 0 => break,
                b' ' => self.put(" ", 1, style),
                _ => _ = self.glyph(&glyph, style),
            }
        }
        self
    }

    /// Prose that keeps a background of its own even in a selected row.
    pub fn opaque(&mut self, text: &str, style: Style) -> &mut Self {
        let row = self.row.take_if(|_| style.bg != self.canvas.theme.text.bg);
        self.text(text, style);
        self.row = self.row.or(row);
        self
    }

    /// Prose cut to `columns` with an ellipsis.
    pub fn clipped(&mut self, text: &str, columns: u16, style: Style) -> &mut Self {
        let columns = columns.min(self.room());
        if width_of(text) <= columns {
            return self.text(text, style);
        }
        let right = std::mem::replace(&mut self.right, self.x + columns.saturating_sub(1));
        self.text(text, style);
        self.right = right;
        self.text(if columns > 0 { "…" } else { "" }, style)
    }

    /// Prose in a column of its own, cut or padded to `columns`.
    pub fn column(&mut self, text: &str, columns: u16, style: Style) -> &mut Self {
        let end = self.x + columns.min(self.room());
        self.clipped(text, columns, style).x = end;
        self
    }

    /// Prose at the right end of the next `columns`, as for a number.
    pub fn right_column(&mut self, text: &str, columns: u16, style: Style) -> &mut Self {
        self.skip(columns.saturating_sub(width_of(text))).text(text, style)
    }

    /// The name over a column of numbers, cut so that a gap stays before it.
    pub fn heading(&mut self, text: &str, columns: u16, style: Style) -> &mut Self {
        let room = columns.saturating_sub(1);
        self.skip(1 + room.saturating_sub(width_of(text))).clipped(text, room, style)
    }

    /// Prose at the right end of the row, if it fits.
    pub fn flush_right(&mut self, text: &str, style: Style) -> &mut Self {
        if width_of(text) <= self.room() { self.right_column(text, self.room(), style) } else { self }
    }

    /// A token's bytes with nothing hidden, cut to `columns`.
    pub fn token(&mut self, bytes: &[u8], columns: u16, style: Style) -> &mut Self {
        self.text(&visible_within(bytes, columns.min(self.room()).into()), style)
    }

    pub fn repeat(&mut self, symbol: &str, count: u16, style: Style) -> &mut Self {
        (0..count.min(self.room())).for_each(|_| self.put(symbol, 1, style));
        self
    }

    /// A bar of `columns` with `part` out of `whole` filled.
    pub fn gauge(&mut self, part: usize, whole: usize, columns: u16, style: Style) -> &mut Self {
        let filled = (part.min(whole) * usize::from(columns))
            .checked_div(whole)
            .map_or(0, |filled| filled.max(part.min(1))) as u16;
        let filled = filled.min(columns);
        let empty = self.canvas.theme.border;
        self.repeat("━", filled, style).repeat("─", columns - filled, empty)
    }

    /// Shows the terminal's cursor here.
    pub fn place_cursor(&mut self) -> &mut Self {
        if self.room() > 0 {
            self.canvas.cursor = Some(Position::new(self.x, self.y));
        }
        self
    }
}
