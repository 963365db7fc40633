//! The pane beneath the alignment, which looks at one difference or one step.

use super::{CompareScreen, alignment::draw_name, name_width, outcome::Outcome};
use crate::tui::{
    canvas::{Canvas, below},
    widgets::chips::draw_tokens,
};
use mergewalk::{
    Stepper,
    explain::narrate,
    text::{counted, grouped},
};
use ratatui::layout::Rect;

/// More would not fit on any line.
const MAX_LISTED_TOKENS: usize = 64;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    if screen.walks.is_empty() { draw_difference(screen, canvas, area) } else { draw_steps(screen, canvas, area) }
}

fn draw_steps(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let inner = canvas.pane(area, "Last step", "", false);
    let names = name_width(screen, area);
    let height = (inner.height / screen.walks.len() as u16).clamp(1, 2);
    let first = (screen.selected + 1).saturating_sub((inner.height / height).into());
    for (line, (row, walk)) in (0..).zip(screen.walks.iter().enumerate().skip(first)) {
        let place = below(inner, line * height);
        draw_name(screen, &mut canvas.pen(place), row, names);
        let rest = Rect::new(place.x + names, place.y, place.width.saturating_sub(names), place.height.min(height));
        draw_step(screen, walk, canvas, rest);
    }
}

fn draw_step(screen: &CompareScreen, walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect) {
    let quiet = canvas.theme.quiet;
    let steps = counted(walk.step_count(), "step");
    match walk.last_step().filter(|_| walk.step_count() >= screen.step) {
        Some(step) => canvas.sentence(area, &narrate(walk, &step)),
        None if screen.step == 0 => canvas.paragraph(area, &format!("{steps} to go."), quiet),
        None => canvas.paragraph(area, &format!("Done after {steps}."), quiet),
    };
}

fn draw_difference(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some((outcome, range)) = screen.outcome().zip(screen.selected_difference()) else {
        let inner = canvas.pane(area, "Difference", "", false);
        canvas.paragraph(inner, screen.outcome().map_or("", agreement), canvas.theme.quiet);
        return;
    };
    let number = grouped(screen.difference + 1);
    let count = grouped(outcome.differences.len());
    let mut inner =
        canvas.pane(area, "Difference", &format!("{number} of {count}, at byte {}", grouped(range.start)), false);
    let names = name_width(screen, area);
    let causes = |row| screen.causes.get().and_then(|causes| causes.get(row)).map_or(&[][..], Vec::as_slice);

    // The selected row's first reason is whole, and the rows that do not fit above it are the last ones.
    let flat = Rect { height: 0, ..inner };
    let reason_rows = causes(screen.selected).first().map_or(0, |boundary| canvas.sentence(flat, &boundary.sentence));
    let listed = usize::from(inner.height.saturating_sub(reason_rows)).max(1);
    if listed < screen.rows.len() {
        let advice = format!("{listed} of {} rows; z selects the next", screen.rows.len());
        canvas.pane_footnote(area, &advice, canvas.theme.quiet);
    }
    for row in (0..screen.rows.len())
        .filter(|&row| row == screen.selected || row + usize::from(screen.selected >= listed) < listed)
    {
        let mut pen = canvas.pen(inner);
        draw_name(screen, &mut pen, row, names);
        let tokens = outcome.tokens_from(row, None, range.start).take_while(|(_, span)| span.start < range.end);
        draw_tokens(
            &mut pen,
            screen.rows[row].tokenizer.vocab(),
            tokens.filter_map(|(id, _)| id).take(MAX_LISTED_TOKENS),
        );
        inner = below(inner, 1);
    }
    if reason_rows == 0 && screen.causes.get().is_some() && listed >= screen.rows.len() {
        canvas.pane_footnote(area, "this row makes no cut here; z selects the next", canvas.theme.quiet);
    }
    for (index, boundary) in causes(screen.selected).iter().enumerate() {
        if index > 0 && canvas.sentence(Rect { height: 0, ..inner }, &boundary.sentence) > inner.height {
            let advice = format!("{}: Enter, then w", counted(causes(screen.selected).len() - index, "more reason"));
            if listed >= screen.rows.len() {
                canvas.pane_footnote(area, &advice, canvas.theme.quiet);
            }
            return;
        }
        inner = below(inner, canvas.sentence(inner, &boundary.sentence));
    }
    inner = below(inner, u16::from(reason_rows > 0));
    let others = (0..screen.rows.len())
        .filter(|&row| row != screen.selected)
        .filter_map(|row| Some((row, causes(row).first()?)));
    for (row, boundary) in others {
        let beside = Rect { x: inner.x + names, width: inner.width.saturating_sub(names), ..inner };
        if canvas.sentence(Rect { height: 0, ..beside }, &boundary.sentence) <= inner.height {
            draw_name(screen, &mut canvas.pen(inner), row, names);
            inner = below(inner, canvas.sentence(beside, &boundary.sentence));
        }
    }
}

fn agreement(outcome: &Outcome) -> &'static str {
    let ids: Vec<_> = outcome.costs.iter().map(|cost| cost.as_ref().ok().map(|cost| &cost.encoding.ids)).collect();
    if ids.contains(&None) {
        "Not every row can encode this text."
    } else if ids.iter().any(|row| *row != ids[0]) {
        "Every row cuts this text in the same places, but the ids differ. Press d to find out why."
    } else if outcome.text.is_empty() {
        "There is no text to compare."
    } else {
        "Every row gives the same ids for this text. Press d to look for a text on which two rows disagree."
    }
}
