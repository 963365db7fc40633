//! Replays someone's merges on their corpus, up to the first that a correct trainer could not have made.

mod imitator;
mod slips;
#[cfg(test)]
mod tests;

pub use slips::Slip;

use crate::{
    text::{Sentence, counted, grouped, quote, serialize_by_name, text_or_visible},
    train::{Algorithm, Alphabet, PairCount, Recipe, Trainer},
    vocab::TokenId,
};
use imitator::Imitator;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// A slip is followed for this many merges past the wrong one, and is named only if it explains a few of them.
const MERGES_TO_CONFIRM: std::ops::RangeInclusive<usize> = 3..=300;
/// A corpus of more tokens is not read again with other settings.
const MAX_REREAD_LEN: u64 = 32 << 20;

/// Why a merge is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It has the highest count, but the rule for ties takes another pair.
    Tie,
    NotMostFrequent,
    /// Its two tokens are never in one piece.
    AcrossPieces,
    /// It was learned from the text of a special token.
    SpecialToken,
    /// One of its tokens has not been made yet.
    MissingPart,
    /// It was made before.
    Repeated,
    /// There are more merges, or fewer, than the size and the corpus call for.
    WrongSize,
}

serialize_by_name!(Cause);

impl Cause {
    /// Its name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Cause::Tie => "tie",
            Cause::NotMostFrequent => "not-most-frequent",
            Cause::AcrossPieces => "across-pieces",
            Cause::SpecialToken => "special-token",
            Cause::MissingPart => "missing-part",
            Cause::Repeated => "repeated",
            Cause::WrongSize => "wrong-size",
        }
    }
}

/// A pair, and how often it occurs at the step in question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct GradedPair {
    pub left: String,
    pub right: String,
    pub count: u64,
    /// Both labels as visible text, such as `· + t`.
    #[serde(skip)]
    pub shown: String,
    /// Unless one of them is not a token yet.
    #[serde(skip)]
    pub ids: Option<[TokenId; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Grade {
    pub correct: bool,
    /// The number of their merges.
    pub merges: usize,
    /// The first wrong one, from 1.
    pub step: Option<usize>,
    pub cause: Option<Cause>,
    pub theirs: Option<GradedPair>,
    /// What a correct trainer merges there.
    pub expected: Option<GradedPair>,
    /// The usual mistake that reproduces their merges.
    pub slip: Option<Slip>,
    pub sentence: Sentence,
    /// Their merges before the wrong one, for a trainer to [follow](Trainer::follow).
    #[serde(skip)]
    pub accepted: Vec<[TokenId; 2]>,
}

/// Grades any number of submissions against one corpus.
pub struct Grader<'a> {
    start: Trainer,
    checks_ties: bool,
    merge_count: Option<usize>,
    /// Step 0 of training on the same corpus by another recipe.
    restart: &'a dyn Fn(&Recipe) -> Option<Trainer>,
    restarted: FxHashMap<Slip, Option<Trainer>>,
}

/// A trainer that has made some of their merges.
struct Replay {
    trainer: Trainer,
    ids: FxHashMap<Vec<u8>, TokenId>,
}

impl Replay {
    fn ids_of(&self, [left, right]: &[Vec<u8>; 2]) -> Option<[TokenId; 2]> {
        Some([*self.ids.get(left)?, *self.ids.get(right)?])
    }

    fn graded(&self, halves: &[Vec<u8>; 2]) -> GradedPair {
        let ids = self.ids_of(halves);
        let [left, right] = halves.each_ref().map(|half| text_or_visible(half));
        let shown = halves.each_ref().map(|half| crate::text::visible_within(half, 40)).join(" + ");
        GradedPair {
            left,
            right,
            count: ids.and_then(|ids| self.trainer.pair(ids)).map_or(0, |pair| pair.count),
            shown,
            ids,
        }
    }

