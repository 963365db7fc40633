//! Lays out the Compare screen.

use super::{CompareScreen, View, alignment, costs, reports};
use crate::tui::{
    canvas::{Canvas, width_of},
    session::Session,
    widgets::input::{self, Showing},
};
use mergewalk::model::Role;
use ratatui::layout::{Constraint, Layout, Rect};

/// The width of the column of names.
pub fn name_width(screen: &CompareScreen, area: Rect) -> u16 {
    screen.rows.iter().map(|row| width_of(row.name())).max().unwrap_or(0).min(area.width / 4) + 1
}

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    match &screen.view {
        View::Text => draw_text(screen, canvas, area, session),
        View::Gallery(cursor) => reports::draw_gallery(screen, cursor, canvas, area),
        View::Diff(pair, found) => reports::draw_diff(pair, found.as_ref(), canvas, area),
    }
    screen.prompt.iter().for_each(|prompt| prompt.draw(canvas, area));
    screen.picker.iter().for_each(|(picker, _)| picker.draw(canvas, area));
}

fn draw_text(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let rows = screen.rows.len() as u16;
    let input_height = session
        .document(Role::Text)
        .map_or(3, |document| input::height_for(&document.editor, area.width, area.height / 7));
    let (costs_height, least_alignment) = (rows + 3, rows + 2);
    let left = area.height.saturating_sub(input_height + costs_height + least_alignment);
    // The detail lists every row where there is room, and otherwise only says why.
    let detail_height =
        if left >= rows + 4 { (rows + 4).max(left / 2).min(rows + 7) } else { left.min(4) * u16::from(left >= 3) };
    let heights = [
        Constraint::Length(input_height),
        Constraint::Min(least_alignment),
        Constraint::Length(detail_height),
        Constraint::Length(costs_height),
    ];
    let [text, aligned, detail, costs] = Layout::vertical(heights).areas(area);

    let highlight = screen.selected_difference().filter(|_| !screen.is_editing && screen.walks.is_empty());
    input::draw(
        canvas,
        text,
        session,
        Role::Text,
        &Showing { is_editing: screen.is_editing, highlight, ..Showing::default() },
    );
    alignment::draw(screen, canvas, aligned, session);
    alignment::draw_detail(screen, canvas, detail);
    costs::draw(screen, canvas, costs);
}
