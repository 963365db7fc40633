//! The Difference pane: each row's tokens in one difference, and the reasons for their cuts.

use super::{CompareScreen, alignment::draw_name, name_width, outcome::Outcome};
use crate::tui::{
    canvas::{Canvas, below},
    widgets::chips::draw_tokens,
};
use mergewalk::explain::Boundary;
use mergewalk::text::{counted, grouped};
use ratatui::layout::Rect;
use std::ops::Range;

/// More would not fit on any line.
const MAX_LISTED_TOKENS: usize = 64;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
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

    let reasons = reasons_in_order(screen, outcome, range.clone());
    let beside =
        |area: Rect| Rect { x: area.x + names.min(area.width), width: area.width.saturating_sub(names), ..area };

    // The first reason is whole, and the rows that do not fit above it are the last ones.
    let flat = beside(Rect { height: 0, ..inner });
    let reason_rows = reasons.first().map_or(0, |(_, boundary)| canvas.sentence(flat, &boundary.sentence));
    let listed = usize::from(inner.height.saturating_sub(reason_rows)).max(1);
    for row in (0..screen.rows.len())
        .filter(|&row| row == screen.selected || row + usize::from(screen.selected >= listed) < listed)
    {
        let mut pen = canvas.pen(inner);
        draw_name(screen, &mut pen, row, names);
        let tokens = outcome.tokens_from(row, range.start).take_while(|(_, span)| span.start < range.end);
        draw_tokens(&mut pen, screen.rows[row].tokenizer.vocab(), tokens.map(|(id, _)| id).take(MAX_LISTED_TOKENS));
        inner = below(inner, 1);
    }
    let heights = Vec::from_iter(reasons.iter().map(|(_, boundary)| canvas.sentence(flat, &boundary.sentence)));
    inner = below(inner, u16::from(heights.iter().sum::<u16>() < inner.height));
    let mut left_out = reasons.len();
    for (index, ((row, boundary), height)) in reasons.iter().zip(heights).enumerate() {
        if index > 0 && height > inner.height {
            break;
        }
        draw_name(screen, &mut canvas.pen(inner), *row, names);
        canvas.sentence(beside(inner), &boundary.sentence);
        inner = below(inner, height);
        left_out -= 1;
    }
    let notes = [
        (listed < screen.rows.len()).then(|| format!("{listed} of {} rows", screen.rows.len())),
        (left_out > 0).then(|| counted(left_out, "more reason")),
        (left_out > 0 || listed < screen.rows.len()).then(|| "z selects a row, w lists its reasons".to_owned()),
    ];
    canvas.pane_notes(area, notes.iter().flatten().map(String::as_str), canvas.theme.quiet);
}

/// The reasons for the cuts in `range`, each with its row. Every row's first comes before any second, and
/// a row that the user has selected or that cuts unlike the others comes before those that agree.
fn reasons_in_order<'s>(
    screen: &'s CompareScreen,
    outcome: &Outcome,
    range: Range<usize>,
) -> Vec<(usize, &'s Boundary)> {
    let ends = |row| {
        outcome
            .tokens_from(row, range.start)
            .take_while(|(_, span)| span.start < range.end)
            .take(MAX_LISTED_TOKENS)
            .map(|(_, span)| span.end)
    };
    let alike = |row| (0..screen.rows.len()).filter(|&other| ends(other).eq(ends(row))).count();
    let by_row = screen.causes.get().into_iter().flatten().enumerate();
    let mut reasons = Vec::from_iter(by_row.flat_map(|(row, causes)| {
        causes.iter().take(MAX_LISTED_TOKENS).enumerate().map(move |(place, cause)| (place, row, cause))
    }));
    let alike = Vec::from_iter((0..screen.rows.len()).map(alike));
    reasons.sort_by_key(|&(place, row, _)| (place, row != screen.selected || row == 0, alike.get(row).copied()));
    reasons.into_iter().map(|(_, row, cause)| (row, cause)).collect()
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
