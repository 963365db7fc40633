//! Lays out the Compare screen.

use super::{CompareScreen, View, alignment, costs, detail, gallery};
use crate::tui::{
    canvas::{Canvas, below, inside, width_of},
    session::Session,
    widgets::input::{self, Showing},
};
use mergewalk::model::Role;
use ratatui::layout::{Constraint, Layout, Rect};

/// A lower pane would spend on its border the rows that a sentence needs.
const LEAST_DETAIL_HEIGHT: u16 = 4;
/// The input takes a second row only if the detail still has this.
const ROOMY_DETAIL_HEIGHT: u16 = 5;

/// The width of the column of names.
pub fn name_width(screen: &CompareScreen, area: Rect) -> u16 {
    screen.rows.iter().map(|row| width_of(row.name())).max().unwrap_or(0).min(area.width / 4) + 1
}

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    match &screen.view {
        View::Text => draw_text(screen, canvas, area, session),
        View::Gallery(cursor) => gallery::draw(screen, cursor, canvas, area),
        View::Diff(report) => report.draw(canvas, area),
    }
    screen.prompt.iter().for_each(|prompt| prompt.draw(canvas, area));
    screen.picker.iter().for_each(|(picker, _)| picker.draw(canvas, area));
}

fn draw_text(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let rows = screen.rows.len() as u16;
    let (costs_height, least_alignment) = (rows + 3, rows + 2);
    let most =
        (area.height / 6 + 1).min(area.height.saturating_sub(costs_height + least_alignment + ROOMY_DETAIL_HEIGHT));
    let input_height =
        session.document(Role::Text).map_or(3, |document| input::height_for(&document.editor, area.width, most));
    let left = area.height.saturating_sub(input_height + costs_height + least_alignment);
    // The alignment grows by whole lines, while the text needs them and the detail has room for every row.
    let width = inside(area).width.saturating_sub(name_width(screen, area)).max(1);
    let wanted_lines = (2 * session.text().len() / usize::from(width)).min(left.into()) as u16;
    let more_lines = wanted_lines.min(left.saturating_sub((rows + 4).max(left / 3)) / (rows + 1));
    let detail_height = if left >= LEAST_DETAIL_HEIGHT { left - more_lines * (rows + 1) } else { 0 };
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
        &Showing { is_editing: screen.is_editing, highlight, omits_pair: true, ..Showing::default() },
    );
    alignment::draw(screen, canvas, aligned, session);
    if detail_height > 0 {
        detail::draw(screen, canvas, detail);
    } else {
        detail::draw_without_pane(screen, canvas, below(inside(aligned), rows));
    }
    costs::draw(screen, canvas, costs);
}
