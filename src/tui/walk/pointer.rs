//! What the mouse does on the Walk screen.

use super::Pane;
use super::WalkScreen;
use super::Wanted;
use super::history;
use super::tokens;
use super::vocabulary;
use super::walker::Goal;
use super::what_if;
use super::why::Response;
use crate::tui::widgets::queue;
use crate::tui::{canvas::Pointer, editor::EditAction, session::Session, vocabulary::browser, widgets::input};
use mergewalk::model::Role;

impl WalkScreen {
    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        if self.reading.is_open {
            return self.reading.point(pointer, session);
        }
        let response = self.why.as_mut().map_or(Response::Ignored, |why| why.point(pointer));
        if self.handle_why(response, session) {
            return;
        }
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        let (pane, role) = match target.zone {
            input::TEXT_ZONE => (Pane::Input, Role::Text),
            input::PAIR_ZONE => (Pane::Input, Role::Pair),
            tokens::ZONE => (Pane::Tokens, Role::Text),
            history::ZONE => (Pane::History, Role::Text),
            what_if::ZONE => (Pane::WhatIf, Role::Text),
            queue::ZONE => (Pane::Queue, Role::Text),
            browser::ZONE | vocabulary::ZONE => (Pane::Vocabulary, Role::Text),
            _ => return,
        };
        let index = Some(target.index).filter(|&index| index != usize::MAX);
        match pointer {
            Pointer::Wheel(_, rows) if self.editing == Some(role) => {
                session.edit(role, |editor| editor.act(EditAction::Rows(rows)))
            }
            Pointer::Click(_) if pane == Pane::Input && self.editing == Some(role) => {
                input::move_cursor(session, role, target.index)
            }
            _ if self.editing.is_some() => self.finish_editing(session),
            Pointer::Wheel(_, rows) => {
                self.focus = pane;
                let goes_by_rows = matches!(pane, Pane::WhatIf | Pane::Queue | Pane::History) || self.shows_forest;
                self.move_in(pane, if goes_by_rows { rows } else { 3 * rows }, session);
            }
            Pointer::Click(_) => {
                self.focus = pane;
                self.browser.is_typing = false;
                match (pane, index) {
                    (Pane::Input, Some(at)) if !self.walker.is_limited() => self.wanted = Wanted::selection(role, at),
                    (Pane::Input, _) => self.start_editing(role, session),
                    (Pane::Tokens, at) => self.selection = at,
                    (Pane::History, Some(step)) => {
                        self.playback.pause();
                        self.head_for(Goal::Step(step));
                    }
                    (Pane::WhatIf, Some(index)) => self.what_if.cursor.selected = index,
                    (Pane::Queue, Some(index)) => self.queue.selected = index,
                    (Pane::Vocabulary, Some(index)) if self.browser.has_query() => self.browser.cursor.selected = index,
                    (Pane::Vocabulary, Some(index)) => self.related.selected = index,
                    (Pane::WhatIf | Pane::History | Pane::Queue | Pane::Vocabulary, None) => {}
                }
            }
        }
    }
}
