//! Lays out the Data screen.

use super::{DataScreen, histogram, list, row};
use crate::tui::{
    canvas::{Canvas, below},
    widgets::account,
};
use ratatui::layout::{Constraint, Layout, Rect};

const INVITATION: [(&str, &str); 6] = [
    ("messages", "role and content, or ShareGPT's from and value"),
    ("prompt, completion", "as strings or as messages"),
    ("text", "or any other field"),
    ("input_ids", "with labels, where -100 is masked"),
    (".npy, .bin", "shards of ids"),
    ("in", "JSON Lines, JSON, CSV, Parquet, or a folder of them"),
];

pub fn draw(screen: &DataScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some(table) = &screen.table else { return invite(canvas, area) };
    let (account, in_doubt) = table.coverage();
    let area = account::draw_below(canvas, area, &account);
    let band = Rect { height: (area.height / 3).clamp(9, 18).min(area.height / 2), ..area };
    let list_width = if area.width >= 70 { (area.width * 9 / 20).clamp(42, 72) } else { area.width };
    let [rows, lengths] = Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(band);
    list::draw(screen, table, in_doubt, canvas, rows);
    histogram::draw(canvas, lengths, table, table.index.get(screen.selected));
    row::draw(screen, table, canvas, below(area, band.height));
}

fn invite(canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, inner) = (canvas.theme, canvas.pane(area, "Data", "", true));
    let lead = "See what a model will be trained on: each row's tokens, which of them are in the loss, and where the \
        context cuts.\n\nPress o to open a dataset, and t to pick the model. It reads:";
    let mut rest = below(inner, canvas.paragraph(inner, lead, theme.text) + 1);
    for (name, meaning) in INVITATION {
        canvas.pen(rest).skip(2).column(name, 20, theme.accent).clipped(meaning, rest.width, theme.quiet);
        rest = below(rest, 1);
    }
}
