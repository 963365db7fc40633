//! The Compare screen: several tokenizers on one live text.

mod actions;
mod alignment;
mod costs;
mod detail;
mod diff;
mod gallery;
mod keys;
mod rows;
mod view;

use super::{
    canvas::Canvas,
    editor,
    keys::{Key, Section},
    pickers::{self, Picker},
    place::Place,
    screen::{Pointer, Screen, Wake},
    session::Session,
    task::Task,
    widgets::{
        input,
        line::Prompt,
        list::{self, ListCursor},
        playback::{self, Playback},
    },
};
use diff::DiffReport;
use mergewalk::{
    Stepper, Tokenizer,
    explain::{Boundary, Cause, boundaries},
    model::{EncodeError, Role},
};
use ratatui::layout::Rect;
use rows::{Outcome, Row};
use std::{ops::Range, time::Instant};

pub const MAX_ROWS: usize = 6;
/// Explaining a difference walks the whole text, which is not worth it for a longer one.
const MAX_EXPLAINED_LEN: usize = 1 << 20;

#[derive(Clone, Copy)]
enum WhatIf {
    Pattern,
    Token,
}

/// What the screen shows.
#[derive(Default)]
enum View {
    #[default]
    Text,
    Gallery(ListCursor),
    Diff(Box<DiffReport>),
}

#[derive(Default)]
pub struct CompareScreen {
    rows: Vec<Row>,
    selected: usize,
    view: View,
    is_editing: bool,
    prompt: Option<Prompt<WhatIf>>,
    /// The picker, and whether its choice replaces the selected row.
    picker: Option<(Box<Picker<Tokenizer>>, bool)>,

    outcome: Outcome,
    gallery: Vec<Vec<Option<usize>>>,
    task: Task<(Outcome, Vec<Vec<Option<usize>>>)>,
    /// The session revision that `outcome` is for, or 0 if the rows have changed since.
    revision: u64,
    /// An index into the outcome's differences.
    difference: usize,
    /// A byte whose difference to select once the outcome is there.
    wanted: Option<usize>,

    /// The walk of each row, while they are stepped together.
    walks: Vec<Stepper>,
    walk_task: Task<Result<Vec<Stepper>, EncodeError>>,
    step: usize,
    playback: Playback,

    /// The boundaries of the selected row in the selected difference, and which row and place that is.
    causes: Vec<Boundary>,
    explained: Option<(usize, Range<usize>)>,
    cause_task: Task<Vec<Boundary>>,
}

impl CompareScreen {
    pub fn set_rows(&mut self, tokenizers: Vec<Tokenizer>) {
        (self.rows, self.selected, self.view) =
            (tokenizers.into_iter().take(MAX_ROWS).map(Row::from).collect(), 0, View::Text);
        self.rows_changed();
    }

    pub fn tokenizers(&self) -> impl Iterator<Item = &Tokenizer> {
        self.rows.iter().map(|row| &row.tokenizer)
    }

    /// Adds a row after the selected one. It replaces a row of the same name.
    pub fn add_row(&mut self, tokenizer: Tokenizer, session: &mut Session) {
        if self.rows.is_empty() {
            self.rows.push(session.tokenizer().clone().into());
        }
        self.insert(tokenizer.into(), session);
        self.ensure_rival();
    }

    fn insert(&mut self, row: Row, session: &mut Session) {
        match self.rows.iter().position(|old| old.tokenizer.about().name == row.tokenizer.about().name) {
            Some(index) => (self.rows[index], self.selected) = (row, index),
            None if self.rows.len() == MAX_ROWS => {
                return session.warn(format!("There is room for {MAX_ROWS} rows; x removes the selected one."));
            }
            None => {
                self.selected = self.rows.len().min(self.selected + 1);
                self.rows.insert(self.selected, row);
            }
        }
        self.rows_changed();
    }

