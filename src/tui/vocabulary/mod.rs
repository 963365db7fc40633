//! The Vocab screen: every token, its merge tree, and what it goes on to build.

mod audit;
pub mod browser;
pub mod detail;
mod view;

use super::{
    canvas::Canvas,
    keys::{Key, Keymap, Section, bind},
    screen::{Pointer, Screen, Wake},
    session::{Request, Session},
    task::Task,
    widgets::list::{self, ListCursor},
};
use browser::{Browser, SEARCH_KEYS};
use mergewalk::{
    explain::{Audit, Finding, Gap, Lineage, Order},
    vocab::TokenId,
};
use ratatui::layout::Rect;
use std::time::Instant;

#[derive(Clone, Copy)]
enum Action {
    Search,
    Sort,
    Filter,
    SwitchPane,
    Open,
    Jump(isize),
    Copy,
    Clear,
}

impl Action {
    /// Whether it means anything while the list is of things that are not there.
    fn suits_gaps(self) -> bool {
        matches!(self, Action::Search | Action::Filter | Action::Jump(_) | Action::Clear)
    }
}

const KEYS: Keymap<Action> = Keymap {
    title: "Vocab",
    bindings: &[
        bind("/", Action::Search, "search the vocabulary").in_footer("find"),
        bind("s", Action::Sort, "sort by id, rank, length or text").in_footer("sort"),
        bind("a w", Action::Filter, "audit: list each kind of fault in turn").in_footer("audit"),
        bind("Enter", Action::Open, "walk the token, or go to what it builds").in_footer("open"),
        bind("Tab Shift-Tab", Action::SwitchPane, "between the tokens and what one builds").in_footer("pane"),
        bind("Home g", Action::Jump(isize::MIN), "select the first"),
        bind("End G", Action::Jump(isize::MAX), "select the last"),
        bind("y", Action::Copy, "copy the id"),
        bind("Esc", Action::Clear, "clear the search and the audit"),
    ],
};

#[derive(Default)]
pub struct VocabScreen {
    browser: Browser,
    study: Option<(Lineage, Audit)>,
    task: Task<(Lineage, Audit)>,
    /// The tokenizer revision that `study` is for.
    studied: u64,
    /// Whether the audit is shown, and which of its findings filters the list.
    finding: Option<usize>,
    /// What that finding lists in place of tokens, if it is about things that are not there.
    gaps: Vec<Gap>,
    gap_cursor: ListCursor,
    builds: ListCursor,
    builds_are_focused: bool,
    /// A token to select once the list has it.
    wanted: Option<TokenId>,
}

impl VocabScreen {
    fn built_from_selection(&self) -> &[TokenId] {
        self.study.as_ref().zip(self.browser.selected()).map_or(&[], |((lineage, _), id)| lineage.builds(id))
    }

    fn move_by(&mut self, rows: isize) {
        if !self.gaps.is_empty() {
            self.gap_cursor.move_by(rows, self.gaps.len());
        } else if self.builds_are_focused {
            let len = self.built_from_selection().len();
            self.builds.move_by(rows, len);
        } else {
            self.browser.move_by(rows);
            self.builds = ListCursor::default();
        }
    }

    fn show_finding(&mut self, finding: Option<usize>) {
        self.finding = finding;
        let found = self.study.as_ref().zip(finding).and_then(|((_, audit), index)| audit.findings.get(index));
        (self.gaps, self.gap_cursor) = (found.map(Finding::gaps).unwrap_or_default(), ListCursor::default());
        self.builds_are_focused = false;
        self.browser.set_filter(found.map(|found| found.ids.as_slice().into()));
    }

    /// Brings the list of tokens back for a search.
    fn leave_gaps(&mut self) {
        if !self.gaps.is_empty() {
            self.show_finding(None);
        }
    }

    fn go_to_built(&mut self) {
        if let Some(&id) = self.built_from_selection().get(self.builds.selected) {
            if !self.browser.select(id) {
                self.browser.clear();
                self.show_finding(None);
                self.wanted = Some(id);
            }
            (self.builds, self.builds_are_focused) = (ListCursor::default(), false);
        }
    }

