//! The Compare screen: several tokenizers on one live text.

mod actions;
mod alignment;
mod corpus;
mod costliest;
mod costs;
mod detail;
mod diff;
mod gallery;
mod groups;
mod heat;
mod keys;
mod navigation;
mod outcome;
mod popups;
mod rows;
mod scroll;
mod view;

pub use corpus::CorpusSpec;

use super::{
    canvas::Canvas,
    editor,
    keys::{Key, Section},
    pickers,
    place::Place,
    screen::{Pointer, Screen, Wake},
    session::Session,
    task::Task,
    widgets::{
        input,
        list::ListCursor,
        playback::{self, Playback},
    },
};
use corpus::CorpusView;
use diff::DiffReport;
use mergewalk::{
    Stepper, Tokenizer,
    compare::Figures,
    explain::{Boundary, Cause, boundaries},
    model::{EncodeError, Role},
};
use navigation::Search;
use outcome::Outcome;
use popups::Popup;
use ratatui::layout::Rect;
use rows::Row;
use scroll::Scroll;
use std::{ops::Range, time::Instant};

pub const MAX_ROWS: usize = 6;
/// Explaining a difference walks the whole text. Up to this length that is done for the selected row,
/// and up to the shorter one for every row.
const MAX_EXPLAINED_LEN: usize = 1 << 20;
const MAX_FULLY_EXPLAINED_LEN: usize = 16 << 10;

/// What the screen shows.
#[derive(Default)]
enum View {
    #[default]
    Text,
    Gallery(ListCursor),
    Diff(Box<DiffReport>),
    Corpus,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pane {
    #[default]
    Alignment,
    Costliest,
    Cost,
}

#[derive(Default)]
pub struct CompareScreen {
    rows: Vec<Row>,
    selected: usize,
    view: View,
    focus: Pane,
    is_editing: bool,
    popup: Option<Popup>,

    outcome: Outcome,
    task: Task<Outcome>,
    /// The session revision that `outcome` is for, or 0 if the rows have changed since.
    revision: u64,
    /// An index into the outcome's differences.
    difference: usize,
    /// A byte whose difference to select once the outcome is there.
    wanted: Option<usize>,
    scroll: Scroll,
    search: Option<Search>,
    /// Among the outcome's costliest differences.
    stretch: ListCursor,

    /// By sample and row, and the revision that this is for.
    gallery: Vec<Vec<Option<Figures>>>,
    gallery_task: Task<Vec<Vec<Option<Figures>>>>,
    gallery_revision: u64,
    corpus: Option<CorpusView>,
    /// Whether the text is a document of the corpus, to which `Esc` then returns.
    is_within_corpus: bool,

    /// The walk of each row, while they are stepped together.
    walks: Vec<Stepper>,
    walk_task: Task<Result<Vec<Stepper>, EncodeError>>,
    step: usize,
    playback: Playback,

    /// Each row's boundaries in the selected difference, and the selected row and the place that they are for.
    causes: Vec<Vec<Boundary>>,
    explained: Option<(usize, Range<usize>)>,
    cause_task: Task<Vec<Vec<Boundary>>>,
}

impl CompareScreen {
    fn names(&self) -> Vec<&str> {
        rows::names_of(&self.rows)
    }

    pub fn set_rows(&mut self, tokenizers: Vec<Tokenizer>) {
        (self.rows, self.selected, self.view) =
            (tokenizers.into_iter().take(MAX_ROWS).map(Row::from).collect(), 0, View::Text);
        self.rows_changed();
    }

    /// The same for other versions of the same rows, so the view and the selection stay.
    pub fn update_rows(&mut self, tokenizers: Vec<Tokenizer>) {
        self.rows = tokenizers.into_iter().map(Row::from).collect();
        self.rows_changed();
    }

    pub fn tokenizers(&self) -> impl Iterator<Item = &Tokenizer> {
        self.rows.iter().map(|row| &row.tokenizer)
    }

