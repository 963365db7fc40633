//! Moving between places. Following a link adds to the history, and `Esc` takes the last visit back.

use super::{
    history::Visit,
    saved_tokenizer::Opener,
    screens::{Place, Screens, Tab},
    session::{Destination, Link, OwnedInput, Session},
};
use crate::settings::{Freshness, TokenizerSpec};
use anyhow::Result;

impl Screens {
    pub(super) fn follow(&mut self, Link { to, tokenizer, input }: Link, session: &mut Session) {
        let tab = match to {
            Destination::Here => self.tab,
            Destination::Walk { .. } | Destination::Lattice => Tab::Walk,
            Destination::Compare(_) => Tab::Compare,
            Destination::Vocab(_) => Tab::Vocab,
        };
        self.history.push(Visit {
            from: self.save(self.tab, session),
            displaced: (input.is_some() && tab == Tab::Walk && self.tab != tab).then(|| self.save(tab, session)),
            tokenizer: tokenizer.is_some().then(|| session.tokenizer().into()),
            input: input.is_some().then(|| session.owned_input()),
        });
        if let Some(tokenizer) = tokenizer {
            session.set_tokenizer(tokenizer);
        }
        if let Some(input) = input {
            let is_lent = session.is_text_lent() || input.text != session.text();
            session.set_input(OwnedInput { is_lent, ..input });
        }
        self.tab = tab;
        match to {
            Destination::Here => {}
            Destination::Walk { select, step, asks_why } => self.walk.enter(select, step, asks_why, session),
            Destination::Lattice => self.walk.enter_lattice(session),
            Destination::Compare(tokenizers) => self.compare.enter(tokenizers, session),
            Destination::Vocab(id) => self.vocab.go_to(id),
        }
    }

    /// Shows a screen that was asked for by name. If the history leads back to it, that way is taken.
    pub(super) fn switch_to(&mut self, tab: Tab, session: &mut Session) {
        if tab == self.tab {
            return;
        }
        self.shown_mut().stop_typing(session);
        if self.history.iter().any(|visit| visit.from.tab() == tab) {
            while self.tab != tab {
                self.go_back(session);
            }
        } else {
            if !self.history.is_empty() {
                self.history.push(Visit::from(self.save(self.tab, session)));
            }
            self.tab = tab;
        }
    }

    pub(super) fn go_back(&mut self, session: &mut Session) {
        let Some(visit) = self.history.pop() else { return };
        self.tab = visit.from.tab();
        session.token_in_play = None;
        // Only a history that was resumed from disk has tokenizers that are not open yet.
        let open = |spec: &TokenizerSpec| spec.open(Freshness::Cached, &|_| {});
        if let Err(error) = self.undo(visit, session, &mut Opener::new(&open)) {
            session.fail(error);
        }
    }

    fn undo(&mut self, visit: Visit<Place>, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
        // A text that the user has edited since is theirs, and stays.
        let is_lent = session.is_text_lent();
        match visit.input {
            Some(input) if is_lent => session.set_input(input),
            Some(input) => session.set_pair_and_options(input.pair.clone(), input.options()),
            None => {}
        }
        if let Some(saved) = visit.tokenizer.filter(|saved| *saved != session.tokenizer().into())
            && let Some(tokenizer) = opener.open(&saved)?
        {
            session.set_tokenizer(tokenizer);
            session.notice = None;
        }
        if let Some(displaced) = visit.displaced.filter(|_| is_lent) {
            self.restore(&displaced, session, opener)?;
        }
        self.restore(&visit.from, session, opener)
    }
}