    /// The cause of a wrong merge, and what is wrong with it in words. `later` are their merges after it.
    fn judge(&self, halves: &[Vec<u8>; 2], best: Option<PairCount>, later: &[[Vec<u8>; 2]]) -> (Cause, String) {
        let trainer = &self.trainer;
        let recipe = trainer.recipe();
        let joined = |[left, right]: &[Vec<u8>; 2]| trainer.joined([left, right]);
        let Some(ids) = self.ids_of(halves) else {
            let part = halves.iter().find(|half| !self.ids.contains_key(*half)).unwrap_or(&halves[0]);
            let is_character = str::from_utf8(part).is_ok_and(|text| text.chars().count() == 1);
            let hint = match later.iter().position(|merge| joined(merge) == *part) {
                Some(place) => format!(" They make it only at step {}.", grouped(trainer.merges().len() + place + 2)),
                None if is_character && recipe.starts_from() == Alphabet::Bytes => {
                    " They seem to start from characters, and not from bytes.".to_owned()
                }
                None => String::new(),
            };
            return (Cause::MissingPart, format!("but {} is not a token yet.{hint}", quote(part)));
        };
        let Some(best) = best else { return (Cause::WrongSize, "but no pair is left to merge.".to_owned()) };
        let winner = trainer.quote_pair(best.left, best.right);
        let Some(pair) = trainer.pair(ids) else {
            let text = joined(halves);
            let is_within = |special: &&String| memchr::memmem::find(special.as_bytes(), &text).is_some();
            let repeated = trainer.merges().iter().position(|merge| [merge.left, merge.right] == ids);
            let (cause, why) = match (repeated, recipe.special_tokens().iter().find(is_within)) {
                (Some(place), _) => {
                    (Cause::Repeated, format!("which they already merged at step {}", grouped(place + 1)))
                }
                (_, Some(special)) => {
                    (Cause::SpecialToken, format!("which is part of the special token {}", quote(special.as_bytes())))
                }
                _ if recipe.cuts_through(&text) => {
                    (Cause::AcrossPieces, "which the pattern puts in different pieces".to_owned())
                }
                _ => (Cause::NotMostFrequent, "which does not occur".to_owned()),
            };
            return (cause, format!("{why}. {winner} {}.", trainer.standing(&best)));
        };
        if pair.score == best.score {
            let rule = recipe.tie_rule().winner();
            return (
                Cause::Tie,
                format!("which {}. So does {winner}, and a tie goes to {rule}.", trainer.standing(&pair)),
            );
        }
        (
            Cause::NotMostFrequent,
            format!("which {}, but {winner} {}.", trainer.standing(&pair), trainer.standing(&best)),
        )
    }
}

impl<'a> Grader<'a> {
    /// `start` is at step 0. Any pair with the highest score is right, and so is any number of merges.
    pub fn new(start: Trainer, restart: &'a dyn Fn(&Recipe) -> Option<Trainer>) -> Self {
        Grader { start, checks_ties: false, merge_count: None, restart, restarted: FxHashMap::default() }
    }

    /// Holds ties to the recipe's rule.
    pub fn checking_ties(self, checks_ties: bool) -> Self {
        Grader { checks_ties, ..self }
    }

    /// Asks for this many merges, or as many as the corpus gives.
    pub fn expecting(self, merge_count: Option<usize>) -> Self {
        Grader { merge_count, ..self }
    }

