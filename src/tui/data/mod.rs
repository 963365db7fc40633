//! The Data screen: the rows of a dataset, and the selected one as the model sees it.

mod actions;
mod clean;
mod histogram;
mod keys;
mod list;
mod preview;
mod row;
mod sample;
mod scan;
mod shown;
mod state;
mod table;
mod view;

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    job::{Derived, Job, Tracker},
    keys::{Command, Section},
    screen::{Legend, Screen, Wake},
    session::Session,
    widgets::list::{KEYS as LIST_KEYS, ListCursor, Move},
};
use crate::settings::DatasetSpec;
use keys::KEYS;
use mergewalk::{corpus::Seeker, data::Query};
use preview::Previews;
use ratatui::layout::Rect;
use sample::Sample;
use scan::Setup;
use shown::Shown;
use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};
use table::{Filter, Listing, Table};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

const LEGEND: Legend = &[
    ("Rows", "each row's length, its findings and the start of its text"),
    ("trained", "the tokens that are in the loss, which the model learns from"),
    ("Lengths", "rows by tokens; white has this row, red is over the context"),
    ("Row", "the selected row as the model gets it, token by token"),
    ("┃ green", "trained tokens; the others are masked"),
    ("italics", "text that the chat template adds"),
    ("chosen", "a pair's replies stand side by side from where they differ"),
    ("Ignored", "fields and files that were not read"),
    ("o", "opens JSON Lines, JSON, CSV, Parquet, Arrow, shards or a folder"),
];

#[derive(Default)]
pub struct DataScreen {
    /// Without paths, it stands for the built-in sample.
    spec: DatasetSpec,
    sample: Option<Sample>,
    /// For the passes over the dataset. By default one core is left for the screen.
    pub threads: Option<NonZeroUsize>,
    table: Option<Table>,
    /// The tokenizer revision, the options and the dataset that the table is for.
    counted: Tracker<(u64, mergewalk::Options, DatasetSpec)>,
    listing: Listing,
    cursor: ListCursor,
    /// The index of the row that is to be selected, whether or not it has been counted yet.
    selected: usize,
    /// The token to select once that row has been fetched.
    wanted_token: Option<usize>,
    seeker: Option<Arc<Mutex<Seeker>>>,
    /// Gives nothing if the files have changed, since a row is then no longer where it was counted.
    fetching: Derived<(usize, Option<String>, Filter), Option<Shown>>,
    shown: Option<Shown>,
    previews: Previews,
    watching: Job<bool>,
    /// Gives what to say once the copy is written.
    cleaning: Job<anyhow::Result<String>>,
    last_watched: Option<Instant>,
    tokens_are_focused: bool,
}

impl DataScreen {
    pub fn open(&mut self, spec: DatasetSpec) {
        *self = DataScreen { spec, threads: self.threads, ..DataScreen::default() };
    }

    /// The user's dataset, unless the sample is shown.
    pub fn spec(&self) -> Option<&DatasetSpec> {
        Some(&self.spec).filter(|spec| !spec.paths.is_empty())
    }

    /// Counts again if anything has changed that the rows depend on.
    fn follow(&mut self, session: &mut Session) {
        // A text from a dataset stands for that dataset, until another is opened here.
        let origin = session.text_origin.as_ref().filter(|origin| self.spec().is_none() && origin.field.is_some());
        if let Some(origin) = origin.filter(|origin| origin.path.is_file()) {
            self.open(DatasetSpec { paths: vec![origin.path.clone()], ..DatasetSpec::default() });
            self.selected = origin.row.unwrap_or(1) - 1;
        }
        if !self.counted.has_changed((session.account_revision(), session.options(), self.spec.clone())) {
            return;
        }
        let mut spec = self.spec.clone();
        if spec.paths.is_empty() {
            match Sample::for_model(session.tokenizer()) {
                Ok(sample) => spec.paths.push(self.sample.insert(sample).path()),
                Err(error) => return session.fail(anyhow::Error::from(error).context("cannot write the sample")),
            }
        }
        let spare = std::thread::available_parallelism().ok().and_then(|cores| NonZeroUsize::new(cores.get() - 1));
        let corpus = spec.corpus(session.read_options).threads(self.threads.or(spare));
        self.seeker = Some(Arc::new(Mutex::new(Seeker::new(corpus.clone()))));
        self.table =
            Some(Table::start(Setup::new(corpus, session.tokenizer(), session.options(), spec.rules, spec.context)));
        self.shown = None;
        self.previews = Previews::default();
        self.fetching.reset();
        self.watching.cancel();
    }

