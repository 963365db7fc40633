//! The rows that have been counted, and those of them that are listed, in their order.

use super::scan::{Scan, Setup};
use crate::tui::job::Job;
use mergewalk::{
    account::Account,
    check::FindingKind,
    corpus::Place,
    data::{Counts, Index, Query, Summary, Totals, kinds},
};
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, sync::Arc};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Row,
    Tokens,
    Trained,
    Findings,
}

impl Order {
    pub fn next(self) -> Order {
        match self {
            Order::Row => Order::Tokens,
            Order::Tokens => Order::Trained,
            Order::Trained => Order::Findings,
            Order::Findings => Order::Row,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Order::Row => "by row",
            Order::Tokens => "longest first",
            Order::Trained => "least trained first",
            Order::Findings => "most findings first",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    All,
    Faulty,
    Kind(FindingKind),
    InDoubt,
}

impl Filter {
    pub fn all() -> impl Iterator<Item = Filter> {
        [Filter::All, Filter::Faulty].into_iter().chain(kinds().map(Filter::Kind)).chain([Filter::InDoubt])
    }

    pub fn count_in(self, totals: &Totals) -> usize {
        match self {
            Filter::All => totals.records,
            Filter::Faulty => totals.faulty,
            Filter::Kind(kind) => totals.count(kind),
            Filter::InDoubt => totals.in_doubt(),
        }
    }

    pub fn admits(self, row: Summary) -> bool {
        match self {
            Filter::All => true,
            Filter::Faulty => !row.faults.is_empty(),
            Filter::Kind(kind) => row.faults.has(kind),
            Filter::InDoubt => row.mask_source == Some(mergewalk::chat::MaskSource::InDoubt),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Filter::All => "every row",
            Filter::Faulty => "any finding",
            Filter::Kind(kind) => kind.name(),
            Filter::InDoubt => "mask in doubt",
        }
    }
}

/// What the list is to show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub order: Order,
    pub filter: Filter,
    pub search: Option<String>,
}

struct Search {
    scan: Scan<bool>,
    /// For each row so far.
    matches: Vec<bool>,
}

pub struct Table {
    pub setup: Arc<Setup>,
    scan: Scan<(Counts, Place)>,
    pub index: Index,
    pub totals: Totals,
    pub longest: usize,
    listing: Listing,
    search: Option<Search>,
    /// Indices in their order, unless that is every row in turn.
    listed: Option<Vec<u32>>,
    arranging: Job<Vec<u32>>,
    /// The rows that the latest arrangement takes in.
    arranged: Option<usize>,
}

impl Table {
    pub fn start(setup: Arc<Setup>) -> Self {
        let scan = Scan::start(&setup, |row, setup| (row.counts(setup.context), row.place));
        let (index, totals, listing, arranging) = Default::default();
        Table { setup, scan, index, totals, longest: 0, listing, search: None, listed: None, arranging, arranged: None }
    }

    /// Takes in what is new, and says whether the list has been rearranged.
    pub fn tick(&mut self, listing: &Listing) -> bool {
        self.scan.poll(|(counts, place)| {
            let summary = counts.summary;
            if self.index.get(self.longest).is_some_and(|longest| summary.tokens > longest.tokens) {
                self.longest = self.index.len();
            }
            self.index.push(summary, &place);
            self.totals.add(&counts);
        });
        if *listing != self.listing {
            if listing.search != self.listing.search {
                self.search = listing.search.as_deref().map(Query::from).map(|query| Search {
                    scan: Scan::start(&self.setup, move |row, setup| row.find(&query, &setup.tokenizer).is_some()),
                    matches: Vec::new(),
                });
            }
            self.listing = listing.clone();
            self.arranged = None;
            self.arranging.cancel();
        }
        if let Some(Search { scan, matches }) = &mut self.search {
            scan.poll(|is_match| matches.push(is_match));
        }
        if self.listing == Listing::default() {
            return self.listed.take().is_some();
        }
        if self.is_stale() && !self.arranging.is_busy() {
            self.arrange();
        }
        self.arranging.poll().map(|listed| self.listed = Some(listed)).is_some()
    }

    fn known(&self) -> usize {
        self.search.as_ref().map_or(usize::MAX, |search| search.matches.len()).min(self.index.len())
    }

    /// While rows keep coming, the list is made again each time that they have grown by a sixteenth.
    fn is_stale(&self) -> bool {
        let slack = |arranged: usize| if self.progress().is_some() { arranged / 16 } else { 0 };
        self.listing != Listing::default()
            && self.arranged.is_none_or(|arranged| self.known() > arranged + slack(arranged))
    }

    fn arrange(&mut self) {
        let index = self.index.clone();
        let len = self.known();
        let Listing { order, filter, .. } = self.listing.clone();
        let matches = self.search.as_ref().map(|search| search.matches.clone());
        self.arranged = Some(len);
        self.arranging.spawn(move || {
            let is_listed = |&at: &usize| {
                matches.as_ref().is_none_or(|matches| matches[at])
                    && index.get(at).is_some_and(|row| filter.admits(row))
            };
            let mut listed: Vec<_> = (0..len).filter(is_listed).map(|at| at as u32).collect();
            let row = |at: &u32| index.get(*at as usize);
            match order {
                Order::Row => {}
                Order::Tokens => listed.sort_by_key(|at| row(at).map(|row| Reverse(row.tokens))),
                Order::Trained => listed.sort_by_key(|at| row(at).map(|row| row.trained)),
                Order::Findings => listed.sort_by_key(|at| row(at).map(|row| Reverse(row.faults.iter().count()))),
            }
            listed
        });
    }

    /// How far the slowest pass is in percent, or `None` once all are over.
    pub fn progress(&self) -> Option<u64> {
        self.scan.progress().into_iter().chain(self.search.as_ref().and_then(|search| search.scan.progress())).min()
    }

    pub fn is_counting(&self) -> bool {
        self.scan.progress().is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.progress().is_some() || self.arranging.is_busy() || self.is_stale()
    }

    /// What was ignored so far, and the number of checks that cannot pass because of it.
    pub fn coverage(&self) -> (Account, usize) {
        let Some(checker) = self.setup.ready_checker() else { return Default::default() };
        let account = checker.account(&self.totals, &self.scan.account);
        let doubts = checker.doubts(&self.totals, &account);
        let in_doubt = kinds().filter(|kind| doubts.iter().any(|doubt| doubt.kinds.contains(kind))).count();
        (account, in_doubt)
    }

    /// The number of rows in the list.
    pub fn len(&self) -> usize {
        self.listed.as_ref().map_or(self.index.len(), Vec::len)
    }

    /// The index of the row at this place in the list.
    pub fn row_at(&self, place: usize) -> Option<usize> {
        match &self.listed {
            Some(listed) => listed.get(place).map(|&row| row as usize),
            None => (place < self.index.len()).then_some(place),
        }
    }

    pub fn position_of(&self, row: usize) -> Option<usize> {
        match &self.listed {
            Some(listed) => listed.iter().position(|&listed| listed as usize == row),
            None => self.row_at(row),
        }
    }
}
