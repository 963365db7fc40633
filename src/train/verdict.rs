//! Sentences on what a trainer has just done, and on why the next pair wins.

use super::{Algorithm, PairCount, Ties, Trainer};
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
            [best, rival, ..] if best.score == rival.score => self.describe_tie(best, rival),
            [best, rival, ..] if self.recipe.algorithm == Algorithm::WordPiece => {
                let surprise = self.most_frequent().filter(|common| common.count > best.count);
                let rival = surprise.as_ref().unwrap_or(rival);
                let role = if surprise.is_some() { "the most frequent pair, " } else { "" };
                format!("{} wins with {}, against {} for {role}{}.", name(best), best.score, rival.score, name(rival))
            }
            [best, rival, ..] => {
                let count = times(best.count);
                let rival_count = grouped(rival.count as usize);
                format!("{} wins: it occurs {count}, against {rival_count} for {}.", name(best), name(rival))
            }
        })
    }

    fn most_frequent(&self) -> Option<PairCount> {
        self.pair(self.pairs.all().iter().rev().max_by_key(|pair| pair.count)?.ids)
    }

    fn describe_tie(&self, best: &PairCount, rival: &PairCount) -> String {
        let [winner, loser] = [best, rival].map(|pair| self.quote_pair(pair.left, pair.right));
        let reason = match self.recipe.ties {
            _ if self.scripted().is_some() => "the submission chose it".to_owned(),
            Ties::FirstSeen => format!("it is met before {loser}"),
            Ties::Greatest => format!("its bytes are greater than those of {loser}"),
            Ties::LowestIds => format!(
                "its ids ({}, {}) come before ({}, {}) for {loser}",
                best.left, best.right, rival.left, rival.right
            ),
        };
        let level = match self.recipe.algorithm {
            Algorithm::WordPiece => format!("score {}", best.score.in_short()),
            _ => format!("occur {}", times(best.count)),
        };
        format!("{winner} wins a tie of {} that {level}: {reason}.", counted(self.pairs_with(best.score), "pair"))
    }

    /// What a pair is ranked by, such as `occurs 3 times`.
    pub(crate) fn standing(&self, pair: &PairCount) -> String {
        match self.recipe.algorithm {
            Algorithm::WordPiece => format!("scores {}", pair.score),
            _ => format!("occurs {}", times(pair.count)),
        }
    }

    pub(crate) fn quote_pair(&self, left: TokenId, right: TokenId) -> String {
        format!("{} + {}", quote(self.label(left)), quote(self.label(right)))
    }
}
