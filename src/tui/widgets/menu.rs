//! A box in which to pick one of many entries by typing any part of it.

use super::{line::LineInput, list::ListCursor};
use crate::tui::{
    canvas::{Canvas, Pointer, below, row_of, width_of},
    keys::{Keymap, Section, bind},
    modal::{Dialog, Response},
    session::{Event, Session},
};
use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use ratatui::layout::Rect;
use std::cmp::Reverse;

const ZONE: &str = "menu";

#[derive(Clone, Copy)]
enum Action {
    Choose,
    Move(isize),
    Cancel,
}

const KEYS: Keymap<Action> = Keymap {
    title: "Menus",
    bindings: &[
        bind("Enter", Action::Choose, "choose the selection").in_footer("choose"),
        bind("↓ Ctrl-n", Action::Move(1), "select the next").in_footer("next"),
        bind("↑ Ctrl-p", Action::Move(-1), "select the previous").in_footer("previous"),
        bind("PgDn", Action::Move(10), "ten down"),
        bind("PgUp", Action::Move(-10), "ten up"),
        bind("Esc", Action::Cancel, "cancel").always_in_footer("cancel"),
    ],
};

pub struct Entry<T> {
    pub group: &'static str,
    pub name: &'static str,
    /// What stands at the right, such as a key or a count.
    pub note: String,
    pub value: T,
}

pub struct Menu<T> {
    title: &'static str,
    entries: Vec<Entry<T>>,
    input: LineInput,
    /// Indices into `entries`, the best match first.
    matches: Vec<usize>,
    cursor: ListCursor,
}

impl<T: Copy> Menu<T> {
    /// Among equal matches, the earlier entry comes first.
    pub fn new(title: &'static str, entries: Vec<Entry<T>>) -> Self {
        let matches = (0..entries.len()).collect();
        Menu { title, entries, input: LineInput::default(), matches, cursor: ListCursor::default() }
    }

    fn search(&mut self) {
        let matcher = SkimMatcherV2::default().ignore_case();
        let typed = self.input.text().trim().to_lowercase();
        let score = |entry: &Entry<T>| {
            let text = format!("{} {}", entry.name, entry.group).to_lowercase();
            let words = || typed.split_whitespace();
            let fuzzy: Option<i64> = words().map(|word| matcher.fuzzy_match(&text, word)).sum();
            // Letters that are strewn about can outscore the word itself.
            let whole_words = words().filter(|word| text.contains(word)).count();
            Some((
                text.contains(&typed),
                whole_words,
                fuzzy.map(|score| if text.contains(&typed) { 0 } else { score })?,
            ))
        };
        let mut scored: Vec<_> =
            self.entries.iter().zip(0..).filter_map(|(entry, at)| Some((Reverse(score(entry)?), at))).collect();
        scored.sort_unstable();
        self.matches = scored.into_iter().map(|(_, at)| at).collect();
        self.cursor = ListCursor::default();
    }

    fn choose(&self) -> Response<T> {
        self.matches.get(self.cursor.selected).map_or(Response::Open, |&at| Response::Answered(self.entries[at].value))
    }
}

impl<T: Copy + 'static> Dialog for Menu<T> {
    type Answer = T;

    fn handle(&mut self, event: Event<'_>, _: &mut Session) -> Response<T> {
        match event {
            Event::Key(key) => match KEYS.action(key) {
                Some(Action::Choose) => return self.choose(),
                Some(Action::Cancel) => return Response::Closed,
                Some(Action::Move(rows)) => self.cursor.move_by(rows, self.matches.len()),
                None if self.input.key(key) => self.search(),
                None => {}
            },
            Event::Paste(text) => {
                self.input.paste(text);
                self.search();
            }
            Event::Pointer(Pointer::Click(target)) if target.zone == ZONE => {
                self.cursor.selected = target.index;
                return self.choose();
            }
            Event::Pointer(Pointer::Wheel(_, rows)) => self.cursor.move_by(rows, self.matches.len()),
            Event::Pointer(Pointer::Click(_)) | Event::Tick => {}
        }
        Response::Open
    }

    fn keys(&self) -> Section {
        KEYS.section()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let area = canvas.popup(within, 76, (within.height * 2 / 3).max(20));
        let inner = canvas.pane(area, self.title, "type to search", true);
        self.input.draw(canvas.pen(inner).text("› ", theme.accent), true);
        let list = below(inner, 2);
        if self.matches.is_empty() {
            canvas.pen(list).skip(2).text("Nothing matches.", theme.quiet);
        }
        let group_width = self.entries.iter().map(|entry| width_of(entry.group) + 2).max().unwrap_or(0);
        let window = self.cursor.window(self.matches.len(), list.height);
        for (row, index) in window.clone().enumerate() {
            let entry = &self.entries[self.matches[index]];
            let is_selected = index == self.cursor.selected;
            let mut pen = canvas.list_row(row_of(list, row), ZONE, index, is_selected);
            pen.text(if is_selected { "▶ " } else { "  " }, theme.accent).column(entry.group, group_width, theme.quiet);
            let room = pen.room().saturating_sub(width_of(&entry.note) + 2);
            pen.clipped(entry.name, room, if is_selected { theme.strong } else { theme.text });
            pen.flush_right(&format!("{} ", entry.note), theme.accent);
        }
        canvas.pane_more(area, [window.start > 0, window.end < self.matches.len()]);
    }
}
