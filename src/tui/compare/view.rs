//! Lays out the Compare screen.

use super::steps;
use super::{CompareScreen, Pane, View, alignment, costliest, costs, detail, gallery, groups};
use crate::tui::{
    canvas::Canvas,
    session::Session,
    widgets::{
        input,
        input::{Counted, Showing},
    },
};
use mergewalk::model::Role;
use ratatui::layout::{Constraint, Layout, Rect};

/// A pane for one row's tokens and a sentence.
const LEAST_DETAIL_HEIGHT: u16 = 5;
/// From this width, or this height of their band, Difference and Costliest are both shown.
const SIDE_BY_SIDE_FROM: u16 = 110;
const STACKED_FROM: u16 = 13;
/// With this many rows to spare, the gallery is shown under the differences.
const LEAST_GALLERY_HEIGHT: u16 = 10;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    match (&screen.view, &screen.corpus) {
        (View::Corpus, Some(corpus)) => groups::draw(screen, corpus, canvas, area),
        (View::Text | View::Corpus, _) => draw_text(screen, canvas, area, session),
        (View::Steps, _) => steps::draw(screen, canvas, area, session),
        (View::Gallery, _) => gallery::draw(screen, canvas, area),
        (View::Diff, _) => match screen.diff.get() {
            Some(report) => report.draw(screen.diff_item.selected, canvas, area),
            None => {
                let inner = canvas.pane(
                    area,
                    "Diff",
                    &screen.diff_rows().map(|row| screen.names()[row]).join(" against "),
                    true,
                );
                canvas.paragraph(inner, "Looking for a text on which they disagree…", canvas.theme.quiet);
            }
        },
    }
}

fn draw_text(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let rows = screen.rows.len() as u16;
    let outcome = screen.outcome();
    let costs = outcome.iter().flat_map(|outcome| &outcome.costs);
    let entries =
        Vec::from_iter(costs.map(|cost| cost.as_ref().ok().map(|cost| (cost.figures, cost.renyi_efficiency))));
    let least_alignment = rows + 2;
    let roomy_detail = rows + 4;
    let costs_height = costs::height(
        screen,
        &entries,
        area,
        area.height.saturating_sub(3 + least_alignment + roomy_detail + rows + 3),
    );
    let mut left = area.height.saturating_sub(costs_height + least_alignment);

    // The alignment has the text too, so the input gives way first.
    let most = if screen.is_editing {
        area.height / 4 + 1
    } else {
        (area.height / 8 + 2).min(left.saturating_sub(roomy_detail))
    };
    let input_height = match session.document(Role::Text) {
        _ if (LEAST_DETAIL_HEIGHT..3 + LEAST_DETAIL_HEIGHT).contains(&left)
            && !screen.is_editing
            && !session.text().is_empty() =>
        {
            0
        }
        document => {
            let whole =
                document.map_or(3, |document| input::height_for(&document.editor, area.width, most.min(left) + 1));
            if screen.is_editing || whole <= most { whole.min(most.max(3)) } else { 3 }
        }
    };
    left = left.saturating_sub(input_height);
    let room_for = usize::from(left.saturating_sub(roomy_detail.max(area.height / 4)) / (rows + 1));
    let more_lines =
        alignment::lines(screen, area).map_or(0, |lines| lines.down_from(0).skip(1).take(room_for).count());
    let band_height = if left >= 3 { left - more_lines as u16 * (rows + 1) } else { 0 };
    let heights = [
        Constraint::Length(input_height),
        Constraint::Min(least_alignment),
        Constraint::Length(band_height),
        Constraint::Length(costs_height),
    ];
    let [text, aligned, band, costs] = Layout::vertical(heights).areas(area);

    let highlight = screen.highlight().filter(|_| !screen.is_editing);
    let showing = Showing { is_editing: screen.is_editing, highlight, omits_pair: true, ..Showing::default() };
    let cost = outcome
        .filter(|_| !screen.next_outcome.is_busy())
        .and_then(|outcome| outcome.costs[screen.selected].as_ref().ok());
    input::draw_counted(
        canvas,
        text,
        session,
        &showing,
        Counted { tokenizer: &screen.rows[screen.selected].tokenizer, cost },
    );
    alignment::draw(screen, canvas, aligned, session);
    let listed = outcome.map_or(0, |outcome| outcome.costliest.len() as u16);
    let spare = band.height.saturating_sub(2 * rows + 6 + listed + 3);
    let gallery_height = if spare >= LEAST_GALLERY_HEIGHT { spare.min(screen.gallery().len() as u16 + 3) } else { 0 };
    let [band, samples] = Layout::vertical([Constraint::Fill(1), Constraint::Length(gallery_height)]).areas(band);
    draw_band(screen, canvas, band);
    if gallery_height > 0 {
        gallery::draw(screen, canvas, samples);
    }
    costs::draw(screen, &entries, canvas, costs);
}

fn draw_band(screen: &CompareScreen, canvas: &mut Canvas<'_>, band: Rect) {
    let listed = screen.outcome().map_or(0, |outcome| outcome.costliest.len() as u16);
    let [first, second] = match screen.is_focused(Pane::Costliest) {
        _ if listed == 0 => return detail::draw(screen, canvas, band),
        _ if band.height >= STACKED_FROM + screen.rows.len() as u16 / 2 => {
            Layout::vertical([Constraint::Fill(1), Constraint::Length((listed + 3).min(band.height / 2))]).areas(band)
        }
        _ if band.width >= SIDE_BY_SIDE_FROM => Layout::horizontal([Constraint::Fill(1); 2]).areas(band),
        true => return costliest::draw(screen, canvas, band),
        false => return detail::draw(screen, canvas, band),
    };
    detail::draw(screen, canvas, first);
    costliest::draw(screen, canvas, second);
}
