//! All that the explorer shows, in a form that can be saved and opened again.

mod resume;
mod store;
mod version_1;

pub use store::Store;

use super::{
    Session, Tab, ViewFlags,
    history::Visit,
    saved_tokenizer::SavedTokenizer,
    screens::{Place, Screens},
    session::OwnedInput,
};
use crate::settings::DEFAULT_TOKENIZER;
use mergewalk::text::{short_name, visible_within};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    screen: Tab,
    tokenizer: SavedTokenizer,
    input: OwnedInput,
    /// Where each screen stands.
    places: Vec<Place>,
    history: Vec<Visit<Place>>,
}

impl State {
    pub fn of(screens: &Screens, session: &Session) -> State {
        State {
            screen: screens.tab,
            tokenizer: session.tokenizer().into(),
            input: session.owned_input(),
            places: Tab::ALL.iter().map(|&tab| screens.save(tab, session)).collect(),
            history: screens.history.clone(),
        }
    }

    /// The last input that no link has lent.
    fn users_input(&self) -> &OwnedInput {
        let inputs = self.history.iter().filter_map(|visit| visit.input.as_ref()).chain([&self.input]);
        inputs.rev().find(|input| !input.is_lent).unwrap_or(&self.input)
    }

    fn place_of(&self, tab: Tab) -> Place {
        self.places.iter().find(|place| place.tab() == tab).cloned().unwrap_or_else(|| Place::default_of(tab))
    }

    /// Whether nothing that the user has brought would be lost if one state replaced the other.
    fn has_same_input(&self, other: &State) -> bool {
        let own = self.users_input();
        let others = other.users_input();
        (&own.text, &own.pair) == (&others.text, &others.pair)
            && Tab::ALL.iter().all(|&tab| self.place_of(tab).has_same_input(&other.place_of(tab)))
    }

    /// Its screen, its tokenizer and the start of its text.
    fn summary(&self) -> String {
        let tokenizer = self.tokenizer.spec.as_ref().map_or(DEFAULT_TOKENIZER, |spec| short_name(&spec.name));
        let text = visible_within(self.users_input().text.as_bytes(), 40);
        format!("{}, {tokenizer}: {text}", self.screen.views()[0])
    }

    /// Changes it as a command line asks. Tokenizers that are named take the place of all that were saved.
    pub fn apply_flags(&mut self, flags: &ViewFlags) {
        self.screen = flags.views.first().and_then(|view| Tab::of_view(view)).unwrap_or(self.screen);
        if let Some(first) = flags.tokenizers.first() {
            self.tokenizer = first.clone();
            for visit in &mut self.history {
                visit.tokenizer = None;
            }
        }
        let for_other_screens = ViewFlags { tokenizers: flags.tokenizers.clone(), ..ViewFlags::default() };
        self.places = Tab::ALL.iter().map(|&tab| self.place_of(tab)).collect();
        for place in &mut self.places {
            place.apply_flags(if place.tab() == self.screen { flags } else { &for_other_screens });
        }
    }
}
