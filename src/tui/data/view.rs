//! Lays out the Data screen.

use super::{DataScreen, histogram, list, row};
use crate::tui::{
    canvas::{Canvas, below},
    widgets::account,
};
use ratatui::layout::{Constraint, Layout, Rect};

pub fn draw(screen: &DataScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some(table) = &screen.table else { return };
    let (account, in_doubt) = table.coverage();
    let area = account::draw_below(canvas, area, &account);
    let band = Rect { height: (area.height / 3).clamp(9, 18).min(area.height / 2), ..area };
    let list_width = if area.width >= 70 { (area.width - (area.width / 3).clamp(30, 70)).max(42) } else { area.width };
    let [rows, lengths] = Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(band);
    list::draw(screen, table, in_doubt, canvas, rows);
    histogram::draw(canvas, lengths, table, table.index.get(screen.selected));
    row::draw(screen, table, canvas, below(area, band.height));
}
