//! The Compare screen's own keys.

use crate::tui::keys::{Keymap, bind, shared};

#[derive(Clone, Copy)]
pub enum Action {
    Difference(isize),
    Edit,
    Add,
    Replace,
    Remove,
    Pattern,
    Token,
    Slide(isize),
    Gallery,
    Diff,
    Move(isize),
    Open,
    Why,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Compare",
    bindings: &[
        bind("n", Action::Difference(1), "go to the next difference").in_footer("difference"),
        bind("N", Action::Difference(-1), "go to the previous difference"),
        bind("e", Action::Edit, "edit the text").in_footer("edit"),
        bind("a", Action::Add, shared::ADD_TOKENIZER).in_footer("add"),
        bind("v", Action::Gallery, "show the sample gallery").in_footer("gallery"),
        bind("d", Action::Diff, "diff the selected row against the first").in_footer("diff"),
        bind("Enter", Action::Open, "open the selected row in Walk").in_footer("walk"),
        bind("w", Action::Why, "why does this row cut here? Opens it in Walk"),
        bind("m", Action::Slide(-1), "what if it had fewer merges?").in_wide_footer("merges"),
        bind("M", Action::Slide(1), "slide back to more merges"),
        bind("r", Action::Pattern, shared::PATTERN).in_wide_footer("pattern"),
        bind("I", Action::Token, "what if it had one more token?").in_wide_footer("add token"),
        bind("t", Action::Replace, "pick another tokenizer for the selected row"),
        bind("x Del", Action::Remove, shared::REMOVE_TOKENIZER),
        bind("y", Action::Copy, "copy the selected row's ids"),
        bind("Esc", Action::Leave, "back to the final tokens"),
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
