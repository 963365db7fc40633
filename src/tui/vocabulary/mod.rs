//! The Vocab screen: every token and merge, with a token's tree and what it goes on to build.

mod actions;
mod audit;
pub mod browser;
pub mod detail;
mod keys;
mod overlap;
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
        list::{self, ListCursor},
        menu::{self, Menu},
    },
};
use browser::{Browser, Listing, SEARCH_KEYS};
use keys::{Action, KEYS};
use mergewalk::{
    Tokenizer,
    explain::{Audit, Facet, Finding, Gap, MergeColumn},
    pipeline::TokenRole,
    vocab::TokenId,
};
use overlap::OverlapView;
use ratatui::layout::Rect;
use std::{sync::Arc, time::Instant};

/// What takes a pass over the whole vocabulary.
struct Overview {
    audit: Audit,
    facets: Vec<Facet>,
}

#[derive(Default)]
pub struct VocabScreen {
    browser: Browser,
    roles: Option<[TokenRole; 4]>,
    overview: Option<Overview>,
    task: Task<Overview>,
    /// The tokenizer revision that `roles` and `overview` are for.
    studied: u64,
    /// Whether the audit is shown, and which of its findings filters the list.
    finding: Option<usize>,
    /// What that finding lists in place of tokens, if it is about things that are not there.
    gaps: Vec<Gap>,
    gap_cursor: ListCursor,
    /// Which of the overview's facets filters the list.
    facet: Option<usize>,
    facet_menu: Option<Menu<Option<usize>>>,
    wants_facets: bool,
    builds: ListCursor,
    builds_are_focused: bool,
    /// A token to select once the list has it.
    wanted: Option<TokenId>,
    /// The last token that came from the Walk screen, so that only another one moves the selection.
    brought: Option<TokenId>,
    /// A second vocabulary, which takes over the screen.
    overlap: Option<OverlapView>,
    picker: Option<Box<Picker<Tokenizer>>>,
}

impl VocabScreen {
    pub fn compare_with(&mut self, other: Tokenizer) {
        self.overlap = Some(OverlapView::new(other));
    }

    pub fn other(&self) -> Option<&Tokenizer> {
        self.overlap.as_ref().map(|overlap| &overlap.other)
    }

    fn overlap_key(&mut self, key: Key, session: &mut Session) -> bool {
        let Some(view) = &mut self.overlap else { return false };
        match (overlap::KEYS.action(key), list::KEYS.action(key)) {
            (Some(overlap::Action::Replace), _) => self.act(Action::Beside, session),
            (Some(overlap::Action::Close), _) => self.overlap = None,
            (Some(overlap::Action::Back), _) if !view.tokens_are_focused => self.overlap = None,
            (Some(action), _) => view.act(action, session),
            (None, Some(rows)) => view.move_by(rows),
            // Any other key of this screen is about one vocabulary.
            (None, None) => {
                self.overlap.take_if(|_| KEYS.action(key).is_some());
                return false;
            }
        }
        true
    }

    /// The tokens that the selected one is half of.
    fn built<'s>(&self, session: &'s Session) -> &'s [TokenId] {
        session.lineage().zip(self.browser.selected()).map_or(&[], |(lineage, id)| lineage.builds(id))
    }

    fn shown_finding(&self) -> Option<&Finding> {
        self.overview.as_ref()?.audit.findings.get(self.finding?)
    }

    /// The first of the audit's findings that lists a token.
    fn finding_with(&self, id: Option<TokenId>) -> Option<usize> {
        let (findings, id) = (&self.overview.as_ref()?.audit.findings, id?);
        findings.iter().position(|finding| finding.ids.binary_search(&id).is_ok())
    }

    fn follow(&mut self, session: &mut Session) {
        session.want_lineage();
        if std::mem::replace(&mut self.studied, session.tokenizer_revision()) != self.studied {
            (self.roles, self.overview, self.facet_menu) = (Some(session.tokenizer().roles()), None, None);
            self.task.cancel();
            self.filter_by(self.finding.map(|_| 0), None);
            if !session.tokenizer().model().kind().is_bpe() {
                self.browser.set_listing(Listing::default());
            }
        }
        if let Some(lineage) = session.lineage().filter(|_| self.overview.is_none() && !self.task.is_busy()) {
            let (tokenizer, lineage) = (session.tokenizer().clone(), Arc::clone(lineage));
            self.task.start_unhurried(move || Overview {
                audit: Audit::of_tokenizer(&tokenizer, &lineage),
                facets: Facet::all(tokenizer.vocab()),
            });
        }
        if let Some(id) = session.token_in_play.take().filter(|&id| self.brought.replace(id) != Some(id)) {
            // A token that was asked for by name wins over the one that it was found beside.
            self.go_to(self.wanted.unwrap_or(id));
        }
    }
}