    pub fn grade(&mut self, merges: &[[Vec<u8>; 2]]) -> Grade {
        let ids = self.start.alphabet().map(|id| (self.start.label(id).to_vec(), id)).collect();
        let mut replay = Replay { trainer: self.start.clone(), ids };
        let mut grade = Grade { merges: merges.len(), ..Grade::default() };
        for halves in merges.iter().take(self.merge_count.unwrap_or(usize::MAX)) {
            let pair = replay.ids_of(halves).and_then(|ids| replay.trainer.pair(ids));
            let is_right = |(pair, best): &(PairCount, PairCount)| {
                if self.checks_ties { pair == best } else { pair.score >= best.score }
            };
            let Some((pair, _)) = pair.zip(replay.trainer.best()).filter(is_right) else { break };
            let Some(merge) = replay.trainer.merge_pair([pair.left, pair.right]) else { break };
            replay.ids.insert(replay.trainer.label(merge.id).to_vec(), merge.id);
            grade.accepted.push([pair.left, pair.right]);
        }

        let done = grade.accepted.len();
        let best = replay.trainer.best().filter(|_| self.merge_count != Some(done));
        let made = counted(merges.len(), "merge");
        let (cause, sentence) = match (merges.get(done), self.merge_count) {
            (_, Some(count)) if (done == count && merges.len() > count) || (done == merges.len() && best.is_some()) => {
                let reason = format!(
                    "They have {made}, but the vocabulary's size leaves room for {}, after the alphabet and the special tokens.",
                    grouped(count)
                );
                (Cause::WrongSize, format!("{reason} Their first {} are right.", grouped(done)))
            }
            (Some(halves), _) => {
                let (cause, why) = replay.judge(halves, best, &merges[done + 1..]);
                let pair = halves.each_ref().map(|half| quote(half)).join(" + ");
                let (slip, diagnosis) = self.diagnose(cause, merges, done + 1);
                grade.slip = slip;
                let cause = if slip == Some(Slip::KeepsSpecials) { Cause::SpecialToken } else { cause };
                (cause, format!("At step {} they merge {pair}, {why}{diagnosis}", grouped(done + 1)))
            }
            (None, _) => {
                let ties = if self.checks_ties { "" } else { " Any of the tied pairs counts as right." };
                let sentence =
                    if done == 1 { "Their one merge is right.".to_owned() } else { format!("All {made} are right.") };
                return Grade { correct: true, sentence: Sentence(sentence + ties), ..grade };
            }
        };
        Grade {
            step: Some(done + 1),
            cause: Some(cause),
            theirs: merges.get(done).map(|halves| replay.graded(halves)),
            expected: best
                .map(|best| replay.graded(&[best.left, best.right].map(|id| replay.trainer.label(id).to_vec()))),
            sentence: Sentence(sentence),
            ..grade
        }
    }

    /// The slip that explains the most of their merges, if one explains the wrong one, and a sentence on it.
    fn diagnose(&mut self, cause: Cause, merges: &[[Vec<u8>; 2]], step: usize) -> (Option<Slip>, String) {
        let tried = &merges[..merges.len().min(step + MERGES_TO_CONFIRM.end())];
        let suspects: &[Slip] = match cause {
            _ if self.start.recipe().learns_by() != Algorithm::Bpe => return (None, String::new()),
            Cause::MissingPart | Cause::WrongSize => return (None, String::new()),
            // Wrong counts can break a tie too, and then show in some later merge.
            Cause::Tie if Imitator::new(None, &self.start).steps_like(tried) == tried.len() => &Slip::IN_TIES,
            _ => &Slip::IN_COUNTS,
        };
        let mut best = (None, tried.len().min(step + MERGES_TO_CONFIRM.start()) - 1);
        for &slip in suspects {
            if best.1 == tried.len() {
                break;
            }
            let explained = self.start_of(slip).map_or(0, |start| Imitator::new(Some(slip), start).steps_like(tried));
            if explained > best.1 {
                best = (Some(slip), explained);
            }
        }
        let sentence = match best {
            (None, _) => " None of the usual slips reproduces that.".to_owned(),
            (Some(slip), count) if count == merges.len() => {
                format!(" {} reproduces all of their merges.", slip.description())
            }
            (Some(slip), count) => {
                format!(" {} reproduces their first {}.", slip.description(), counted(count, "merge"))
            }
        };
        (best.0, sentence)
    }

    fn start_of(&mut self, slip: Slip) -> Option<&Trainer> {
        if !slip.reads_differently() {
            return Some(&self.start);
        }
        let recipe = || slip.recipe(self.start.recipe()).filter(|_| self.start.token_count() <= MAX_REREAD_LEN);
        self.restarted.entry(slip).or_insert_with(|| (self.restart)(&recipe()?)).as_ref()
    }
}
