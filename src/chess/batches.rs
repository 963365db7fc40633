//! Plays games on several threads, in memory that does not grow with the file.

use super::{GameText, Games, ReadError};
use crate::corpus::{Notice, workers::map_in_order};
use std::{
    cell::{Cell, RefCell},
    num::NonZeroUsize,
    ops::ControlFlow,
};

/// Enough work that handing it to a thread costs nothing.
const PLIES_PER_BATCH: usize = 8_192;

/// What [`Games::in_parallel`] reports.
#[derive(Debug)]
pub enum Event<R> {
    /// There is something to tell about the files.
    Reading(Notice),
    /// The result for the next game.
    Game(R),
}

impl Games<'_> {
    /// Runs `work` on each game, on `threads` threads or else on all cores, and reports the results in
    /// order until `report` breaks. Returns the state of each thread.
    pub fn in_parallel<W: Send, R: Send>(
        mut self,
        threads: Option<NonZeroUsize>,
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, GameText) -> R + Sync,
        report: impl FnMut(Event<R>) -> ControlFlow<()>,
    ) -> Result<Vec<W>, ReadError> {
        let (report, is_over, mut outcome) = (RefCell::new(report), Cell::new(false), Ok(()));
        let tell = |event| is_over.set(is_over.get() || report.borrow_mut()(event).is_break());
        let produce = |send: &mut dyn FnMut(Vec<GameText>)| {
            while outcome.is_ok() && !is_over.get() {
                let (mut batch, mut len) = (Vec::new(), 0);
                while len < PLIES_PER_BATCH
                    && let Some(text) =
                        self.next_text().and_then(|text| text.map_err(|error| outcome = Err(error)).ok())
                {
                    len += text.plies() + 8;
                    batch.push(text);
                }
                self.take_notices().into_iter().map(Event::Reading).for_each(tell);
                send(batch);
                if len < PLIES_PER_BATCH {
                    break;
                }
            }
        };
        let run = |state: &mut W, batch: Vec<GameText>| Vec::from_iter(batch.into_iter().map(|text| work(state, text)));
        let threads = threads.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        let states = map_in_order(threads, produce, new_state, run, |results| {
            results.into_iter().map(Event::Game).for_each(tell)
        });
        outcome.map(|()| states)
    }
}