    /// Looks at the files now and then, and has them counted again if they have changed.
    fn watch(&mut self, now: Instant, session: &mut Session) -> Wake {
        let Some(table) = &self.table else { return Wake::Never };
        if self.watching.poll() == Some(true) {
            session.tell("The dataset has changed on disk, so it was read again.");
            self.counted.reset();
            return Wake::Now;
        }
        if now >= *self.last_watched.get_or_insert(now) + WATCH_INTERVAL && !self.watching.is_busy() {
            let setup = Arc::clone(&table.setup);
            self.watching.spawn(move || setup.files_have_changed());
            self.last_watched = Some(now);
        }
        Wake::soon_if(self.watching.is_busy()).min(Wake::After(WATCH_INTERVAL))
    }

    /// Keeps the cursor on the selected row, or else the selection within the list.
    fn settle_selection(&mut self, is_rearranged: bool) {
        let Some(table) = &self.table else { return };
        if table.row_at(self.cursor.selected) == Some(self.selected) && !is_rearranged {
            return;
        }
        let is_yet_to_come = table.is_counting() && self.selected >= table.index.len();
        match table.position_of(self.selected) {
            Some(place) => self.cursor.selected = place,
            None if is_yet_to_come || (table.is_busy() && !is_rearranged) || table.len() == 0 => {}
            None => self.select_position(if self.listing == Listing::default() { usize::MAX } else { 0 }),
        }
    }

    fn select_position(&mut self, place: usize) {
        let Some(table) = &self.table else { return };
        self.cursor.selected = place.min(table.len().saturating_sub(1));
        self.selected = table.row_at(self.cursor.selected).unwrap_or(self.selected);
    }

    fn fetch_selected(&mut self, now: Instant) {
        let (Some(table), Some(seeker), index) = (&self.table, &self.seeker, self.selected) else { return };
        let Some(place) = table.index.place(index) else { return };
        let Listing { search, filter, .. } = self.listing.clone();
        self.fetching.refresh((index, search.clone(), filter), |job| {
            let setup = Arc::clone(&table.setup);
            let seeker = Arc::clone(seeker);
            job.spawn(move || {
                let record = seeker.lock().unwrap_or_else(PoisonError::into_inner).fetch(&place);
                let row = setup.checker().examine(&setup.corpus, &place, record);
                let found = search.and_then(|search| row.find(&Query::from(&*search), &setup.tokenizer));
                (!setup.files_have_changed()).then(|| Shown::new(index, row, found, filter, &setup))
            });
        });
        if let Some(fetched) = self.fetching.take() {
            if fetched.is_none() {
                // The files are known to have changed, so the next look at them is not put off.
                self.last_watched = now.checked_sub(WATCH_INTERVAL);
            }
            self.shown = fetched;
        }
        if let Some(shown) = self.shown.as_mut().filter(|_| !self.fetching.is_busy())
            && let Some(token) = self.wanted_token.take()
        {
            shown.select(token);
        }
    }
}

impl Screen for DataScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        if let Some(Move(rows)) = command.action() {
            self.move_by(rows, self.tokens_are_focused);
        } else if let Some(action) = command.action() {
            self.act(action, session);
        }
    }

    fn paste(&mut self, text: &str, _: &mut Session) -> bool {
        self.search(text);
        true
    }

    fn point(&mut self, pointer: Pointer, _: &mut Session) {
        self.handle_pointer(pointer);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        self.follow(session);
        let is_rearranged = self.table.as_mut().is_some_and(|table| table.tick(&self.listing));
        self.settle_selection(is_rearranged);
        self.fetch_selected(now);
        let is_reading =
            self.table.as_ref().is_some_and(|table| self.previews.tick(table, self.cursor.selected) || table.is_busy());
        match self.cleaning.poll() {
            Some(Ok(summary)) => session.tell(summary),
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        self.watch(now, session).min(Wake::soon_if(is_reading || self.fetching.is_busy() || self.cleaning.is_busy()))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), LIST_KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section()]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> anyhow::Result<()> {
        let spec = self.spec.absolute();
        line.word("data");
        line.tokenizers(&[session.tokenizer()], session)?;
        line.flag("--at", Some(self.selected + 1).filter(|&number| number > 1));
        line.flag("--search", self.listing.search.as_ref());
        for (flag, value) in spec.flags() {
            line.flag(flag, value);
        }
        if spec.rules.canonical {
            line.word("--canonical");
        }
        line.encoding(session);
        for path in &spec.paths {
            line.word(path.to_string_lossy());
        }
        line.leave_out("the order", self.listing.order != Listing::default().order);
        line.leave_out("the filter", self.listing.filter != Filter::All);
        Ok(())
    }

    fn before_exit(&mut self) {
        self.sample = None;
    }
}
