//! The Lengths pane: the totals, and how long the rows are against the context.

use super::table::Table;
use crate::tui::canvas::{Canvas, below, row_of, width_of};
use mergewalk::{
    data::{Shape, Summary},
    text::{counted, grouped},
};
use ratatui::layout::Rect;

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, table: &Table, selected: Option<Summary>) {
    let theme = canvas.theme;
    let totals = &table.totals;
    let [median, longest] = [50, 100].map(|percent| totals.lengths.percentile(percent));
    let inner = canvas.pane(area, "Lengths", &format!("median {}, max {}", grouped(median), grouped(longest)), false);
    let context = table.setup.context.filter(|_| totals.shape() != Some(Shape::Block));
    match (table.progress(), context) {
        (Some(percent), _) => canvas.pane_footnote(area, &format!("reading, {percent}%"), theme.next),
        (None, Some(_)) if totals.lost_tokens > 0 => {
            canvas.pane_notes(area, [&*format!("{} cut off", counted(totals.lost_tokens, "trained token"))], theme.bad);
        }
        (None, _) => canvas.pane_notes(area, totals.shape().map(|shape| shape.in_words()), theme.quiet),
    }
    let share = (100 * totals.trained_tokens + totals.tokens / 2).checked_div(totals.tokens).unwrap_or(0);
    let mut pen = canvas.pen(inner);
    pen.text(&counted(totals.tokens, "token"), theme.strong).text(", ", theme.quiet);
    let in_full = format!("{} trained ({share}%)", grouped(totals.trained_tokens));
    pen.text(&if width_of(&in_full) <= pen.room() { in_full } else { format!("{share}% trained") }, theme.good);
    let rules = table.setup.rules;
    let asked = [
        rules.trainer.map(|trainer| format!("trainer {}", trainer.name())),
        rules.loss.map(|loss| format!("loss {}", loss.name())),
    ];
    let remark = match Vec::from_iter(asked.into_iter().flatten()).join(", ") {
        asked if !asked.is_empty() => Some(asked),
        _ if totals.shape() == Some(Shape::Preference) => {
            Some(format!("chosen is longer in {}", counted(totals.chosen_longer, "pair")))
        }
        _ => (!totals.masks.is_empty()).then(|| format!("TRL would train {}", grouped(totals.trl_trained_tokens))),
    };
    if let Some(remark) = &remark {
        canvas.pen(row_of(inner, 1)).clipped(remark, inner.width, theme.quiet);
    }
    let inner = below(inner, remark.is_some().into());
    if inner.height < 3 || inner.width < 8 {
        return;
    }

    // The context is in view unless it would squeeze the rows into a corner.
    let end = context.filter(|&limit| limit <= 2 * longest).map_or(longest, |limit| longest.max(limit + 1)).max(1);
    let step = end.div_ceil(inner.width.into());
    // A column ends where the context does, so that none has rows on both sides of it.
    let offset = context.filter(|&limit| limit < end).map_or(0, |limit| (step - limit % step) % step);
    let column_of = |length: usize| ((length + offset).saturating_sub(1) / step).min(usize::from(inner.width) - 1);
    let mut counts = vec![0_usize; column_of(end) + 1];
    totals.lengths.iter().for_each(|(length, count)| counts[column_of(length)] += count);
    let bar_width = (inner.width / counts.len() as u16).max(1);
    let first_over = context.filter(|&limit| limit < end).map(|limit| column_of(limit + 1));
    let height = usize::from(inner.height) - 2;
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let selected = selected.filter(|row| row.shape.is_some()).map(|row| column_of(row.tokens as usize));
    for level in 0..height {
        let mut pen = canvas.pen(row_of(inner, height - level));
        for (column, &count) in counts.iter().enumerate() {
            let eighths = (count * height * 8).div_ceil(most).saturating_sub(level * 8).min(8);
            let is_over = first_over.is_some_and(|first| column >= first);
            let style = if selected == Some(column) {
                theme.strong
            } else if is_over {
                theme.bad
            } else {
                theme.accent
            };
            let is_edge = first_over == Some(column) && eighths == 0;
            pen.repeat("▏", is_edge.into(), theme.bad).repeat(EIGHTHS[eighths], bar_width - u16::from(is_edge), style);
        }
    }

    let axis = row_of(inner, height + 1);
    let last = grouped(end);
    let width = counts.len() as u16 * bar_width;
    canvas.pen(axis).text("0", theme.quiet);
    match (context, first_over) {
        (Some(limit), Some(column)) => {
            let label = format!("context {}", grouped(limit));
            let x = column as u16 * bar_width;
            let fits_after = x + 1 + width_of(&label) <= inner.width;
            let (text, start) = if fits_after {
                (format!("▏{label}"), x)
            } else {
                (format!("{label} ▏"), x.saturating_sub(width_of(&label) + 1))
            };
            if start + width_of(&text) + 1 + width_of(&last) <= width {
                canvas.pen(axis).skip(1).right_column(&last, width - 1, theme.quiet);
            }
            canvas.pen(axis).skip(start).text(&text, theme.bad);
        }
        (Some(limit), None) => {
            let note = format!("context {} →", grouped(limit));
            let mut pen = canvas.pen(axis);
            pen.text("0", theme.quiet).right_column(&last, width.saturating_sub(1), theme.quiet);
            if width_of(&note) < pen.room() {
                pen.flush_right(&note, theme.quiet);
            }
        }
        (None, _) => _ = canvas.pen(axis).skip(1).right_column(&last, width.saturating_sub(1), theme.quiet),
    }
}
