//! How many of a file's games are legal, and where the others go wrong.

use super::{Cause, Fault, Judgement, Respelled};
use crate::{
    account::{Account, Topic},
    explain::{FindingKind, Unchecked},
};
use serde::Serialize;
use std::{collections::BTreeMap, ops::RangeInclusive};

const MAX_BINS: usize = 10;

/// The first fault of one game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct GameFault {
    /// The game's place among all that were judged, from 1.
    pub game: usize,
    #[serde(flatten)]
    pub fault: Fault,
    /// The game's file, unless it comes from a stream.
    pub file: Option<String>,
}

/// The sums over judged games. Each game counts up to its first fault.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Check {
    pub games: usize,
    /// Those without a fault.
    pub legal_games: usize,
    /// Those of them that have no moves.
    pub empty_games: usize,
    /// The legal games in which a side passes, as PGN allows.
    pub games_with_null_moves: usize,
    /// The moves that were judged.
    pub plies: usize,
    /// Those that were legal, and truly marked.
    pub legal_plies: usize,
    /// Those that were written in another way than their notation writes them, such as `a7b8Q` or `e1h1`.
    pub respelled: usize,
    /// The first of those, with its game's place.
    #[serde(skip)]
    pub first_respelled: Option<(usize, Respelled)>,
    /// The games with each cause.
    pub causes: BTreeMap<Cause, usize>,
    pub faults: Vec<GameFault>,
    /// The files, fields and tags that were ignored or respelled.
    pub ignored: Account,
    /// Why the verdict on these games may not be the whole truth.
    pub unchecked: Vec<Unchecked>,
}

impl Check {
    /// Counts one more game.
    pub fn add(&mut self, judgement: &Judgement) {
        let fault = judgement.fault();
        let played = judgement.game.plies().len();
        let legal = fault.map_or(played, |fault| fault.ply.min(played));
        self.games += 1;
        self.legal_plies += legal;
        let respelled = judgement.respelled.iter().filter(|respelled| respelled.ply < legal);
        self.respelled += respelled.clone().count();
        if self.first_respelled.is_none() {
            self.first_respelled = respelled.map(|first| (self.games, first.clone())).next();
        }
        self.plies += legal + usize::from(fault.is_some_and(|fault| fault.cause != Cause::Unreadable));
        let Some(fault) = fault else {
            self.legal_games += 1;
            self.empty_games += usize::from(played == 0);
            self.games_with_null_moves += usize::from(judgement.game.plies().iter().any(|ply| ply.0.is_none()));
            return;
        };
        *self.causes.entry(fault.cause).or_default() += 1;
        self.faults.push(GameFault {
            game: self.games,
            fault: fault.clone(),
            file: judgement.path.as_ref().filter(|path| path.as_os_str() != "-").map(|path| path.display().to_string()),
        });
    }

    /// Takes the reader's account of the games that were counted.
    pub fn account_for(&mut self, account: Account) {
        self.unchecked = Unchecked::by_account(&[(FindingKind::Unreadable, &[Topic::Rows, Topic::Content])], &account);
        self.ignored = account;
    }

    /// The games that go wrong within each stretch of plies.
    pub fn histogram(&self) -> Vec<(RangeInclusive<usize>, usize)> {
        let last = self.faults.iter().map(|first| first.fault.ply + 1).max().unwrap_or(0);
        let mut widths = (0..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
        let width = widths.find(|&width| last.div_ceil(width) <= MAX_BINS).unwrap_or(last);
        let mut bins = Vec::from_iter((0..last.div_ceil(width)).map(|bin| (bin * width + 1..=(bin + 1) * width, 0)));
        self.faults.iter().for_each(|first| bins[first.fault.ply / width].1 += 1);
        bins
    }
}
