//! A walk that is built in the background and moved in short slices, so that no key waits for it.

use crate::tui::{
    job::Derived,
    screen::Wake,
    session::{Revision, Session},
};
use mergewalk::{
    Stepper,
    explain::SplitRules,
    model::{EncodeError, Pair, Span},
    vocab::TokenId,
};
use std::time::{Duration, Instant};

/// A key may wait for one slice and its frame, and then for the next of each.
const SLICE: Duration = Duration::from_millis(3);
const STEPS_BETWEEN_CLOCK_CHECKS: usize = 512;
/// A word is set up on the drawing thread, so it must be short.
pub const MAX_WORD_LEN: usize = 16 << 10;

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
    /// The whole walk and its furthest step, while `walk` is of one word.
    whole: Option<(Stepper, usize)>,
    /// The highest step that `walk` has been at.
    pub furthest: usize,
    pub rules: Option<SplitRules>,
    /// Grows whenever `walk` is another one.
    pub generation: u64,
    pub error: Option<EncodeError>,
    prepared: Derived<Revision, Result<(SplitRules, Stepper), EncodeError>>,
    pub goal: Option<Goal>,
}

impl Walker {
    pub fn walk(&self) -> Option<&Stepper> {
        self.walk.as_ref()
    }

    /// The walk of the whole text, also while one word is shown.
    pub fn whole(&self) -> Option<&Stepper> {
        self.whole.as_ref().map(|(whole, _)| whole).or(self.walk.as_ref())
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
        self.prepared.refresh(session.revision(), |job| {
            let tokenizer = session.tokenizer().clone();
            let input = session.owned_input();
            // Freeing a long walk takes too long for this thread.
            let old_walks = (self.walk.take(), self.whole.take());
            self.error = None;
            self.goal = None;
            job.spawn(move || {
                drop(old_walks);
                Ok((SplitRules::new(&tokenizer, input.input())?, tokenizer.walk(input.input())?))
            });
        })
    }

    pub fn is_for(&self, session: &Session) -> bool {
        self.prepared.is_for(&session.revision())
    }

    /// Returns false if the word is too long.
    pub fn limit_to_word(&mut self, span: &Span) -> bool {
        let Some(word) = self.walk.as_ref().and_then(|walk| walk.word_around(span, MAX_WORD_LEN)) else { return false };
        self.whole = self.show(word, 0);
        self.goal = None;
        true
    }

    pub fn widen(&mut self) {
        if let Some((whole, furthest)) = self.whole.take() {
            self.show(whole, furthest);
            self.goal = None;
        }
    }

    /// Returns the walk that was shown, and its furthest step.
    fn show(&mut self, walk: Stepper, furthest: usize) -> Option<(Stepper, usize)> {
        self.generation += 1;
        self.walk.replace(walk).zip(Some(std::mem::replace(&mut self.furthest, furthest)))
    }

    /// Takes in a finished walk.
    pub fn poll(&mut self) {
        match self.prepared.take() {
            Some(Ok((rules, walk))) => {
                self.rules = Some(rules);
                self.show(walk, 0);
            }
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    /// Moves towards the goal for one slice of time.
    pub fn advance(&mut self, session: &mut Session) -> Wake {
        let Some(walk) = &mut self.walk else { return Wake::soon_if(self.prepared.is_busy()) };
        let deadline = Instant::now() + SLICE;
        while let Some(goal) = self.goal.take() {
            let is_search = matches!(goal, Goal::Token { .. });
            self.goal = pursue(walk, goal, session);
            // A search that fails comes back, and has then shown nothing.
            if !is_search || self.goal.is_none() {
                self.furthest = self.furthest.max(walk.position());
            }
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
            let step = walk.step_count().min(*step);
            let position = walk.position();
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
                    session.tell(format!("No step after step {from} makes {token}. U asks why."));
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
