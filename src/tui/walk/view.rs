//! Lays out the Walk screen.

use super::Lower;
use super::Pane;
use super::WalkScreen;
use super::forest::Forest;
use super::history;
use super::pipeline;
use super::tokens;
use super::vocabulary;
use super::what_if;
use crate::tui::widgets::queue;
use crate::tui::widgets::walk_chips::BLOCK_LEN;
use crate::tui::{
    canvas::{Canvas, below},
    session::Session,
    widgets::input::{self, Showing},
};
use mergewalk::Stepper;
use mergewalk::model::ModelKind;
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
const WHAT_IF_AND_QUESTION_FROM: u16 = 24;

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    if screen.reading.is_open {
        return screen.reading.draw(canvas, area, session);
    }
    let rest = below(area, draw_inputs(screen, canvas, area, session));
    let has_question = screen.lower == Lower::Pipeline || screen.why.is_some();
    // The Why and Pipeline panes need the room more, and the titles still mark the walk as changed.
    let what_if_height = if has_question && rest.height < WHAT_IF_AND_QUESTION_FROM {
        0
    } else {
        what_if::height(screen, session, rest.height)
    };
    let without_what_if = Rect { height: rest.height - what_if_height, ..rest };
    let lattice = screen.lattice.as_ref().filter(|_| screen.editing.is_none());
    let used = match lattice {
        Some(lattice) => lattice.draw(screen, canvas, without_what_if),
        None => draw_upper(screen, canvas, without_what_if, session),
    };
    what_if::draw(screen, canvas, Rect { height: what_if_height, ..below(rest, used) }, session);
    let lower = below(rest, used + what_if_height);
    match lattice.zip(screen.walk()).filter(|_| screen.why.is_none()) {
        Some((lattice, walk)) => lattice.draw_lists(walk, canvas, lower),
        None => draw_lower(screen, canvas, lower, session),
    }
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
    let has_trees = |walk: &&Stepper| walk.step_count() > 0 && walk.model().kind() != ModelKind::Unigram;
    let is_short = screen.walk().filter(has_trees).is_some_and(|walk| walk.text().len() <= BLOCK_LEN);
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
        draw_queue(screen, canvas, right, session);
    } else if screen.lower == Lower::History {
        history::draw(screen, canvas, area);
    } else if area.width >= TWO_PANES_FROM {
        let [left, right] = if area.width >= HISTORY_AND_QUEUE_FROM { halves(2, 3) } else { halves(1, 1) };
        draw_queue(screen, canvas, left, session);
        vocabulary::draw(screen, canvas, right, session);
    } else if screen.focus == Pane::Vocabulary || screen.selection.is_some() && screen.focus != Pane::Queue {
        vocabulary::draw(screen, canvas, area, session);
    } else {
        draw_queue(screen, canvas, area, session);
    }
}

fn draw_queue(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let is_focused = screen.focus == Pane::Queue && screen.editing.is_none();
    canvas.target(area, queue::ZONE, usize::MAX);
    let message = match screen.walk() {
        _ if screen.editing.is_some() => "This fills when you finish editing.",
        Some(_) if screen.conceals_next => "The queue is hidden. Which pair merges next?",
        Some(walk) => {
            let focus = screen.followed_span().map_or(0, |span| span.at.start);
            return queue::Queue { walk, cursor: &screen.queue, is_focused, focus }.draw(canvas, area);
        }
        None => "",
    };
    let inner = canvas.pane(area, queue::title(session.tokenizer().model()), "", is_focused);
    canvas.paragraph(inner, message, canvas.theme.quiet);
}
