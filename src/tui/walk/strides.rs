//! Moving the selection by tokens, words and lines, and the walk by ranks and words.

use super::{
    Pane, WalkScreen, forest, vocabulary,
    walker::{Goal, MAX_WORD_LEN},
};
use crate::tui::session::Session;
use crate::tui::widgets::walk_chips::BLOCK_LEN;
use mergewalk::model::Span;

/// Moving by words looks at no more tokens than this, in case a piece is the whole text.
const MAX_TOKENS_PER_WORD: usize = 16;

impl WalkScreen {
    pub(super) fn step_by_round(&mut self, direction: isize) {
        let Some(round) = self.walk().map(|walk| walk.round_around(self.walker.destination().0)) else { return };
        self.playback.pause();
        self.head_for(Goal::Step(if direction > 0 { round.end } else { round.start }));
    }

    /// The word is the selected one, else that of the last step, else that of the next, if it has a way to go.
    pub(super) fn step_by_word(&mut self, direction: isize) {
        let (Some(walk), (position, _)) = (self.walk(), self.walker.destination()) else { return };
        let end_of = |span: Option<Span>| {
            let steps = walk.steps_within(walk.word_of(&span?, MAX_WORD_LEN));
            match direction {
                0.. => steps.max().filter(|&last| last > position),
                _ => steps.min().map(|first| first - 1).filter(|&before| before < position),
            }
        };
        let of_selection = end_of(self.selected_span());
        let of_steps = || [position, position + 1].into_iter().find_map(|number| end_of(self.span_of_step(number)));
        if let Some(step) = of_selection.or_else(of_steps) {
            self.selection = self.selection.filter(|_| of_selection.is_some());
            self.playback.pause();
            self.head_for(Goal::Step(step));
        }
    }

    pub(super) fn select_neighbour(&mut self, direction: isize) {
        let Some(walk) = self.walker.walk() else { return };
        let neighbour = match self.selected_span() {
            Some(span) if direction > 0 => walk.span_at(span.at.end).or(Some(span)),
            Some(span) => walk.spans_before(span.at.start).find(|span| !span.at.is_empty()).or(Some(span)),
            // A long text starts from where the action is, since that is what is in view.
            None if walk.text().len() > BLOCK_LEN => self.followed_span(),
            None if direction > 0 => walk.span_at(0),
            None => walk.spans_before(usize::MAX).next(),
        };
        self.selection = neighbour.map(|span| span.at.start);
        self.focus = Pane::Tokens;
    }

    fn select_next_word(&mut self, direction: isize) {
        let piece = self.selected_span().map(|span| span.piece);
        for _ in 0..MAX_TOKENS_PER_WORD {
            self.select_neighbour(direction);
            if self.selected_span().map(|span| span.piece) != piece {
                break;
            }
        }
    }

    /// Selects the start of the next page or line that the Forest would show. Returns false if there is none.
    fn select_next_line(&mut self, direction: isize, session: &Session) -> bool {
        let Some((walk, span)) = self.walk().zip(self.followed_span()) else { return false };
        let line = forest::line_around(walk, &span, session);
        let (page_start, page_end) = self.forest_page.get();
        let is_page_current = (page_start..page_end).contains(&span.at.start);
        let start = match direction {
            0.. if is_page_current && page_end < line.end => walk.span_at(page_end).map(|next| next.at.start),
            ..0 if is_page_current && page_start > line.start => {
                walk.spans_before(page_start).next().map(|last| last.at.start)
            }
            0.. => walk.span_at(line.end).map(|next| next.at.start),
            _ => walk.spans_before(line.start).next().map(|last| forest::line_around(walk, &last, session).start),
        };
        self.selection = start.or(self.selection);
        start.is_some()
    }

    pub(super) fn move_in(&mut self, pane: Pane, rows: isize, session: &Session) {
        match pane {
            _ if self.lattice.is_some() => self.select_lattice_word(rows.signum()),
            Pane::WhatIf => {
                let len = self.changes(session).len();
                self.what_if.cursor.move_by(rows, len);
            }
            Pane::Input | Pane::Tokens => {
                for _ in 0..rows.unsigned_abs() {
                    if !(self.shows_forest && self.select_next_line(rows.signum(), session)) {
                        self.select_next_word(rows.signum());
                    }
                }
                self.focus = pane;
            }
            Pane::History => {
                let (position, _) = self.walker.destination();
                self.playback.pause();
                self.head_for(Goal::Step(position.saturating_add_signed(rows).min(self.walker.furthest.max(position))));
            }
            Pane::Queue => {
                let len = self.walk().map_or(0, |walk| walk.grouped_queue_len());
                self.queue.move_by(rows, len);
            }
            Pane::Vocabulary if self.browser.has_query() => self.browser.move_by(rows),
            Pane::Vocabulary => {
                let len = vocabulary::related(self, session).len();
                self.related.move_by(rows, len);
            }
        }
    }
}
