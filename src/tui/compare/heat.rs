//! A table of texts by tokenizers: the first one's tokens, and the others' against those.

use super::{
    CompareScreen,
    rows::{Row, names_of},
};
use crate::tui::canvas::{Pen, width_of};
use mergewalk::{
    compare::{Figures, ranking},
    text::{grouped, percent, signed_percent},
};

const BYTES_WIDTH: u16 = 11;
const CELL_WIDTHS: [u16; 2] = [8, 22];

/// The widths of its columns.
pub struct HeatTable {
    name: u16,
    bytes: u16,
    cell: u16,
}

impl HeatTable {
    pub fn new(screen: &CompareScreen, width: u16, longest_name: u16) -> Self {
        let count = screen.rows.len().max(1) as u16;
        let name = (longest_name + 1).min(width.saturating_sub(count * 11).max(width / 4));
        let bytes = if width >= name + BYTES_WIDTH + count * 12 { BYTES_WIDTH } else { 0 };
        HeatTable {
            name,
            bytes,
            cell: (width.saturating_sub(name + bytes) / count).clamp(CELL_WIDTHS[0], CELL_WIDTHS[1]),
        }
    }

    pub fn draw_heading(&self, pen: &mut Pen<'_, '_>, rows: &[Row]) {
        let theme = pen.canvas.theme;
        pen.skip(self.name);
        if self.bytes > 0 {
            pen.heading("bytes", self.bytes, theme.quiet);
        }
        names_of(rows).iter().for_each(|name| _ = pen.heading(name, self.cell - 1, theme.strong).skip(1));
    }

    pub fn draw_footing(&self, pen: &mut Pen<'_, '_>, name: &str, cells: impl Iterator<Item = String>) {
        let style = pen.canvas.theme.quiet;
        pen.column(name, self.name + self.bytes, style);
        cells.for_each(|cell| _ = pen.heading(&cell, self.cell - 1, style).skip(1));
    }

    /// A long name keeps its end. `✓` marks the cheapest that keeps the text.
    pub fn draw_row(&self, pen: &mut Pen<'_, '_>, name: &str, figures: &[Option<Figures>]) {
        let theme = pen.canvas.theme;
        let excess = usize::from(width_of(name).saturating_sub(self.name.saturating_sub(1)));
        let tail =
            name.char_indices().nth(excess + 1).filter(|_| excess > 0).map(|(at, _)| format!("…{}", &name[at..]));
        pen.column(tail.as_deref().unwrap_or(name), self.name, theme.text);
        if self.bytes > 0 {
            pen.heading(&grouped(figures.iter().flatten().next().map_or(0, |any| any.bytes)), self.bytes, theme.quiet);
        }
        let best = ranking(figures.iter().copied()).first().and_then(|&row| figures[row]);
        for (index, own) in figures.iter().enumerate() {
            let change = own.zip(figures[0]).and_then(|(own, first)| own.against(&first)).filter(|_| index > 0);
            let is_best = own.zip(best).is_some_and(|(own, best)| !own.is_lossy() && own.tokens == best.tokens);
            let (text, style) = match (own, change) {
                (None, _) => ("-".to_owned(), theme.quiet),
                (Some(own), _) if own.is_lossy() && self.cell >= 12 => {
                    (format!("loses {}", percent(own.lost_share())), theme.bad)
                }
                (Some(own), _) if own.is_lossy() => (format!("✗ {}", percent(own.lost_share())), theme.bad),
                (Some(own), Some(change)) if self.cell >= 20 => {
                    (format!("{} {:>6}", grouped(own.tokens), signed_percent(change)), theme.heat(change))
                }
                (_, Some(change)) => (signed_percent(change), theme.heat(change)),
                (Some(own), None) => (grouped(own.tokens), theme.text),
            };
            let room = usize::from(self.cell - 2).saturating_sub(width_of(&text).into());
            pen.skip(1).opaque(
                &format!("{:room$}{text}{}", "", if is_best { "✓" } else { " " }),
                if is_best { style.bold() } else { style },
            );
        }
    }
}
