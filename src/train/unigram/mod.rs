//! Unigram's training, after Kudo (2018), "Subword Regularization".
//!
//! It starts from far too many tokens. Each round estimates their probabilities by EM, works out how much
//! less likely the corpus would be without each, and prunes the quarter for which that loss is least.

mod lattices;
mod seeds;
mod stage;

pub use stage::{Candidate, Stage, StageKind};

use super::HeldOut;
use super::{Algorithm, Alphabet, Recipe, TrainError, word_list::WordList, words::WordCounts};
use crate::{
    Tokenizer,
    corpus::{Corpus, Notice},
    model::{self, Missing, Model, Precision, Unigram, Unmatched},
    text::{Sentence, counted, quote},
    vocab::{TokenId, TokenKind, Vocab},
};
use lattices::{Edge, Lattices, MAX_WORD_CHARS, Viterbi, edges_of};
use seeds::{Seed, Seeds};

const ITERATIONS_PER_ROUND: usize = 2;
/// A token that no cut needs keeps this count, so that its score stays finite.
const LEAST_EXPECTED_COUNT: f64 = 0.01;
/// Stands for a character that the corpus did not have.
const UNSEEN: u32 = u32::MAX;

/// A Unigram vocabulary part of the way through its training. Start one with a [`Recipe`].
#[derive(Clone, Debug)]
pub struct UnigramTrainer {
    recipe: Recipe,
    words: WordList,
    skipped_bytes: u64,
    held_out: Option<HeldOut>,
    seeds: Seeds,
    /// Their edges are the tokens of the last stage.
    lattices: Lattices,
    /// The number of tokens beyond the characters at which pruning stops.
    target: usize,
    /// Without undo, all but the last have only their totals and what they pruned.
    stages: Vec<Stage>,
}

impl Recipe {
    /// Step 0 of Unigram's training on one text.
    #[doc(hidden)]
    pub fn start_unigram(&self, text: &str) -> Result<UnigramTrainer, TrainError> {
        let recipe = self.clone().algorithm(Algorithm::Unigram).hold_out(false);
        UnigramTrainer::new(WordCounts::of_text(&recipe, text)?, recipe)
    }

    /// The same on a corpus, which is streamed.
    #[doc(hidden)]
    pub fn start_unigram_on_corpus(
        &self,
        corpus: &Corpus,
        notify: impl FnMut(Notice),
    ) -> Result<UnigramTrainer, TrainError> {
        let recipe = self.clone().algorithm(Algorithm::Unigram);
        UnigramTrainer::new(WordCounts::of_corpus(&recipe, corpus, notify)?, recipe)
    }
}

fn share_to_prune(removable: usize, target: usize) -> usize {
    removable.div_ceil(4).min(removable.saturating_sub(target))
}

/// The logarithm of each count's share of their sum.
fn log_shares(counts: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total = counts.clone().sum::<f64>();
    counts.map(|count| (count / total).ln()).collect()
}

impl UnigramTrainer {
    fn new(counts: WordCounts, recipe: Recipe) -> Result<Self, TrainError> {
        let (counts, held_out) = counts.split_off_held_out();
        let held_out = held_out.map(|held_out| HeldOut(held_out.into_list()));
        let skipped_bytes = counts.lost_bytes(&recipe);
        let words = counts.into_training_list(&recipe)?;
        let seeds = Seeds::of(&recipe, &words);
        let (chosen, counts): (Vec<_>, Vec<_>) = seeds.chosen(&recipe).into_iter().unzip();
        let mut places = vec![None; chosen.last().map_or(0, |&last| last as usize + 1)];
        for (place, &seed) in (0..).zip(&chosen) {
            places[seed as usize] = Some(place);
        }
        let lattices = Lattices::new(&seeds, &words, |seed| *places.get(seed as usize)?);
        let mut trainer =
            UnigramTrainer { recipe, words, skipped_bytes, held_out, seeds, lattices, target: 0, stages: Vec::new() };
        trainer.push(StageKind::Seed, &chosen, log_shares(counts.iter().map(|&count| count as f64)), Vec::new());
        Ok(trainer)
    }

    /// Stops pruning at `count` tokens beyond the characters. It otherwise goes on until only those are left.
    pub fn keep(&mut self, count: usize) {
        self.target = count;
        if let Some(stage) = self.stages.last_mut().filter(|stage| stage.kind == StageKind::Estimate) {
            stage.prunes_next = share_to_prune(stage.by_loss.len(), count);
        }
    }

    /// The lines of the corpus that were [held out](Recipe::hold_out), if there were any.
    pub fn held_out(&self) -> Option<&HeldOut> {
        self.held_out.as_ref()
    }

