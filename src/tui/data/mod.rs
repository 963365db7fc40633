//! The Data screen: the rows of a dataset, and the selected one as the model sees it.

mod actions;
mod histogram;
mod keys;
mod list;
mod row;
mod scan;
mod table;
mod view;

use super::{
    canvas::Canvas,
    keys::{Key, Section},
    pickers::{self, Outcome, Picker},
    place::Place,
    screen::{Pointer, Screen, Wake},
    session::Session,
    task::Task,
    widgets::{
        line::Prompt,
        list::{KEYS as LIST_KEYS, ListCursor},
        menu::{self, Menu},
    },
};
use crate::settings::DatasetSpec;
use keys::{KEYS, OPEN, Question};
use mergewalk::{corpus::Seeker, data::Query};
use ratatui::layout::Rect;
use row::Shown;
use scan::Recipe;
use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};
use table::{Filter, Listing, Table};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// What lies over the screen and takes its keys.
enum Popup {
    Picker(Box<Picker<DatasetSpec>>),
    Prompt(Prompt<Question>),
    Filters(Menu<Filter>),
}

#[derive(Default)]
pub struct DataScreen {
    spec: Option<DatasetSpec>,
    /// For the passes over the dataset. By default one core is left for the screen.
    pub threads: Option<NonZeroUsize>,
    table: Option<Table>,
    /// The tokenizer revision, the options and the dataset that the table is for.
    counted: Option<(u64, mergewalk::Options, DatasetSpec)>,
    listing: Listing,
    cursor: ListCursor,
    /// The index of the row that is to be selected, whether or not it has been counted yet.
    selected: usize,
    seeker: Option<Arc<Mutex<Seeker>>>,
    /// Gives nothing if the files have changed, since a row is then no longer where it was counted.
    fetching: Task<Option<Shown>>,
    watching: Task<bool>,
    last_watched: Option<Instant>,
    /// The row that was last asked for.
    fetched: Option<usize>,
    shown: Option<Shown>,
    tokens_are_focused: bool,
    popup: Option<Popup>,
}

impl DataScreen {
    pub fn open(&mut self, spec: DatasetSpec) {
        *self = DataScreen {
            spec: (!spec.paths.is_empty()).then_some(spec),
            threads: self.threads,
            ..DataScreen::default()
        };
    }

    pub fn spec(&self) -> Option<&DatasetSpec> {
        self.spec.as_ref()
    }

    /// Counts again if anything has changed that the rows depend on.
    fn follow(&mut self, session: &Session) {
        // A text from a dataset stands for that dataset, until another is opened here.
        let origin = session.text_origin.as_ref().filter(|origin| self.spec.is_none() && origin.field.is_some());
        if let Some(origin) = origin.filter(|origin| origin.path.is_file()) {
            self.spec = Some(DatasetSpec { paths: vec![origin.path.clone()], ..DatasetSpec::default() });
            self.selected = origin.row.unwrap_or(1) - 1;
        }
        let Some(spec) = &self.spec else { return };
        let (revision, options) = (session.account_revision(), session.options());
        if self.counted.as_ref().is_some_and(|counted| (counted.0, counted.1, &counted.2) == (revision, options, spec))
        {
            return;
        }
        let spare = std::thread::available_parallelism().ok().and_then(|cores| NonZeroUsize::new(cores.get() - 1));
        let corpus = spec.corpus(session.read_options).threads(self.threads.or(spare));
        self.seeker = Some(Arc::new(Mutex::new(Seeker::new(corpus.clone()))));
        self.table = Some(Table::start(Recipe::new(corpus, session.tokenizer(), options, spec.context)));
        (self.counted, self.fetched, self.shown) = (Some((revision, options, spec.clone())), None, None);
        self.fetching.cancel();
        self.watching.cancel();
    }

