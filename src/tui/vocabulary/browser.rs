//! A searchable list of tokens, or of the merges that make them. The Vocabulary pane and the Vocab screen each have one.

use super::table;
use crate::tui::{
    canvas::{Canvas, Pen},
    job::Derived,
    keys::{Key, Keymap, bind},
    session::Session,
    widgets::{line::LineInput, list::ListCursor},
};
use mergewalk::{
    explain::{MergeColumn, Order, Query},
    text::{counted, grouped},
    vocab::TokenId,
    weights::Undertraining,
};
use ratatui::layout::Rect;
use std::sync::Arc;

pub use table::ZONE;

const SYNTAX: &str = "Search by text, by id (496), by bytes (0xE4B8) or by /regex/.";

#[derive(Clone, Copy)]
pub enum SearchAction {
    Keep,
    Clear,
    Move(isize),
}

pub const SEARCH_KEYS: Keymap<SearchAction> = Keymap {
    title: "Searching: text, 496, 0xE4B8 or /regex/",
    bindings: &[
        bind("Enter", SearchAction::Keep, "keep the results").in_footer("keep"),
        bind("↓", SearchAction::Move(1), "select the next").in_footer("next"),
        bind("↑", SearchAction::Move(-1), "select the previous").in_footer("previous"),
        bind("Esc", SearchAction::Clear, "clear the search").always_in_footer("clear"),
    ],
};

/// What is listed, and in which order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Tokens(Order),
    Merges(MergeColumn),
    /// Tokens, the least trained first.
    Undertrained,
}

impl Default for Listing {
    fn default() -> Self {
        Listing::Tokens(Order::default())
    }
}

/// Sorted ids to which the list is limited, and their name.
#[derive(Clone)]
pub struct Filter {
    pub name: String,
    pub ids: Arc<[TokenId]>,
}

#[derive(Default)]
pub struct Browser {
    query: LineInput,
    pub is_typing: bool,
    pub listing: Listing,
    pub filters: Vec<Filter>,
    /// It is there once the model's weights have been read.
    pub undertraining: Option<Arc<Undertraining>>,
    /// For merges, the tokens that they make.
    results: Vec<TokenId>,
    /// How many more the query has, which the filters keep out.
    pub filtered_out: usize,
    pub cursor: ListCursor,
    error: Option<String>,
    /// The results, and the number that the filters keep out.
    search: Derived<SearchKey, (Vec<TokenId>, usize)>,
}

/// The tokenizer's revision, the query, the listing and the names of the filters.
type SearchKey = (u64, String, Listing, Vec<String>);

impl Browser {
    pub fn has_query(&self) -> bool {
        self.is_typing || !self.query.text().is_empty()
    }

    pub fn query(&self) -> &str {
        self.query.text()
    }

    pub fn clear(&mut self) {
        self.query = LineInput::default();
        self.is_typing = false;
    }

    pub fn set_listing(&mut self, listing: Listing) {
        self.listing = listing;
    }

    pub fn set_filters(&mut self, filters: Vec<Filter>) {
        self.filters = filters;
    }

