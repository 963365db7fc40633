//! The Walk screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Question {
    Token,
    Ids,
    Continuation,
    Alternatives,
    Tail,
    Chat,
}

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
    Lattice,
    ByteValues,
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
        bind("w", Action::Why, "why is the text cut here?").in_footer("why"),
        bind("F", Action::Forest, "Forest: the merge trees of the line, or Unigram's Lattice").in_footer("tree view"),
        bind("H", Action::History, "History: every step so far").in_wide_footer("history"),
        bind("V", Action::Reading, "Reading: the whole text, line by line").in_wide_footer("read"),
        bind("/", Action::Search, "search the vocabulary").in_wide_footer("find"),
        bind("]", Action::SelectToken(1), "select the next token").in_wide_footer("select"),
        bind("[", Action::SelectToken(-1), "select the previous token"),
        bind(")", Action::Round(1), "make all the merges of the next rank").in_wide_footer("step a rank"),
        bind("(", Action::Round(-1), "take back all the merges of the last rank"),
        bind("}", Action::Word(1), "step to the end of this word").in_wide_footer("step a word"),
        bind("{", Action::Word(-1), "step back to the start of this word"),
        bind("p", Action::Pipeline, "Pipeline: the text after each stage").in_wide_footer("pipeline"),
        bind("f", Action::LimitToWord, "switch between the selected word and the whole text"),
        bind("#", Action::ByteValues, "show byte values in decimal, in hex, or not").in_wide_footer("bytes"),
        command(Action::Lattice, "Lattice: every token that fits in the selected word"),
        bind("Tab", Action::Focus(1), "focus the next pane"),
        bind("Shift-Tab", Action::Focus(-1), "focus the previous pane"),
        bind("Enter", Action::Activate, "step until the selected token or pair is settled"),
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
        bind("O", Action::Ask(Question::Alternatives), "which other ways are there to cut the word?")
            .in_footer("other cuts"),
        bind("U", Action::Ask(Question::Token), "why was a token not used?").in_footer("why not a token"),
        bind("i", Action::Ask(Question::Ids), "check whether some ids are what the tokenizer gives")
            .in_footer("check ids"),
        bind("J", Action::Ask(Question::Continuation), "does appending a text change the tokens before it?")
            .in_footer("add text"),
        bind("$", Action::Ask(Question::Tail), "which tokens could extend the end of the text?")
            .in_footer("longer endings"),
        bind("C", Action::Ask(Question::Chat), "open a conversation to see its tokens and loss mask")
            .in_footer("open a chat"),
    ],
};
