//! Draws the Why pane.

use super::{
    Why,
    answer::{Aligned, Item},
};
use crate::{
    settings::describe_error,
    tui::canvas::{Canvas, below, row_of, width_of},
};
use mergewalk::{text::visible_within, vocab::Vocab};
use ratatui::layout::Rect;

pub const ZONE: &str = "why";

const NAME_WIDTH: u16 = 11;
/// A long row of tokens is cut to this many lines.
const MAX_TOKEN_ROWS: u16 = 3;

pub fn draw(why: &Why, canvas: &mut Canvas<'_>, area: Rect, vocab: &Vocab) {
    let (theme, mut inner) = (canvas.theme, canvas.pane(area, "Why", why.topic.title(), true));
    canvas.target(area, ZONE, usize::MAX);
    let answer = match &why.answer {
        Some(Ok(answer)) if !answer.items.is_empty() => answer,
        other => {
            let (message, style) = match other {
                Some(Err(error)) => (describe_error(error), theme.bad),
                Some(Ok(_)) => ("There is no boundary: the text has fewer than two tokens.".to_owned(), theme.quiet),
                None => ("Working it out…".to_owned(), theme.quiet),
            };
            canvas.paragraph(inner, &message, style);
            return;
        }
    };
    if let Some(aligned) = &answer.aligned {
        draw_aligned(canvas, inner, aligned, vocab);
        inner = below(inner, if inner.height > 8 { 5 } else { 4 });
    }

    let heading_width = answer.items.iter().map(|item| width_of(&item.heading)).max().unwrap_or(0).min(inner.width / 3);
    let indent = if heading_width > 0 { heading_width + 4 } else { 0 };
    let body_of = |row: Rect| Rect { x: row.x + indent.min(row.width), width: row.width.saturating_sub(indent), ..row };
    let mut height_of = |item: &Item| draw_body(canvas, body_of(Rect { height: 0, ..inner }), item, vocab).max(1);
    let (selected, mut used) = (why.cursor.selected.min(answer.items.len() - 1), 0_u16);
    let too_high = answer.items[..=selected].iter().rposition(|item| {
        used = used.saturating_add(height_of(item));
        used > inner.height
    });
    let first = too_high.map_or(0, |index| index + 1).min(selected);

    for (index, item) in answer.items.iter().enumerate().skip(first) {
        if inner.height == 0 {
            return canvas.pane_footnote(area, "↓ more", theme.quiet);
        }
        let height = draw_body(canvas, body_of(inner), item, vocab).max(1);
        canvas.target(Rect { height: height.min(inner.height), ..inner }, ZONE, index);
        if heading_width > 0 {
            let style = if item.is_warning {
                theme.bad
            } else if index == selected {
                theme.next.bold()
            } else {
                theme.quiet
            };
            canvas.pen(inner).text(if index == selected { "▶ " } else { "  " }, style).clipped(
                &item.heading,
                heading_width,
                style,
            );
        }
        inner = below(inner, height);
    }
    match (answer.items[selected].step, &answer.text) {
        (Some(step), _) => canvas.pane_footnote(area, &format!("Enter goes to step {step}"), theme.quiet),
        (None, Some(_)) => canvas.pane_footnote(area, "Enter loads this text", theme.quiet),
        (None, None) => {}
    }
}

/// Returns the rows that it needs.
fn draw_body(canvas: &mut Canvas<'_>, area: Rect, item: &Item, vocab: &Vocab) -> u16 {
    if let Some(sentence) = &item.sentence {
        return canvas.sentence(area, sentence);
    }
    let theme = canvas.theme;
    let tokens = item
        .tokens
        .iter()
        .take(usize::from(area.width) * usize::from(MAX_TOKEN_ROWS))
        .filter_map(|&id| vocab.token(id));
    let labels: Vec<_> = tokens.map(|token| visible_within(token.label(), 32)).collect();
    let style_of = |index| if item.is_framing { theme.neutral } else { theme.chip(index) };
    let stretches =
        labels.iter().enumerate().flat_map(|(index, label)| [(label.as_str(), style_of(index)), (" ", theme.text)]);
    canvas.flow(Rect { height: area.height.min(MAX_TOKEN_ROWS), ..area }, stretches).min(MAX_TOKEN_ROWS)
}

/// Shows the two lists from shortly before their first difference.
fn draw_aligned(canvas: &mut Canvas<'_>, area: Rect, Aligned { rows, groups }: &Aligned, vocab: &Vocab) {
    let (theme, mut x) = (canvas.theme, NAME_WIDTH);
    let first = groups
        .iter()
        .position(|group| !group.is_same)
        .unwrap_or(groups.len())
        .saturating_sub(usize::from(area.width / 16));
    for (side, (name, _)) in rows.iter().enumerate() {
        canvas
            .pen(row_of(area, 2 * side))
            .column(name, NAME_WIDTH - 1, theme.quiet)
            .text(if first > 0 { "…" } else { "" }, theme.quiet);
    }
    for group in &groups[first..] {
        let lines = [0, 1].map(|side| group.lines(side, vocab, &rows[side].1));
        for (side, [labels, ids]) in lines.iter().enumerate() {
            let style = if group.is_same { theme.text } else { [theme.bad, theme.good][side].bold() };
            canvas.pen(row_of(area, 2 * side)).skip(x).text(labels, style);
            canvas.pen(row_of(area, 2 * side + 1)).skip(x).text(ids, if group.is_same { theme.quiet } else { style });
        }
        x = x.saturating_add(width_of(&lines[0][1]).max(width_of(&lines[1][1])));
        if x >= area.width {
            break;
        }
    }
}
