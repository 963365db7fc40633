//! Plays games on several threads, in memory that does not grow with the file.

use super::{GameText, Games, ReadError};
use crate::corpus::{Notice, workers::map_in_batches};
use std::{cell::Cell, num::NonZeroUsize, ops::ControlFlow};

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

#[doc(hidden)]
impl Games<'_> {
    /// Runs `work` on each game, on `threads` threads or else on all cores, and reports the results in
    /// order until `report` breaks. Returns the state of each thread.
    pub fn in_parallel<W: Send, R: Send>(
        mut self,
        threads: Option<NonZeroUsize>,
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, GameText) -> R + Sync,
        mut report: impl FnMut(Event<R>) -> ControlFlow<()>,
    ) -> Result<Vec<W>, ReadError> {
        let is_over = Cell::new(false);
        let mut outcome = Ok(());
        let mut has_ended = false;
        // The notices that come up as a game is read go before it, and those of the last read come last.
        let reads = std::iter::from_fn(|| {
            if has_ended || is_over.get() {
                return None;
            }
            let text = self.next_text().and_then(|text| text.map_err(|error| outcome = Err(error)).ok());
            has_ended = text.is_none();
            Some(self.take_notices().into_iter().map(Event::Reading).chain(text.map(Event::Game)))
        });
        let plies_of = |event: &Event<GameText>| if let Event::Game(text) = event { text.plies() + 8 } else { 1 };
        let run = |state: &mut W, event| match event {
            Event::Reading(notice) => Event::Reading(notice),
            Event::Game(text) => Event::Game(work(state, text)),
        };
        let threads = threads.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        let states = map_in_batches(
            threads,
            reads.flatten(),
            (plies_of, PLIES_PER_BATCH..=PLIES_PER_BATCH),
            new_state,
            |state, events| Vec::from_iter(events.into_iter().map(|event| run(state, event))),
            |events| {
                is_over.set(is_over.get() || events.into_iter().try_for_each(&mut report).is_break());
            },
        );
        outcome.map(|()| states)
    }
}
