//! The Vocab screen: every token and merge, with a token's tree and what it goes on to build.

mod actions;
mod audit;
pub mod browser;
pub mod detail;
mod keys;
mod overlap;
mod state;
mod table;
mod view;

use super::{
    canvas::{Canvas, Pointer},
    command_line::CommandLine,
    job::{Derived, Tracker},
    keys::{Command, Key, Section},
    screen::{Legend, Screen, Wake},
    session::Session,
    widgets::list::{self, ListCursor},
};
use browser::{Browser, Listing, SEARCH_KEYS};
use keys::{Action, KEYS};
use mergewalk::{
    Tokenizer,
    explain::{Audit, Facet, Finding, Gap, Order},
    pipeline::TokenRole,
    vocab::TokenId,
    weights::{Undertraining, WeightsError},
};
use overlap::OverlapView;
use ratatui::layout::Rect;
use std::{sync::Arc, time::Instant};

const LEGEND: Legend = &[
    ("Vocabulary", "every token, or those that match a search or a filter"),
    ("id", "the number that the model gets for a token"),
    ("rank", "the priority of the merge that makes it: the lowest is first"),
    ("length", "the number of bytes in a token"),
    ("trained", "the distance from rows that were never trained; low is suspect"),
    ("Token", "the selected token, with the tree of merges that builds it"),
    ("Builds", "the tokens that have the selected one as a half"),
    ("· ↵ ‹E4›", "a space, a newline, and one byte of a longer character"),
    ("BOS EOS", "the tokens that start and end a text"),
    ("PAD UNK", "the tokens that fill a batch and stand for unknown text"),
    ("guessed", "no file gives the token this role, but its name suggests it"),
];

/// What takes a pass over the whole vocabulary.
struct Overview {
    audit: Audit,
    facets: Vec<Facet>,
}

#[derive(Default)]
pub struct VocabScreen {
    browser: Browser,
    roles: Option<[TokenRole; 4]>,
    /// The revision of the tokenizer that the roles and the filters are for.
    tokenizer: Tracker<u64>,
    overview: Derived<u64, Overview>,
    undertraining: Derived<u64, Result<Arc<Undertraining>, WeightsError>>,
    /// Whether the audit is shown, and which of its findings filters the list.
    finding: Option<usize>,
    /// What that finding lists in place of tokens, if it is about things that are not there.
    gaps: Vec<Gap>,
    gap_cursor: ListCursor,
    /// Which of the overview's facets filters the list.
    facet: Option<usize>,

    wants_facets: bool,
    builds: ListCursor,
    builds_are_focused: bool,
    /// A token to select once the list has it.
    wanted: Option<TokenId>,
    /// The last token that came from the Walk screen, so that only another one moves the selection.
    brought: Option<TokenId>,
    /// A second vocabulary, which takes over the screen.
    overlap: Option<OverlapView>,
}

impl VocabScreen {
    pub fn compare_with(&mut self, other: Tokenizer) {
        self.overlap = Some(OverlapView::new(other));
    }

    pub fn other(&self) -> Option<&Tokenizer> {
        self.overlap.as_ref().map(|overlap| &overlap.other)
    }

    fn act_on_overlap(&mut self, action: overlap::Action, session: &mut Session) {
        match (action, &mut self.overlap) {
            (overlap::Action::Replace, _) => self.act(Action::Compare, session),
            (overlap::Action::Back, Some(view)) if view.tokens_are_focused => view.tokens_are_focused = false,
            (overlap::Action::Close | overlap::Action::Back, _) | (_, None) => self.overlap = None,
            (_, Some(view)) => view.act(action, session),
        }
    }

    /// The tokens that the selected one is half of.
    fn built<'s>(&self, session: &'s Session) -> &'s [TokenId] {
        session.lineage().zip(self.browser.selected()).map_or(&[], |(lineage, id)| lineage.builds(id))
    }

    fn shown_finding(&self) -> Option<&Finding> {
        self.overview.get()?.audit.findings.get(self.finding?)
    }

    /// The first of the audit's findings that lists a token.
    fn finding_with(&self, id: Option<TokenId>) -> Option<usize> {
        let findings = &self.overview.get()?.audit.findings;
        let id = id?;
        findings.iter().position(|finding| finding.ids.binary_search(&id).is_ok())
    }

    fn follow_tokenizer(&mut self, session: &Session) {
        if self.tokenizer.has_changed(session.tokenizer_revision()) {
            self.roles = Some(session.tokenizer().roles());
            self.overview.reset();
            self.filter_by(self.finding.map(|_| 0), None);
            self.browser.undertraining = None;
            self.undertraining.reset();
            if !session.tokenizer().model().kind().is_bpe() && self.browser.listing != Listing::Undertrained {
                self.browser.set_listing(Listing::default());
            }
        }
    }

    fn refresh_undertraining(&mut self, session: &mut Session) {
        self.undertraining.refresh(session.tokenizer_revision(), |job| {
            let model = session.tokenizer().clone();
            job.spawn_background(move || Undertraining::of(&model).map(Arc::new));
        });
        self.undertraining.poll();
        match self.undertraining.get() {
            Some(Ok(scores)) => self.browser.undertraining = Some(Arc::clone(scores)),
            Some(Err(why)) if self.browser.listing == Listing::Undertrained => {
                session.tell(format!("The tokens cannot be ranked by training: {why}."));
                self.browser.set_listing(Listing::Tokens(Order::Rank));
            }
            _ => {}
        }
    }

    fn refresh_overview(&mut self, session: &mut Session) {
        session.want_lineage();
        let Some(lineage) = session.lineage() else { return };
        self.overview.refresh(session.tokenizer_revision(), |job| {
            let tokenizer = session.tokenizer().clone();
            let lineage = Arc::clone(lineage);
            job.spawn_background(move || Overview {
                audit: Audit::of(&tokenizer, &lineage),
                facets: Facet::all(tokenizer.vocab()),
            });
        });
        if self.overview.poll() && self.finding.or(self.facet).is_some() {
            let lists_wanted = self.shown_finding().zip(self.wanted).is_none_or(|(found, id)| found.ids.contains(&id));
            let finding = self.finding_with(self.wanted).filter(|_| !lists_wanted).or(self.finding);
            self.filter_by(finding, self.facet);
        }
    }
}

