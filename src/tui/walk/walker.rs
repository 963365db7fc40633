//! A walk that is built in the background and moved in short slices, so that no key waits for it.

use crate::tui::job::Tracker;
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
use mergewalk::{
    Tokenizer,
    model::{RealTokens, Role, Take},
    pipeline::{Input, LiveEncoding},
};
use std::time::{Duration, Instant};

/// A key may wait for one slice and its frame, and then for the next of each.
pub const SLICE: Duration = Duration::from_millis(3);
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

struct Prepared {
    walk: Stepper,
    rules: SplitRules,
    real: Option<RealTokens>,
    /// The final tokens of the text and of its pair, if some merges are taken out of turn.
    taken: Option<[LiveEncoding; 2]>,
}

impl Prepared {
    fn new(tokenizer: &Tokenizer, input: Input<'_>, takes: &[Take]) -> Result<Prepared, EncodeError> {
        let rules = SplitRules::new(tokenizer, input)?;
        let walk = tokenizer.walk_taking(input, takes)?;
        let real = (walk.is_steered() || !takes.is_empty()).then(|| RealTokens::of(&walk)).transpose()?;
        let taken =
            (!takes.is_empty()).then(|| [Role::Text, Role::Pair].map(|role| LiveEncoding::of_walk(&walk, role)));
        Ok(Prepared { walk, rules, real, taken })
    }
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
    /// What the whole text really gives, if its walk is steered.
    pub real: Option<RealTokens>,
    takes: Vec<Take>,
    /// The text and the tokenizer that the takes are for.
    taken_for: Tracker<Revision>,
    prepared: Derived<(Revision, Vec<Take>), Result<Prepared, EncodeError>>,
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
        if self.taken_for.has_changed(session.revision()) {
            self.takes.clear();
        }
        self.prepared.refresh((session.revision(), self.takes.clone()), |job| {
            let takes = self.takes.clone();
            let tokenizer = session.tokenizer().clone();
            let input = session.owned_input();
            // Freeing a long walk takes too long for this thread.
            let old_walks = (self.walk.take(), self.whole.take(), self.real.take());
            self.error = None;
            self.goal = None;
            job.spawn(move || {
                drop(old_walks);
                Prepared::new(&tokenizer, input.input(), &takes)
            });
        })
    }

    pub fn is_for(&self, session: &Session) -> bool {
        self.taken_for.is_at(&session.revision())
    }

    pub fn takes(&self) -> &[Take] {
        &self.takes
    }

    /// Sets the merges to take out of turn, for as long as the session stays as it is now.
    pub fn set_takes(&mut self, takes: Vec<Take>, session: &Session) {
        self.taken_for.has_changed(session.revision());
        self.takes = takes;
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
    pub fn poll(&mut self, session: &mut Session) {
        match self.prepared.take() {
            Some(Ok(Prepared { walk, rules, real, taken })) => {
                session.show_taken(taken);
                self.real = real;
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

/// Takes a few hundred steps at most towards `step`, and says whether the walk has arrived.
pub fn seek_a_little(walk: &mut Stepper, step: usize) -> bool {
    let step = walk.step_count().min(step);
    let position = walk.position();
    walk.seek(step.clamp(position.saturating_sub(STEPS_BETWEEN_CLOCK_CHECKS), position + STEPS_BETWEEN_CLOCK_CHECKS));
    walk.position() == step
}

/// Takes a few hundred steps at most, and returns what is left of the goal.
fn pursue(walk: &mut Stepper, goal: Goal, session: &mut Session) -> Option<Goal> {
    match &goal {
        Goal::Step(step) => (!seek_a_little(walk, *step)).then_some(goal),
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
