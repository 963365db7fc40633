//! The Alignment pane: the text in its own lines under every row, with equal boundaries in one column.

use super::{
    CompareScreen, Pane, name_width,
    outcome::Outcome,
    scroll::{Lines, span_of},
};
use crate::tui::{
    canvas::{Canvas, Pen, inside, row_of, width_of},
    session::Session,
};
use mergewalk::{
    compare::layout::Segment,
    model::Role,
    text::{counted, grouped, visible_within},
};
use ratatui::layout::{Margin, Rect};
use std::ops::Range;

pub const ZONE: &str = "alignment";
pub const MAP_ZONE: &str = "map";

const LEVELS: [&str; 6] = ["▁", "▂", "▃", "▄", "▅", "▆"];

pub fn draw_name(screen: &CompareScreen, pen: &mut Pen<'_, '_>, row: usize, width: u16) {
    let style = if row == screen.selected { pen.canvas.theme.accent.bold() } else { pen.canvas.theme.quiet };
    pen.canvas.target(pen.ahead(width), super::costs::ZONE, row);
    pen.column(screen.names()[row], width - 1, style).skip(1);
}

/// The bytes to mark. The cursor is also kept in view.
fn marked(screen: &CompareScreen, session: &Session) -> Option<Range<usize>> {
    if !screen.is_editing {
        return screen.highlight();
    }
    let at = session.document(Role::Text)?.editor.cursor().saturating_sub(1);
    screen.scroll.reveal(at);
    Some(at..at)
}

fn number_width(outcome: &Outcome) -> u16 {
    if outcome.newlines.is_empty() { 0 } else { (outcome.newlines.len() + 1).ilog10() as u16 + 2 }
}

pub fn lines<'s>(screen: &'s CompareScreen, area: Rect) -> Option<Lines<'s>> {
    let outcome = screen.outcome()?;
    let width = inside(area).width.saturating_sub(number_width(outcome) + name_width(screen, area));
    Some(Lines { outcome, width })
}

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let theme = canvas.theme;
    let inner = inside(area);
    let names = name_width(screen, area);
    canvas.target(area, ZONE, usize::MAX);
    let mut title = canvas.pane_with_open_title(area, "Alignment", screen.is_focused(Pane::Alignment));
    let Some(lines) = lines(screen, area) else { return };
    let outcome = lines.outcome;
    let mark = marked(screen, session);
    let rows = screen.rows.len();
    let search = screen.search.as_ref().map(|search| format!(", /{}", visible_within(search.query.as_bytes(), 24)));
    let detail =
        format!("final tokens, {}{} ", counted(outcome.differences.len(), "difference"), search.unwrap_or_default());
    title.text("─ ", theme.border).text(&detail, theme.quiet);

    let mut shown = screen.scroll.settle(&lines, ((usize::from(inner.height) + 1) / (rows + 1)).max(1));
    for line in &mut shown {
        for (row, cost) in outcome.costs.iter().enumerate().filter_map(|(row, cost)| Some((row, cost.as_ref().ok()?))) {
            line.mark_unknown(row, screen.rows[row].tokenizer.vocab(), cost.tokens_from(line.range.start));
        }
    }
    let mut last_number = 0;
    for (place, line) in shown.iter().enumerate() {
        let number = outcome.line_of(line.range.start);
        for (row, segments) in line.rows.iter().enumerate() {
            let mut pen = canvas.pen(row_of(inner, place * (rows + 1) + row));
            let label = if std::mem::replace(&mut last_number, number) == number {
                String::new()
            } else {
                format!("{number} ")
            };
            if number_width(outcome) > 0 {
                pen.right_column(&label, number_width(outcome), theme.quiet);
            }
            draw_name(screen, &mut pen, row, names);
            match (&outcome.costs[row], pen.x) {
                (Ok(_), origin) => {
                    segments.iter().for_each(|segment| draw_segment(&mut pen, origin, segment, mark.as_ref()))
                }
                (Err(error), _) => _ = pen.clipped(&error.to_string(), lines.width, theme.bad),
            }
        }
    }
    if !screen.scroll.shows_all() {
        draw_map(canvas, area, outcome, span_of(&shown));
    }
}

fn draw_segment(pen: &mut Pen<'_, '_>, origin: u16, segment: &Segment, mark: Option<&Range<usize>>) {
    let theme = pen.canvas.theme;
    let Range { start, end } = segment.range.clone();
    let style = match mark.is_some_and(|mark| mark.start < end.max(start + 1) && start < mark.end) {
        _ if segment.is_lost => theme.bad.crossed_out(),
        true => theme.chip(0).bold(),
        false => theme.neutral,
    };
    pen.skip((origin + segment.columns.start as u16).saturating_sub(pen.x));
    let room = segment.columns.len() as u16 - 1;
    pen.canvas.target(pen.ahead(1 + room), ZONE, start);
    let edge = if segment.is_shared { theme.quiet } else { theme.next };
    pen.text(segment.edge(), if segment.is_lost { theme.bad } else { edge }).clipped(&segment.label, room, style);
    pen.repeat(" ", room.saturating_sub(width_of(&segment.label)), if segment.is_lost { theme.text } else { style });
}

/// On the bottom edge: a dot where the rows differ, a bar for the extra tokens, and the part in view.
fn draw_map(canvas: &mut Canvas<'_>, area: Rect, outcome: &Outcome, in_view: Range<usize>) {
    let theme = canvas.theme;
    let edge = row_of(area.inner(Margin::new(1, 0)), usize::from(area.height).saturating_sub(1));
    let total = grouped(outcome.line_of(outcome.text.len().saturating_sub(1)));
    let place = format!(" line {:>1$} of {total} ", grouped(outcome.line_of(in_view.start)), total.len());
    let cells = outcome.map(edge.width.saturating_sub(width_of(&place) + 1).into());
    let most = cells.iter().map(|cell| cell.extra).max().unwrap_or(0);
    let byte_of = |index| index * outcome.text.len() / cells.len();
    let mut pen = canvas.pen(edge);
    pen.skip(1);
    for (index, cell) in cells.iter().enumerate() {
        let (symbol, style) = match (cell.differences, cell.extra) {
            (0, _) => ("─", theme.border),
            (_, 0) => ("·", theme.quiet),
            (_, extra) => (
                LEVELS[(extra * LEVELS.len()).div_ceil(most) - 1],
                if 3 * extra > 2 * most { theme.next } else { theme.quiet },
            ),
        };
        let is_in_view = byte_of(index) < in_view.end && in_view.start < byte_of(index + 1).max(byte_of(index) + 1);
        pen.canvas.target(pen.ahead(1), MAP_ZONE, byte_of(index));
        pen.text(symbol, if is_in_view { theme.filled(theme.accent) } else { style });
    }
    pen.text(&place, theme.quiet);
}
