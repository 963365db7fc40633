//! The Walk screen's own keys.

use super::why::Question;
use crate::tui::keys::{Keymap, bind, shared};

#[derive(Clone, Copy)]
pub enum Action {
    Edit,
    EditPair,
    Search,
    Why,
    Ask(Question),
    SelectToken(isize),
    Focus(isize),
    Activate,
    AskStep,
    AskToken,
    Round(isize),
    Word(isize),
    LimitToWord,
    Forest,
    History,
    Reading,
    Pipeline,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Walk",
    bindings: &[
        bind("e", Action::Edit, "edit the text").in_footer("edit"),
        bind("w", Action::Why, "why is there a boundary here?").in_footer("why"),
        bind("F", Action::Forest, "Forest: the merge trees of the line").in_footer("forest"),
        bind("H", Action::History, "History: every step so far").in_wide_footer("history"),
        bind("V", Action::Reading, "Reading: the whole text, line by line").in_wide_footer("read"),
        bind("/", Action::Search, "search the vocabulary").in_wide_footer("find"),
        bind("]", Action::SelectToken(1), "select the next token").in_wide_footer("select"),
        bind("[", Action::SelectToken(-1), "select the previous token"),
        bind(")", Action::Round(1), "make all the merges of the next rank").in_wide_footer("rank"),
        bind("(", Action::Round(-1), "take back all the merges of the last rank"),
        bind("}", Action::Word(1), "step to the end of this word").in_wide_footer("word"),
        bind("{", Action::Word(-1), "step back to the start of this word"),
        bind("p", Action::Pipeline, "Pipeline: the text after each stage").in_wide_footer("pipeline"),
        bind("f", Action::LimitToWord, "walk only the selected word, or all again"),
        bind("Tab", Action::Focus(1), "focus the next pane"),
        bind("Shift-Tab", Action::Focus(-1), "focus the previous pane"),
        bind("Enter", Action::Activate, "run until the selection is made or lost"),
        bind(":", Action::AskStep, "go to a step by number"),
        bind("u", Action::AskToken, "run until a named token appears"),
        bind("E", Action::EditPair, shared::EDIT_SECOND),
        bind("y", Action::Copy, "copy the final ids"),
        bind("Esc", Action::Leave, "stop, deselect, leave a view, or go back"),
    ],
};

/// These are in the footer while the Why pane is open.
pub const QUESTION_KEYS: Keymap<Action> = Keymap {
    title: "Questions for the Why pane",
    bindings: &[
        bind("U", Action::Ask(Question::Token), "why was a token not used?").in_footer("unused"),
        bind("i", Action::Ask(Question::Ids), "are these ids canonical? Pasting ids also asks").in_footer("ids"),
        bind("J", Action::Ask(Question::Continuation), "seam: does joining a text change the tokens?")
            .in_footer("seam"),
        bind("$", Action::Ask(Question::Tail), "tail: which tokens would extend the end?").in_footer("tail"),
        bind("C", Action::Ask(Question::Chat), "chat: what does a conversation become?").in_footer("chat"),
    ],
};
