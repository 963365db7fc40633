//! Chess games, the notations that models read them in, and what a tokenizer loses of them.
//!
//! ```
//! use mergewalk::chess::{Games, Notation};
//!
//! let game = Games::new("1. e4 d5 2. exd5 {takes} *".as_bytes()).next().unwrap()?;
//! assert_eq!(game.transcript(Notation::Extended).text(), "WPe2e4 BPd7d5 WPe4d5(x)");
//! # Ok::<(), mergewalk::chess::ReadError>(())
//! ```

mod board;
mod fen;
mod finding;
mod game;
mod inspect;
mod legality;
mod notation;
mod pgn;
mod ply;
mod read;
mod report;
mod scheme;
mod stats;
mod written;

pub use board::{Piece, Position, Side, Square};
pub use finding::{Finding, FindingKind};
pub use game::{Game, MAX_PLIES, MoveNumber};
pub use inspect::{GameToken, Inspection, Naming};
pub use notation::{Notation, Transcript};
pub use ply::Ply;
pub use read::{BadGame, Games, ReadError, famous_games};
pub use scheme::{DEFAULT_CONTEXT, Scheme};
pub use stats::{Bin, SchemeStats, Stats, StatsNotice, stats};
