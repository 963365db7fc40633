//! The list of screens. A line of it gives a screen its tab, its key, its state and its names for `--screen`.

use super::{
    check::CheckScreen,
    chess::ChessScreen,
    compare::CompareScreen,
    data::DataScreen,
    keys::{Keymap, bind},
    screen::Screen,
    train::TrainScreen,
    vocabulary::VocabScreen,
    walk::WalkScreen,
};

macro_rules! screens {
    ($($key:literal $tab:ident($field:ident: $screen:ty) $purpose:literal $views:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Tab {
            $($tab,)+
        }

        impl Tab {
            pub const ALL: &[Tab] = &[$(Tab::$tab,)+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Tab::$tab => stringify!($tab),)+
                }
            }

            pub fn key(self) -> &'static str {
                match self {
                    $(Tab::$tab => $key,)+
                }
            }

            /// The names of its views, the plain one first.
            pub fn views(self) -> &'static [&'static str] {
                match self {
                    $(Tab::$tab => &$views,)+
                }
            }
        }

        pub const KEYS: Keymap<Tab> = Keymap {
            title: "Screens",
            bindings: &[$(bind($key, Tab::$tab, concat!(stringify!($tab), ": ", $purpose)),)+],
        };

        /// Every screen keeps its state while another is shown, and does no work until it is first shown.
        #[derive(Default)]
        pub struct Screens {
            pub tab: Tab,
            $(pub $field: $screen,)+
        }

        impl Screens {
            pub fn get(&self, tab: Tab) -> &dyn Screen {
                match tab {
                    $(Tab::$tab => &self.$field,)+
                }
            }

            pub fn shown(&mut self) -> &mut dyn Screen {
                match self.tab {
                    $(Tab::$tab => &mut self.$field,)+
                }
            }
        }
    };
}

screens! {
    "1" Walk(walk: WalkScreen) "step through a text" ["walk", "forest", "history", "reading", "why", "pipeline"];
    "2" Compare(compare: CompareScreen) "tokenizers side by side" ["compare", "gallery", "diff", "corpus"];
    "3" Vocab(vocab: VocabScreen) "browse the tokens" ["vocab", "merges", "audit", "overlap"];
    "4" Train(train: TrainScreen) "learn a vocabulary" ["train"];
    "5" Chess(chess: ChessScreen) "games, moves and tokens" ["chess"];
    "6" Data(data: DataScreen) "rows, loss masks and their faults" ["data"];
    "7" Check(check: CheckScreen) "what is wrong with the model" ["check"];
}

impl Tab {
    pub fn of_view(name: &str) -> Option<Tab> {
        Tab::ALL.iter().copied().find(|tab| tab.views().contains(&name))
    }
}

impl Default for Tab {
    fn default() -> Tab {
        Tab::ALL[0]
    }
}