    fn walk_selection(&self, session: &mut Session) {
        let text = self
            .browser
            .selected()
            .and_then(|id| session.tokenizer().vocab().token(id))
            .map(|token| token.text().into_owned());
        match text.map(String::from_utf8) {
            Some(Ok(text)) => {
                session.set_text(&text);
                session.requests.push(Request::Walk { select: None });
            }
            Some(Err(_)) => session.tell("This token is only part of a character, so no text is just this token."),
            None => {}
        }
    }

    fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            _ if !self.gaps.is_empty() && !action.suits_gaps() => {}
            Action::Search => {
                self.leave_gaps();
                (self.browser.is_typing, self.builds_are_focused) = (true, false);
            }
            Action::Sort => {
                let next = Order::ALL.iter().cycle().skip_while(|&&order| order != self.browser.order).nth(1);
                self.browser.set_order(next.copied().unwrap_or_default());
            }
            Action::Filter => {
                let count = self.study.as_ref().map_or(1, |(_, audit)| audit.findings.len().max(1));
                self.show_finding(Some(self.finding.map_or(0, |index| index + 1)).filter(|&index| index < count));
            }
            Action::SwitchPane => {
                self.builds_are_focused = !self.builds_are_focused && !self.built_from_selection().is_empty()
            }
            Action::Open if self.builds_are_focused => self.go_to_built(),
            Action::Open => self.walk_selection(session),
            Action::Jump(rows) => self.move_by(rows),
            Action::Copy => session.copy_ids(self.browser.selected().into_iter()),
            Action::Clear => {
                self.browser.clear();
                self.show_finding(None);
            }
        }
    }
}

impl Screen for VocabScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if self.browser.is_typing {
            self.browser.type_key(key);
        } else if let Some(rows) = list::KEYS.action(key) {
            self.move_by(rows);
        } else {
            return KEYS.action(key).map(|action| self.act(action, session)).is_some();
        }
        true
    }

    fn paste(&mut self, text: &str, _: &mut Session) -> bool {
        self.leave_gaps();
        self.browser.paste(text);
        true
    }

    fn point(&mut self, pointer: Pointer, _: &mut Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        self.builds_are_focused = target.zone == view::BUILDS_ZONE;
        match (pointer, target.zone) {
            (Pointer::Wheel(_, rows), _) => self.move_by(3 * rows),
            (Pointer::Click(_), browser::ZONE) => {
                (self.browser.cursor.selected, self.builds) = (target.index, ListCursor::default())
            }
            (Pointer::Click(_), view::BUILDS_ZONE) => {
                self.builds.selected = target.index;
                self.go_to_built();
            }
            (Pointer::Click(_), audit::ZONE) => self.show_finding(Some(target.index)),
            (Pointer::Click(_), audit::GAPS_ZONE) => self.gap_cursor.selected = target.index,
            (Pointer::Click(_), _) => {}
        }
    }

    fn tick(&mut self, _: Instant, session: &mut Session) -> Wake {
        if std::mem::replace(&mut self.studied, session.tokenizer_revision()) != self.studied {
            let model = session.tokenizer().model().clone();
            (self.study, self.builds_are_focused) = (None, false);
            self.show_finding(None);
            self.task.start(move || {
                let lineage = Lineage::of(&model);
                let audit = Audit::of(&model, &lineage);
                (lineage, audit)
            });
        }
        if let Some(study) = self.task.poll() {
            self.study = Some(study);
            self.finding.into_iter().for_each(|index| self.show_finding(Some(index)));
        }
        let is_searching = self.browser.tick(session);
        if let Some(id) = self.wanted.take_if(|_| !is_searching) {
            self.browser.select(id);
        }
        Wake::soon_if(is_searching || self.task.is_busy())
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session.tokenizer());
    }

    fn active_keys(&self) -> Vec<Section> {
        if self.browser.is_typing {
            return vec![SEARCH_KEYS.section()];
        }
        let mut own = KEYS.section();
        if !self.gaps.is_empty() {
            own.hints.retain(|hint| {
                Key::parse(hint.first_key()).and_then(|key| KEYS.action(key)).is_some_and(Action::suits_gaps)
            });
        }
        vec![own, list::KEYS.section()]
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), list::KEYS.section(), SEARCH_KEYS.section()]
    }

    fn is_typing(&self) -> bool {
        self.browser.is_typing
    }
}
