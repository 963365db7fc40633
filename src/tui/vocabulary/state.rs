//! What the Vocab screen saves of itself.

use super::{
    VocabScreen,
    browser::Listing,
    keys::Action,
    overlap::{OverlapView, Selection},
};
use crate::tui::{
    saved_tokenizer::{Opener, SavedTokenizer},
    screen::Persistent,
    session::Session,
    view_flags::ViewFlags,
};
use anyhow::Result;
use mergewalk::{
    explain::{MergeColumn, Order},
    vocab::TokenId,
};
use serde::{Deserialize, Serialize};

const UNDERTRAINED: &str = "undertrained";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    lists_merges: bool,
    /// The name of the column that the list is sorted by, unless that is the usual one.
    order: Option<String>,
    search: String,
    /// The index of the finding that filters the list, if the audit is shown.
    finding: Option<usize>,
    facet: Option<usize>,
    selected: Option<TokenId>,
    /// The second vocabulary, and what is selected in the view of the two.
    other: Option<SavedTokenizer>,
    overlap: Option<Selection>,
    /// A command line has asked for the overlap, and named no second vocabulary.
    #[serde(skip)]
    asks_for_other: bool,
}

impl Persistent for VocabScreen {
    type State = State;

    fn save(&self, _: &Session) -> State {
        let (lists_merges, order) = match self.browser.listing {
            Listing::Tokens(order) => (false, (order != Order::default()).then(|| order.name())),
            Listing::Undertrained => (false, Some(UNDERTRAINED)),
            Listing::Merges(column) => (true, (column != MergeColumn::default()).then(|| column.name())),
        };
        State {
            lists_merges,
            order: order.map(str::to_owned),
            search: self.browser.query().to_owned(),
            finding: self.finding,
            facet: self.facet,
            selected: self.wanted.or(self.browser.selected()),
            other: self.other().map(Into::into),
            overlap: self.overlap.as_ref().and_then(OverlapView::selection),
            asks_for_other: false,
        }
    }

    fn restore(&mut self, state: &State, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        if state.other != self.other().map(Into::into) {
            self.overlap =
                state.other.as_ref().map(|other| opener.open(other)).transpose()?.flatten().map(OverlapView::new);
        }
        if let Some((view, selection)) = self.overlap.as_mut().zip(state.overlap) {
            view.select(selection);
        }
        if state.asks_for_other {
            self.act(Action::Compare, session);
        }
        self.follow_tokenizer(session);
        let is_named = |name| state.order.as_deref() == Some(name);
        self.browser.set_listing(if state.lists_merges && session.tokenizer().model().kind().is_bpe() {
            Listing::Merges(MergeColumn::ALL.iter().copied().find(|column| is_named(column.name())).unwrap_or_default())
        } else if is_named(UNDERTRAINED) {
            Listing::Undertrained
        } else {
            Listing::Tokens(Order::ALL.iter().copied().find(|order| is_named(order.name())).unwrap_or_default())
        });
        self.browser.clear();
        self.browser.paste(&state.search);
        self.filter_by(state.finding, state.facet);
        self.wanted = state.selected;
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if flags.shows("overlap") {
            state.other = flags.tokenizers.get(1).cloned().or(state.other.take());
            state.asks_for_other = state.other.is_none();
        } else if !flags.views.is_empty() {
            state.other = None;
            state.order = flags.shows(UNDERTRAINED).then(|| UNDERTRAINED.to_owned()).or(state.order.take());
            state.lists_merges = flags.shows("merges");
            state.finding = flags.shows("audit").then_some(state.finding.unwrap_or(0));
        }
        state.selected = flags.at.and_then(|id| id.try_into().ok()).or(state.selected);
        if let Some(search) = &flags.search {
            state.search = search.clone();
        }
    }
}
