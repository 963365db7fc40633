//! The Cost pane: each row's figures, a bar of what its tokens are spent on, and the verdict.

use super::{CompareScreen, Pane, name_width};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of, width_of},
    theme::Theme,
};
use mergewalk::{
    compare::{Figures, Parts, ranking, verdict},
    text::{grouped, percent, signed_percent},
};
use ratatui::{
    layout::{Margin, Rect},
    style::Style,
};

pub const ZONE: &str = "costs";

const MONO_SYMBOLS: [&str; 4] = ["█", "▓", "░", "▒"];
const CHANGE_WIDTH: u16 = 8;
const LEAST_BAR_WIDTH: u16 = 16;
/// In the order in which they are given room.
const COLUMNS: [(&str, u16); 6] =
    [("lost", 7), ("bytes/token", 13), ("tokens/word", 13), ("unknown", 9), ("fallback", 9), ("evenness", 10)];

/// A row's figures and its Rényi efficiency, unless it cannot encode the text.
pub type Entry = Option<(Figures, Option<f64>)>;

fn cells(theme: Theme, figures: &Figures, renyi: Option<f64>) -> [(String, Style); 6] {
    let number =
        |value: Option<f64>, places| (value.map_or_else(|| "-".to_owned(), |it| format!("{it:.places$}")), theme.text);
    let count = |count: usize| (grouped(count), if count > 0 { theme.text } else { theme.quiet });
    let lost = (percent(figures.lost_share()), if figures.is_lossy() { theme.bad.bold() } else { theme.quiet });
    [
        lost,
        number(figures.bytes_per_token(), 2),
        number(figures.tokens_per_word(), 2),
        count(figures.unknown),
        count(figures.fallback),
        number(renyi, 3),
    ]
}

/// The rows of the pane. A verdict that is too long for the bottom edge takes more, where `room` has them.
pub fn height(screen: &CompareScreen, entries: &[Entry], within: Rect, room: u16) -> u16 {
    let extra = verdict_on(screen, entries)
        .map_or(0, |verdict| width_of(&verdict).div_ceil(within.width.saturating_sub(6).max(1)));
    screen.rows.len() as u16 + 3 + if (2..=room).contains(&extra) { extra } else { 0 }
}

fn verdict_on(screen: &CompareScreen, entries: &[Entry]) -> Option<String> {
    let rows = screen.names().into_iter().zip(entries).map(|(name, entry)| (name, entry.map(|(figures, _)| figures)));
    verdict(&Vec::from_iter(rows))
}

pub fn draw(screen: &CompareScreen, entries: &[Entry], canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let names = name_width(screen, area);
    let inner = inside(area);
    let inks = [theme.accent, theme.next, theme.bad, theme.quiet];
    let symbols = if theme.is_mono() { MONO_SYMBOLS } else { ["▆"; 4] };
    let mut title = canvas.pane_with_open_title(area, "Cost", screen.is_focused(Pane::Cost));
    title.text("─ ", theme.border);
    for ((name, symbol), ink) in Parts::NAMES.into_iter().zip(symbols).zip(inks).filter(|_| area.width >= 76) {
        title.text(symbol, ink).text(&format!(" {name} "), theme.quiet);
    }
    draw_verdict(screen, entries, canvas, area);

    let most = entries.iter().flatten().map(|(figures, _)| figures.tokens).max().unwrap_or(0).max(1);
    let count_width = width_of(&grouped(most)).max(6);
    let mut bar_width = inner.width.saturating_sub(2 + names + count_width + CHANGE_WIDTH + 1);
    let fitting = COLUMNS.iter().enumerate().take_while(|&(index, &(_, width))| {
        let fits =
            bar_width >= width + if index == 0 { 0 } else { LEAST_BAR_WIDTH + 4 * index.saturating_sub(2) as u16 };
        bar_width -= if fits { width } else { 0 };
        fits
    });
    let columns = &COLUMNS[..fitting.count()];
    let mut heading = canvas.pen(inner);
    heading
        .skip(2 + names)
        .right_column("tokens", count_width, theme.quiet)
        .right_column("vs top", CHANGE_WIDTH, theme.quiet)
        .skip(1 + bar_width);
    columns.iter().for_each(|(name, width)| _ = heading.right_column(name, *width, theme.quiet));

    let best =
        ranking(entries.iter().map(|entry| entry.map(|(figures, _)| figures))).first().and_then(|&row| entries[row]);
    for (index, (name, entry)) in screen.names().into_iter().zip(entries).enumerate() {
        let is_selected = index == screen.selected;
        let mut pen = canvas.list_row(row_of(below(inner, 1), index), ZONE, index, false);
        pen.text(if is_selected { "▶ " } else { "  " }, theme.accent);
        pen.column(name, names - 1, if is_selected { theme.accent.bold() } else { theme.text }).skip(1);
        let Some((figures, renyi)) = entry else { continue };
        let style = match best.is_some_and(|(best, _)| best.tokens == figures.tokens) {
            _ if figures.is_lossy() => theme.quiet,
            true => theme.good.bold(),
            false => theme.strong,
        };
        let change = entries[0].filter(|_| index > 0).and_then(|(first, _)| figures.against(&first));
        pen.right_column(&grouped(figures.tokens), count_width, style);
        pen.right_column(&change.map(signed_percent).unwrap_or_default(), CHANGE_WIDTH, style.not_bold()).skip(1);
        let start = pen.x;
        let mut sum = 0;
        for ((symbol, ink), count) in symbols.into_iter().zip(inks).zip(figures.parts().counts()) {
            sum += count;
            let reach = start + ((sum * usize::from(bar_width) + most / 2) / most).max(sum.min(1)) as u16;
            pen.repeat(symbol, reach.saturating_sub(pen.x), ink);
        }
        pen.skip((start + bar_width).saturating_sub(pen.x));
        columns
            .iter()
            .zip(cells(theme, figures, *renyi))
            .for_each(|((_, width), (value, style))| _ = pen.right_column(&value, *width, style));
    }
}

fn draw_verdict(screen: &CompareScreen, entries: &[Entry], canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let spare = below(inside(area), screen.rows.len() as u16 + 1);
    let verdict = verdict_on(screen, entries).unwrap_or_default();
    canvas.paragraph(spare, &verdict, theme.strong);
    if let Some(slider) = &screen.rows[screen.selected].slider {
        let track = format!("{}●{}", "━".repeat(slider.notch), "─".repeat(slider.notches - slider.notch));
        canvas.pane_footnote(area, &format!("m: fewer merges {track} M: more"), theme.next);
    } else if spare.height == 0 && !verdict.is_empty() {
        let mut pen = canvas.pen(row_of(area.inner(Margin::new(2, 0)), usize::from(area.height).saturating_sub(1)));
        // The table shows what the later sentences say.
        let room = area.width.saturating_sub(6);
        let ends = verdict.match_indices(". ").map(|(at, _)| at + 1);
        let end = ends.chain([verdict.len()]).filter(|&end| width_of(&verdict[..end]) <= room).last();
        pen.text(" ", theme.text)
            .clipped(&verdict[..end.unwrap_or(verdict.len())], room, theme.strong)
            .text(" ", theme.text);
    }
}