impl Screen for VocabScreen {
    fn perform(&mut self, command: Command, session: &mut Session) {
        if let Some(action) = command.action() {
            self.act_on_overlap(action, session);
        } else if let Some(list::Move(rows)) = command.action() {
            match &mut self.overlap {
                Some(view) => view.move_by(rows),
                None => self.move_by(rows, session),
            }
        } else if let Some(action) = command.action() {
            // Every other action is about one vocabulary.
            self.overlap = None;
            if !(command.is_from_palette && self.shows_view_of(action)) {
                self.act(action, session);
            }
        }
    }

    fn is_typing(&self) -> bool {
        self.browser.is_typing
    }

    fn type_key(&mut self, key: Key, _: &mut Session) {
        self.browser.type_key(key);
    }

    fn stop_typing(&mut self, _: &mut Session) {
        self.browser.is_typing = false;
    }

    fn paste(&mut self, text: &str, _: &mut Session) -> bool {
        self.overlap = None;
        self.leave_gaps();
        self.browser.paste(text);
        true
    }

    fn point(&mut self, pointer: Pointer, session: &mut Session) {
        match &mut self.overlap {
            Some(overlap) => overlap.point(pointer),
            None => self.handle_pointer(pointer, session),
        }
    }

    fn tick(&mut self, _: Instant, session: &mut Session) -> Wake {
        if let Some(overlap) = &mut self.overlap {
            return Wake::soon_if(overlap.tick(session));
        }
        self.follow_tokenizer(session);
        if let Some(id) = session.token_in_play.take().filter(|&id| self.brought.replace(id) != Some(id)) {
            // A token that was asked for by name wins over the one that it was found beside.
            self.go_to(self.wanted.unwrap_or(id));
        }
        self.refresh_overview(session);
        self.refresh_undertraining(session);
        self.offer_facets(session);
        let is_searching = self.browser.tick(session);
        let has_overview = self.overview.get().is_some();
        let awaits_filter = self.finding.or(self.facet).is_some() && !has_overview;
        if let Some(id) = self.wanted.take_if(|_| !is_searching && !awaits_filter) {
            self.browser.select(id);
        }
        Wake::soon_if(is_searching || !has_overview || self.undertraining.is_busy())
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        match &self.overlap {
            Some(overlap) => overlap.draw(canvas, area),
            None => view::draw(self, canvas, area, session),
        }
    }

    fn active_keys(&self) -> Vec<Section> {
        if self.overlap.is_some() {
            return vec![overlap::KEYS.section(), list::KEYS.section(), KEYS.section().without_footer()];
        } else if self.browser.is_typing {
            return vec![SEARCH_KEYS.section()];
        }
        let mut own = KEYS.section();
        own.hints.retain(|hint| self.gaps.is_empty() || hint.action.action().is_some_and(Action::suits_gaps));
        vec![own, list::KEYS.section()]
    }

    fn all_keys(&self) -> Vec<Section> {
        vec![KEYS.section(), list::KEYS.section(), SEARCH_KEYS.section(), overlap::KEYS.section()]
    }

    fn commands(&self) -> Vec<Section> {
        vec![KEYS.section()]
    }

    fn legend(&self) -> Legend {
        LEGEND
    }

    fn write_command(&self, line: &mut CommandLine, session: &Session) -> anyhow::Result<()> {
        line.tokenizers(&[vec![session.tokenizer()], self.tokenizers()].concat(), session)?;
        if self.overlap.is_some() {
            line.views("overlap", &[]);
            line.leave_out("which tokens are listed", true);
            return Ok(());
        }
        let listing = self.browser.listing;
        let is_sorted =
            ![Listing::default(), Listing::Merges(Default::default()), Listing::Undertrained].contains(&listing);
        let opens_first =
            self.browser.cursor.selected == 0 && !is_sorted && self.facet.is_none() && self.finding <= Some(0);
        let at = self.browser.selected().filter(|_| !opens_first);
        let has_other_finding = self.finding.is_some_and(|index| index != self.finding_with(at).unwrap_or(0));
        line.views(
            "vocab",
            &[
                ("merges", matches!(listing, Listing::Merges(_))),
                ("audit", self.finding.is_some()),
                ("undertrained", listing == Listing::Undertrained),
            ],
        );
        line.flag("--at", at);
        line.flag("--search", Some(self.browser.query()).filter(|search| !search.is_empty()));
        line.leave_out("the order", is_sorted);
        line.leave_out("the filter", self.facet.is_some() || has_other_finding);
        Ok(())
    }

    fn replace_tokenizers(&mut self, tokenizers: Vec<Tokenizer>) {
        self.overlap = tokenizers.into_iter().next().map(OverlapView::new);
    }

    fn tokenizers(&self) -> Vec<&Tokenizer> {
        self.other().into_iter().collect()
    }
}
