//! A training run that is worked out in the background, rewound, and then moved in short slices.

use super::class::Class;
use mergewalk::{
    teach::grade::Grade,
    text::Sentence,
    train::{Algorithm, PairCount, Recipe, TrainError, Trainer},
};
use std::time::{Duration, Instant};

/// More than anyone steps through. `mergewalk train` has no such limit.
pub const MAX_MERGES: usize = 10_000;
/// More than a pane has rows for.
const MAX_RANKED: usize = 100;
const MAX_WORDS_IN_PLAY: usize = 1000;
/// Up to this many words are always all listed, and up to the larger number before the first merge.
const FEW_WORDS: usize = 24;
const READABLE_WORDS: usize = 1000;
const SLICE: Duration = Duration::from_millis(8);

pub struct TrainingRun {
    pub trainer: Trainer,
    /// The length of the corpus at every step, from 0 to the last, and that of text which is not trained on.
    pub curve: Vec<u64>,
    pub held_out: Vec<u64>,
    /// The best pairs and the reason for the first. Both are empty while the trainer is on its way.
    pub ranking: Vec<PairCount>,
    pub verdict: Sentence,
    /// The words that the last merge changed, or that the next will.
    changed: Vec<usize>,
    /// The grade of the submission whose merges it follows, as far as they are right.
    pub grade: Option<Grade>,
}

impl TrainingRun {
    /// `other_text` is held out unless the recipe holds out lines of its own.
    pub fn new(
        recipe: &Recipe,
        text: &str,
        other_text: &str,
        class: Option<&Class>,
        sizes: &[usize],
    ) -> Result<TrainingRun, TrainError> {
        let mut trainer = recipe.start(text)?;
        let grade = class.map(|class| class.grade(&trainer, text)).transpose()?.flatten();
        let accepted = grade.as_ref().map_or_else(Vec::new, |grade| grade.accepted.clone());
        let for_sizes = sizes.iter().filter_map(|&size| trainer.merges_for(size).ok());
        let limit = for_sizes.fold(MAX_MERGES.max(accepted.len() + 1), usize::max);
        trainer.follow(accepted);
        let mut curve = vec![trainer.token_count()];
        curve.extend(std::iter::from_fn(|| trainer.merge().map(|_| trainer.token_count())).take(limit));
        let held_out = match recipe.learns_by() {
            Algorithm::Bpe => trainer.held_out_curve().map_or_else(|| trainer.curve_on(other_text), Ok)?,
            // WordPiece does not encode by its merges, so they do not give the length of other text.
            _ => vec![0; curve.len()],
        };
        trainer.seek(0);
        let (ranking, verdict, changed) = Default::default();
        let mut run = TrainingRun { trainer, curve, held_out, ranking, verdict, changed, grade };
        run.approach(0);
        Ok(run)
    }

    pub fn position(&self) -> usize {
        self.trainer.merges().len()
    }

    pub fn step_count(&self) -> usize {
        self.curve.len() - 1
    }

    /// Moves towards a step for one slice of time, and says whether it has arrived.
    pub fn approach(&mut self, step: usize) -> bool {
        let step = step.min(self.step_count());
        let deadline = Instant::now() + SLICE;
        while self.position() != step {
            if Instant::now() >= deadline {
                (self.ranking, self.verdict, self.changed) = Default::default();
                return false;
            }
            self.trainer.seek(step.clamp(self.position().saturating_sub(1), self.position() + 1));
        }
        self.ranking = self.trainer.ranking(MAX_RANKED);
        self.verdict = self.trainer.verdict();
        self.changed = self.trainer.words_in_play(self.ranking.first(), MAX_WORDS_IN_PLAY);
        true
    }

    /// The words to list, unless that is all of them. Those of the next merge would give it away.
    pub fn words_in_play(&self, conceals_next: bool) -> Option<&[usize]> {
        let lists_all = self.trainer.words().len() <= if self.position() == 0 { READABLE_WORDS } else { FEW_WORDS };
        Some(&self.changed[..]).filter(|words| !lists_all && !conceals_next && !words.is_empty())
    }
}
