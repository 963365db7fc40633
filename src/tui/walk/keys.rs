//! The Walk screen's own keys.

use crate::tui::keys::{Keymap, bind};

#[derive(Clone, Copy)]
pub enum Action {
    Edit,
    EditPair,
    Search,
    Why,
    SelectToken(isize),
    Focus(isize),
    Activate,
    AskStep,
    AskToken,
    LimitToWord,
    Pipeline,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Walk",
    bindings: &[
        bind("e", Action::Edit, "edit the text").in_footer("edit"),
        bind("w", Action::Why, "why these ids? Explains the selection").in_footer("why"),
        bind("/", Action::Search, "search the vocabulary").in_footer("find"),
        bind("]", Action::SelectToken(1), "select the next token").in_wide_footer("select"),
        bind("[", Action::SelectToken(-1), "select the previous token"),
        bind("p", Action::Pipeline, "show the text after each stage").in_wide_footer("pipeline"),
        bind("f", Action::LimitToWord, "walk only the selected word, or all again").in_wide_footer("word"),
        bind("Tab", Action::Focus(1), "focus the next pane").in_wide_footer("pane"),
        bind("Shift-Tab", Action::Focus(-1), "focus the previous pane"),
        bind("Enter", Action::Activate, "run until the selection is made or lost"),
        bind(":", Action::AskStep, "go to a step by number"),
        bind("u", Action::AskToken, "run until a named token appears"),
        bind("E", Action::EditPair, "edit a second text, for pairs"),
        bind("y", Action::Copy, "copy the final ids"),
        bind("Esc", Action::Leave, "stop, deselect, or leave a mode"),
    ],
};
