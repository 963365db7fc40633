//! The Cost pane: each row's figures, with a bar that is split by cause.

use super::{CompareScreen, view::name_width};
use crate::tui::canvas::{Canvas, below, row_of, width_of};
use mergewalk::{
    compare::Cost,
    text::{counted, grouped},
};
use ratatui::layout::Rect;

pub const ZONE: &str = "costs";

const CAUSES: [(&str, &str); 3] = [("█", "piece"), ("▓", "missing merge"), ("░", "split character")];
const FIGURES: [(&str, u16); 5] = [("B/tok", 6), ("tok/word", 9), ("unk", 5), ("fallback", 9), ("decodes", 8)];

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, names) = (canvas.theme, name_width(screen, area));
    let styles = [theme.accent, theme.next, theme.bad];
    let selected = screen.outcome().and_then(|outcome| outcome.costs[screen.selected].as_ref().ok());
    let mut title = canvas.pane_with_open_title(area, "Cost", false);
    if let Some(cost) = selected.filter(|cost| cost.tokens() > 0) {
        title.text("─ ", theme.border).text(&format!("{} =", grouped(cost.tokens())), theme.quiet);
        for (((symbol, name), style), count) in
            CAUSES.into_iter().zip(styles).zip(by_cause(cost)).filter(|&(_, count)| count > 0)
        {
            title
                .text(&format!(" {} ", if theme.is_mono() { symbol } else { "▆" }), style)
                .text(&format!("{} ", counted(count, name)), theme.quiet);
        }
    }
    if let Some(slider) = &screen.rows[screen.selected].slider {
        let track = format!("m {}●{} M", "━".repeat(slider.notch), "─".repeat(slider.notches - slider.notch));
        canvas.pane_footnote(area, &format!("bytes {track} all merges"), theme.next);
    }

    let inner = crate::tui::canvas::inside(area);
    let figures = if inner.width >= 70 { &FIGURES[..] } else { &[] };
    let Some(outcome) = screen.outcome() else { return };
    let most = outcome.costs.iter().flatten().map(Cost::tokens).max().unwrap_or(0).max(1);
    let count_width = width_of(&grouped(most)).max(6);
    let bar_width =
        inner.width.saturating_sub(2 + names + count_width + 1 + figures.iter().map(|(_, width)| width).sum::<u16>());
    let mut heading = canvas.pen(inner);
    heading.skip(2 + names).right_column("tokens", count_width, theme.quiet).skip(1 + bar_width);
    figures.iter().for_each(|(name, width)| _ = heading.right_column(name, *width, theme.quiet));

    for (index, (row, cost)) in screen.rows.iter().zip(&outcome.costs).enumerate() {
        let is_selected = index == screen.selected;
        let mut pen = canvas.list_row(row_of(below(inner, 1), index), ZONE, index, false);
        pen.text(if is_selected { "▶ " } else { "  " }, theme.accent)
            .column(row.name(), names - 1, if is_selected { theme.accent.bold() } else { theme.text })
            .skip(1);
        let Ok(cost) = cost else { continue };
        pen.right_column(&grouped(cost.tokens()), count_width, theme.strong).skip(1);
        let (start, mut sum) = (pen.x, 0);
        for (((symbol, _), style), count) in CAUSES.into_iter().zip(styles).zip(by_cause(cost)) {
            sum += count;
            let reach = start + (sum * usize::from(bar_width)).div_ceil(most) as u16;
            pen.repeat(if theme.is_mono() { symbol } else { "▆" }, reach.saturating_sub(pen.x), style);
        }
        pen.skip((start + bar_width).saturating_sub(pen.x));
        let ratio =
            |ratio: Option<f64>| (ratio.map_or_else(|| "-".to_owned(), |ratio| format!("{ratio:.2}")), theme.text);
        let losses = |count: usize| (count.to_string(), if count > 0 { theme.bad } else { theme.quiet });
        let round_trip = if cost.round_trips { ("yes".to_owned(), theme.good) } else { ("no".to_owned(), theme.bad) };
        let values = [
            ratio(cost.bytes_per_token()),
            ratio(cost.tokens_per_word()),
            losses(cost.unknown),
            losses(cost.fallback),
            round_trip,
        ];
        figures.iter().zip(values).for_each(|((_, width), (value, style))| _ = pen.right_column(&value, *width, style));
    }
}

fn by_cause(cost: &Cost) -> [usize; 3] {
    [cost.pieces, cost.missing_merges, cost.split_characters]
}
