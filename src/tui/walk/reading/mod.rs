//! The Reading view: the whole text in its own lines, tinted by its final tokens.

mod view;

use crate::tui::{
    canvas::Pointer,
    editor::rows,
    job::Tracker,
    keys::{Key, Keymap, bind},
    session::Session,
    widgets::line::{self, LineInput, Prompt, Reply, parse_number},
};
use memchr::memmem;
use mergewalk::{
    model::Role,
    pipeline::LiveEncoding,
    text::{counted, floor_char},
    vocab::TokenId,
};
use ratatui::layout::Size;
use std::{cell::Cell, ops::Range};

const TAB_WIDTH: usize = 4;
/// Counting more matches than this would hold up the typing.
const MAX_COUNTED: usize = 10_000;
const WHEEL_ROWS: isize = 3;

#[derive(Clone, Copy)]
pub enum Action {
    WalkWord,
    Search,
    Match(isize),
    Token(isize),
    Rows(isize),
    Pages(isize),
    To(usize),
    AskLine,
    Close,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Reading (after V)",
    bindings: &[
        bind("Enter", Action::WalkWord, "walk the word being read").in_footer("walk the word"),
        bind("/", Action::Search, "search the text").in_footer("find"),
        bind("n", Action::Match(1), "go to the next match in the text").in_footer("next match"),
        bind("N", Action::Match(-1), "go to the previous match in the text"),
        bind(":", Action::AskLine, "go to a line by number").in_wide_footer("line"),
        bind("] → l", Action::Token(1), "select the next token in the text").in_wide_footer("token"),
        bind("[ ← h", Action::Token(-1), "select the previous token in the text"),
        bind("↓ j", Action::Rows(1), "move down a row"),
        bind("↑ k", Action::Rows(-1), "move up a row"),
        bind("PgDn Space", Action::Pages(1), "move down a page"),
        bind("PgUp", Action::Pages(-1), "move up a page"),
        bind("Home g", Action::To(0), "read from the start of the text"),
        bind("End G", Action::To(usize::MAX), "read the end of the text"),
        bind("Esc", Action::Close, "clear the search, or stop reading").always_in_footer("close"),
    ],
};

pub enum Outcome {
    Handled,
    Close,
    /// Walk the word at this byte.
    WalkWord(usize),
}

#[derive(Default)]
pub struct Reading {
    pub is_open: bool,
    /// Whether it is to open again once the walk of a word is left.
    pub is_set_aside: bool,
    /// The selected byte of the text.
    at: usize,
    /// Which of the tokens at that byte is selected, where several make one character.
    part: usize,
    query: LineInput,
    /// Where the selection was when the typing of the query began.
    typing_from: Option<usize>,
    match_count: usize,

    /// The first byte in view and the room for text, which only drawing can tell.
    viewport: Cell<(usize, Size)>,
    input: Tracker<u64>,
}

fn tokens_of(session: &Session) -> Option<&LiveEncoding> {
    session.document(Role::Text).map(|document| &document.tokens)
}

impl Reading {
    pub fn open(&mut self, at: usize) {
        self.is_open = true;
        self.is_set_aside = false;
        self.at = at;
        self.part = 0;
    }

    pub fn close(&mut self) {
        self.is_set_aside &= !self.is_open;
        self.is_open = false;
        self.stop_typing();
    }

    pub fn set_aside(&mut self) {
        self.is_open = false;
        self.is_set_aside = true;
    }

    /// Opens it again if it was set aside, and says whether it was.
    pub fn take_up_again(&mut self) -> bool {
        self.is_open = std::mem::take(&mut self.is_set_aside);
        self.is_open
    }

    pub fn is_typing(&self) -> bool {
        self.typing_from.is_some()
    }

    pub fn stop_typing(&mut self) {
        self.typing_from = None;
    }

    pub fn query(&self) -> &str {
        self.query.text()
    }

    /// Catches up with a text that has changed.
    pub fn follow(&mut self, session: &Session) {
        if self.input.has_changed(session.input_revision()) {
            self.is_set_aside = false;
            self.count_matches(session);
        }
        self.at = floor_char(session.text(), self.at.min(session.text().len().saturating_sub(1)));
    }

    fn selected_index(&self, tokens: &LiveEncoding) -> usize {
        (tokens.index_from(self.at) + self.part).min(tokens.len().saturating_sub(1))
    }

    pub fn selected_token(&self, session: &Session) -> Option<(TokenId, Range<usize>)> {
        let tokens = tokens_of(session)?;
        tokens.tokens_from(self.selected_index(tokens)).next()
    }

    fn select(&mut self, at: usize, session: &Session) {
        self.at = at;
        self.part = 0;
        self.follow(session);
    }

    pub fn type_key(&mut self, key: Key, session: &Session) {
        let Some(from) = self.typing_from else { return };
        match line::PROMPT_KEYS.action(key) {
            Some(Reply::Accept) => self.stop_typing(),
            Some(Reply::Cancel) => {
                self.stop_typing();
                self.query = LineInput::default();
                self.at = from;
            }
            None if self.query.key(key) => self.search_from(from, session),
            None => {}
        }
    }