    /// Fills a lone row's company with the well-known tokenizers.
    fn ensure_rival(&mut self) {
        if self.rows.len() < 2 {
            let rivals =
                ["gpt2", "cl100k", "o200k"].into_iter().filter(|name| self.rows.iter().all(|row| row.name() != *name));
            let rivals: Vec<_> =
                rivals.filter_map(|name| mergewalk::load::open(name).ok()).take(2).map(Row::from).collect();
            self.rows.extend(rivals);
        }
    }

    fn rows_changed(&mut self) {
        self.revision = 0;
        // A diff would hide the change.
        if matches!(self.view, View::Diff(_)) {
            self.view = View::Text;
        }
    }

    /// The outcome, unless it is for other rows.
    fn outcome(&self) -> Option<&Outcome> {
        Some(&self.outcome).filter(|outcome| outcome.costs.len() == self.rows.len())
    }

    fn selected_difference(&self) -> Option<Range<usize>> {
        self.outcome()?.differences.get(self.difference).cloned()
    }

    fn step_count(&self) -> usize {
        self.walks.iter().map(Stepper::step_count).max().unwrap_or(usize::MAX)
    }

    fn stop_stepping(&mut self) {
        self.walks.clear();
        self.walk_task.cancel();
        self.playback.pause();
    }

    fn refresh(&mut self, session: &Session) {
        if std::mem::replace(&mut self.revision, session.revision()) != self.revision {
            let (rows, input) = (self.rows.clone(), session.owned_input());
            self.stop_stepping();
            self.task
                .start(move || (Outcome::of(&rows, input.input()), rows::gallery_counts(&rows, input.input().options)));
        }
        if let Some((outcome, gallery)) = self.task.poll() {
            let kept = self.selected_difference().filter(|_| outcome.text == self.outcome.text);
            let place = self.wanted.take().or(kept.map(|range| range.start)).unwrap_or(0);
            self.difference = outcome
                .differences
                .partition_point(|range| range.end <= place)
                .min(outcome.differences.len().saturating_sub(1));
            (self.outcome, self.gallery, self.explained) = (outcome, gallery, None);
        }
    }

    fn explain(&mut self, session: &Session) {
        let wanted = self.selected_difference().filter(|_| !self.task.is_busy()).map(|range| (self.selected, range));
        if self.explained != wanted {
            (self.explained, self.causes) = (wanted.clone(), Vec::new());
            self.cause_task.cancel();
            if let Some((row, range)) = wanted.filter(|_| session.text().len() <= MAX_EXPLAINED_LEN) {
                let (tokenizer, input) = (self.rows[row].tokenizer.clone(), session.owned_input());
                self.cause_task.start(move || {
                    boundaries(&tokenizer, input.input().with_pair(None), range.start + 1..range.end)
                        .unwrap_or_default()
                });
            }
        }
        if let Some(causes) = self.cause_task.poll() {
            self.causes = causes;
            // An added token is the cause of all that follows from it, so it comes first.
            self.causes.sort_by_key(|boundary| boundary.cause != Cause::AddedToken);
            self.causes.dedup_by(|next, kept| next.sentence == kept.sentence);
        }
    }

