//! The Data screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Row,
    Search,
    Context,
    Template,
    Field,
    Clean,
}

#[derive(Clone, Copy)]
pub enum Action {
    Walk { asks_why: bool },
    Finding(isize),
    Token(isize),
    Jump(isize),
    Longest,
    Ask(Question),
    SwitchTrainer,
    ChooseLoss,
    SwitchCanonical,
    Sort,
    Filter,
    SwitchPane,
    Open,
    Copy,
    Back,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Data",
    bindings: &[
        bind("n", Action::Finding(1), "go to the next row with a finding, or the next match").in_footer("next finding"),
        bind("o", Action::Open, "open a dataset").in_footer("open"),
        bind("N", Action::Finding(-1), "go to the previous row with a finding, or the previous match"),
        bind("→ l ]", Action::Token(1), "select the next token").in_footer("next token"),
        bind("← h [", Action::Token(-1), "select the previous token"),
        bind("Enter", Action::Walk { asks_why: false }, "open the selected token in Walk").in_footer("walk"),
        bind("w", Action::Walk { asks_why: true }, "ask why the row is cut there").in_footer("why"),
        bind("/", Action::Ask(Question::Search), "list the rows with a text or a token").in_footer("find"),
        bind("s", Action::Sort, shared::SORT).in_wide_footer("sort"),
        bind("K", Action::Filter, shared::FILTER).in_wide_footer("filter"),
        bind("=", Action::Ask(Question::Context), "set the context length").in_wide_footer("context"),
        bind("^", Action::Longest, "go to the longest row").in_wide_footer("longest"),
        bind(":", Action::Ask(Question::Row), "go to a row by its number"),
        bind("Home g", Action::Jump(isize::MIN), "select the first row or token"),
        bind("End G", Action::Jump(isize::MAX), "select the last row or token"),
        bind("Tab Shift-Tab", Action::SwitchPane, "switch between the rows and the tokens of one"),
        bind("y", Action::Copy, "copy the row's ids"),
        bind("Ctrl-s", Action::Ask(Question::Clean), "save a copy without the faulty or the listed rows")
            .in_wide_footer("clean"),
        command(Action::SwitchTrainer, "follow the trainer TRL exactly, or the usual rules"),
        command(Action::ChooseLoss, "choose the loss mask: all, assistant or completion"),
        command(Action::SwitchCanonical, "check that ids are canonical, or not"),
        command(Action::Ask(Question::Template), "render by another chat template"),
        command(Action::Ask(Question::Field), "read another field of the rows"),
        bind("Esc", Action::Back, "remove the search and the filter, or go back"),
    ],
};