    pub fn act(&mut self, action: Action, session: &mut Session) -> Outcome {
        match action {
            Action::WalkWord => {
                return self.selected_token(session).map_or(Outcome::Handled, |(_, at)| Outcome::WalkWord(at.start));
            }
            Action::Search => (self.query, self.typing_from) = (LineInput::default(), Some(self.at)),
            Action::Match(_) if self.query().is_empty() => {
                session.tell("Nothing is being searched for; / searches the text.")
            }
            Action::Match(direction) => self.go_to_match(self.at + usize::from(direction > 0), direction, session),
            Action::Token(by) => self.move_by_token(by, session),
            Action::Rows(by) => self.move_by_rows(by, false, session),
            Action::Pages(by) => self.move_by_rows(by * self.viewport.get().1.height.max(1) as isize, true, session),
            Action::To(at) => self.select(at, session),
            Action::AskLine => {
                let hint = format!("The text has {}.", counted(session.text().lines().count(), "line"));
                session.ask(Prompt::new("Go to line", hint), |screen: &mut super::WalkScreen, answer, session| {
                    screen.reading.go_to_line(parse_number(&answer, "a line number")?, session);
                    Ok(())
                });
            }
            Action::Close if self.query().is_empty() => return Outcome::Close,
            Action::Close => self.query = LineInput::default(),
        }
        Outcome::Handled
    }

    fn move_by_token(&mut self, by: isize, session: &Session) {
        let Some(tokens) = tokens_of(session) else { return };
        let index = self.selected_index(tokens).saturating_add_signed(by);
        if let Some((_, source)) = tokens.tokens_from(index).next() {
            self.select(source.start, session);
            self.part = index.saturating_sub(tokens.index_from(self.at));
        }
    }

    /// The rows around `at`, as they were last wrapped, and the index of its own.
    fn rows_around(&self, text: &str, at: usize, reach: usize) -> (Vec<Range<usize>>, usize) {
        rows::around_with_tabs(text, at, (self.viewport.get().1.width, TAB_WIDTH), reach)
    }

    /// Moves the selection, and with `scrolls` the view by as much.
    fn move_by_rows(&mut self, by: isize, scrolls: bool, session: &Session) {
        let text = session.text();
        let (top, size) = self.viewport.get();
        let moved = |at: usize| {
            let (rows, index) = self.rows_around(text, at, by.unsigned_abs());
            let row = &rows[index.saturating_add_signed(by).min(rows.len() - 1)];
            rows::offset_at(text, row, rows::column_of(text, &rows[index], at))
        };
        if scrolls {
            self.viewport.set((moved(top), size));
        }
        self.select(moved(self.at), session);
    }

    fn count_matches(&mut self, session: &Session) {
        let matches = memmem::find_iter(session.text().as_bytes(), self.query().as_bytes());
        self.match_count = if self.query().is_empty() { 0 } else { matches.take(MAX_COUNTED).count() };
    }

    pub fn search_for(&mut self, query: &str, session: &Session) {
        self.query = LineInput::new(query);
        self.search_from(self.at, session);
    }

    fn search_from(&mut self, from: usize, session: &Session) {
        self.at = from;
        self.count_matches(session);
        self.go_to_match(from, 1, session);
    }

    /// Past either end of the text, it goes on from the other.
    fn go_to_match(&mut self, from: usize, direction: isize, session: &Session) {
        let text = session.text().as_bytes();
        let query = self.query().as_bytes();
        let from = from.min(text.len());
        let found = match direction {
            _ if self.match_count == 0 => None,
            0.. => memmem::find(&text[from..], query).map(|at| from + at).or_else(|| memmem::find(text, query)),
            _ => memmem::rfind(&text[..text.len().min(from + query.len() - 1)], query)
                .or_else(|| memmem::rfind(text, query)),
        };
        if let Some(at) = found {
            self.select(at, session);
        }
    }

    fn go_to_line(&mut self, line: usize, session: &Session) {
        let starts = memchr::memchr_iter(b'\n', session.text().as_bytes()).map(|newline| newline + 1);
        self.select(starts.take(line.saturating_sub(1)).last().unwrap_or(0), session);
    }

    pub fn paste(&mut self, text: &str, session: &Session) {
        self.query.paste(text);
        self.search_from(self.typing_from.unwrap_or(self.at), session);
    }

    pub fn point(&mut self, pointer: Pointer, session: &Session) {
        match pointer {
            Pointer::Wheel(_, rows) => self.move_by_rows(WHEEL_ROWS * rows, true, session),
            Pointer::Click(target) if target.zone == view::ZONE && target.index != usize::MAX => {
                self.typing_from = None;
                self.select(target.index, session);
            }
            Pointer::Click(_) => {}
        }
    }
}