    pub fn open_corpus(&mut self, spec: CorpusSpec) {
        (self.corpus, self.view) = (Some(CorpusView::new(spec)), View::Corpus);
    }

    /// The corpus, if it is in view.
    pub fn shown_corpus(&self) -> Option<&CorpusSpec> {
        self.corpus.as_ref().filter(|_| matches!(self.view, View::Corpus)).map(|corpus| &corpus.spec)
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
            let rivals = ["gpt2", "cl100k", "o200k"].into_iter().filter(|name| !self.names().contains(name));
            let rivals: Vec<_> =
                rivals.filter_map(|name| mergewalk::load::open(name).ok()).take(2).map(Row::from).collect();
            self.rows.extend(rivals);
        }
    }

    fn rows_changed(&mut self) {
        (self.revision, self.gallery_revision) = (0, 0);
        self.corpus.iter_mut().for_each(|corpus| corpus.counted = None);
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

    /// The match of a search, or else the selected difference.
    fn highlight(&self) -> Option<Range<usize>> {
        self.search.as_ref().and_then(Search::found).or_else(|| self.selected_difference())
    }

    fn is_focused(&self, pane: Pane) -> bool {
        self.focus == pane && !self.is_editing && matches!(self.view, View::Text)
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
            self.task.start(move || Outcome::of(&rows, input.input()));
        }
        if let Some(outcome) = self.task.poll() {
            let is_same_text = outcome.text == self.outcome.text;
            let kept = self.selected_difference().filter(|_| is_same_text).map(|range| range.start);
            let wanted = self.wanted.take();
            self.difference = outcome.difference_at(wanted.or(kept).unwrap_or(0));
            (self.outcome, self.explained, self.causes) = (outcome, None, Vec::new());
            self.stretch.move_by(0, self.outcome.costliest.len());
            if !is_same_text && !self.is_editing {
                (self.scroll, self.stretch) = Default::default();
                self.select_difference(self.difference);
            }
            self.search_again(is_same_text);
        }
    }

    fn refresh_gallery(&mut self, session: &Session) {
        if matches!(self.view, View::Gallery(_))
            && std::mem::replace(&mut self.gallery_revision, session.revision()) != self.gallery_revision
        {
            let (rows, options) = (self.rows.clone(), session.options());
            let figures = move |sample: &mergewalk::compare::Sample| {
                sample.figures(rows.iter().map(|row| &row.tokenizer), options)
            };
            self.gallery.clear();
            self.gallery_task.start(move || mergewalk::compare::gallery().iter().map(figures).collect());
        }
        self.gallery_task.poll().into_iter().for_each(|gallery| self.gallery = gallery);
    }

    /// Says whether more is to come.
    fn refresh_corpus(&mut self, session: &mut Session) -> bool {
        let Some(corpus) = self.corpus.as_mut().filter(|_| matches!(self.view, View::Corpus)) else { return false };
        if corpus.take_document(session) {
            (self.view, self.is_within_corpus) = (View::Text, true);
        }
        corpus.tick(&self.rows, session)
    }

