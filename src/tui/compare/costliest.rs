//! The Costliest pane: equal differences together, by the tokens that they cost in all.

use super::{CompareScreen, Pane};
use crate::tui::canvas::{Canvas, row_of};
use mergewalk::text::grouped;
use ratatui::layout::Rect;

pub const ZONE: &str = "costliest";

const TIMES_WIDTH: u16 = 8;
const LEAST_LABEL_WIDTH: u16 = 20;
const MAX_LABEL_WIDTH: u16 = 40;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let is_focused = screen.is_focused(Pane::Costliest);
    let inner = canvas.pane(area, "Costliest", "differences, and the tokens spent on them", is_focused);
    canvas.target(area, ZONE, usize::MAX);
    let Some(outcome) = screen.outcome().filter(|outcome| !outcome.costliest.is_empty()) else {
        canvas.pen(inner).text("There is no difference.", theme.quiet);
        return;
    };
    let rows = Vec::from_iter(
        screen.names().into_iter().zip(&outcome.costs).filter_map(|(name, cost)| Some((name, cost.as_ref().ok()?))),
    );
    let width = (inner.width.saturating_sub(LEAST_LABEL_WIDTH + TIMES_WIDTH) / rows.len() as u16).clamp(5, 10);
    let label_width = inner.width.saturating_sub(TIMES_WIDTH + width * rows.len() as u16).min(MAX_LABEL_WIDTH);
    let mut heading = canvas.pen(inner);
    heading.skip(label_width).right_column("occurs", TIMES_WIDTH, theme.quiet);
    rows.iter().for_each(|(name, _)| _ = heading.heading(name, width, theme.quiet));

    let window = screen.stretch.window(outcome.costliest.len(), inner.height.saturating_sub(1));
    canvas.pane_more(area, [window.start > 0, window.end < outcome.costliest.len()]);
    for (line, index) in (1..).zip(window) {
        let stretch = &outcome.costliest[index];
        let mut pen = canvas.list_row(row_of(inner, line), ZONE, index, is_focused && index == screen.stretch.selected);
        pen.column(&stretch.describe(label_width.into()), label_width, theme.strong);
        pen.right_column(&grouped(stretch.count), TIMES_WIDTH, theme.quiet);
        let most = stretch.tokens.iter().max().filter(|_| stretch.extra() > 0);
        for tokens in &stretch.tokens {
            pen.right_column(&grouped(*tokens), width, if Some(tokens) == most { theme.next } else { theme.text });
        }
    }
}
