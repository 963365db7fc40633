//! The Games pane: the games of the file.

use super::ChessScreen;
use crate::tui::canvas::{Canvas, row_of};
use mergewalk::text::grouped;
use ratatui::layout::Rect;

pub const ZONE: &str = "games";

/// From this width, a row also has the year and the result.
const ROOMY: u16 = 36;
const DETAILS: u16 = 9;

pub fn draw(screen: &ChessScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let entries = &screen.page.entries;
    let list = canvas.pane(area, "Games", &screen.page.name, screen.games_are_focused);
    let first = screen.page.first;
    let more = if screen.page.has_more { "+" } else { "" };
    let place = format!("{}/{}{more}", grouped(screen.game_place() + 1), grouped(first + entries.len()));
    canvas.pane_footnote(area, if screen.search.is_busy() { "searching…" } else { &place }, theme.quiet);
    canvas.target(area, ZONE, usize::MAX);

    let window = screen.games.window(entries.len(), list.height);
    let digits = (first + window.end).to_string().len().max(2) as u16;
    for (line, index) in window.enumerate() {
        let entry = &entries[index];
        let is_selected = index == screen.games.selected;
        let mut pen = canvas.list_row(row_of(list, line), ZONE, index, is_selected && screen.games_are_focused);
        pen.text(if is_selected { "▶" } else { " " }, theme.accent);
        pen.right_column(&(first + index + 1).to_string(), digits, theme.quiet).skip(1);
        if entry.fault().is_some() {
            pen.text("✗ ", theme.bad);
        }
        let details = if list.width >= ROOMY { DETAILS } else { 0 };
        pen.column(
            &entry.title(),
            pen.room().saturating_sub(details),
            if is_selected { theme.strong } else { theme.text },
        );
        let result = entry.game.result().replace("1/2", "½").replace('*', "");
        pen.flush_right(&format!("{} {result:3}", entry.year().unwrap_or("")), theme.quiet);
    }
}
