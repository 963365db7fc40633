//! The Chess screen's own keys.

use crate::tui::keys::{Keymap, bind, command, shared};

#[derive(Clone, Copy)]
pub enum Question {
    Moves,
    Context,
    Game,
    Search,
}

#[derive(Clone, Copy)]
pub enum Action {
    StepToken(isize),
    Fault(isize),
    NextTokenizer,
    NextNotation,
    StackAll,
    AddRow,
    RemoveRow,
    NextRow,
    SwitchPane,
    StepGame(isize),
    Walk { asks_why: bool },
    OpenFile,
    Ask(Question),
    BadGame,
    EditScheme,
    SaveScheme,
    ShowNext,
    Verbatim,
    Rotate,
    Copy,
    Leave,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Chess",
    bindings: &[
        bind("]", Action::StepToken(1), "step by one token").in_footer("next token"),
        bind("[", Action::StepToken(-1), "step back by one token"),
        bind("W", Action::NextNotation, "write the moves in the next notation").in_footer("notation"),
        bind("*", Action::StackAll, "show all chess tokenizers, or only one").in_footer("all tokenizers"),
        bind("Tab Shift-Tab", Action::SwitchPane, "switch between the moves and the games").in_footer("games"),
        bind("n", Action::Fault(1), "go to the next move with a fault").in_wide_footer("next fault"),
        bind("N", Action::Fault(-1), "go to the previous move with a fault"),
        bind("$", Action::ShowNext, "show the tokens that may come next, or hide them").in_wide_footer("legal tokens"),
        bind("Enter", Action::Walk { asks_why: false }, "open this move in Walk").in_wide_footer("open in Walk"),
        bind("w", Action::Walk { asks_why: true }, "why is this move cut this way? Opens it in Walk"),
        bind("a", Action::AddRow, shared::ADD_TOKENIZER),
        bind("x Del", Action::RemoveRow, shared::REMOVE),
        bind("z", Action::NextRow, shared::NEXT_TOKENIZER),
        bind(">", Action::StepGame(1), shared::NEXT_SAMPLE),
        bind("<", Action::StepGame(-1), shared::PREVIOUS_SAMPLE),
        bind("/", Action::Ask(Question::Search), "find a game by its tags or moves"),
        bind(":", Action::Ask(Question::Game), "go to a game by number"),
        bind("o", Action::OpenFile, "open a file of games"),
        bind("e", Action::Ask(Question::Moves), "type moves in any notation, a FEN, or ids"),
        bind("E", Action::EditScheme, shared::EDIT_SECOND).in_wide_footer("edit scheme"),
        bind("Ctrl-s", Action::SaveScheme, "save the scheme"),
        command(Action::NextTokenizer, "switch to the next chess tokenizer"),
        command(Action::Ask(Question::Context), "set the length of the context"),
        command(Action::Verbatim, "tokenize the moves as they were written, or in the notation"),
        command(Action::Rotate, "turn the board round"),
        bind("y", Action::Copy, "copy the ids of the game"),
        bind("Esc", Action::Leave, "stop, select the whole move again, or go back"),
    ],
};

pub const GAMES_KEYS: Keymap<Action> = Keymap {
    title: "Games (after Tab)",
    bindings: &[
        bind("↓ j", Action::StepGame(1), "the next game").in_footer("next game"),
        bind("↑ k", Action::StepGame(-1), "the previous game").in_footer("previous"),
        bind("n", Action::BadGame, "the next game that is illegal or damaged").in_footer("next bad game"),
        bind("Enter Tab", Action::SwitchPane, "go to its moves").in_footer("moves"),
    ],
};

pub const SCHEME_KEYS: Keymap<Action> = Keymap {
    title: "Scheme (after E)",
    bindings: &[bind("Ctrl-s", Action::SaveScheme, "save the scheme").in_footer("save")],
};