    /// Looks at the files now and then, and has them counted again if they have changed.
    fn watch(&mut self, now: Instant, session: &mut Session) -> Wake {
        let Some(table) = &self.table else { return Wake::Never };
        if self.watching.poll() == Some(true) {
            session.tell("The dataset has changed on disk, so it was read again.");
            self.counted = None;
            return Wake::Now;
        }
        if now >= *self.last_watched.get_or_insert(now) + WATCH_INTERVAL && !self.watching.is_busy() {
            let recipe = Arc::clone(&table.recipe);
            self.watching.start(move || recipe.files_have_changed());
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
        match table.place_of(self.selected) {
            Some(place) => self.cursor.selected = place,
            None if is_yet_to_come || (table.is_busy() && !is_rearranged) || table.len() == 0 => {}
            None => self.select_place(if self.listing == Listing::default() { usize::MAX } else { 0 }),
        }
    }

    fn select_place(&mut self, place: usize) {
        let Some(table) = &self.table else { return };
        self.cursor.selected = place.min(table.len().saturating_sub(1));
        self.selected = table.row_at(self.cursor.selected).unwrap_or(self.selected);
    }

    fn fetch_selected(&mut self) {
        let (Some(table), Some(seeker), index) = (&self.table, &self.seeker, self.selected) else { return };
        let Some(place) = table.index.place(index).filter(|_| self.fetched != Some(index)) else { return };
        let (recipe, seeker) = (Arc::clone(&table.recipe), Arc::clone(seeker));
        let (query, filter) = (self.listing.search.as_deref().map(Query::from), self.listing.filter);
        self.fetched = Some(index);
        self.fetching.start(move || {
            let record = seeker.lock().unwrap_or_else(PoisonError::into_inner).fetch(&place);
            let row = recipe.checker().examine(&recipe.corpus, &place, record);
            let found = query.and_then(|query| row.find(&query, &recipe.tokenizer));
            (!recipe.files_have_changed()).then(|| Shown::new(index, row, found, filter))
        });
    }

    fn poll_picker(&mut self, session: &mut Session) -> Wake {
        let Some(Popup::Picker(picker)) = &mut self.popup else { return Wake::Never };
        match picker.poll(session) {
            Outcome::Pending(wake) => return wake,
            Outcome::Picked(spec) => {
                self.open(DatasetSpec { context: self.spec.as_ref().and_then(|old| old.context), ..spec })
            }
        }
        Wake::Never
    }
}

impl Screen for DataScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if self.popup.is_some() {
            self.popup_key(key, session);
        } else if let Some(rows) = LIST_KEYS.action(key) {
            self.move_by(rows, self.tokens_are_focused);
        } else {
            let Some(action) = OPEN.action(key).or(KEYS.action(key)) else { return false };
            self.act(action, session);
        }
        true
    }

    fn paste(&mut self, text: &str, _: &mut Session) -> bool {
        match &mut self.popup {
            Some(Popup::Picker(picker)) => picker.paste(text),
            Some(Popup::Prompt(prompt)) => prompt.input.paste(text),
            Some(Popup::Filters(menu)) => menu.paste(text),
            None if self.spec.is_some() => self.search(text),
            None => return false,
        }
        true
    }

    fn point(&mut self, pointer: Pointer, _: &mut Session) {
        self.handle_pointer(pointer);
    }

    fn tick(&mut self, now: Instant, session: &mut Session) -> Wake {
        let picker = self.poll_picker(session);
        self.follow(session);
        let is_rearranged = self.table.as_mut().is_some_and(|table| table.tick(&self.listing));
        self.settle_selection(is_rearranged);
        self.fetch_selected();
        if let Some(fetched) = self.fetching.poll() {
            if fetched.is_none() {
                // The files are known to have changed, so the next look at them is not put off.
                self.last_watched = now.checked_sub(WATCH_INTERVAL);
            }
            self.shown = fetched;
        }
        let watch = self.watch(now, session);
        picker.min(watch).min(Wake::soon_if(self.fetching.is_busy() || self.table.as_ref().is_some_and(Table::is_busy)))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        view::draw(self, canvas, area);
        match &self.popup {
            Some(Popup::Picker(picker)) => picker.draw(canvas, area),
            Some(Popup::Prompt(prompt)) => prompt.draw(canvas, area),
            Some(Popup::Filters(menu)) => menu.draw(canvas, area),
            None => {}
        }
    }

    fn active_keys(&self) -> Vec<Section> {
        match &self.popup {
            Some(Popup::Picker(_)) => pickers::keys(),
            Some(Popup::Prompt(prompt)) => prompt.keys(),
            Some(Popup::Filters(_)) => vec![menu::KEYS.section()],
            None if self.spec.is_none() => vec![OPEN.section()],
            None => self.all_keys(),
        }
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), OPEN.section(), LIST_KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section(), OPEN.section()]
    }

    fn place(&self, _: &Session) -> Place {
        let shown = Place::of([("data", true)])
            .leaving_out("the order", self.listing.order != Listing::default().order)
            .leaving_out("the filter", self.listing.filter != Filter::All);
        Place { at: Some(self.selected + 1).filter(|&number| number > 1), search: self.listing.search.clone(), ..shown }
    }

    fn open_at(&mut self, place: &Place, _: &mut Session) {
        self.selected = place.at.unwrap_or(1).saturating_sub(1);
        self.listing.search = place.search.clone().filter(|search| !search.is_empty());
    }

    fn is_typing(&self) -> bool {
        self.popup.is_some()
    }
}
