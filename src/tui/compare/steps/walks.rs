//! The walks of all rows, where each stands, and the words in which they part.

use crate::tui::{
    compare::rows::Row,
    job::Derived,
    screen::Wake,
    session::Session,
    walk::walker::{SLICE, seek_a_little},
    widgets::playback::{Playback, StepAction},
};
use mergewalk::{
    Stepper,
    compare::{Parting, partings},
    model::{EncodeError, Role, Span},
};
use std::time::Instant;

type Prepared = Result<(Vec<Stepper>, Vec<Parting>), EncodeError>;

#[derive(Default)]
pub struct Steps {
    pub(super) walks: Vec<Stepper>,
    pub(super) partings: Vec<Parting>,
    pub(super) error: Option<EncodeError>,
    /// It depends on the revisions of the rows and of the input.
    prepared: Derived<(u64, u64), Prepared>,
    pub step: usize,
    /// By row, how many steps its walk is behind `step`. Walks reach a word at different steps.
    pub lags: Vec<usize>,
    /// The byte of the text that is selected in every walk.
    pub selection: Option<usize>,
    pub playback: Playback,
}

impl Steps {
    pub fn start_at(&mut self, step: usize) {
        self.step = step;
        self.lags.clear();
        self.playback.pause();
    }

    /// The step that a row's walk is at, or heading for.
    pub fn step_of(&self, row: usize) -> usize {
        self.step.saturating_sub(self.lags.get(row).copied().unwrap_or(0))
    }

    fn step_count(&self) -> usize {
        let lags = self.lags.iter().chain(std::iter::repeat(&0));
        self.walks
            .iter()
            .zip(lags)
            .map(|(walk, lag)| walk.step_count().saturating_add(*lag))
            .max()
            .unwrap_or(usize::MAX)
    }

    pub fn act(&mut self, action: StepAction) {
        self.step = self.playback.act(action, self.step, self.step_count()).unwrap_or(self.step);
        if self.step == 0 {
            self.lags.clear();
        }
    }

    /// The index of the parting in the selected word or after it, or else of the last.
    pub(super) fn parting_in_view(&self) -> Option<usize> {
        let index = self.partings.partition_point(|parting| parting.source.end <= self.selection.unwrap_or(0));
        Some(index.min(self.partings.len().checked_sub(1)?))
    }

    pub(super) fn is_at(&self, parting: &Parting) -> bool {
        self.selection.is_some_and(|at| parting.source.contains(&at))
            && parting.steps().enumerate().all(|(row, step)| self.step_of(row) == step)
    }

    /// Runs to the parting in view, or from there to the next in `direction`.
    pub fn go_to_parting(&mut self, direction: isize, session: &mut Session) {
        let Some(shown) = self.parting_in_view() else {
            return session.tell(if self.walks.is_empty() {
                "The walks are not ready yet."
            } else {
                "These walks never diverge. Press e to try another text."
            });
        };
        let count = self.partings.len();
        let index = if self.is_at(&self.partings[shown]) {
            (shown + count).saturating_add_signed(direction) % count
        } else {
            shown
        };
        let parting = &self.partings[index];
        self.step = parting.steps().max().unwrap_or(0);
        self.lags = parting.steps().map(|step| self.step - step).collect();
        self.selection = Some(parting.source.start);
        self.playback.pause();
    }

    /// The span of a row's walk that covers the selected byte.
    pub(super) fn selected_span(&self, row: usize) -> Option<Span> {
        let walk = self.walks.get(row)?;
        let at = self.selection?;
        // A token that was inserted before that byte covers none of the text.
        walk.spans_from(walk.offset_of(Role::Text, at)).take(2).find(|span| span.source.end > at)
    }

    /// Moves the selection by one of the spans of a row.
    pub fn select_neighbour(&mut self, row: usize, direction: isize) {
        let Some(walk) = self.walks.get(row) else { return };
        let has_text = |span: &Span| !span.source.is_empty();
        let neighbour = match (self.selected_span(row), direction) {
            (Some(span), 0..) => {
                walk.spans_from(span.at.end).find(|next| next.source.start >= span.source.end && has_text(next))
            }
            (Some(span), _) => {
                walk.spans_before(span.at.start).find(|last| last.source.start < span.source.start && has_text(last))
            }
            (None, _) => walk.spans().find(has_text),
        };
        self.selection = neighbour.map(|span| span.source.start).or(self.selection);
    }

    /// Selects the span at `offset` in the text of a row's walk.
    pub fn select_at(&mut self, row: usize, offset: usize) {
        self.selection = self.walks.get(row).and_then(|walk| walk.span_at(offset)).map(|span| span.source.start);
    }

    pub fn tick(&mut self, now: Instant, rows: &[Row], revisions: (u64, u64), session: &Session) -> Wake {
        self.prepared.refresh(revisions, |job| {
            let rows = rows.to_vec();
            let input = session.owned_input();
            // Freeing long walks takes too long for this thread.
            let old = (std::mem::take(&mut self.walks), std::mem::take(&mut self.partings));
            self.error = None;
            job.spawn(move || {
                drop(old);
                let walks = rows.iter().map(|row| row.tokenizer.walk(input.input().with_pair(None)));
                let walks = walks.collect::<Result<Vec<_>, _>>()?;
                let partings = partings(&walks);
                Ok((walks, partings))
            });
        });
        match self.prepared.take() {
            Some(Ok(ready)) => (self.walks, self.partings) = ready,
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        if self.walks.is_empty() {
            return Wake::soon_if(self.prepared.is_busy());
        }
        let count = self.step_count();
        let playing;
        (self.step, playing) = self.playback.advance(now, self.step.min(count), count);
        let deadline = Instant::now() + SLICE;
        for row in 0..self.walks.len() {
            let step = self.step_of(row);
            while !seek_a_little(&mut self.walks[row], step) {
                if Instant::now() >= deadline {
                    return Wake::Now;
                }
            }
        }
        playing
    }
}
