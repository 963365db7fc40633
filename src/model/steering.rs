//! What-if changes to the choices that a model makes. Its vocabulary stays as it is.

use crate::{
    text::visible_within,
    vocab::{TokenId, Vocab},
};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Steering {
    /// The tokens that no step makes, in the order in which they were banned.
    pub banned: Vec<TokenId>,
    pub dropout: Option<Dropout>,
}

impl Steering {
    pub fn is_empty(&self) -> bool {
        self.banned.is_empty() && self.dropout.is_none()
    }

    /// What it adds to a tokenizer's name, such as `, without ·the`.
    pub(crate) fn name_suffix(&self, vocab: &Vocab) -> String {
        let tokens = self.banned.iter().filter_map(|&id| vocab.token(id));
        let bans = tokens.map(|token| format!(", without {}", visible_within(token.label(), 16)));
        bans.chain(self.dropout.map(|dropout| format!(", {dropout}"))).collect()
    }
}

/// BPE dropout: each time that a pair is to merge, it is skipped with this probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropout {
    pub probability: Probability,
    pub seed: u64,
}

impl Dropout {
    /// The draws for the piece that starts at byte `source` of the text, or of the second text of a pair.
    /// Each piece has its own, so that they do not depend on the order in which pieces are merged.
    pub(super) fn skips(self, source: usize, is_in_pair: bool) -> impl FnMut() -> bool {
        let place = (source as u64) << 1 | u64::from(is_in_pair);
        let mut random = fastrand::Rng::with_seed(fastrand::Rng::with_seed(self.seed).u64(..) ^ place).fork();
        move || random.f64() < self.probability.0
    }

    /// The same dropout with a seed that is `draws` further on.
    pub fn redrawn(self, draws: u64) -> Dropout {
        Dropout { seed: self.seed.wrapping_add(draws), ..self }
    }
}

impl fmt::Display for Dropout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dropout {}, seed {}", self.probability, self.seed)
    }
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Probability(f64);

/// It is never NaN.
impl Eq for Probability {}

const NOT_A_PROBABILITY: &str = "a probability is a number from 0 to 1, such as 0.1";

impl Probability {
    pub fn is_zero(self) -> bool {
        self.0 == 0.0
    }
}

impl TryFrom<f64> for Probability {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Probability(number)).ok_or(NOT_A_PROBABILITY)
    }
}

impl FromStr for Probability {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse::<f64>().map_err(|_| NOT_A_PROBABILITY)?.try_into()
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
