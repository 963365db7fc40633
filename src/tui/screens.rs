//! The list of screens. A line of it gives a screen its tab, its key, its state and its names for `--screen`.

use super::{
    check::CheckScreen,
    chess::ChessScreen,
    compare::CompareScreen,
    data::DataScreen,
    history::Visit,
    keys::{Command, Keymap, bind},
    saved_tokenizer::Opener,
    screen::{Persistent, Screen},
    session::Session,
    train::TrainScreen,
    view_flags::ViewFlags,
    vocabulary::VocabScreen,
    walk::WalkScreen,
};
use anyhow::Result;
use mergewalk::Tokenizer;
use serde::{Deserialize, Serialize};

macro_rules! screens {
    ($($key:literal $tab:ident($field:ident: $screen:ty) $purpose:literal $views:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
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

        /// One screen, with all that it shows.
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Place {
            $($tab(Box<<$screen as Persistent>::State>),)+
        }

        impl Place {
            pub fn default_of(tab: Tab) -> Place {
                match tab { $(Tab::$tab => Place::$tab(Box::default()),)+ }
            }

            pub fn tab(&self) -> Tab {
                match self { $(Place::$tab(_) => Tab::$tab,)+ }
            }

            pub fn apply_flags(&mut self, flags: &ViewFlags) {
                match self { $(Place::$tab(state) => <$screen>::apply_flags(state, flags),)+ }
            }

            pub fn has_same_input(&self, other: &Place) -> bool {
                match (self, other) {
                    $((Place::$tab(own), Place::$tab(other)) => <$screen>::has_same_input(own, other),)+
                    _ => false,
                }
            }
        }

        /// Every screen keeps its state while another is shown, and does no work until it is first shown.
        #[derive(Default)]
        pub struct Screens {
            pub tab: Tab,
            /// The way back, with the latest visit last.
            pub history: Vec<Visit<Place>>,
            $(pub $field: $screen,)+
        }

        impl Screens {
            pub fn get(&self, tab: Tab) -> &dyn Screen {
                match tab { $(Tab::$tab => &self.$field,)+ }
            }

            pub fn get_mut(&mut self, tab: Tab) -> &mut dyn Screen {
                match tab { $(Tab::$tab => &mut self.$field,)+ }
            }

            pub fn save(&self, tab: Tab, session: &Session) -> Place {
                match tab { $(Tab::$tab => Place::$tab(Box::new(self.$field.save(session))),)+ }
            }

            /// A screen that is at that place already is left alone, so that it keeps its results.
            pub fn restore(&mut self, place: &Place, session: &mut Session, opener: &mut Opener<'_>) -> Result<()> {
                match place {
                    _ if *place == self.save(place.tab(), session) => Ok(()),
                    $(Place::$tab(state) => self.$field.restore(state, session, opener),)+
                }
            }
        }
    };
}

screens! {
    "1" Walk(walk: WalkScreen) "step through a text" ["walk", "forest", "history", "reading", "why", "alternatives", "pipeline", "lattice", "bytes", "hex"];
    "2" Compare(compare: CompareScreen) "tokenizers side by side" ["compare", "steps", "gallery", "diff", "corpus"];
    "3" Vocab(vocab: VocabScreen) "browse the tokens" ["vocab", "merges", "audit", "undertrained", "overlap"];
    "4" Train(train: TrainScreen) "learn a vocabulary" ["train", "wordpiece", "unigram"];
    "5" Chess(chess: ChessScreen) "games, moves and tokens" ["chess"];
    "6" Data(data: DataScreen) "rows, loss masks and their faults" ["data"];
    "7" Check(check: CheckScreen) "what is wrong with the model" ["check"];
}

impl Tab {
    /// The command that shows it.
    pub fn command(self) -> Command {
        KEYS.section().hints[self as usize].action
    }

    pub fn of_view(name: &str) -> Option<Tab> {
        Tab::ALL.iter().copied().find(|tab| tab.views().contains(&name))
    }
}

impl Screens {
    /// The session's tokenizer, and those of the screens.
    pub fn tokenizers<'a>(&'a self, session: &'a Session) -> impl Iterator<Item = &'a Tokenizer> {
        [session.tokenizer()].into_iter().chain(Tab::ALL.iter().flat_map(|&tab| self.get(tab).tokenizers()))
    }

    pub fn shown(&self) -> &dyn Screen {
        self.get(self.tab)
    }

    pub fn shown_mut(&mut self) -> &mut dyn Screen {
        self.get_mut(self.tab)
    }
}

impl Default for Tab {
    fn default() -> Tab {
        Tab::ALL[0]
    }
}
