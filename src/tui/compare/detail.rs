//! The pane beneath the alignment, which looks at one difference or one step.

use super::{
    CompareScreen,
    alignment::{BLOCK_LEN, draw_name},
    rows::Outcome,
    view::name_width,
};
use crate::tui::canvas::{Canvas, Pen, below, width_of};
use mergewalk::{
    Stepper,
    explain::narrate,
    text::{counted, grouped, visible_within},
    vocab::{TokenId, Vocab},
};
use ratatui::layout::Rect;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    if screen.walks.is_empty() { draw_difference(screen, canvas, area) } else { draw_steps(screen, canvas, area) }
}

/// Only the sentences on the selected row, where there is no room for the pane.
pub fn draw_without_pane(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    match screen.walks.get(screen.selected) {
        Some(walk) => draw_step(screen, walk, canvas, area),
        None => _ = draw_causes(screen, canvas, area),
    }
}

fn draw_steps(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let (inner, names) = (canvas.pane(area, "Last step", "", false), name_width(screen, area));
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
    let (quiet, steps) = (canvas.theme.quiet, counted(walk.step_count(), "step"));
    match walk.last_step().filter(|_| walk.step_count() >= screen.step) {
        Some(step) => canvas.sentence(area, &narrate(walk, &step)),
        None if screen.step == 0 => canvas.paragraph(area, &format!("{steps} to go."), quiet),
        None => canvas.paragraph(area, &format!("Done after {steps}."), quiet),
    };
}

fn draw_difference(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some((outcome, range)) = screen.outcome().zip(screen.selected_difference()) else {
        let inner = canvas.pane(area, "Difference", "", false);
        draw_causes(screen, canvas, inner);
        return;
    };
    let (number, count) = (grouped(screen.difference + 1), grouped(outcome.differences.len()));
    let mut inner =
        canvas.pane(area, "Difference", &format!("{number} of {count}, at byte {}", grouped(range.start)), false);

    // The reason matters more than the ids, which are listed only if the first sentence fits below them.
    let flat = Rect { height: 0, ..inner };
    let reason_rows = screen.causes.first().map_or(1, |boundary| canvas.sentence(flat, &boundary.sentence));
    if usize::from(inner.height.saturating_sub(reason_rows)) >= screen.rows.len() {
        let window = range.start..range.end.min(range.start + BLOCK_LEN);
        for (index, row) in screen.rows.iter().enumerate() {
            let mut pen = canvas.pen(inner);
            draw_name(screen, &mut pen, index, name_width(screen, area));
            let ids = outcome.tokens(index, None, &window).into_iter().filter_map(|(id, _)| id);
            draw_tokens(&mut pen, row.tokenizer.vocab(), ids);
            inner = below(inner, 1);
        }
    }
    let left_out = draw_causes(screen, canvas, inner);
    if left_out > 0 {
        let advice = format!("{}: Enter, then w", counted(left_out, "more reason"));
        canvas.pane_footnote(area, &advice, canvas.theme.quiet);
    }
}

/// Writes tokens with their ids, and an ellipsis in place of those that do not fit.
pub fn draw_tokens(pen: &mut Pen<'_, '_>, vocab: &Vocab, ids: impl Iterator<Item = TokenId>) {
    let theme = pen.canvas.theme;
    for (index, token) in ids.filter_map(|id| vocab.token(id)).enumerate() {
        let (label, id) = (visible_within(token.label(), 24), format!(" {}  ", token.id()));
        if width_of(&label) + id.len() as u16 >= pen.room() {
            pen.text("…", theme.quiet);
            return;
        }
        pen.text(&label, theme.chip(index)).text(&id, theme.quiet);
    }
}

/// Says why the selected row cuts where it does, and returns how many sentences did not fit.
fn draw_causes(screen: &CompareScreen, canvas: &mut Canvas<'_>, mut area: Rect) -> usize {
    let advice = match screen.outcome() {
        Some(outcome) if outcome.differences.is_empty() => agreement(outcome),
        Some(_) if screen.causes.is_empty() && !screen.cause_task.is_busy() && !screen.is_editing => {
            "↑ and ↓ select a row, to see why it cuts where it does."
        }
        _ => "",
    };
    area = below(area, canvas.paragraph(area, advice, canvas.theme.quiet));
    for (index, boundary) in screen.causes.iter().enumerate() {
        if index > 0 && canvas.sentence(Rect { height: 0, ..area }, &boundary.sentence) > area.height {
            return screen.causes.len() - index;
        }
        area = below(area, canvas.sentence(area, &boundary.sentence));
    }
    0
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
        "Every row gives the same ids for this text. Press d to hunt for a text on which two rows disagree."
    }
}
