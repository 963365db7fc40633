//! The Vocab screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Action {
    Search,
    Sort,
    Merges,
    Undertrained,
    Facet,
    Audit,
    Compare,
    Finding(isize),
    SwitchPane,
    Open,
    Jump(isize),
    Copy,
    Clear,
}

impl Action {
    /// Whether it means anything while the list is of things that are not there.
    pub fn suits_gaps(self) -> bool {
        matches!(
            self,
            Action::Search | Action::Compare | Action::Audit | Action::Finding(_) | Action::Jump(_) | Action::Clear
        )
    }
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Vocab",
    bindings: &[
        bind("/", Action::Search, "search the vocabulary").in_footer("find"),
        bind("R", Action::Merges, "show the merge table by rank, or the tokens again").in_footer("merge list"),
        bind("K", Action::Facet, shared::FILTER).in_footer("filter"),
        bind("s", Action::Sort, shared::SORT).in_footer("sort"),
        bind("A", Action::Audit, "audit the vocabulary").in_footer("audit"),
        command(Action::Undertrained, "list the under-trained tokens first, by the model's weights"),
        bind("a", Action::Compare, shared::ADD_TOKENIZER).in_footer("compare"),
        bind("n", Action::Finding(1), "list the audit's next kind of finding"),
        bind("N", Action::Finding(-1), "list the audit's previous kind of finding"),
        bind("Enter", Action::Open, "walk the token, or go to what it builds").in_wide_footer("open in Walk"),
        bind("Tab Shift-Tab", Action::SwitchPane, "switch between the tokens and what one builds")
            .in_wide_footer("next pane"),
        bind("Home g", Action::Jump(isize::MIN), "select the first"),
        bind("End G", Action::Jump(isize::MAX), "select the last"),
        bind("y", Action::Copy, "copy the id"),
        bind("Esc", Action::Clear, "remove the filters, clear the search, or go back"),
    ],
};
