//! Could training have given the merges in this order?

use super::{Example, Finding, FindingKind, some_of};
use crate::{
    Tokenizer,
    model::MergeOrder,
    text::{counted, grouped, quote},
    vocab::{ListedMerge, Merges, TokenId},
};
use rustc_hash::{FxHashMap, FxHashSet};

const FIX: &str =
    "Restore the merges in the order in which they were learned. Sorting them, or keeping them in a set, loses it.";

pub(super) fn check(tokenizer: &Tokenizer) -> Option<Finding> {
    let vocab = tokenizer.vocab();
    let Some(Merges::Listed(list)) = vocab.merges() else { return None };
    let merges = Vec::from_iter(list.iter());
    let ranks = FxHashMap::from_iter(merges.iter().rev().map(|&(rank, merge)| (merge.merged, rank)));
    // A list that was converted from ranks or scores has every way to make a token, in no order of learning.
    if ranks.len() < merges.len() - merges.len() / 100 {
        return None;
    }
    let label = |id| quote(vocab.token(id).map_or(&[], |token| token.label()));
    let finding = |problem: String, ids: Vec<TokenId>| {
        let text = ids.iter().find_map(|&id| String::from_utf8(vocab.token(id)?.text().to_vec()).ok());
        Finding::new(FindingKind::MergeOrder, problem).about(ids).shown_by(text.map(Example::of)).with_fix(FIX)
    };

    let later_half = |&(rank, merge): &(_, ListedMerge)| {
        let half =
            [merge.left, merge.right].into_iter().find(|half| ranks.get(half).is_some_and(|&made| made > rank))?;
        Some((rank, merge, half))
    };
    let early = Vec::from_iter(merges.iter().filter_map(later_half));
    if let Some(&(rank, merge, half)) = early.first() {
        let problem = format!(
            "{} + {} has rank {}, but {} is only made at rank {}. In all, {} before a token that it needs, so an encoder \
             that applies the merges in order gives other ids than one that goes by rank.",
            label(merge.left),
            label(merge.right),
            grouped(rank as usize),
            label(half),
            grouped(ranks[&half] as usize),
            if early.len() == 1 {
                "1 merge comes".to_owned()
            } else {
                format!("each of {} comes", counted(early.len(), "merge"))
            },
        );
        return Some(finding(problem, early.iter().map(|(_, merge, _)| merge.merged).collect()));
    }
    let model = tokenizer.model();
    let unreachable = FxHashSet::from_iter(MergeOrder::of(model).unreachable);
    let is_blocked = |id: &TokenId| {
        unreachable.contains(id) && vocab.token(*id).is_some_and(|token| model.whole_piece_id(token.label()).is_none())
    };
    let blocked = Vec::from_iter(merges.iter().map(|(_, merge)| merge.merged).filter(is_blocked));
    let is_limited = model.usable_len() < vocab.len() || !model.steering().is_empty();
    if blocked.is_empty() || is_limited {
        return None;
    }
    let problem = format!(
        "No text encodes to {}, because an earlier merge always takes a part that is needed. Training could not have learned that.",
        some_of(blocked.iter().map(|&id| label(id)))
    );
    Some(finding(problem, blocked))
}
