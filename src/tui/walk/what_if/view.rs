//! The What if pane: the changes, and the tokens that they give over the real ones.

use super::changes::Change;
use crate::tui::{
    canvas::{Canvas, row_of, width_of},
    session::Session,
    walk::{Pane, WalkScreen},
    widgets::aligned::Aligned,
};
use mergewalk::{
    Stepper,
    model::RealTokens,
    text::{counted, grouped, visible_within},
    vocab::Token,
};
use ratatui::layout::{Constraint, Layout, Rect};
use std::ops::Range;

pub const ZONE: &str = "what if";

/// With this many rows under the Input pane, there is room for ids.
const IDS_FROM: u16 = 26;
const LEAST_ROOM: u16 = 11;
/// No pane is wide enough for more tokens than these.
const MAX_TOKENS: usize = 128;
const TOKENS_BEFORE: usize = 8;

/// The rows that it takes out of `room`. It has none while nothing is changed.
pub fn height(screen: &WalkScreen, session: &Session, room: u16) -> u16 {
    let is_shown = !screen.changes(session).is_empty() && screen.editing.is_none() && room >= LEAST_ROOM;
    if is_shown { 2 + Aligned::HEIGHTS[usize::from(room < IDS_FROM)] } else { 0 }
}

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    if area.is_empty() {
        return;
    }
    let theme = canvas.theme;
    let is_focused = screen.focus == Pane::WhatIf;
    let ready = screen.walker.whole().zip(screen.walker.real.as_ref());
    let detail = ready.map_or_else(String::new, |(walk, real)| outcome(walk, real));
    let inner = canvas.pane(area, "What if", &detail, is_focused);
    canvas.target(area, ZONE, usize::MAX);

    let changes = screen.changes(session);
    let labels = Vec::from_iter(changes.iter().map(|&change| describe(change, screen.walker.whole(), session)));
    let list_width = labels.iter().map(|label| width_of(label)).max().unwrap_or(0).min(inner.width * 2 / 5);
    let [list, rule, tokens] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Length(3), Constraint::Fill(1)]).areas(inner);
    let mut cursor = screen.what_if.cursor.clone();
    cursor.move_by(if is_focused { 0 } else { isize::MAX }, changes.len());
    let window = cursor.window(changes.len(), list.height);
    for (row, index) in window.clone().enumerate() {
        let mut pen = canvas.list_row(row_of(list, row), ZONE, index, is_focused && index == cursor.selected);
        pen.clipped(&labels[index], list.width, theme.next);
    }
    for row in rule.rows() {
        canvas.pen(row).text(" │", theme.border);
    }

    let Some((walk, real)) = ready else { return };
    let index = screen.difference_in_view();
    let difference = index.map(|index| real.differences[index].clone());
    aligned_around(walk, real, index).draw(canvas, tokens, walk.model().vocab(), 0);
    let place = difference.map(|at| {
        let source = walk.source_of(at.clone());
        let meeting = if at.end < walk.text().len() {
            format!("meet again at byte {}", grouped(source.end))
        } else {
            "differ to the end".to_owned()
        };
        format!("they diverge at byte {} and {meeting}", grouped(source.start))
    });
    let number = index
        .filter(|_| real.differences.len() > 1)
        .map(|index| format!("{} of {}, n for the next", grouped(index + 1), grouped(real.differences.len())));
    let hidden = (window.len() < changes.len()).then(|| counted(changes.len(), "change"));
    let notes = Vec::from_iter([place, number, hidden].into_iter().flatten());
    canvas.pane_notes(area, notes.iter().map(String::as_str), theme.quiet);
}

fn outcome(walk: &Stepper, real: &RealTokens) -> String {
    match walk.final_ids().len() {
        _ if real.differences.is_empty() => "it still ends in the real tokens".to_owned(),
        count if count == real.count() => format!("{}, but not the real ones", counted(count, "token")),
        count => format!("{} instead of the real {}", counted(count, "token"), grouped(real.count())),
    }
}

fn describe(change: Change, walk: Option<&Stepper>, session: &Session) -> String {
    let model = session.tokenizer().model();
    let label_of = |id| visible_within(model.vocab().token(id).map_or(&[], Token::label), 16);
    match change {
        Change::Ban(id) => format!("ban {} (id {id})", label_of(id)),
        Change::Dropout => model.steering().dropout.map(|dropout| dropout.to_string()).unwrap_or_default(),
        Change::Take(take) => {
            let has_lapsed =
                walk.is_some_and(|walk| walk.step_in_short(take.step, 0).is_none_or(|step| !step.is_taken));
            format!("{} {} at step {}", if has_lapsed { "cannot make" } else { "make" }, label_of(take.id), take.step)
        }
    }
}

/// Both lists of tokens around one difference, so that it is the first between them.
fn aligned_around(walk: &Stepper, real: &RealTokens, difference: Option<usize>) -> Aligned {
    let differences = &real.differences;
    let focus = difference.map_or(0, |index| differences[index].start);
    let earliest = difference.and_then(|index| index.checked_sub(1)).map_or(0, |before| differences[before].end);
    let start =
        walk.final_spans_before(focus).take(TOKENS_BEFORE).last().map_or(focus, |span| span.at.start).max(earliest);
    let own = Vec::from_iter(walk.final_spans_from(start).take(MAX_TOKENS));
    // A real token that starts within these may reach further, which only shows beyond the pane's edge.
    let within: Range<usize> = start..if own.len() < MAX_TOKENS { usize::MAX } else { own[MAX_TOKENS - 1].at.end };
    let real = real.from(start).take_while(|(_, at)| within.contains(&at.start)).take(2 * MAX_TOKENS).map(|(id, _)| id);
    let rows = [("what if", own.iter().filter_map(|span| span.id).collect()), ("real", real.collect())];
    Aligned::new(walk.model().vocab(), rows)
}