    /// The number of tokens beyond the characters that bring the vocabulary to `size`.
    pub fn room_within(&self, size: usize) -> Result<usize, TrainError> {
        self.recipe.merges_for(size, self.alphabet_len())
    }

    fn alphabet_len(&self) -> usize {
        self.seeds.character_count + if self.recipe.starts_from() == Alphabet::Chars { 256 } else { 0 }
    }

    /// Takes one step, or says that there is none left.
    pub fn advance(&mut self) -> bool {
        match self.stage() {
            Stage { kind: StageKind::Estimate, prunes_next: 0, .. } => return false,
            Stage { kind: StageKind::Estimate, .. } => self.prune(),
            _ => self.estimate(),
        }
        true
    }

    fn estimate(&mut self) {
        let mut scores = self.stage().scores();
        for _ in 0..ITERATIONS_PER_ROUND {
            scores =
                log_shares(self.lattices.expected_counts(&scores).iter().map(|count| count.max(LEAST_EXPECTED_COUNT)));
        }
        let seeds = Vec::from_iter(self.stage().candidates.iter().map(|candidate| candidate.seed));
        self.push(StageKind::Estimate, &seeds, scores, Vec::new());
    }

    fn prune(&mut self) {
        let stage = self.stage();
        let kept_count = stage.by_loss.len() - stage.prunes_next;
        let mut places = vec![Some(0); stage.candidates.len()];
        for &place in &stage.by_loss[kept_count..] {
            places[place as usize] = None;
        }
        for (place, number) in places.iter_mut().flatten().zip(0..) {
            *place = number;
        }
        let kept = stage.candidates.iter().zip(&places).filter(|(_, place)| place.is_some());
        let seeds = Vec::from_iter(kept.clone().map(|(candidate, _)| candidate.seed));
        let scores = log_shares(kept.map(|(candidate, _)| candidate.score.exp()));
        let pruned = stage.removable().skip(kept_count).collect();
        self.lattices.renumber(&places);
        self.push(StageKind::Prune, &seeds, scores, pruned);
    }

    fn push(&mut self, kind: StageKind, seeds: &[Seed], scores: Vec<f64>, pruned: Vec<Candidate>) {
        let characters = self.seeds.character_count;
        let assessment = self.lattices.assess(&scores, characters);
        let candidate = |place: usize| Candidate {
            seed: seeds[place],
            score: scores[place],
            loss: (place >= characters).then(|| assessment.losses[place]),
        };
        let mut by_loss = Vec::from_iter(characters as u32..seeds.len() as u32);
        by_loss.sort_by(|&a, &b| {
            let [a, b] = [a as usize, b as usize];
            assessment.losses[b].total_cmp(&assessment.losses[a]).then(scores[b].total_cmp(&scores[a]))
        });
        let is_estimate = kind == StageKind::Estimate;
        let stage = Stage {
            kind,
            round: self.stages.last().map_or(0, |last| last.round + usize::from(is_estimate)),
            vocab_size: self.alphabet_len() + by_loss.len() + self.recipe.reserved_len(),
            loss: assessment.loss,
            token_count: assessment.token_count,
            pruned,
            prunes_next: if is_estimate { share_to_prune(by_loss.len(), self.target) } else { 0 },
            candidates: (0..seeds.len()).map(candidate).collect(),
            by_loss,
        };
        if let Some(last) = self.stages.last_mut().filter(|_| !self.recipe.can_undo) {
            last.candidates = Vec::new();
            last.by_loss = Vec::new();
        }
        self.stages.push(stage);
    }

    /// Every step so far, from the seed.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The last of those.
    pub fn stage(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }

    pub fn label(&self, candidate: &Candidate) -> String {
        self.seeds.label(candidate.seed)
    }

    /// The distinct words of the corpus, with their counts.
    pub fn words(&self) -> impl Iterator<Item = (&str, u64)> {
        self.words.texts()
    }

    /// The bytes of the corpus that the pattern does not match, and that the tokenizer would drop.
    pub fn skipped_bytes(&self) -> u64 {
        self.skipped_bytes
    }

