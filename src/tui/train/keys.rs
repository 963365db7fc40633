//! The Train screen's own keys.

use crate::tui::keys::{Keymap, bind};

#[derive(Clone, Copy)]
pub enum Action {
    Walk,
    Compare,
    EditSentence,
    NextSample,
    EditCorpus,
    OpenCorpus,
    NextPattern,
    SwitchAlphabet,
    Scroll(isize),
    AskStep,
    Pause,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Train",
    bindings: &[
        bind("Enter", Action::Walk, "open the vocabulary so far in Walk").in_footer("walk"),
        bind("c", Action::Compare, "put the vocabulary so far in Compare").in_footer("compare"),
        bind("n", Action::NextSample, "train on the next built-in corpus").in_footer("corpus"),
        bind("e", Action::EditSentence, "edit the test sentence").in_footer("sentence"),
        bind("E", Action::EditCorpus, "edit the corpus, or type your own").in_footer("edit corpus"),
        bind("o", Action::OpenCorpus, "train on a file").in_footer("file"),
        bind("s", Action::NextPattern, "split by gpt2, cl100k, o200k or not at all"),
        bind("A", Action::SwitchAlphabet, "start from bytes or from characters"),
        bind("↓ j", Action::Scroll(1), "scroll to rarer words"),
        bind("↑ k", Action::Scroll(-1), "scroll to more frequent words"),
        bind(":", Action::AskStep, "go to a step by number"),
        bind("Esc", Action::Pause, "stop"),
    ],
};

pub const SENTENCE_KEYS: Keymap<()> =
    Keymap { title: "Test sentence", bindings: &[bind("Esc Enter", (), "finish editing").in_footer("done")] };
