//! The Lattice of one word: Viterbi's search for its best path, a position at a time, and then the way back.

mod search;
mod view;

pub use search::LatticeView;

use super::{Pane, WalkScreen};
use crate::tui::{session::Session, widgets::playback::StepAction};
use mergewalk::model::Role;

impl WalkScreen {
    /// Comes here from another screen, to the Lattice of the first word.
    pub fn enter_lattice(&mut self, session: &Session) {
        self.enter(None, Some(0), false, session);
        self.open_lattice(session);
    }

    pub(super) fn open_lattice(&mut self, session: &Session) {
        self.follow(session);
        self.playback.pause();
        self.selection = self.selection.or_else(|| Some(self.marked_span()?.at.start));
        self.lattice.get_or_insert_default();
        self.shows_forest = false;
        self.focus = Pane::Tokens;
    }

    /// Stepping past the end of a word goes on to the next.
    pub(super) fn step_lattice(&mut self, action: StepAction) {
        let Some(lattice) = &mut self.lattice else { return };
        if action == StepAction::Forward && lattice.step >= lattice.step_count() {
            return self.select_lattice_word(1);
        }
        lattice.step = self.playback.act(action, lattice.step, lattice.step_count()).unwrap_or(lattice.step);
    }

    pub(super) fn select_lattice_word(&mut self, direction: isize) {
        let Some((walk, word)) = self.walk().zip(self.lattice.as_ref().and_then(LatticeView::word)) else { return };
        let is_text = |span: &_| walk.piece_of(span).role != Role::Template;
        let next = match direction {
            0.. => walk.final_spans_from(word.end).find(is_text),
            _ => walk.final_spans_before(word.start).find(is_text),
        };
        self.selection = next.map(|span| span.at.start).or(self.selection);
        self.playback.pause();
    }
}
