//! Lays out the Walk screen.

use super::{Pane, WalkScreen, pipeline, queue, tokens, vocabulary};
use crate::tui::{
    canvas::Canvas,
    session::Session,
    widgets::input::{self, Showing},
};
use mergewalk::model::Role;
use ratatui::layout::{Constraint, Layout, Rect};

/// Narrower than this, only one of the two lower panes is shown.
const TWO_PANES_FROM: u16 = 70;
/// Lower than this, a lower pane would show nothing useful.
const LEAST_LOWER_HEIGHT: u16 = 5;

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let texts = 1 + u16::from(session.input().pair.is_some());
    let most = area.height / if screen.editing.is_some() { 3 } else { 5 } / texts + 1;
    let [text_height, pair_height] = [Role::Text, Role::Pair]
        .map(|role| session.document(role).map_or(0, |document| input::height_for(&document.editor, area.width, most)));
    let left = area.height.saturating_sub(text_height + pair_height);
    let tokens_height = tokens::height_for(
        screen,
        canvas,
        area.width,
        left.saturating_sub(if screen.shows_pipeline || screen.why.is_some() { 12 } else { 8 }),
        session,
    );
    let tokens_height = if left < tokens_height + LEAST_LOWER_HEIGHT { left } else { tokens_height };
    let heights = [text_height, pair_height, tokens_height, left - tokens_height];
    let [text, pair, tokens_area, lower] = Layout::vertical(heights.map(Constraint::Length)).areas(area);

    let followed = screen.followed_span().zip(screen.walk()).filter(|_| screen.editing.is_none());
    for (role, area) in [(Role::Text, text), (Role::Pair, pair)] {
        let word = screen
            .walk()
            .filter(|_| screen.walker.is_limited())
            .and_then(|walk| walk.pieces().next())
            .map(|piece| (piece.role, piece.source));
        let highlight = word.or(followed.as_ref().map(|(span, walk)| (walk.piece_of(span).role, span.source.clone())));
        let showing = Showing {
            is_editing: screen.editing == Some(role),
            is_focused: screen.focus == Pane::Input && screen.editing.is_none() && role == Role::Text,
            highlight: highlight
                .filter(|(owner, _)| *owner == role && screen.editing.is_none())
                .map(|(_, source)| source),
            unstable_from: screen.why.as_ref().and_then(|why| why.unstable_from()).filter(|_| role == Role::Text),
            omits_pair: false,
        };
        input::draw(canvas, area, session, role, &showing);
    }
    tokens::draw(screen, canvas, tokens_area, session);

    if let Some(why) = screen.why.as_ref().filter(|_| screen.editing.is_none()) {
        why.draw(canvas, lower, area, session);
    } else if screen.shows_pipeline {
        pipeline::draw(screen, canvas, lower, session);
    } else if lower.width >= TWO_PANES_FROM {
        let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(lower);
        queue::draw(screen, canvas, left, session);
        vocabulary::draw(screen, canvas, right, session);
    } else if screen.focus == Pane::Vocabulary || screen.selection.is_some() && screen.focus != Pane::Queue {
        vocabulary::draw(screen, canvas, lower, session);
    } else {
        queue::draw(screen, canvas, lower, session);
    }
    if let Some(prompt) = &screen.prompt {
        prompt.draw(canvas, area);
    }
}
