//! The Compare screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Question {
    Pattern,
    Token,
    Search,
    Line,
}

#[derive(Clone, Copy)]
pub enum Action {
    Difference(isize),
    SelectToken(isize),
    Edit,
    Add,
    Replace,
    Remove,
    NextRow,
    Ask(Question),
    Slide(isize),
    Gallery,
    Diff,
    OpenFile,
    Corpus,
    Regroup,
    Focus(isize),
    Move(isize),
    Page(isize),
    Open,
    Why,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Compare",
    bindings: &[
        bind("n", Action::Difference(1), "go to the next difference, or match").in_footer("next difference"),
        bind("Enter", Action::Open, "step through the selected row, or go to an occurrence").in_footer("open in Walk"),
        bind("N", Action::Difference(-1), "go to the previous difference, or match"),
        bind("Tab", Action::Focus(1), "focus the next pane").in_wide_footer("next pane"),
        bind("Shift-Tab", Action::Focus(-1), "focus the previous pane"),
        bind("e", Action::Edit, "edit the text").in_footer("edit"),
        bind("a", Action::Add, shared::ADD_TOKENIZER).in_footer("add tokenizer"),
        bind("v", Action::Gallery, "show the sample gallery").in_wide_footer("gallery"),
        bind("o", Action::OpenFile, "open a text, a folder or a dataset").in_wide_footer("open"),
        bind("d", Action::Diff, "diff the selected row against the first").in_wide_footer("diff"),
        bind("w", Action::Why, "why does this row cut here? Opens it in Walk"),
        bind("z", Action::NextRow, shared::NEXT_TOKENIZER).in_wide_footer("next row"),
        bind("↓ j", Action::Move(1), "scroll a line, or select the next"),
        bind("↑ k", Action::Move(-1), "scroll back a line, or select the previous"),
        bind("PgDn", Action::Page(1), "a page down"),
        bind("PgUp", Action::Page(-1), "a page up"),
        bind("/", Action::Ask(Question::Search), "search the text").in_wide_footer("find"),
        bind(":", Action::Ask(Question::Line), "go to a line by number"),
        bind("m", Action::Slide(-1), "what if it had fewer merges?").in_wide_footer("fewer merges"),
        bind("M", Action::Slide(1), "give the selected tokenizer more merges again"),
        bind("r", Action::Ask(Question::Pattern), shared::PATTERN).in_wide_footer("pattern"),
        bind("I", Action::Ask(Question::Token), "what if it had one more token?").in_wide_footer("add token"),
        bind("t", Action::Replace, "pick another tokenizer for the selected row"),
        bind("x Del", Action::Remove, shared::REMOVE),
        bind("y", Action::Copy, "copy the selected row's ids"),
        command(Action::Corpus, "show the corpus that was opened"),
        bind("Esc", Action::Leave, "show the final tokens again, or go back"),
    ],
};

pub const STEPS_KEYS: Keymap<Action> = Keymap {
    title: "Steps (after →)",
    bindings: &[
        bind("n", Action::Difference(1), "run to where the walks diverge, or to the next such word")
            .in_footer("where they diverge"),
        bind("N", Action::Difference(-1), "run to the previous word in which the walks diverge"),
        bind("]", Action::SelectToken(1), "select the next token, in every walk").in_wide_footer("select"),
        bind("[", Action::SelectToken(-1), "select the previous token, in every walk"),
        bind("Enter", Action::Open, "open the selected row in Walk, at this step").in_footer("open in Walk"),
        bind("Esc", Action::Leave, "back to the final tokens").always_in_footer("back"),
    ],
};

pub const COSTLIEST_KEYS: Keymap<Action> = Keymap {
    title: "Costliest (after Tab)",
    bindings: &[
        bind("Enter", Action::Open, "go to the next occurrence").in_footer("next occurrence"),
        bind("Tab", Action::Focus(1), "focus the next pane").in_footer("next pane"),
    ],
};

pub const REPORT_KEYS: Keymap<Action> = Keymap {
    title: "Gallery and diff (after v or d)",
    bindings: &[
        bind("↓ j", Action::Move(1), "select the next").in_footer("next"),
        bind("↑ k", Action::Move(-1), "select the previous").in_footer("previous"),
        bind("Enter", Action::Open, "load the sample or the example").in_footer("load the text"),
        bind("Esc", Action::Leave, "back to the text").always_in_footer("back"),
    ],
};

pub const CORPUS_KEYS: Keymap<Action> = Keymap {
    title: "Corpus (after o)",
    bindings: &[
        bind("Enter", Action::Open, "list the group's costliest documents, or compare one").in_footer("open"),
        bind("%", Action::Regroup, "change how the totals are grouped").in_footer("group by"),
        bind("a", Action::Add, shared::ADD_TOKENIZER).in_footer("add"),
        bind("Home g", Action::Move(isize::MIN), "select the first"),
        bind("End G", Action::Move(isize::MAX), "select the last"),
        bind("Esc", Action::Leave, "back to the groups, or to the text").always_in_footer("back"),
    ],
};
