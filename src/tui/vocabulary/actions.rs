//! What the Vocab screen's keys and clicks do.

use super::{
    VocabScreen, audit,
    browser::{self, Filter, Listing},
    keys::Action,
    view,
};
use crate::tui::{
    canvas::Pointer,
    pickers::Picker,
    session::{Link, Request, Session},
    widgets::{
        list::ListCursor,
        menu::{Entry, Menu},
    },
};
use mergewalk::{
    explain::{Finding, MergeColumn, Order},
    text::grouped,
    vocab::TokenId,
    weights::has_weights,
};

fn after<T: Copy + PartialEq>(all: &[T], current: T) -> T {
    all.iter().copied().cycle().skip_while(|&each| each != current).nth(1).unwrap_or(current)
}

impl VocabScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            _ if !self.gaps.is_empty() && !action.suits_gaps() => {}
            Action::Search => {
                self.leave_gaps();
                self.browser.is_typing = true;
                self.builds_are_focused = false;
            }
            Action::Sort => {
                // From the first row, sorting is a way to see what comes first.
                self.wanted = self.browser.selected().filter(|_| self.browser.cursor.selected > 0);
                self.browser.set_listing(match self.browser.listing {
                    Listing::Tokens(Order::Id) if has_weights(session.tokenizer()) => Listing::Undertrained,
                    Listing::Undertrained => Listing::Tokens(after(Order::ALL, Order::Id)),
                    Listing::Tokens(order) => Listing::Tokens(after(Order::ALL, order)),
                    Listing::Merges(column) => Listing::Merges(after(MergeColumn::ALL, column)),
                });
            }
            Action::Merges if !session.tokenizer().model().kind().is_bpe() => {
                session.tell(format!("A {} model has no merges.", session.tokenizer().model().kind().name()))
            }
            Action::Merges => {
                self.wanted = self.browser.selected();
                self.browser.set_listing(match self.browser.listing {
                    Listing::Tokens(_) | Listing::Undertrained => Listing::Merges(MergeColumn::default()),
                    Listing::Merges(_) => Listing::default(),
                });
            }
            Action::Undertrained => self.browser.set_listing(Listing::Undertrained),
            Action::Compare => {
                let picker = Picker::of_tokenizers("Compare with the vocabulary of", session);
                session.ask(picker, |screen: &mut VocabScreen, other, _| {
                    screen.compare_with(other);
                    Ok(())
                });
            }
            Action::Facet => self.wants_facets = true,
            Action::Audit => self.filter_by(self.finding.xor(Some(0)), self.facet),
            Action::Finding(by) => {
                let count = self.overview.get().map_or(1, |overview| overview.audit.findings.len().max(1));
                let next = self.finding.map_or(0, |index| (index + count).saturating_add_signed(by) % count);
                self.filter_by(Some(next), self.facet);
            }
            Action::SwitchPane => self.builds_are_focused = !self.builds_are_focused && !self.built(session).is_empty(),
            Action::Open if self.builds_are_focused => self.go_to_built(session),
            Action::Open => self.walk_selection(session),
            Action::Jump(rows) => self.move_by(rows, session),
            Action::Copy => session.copy_ids(self.browser.selected().into_iter(), None),
            Action::Clear if self.finding.or(self.facet).is_some() => self.filter_by(None, None),
            Action::Clear if self.browser.has_query() => {
                self.wanted = self.browser.selected();
                self.browser.clear();
            }
            Action::Clear => session.request(Request::Back),
        }
    }

    pub(super) fn shows_view_of(&self, action: Action) -> bool {
        match action {
            Action::Merges => matches!(self.browser.listing, Listing::Merges(_)),
            Action::Audit => self.finding.is_some(),
            _ => false,
        }
    }

    pub(super) fn move_by(&mut self, rows: isize, session: &Session) {
        if !self.gaps.is_empty() {
            self.gap_cursor.move_by(rows, self.gaps.len());
        } else if self.builds_are_focused {
            self.builds.move_by(rows, self.built(session).len());
        } else {
            self.browser.move_by(rows);
            self.builds = ListCursor::default();
        }
    }

    pub(super) fn filter_by(&mut self, finding: Option<usize>, facet: Option<usize>) {
        self.finding = finding;
        self.facet = facet;
        self.builds_are_focused = false;
        self.gaps = self.shown_finding().map(Finding::gaps).unwrap_or_default();
        self.gap_cursor = ListCursor::default();
        let filter =
            |family: &str, name: &str, ids: &[TokenId]| Filter { name: format!("{family}: {name}"), ids: ids.into() };
        let by_finding = self.shown_finding().map(|found| filter("audit", found.kind.name(), &found.ids));
        let facet = self.overview.get().zip(facet).and_then(|(overview, index)| overview.facets.get(index));
        let by_facet = facet.map(|facet| filter(facet.family, facet.name, &facet.ids));
        self.browser.set_filters(by_finding.into_iter().chain(by_facet).collect());
    }

    /// Brings the list of tokens back for a search.
    pub(super) fn leave_gaps(&mut self) {
        if !self.gaps.is_empty() {
            self.filter_by(None, self.facet);
        }
    }

    /// Opens the menu of facets, once they are known.
    pub(super) fn offer_facets(&mut self, session: &mut Session) {
        let Some(overview) = self.overview.get().filter(|_| self.wants_facets) else { return };
        let facets = overview.facets.iter().enumerate();
        let facets = facets.map(|(index, facet)| Entry {
            group: facet.family,
            name: facet.name,
            note: grouped(facet.ids.len()),
            value: Some(index),
        });
        let all = Entry { group: "", name: "every token", note: String::new(), value: None };
        let menu = Menu::new("Filter", [all].into_iter().chain(facets).collect());
        self.wants_facets = false;
        session.ask(menu, |screen: &mut VocabScreen, facet, _| {
            screen.filter_by(screen.finding, facet);
            Ok(())
        });
    }

    /// Selects a token, and lifts whatever keeps it out of the list.
    pub fn go_to(&mut self, id: TokenId) {
        self.overlap = None;
        if !self.gaps.is_empty() || !self.browser.select(id) {
            self.browser.clear();
            self.browser.set_listing(Listing::default());
            self.filter_by(None, None);
        }
        self.wanted = Some(id);
        self.builds = ListCursor::default();
        self.builds_are_focused = false;
    }

    fn go_to_built(&mut self, session: &Session) {
        if let Some(&id) = self.built(session).get(self.builds.selected) {
            self.go_to(id);
        }
    }

    fn walk_selection(&self, session: &mut Session) {
        let token = self.browser.selected().and_then(|id| session.tokenizer().vocab().token(id));
        match token.map(|token| String::from_utf8(token.text().into_owned())) {
            Some(Ok(text)) => session.follow(Link::to_walk(None, false).with_input(session.options().input(&text))),
            Some(Err(_)) => session.tell("This token is only part of a character, so no text is just this token."),
            None => {}
        }
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer, session: &Session) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        self.builds_are_focused = target.zone == view::BUILDS_ZONE;
        match (pointer, target.zone) {
            (Pointer::Wheel(_, rows), _) => self.move_by(3 * rows, session),
            (Pointer::Click(_), browser::ZONE) => {
                (self.browser.cursor.selected, self.builds) = (target.index, ListCursor::default())
            }
            (Pointer::Click(_), view::BUILDS_ZONE) => {
                self.builds.selected = target.index;
                self.go_to_built(session);
            }
            (Pointer::Click(_), audit::ZONE) => self.filter_by(Some(target.index), self.facet),
            (Pointer::Click(_), audit::GAPS_ZONE) => self.gap_cursor.selected = target.index,
            (Pointer::Click(_), _) => {}
        }
    }
}
