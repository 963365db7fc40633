//! The Train screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Question {
    Step,
    EndOfWord,
    Save,
    Submission,
    Sizes,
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
    SwitchAlgorithm,
    CompareAlgorithms,
    Submission(isize),
    Focus,
    SwitchCounts,
    PickBase,
    DropBase,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Train",
    bindings: &[
        bind("n", Action::Submission(1), "go to the wrong step, or to the next submission"),
        bind("N", Action::Submission(-1), "go to the previous submission"),
        bind("@", Action::SwitchAlgorithm, "switch between BPE, WordPiece and Unigram").in_footer("algorithm"),
        bind("Enter", Action::Walk, "open the vocabulary in Walk, or a word's Lattice").in_footer("open in Walk"),
        bind("c", Action::Compare, "put the vocabulary so far in Compare").in_footer("compare"),
        bind("&", Action::CompareAlgorithms, "train all three ways, and put them in Compare")
            .in_wide_footer("compare all three"),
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
        command(Action::SwitchTies, "change the rule for ties: lowest ids, first seen, greatest"),
        command(Action::Ask(Question::Submission), "grade a file of merges against this corpus"),
        command(Action::Ask(Question::Sizes), "show the cost of some vocabulary sizes on the chart"),
        bind("Tab", Action::Focus, "focus Unigram's words or its vocabulary"),
        command(Action::SwitchCounts, "read the corpus as text, or as words with counts"),
        bind("↓ j", Action::Scroll(1), "scroll to rarer words"),
        bind("↑ k", Action::Scroll(-1), "scroll to more frequent words"),
        bind(":", Action::Ask(Question::Step), "go to a step by number"),
        bind("Esc", Action::Leave, "stop playing, or go back"),
    ],
};

pub const SENTENCE_KEYS: Keymap<()> =
    Keymap { title: "Test sentence", bindings: &[bind("Esc Enter", (), "finish editing").in_footer("done")] };
