//! Which games become training data.

use super::GameFiles;
use crate::cli::{
    Status,
    output::{error, note},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    chess::{BadGame, Event, Game, GameText, Writing},
    text::{counted, grouped},
};
use std::ops::ControlFlow;

const HEADING: &str = "Games";

#[derive(Args, Clone, Copy, Debug)]
pub struct Selection {
    /// Only games whose players are both rated at least this
    #[arg(long, visible_alias = "min-rating", value_name = "N", help_heading = HEADING)]
    min_elo: Option<u32>,
    /// Only games whose players are both rated at most this
    #[arg(long, visible_alias = "max-rating", value_name = "N", help_heading = HEADING)]
    max_elo: Option<u32>,
    /// Only games of at least this many plies
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = HEADING)]
    min_plies: usize,
    /// Only games of at most this many plies
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_plies: Option<usize>,
    /// Keep a bad game up to its first illegal move
    #[arg(long, help_heading = HEADING)]
    keep_prefix: bool,
}

/// Why a sound game is not taken.
#[derive(Clone, Copy)]
enum Skip {
    Rating,
    Unrated,
    Empty,
    Length,
    SetUp,
}

const SKIPS: [&str; 5] = ["by rating", "without ratings", "without moves", "by length", "from a set-up position"];

/// What became of a game, and its fault if it has one.
type Outcome<R> = (Option<Result<Result<R>, Skip>>, Option<Box<BadGame>>);

impl Selection {
    fn goes_by_rating(self) -> bool {
        self.min_elo.or(self.max_elo).is_some()
    }

    fn fits(self, plies: usize) -> bool {
        (self.min_plies.max(1)..=self.max_plies.unwrap_or(usize::MAX)).contains(&plies)
    }

    fn take<R>(self, text: GameText, takes_positions: bool, work: impl FnOnce(&Game) -> Result<R>) -> Outcome<R> {
        let allowed = self.min_elo.unwrap_or(0)..=self.max_elo.unwrap_or(u32::MAX);
        match self.goes_by_rating().then(|| text.ratings()) {
            Some(None) => return (Some(Err(Skip::Unrated)), None),
            Some(Some(ratings)) if !ratings.iter().all(|rating| allowed.contains(rating)) => {
                return (Some(Err(Skip::Rating)), None);
            }
            _ => {}
        }
        let (game, bad) = match text.play() {
            Ok(game) => (game, None),
            Err(bad) if self.keep_prefix && !bad.game.plies().is_empty() => {
                (bad.game.clone().cut_to(bad.game.plies().len()), Some(bad))
            }
            Err(bad) => return (None, Some(bad)),
        };
        let is_lone_position = takes_positions && game.plies().is_empty() && game.tag("FEN").is_some() && self.fits(1);
        let taken = match (self.fits(game.plies().len()), game.has_usual_start()) {
            _ if is_lone_position => Ok(work(&game)),
            _ if game.plies().is_empty() => Err(Skip::Empty),
            (false, _) => Err(Skip::Length),
            (_, false) if !takes_positions => Err(Skip::SetUp),
            _ => Ok(work(&game)),
        };
        (Some(taken), bad)
    }

    /// Runs `work` on the chosen games, and gives the results to `consume` in order, until that breaks.
    /// Returns the games that were taken.
    pub(super) fn run<W: Send, R: Send>(
        self,
        input: &GameFiles,
        writing: &Writing,
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, &Game) -> Result<R> + Sync,
        mut consume: impl FnMut(R) -> Result<ControlFlow<()>>,
    ) -> Result<(usize, Status)> {
        let games = input.games(None)?;
        let games = if self.goes_by_rating() || writing.uses_ratings() { games.with_ratings() } else { games };
        let mut reading = input.progress("reading");
        let mut failure = None;
        let mut seen = 0;
        let mut taken = 0;
        let mut skipped = [0; SKIPS.len()];
        let take = |state: &mut W, text| self.take(text, *writing == Writing::Positions, |game| work(state, game));
        let outcome = games.in_parallel(input.threads, new_state, take, |event| {
            let (result, bad) = match event {
                Event::Game(outcome) => outcome,
                Event::Reading(notice) => {
                    reading.notice(notice);
                    return ControlFlow::Continue(());
                }
            };
            seen += 1;
            if let Some(bad) = bad {
                reading.fail(|| input.reading.report(&bad));
            }
            match result {
                Some(Ok(Ok(result))) => {
                    taken += 1;
                    return consume(result).map_err(|error| failure = Some(error)).unwrap_or(ControlFlow::Break(()));
                }
                Some(Ok(Err(cause))) => reading.fail(|| error(&format!("{}, game {seen}: {cause}", input.name()))),
                Some(Err(skip)) => skipped[skip as usize] += 1,
                None => {}
            }
            ControlFlow::Continue(())
        });
        let failures = reading.finish().failures;
        failure.map_or(Ok(()), Err)?;
        outcome.with_context(|| format!("cannot read {}", input.name()))?;

        let bad = seen - taken - skipped.iter().sum::<usize>();
        let left_out = skipped.into_iter().zip(SKIPS).chain([(bad, "bad")]).filter(|&(count, _)| count > 0);
        let left_out = Vec::from_iter(left_out.map(|(count, why)| format!("{} {why}", grouped(count)))).join(", ");
        ensure!(seen > 0, "there are no games in {}", input.name());
        if skipped[Skip::SetUp as usize] > 0 {
            note("a line of moves cannot say where it starts; `-t chess-fen` encodes the positions of such games");
        }
        ensure!(taken > 0, "no game is left of {}: {left_out}", counted(seen, "game"));
        if taken < seen {
            note(&format!("took {} of {}, and left out {left_out}", grouped(taken), counted(seen, "game")));
        }
        Ok((taken, Status::fine_if(failures == 0)))
    }
}