    fn advance(&mut self, now: Instant, session: &mut Session) -> Wake {
        match self.walk_task.poll() {
            Some(Ok(walks)) => self.walks = walks,
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        if self.walks.is_empty() {
            return Wake::Never;
        }
        let (count, wake);
        count = self.step_count();
        (self.step, wake) = self.playback.advance(now, self.step.min(count), count);
        self.walks.iter_mut().for_each(|walk| walk.seek(self.step));
        wake
    }

    fn poll_picker(&mut self, session: &mut Session) -> Wake {
        let Some((picker, replaces)) = &mut self.picker else { return Wake::Never };
        match picker.poll(session) {
            pickers::Outcome::Pending(wake) => return wake,
            pickers::Outcome::Picked(tokenizer) if *replaces => {
                self.rows[self.selected] = tokenizer.into();
                self.rows_changed();
            }
            pickers::Outcome::Picked(tokenizer) => self.insert(tokenizer.into(), session),
        }
        self.picker = None;
        Wake::Never
    }
}

impl Screen for CompareScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if self.is_editing {
            self.is_editing = input::edit(session, Role::Text, key);
        } else if let Some((picker, _)) = &mut self.picker {
            let stays_open = picker.key(key);
            self.picker.take_if(|_| !stays_open);
        } else if self.prompt.is_some() {
            self.answer(key, session);
        } else if let Some(action) = keys::REPORT_KEYS.action(key).filter(|_| !matches!(self.view, View::Text)) {
            self.act(action, session);
        } else if let Some(action) = playback::KEYS.action(key) {
            self.step_together(action, session);
        } else if let Some(rows) = list::KEYS.action(key) {
            self.move_by(rows);
        } else {
            match keys::KEYS.action(key) {
                // Named in the palette, it is shown, where its key would also hide it.
                Some(keys::Action::Gallery) if key.is_command() && matches!(self.view, View::Gallery(_)) => {}
                Some(action) => self.act(action, session),
                None => return false,
            }
        }
        true
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        match (&mut self.picker, &mut self.prompt) {
            _ if self.is_editing => session.edit(Role::Text, |editor| editor.insert(text)),
            (Some((picker, _)), _) => picker.paste(text),
            (_, Some(prompt)) => prompt.input.paste(text),
            (None, None) => return false,
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        self.handle_pointer(pointer, session);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        if self.rows.is_empty() {
            self.rows.push(session.tokenizer().clone().into());
            self.ensure_rival();
        }
        let picking = self.poll_picker(session);
        self.refresh(session);
        self.explain(session);
        let playing = self.advance(now, session);
        let is_diffing = if let View::Diff(report) = &mut self.view { report.poll() } else { false };
        let is_busy = self.task.is_busy() || self.walk_task.is_busy() || self.cause_task.is_busy() || is_diffing;
        picking.min(playing).min(Wake::soon_if(is_busy))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session);
    }

    fn active_keys(&self) -> Vec<Section> {
        match &self.prompt {
            _ if self.is_editing => vec![editor::KEYS.section()],
            _ if self.picker.is_some() => pickers::keys(),
            Some(prompt) => prompt.keys(),
            None if !matches!(self.view, View::Text) => {
                let rest = [keys::KEYS.section(), playback::KEYS.section(), list::KEYS.section()];
                [keys::REPORT_KEYS.section()].into_iter().chain(rest.map(Section::without_footer)).collect()
            }
            None if self.walks.is_empty() => vec![keys::KEYS.section(), playback::KEYS.section(), list::KEYS.section()],
            None => vec![playback::KEYS.section(), keys::KEYS.section(), list::KEYS.section()],
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![keys::KEYS.section(), keys::REPORT_KEYS.section(), playback::KEYS.section(), list::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![keys::KEYS.section(), playback::KEYS.section()]
    }

    fn place(&self, _: &Session) -> Place {
        let view = match self.view {
            View::Text => "compare",
            View::Gallery(_) => "gallery",
            View::Diff(_) => "diff",
        };
        Place {
            step: (!self.walks.is_empty()).then_some(self.step),
            at: self.selected_difference().filter(|_| self.difference > 0).map(|range| range.start),
            ..Place::of([(view, true)]).leaving_out("which row is selected", self.selected > 0)
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        self.wanted = place.at;
        self.tick(Instant::now(), session);
        place.step.into_iter().for_each(|step| self.start_stepping(step, session));
        for (view, action) in [("gallery", keys::Action::Gallery), ("diff", keys::Action::Diff)] {
            if place.shows(view) {
                self.act(action, session);
            }
        }
    }

    fn is_typing(&self) -> bool {
        self.is_editing || self.picker.is_some() || self.prompt.is_some()
    }
}
