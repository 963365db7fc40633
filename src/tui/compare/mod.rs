//! The Compare screen: several tokenizers on one live text.

mod actions;
mod alignment;
mod corpus;
mod costliest;
mod costs;
mod detail;
mod dialogs;
mod diff;
mod gallery;
mod groups;
mod heat;
mod keys;
mod navigation;
mod outcome;
mod rows;
mod scroll;
mod search;
mod state;
mod steps;
mod view;

pub use corpus::CorpusSpec;

use super::{
    canvas::{Canvas, Pointer, width_of},
    command_line::CommandLine,
    editor,
    job::Derived,
    keys::{Command, Key, Section},
    screen::{Legend, Persistent, Screen, Wake},
    session::Session,
    widgets::{
        input,
        list::ListCursor,
        playback::{self},
    },
};
use corpus::CorpusView;
use diff::DiffReport;
use mergewalk::{
    Options, Tokenizer,
    compare::{Figures, Sample},
    explain::{Boundary, Cause, boundaries},
    model::Role,
};
use outcome::Outcome;
use ratatui::layout::Rect;
use rows::Row;
use scroll::Scroll;
use search::Search;
use serde::{Deserialize, Serialize};
use std::{ops::Range, time::Instant};
use steps::Steps;

pub const MAX_ROWS: usize = 6;
/// Explaining a difference walks the whole text. Up to this length that is done for the selected row,
/// and up to the shorter one for every row.
const MAX_EXPLAINED_LEN: usize = 1 << 20;
const MAX_FULLY_EXPLAINED_LEN: usize = 16 << 10;

/// Stepping keeps a walk for every row, at some 90 bytes for each byte of text.
const MAX_STEPPED_LEN: usize = 1 << 20;

const LEGEND: Legend = &[
    ("Alignment", "the same text as each tokenizer cuts it, one row for each"),
    ("│ ┃", "a cut that every row makes, and one that only some make"),
    ("Difference", "the tokens and ids where the rows differ, and the reason"),
    ("Costliest", "the differences that cost the most tokens in the whole text"),
    ("→", "replays the merges of every row, each with its own queue"),
    ("Divergence", "the first step in a word that two rows take differently"),
    ("Cost", "each row's tokens; the bar shows what they are spent on"),
    ("lost", "the share of the text that a tokenizer drops or cannot spell"),
    ("vs top", "how many more tokens a row takes than the top row"),
    ("unknown", "tokens that stand for text which the vocabulary lacks"),
    ("fallback", "tokens that spell such text byte by byte"),
    ("✓", "in a table, the tokenizer with the fewest tokens"),
    ("evenness", "how evenly the vocabulary is used (Rényi efficiency), 0 to 1"),
    ("inequality", "how unequal the cost is between groups (Gini), 0 to 1"),
];

/// What the screen shows.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum View {
    #[default]
    Text,
    Steps,
    Gallery,
    Diff,
    Corpus,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Pane {
    #[default]
    Alignment,
    Costliest,
    Cost,
}

/// The revision of the rows, and that of the session's input.
type Compared = (u64, u64);
/// What was compared, the selected row, and the bytes of the selected difference.
type Selection = (Compared, usize, Range<usize>);

#[derive(Default)]
pub struct CompareScreen {
    rows: Vec<Row>,
    rows_revision: u64,
    selected: usize,
    view: View,
    focus: Pane,
    is_editing: bool,

    /// The last outcome stays in view while the next is computed.
    outcome: Outcome,
    next_outcome: Derived<Compared, Outcome>,
    /// An index into the outcome's differences.
    difference: usize,
    /// A byte whose difference to select once the outcome is there.
    wanted_difference: Option<usize>,
    /// Each row's boundaries in the selected difference. They depend on the selected row too.
    causes: Derived<Option<Selection>, Vec<Vec<Boundary>>>,
    scroll: Scroll,
    search: Option<Search>,
    /// Among the outcome's costliest differences.
    stretch: ListCursor,

    /// By sample and row.
    gallery: Derived<(u64, Options), Vec<Vec<Option<Figures>>>>,
    sample: ListCursor,
    /// Of the first row and another.
    diff: Derived<(u64, usize, Options), DiffReport>,
    diff_item: ListCursor,
    corpus: Option<CorpusView>,

    steps: Steps,
}

impl CompareScreen {
    fn names(&self) -> Vec<&str> {
        rows::names_of(&self.rows)
    }

    pub fn set_rows(&mut self, tokenizers: Vec<Tokenizer>) {
        self.rows = tokenizers.into_iter().take(MAX_ROWS).map(Row::from).collect();
        self.selected = 0;
        self.view = View::Text;
        self.rows_changed();
    }

    pub fn open_corpus(&mut self, spec: CorpusSpec) {
        self.corpus = Some(CorpusView::new(spec));
        self.view = View::Corpus;
    }

    /// The corpus, if it is in view.
    pub fn shown_corpus(&self) -> Option<&CorpusSpec> {
        self.corpus.as_ref().filter(|_| matches!(self.view, View::Corpus)).map(|corpus| &corpus.spec)
    }

