//! The Chess screen's own keys.

use crate::tui::keys::{Keymap, bind};

#[derive(Clone, Copy)]
pub enum Action {
    StepToken(isize),
    NextFault,
    NextTokenizer,
    NextNotation,
    StackAll,
    AddLane,
    RemoveLane,
    NextLane,
    SwitchPane,
    StepGame(isize),
    Walk,
    OpenFile,
    AskMoves,
    AskContext,
    Rotate,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Chess",
    bindings: &[
        bind("]", Action::StepToken(1), "step by one token").in_footer("token"),
        bind("[", Action::StepToken(-1), "step back by one token"),
        bind("n", Action::NextNotation, "switch to the next notation").in_footer("notation"),
        bind("s", Action::StackAll, "stack every chess tokenizer, or unstack").in_footer("stack"),
        bind("Tab Shift-Tab", Action::SwitchPane, "between the moves and the games").in_footer("games"),
        bind("c", Action::NextTokenizer, "switch to the next chess tokenizer").in_wide_footer("cycle"),
        bind("f", Action::NextFault, "go to the next move with a fault").in_wide_footer("fault"),
        bind("w Enter", Action::Walk, "open this move in Walk").in_wide_footer("walk"),
        bind("a", Action::AddLane, "add a tokenizer to the stack"),
        bind("d", Action::RemoveLane, "take this tokenizer off the stack"),
        bind("v", Action::NextLane, "select the next tokenizer of the stack"),
        bind("> .", Action::StepGame(1), "the next game"),
        bind("< ,", Action::StepGame(-1), "the previous game"),
        bind("o", Action::OpenFile, "open a file of games"),
        bind("e", Action::AskMoves, "type moves, in any notation"),
        bind("x", Action::AskContext, "set the length of the context"),
        bind("r", Action::Rotate, "turn the board round"),
        bind("y", Action::Copy, "copy the ids of the game"),
        bind("Esc", Action::Leave, "stop, and select the whole move again"),
    ],
};

pub const GAMES_KEYS: Keymap<Action> = Keymap {
    title: "Games (after Tab)",
    bindings: &[
        bind("↓ j", Action::StepGame(1), "the next game").in_footer("next game"),
        bind("↑ k", Action::StepGame(-1), "the previous game").in_footer("previous"),
        bind("Enter Tab", Action::SwitchPane, "go to its moves").in_footer("moves"),
    ],
};
