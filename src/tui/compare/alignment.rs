//! The Alignment pane, where the same character is in the same column of every row, and the pane
//! beneath it that looks at one difference or one step.

use super::{CompareScreen, view::name_width};
use crate::tui::{
    canvas::{Canvas, Pen, below, inside, row_of, width_of},
    session::Session,
};
use mergewalk::{
    compare::{Column, align},
    explain::narrate,
    model::Role,
    text::{counted, floor_char, grouped},
};
use ratatui::layout::Rect;
use std::ops::Range;

pub const ZONE: &str = "alignment";

/// Columns are laid out from a multiple of this many bytes, so that a frame costs the same anywhere.
const BLOCK_LEN: usize = 256;

fn draw_name(screen: &CompareScreen, pen: &mut Pen<'_, '_>, row: usize, width: u16) {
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
        canvas.pane_footnote(area, "n and N move through the text", theme.quiet);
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

pub fn draw_detail(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, names) = (canvas.theme, name_width(screen, area));
    if !screen.walks.is_empty() {
        let inner = canvas.pane(area, "Last step", "", false);
        let first = (screen.selected + 1).saturating_sub(inner.height.into());
        for (line, (row, walk)) in screen.walks.iter().enumerate().skip(first).enumerate() {
            let line = row_of(inner, line);
            draw_name(screen, &mut canvas.pen(line), row, names);
            let rest = Rect { x: line.x + names, width: line.width.saturating_sub(names), ..line };
            match walk.last_step().filter(|_| walk.step_count() >= screen.step) {
                Some(step) => canvas.sentence(rest, &narrate(walk, &step)),
                None if screen.step == 0 => {
                    canvas.paragraph(rest, &format!("{} to go.", counted(walk.step_count(), "step")), theme.quiet)
                }
                None => {
                    canvas.paragraph(rest, &format!("Done after {}.", counted(walk.step_count(), "step")), theme.quiet)
                }
            };
        }
        return;
    }

    let Some((outcome, range)) = screen.outcome().zip(screen.selected_difference()) else {
        let inner = canvas.pane(area, "Difference", "", false);
        canvas.paragraph(
            inner,
            if screen.outcome().is_some() { "Every row cuts this text in the same places." } else { "" },
            theme.quiet,
        );
        return;
    };
    let place = format!(
        "{} of {}, at byte {}",
        grouped(screen.difference + 1),
        grouped(outcome.differences.len()),
        grouped(range.start)
    );
    let mut inner = canvas.pane(area, "Difference", &place, false);
    let window = range.start..range.end.min(range.start + BLOCK_LEN);
    for row in (0..screen.rows.len()).filter(|_| usize::from(area.height) >= screen.rows.len() + 3) {
        let mut pen = canvas.pen(inner);
        draw_name(screen, &mut pen, row, names);
        let tokens = outcome
            .tokens(row, None, &window)
            .into_iter()
            .filter_map(|(id, _)| screen.rows[row].tokenizer.vocab().token(id?));
        for (index, token) in tokens.enumerate() {
            pen.token(token.label(), 24, theme.chip(index)).text(&format!(" {}  ", token.id()), theme.quiet);
        }
        inner = below(inner, 1);
    }
    if screen.causes.is_empty() && !screen.cause_task.is_busy() {
        canvas.paragraph(inner, "↑ and ↓ select a row, to see why it cuts where it does.", theme.quiet);
    }
    // An added token is the cause of all that follows from it, so it comes first.
    let mut causes: Vec<_> = screen.causes.iter().collect();
    causes.sort_by_key(|boundary| boundary.cause != mergewalk::explain::Cause::AddedToken);
    for boundary in causes.into_iter().take(inner.height.into()) {
        inner = below(inner, canvas.sentence(inner, &boundary.sentence));
    }
}
