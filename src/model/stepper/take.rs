//! Merges that a person takes out of turn. The walk goes on by rank after each.

use super::{chain::Chain, timeline::Timeline};
use crate::{model::Model, vocab::TokenId};
use serde::{Deserialize, Serialize};

/// A queued pair to merge at a given step, whatever its rank. It has no effect if the pair is not queued then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Take {
    /// The number of the step, from 1.
    pub step: usize,
    /// Where the pair's right half starts in the model's text.
    pub at: usize,
    /// The token that the pair makes.
    pub id: TokenId,
}

/// Replaces the merges of `timeline`. A take can change which piece merges next, so this runs the whole text's queue.
pub(super) fn merge_taking(model: &Model, text: &[u8], timeline: &mut Timeline, takes: &[Take]) {
    let mut chain = Chain::new(model, text, timeline);
    let mut round_rank = None;
    timeline.clear_merges();
    for number in 1.. {
        let queued = |take: &Take| {
            let right = timeline.seed_from(take.at);
            chain.pair_before(model, text, right).filter(|&(_, id)| id == take.id).map(|_| right)
        };
        let taken = takes.iter().filter(|take| take.step == number).find_map(queued);
        let Some(right) = taken.or_else(|| chain.best()) else { break };
        let Some((rank, id)) = chain.merge(model, text, right) else { break };
        timeline.taken.extend(taken.map(|_| number));
        timeline.push(right, id, taken.is_some() || Some(rank) > round_rank);
        round_rank = round_rank.max(Some(rank)).filter(|_| taken.is_none());
    }
}