    /// The best cut of a word at some stage: each token with its score. A character that the corpus lacks has none.
    pub fn cut(&self, stage: &Stage, word: &str) -> Vec<(String, Option<f64>)> {
        let score_of = |token: u32| stage.candidates.get(token as usize).map(|candidate| candidate.score);
        let mut viterbi = Viterbi::default();
        let mut tokens = Vec::new();
        for part in Vec::from_iter(word.chars()).chunks(MAX_WORD_CHARS) {
            let mut edges = Vec::from_iter(edges_of(&self.seeds, part, |seed| stage.place_of(seed)));
            let unseen = (0..part.len() as u8).filter(|&at| self.seeds.starting(&part[at.into()..]).next().is_none());
            edges.extend(unseen.map(|start| Edge { start, end: start + 1, token: UNSEEN }));
            edges.sort_by_key(|edge| edge.start);
            viterbi.search(&edges, |token| score_of(token).unwrap_or(0.0));
            let path = Vec::from_iter(viterbi.way_back(&edges)).into_iter().rev();
            tokens.extend(
                path.map(|edge| (part[edge.start.into()..edge.end.into()].iter().collect(), score_of(edge.token))),
            );
        }
        tokens
    }

    /// The same for each word of a text. Special tokens are left out.
    pub fn encode(&self, stage: &Stage, text: &str) -> Result<Vec<(String, Option<f64>)>, TrainError> {
        let words = WordList::of_text(&self.recipe.splitter()?, text)?;
        Ok(words.texts().flat_map(|(word, _)| self.cut(stage, word)).collect())
    }

    /// The vocabulary of a stage, as a tokenizer like any other. Its tokens go from the likeliest down.
    pub fn tokenizer(&self, stage: &Stage) -> Result<Tokenizer, TrainError> {
        let mut tokens =
            Vec::from_iter(stage.candidates.iter().map(|candidate| (self.label(candidate), candidate.score)));
        tokens.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        Ok(self.recipe.unigram_of(tokens)?.named(&format!("Unigram, {}", counted(stage.vocab_size, "token"))))
    }

    /// What a step did, and what the next will do.
    pub fn narrate(&self, step: usize) -> Sentence {
        let stage = &self.stages[step];
        let before = &self.stages[step.saturating_sub(1)];
        let change = format!("The loss went from {:.1} to {:.1}.", before.loss, stage.loss);
        let removable = counted(stage.by_loss.len(), "longer token");
        Sentence(match (stage.kind, stage.pruned.first()) {
            (StageKind::Seed, _) => format!(
                "The seed vocabulary has {} and {removable}, each as likely as it is frequent. The corpus's loss is {:.1}.",
                counted(stage.characters().len(), "character"),
                stage.loss
            ),
            (_, Some(best)) => format!(
                "Round {} pruned {}, of which {} had the greatest loss, {:.2}. {change}",
                stage.round,
                counted(stage.pruned.len(), "token"),
                quote(self.label(best).as_bytes()),
                best.loss.unwrap_or(0.0)
            ),
            _ => {
                let next = match stage.prunes_next {
                    0 => "Training ends here.".to_owned(),
                    count => format!("Next, {} with the least loss will go.", counted(count, "token")),
                };
                format!(
                    "Round {} estimated each probability from how often all the cuts use the token (EM). {change} {next}",
                    stage.round
                )
            }
        })
    }
}

impl Recipe {
    /// A Unigram tokenizer of these tokens with their scores.
    pub(crate) fn unigram_of(&self, tokens: Vec<(String, f64)>) -> Result<Tokenizer, TrainError> {
        // Scores with few digits come back from JSON exactly.
        let rounded = |score: f64| (score * 1e6).round() / 1e6;
        // Any entry can match text, so `<unk>` and `<0x41>` must score less than their characters do.
        let lowest = (8.0 * tokens.iter().map(|&(_, score)| score).fold(-1.0, f64::min)).floor();
        let has_fallback = self.starts_from() == Alphabet::Chars;
        let mut builder = Vocab::builder();
        let mut scores = Vec::new();
        for byte in (0..=255).filter(|_| has_fallback) {
            builder.token(byte.into(), &[byte], TokenKind::ByteFallback);
            scores.push(lowest);
        }
        for (label, score) in tokens {
            builder.token(scores.len() as TokenId, label.as_bytes(), TokenKind::Ordinary);
            scores.push(rounded(score));
        }
        let unknown = scores.len() as TokenId;
        builder.push_key(
            unknown,
            Algorithm::Unigram.unknown_token().unwrap_or_default().as_bytes(),
            TokenKind::Unknown,
        );
        scores.push(lowest);
        let mut vocab = builder.build()?.with_scores(scores);
        let specials = self.declare_specials(&mut vocab)?;
        let missing = Missing::unknown_or_error(Some(unknown)).with_byte_fallback(has_fallback).fused(true);
        let unigram = Unigram::new(&vocab, |_| true, lowest, Unmatched::new(&vocab, missing), Precision::Double);
        Ok(self.pipeline(Model::new(vocab, model::Algorithm::Unigram(unigram)), specials))
    }
}
