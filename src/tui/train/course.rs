//! A training run that is worked out in the background, rewound, and then moved in short slices.

use mergewalk::{
    Tokenizer,
    explain::Sentence,
    train::{PairCount, Recipe, TrainError, Trainer},
    vocab::TokenId,
};
use std::time::{Duration, Instant};

/// More than anyone steps through. `mergewalk train` has no such limit.
pub const MAX_MERGES: usize = 10_000;
/// More than a pane has rows for.
const MAX_RANKED: usize = 100;
const SLICE: Duration = Duration::from_millis(8);

pub struct Course {
    pub trainer: Trainer,
    /// The length of the corpus at every step, from 0 to the last.
    pub curve: Vec<u64>,
    /// The best pairs and the reason for the first. Both are empty while the trainer is on its way.
    pub ranking: Vec<PairCount>,
    pub verdict: Sentence,
    /// The vocabulary at the last step. An earlier one is this with fewer merges.
    complete: Tokenizer,
}

impl Course {
    pub fn new(recipe: &Recipe, text: &str) -> Result<Course, TrainError> {
        let mut trainer = recipe.start(text)?;
        let mut curve = vec![trainer.token_count()];
        curve.extend(std::iter::from_fn(|| trainer.merge().map(|_| trainer.token_count())).take(MAX_MERGES));
        let complete = trainer.tokenizer()?;
        trainer.seek(0);
        Ok(Course { ranking: trainer.ranking(MAX_RANKED), verdict: trainer.verdict(), trainer, curve, complete })
    }

    pub fn position(&self) -> usize {
        self.trainer.merges().len()
    }

    pub fn step_count(&self) -> usize {
        self.curve.len() - 1
    }

    /// Moves towards a step for one slice of time, and says whether it has arrived.
    pub fn approach(&mut self, step: usize) -> bool {
        let (step, deadline) = (step.min(self.step_count()), Instant::now() + SLICE);
        while self.position() != step {
            if Instant::now() >= deadline {
                (self.ranking, self.verdict) = Default::default();
                return false;
            }
            self.trainer.seek(step.clamp(self.position().saturating_sub(1), self.position() + 1));
        }
        (self.ranking, self.verdict) = (self.trainer.ranking(MAX_RANKED), self.trainer.verdict());
        true
    }

    /// The ids of a text at the current step.
    pub fn encode(&self, text: &str) -> anyhow::Result<Vec<TokenId>> {
        Ok(self.complete.with_max_merges(self.position())?.encode(text)?)
    }
}
