//! What the Data screen saves of itself.

use super::{
    DataScreen,
    table::{Filter, Listing, Order},
};
use crate::{
    settings::DatasetSpec,
    tui::{saved_tokenizer::Opener, screen::Persistent, session::Session, view_flags::ViewFlags},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    dataset: DatasetSpec,
    /// The index of the selected row.
    row: usize,
    token: Option<usize>,
    tokens_are_focused: bool,
    order: Order,
    /// The name of the filter, if there is one.
    filter: Option<String>,
    search: Option<String>,
}

impl Persistent for DataScreen {
    type State = State;

    fn save(&self, _: &Session) -> State {
        let Listing { order, filter, search } = self.listing.clone();
        State {
            dataset: self.spec.absolute(),
            row: self.selected,
            token: self.wanted_token.or(self.shown.as_ref().map(|shown| shown.token)),
            tokens_are_focused: self.tokens_are_focused,
            order,
            filter: (filter != Filter::All).then(|| filter.name().to_owned()),
            search,
        }
    }

    fn restore(&mut self, state: &State, _: &mut Session, _: &mut Opener<'_>) -> Result<()> {
        if state.dataset != self.spec.absolute() {
            self.open(state.dataset.clone());
        }
        let filter = Filter::all().find(|filter| state.filter.as_deref() == Some(filter.name())).unwrap_or_default();
        self.listing = Listing { order: state.order, filter, search: state.search.clone() };
        self.selected = state.row;
        self.wanted_token = state.token;
        self.tokens_are_focused = state.tokens_are_focused;
        Ok(())
    }

    fn apply_flags(state: &mut State, flags: &ViewFlags) {
        if let Some(number) = flags.at {
            state.row = number.saturating_sub(1);
            state.token = None;
        }
        state.search = flags.search.clone().or(state.search.take()).filter(|search| !search.is_empty());
    }

    fn has_same_input(first: &State, second: &State) -> bool {
        first.dataset == second.dataset
    }
}
