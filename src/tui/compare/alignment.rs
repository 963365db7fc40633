//! The Alignment pane, where the same character is in the same column of every row.

use super::{CompareScreen, view::name_width};
use crate::tui::{
    canvas::{Canvas, Pen, inside, row_of, width_of},
    session::Session,
};
use mergewalk::{
    compare::{Column, align},
    model::Role,
    text::{counted, floor_char},
};
use ratatui::layout::Rect;
use std::ops::Range;

pub const ZONE: &str = "alignment";

/// Columns are laid out from a multiple of this many bytes, so that a frame costs the same anywhere.
pub const BLOCK_LEN: usize = 256;

pub fn draw_name(screen: &CompareScreen, pen: &mut Pen<'_, '_>, row: usize, width: u16) {
    let style = if row == screen.selected { pen.canvas.theme.accent.bold() } else { pen.canvas.theme.quiet };
    pen.canvas.target(pen.ahead(width), super::costs::ZONE, row);
    pen.column(screen.rows[row].name(), width - 1, style).skip(1);
}

/// The bytes to keep in view and mark.
fn focus(screen: &CompareScreen, session: &Session) -> Option<Range<usize>> {
    match screen.walks.get(screen.selected) {
        _ if screen.is_editing => {
            session.document(Role::Text).map(|document| document.editor.cursor().saturating_sub(1)).map(|at| at..at)
        }
        Some(walk) => walk.last_step().map(|step| step.source),
        None => screen.selected_difference(),
    }
}

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let (theme, inner, names) = (canvas.theme, inside(area), name_width(screen, area));
    canvas.target(area, ZONE, usize::MAX);
    let mut title = canvas.pane_with_open_title(area, "Alignment", !screen.is_editing);
    let Some(outcome) = screen.outcome() else { return };
    if screen.walks.is_empty() {
        title
            .text("─ ", theme.border)
            .text(&format!("final tokens, {} ", counted(outcome.differences.len(), "difference")), theme.quiet);
    } else {
        screen.playback.draw(&mut title, screen.step, screen.step_count());
    }

    let (text, focus) = (&outcome.text, focus(screen, session));
    let anchor = focus.as_ref().map_or(0, |focus| focus.start.min(text.len()));
    let (lines, width) =
        (usize::from((inner.height + 1) / (screen.rows.len() as u16 + 1)).max(1), inner.width.saturating_sub(names));
    let window = floor_char(text, anchor / BLOCK_LEN * BLOCK_LEN)
        ..floor_char(text, anchor + BLOCK_LEN + 2 * lines * usize::from(width));
    let spans_of =
        |row| outcome.tokens(row, screen.walks.get(row), &window).into_iter().map(|(_, span)| span).collect();
    let columns = align(text, window.clone(), &(0..screen.rows.len()).map(spans_of).collect::<Vec<_>>());

    let wrapped = wrap(&columns, text, width);
    let first = wrapped.iter().rposition(|line| line[0].range.start <= anchor).unwrap_or(0) / lines * lines;
    for (number, line) in wrapped.iter().skip(first).take(lines).enumerate() {
        for row in 0..screen.rows.len() {
            let mut pen = canvas.pen(row_of(inner, number * (screen.rows.len() + 1) + row));
            draw_name(screen, &mut pen, row, names);
            match &outcome.costs[row] {
                Ok(_) => line.iter().for_each(|column| draw_cell(&mut pen, column, text, row, focus.as_ref())),
                Err(error) => _ = pen.clipped(&error.to_string(), width, theme.bad),
            }
        }
    }
    if wrapped.len() > first + lines || first > 0 || window.len() < text.len() {
        let advice = if !screen.walks.is_empty() {
            "this follows the selected row's last step"
        } else if outcome.differences.len() > 1 {
            "n and N move through the text"
        } else {
            "part of the text"
        };
        canvas.pane_footnote(area, advice, theme.quiet);
    }
}

fn wrap<'c>(columns: &'c [Column], text: &str, width: u16) -> Vec<&'c [Column]> {
    let (mut lines, mut start, mut used) = (Vec::new(), 0, 0_u16);
    for (index, column) in columns.iter().enumerate() {
        let needed = 1 + width_of(&column.label(text, 0));
        if used + needed > width && index > start {
            lines.push(&columns[start..index]);
            (start, used) = (index, 0);
        }
        used += needed;
    }
    lines.extend((start < columns.len()).then(|| &columns[start..]));
    lines
}

fn draw_cell(pen: &mut Pen<'_, '_>, column: &Column, text: &str, row: usize, focus: Option<&Range<usize>>) {
    let (theme, cell, label) = (pen.canvas.theme, column.cells[row], column.label(text, row));
    let is_focus = focus.is_some_and(|focus| focus.start < column.range.end && column.range.start < focus.end);
    let style = match cell.token {
        None => theme.bad.crossed_out(),
        Some(_) if is_focus => theme.chip(0).bold(),
        Some(_) => theme.neutral,
    };
    pen.canvas.target(pen.ahead(1 + width_of(&label)), ZONE, column.range.start);
    match (cell.has_boundary, column.is_shared()) {
        (true, true) => pen.text(if theme.is_mono() { "┊" } else { " " }, theme.text),
        (true, false) => pen.text("┃", theme.next),
        (false, _) => pen.text(" ", style),
    };
    pen.text(&label, style);
}
