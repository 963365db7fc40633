//! A walk that is built in the background and moved in short slices, so that no key waits for it.

use crate::tui::{screen::Wake, session::Session, task::Task};
use mergewalk::{
    Stepper,
    model::{EncodeError, Pair, Span},
    vocab::TokenId,
};
use std::time::{Duration, Instant};

/// A key may wait for one slice and its frame, and then for the next of each.
const SLICE: Duration = Duration::from_millis(3);
const STEPS_BETWEEN_CLOCK_CHECKS: usize = 512;
/// A word is set up on the drawing thread, so it must be short.
const MAX_WORD_LEN: usize = 16 << 10;

/// Where a walk is heading.
#[derive(Clone, Debug)]
pub enum Goal {
    Step(usize),
    /// Until this queue entry fires or is cancelled.
    Resolve(Pair),
    /// Until this final token is in place.
    Span(Span),
    /// Until a step makes this token. If none does, back to step `from`.
    Token {
        id: TokenId,
        from: usize,
    },
}

#[derive(Default)]
pub struct Walker {
    walk: Option<Stepper>,
    /// The whole walk, while `walk` is of one word.
    whole: Option<Stepper>,
    pub error: Option<EncodeError>,
    task: Task<Result<Stepper, EncodeError>>,
    /// The session revision that it is for.
    revision: u64,
    pub goal: Option<Goal>,
}

impl Walker {
    pub fn walk(&self) -> Option<&Stepper> {
        self.walk.as_ref()
    }

    /// The walk of the whole text, also while one word is shown.
    pub fn whole(&self) -> Option<&Stepper> {
        self.whole.as_ref().or(self.walk.as_ref())
    }

    pub fn is_limited(&self) -> bool {
        self.whole.is_some()
    }

    /// The step that it is at or heading for, and the number of steps if that is known yet.
    pub fn destination(&self) -> (usize, usize) {
        let count = self.walk.as_ref().map_or(usize::MAX, Stepper::step_count);
        match self.goal {
            Some(Goal::Step(step)) => (step.min(count), count),
            _ => (self.walk.as_ref().map_or(0, Stepper::position), count),
        }
    }

    /// Starts again at step 0 if the session has changed, and says whether it has.
    pub fn follow(&mut self, session: &Session) -> bool {
        if std::mem::replace(&mut self.revision, session.revision()) == self.revision {
            return false;
        }
        let (tokenizer, input, old) =
            (session.tokenizer().clone(), session.owned_input(), (self.walk.take(), self.whole.take()));
        (self.error, self.goal) = (None, None);
        self.task.start(move || {
            drop(old);
            tokenizer.walk(input.input())
        });
        true
    }

    /// Returns false if the word is too long.
    pub fn limit_to_word(&mut self, span: &Span) -> bool {
        let Some(word) = self.walk.as_ref().and_then(|walk| walk.word_around(span, MAX_WORD_LEN)) else { return false };
        (self.whole, self.goal) = (self.walk.replace(word), None);
        true
    }

    pub fn widen(&mut self) {
        if let Some(whole) = self.whole.take() {
            (self.walk, self.goal) = (Some(whole), None);
        }
    }

    /// Takes in a finished walk, and moves towards the goal for one slice of time.
    pub fn tick(&mut self, session: &mut Session) -> Wake {
        match self.task.poll() {
            Some(Ok(walk)) => self.walk = Some(walk),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        let Some(walk) = &mut self.walk else { return Wake::soon_if(self.task.is_busy()) };
        let deadline = Instant::now() + SLICE;
        while let Some(goal) = self.goal.take() {
            self.goal = pursue(walk, goal, session);
            if self.goal.is_some() && Instant::now() >= deadline {
                return Wake::Now;
            }
        }
        Wake::Never
    }
}

/// Takes a few hundred steps at most, and returns what is left of the goal.
fn pursue(walk: &mut Stepper, goal: Goal, session: &mut Session) -> Option<Goal> {
    match &goal {
        Goal::Step(step) => {
            let (step, position) = (walk.step_count().min(*step), walk.position());
            walk.seek(
                step.clamp(position.saturating_sub(STEPS_BETWEEN_CLOCK_CHECKS), position + STEPS_BETWEEN_CLOCK_CHECKS),
            );
            (walk.position() != step).then_some(goal)
        }
        Goal::Resolve(pair) => {
            (0..STEPS_BETWEEN_CLOCK_CHECKS).all(|_| walk.is_queued(pair) && walk.merge().is_some()).then_some(goal)
        }
        Goal::Span(span) => {
            let is_pending = |walk: &Stepper| walk.span_at(span.at.start).as_ref() != Some(span);
            (0..STEPS_BETWEEN_CLOCK_CHECKS).all(|_| is_pending(walk) && walk.merge().is_some()).then_some(goal)
        }
        Goal::Token { id, from } => {
            for _ in 0..STEPS_BETWEEN_CLOCK_CHECKS {
                let Some(step) = walk.merge() else {
                    let token = walk.model().vocab().token(*id).map_or_else(String::new, |token| token.to_string());
                    session.tell(format!("No step after step {from} makes {token}. To see why, press w, then n."));
                    return Some(Goal::Step(*from));
                };
                if step.made.iter().any(|made| made.id == Some(*id)) {
                    return None;
                }
            }
            Some(goal)
        }
    }
}
