//! Opens the explorer on a state.

use super::State;
use crate::{
    settings::{DEFAULT_TOKENIZER, Freshness, TokenizerSpec},
    tui::{App, Session, Tab, ThemeChoice, ViewFlags, saved_tokenizer::Opener, session::OwnedInput},
};
use anyhow::Result;
use mergewalk::Tokenizer;

impl App {
    /// Opens the view that a command line asks for. Several tokenizers are compared, unless it names a screen.
    pub fn apply_flags(&mut self, flags: &ViewFlags) -> Result<()> {
        let mut state = State::of(&self.screens, &self.session);
        if flags.tokenizers.len() > 1 {
            state.screen = Tab::Compare;
        }
        state.apply_flags(flags);
        let open = |spec: &TokenizerSpec| spec.open(Freshness::Cached, &|_| {});
        state.restore_screens(self, &mut Opener::new(&open))
    }
}

impl State {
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