    /// Shows the alignment, with a row added for each of `tokenizers`.
    pub fn enter(&mut self, tokenizers: Vec<Tokenizer>, session: &mut Session) {
        self.view = View::Text;
        if self.rows.is_empty() {
            self.rows.push(session.tokenizer().clone().into());
        }
        for tokenizer in tokenizers {
            self.insert(tokenizer.into(), session);
        }
        self.add_default_tokenizers();
    }

    /// Adds a row after the selected one. It replaces a row of the same name.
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

    /// Adds two well-known tokenizers to a single row.
    fn add_default_tokenizers(&mut self) {
        if self.rows.len() < 2 {
            let defaults = ["gpt2", "cl100k", "o200k"].into_iter().filter(|name| !self.names().contains(name));
            let defaults: Vec<_> =
                defaults.filter_map(|name| mergewalk::load::open(name).ok()).take(2).map(Row::from).collect();
            self.rows.extend(defaults);
            self.rows_revision += 1;
        }
    }

    fn rows_changed(&mut self) {
        self.rows_revision += 1;
        // A diff would hide the change.
        if self.view == View::Diff {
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

    /// The match of a search, or else the selected difference.
    fn highlight(&self) -> Option<Range<usize>> {
        self.search.as_ref().and_then(Search::found).or_else(|| self.selected_difference())
    }

    fn is_focused(&self, pane: Pane) -> bool {
        self.focus == pane && !self.is_editing && matches!(self.view, View::Text)
    }

    fn compared(&self, session: &Session) -> Compared {
        (self.rows_revision, session.input_revision())
    }

    fn gallery(&self) -> &[Vec<Option<Figures>>] {
        self.gallery.get().map_or(&[], Vec::as_slice)
    }

    fn diff_rows(&self) -> [usize; 2] {
        [0, self.selected.max(1)]
    }

    fn refresh_outcome(&mut self, session: &mut Session) {
        self.next_outcome.refresh(self.compared(session), |job| {
            let rows = self.rows.clone();
            let input = session.owned_input();
            job.spawn(move || Outcome::of(&rows, input.input()));
        });
        if let Some(outcome) = self.next_outcome.take() {
            let is_same_text = outcome.text == self.outcome.text;
            let selected = self.selected_difference().filter(|_| is_same_text).map_or(0, |range| range.start);
            self.difference = outcome.difference_at(selected);
            self.outcome = outcome;
            self.stretch.move_by(0, self.outcome.costliest.len());
            if !is_same_text && !self.is_editing {
                self.scroll = Scroll::default();
                self.stretch = ListCursor::default();
                self.select_difference(self.difference);
            }
            self.search_again(is_same_text);
        }
        if let Some(at) = self.wanted_difference.take_if(|_| !self.next_outcome.is_busy()) {
            self.search_again(false);
            self.select_difference(self.outcome.difference_at(at));
        }
    }

    fn refresh_reports(&mut self, session: &Session) {
        let options = session.options();
        self.gallery.refresh((self.rows_revision, options), |job| {
            let rows = self.rows.clone();
            let figures = move |sample: &Sample| sample.figures(rows.iter().map(|row| &row.tokenizer), options);
            job.spawn_background(move || mergewalk::compare::gallery().iter().map(figures).collect());
        });
        self.gallery.poll();
        if self.view == View::Diff {
            let rows = self.diff_rows();
            self.diff.refresh((self.rows_revision, rows[1], options), |job| {
                let pair = rows.map(|row| self.rows[row].tokenizer.clone());
                job.spawn(move || DiffReport::of(pair, options));
            });
        }
        if self.diff.poll() {
            self.diff_item.move_by(0, self.diff.get().map_or(0, DiffReport::len));
        }
    }

    fn refresh_causes(&mut self, session: &Session) {
        let range = self.selected_difference().filter(|_| !self.next_outcome.is_busy() && self.view == View::Text);
        let key = range.clone().map(|range| (self.compared(session), self.selected, range));
        self.causes.refresh(key, |job| {
            let Some(range) = range.filter(|_| session.text().len() <= MAX_EXPLAINED_LEN) else { return };
            let rows = self.rows.clone();
            let input = session.owned_input();
            let selected = self.selected;
            let is_short = session.text().len() <= MAX_FULLY_EXPLAINED_LEN;
            // A row that drops the space before a word has a boundary there, which cuts no word.
            let starts_late = |row| {
                self.outcome.tokens_from(row, range.start).next().is_some_and(|(_, span)| span.start > range.start)
            };
            let starts_late = Vec::from_iter((0..rows.len()).map(starts_late));
            let causes = move |(index, row): (usize, Row)| {
                let within = (is_short || index == selected)
                    .then(|| boundaries(&row.tokenizer, input.input().with_pair(None), range.start + 1..range.end));
                let mut found = within.and_then(Result::ok).unwrap_or_default();
                found.drain(..found.len().min(starts_late[index].into()));
                // An added token is the cause of all that follows from it, so it comes first.
                found.sort_by_key(|boundary| boundary.cause != Cause::AddedToken);
                found.dedup_by(|next, kept| next.sentence == kept.sentence);
                found
            };
            let work = move || rows.into_iter().enumerate().map(causes).collect();
            if is_short { job.spawn(work) } else { job.spawn_background(work) }
        });
        self.causes.poll();
    }

    /// The keys that come before the screen's usual ones.
    fn particular_keys(&self) -> Option<&'static super::keys::Keymap<keys::Action>> {
        match self.view {
            View::Text => self.is_focused(Pane::Costliest).then_some(&keys::COSTLIEST_KEYS),
            View::Steps => Some(&keys::STEPS_KEYS),
            View::Corpus => Some(&keys::CORPUS_KEYS),
            View::Gallery | View::Diff => Some(&keys::REPORT_KEYS),
        }
    }
}

impl Screen for CompareScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        match (command.action(), command.action()) {
            (Some(keys::Action::Gallery), _) if command.is_from_palette => self.view = View::Gallery,
            (Some(action), _) => self.act(action, session),
            (_, Some(action)) => self.step_together(action),
            (None, None) => {}
        }
    }

    fn is_typing(&self) -> bool {
        self.is_editing
    }

    fn type_key(&mut self, key: Key, session: &mut Session) {
        self.is_editing = input::edit(session, Role::Text, key);
    }

    fn stop_typing(&mut self, _: &mut Session) {
        self.is_editing = false;
    }

    fn paste(&mut self, text: &str, session: &mut Session) -> bool {
        if self.is_editing {
            session.edit(Role::Text, |editor| editor.insert(text));
        }
        self.is_editing
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        self.handle_pointer(pointer, session);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        if self.rows.is_empty() {
            self.rows.push(session.tokenizer().clone().into());
            self.add_default_tokenizers();
        }
        let corpus = self.corpus.as_mut().filter(|_| self.view == View::Corpus);
        let is_counting = corpus.is_some_and(|corpus| corpus.tick(&self.rows, self.rows_revision, session));
        self.refresh_outcome(session);
        self.refresh_reports(session);
        self.refresh_causes(session);
        if self.view == View::Steps && session.text().len() > MAX_STEPPED_LEN {
            self.view = View::Text;
            session.tell("This text is too long to step several tokenizers through; Enter walks one.");
        }
        let compared = self.compared(session);
        let playing =
            if self.view == View::Steps { self.steps.tick(now, &self.rows, compared, session) } else { Wake::Never };
        let are_busy =
            [self.next_outcome.is_busy(), self.causes.is_busy(), self.gallery.is_busy(), self.diff.is_busy()];
        playing.min(Wake::soon_if(is_counting || are_busy.contains(&true)))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session);
    }

    fn active_keys(&self) -> Vec<Section> {
        let own = keys::KEYS.section();
        let stepping = playback::KEYS.section();
        match self.particular_keys() {
            _ if self.is_editing => vec![editor::KEYS.section()],
            Some(first) if self.view == View::Text => vec![first.section(), own, stepping.without_footer()],
            Some(first) if self.view == View::Steps => vec![stepping, first.section(), own.without_footer()],
            Some(first) => vec![first.section(), own.without_footer(), stepping.without_footer()],

            None => vec![stepping.with_first_in_footer().with_footer("→", Some("replay merges")), own],
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        let own = [&keys::KEYS, &keys::STEPS_KEYS, &keys::COSTLIEST_KEYS, &keys::CORPUS_KEYS, &keys::REPORT_KEYS];
        own.into_iter().map(|keys| keys.section()).chain([playback::KEYS.section()]).collect()
    }

    fn commands(&self) -> Vec<Section> {
        vec![keys::KEYS.section(), playback::KEYS.section()]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> anyhow::Result<()> {
        line.tokenizers(&self.tokenizers(), session)?;
        self.save(session).write_flags(line);
        let Some(corpus) = self.shown_corpus() else {
            line.text(session);
            return Ok(());
        };
        line.flag("--file", Some(corpus.absolute().path.display()));
        line.flag("--field", corpus.field.as_ref());
        line.flag("--by", corpus.by.as_ref());
        line.encoding(session);
        Ok(())
    }

    fn replace_tokenizers(&mut self, tokenizers: Vec<Tokenizer>) {
        self.rows = tokenizers.into_iter().map(Row::from).collect();
        self.rows_changed();
    }

    fn tokenizers(&self) -> Vec<&Tokenizer> {
        self.rows.iter().map(|row| &row.tokenizer).collect()
    }

    fn uses_session_tokenizer(&self) -> bool {
        false
    }
}

/// The width of the column of names.
pub fn name_width(screen: &CompareScreen, area: Rect) -> u16 {
    screen.names().into_iter().map(width_of).max().unwrap_or(0).min(area.width / 4) + 1
}
