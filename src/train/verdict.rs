//! Sentences on what a trainer has just done, and on why the next pair wins.

use super::{PairCount, Ties, Trainer};
use crate::{
    text::{Sentence, counted, grouped, quote},
    vocab::TokenId,
};

/// `once`, `2 times`.
pub(crate) fn times(count: u64) -> String {
    if count == 1 { "once".to_owned() } else { counted(count as usize, "time") }
}

#[doc(hidden)]
impl Trainer {
    /// What the last merge did, such as `Learned a + b → ab (id 256), which saved 2 tokens.`
    pub fn narrate(&self) -> Option<Sentence> {
        let merge = self.merges().last()?;
        let pair = self.quote_pair(merge.left, merge.right);
        let made = quote(self.label(merge.id));
        let saved = counted(merge.saved as usize, "token");
        Some(Sentence(if merge.saved < merge.count {
            format!("Learned {pair} → {made}. Its {} uses overlap, so it saved {saved}.", grouped(merge.count as usize))
        } else {
            format!("Learned {pair} → {made} (id {}), which saved {saved}.", merge.id)
        }))
    }

    /// Why the next pair wins, with the tie-break if there is one, or why there is no next pair.
    pub fn verdict(&self) -> Sentence {
        let name = |pair: &PairCount| self.quote_pair(pair.left, pair.right);
        Sentence(match &self.ranking(2)[..] {
            [] if self.min_count() > 1 => format!("No pair occurs {} or more.", times(self.min_count())),
            [] => "No pair is left to merge.".to_owned(),
            [only] => format!("{} is the only pair left. It occurs {}.", name(only), times(only.count)),
            [best, rival, ..] if best.count > rival.count => {
                let count = times(best.count);
                let rival_count = grouped(rival.count as usize);
                format!("{} wins: it occurs {count}, against {rival_count} for {}.", name(best), name(rival))
            }
            [best, rival, ..] if self.recipe.ties == Ties::FirstSeen => format!(
                "{} wins a tie of {} that occur {}: it is met before {}.",
                name(best),
                counted(self.pairs_with(best.count), "pair"),
                times(best.count),
                name(rival)
            ),
            [best, rival, ..] => format!(
                "{} wins a tie of {} that occur {}: its ids ({}, {}) come before ({}, {}) for {}.",
                name(best),
                counted(self.pairs_with(best.count), "pair"),
                times(best.count),
                best.left,
                best.right,
                rival.left,
                rival.right,
                name(rival)
            ),
        })
    }

    pub(crate) fn quote_pair(&self, left: TokenId, right: TokenId) -> String {
        format!("{} + {}", quote(self.label(left)), quote(self.label(right)))
    }
}
