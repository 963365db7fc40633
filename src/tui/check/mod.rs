//! The Check screen: what is wrong with the model, what is not, and what could not be looked at.

mod detail;
mod repair;
mod view;

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    job::{Derived, Job, Tracker},
    keys::{Command, Keymap, Section, bind},
    saved_tokenizer::Opener,
    screen::{Legend, Persistent, Screen, Wake},
    session::{Link, Request, Session},
    view_flags::ViewFlags,
    widgets::list::{self, ListCursor},
};
use crate::sandbox::Sandbox;
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    check::{Finding, FindingKind, Report, check, kinds},
    pipeline::TokenRole,
};
use ratatui::layout::Rect;
use serde::{Deserialize, Serialize};
use std::{cell::Cell, time::Instant};

#[derive(Clone, Copy)]
enum Action {
    Walk { asks_why: bool },
    Finding(isize),
    Jump(isize),
    SwitchPane,
    Apply,
    Copy,
    Back,
}

const KEYS: Keymap<Action> = Keymap {
    title: "Check",
    bindings: &[
        bind("Enter", Action::Walk { asks_why: false }, "walk the finding's example").in_footer("walk the example"),
        bind("Ctrl-s", Action::Apply, "apply the finding's fix, after asking").in_footer("apply the fix"),
        bind("w", Action::Walk { asks_why: true }, "ask why the example is cut as it is").in_footer("why"),
        bind("n", Action::Finding(1), "go to the next finding").in_footer("next finding"),
        bind("N", Action::Finding(-1), "go to the previous finding"),
        bind("Home g", Action::Jump(isize::MIN), "select the first"),
        bind("End G", Action::Jump(isize::MAX), "select the last"),
        bind("Tab Shift-Tab", Action::SwitchPane, "switch between the checks and what one found")
            .in_wide_footer("next pane"),
        bind("y", Action::Copy, "copy the finding as JSON"),
        bind("Esc", Action::Back, "go back"),
    ],
};

const LEGEND: Legend = &[
    ("✗", "an error: ordinary use of the model goes wrong"),
    ("!", "a warning: some uses go wrong"),
    ("✓", "a check that passed, named by what holds"),
    ("?", "a check that could not be made; the right pane says why"),
    ("- +", "a line that the fix takes out of a file, and one that it puts in"),
    ("Model", "the special tokens, stops, context and files that were read"),
    ("Ignored", "what the model's files have, and was not read"),
];

/// A line of the list.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Found(&'a Finding),
    Unchecked(FindingKind),
    Passed(FindingKind),
}

#[derive(Default)]
pub struct CheckScreen {
    /// It depends on the revision of the tokenizer and its account.
    outcome: Derived<u64, (Report, [TokenRole; 4])>,
    /// The tokenizer that the selection was made for.
    tokenizer: Tracker<u64>,
    cursor: ListCursor,
    /// The fix for the selected kind of finding.
    proposal: Derived<(u64, FindingKind), repair::Proposal>,
    /// Gives the model as it was written, and what to say about that.
    applying: Job<Result<(Tokenizer, String)>>,
    detail_is_focused: bool,
    /// The first of the detail's parts that is drawn.
    first_part: usize,
    /// Whether the last frame left some of the detail out at the bottom.
    has_more: Cell<bool>,
}

impl CheckScreen {
    fn report(&self) -> Option<&Report> {
        self.outcome.get().map(|(report, _)| report)
    }

