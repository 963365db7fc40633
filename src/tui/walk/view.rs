//! Lays out the Walk screen.

use super::{Lower, Pane, WalkScreen, forest::Forest, history, pipeline, queue, tokens, vocabulary};
use crate::tui::{
    canvas::{Canvas, below},
    session::Session,
    widgets::input::{self, Showing},
};
use mergewalk::model::Role;
use ratatui::layout::{Constraint, Layout, Rect};

/// Narrower than this, only one of the two lower panes is shown.
const TWO_PANES_FROM: u16 = 70;
/// From this width on, the queue stands beside the history.
const HISTORY_AND_QUEUE_FROM: u16 = 116;
/// Lower than this, a lower pane would show nothing useful.
const LEAST_LOWER_HEIGHT: u16 = 5;
/// What the lower panes keep while the tokens need room.
const USUAL_LOWER_HEIGHT: u16 = 7;
/// What they keep when the Forest is shown automatically.
const AMPLE_LOWER_HEIGHT: u16 = 11;

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    if screen.reading.is_open {
        return screen.reading.draw(canvas, area, session);
    }
    let rest = below(area, draw_inputs(screen, canvas, area, session));
    let lower = below(rest, draw_upper(screen, canvas, rest, session));
    draw_lower(screen, canvas, lower, session);
}

/// Returns the rows that they took.
fn draw_inputs(screen: &WalkScreen, canvas: &mut Canvas<'_>, within: Rect, session: &Session) -> u16 {
    let texts = 1 + u16::from(session.input().pair.is_some());
    let most = within.height / if screen.editing.is_some() { 3 } else { 5 } / texts + 1;
    let walk = screen.walk().filter(|_| screen.editing.is_none());
    let word = walk.filter(|_| screen.walker.is_limited()).and_then(|walk| walk.pieces().next());
    let followed = walk.zip(screen.followed_span()).map(|(walk, span)| (walk.piece_of(&span).role, span.source));
    let highlight = word.map(|piece| (piece.role, piece.source)).or(followed);

    [Role::Text, Role::Pair].into_iter().fold(0, |used, role| {
        let Some(document) = session.document(role) else { return used };
        let showing = Showing {
            is_editing: screen.editing == Some(role),
            is_focused: screen.focus == Pane::Input && screen.editing.is_none() && role == Role::Text,
            highlight: highlight.clone().filter(|(owner, _)| *owner == role).map(|(_, source)| source),
            unstable_from: screen.why.as_ref().and_then(|why| why.unstable_from()).filter(|_| role == Role::Text),
            omits_pair: false,
        };
        let rest = below(within, used);
        let height = input::height_for(&document.editor, within.width, most).min(rest.height);
        input::draw(canvas, Rect { height, ..rest }, session, role, &showing);
        used + height
    })
}

/// Draws the Tokens pane, the Forest, or both, and returns the rows that they took.
fn draw_upper(screen: &WalkScreen, canvas: &mut Canvas<'_>, within: Rect, session: &Session) -> u16 {
    let has_question = screen.lower == Lower::Pipeline || screen.why.is_some();
    let kept = if has_question { AMPLE_LOWER_HEIGHT } else { USUAL_LOWER_HEIGHT };
    let without_sliver = |height: u16| if within.height < height + LEAST_LOWER_HEIGHT { within.height } else { height };
    let forest = || Forest::of(screen, session, within.width).filter(|_| screen.editing.is_none());

    if let Some(forest) = screen.shows_forest.then(forest).flatten() {
        let is_asked_for = has_question || screen.lower == Lower::History || screen.browser.has_query();
        let kept = if is_asked_for { USUAL_LOWER_HEIGHT } else { LEAST_LOWER_HEIGHT };
        let room = within.height.saturating_sub(kept.max(within.height / 4));
        // The lower panes give way, unless they were asked for.
        let needs_more = forest.height_within(room, true).is_none()
            || (forest.is_whole_within(within.height) && !forest.is_whole_within(room));
        let most = if needs_more && !is_asked_for { within.height } else { room };
        let height = without_sliver(forest.height_within(most, true).unwrap_or(most).max(LEAST_LOWER_HEIGHT + 2));
        forest.draw_as_main(canvas, Rect { height, ..within }, session);
        return height;
    }

    let most = within.height.saturating_sub(kept.max(within.height / 3));
    let height = without_sliver(tokens::height_for(screen, canvas, within.width, most, session));
    tokens::draw(screen, canvas, Rect { height, ..within }, session);
    let spare = within.height.saturating_sub(height + AMPLE_LOWER_HEIGHT);
    let is_short = screen.walk().is_some_and(|walk| walk.text().len() <= tokens::BLOCK_LEN && walk.step_count() > 0);
    // A part of the Forest would only repeat a row of the Tokens pane.
    let whole_forest =
        is_short.then(forest).flatten().filter(|forest| forest.is_whole_within(spare + tokens::SENTENCE_ROWS));
    let Some((extra, forest)) = whole_forest.and_then(|forest| forest.height_within(spare, false).zip(Some(forest)))
    else {
        return height;
    };
    forest.draw_beside_tokens(canvas, Rect { height: extra, ..below(within, height) }, session);
    height + extra
}

fn draw_lower(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let halves = |left: u16, right: u16| Layout::horizontal([left, right].map(Constraint::Fill)).areas::<2>(area);
    let is_editing = screen.editing.is_some();
    if let Some(why) = screen.why.as_ref().filter(|_| !is_editing) {
        why.draw(canvas, area, session);
    } else if screen.lower == Lower::Pipeline {
        pipeline::draw(screen, canvas, area, session);
    } else if screen.lower == Lower::History && area.width >= HISTORY_AND_QUEUE_FROM {
        let [left, right] = halves(5, 3);
        history::draw(screen, canvas, left);
        queue::draw(screen, canvas, right, session);
    } else if screen.lower == Lower::History {
        history::draw(screen, canvas, area);
    } else if area.width >= TWO_PANES_FROM {
        let [left, right] = if area.width >= HISTORY_AND_QUEUE_FROM { halves(2, 3) } else { halves(1, 1) };
        queue::draw(screen, canvas, left, session);
        vocabulary::draw(screen, canvas, right, session);
    } else if screen.focus == Pane::Vocabulary || screen.selection.is_some() && screen.focus != Pane::Queue {
        vocabulary::draw(screen, canvas, area, session);
    } else {
        queue::draw(screen, canvas, area, session);
    }
}