impl Screen for VocabScreen {
    fn key(&mut self, key: Key, session: &mut Session) -> bool {
        if let Some(stays_open) = self.picker.as_mut().map(|picker| picker.key(key)) {
            self.picker.take_if(|_| !stays_open);
        } else if self.overlap_key(key, session) {
        } else if let Some(response) = self.facet_menu.as_mut().map(|menu| menu.key(key)) {
            self.heed_menu(response);
        } else if self.browser.is_typing {
            self.browser.type_key(key);
        } else if let Some(rows) = list::KEYS.action(key) {
            self.move_by(rows, session);
        } else {
            let Some(action) = KEYS.action(key) else { return false };
            // A view that is named in the palette is shown, where its key would also hide it.
            if !(key.is_command() && self.shows_view_of(action)) {
                self.act(action, session);
            }
        }
        true
    }

    fn paste(&mut self, text: &str, _: &mut Session) -> bool {
        match (&mut self.picker, &mut self.facet_menu) {
            (Some(picker), _) => picker.paste(text),
            (_, Some(menu)) => menu.paste(text),
            (None, None) => {
                self.overlap = None;
                self.leave_gaps();
                self.browser.paste(text);
            }
        }
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        match (&mut self.picker, &mut self.overlap) {
            (Some(picker), _) => picker.point(pointer),
            (_, Some(overlap)) => overlap.point(pointer),
            (None, None) => self.handle_pointer(pointer, session),
        }
    }

    fn tick(&mut self, _: Instant, session: &mut Session) -> Wake {
        let picking = match self.picker.as_mut().map(|picker| picker.poll(session)) {
            Some(Outcome::Picked(other)) => {
                (self.picker, self.overlap) = (None, Some(OverlapView::new(other)));
                Wake::Never
            }
            Some(Outcome::Pending(wake)) => wake,
            None => Wake::Never,
        };
        if let Some(overlap) = &mut self.overlap {
            return picking.min(Wake::soon_if(overlap.tick(session)));
        }
        self.follow(session);
        if let Some(overview) = self.task.poll() {
            self.overview = Some(overview);
            if let Some(index) = self.finding {
                self.filter_by(self.finding_with(self.wanted).or(Some(index)), None);
            }
        }
        self.offer_facets();
        let is_searching = self.browser.tick(session);
        let awaits_audit = self.finding.is_some() && self.overview.is_none();
        if let Some(id) = self.wanted.take_if(|_| !is_searching && !awaits_audit) {
            self.browser.select(id);
        }
        picking.min(Wake::soon_if(is_searching || self.overview.is_none()))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        match &self.overlap {
            Some(overlap) => overlap.draw(canvas, area),
            None => view::draw(self, canvas, area, session),
        }
        self.picker.iter().for_each(|picker| picker.draw(canvas, area));
        self.facet_menu.iter().for_each(|menu| menu.draw(canvas, area));
    }

    fn active_keys(&self) -> Vec<Section> {
        if self.picker.is_some() {
            return pickers::keys();
        } else if self.overlap.is_some() {
            return vec![overlap::KEYS.section(), list::KEYS.section()];
        } else if self.facet_menu.is_some() {
            return vec![menu::KEYS.section()];
        } else if self.browser.is_typing {
            return vec![SEARCH_KEYS.section()];
        }
        let mut own = KEYS.section();
        own.hints
            .retain(|hint| self.gaps.is_empty() || KEYS.action(Key::command(hint)).is_some_and(Action::suits_gaps));
        vec![own, list::KEYS.section()]
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), list::KEYS.section(), SEARCH_KEYS.section(), overlap::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section()]
    }

    fn place(&self, _: &Session) -> Place {
        if self.overlap.is_some() {
            return Place::of([("overlap", true)]).leaving_out("which tokens are listed", true);
        }
        let (has_merges, has_audit) = (matches!(self.browser.listing, Listing::Merges(_)), self.finding.is_some());
        let is_sorted = ![Listing::default(), Listing::Merges(MergeColumn::default())].contains(&self.browser.listing);
        let shown = Place::of([("vocab", !has_merges && !has_audit), ("merges", has_merges), ("audit", has_audit)]);
        let opens_first =
            self.browser.cursor.selected == 0 && !is_sorted && self.facet.is_none() && self.finding <= Some(0);
        let at = self.browser.selected().filter(|_| !opens_first);
        let has_other_finding = self.finding.is_some_and(|index| index != self.finding_with(at).unwrap_or(0));
        Place {
            at: at.map(|id| id as usize),
            search: Some(self.browser.query().to_owned()).filter(|search| !search.is_empty()),
            ..shown
                .leaving_out("the order", is_sorted)
                .leaving_out("the filter", self.facet.is_some() || has_other_finding)
        }
    }

    fn open_at(&mut self, place: &Place, session: &mut Session) {
        if place.shows("overlap") && self.overlap.is_none() {
            self.act(Action::Beside, session);
        }
        place.search.iter().for_each(|query| self.browser.paste(query));
        if place.shows("merges") {
            self.browser.set_listing(Listing::Merges(MergeColumn::default()));
        }
        (self.finding, self.wanted) = (place.shows("audit").then_some(0), place.at.and_then(|id| id.try_into().ok()));
    }

    fn is_typing(&self) -> bool {
        self.browser.is_typing || self.facet_menu.is_some() || self.picker.is_some()
    }
}
