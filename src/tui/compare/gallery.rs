//! The Gallery view: what each sample costs under each row.

use super::CompareScreen;
use crate::tui::{
    canvas::{Canvas, below, row_of},
    widgets::list::ListCursor,
};
use mergewalk::compare::gallery;
use ratatui::layout::Rect;

pub const ZONE: &str = "gallery";
const SAMPLE_WIDTH: u16 = 12;

pub fn draw(screen: &CompareScreen, cursor: &ListCursor, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, inner) = (canvas.theme, canvas.pane(area, "Gallery", "tokens for each sample; Enter loads one", true));
    canvas.pane_footnote(area, "the passage and its translations are model-written", theme.quiet);
    let width = (inner.width.saturating_sub(SAMPLE_WIDTH) / screen.rows.len().max(1) as u16).min(32);
    let mut heading = canvas.pen(inner);
    heading.skip(SAMPLE_WIDTH);
    screen.rows.iter().for_each(|row| _ = heading.column(row.name(), width.saturating_sub(1), theme.strong).skip(1));

    let (samples, most) = (gallery(), screen.gallery.iter().flatten().flatten().copied().max().unwrap_or(1));
    let list = Rect { height: inner.height.saturating_sub(1).min(samples.len() as u16), ..below(inner, 1) };
    for (line, index) in cursor.window(screen.gallery.len(), list.height).enumerate() {
        let (counts, mut pen) =
            (&screen.gallery[index], canvas.list_row(row_of(list, line), ZONE, index, index == cursor.selected));
        pen.column(samples[index].name, SAMPLE_WIDTH, theme.text);
        for count in counts {
            let (end, is_cheapest) =
                (pen.x + width, count.is_some() && count.as_ref() == counts.iter().flatten().min());
            let style = if is_cheapest { theme.good.bold() } else { theme.text };
            pen.right_column(&count.map_or_else(|| "-".to_owned(), |count| count.to_string()), 3, style).skip(1);
            let bar = (count.unwrap_or(0) * usize::from(width.saturating_sub(5))).div_ceil(most.max(1));
            pen.repeat("━", bar as u16, if is_cheapest { theme.good } else { theme.accent });
            pen.skip(end.saturating_sub(pen.x));
        }
    }
    if let Some(sample) = samples.get(cursor.selected) {
        canvas.paragraph(below(inner, list.height + 2), sample.text, theme.quiet);
    }
}
