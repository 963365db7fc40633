//! Draws the Why pane.

use super::Why;
use super::answer::Answer;
use super::answer::Item;
use super::answer::label_of;
use crate::tui::widgets::aligned::Aligned;
use crate::{
    failure::describe_error,
    tui::{
        canvas::{Canvas, Pen, below, more_notes, width_of},
        widgets::list::first_in_view,
    },
};
use mergewalk::vocab::Vocab;
use ratatui::layout::Rect;

pub const ZONE: &str = "why";

/// A long row of tokens is cut to this many lines.
const MAX_TOKEN_ROWS: u16 = 3;

pub fn draw(why: &Why, canvas: &mut Canvas<'_>, area: Rect, vocab: &Vocab) {
    let theme = canvas.theme;
    let mut inner = canvas.pane(area, "Why", why.topic.title(), true);
    canvas.target(area, ZONE, usize::MAX);
    let answer = match &why.answer {
        Some(Ok(answer)) if !answer.items.is_empty() => answer,
        Some(Ok(Answer { lead: Some(lead), .. })) => {
            canvas.sentence(inner, lead);
            return;
        }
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
        let height = Aligned::HEIGHTS[0] - u16::from(inner.height < 8);
        aligned.draw(canvas, Rect { height: height.min(inner.height), ..inner }, vocab, why.selected);
        inner = below(inner, height);
    }
    if let Some(lead) = &answer.lead {
        inner = below(inner, canvas.sentence(inner, lead));
    }

    let columns = columns_of(answer, inner.width);
    let indent = columns.iter().map(|&(_, width)| width + 2).reduce(|a, b| a + b).map_or(0, |cells| cells + 2);
    let body_of = |row: Rect| Rect { x: row.x + indent.min(row.width), width: row.width.saturating_sub(indent), ..row };
    let draw_cells = |pen: &mut Pen<'_, '_>, cell_at: &dyn Fn(usize) -> String, style| {
        for &(index, width) in &columns {
            match answer.headings[index] {
                "at" | "score" | "tokens" => pen.right_column(&cell_at(index), width, style).skip(2),
                _ => pen.column(&cell_at(index), width, style).skip(2),
            };
        }
    };
    if let Some(last) = answer.headings.last() {
        draw_cells(canvas.pen(inner).skip(2), &|index| answer.headings[index].to_owned(), theme.quiet);
        canvas.pen(body_of(inner)).text(last, theme.quiet);
        inner = below(inner, 1);
    }

    let selected = why.selected.min(answer.items.len() - 1);
    let mut first_showing = |last: usize| {
        let height_of = |item: &Item| draw_body(canvas, body_of(Rect { height: 0, ..inner }), item, vocab).max(1);
        first_in_view(&answer.items[..=last], inner.height, height_of)
    };
    // Without cells no selection is shown, so every key must scroll.
    let kept = answer.items.iter().enumerate().position(|(index, item)| item.key(index) >= why.top.get());
    let wanted =
        if columns.is_empty() { selected } else { kept.unwrap_or(selected).clamp(first_showing(selected), selected) };
    let first = wanted.min(first_showing(answer.items.len() - 1));
    let mut has_after = false;
    why.top.set(answer.items[first].key(first));

    for (index, item) in answer.items.iter().enumerate().skip(first) {
        if inner.height == 0 {
            has_after = true;
            break;
        }
        let height = draw_body(canvas, body_of(inner), item, vocab).max(1);
        canvas.target(Rect { height: height.min(inner.height), ..inner }, ZONE, index);
        if !columns.is_empty() {
            let style = match () {
                () if item.is_warning => theme.bad,
                () if index == selected => theme.next.bold(),
                () => theme.quiet,
            };
            let mut pen = canvas.pen(inner);
            draw_cells(
                pen.text(if index == selected { "▶ " } else { "  " }, style),
                &|at| item.cells[at].clone(),
                style,
            );
        }
        inner = below(inner, height);
    }
    let on_enter = match (answer.items[selected].step, &answer.text) {
        _ if answer.items[selected].reason.is_some() => Some("Enter says why not".to_owned()),
        (Some(step), _) => Some(format!("Enter goes to step {step}")),
        (None, text) => text.as_ref().map(|_| "Enter loads this text".to_owned()),
    };
    canvas.pane_notes(area, on_enter.as_deref().into_iter().chain(more_notes([first > 0, has_after])), theme.quiet);
}

/// The index and width of each cell that there is room for. A narrow pane names a boundary only by its two tokens.
fn columns_of(answer: &Answer, width: u16) -> Vec<(usize, u16)> {
    let headings = answer.headings.iter().enumerate().take(answer.headings.len().saturating_sub(1));
    let shown = headings.filter(|&(_, &heading)| {
        !["at", "cause"].contains(&heading) || width >= 100 || !answer.headings.contains(&"between")
    });
    let width_at = |index: usize| answer.items.iter().map(|item| width_of(&item.cells[index])).max().unwrap_or(0);
    shown.map(|(index, heading)| (index, width_at(index).max(width_of(heading)).min(width / 3))).collect()
}

/// Returns the rows that it needs.
fn draw_body(canvas: &mut Canvas<'_>, area: Rect, item: &Item, vocab: &Vocab) -> u16 {
    let used = draw_tokens(canvas, area, item, vocab);
    used + item.sentence.as_ref().map_or(0, |sentence| canvas.sentence(below(area, used), sentence))
}

fn draw_tokens(canvas: &mut Canvas<'_>, area: Rect, item: &Item, vocab: &Vocab) -> u16 {
    let theme = canvas.theme;
    let tokens = item
        .tokens
        .iter()
        .take(usize::from(area.width) * usize::from(MAX_TOKEN_ROWS))
        .filter_map(|&id| vocab.token(id));
    let labels: Vec<_> = tokens.map(label_of).collect();
    let style_of = |index| if item.is_framing { theme.neutral } else { theme.chip(index) };
    let stretches =
        labels.iter().enumerate().flat_map(|(index, label)| [(label.as_str(), style_of(index)), (" ", theme.text)]);
    canvas.flow(Rect { height: area.height.min(MAX_TOKEN_ROWS), ..area }, stretches).min(MAX_TOKEN_ROWS)
}