    /// The findings, then the kinds that passed, and then those that could not be checked in full.
    fn entries(&self) -> Vec<Entry<'_>> {
        let Some(report) = self.report() else { return Vec::new() };
        let is_open = |kind: &FindingKind| {
            report.passed().all(|passed| passed != *kind) && report.findings.iter().all(|finding| finding.kind != *kind)
        };
        let found = report.findings.iter().map(Entry::Found);
        let passed = report.passed().map(Entry::Passed);
        found.chain(passed).chain(kinds().filter(is_open).map(Entry::Unchecked)).collect()
    }

    fn finding(&self) -> Option<&Finding> {
        self.report()?.findings.get(self.cursor.selected)
    }

    fn select(&mut self, index: usize) {
        self.cursor.selected = index.min(self.entries().len().saturating_sub(1));
        self.first_part = 0;
    }

    fn scroll(&mut self, rows: isize) {
        if rows < 0 || self.has_more.get() {
            self.first_part = self.first_part.saturating_add_signed(rows.signum());
        }
    }

    fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Walk { asks_why } => match self.finding().and_then(|finding| finding.example.as_ref()) {
                Some(example) if !example.text.is_empty() => {
                    let input = example.options().input(&example.text);
                    session.follow(Link::to_walk(Some(example.at), asks_why).with_input(input));
                }
                _ => session.tell("There is no text to walk here."),
            },
            Action::Finding(by) => match self.report().map_or(0, |report| report.findings.len()) {
                0 => session.tell("There are no findings."),
                count if self.cursor.selected >= count => self.select(if by > 0 { 0 } else { count - 1 }),
                count => self.select((self.cursor.selected + count).saturating_add_signed(by) % count),
            },
            Action::Jump(rows) => self.select(self.cursor.selected.saturating_add_signed(rows)),
            Action::SwitchPane => self.detail_is_focused = !self.detail_is_focused,
            Action::Apply => self.ask_to_apply(session),
            Action::Copy => match self.finding().and_then(|finding| serde_json::to_string(finding).ok()) {
                Some(json) => session.copy("the finding", json),
                None => session.tell("There is no finding to copy here."),
            },
            Action::Back if self.detail_is_focused => self.detail_is_focused = false,
            Action::Back => session.request(Request::Back),
        }
    }
}

impl Screen for CheckScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        match (command.action(), command.action()) {
            (Some(list::Move(rows)), _) if self.detail_is_focused => self.scroll(rows),
            (Some(list::Move(rows)), _) => self.act(Action::Jump(rows), session),
            (_, Some(action)) => self.act(action, session),
            (None, None) => {}
        }
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        match pointer {
            Pointer::Click(target) if target.zone == view::ZONE => self.select(target.index),
            Pointer::Click(target) if target.zone == detail::TOKENS_ZONE => {
                self.act(Action::Walk { asks_why: false }, session)
            }
            Pointer::Wheel(target, rows) if target.zone == view::ZONE => self.act(Action::Jump(rows), session),
            Pointer::Wheel(_, rows) => self.scroll(rows),
            Pointer::Click(_) => {}
        }
    }

    fn tick(&mut self, _: Instant, session: &mut Session) -> Wake {
        if self.tokenizer.has_changed(session.tokenizer_revision()) {
            self.cursor = ListCursor::default();
        }
        self.outcome.refresh(session.account_revision(), |job| {
            let tokenizer = session.tokenizer().clone();
            job.spawn(move || (check(&tokenizer, &Sandbox), tokenizer.roles()));
        });
        if self.outcome.poll() {
            self.select(self.cursor.selected);
        }
        self.tick_repair(session);
        let is_behind = !self.outcome.is_for(&session.account_revision());
        Wake::soon_if(is_behind || self.outcome.is_busy() || self.proposal.is_busy() || self.applying.is_busy())
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session.tokenizer());
    }

    fn active_keys(&self) -> Vec<Section> {
        let has_fix = self.proposal().is_some_and(|proposal| !proposal.diffs.is_empty());
        let own = KEYS.section().with_footer("Ctrl-s", has_fix.then_some("apply the fix"));
        vec![
            if self.finding().is_some() { own } else { own.without_footer() },
            list::KEYS.section().with_footer("↓", Some("next check")),
        ]
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), list::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section()]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> Result<()> {
        line.tokenizers(&[session.tokenizer()], session)?;
        line.views("check", &[]);
        line.flag("--at", Some(self.cursor.selected + 1).filter(|&number| number > 1));
        Ok(())
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    selected: usize,
    detail_is_focused: bool,
}

impl Persistent for CheckScreen {
    type State = State;

    fn save(&self, _: &Session) -> State {
        State { selected: self.cursor.selected, detail_is_focused: self.detail_is_focused }
    }

    fn restore(&mut self, state: &State, session: &mut Session, _: &mut Opener<'_>) -> Result<()> {
        self.tokenizer.has_changed(session.tokenizer_revision());
        self.cursor = ListCursor::at(state.selected);
        self.detail_is_focused = state.detail_is_focused;
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        state.selected = flags.at.map_or(state.selected, |number| number.saturating_sub(1));
    }
}