    /// Handles a key while the query is being typed.
    pub fn type_key(&mut self, key: Key) {
        match SEARCH_KEYS.action(key) {
            Some(SearchAction::Keep) => self.is_typing = false,
            Some(SearchAction::Clear) => self.clear(),
            Some(SearchAction::Move(rows)) => self.move_by(rows),
            None => _ = self.query.key(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.query.paste(text);
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor.move_by(rows, self.results.len());
    }

    pub fn selected(&self) -> Option<TokenId> {
        self.results.get(self.cursor.selected).copied()
    }

    /// Selects a token if it is listed, and says whether it is.
    pub fn select(&mut self, id: TokenId) -> bool {
        // In the full list, a token is at its id or just before.
        let near = self.results[..self.results.len().min(id as usize + 1)].iter().rposition(|&listed| listed == id);
        let found = near.or_else(|| self.results.iter().position(|&listed| listed == id));
        found.inspect(|&index| self.cursor = ListCursor::at(index)).is_some()
    }

    /// Searches again if anything changed, and says whether results are still to come.
    pub fn tick(&mut self, session: &Session) -> bool {
        let is_waiting = match self.listing {
            Listing::Tokens(_) => false,
            Listing::Merges(_) => session.lineage().is_none(),
            Listing::Undertrained => self.undertraining.is_none(),
        };
        if is_waiting {
            self.results.clear();
            self.search.reset();
            return true;
        }
        let filter_names = self.filters.iter().map(|filter| filter.name.clone()).collect();
        let key = (session.tokenizer_revision(), self.query().to_owned(), self.listing, filter_names);
        self.search.refresh(key, |job| {
            let model = session.tokenizer().model().clone();
            let lineage = session.lineage().cloned();
            let listing = self.listing;
            let filters = self.filters.clone();
            let undertraining = self.undertraining.clone();
            let query = self.query.text().parse::<Query>();
            self.error = query.as_ref().err().map(ToString::to_string);
            job.spawn(move || {
                let mut found = match (query, listing, lineage) {
                    (Ok(query), Listing::Tokens(order), _) => query.search(model.vocab(), order),
                    (Ok(query), Listing::Merges(column), Some(lineage)) => {
                        lineage.search(model.vocab(), &query, column).iter().map(|rule| rule.result).collect()
                    }
                    (Ok(query), Listing::Undertrained, _) => {
                        let mut ids = query.search(model.vocab(), Order::default());
                        undertraining.iter().for_each(|scores| scores.sort(&mut ids));
                        ids
                    }
                    _ => Vec::new(),
                };
                let unfiltered = found.len();
                found.retain(|id| filters.iter().all(|filter| filter.ids.binary_search(id).is_ok()));
                let filtered_out = unfiltered - found.len();
                (found, filtered_out)
            });
        });
        if let Some((results, filtered_out)) = self.search.take() {
            self.results = results;
            self.filtered_out = filtered_out;
            self.cursor = ListCursor::default();
        }
        self.search.is_busy()
    }

    fn noun(&self) -> &'static str {
        if matches!(self.listing, Listing::Merges(_)) { "merge" } else { "token" }
    }

    /// Writes the query, or else the size of the list, on a pane's top edge.
    pub fn draw_title(&self, pen: &mut Pen<'_, '_>) {
        let theme = pen.canvas.theme;
        pen.text("─ ", theme.border);
        if self.has_query() {
            self.query.draw(pen.text("/", theme.accent), self.is_typing);
            pen.text(&format!("  {} ", grouped(self.results.len())), theme.quiet);
        } else {
            pen.text(&format!("{} ", counted(self.results.len(), self.noun())), theme.quiet);
        }
    }

    pub fn draw_list(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let theme = canvas.theme;
        let vocab = session.tokenizer().vocab();
        let window = self.cursor.window(self.results.len(), area.height.saturating_sub(1));
        let rows = table::Rows {
            ids: &self.results[window.clone()],
            first: window.start,
            selected: self.cursor.selected,
            vocab,
            undertraining: self.undertraining.as_deref(),
        };
        let (message, style) = match (self.listing, session.lineage(), &self.error) {
            (Listing::Merges(_), None, _) => ("Merging every token…".to_owned(), theme.quiet),
            (Listing::Undertrained, ..) if self.undertraining.is_none() => {
                ("Reading the embedding…".to_owned(), theme.quiet)
            }
            (.., Some(why)) => (why.clone(), theme.bad),
            _ if self.results.is_empty() && !self.search.is_busy() => match self.filtered_out {
                0 => (format!("No {} matches. {SYNTAX}", self.noun()), theme.quiet),
                count => (format!("The filter hides all {}; Esc removes it.", counted(count, self.noun())), theme.next),
            },
            (Listing::Merges(_), Some(lineage), _) => return rows.draw_merges(canvas, area, lineage),
            (Listing::Tokens(_) | Listing::Undertrained, ..) => return rows.draw_tokens(canvas, area),
        };
        canvas.paragraph(area, &message, style);
    }
}
