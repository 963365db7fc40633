//! What the Walk screen's keys and clicks do.

use super::{
    Pane, Question, WalkScreen,
    keys::Action,
    queue, tokens,
    walker::Goal,
    why::{Response, Topic, Why},
};
use crate::tui::{
    editor::EditAction,
    keys::Key,
    screen::Pointer,
    session::Session,
    vocabulary::browser,
    widgets::{
        input,
        line::{Prompt, Reply},
    },
};
use mergewalk::{explain::Query, model::Role, vocab::TokenId};

const PANES: [Pane; 4] = [Pane::Input, Pane::Tokens, Pane::Queue, Pane::Vocabulary];

/// Moving by words looks at no more tokens than this, in case a piece is the whole text.
const MAX_TOKENS_PER_WORD: usize = 16;

impl WalkScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        if matches!(action, Action::Search | Action::Focus(_) | Action::Pipeline) {
            self.why = None;
        }
        match action {
            Action::Edit => self.start_editing(Role::Text, session),
            Action::EditPair => self.start_editing(Role::Pair, session),
            Action::Search => {
                (self.browser.is_typing, self.focus, self.shows_pipeline) = (true, Pane::Vocabulary, false)
            }
            Action::Why => (self.why, self.focus) = (Some(Why::about(Topic::Boundaries)), Pane::Tokens),
            Action::SelectToken(direction) => self.select_neighbour(direction),
            Action::Focus(direction) => {
                let place = PANES.iter().position(|&pane| pane == self.focus).unwrap_or(0) + PANES.len();
                (self.focus, self.shows_pipeline) =
                    (PANES[place.saturating_add_signed(direction) % PANES.len()], false);
            }
            Action::Activate => self.activate(session),
            Action::AskStep => {
                let hint =
                    self.walk().map_or_else(String::new, |walk| format!("A number from 0 to {}.", walk.step_count()));
                self.prompt = Some(Prompt::new(Question::Step, "Go to step", hint));
            }
            Action::AskToken => {
                self.prompt =
                    Some(Prompt::new(Question::Token, "Run until a token appears", "Its text, or # and its id."))
            }
            Action::LimitToWord => self.toggle_word(session),
            Action::Pipeline => (self.shows_pipeline, self.focus) = (!self.shows_pipeline, Pane::Tokens),
            Action::Copy => match self.walker.whole() {
                Some(walk) => session.copy_ids(walk.final_ids()),
                None => session.tell("The ids are not ready yet."),
            },
            Action::Leave => self.leave(),
        }
    }

    /// Offers a key to the Why pane, and says whether it was taken.
    pub(super) fn why_key(&mut self, key: Key, session: &mut Session) -> bool {
        match self.why.as_mut().map_or(Response::Ignored, |why| why.key(key, session)) {
            Response::Ignored => return false,
            Response::Handled => {}
            Response::Close => self.why = None,
            Response::Jump(step) => {
                self.walker.widen();
                self.go_to_step(step, session);
            }
        }
        true
    }

    fn start_editing(&mut self, role: Role, session: &mut Session) {
        if session.document(role).is_none() {
            session.set_pair(Some(String::new()));
        }
        let selected =
            self.selected_span().filter(|span| self.walk().is_some_and(|walk| walk.piece_of(span).role == role));
        if let Some(span) = selected {
            input::move_cursor(session, role, span.source.end);
        }
        self.playback.pause();
        self.editing = Some(role);
    }

    pub(super) fn finish_editing(&mut self, session: &mut Session) {
        if self.editing.take() == Some(Role::Pair) && session.input().pair == Some("") {
            session.set_pair(None);
        }
        self.walker.widen();
        (self.selection, self.focus) = (None, Pane::Tokens);
        self.go_to_step(0, session);
    }

    /// Undoes one thing, from the most fleeting to the most lasting.
    fn leave(&mut self) {
        if self.walker.goal.take().is_some() || self.playback.is_playing() {
            self.playback.pause();
        } else if self.browser.has_query() || self.focus != Pane::Tokens {
            self.browser.clear();
            self.focus = Pane::Tokens;
        } else if self.selection.take().is_none() && !std::mem::take(&mut self.shows_pipeline) {
            self.walker.widen();
        }
    }

    fn select_neighbour(&mut self, direction: isize) {
        let Some(walk) = self.walker.walk() else { return };
        let neighbour = match self.selected_span() {
            Some(span) if direction > 0 => walk.span_at(span.at.end).or(Some(span)),
            Some(span) => walk.spans_before(span.at.start).find(|span| !span.at.is_empty()).or(Some(span)),
            // A long text starts from where the action is, since that is what is in view.
            None if walk.text().len() > tokens::BLOCK_LEN => self.followed_span().or_else(|| walk.span_at(0)),
            None if direction > 0 => walk.span_at(0),
            None => walk.spans_before(usize::MAX).next(),
        };
        (self.selection, self.focus) = (neighbour.map(|span| span.at.start), Pane::Tokens);
    }

    pub(super) fn move_in(&mut self, pane: Pane, rows: isize) {
        match pane {
            Pane::Input | Pane::Tokens => {
                for _ in 0..rows.unsigned_abs() {
                    let piece = self.selected_span().map(|span| span.piece);
                    for _ in 0..MAX_TOKENS_PER_WORD {
                        self.select_neighbour(rows.signum());
                        if self.selected_span().map(|span| span.piece) != piece {
                            break;
                        }
                    }
                }
                self.focus = pane;
            }
            Pane::Queue => {
                let len = self.walk().map_or(0, |walk| walk.queue_len());
                self.queue.move_by(rows, len);
            }
            Pane::Vocabulary => self.browser.move_by(rows),
        }
    }

    fn activate(&mut self, session: &mut Session) {
        self.playback.pause();
        match self.focus {
            Pane::Input => self.start_editing(Role::Text, session),
            Pane::Tokens => {
                let last = self.walk().zip(self.selection).and_then(|(walk, at)| walk.final_spans_from(at).next());
                match last.filter(|last| Some(last) != self.selected_span().as_ref()) {
                    Some(span) => self.head_for(Goal::Span(span)),
                    None => self.head_for(Goal::Step(self.walker.destination().0.saturating_add(1))),
                }
            }
            Pane::Queue => match self.selected_pair() {
                Some(pair) => self.head_for(Goal::Resolve(pair)),
                None => self.head_for(Goal::Step(self.walker.destination().0.saturating_add(1))),
            },
            Pane::Vocabulary => self.browser.selected().into_iter().for_each(|id| self.run_until(id)),
        }
    }

    fn run_until(&mut self, id: TokenId) {
        self.playback.pause();
        self.head_for(Goal::Token { id, from: self.walk().map_or(0, |walk| walk.position()) });
    }

    fn toggle_word(&mut self, session: &mut Session) {
        let Some(walk) = self.walk() else { return };
        let Some(span) = self.followed_span().or_else(|| walk.span_at(0)) else { return };
        let role = walk.piece_of(&span).role;
        self.playback.pause();
        if self.walker.is_limited() {
            self.walker.widen();
            self.wanted_source = Some((role, span.source.start));
        } else if self.walker.limit_to_word(&span) {
            (self.selection, self.focus) = (None, Pane::Tokens);
        } else {
            session.tell("This word is too long to walk on its own.");
        }
    }

    pub(super) fn answer(&mut self, key: Key, session: &Session) {
        let Some(mut prompt) = self.prompt.take() else { return };
        let answer = match prompt.key(key) {
            Some(Reply::Accept) => prompt.input.text(),
            Some(Reply::Cancel) => return,
            None => return self.prompt = Some(prompt),
        };
        let done = match prompt.purpose {
            Question::Step => answer
                .trim()
                .replace(',', "")
                .parse()
                .map(|step| self.go_to_step(step, session))
                .map_err(|_| "That is not a step number."),
            Question::Token => {
                let token = Query::naming(answer).exact(session.tokenizer().vocab());
                token.map(|token| self.run_until(token.id())).ok_or("That is not a token of this vocabulary.")
            }
        };
        if let Err(complaint) = done {
            prompt.complaint = Some(complaint.to_owned());
            self.prompt = Some(prompt);
        }
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &mut Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        let (pane, role) = match target.zone {
            input::TEXT_ZONE => (Pane::Input, Role::Text),
            input::PAIR_ZONE => (Pane::Input, Role::Pair),
            tokens::ZONE => (Pane::Tokens, Role::Text),
            queue::ZONE => (Pane::Queue, Role::Text),
            browser::ZONE => (Pane::Vocabulary, Role::Text),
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
                self.move_in(pane, if pane == Pane::Queue { rows } else { 3 * rows });
            }
            Pointer::Click(_) => {
                (self.focus, self.browser.is_typing) = (pane, false);
                match (pane, index) {
                    (Pane::Input, Some(at)) if !self.walker.is_limited() => self.wanted_source = Some((role, at)),
                    (Pane::Input, _) => self.start_editing(role, session),
                    (Pane::Tokens, at) => self.selection = at,
                    (Pane::Queue, Some(index)) => self.queue.selected = index,
                    (Pane::Vocabulary, Some(index)) => self.browser.cursor.selected = index,
                    (Pane::Queue | Pane::Vocabulary, None) => {}
                }
            }
        }
    }
}
