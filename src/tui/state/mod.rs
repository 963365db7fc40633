//! All that the explorer shows, in a form that can be saved and opened again.

mod store;
mod version_1;

pub use store::Store;

use super::{
    App, Session, Tab, ThemeChoice, ViewFlags,
    history::Visit,
    saved_tokenizer::{Opener, SavedTokenizer},
    screens::Place,
    session::OwnedInput,
};
use crate::settings::{DEFAULT_TOKENIZER, Freshness, TokenizerSpec};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    text::{short_name, visible_within},
};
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
    pub fn of(App { screens, session, .. }: &App) -> State {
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

    /// The explorer as it was. `open` is asked once for each tokenizer.
    pub fn resume(self, theme: ThemeChoice, open: &dyn Fn(&TokenizerSpec) -> Result<Tokenizer>) -> Result<App> {
        let mut opener = Opener::new(open);
        let tokenizer = match opener.open(&self.tokenizer)? {
            Some(tokenizer) => tokenizer,
            None => opener.open_spec(&TokenizerSpec::named(DEFAULT_TOKENIZER))?,
        };
        let OwnedInput { text, pair, .. } = self.input.clone();
        let mut app = App::new(Session::new(tokenizer, self.input.options(), text, pair), theme);
        app.session.set_input(self.input.clone());
        self.restore_screens(&mut app, &mut opener)?;
        if opener.has_left_out {
            app.session.tell(
                "A vocabulary that existed only in memory is left out. Its corpus is on the Train screen, \
                 where Ctrl-s saves a vocabulary.",
            );
        }
        Ok(app)
    }

    fn restore_screens(self, app: &mut App, opener: &mut Opener<'_>) -> Result<()> {
        app.screens.tab = self.screen;
        app.screens.history = self.history;
        self.places.iter().try_for_each(|place| app.screens.restore(place, &mut app.session, opener))
    }
}

impl App {
    /// Opens the view that a command line asks for. Several tokenizers are compared, unless it names a screen.
    pub fn apply_flags(&mut self, flags: &ViewFlags) -> Result<()> {
        let mut state = State::of(self);
        if flags.tokenizers.len() > 1 {
            state.screen = Tab::Compare;
        }
        state.apply_flags(flags);
        let open = |spec: &TokenizerSpec| spec.open(Freshness::Cached, &|_| {});
        state.restore_screens(self, &mut Opener::new(&open))
    }
}
