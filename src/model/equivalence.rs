//! When two models give the same tokens for every piece, as a matter of their structure.

use super::{Algorithm, Bpe, MergeOrder, Model, Resolve};
use crate::vocab::{Merges, TokenId, TokenKind, Vocab};

impl Model {
    /// `orders` are the merges of each that can fire. False means only that there is no proof.
    pub(crate) fn is_equivalent(models @ [first, second]: [&Model; 2], orders: [&MergeOrder; 2]) -> bool {
        let marks = |vocab: &Vocab| {
            let notation = vocab.notation();
            (notation.byte_level, notation.continuation.clone(), notation.word_end.clone())
        };
        let has_same_keys = || {
            let vocabs = models.map(Model::vocab);
            vocabs[0].model_keys().eq(vocabs[1].model_keys())
        };
        first.steering() == second.steering()
            && marks(first.vocab()) == marks(second.vocab())
            && match models.map(Model::algorithm) {
                [Algorithm::Bpe(ours), Algorithm::Bpe(theirs)] => {
                    let is_same_rule = ours.has_settings_of(theirs) && has_same_keys();
                    let is_decided_by_order = models.iter().all(|model| model.has_every_byte())
                        || (is_same_rule
                            && !ours.splits_unused
                            && !merges_stand_ins(ours, first.vocab())
                            && !merges_stand_ins(theirs, second.vocab()));
                    let is_unmarked = !first.vocab().notation().has_marks();
                    (is_unmarked && is_decided_by_order && fire_alike(models, orders))
                        || (is_same_rule
                            && ours.rank_limit() == theirs.rank_limit()
                            && has_same_list(first.vocab(), second.vocab()))
                }
                [Algorithm::WordPiece(ours), Algorithm::WordPiece(theirs)] => {
                    (ours.unmatched.rule, ours.max_chars) == (theirs.unmatched.rule, theirs.max_chars)
                        && has_same_keys()
                }
                [Algorithm::Unigram(ours), Algorithm::Unigram(theirs)] => {
                    let scores = |model: &Model| {
                        Vec::from_iter(model.vocab().model_keys().map(|(_, id)| ours.score(model.vocab(), id)))
                    };
                    has_same_keys() && ours.has_settings_of(theirs, first.vocab()) && scores(first) == scores(second)
                }
                [Algorithm::Lookup(ours), Algorithm::Lookup(theirs)] => {
                    (ours.unit, ours.unmatched.rule, &ours.kept_whole)
                        == (theirs.unit, theirs.unmatched.rule, &theirs.kept_whole)
                        && has_same_keys()
                }
                _ => false,
            }
    }

    fn has_every_byte(&self) -> bool {
        self.vocab().is_byte_level() && (0..=u8::MAX).all(|byte| self.vocab().lookup(&[byte]).is_some())
    }
}

/// Whether an unknown or fallback token takes part in a merge, which no token's own bytes would show.
fn merges_stand_ins(bpe: &Bpe, vocab: &Vocab) -> bool {
    let stands_in = |id| matches!(vocab.kind(id), Some(TokenKind::ByteFallback | TokenKind::Unknown));
    let Some(Merges::Listed(list)) = vocab.merges().filter(|_| bpe.resolve == Resolve::BeforeMerging) else {
        return false;
    };
    list.iter().any(|(_, merge)| stands_in(merge.left) || stands_in(merge.right))
}

fn has_same_list(first: &Vocab, second: &Vocab) -> bool {
    matches!((first.merges(), second.merges()), (Some(Merges::Listed(ours)), Some(Merges::Listed(theirs))) if ours.iter().eq(theirs.iter()))
}

/// The same first symbols, the same merges with the same ties, and the same tokens that are only taken whole.
fn fire_alike(models: [&Model; 2], orders: [&MergeOrder; 2]) -> bool {
    let [ours, theirs] = [0, 1].map(|side| {
        let model = models[side];
        let merges = &orders[side].merges;
        let mut is_made = vec![false; model.vocab().id_limit() as usize];
        merges.iter().for_each(|(_, merge)| is_made[merge.merged as usize] = true);
        let is_reached = |&(key, id): &(&[u8], TokenId)| {
            !is_made[id as usize] && (key.len() == 1 || model.whole_piece_id(key) == Some(id))
        };
        let ties: Vec<_> = merges.windows(2).map(|two| two[0].0 == two[1].0).collect();
        (Vec::from_iter(orders[side].pairs()), ties, Vec::from_iter(model.vocab().model_keys().filter(is_reached)))
    });
    ours == theirs
}
