//! The Train screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Question {
    Step,
    EndOfWord,
    Save,
}

#[derive(Clone, Copy)]
pub enum Action {
    Walk,
    Compare,
    EditSentence,
    Sample(isize),
    EditCorpus,
    OpenCorpus,
    NextPattern,
    SwitchAlphabet,
    Scroll(isize),
    Ask(Question),
    SwitchTies,
    SwitchCounts,
    PickBase,
    DropBase,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Train",
    bindings: &[
        bind("Enter", Action::Walk, "open the vocabulary so far in Walk").in_footer("open in Walk"),
        bind("c", Action::Compare, "put the vocabulary so far in Compare").in_footer("compare"),
        bind(">", Action::Sample(1), shared::NEXT_SAMPLE).in_footer("next corpus"),
        bind("<", Action::Sample(-1), shared::PREVIOUS_SAMPLE),
        bind("e", Action::EditSentence, "edit the test sentence").in_footer("edit sentence"),
        bind("E", Action::EditCorpus, shared::EDIT_SECOND).in_footer("edit corpus"),
        bind("o", Action::OpenCorpus, "train on a file").in_footer("open"),
        bind("r", Action::NextPattern, shared::PATTERN),
        bind("b", Action::SwitchAlphabet, "start from bytes, any characters, or only the corpus's"),
        bind("Ctrl-s", Action::Ask(Question::Save), "save the vocabulary so far").in_wide_footer("save"),
        bind("t", Action::PickBase, "pick a tokenizer to continue").in_wide_footer("extend a tokenizer"),
        bind("x Del", Action::DropBase, shared::REMOVE),
        command(Action::Ask(Question::EndOfWord), "end each word with a symbol"),
        command(Action::SwitchTies, "break ties by the lowest ids, or by the first seen"),
        command(Action::SwitchCounts, "read the corpus as text, or as words with counts"),
        bind("↓ j", Action::Scroll(1), "scroll to rarer words"),
        bind("↑ k", Action::Scroll(-1), "scroll to more frequent words"),
        bind(":", Action::Ask(Question::Step), "go to a step by number"),
        bind("Esc", Action::Leave, "stop playing, or go back"),
    ],
};

pub const SENTENCE_KEYS: Keymap<()> =
    Keymap { title: "Test sentence", bindings: &[bind("Esc Enter", (), "finish editing").in_footer("done")] };
