//! Chess games, the notations that models read them in, and what a tokenizer loses of them.
//!
//! ```
//! use mergewalk::chess::{Games, Notation};
//!
//! let game = Games::new("1. e4 d5 2. exd5 {takes} *".as_bytes()).next().unwrap()?;
//! assert_eq!(game.transcript(Notation::Extended).text(), "WPe2e4 BPd7d5 WPe4d5(x)");
//! # Ok::<(), mergewalk::chess::ReadError>(())
//! ```

mod batches;
mod board;
mod check;
mod encoder;
mod families;
mod fault;
mod fen;
mod finding;
mod fit;
mod game;
mod inspect;
mod known;
mod legality;
mod next;
mod notation;
mod parts;
mod pgn;
mod ply;
mod read;
mod roles;
mod scheme;
mod speller;
mod spelling;
mod stats;
mod training;
mod written;

#[doc(hidden)]
pub use batches::Event;
#[doc(hidden)]
pub use board::{Piece, Position, Side, Square};
#[doc(hidden)]
pub use check::{Check, GameFault};
pub use fault::{Cause, Fault};

#[doc(hidden)]
pub use encoder::{GameEncodeError, GameEncoder};
pub use game::Game;
#[doc(hidden)]
pub use game::{MAX_PLIES, MoveNumber};
#[doc(hidden)]
pub use inspect::{GameToken, Inspection, Naming};
#[doc(hidden)]
pub use next::{Continuations, Next, NextError};
pub use notation::{Notation, Transcript};
#[doc(hidden)]
pub use ply::Ply;
pub use read::{BadGame, Games, ReadError};
#[doc(hidden)]
pub use read::{GameIndex, GameText, IdReading, Judgement, Respelled, famous_games, sample_game};
#[doc(hidden)]
pub use scheme::{DEFAULT_CONTEXT, Scheme, SchemeError, Writing};
#[doc(hidden)]
pub use spelling::{SCHEME_FILE, Spelling, SpellingError};
#[doc(hidden)]
pub use stats::{Bin, SchemeStats, Stats, StatsNotice, stats};
#[doc(hidden)]
pub use training::{END_OF_GAME, is_for_games, opening, recipe};
