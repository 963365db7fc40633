//! The Gallery view: what each sample costs under each row.

use super::{CompareScreen, View, heat::HeatTable};
use crate::tui::canvas::{Canvas, below, row_of};
use mergewalk::compare::gallery;
use ratatui::layout::Rect;

pub const ZONE: &str = "gallery";
const SAMPLE_WIDTH: u16 = 11;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let cursor = &screen.sample;
    let is_focused = screen.view == View::Gallery;
    let detail = if is_focused {
        "tokens, and % against the first column; ✓ has the fewest"
    } else {
        "what other kinds of text cost; v opens it"
    };
    let inner = canvas.pane(area, "Gallery", detail, is_focused);
    canvas.pane_footnote(area, "the passage and its translations are model-written", theme.quiet);
    let samples = gallery();
    let table = HeatTable::new(screen, inner.width, SAMPLE_WIDTH);
    table.draw_heading(&mut canvas.pen(inner), &screen.rows);
    let list = Rect { height: inner.height.saturating_sub(1).min(samples.len() as u16), ..below(inner, 1) };
    for (line, index) in cursor.window(screen.gallery().len(), list.height).enumerate() {
        let mut pen = canvas.list_row(row_of(list, line), ZONE, index, is_focused && index == cursor.selected);
        table.draw_row(&mut pen, samples[index].name, &screen.gallery()[index]);
    }
    if let Some(sample) = samples.get(cursor.selected) {
        canvas.paragraph(below(inner, list.height + 2), sample.text, theme.quiet);
    }
}