    fn explain(&mut self, session: &Session) {
        let wanted = self.selected_difference().filter(|_| !self.task.is_busy()).map(|range| (self.selected, range));
        if self.explained != wanted {
            (self.explained, self.causes) = (wanted.clone(), Vec::new());
            self.cause_task.cancel();
            if let Some((selected, range)) = wanted.filter(|_| session.text().len() <= MAX_EXPLAINED_LEN) {
                let (rows, input, is_short) =
                    (self.rows.clone(), session.owned_input(), session.text().len() <= MAX_FULLY_EXPLAINED_LEN);
                // A row that drops the space before a word has a boundary there, which cuts no word.
                let starts_late = |row| {
                    self.outcome
                        .tokens_from(row, None, range.start)
                        .next()
                        .is_some_and(|(_, span)| span.start > range.start)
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
                let job = move || rows.into_iter().enumerate().map(causes).collect();
                if is_short { self.cause_task.start(job) } else { self.cause_task.start_unhurried(job) }
            }
        }
        self.cause_task.poll().into_iter().for_each(|causes| self.causes = causes);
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

    /// The keys that come before the screen's usual ones.
    fn particular_keys(&self) -> Option<&'static super::keys::Keymap<keys::Action>> {
        match self.view {
            View::Text => self.is_focused(Pane::Costliest).then_some(&keys::COSTLIEST_KEYS),
            View::Corpus => Some(&keys::CORPUS_KEYS),
            View::Gallery(_) | View::Diff(_) => Some(&keys::REPORT_KEYS),
        }
    }
}

impl Screen for CompareScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if self.is_editing {
            self.is_editing = input::edit(session, Role::Text, key);
        } else if self.popup.is_some() {
            self.popup_key(key, session);
        } else if let Some(action) = self.particular_keys().and_then(|keys| keys.action(key)) {
            self.act(action, session);
        } else if let Some(action) = playback::KEYS.action(key) {
            self.step_together(action, session);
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
        match &mut self.popup {
            _ if self.is_editing => session.edit(Role::Text, |editor| editor.insert(text)),
            Some(popup) => popup.paste(text),
            None => {
                (self.view, self.is_within_corpus) = (View::Text, false);
                return false;
            }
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
        let is_counting = self.refresh_corpus(session);
        self.refresh(session);
        self.refresh_gallery(session);
        self.explain(session);
        let playing = self.advance(now, session);
        let is_diffing = if let View::Diff(report) = &mut self.view { report.poll() } else { false };
        let tasks =
            [self.task.is_busy(), self.walk_task.is_busy(), self.cause_task.is_busy(), self.gallery_task.is_busy()];
        picking.min(playing).min(Wake::soon_if(tasks.contains(&true) || is_diffing || is_counting))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        view::draw(self, canvas, area, session);
    }

    fn active_keys(&self) -> Vec<Section> {
        let (own, stepping) = (keys::KEYS.section(), playback::KEYS.section());
        match (&self.popup, self.particular_keys()) {
            _ if self.is_editing => vec![editor::KEYS.section()],
            (Some(Popup::Prompt(prompt)), _) => prompt.keys(),
            (Some(_), _) => pickers::keys(),
            (None, Some(first)) if matches!(self.view, View::Text) => vec![first.section(), own, stepping],
            (None, Some(first)) => vec![first.section(), own.without_footer(), stepping.without_footer()],
            (None, None) if self.walks.is_empty() => vec![own, stepping],
            (None, None) => vec![stepping, own],
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        let own = [&keys::KEYS, &keys::COSTLIEST_KEYS, &keys::CORPUS_KEYS, &keys::REPORT_KEYS];
        own.into_iter().map(|keys| keys.section()).chain([playback::KEYS.section()]).collect()
    }

    fn commands(&self) -> Vec<Section> {
        vec![keys::KEYS.section(), playback::KEYS.section()]
    }

    fn place(&self, _: &Session) -> Place {
        let view = match self.view {
            View::Text => "compare",
            View::Gallery(_) => "gallery",
            View::Diff(_) => "diff",
            View::Corpus => "corpus",
        };
        Place {
            step: (!self.walks.is_empty()).then_some(self.step),
            at: self.selected_difference().filter(|_| self.difference > 0).map(|range| range.start),
            search: self.search.as_ref().map(|search| search.query.clone()),
            ..Place::of([(view, true)]).leaving_out("which row is selected", self.selected > 0)
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        (self.wanted, self.search) = (place.at, place.search.as_deref().and_then(Search::of));
        self.tick(Instant::now(), session);
        place.step.into_iter().for_each(|step| self.start_stepping(step, session));
        for (view, action) in [("gallery", keys::Action::Gallery), ("diff", keys::Action::Diff)] {
            if place.shows(view) {
                self.act(action, session);
            }
        }
    }

    fn is_typing(&self) -> bool {
        self.is_editing || self.popup.is_some()
    }
}
