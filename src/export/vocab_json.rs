//! Writes a flat `vocab.json`, which holds nothing but tokens and ids.

use super::{Attempt, Draft, pretty};
use crate::{
    Tokenizer,
    load::Loader,
    model::{Algorithm, MergeOrder, ModelKind},
    pipeline::Stage,
};
use serde_json::{Map, Value};

pub(super) fn write(tokenizer: &Tokenizer) -> Attempt<Draft> {
    let entries: Map<String, Value> =
        tokenizer.vocab().tokens().map(|token| (token.spelling().into_owned(), token.id().into())).collect();
    let contents = pretty(&entries)?;

    let reopens = |loader: Loader<'_>| {
        loader.open_bytes("", contents.as_bytes()).is_ok_and(|reopened| behaves_alike(tokenizer, &reopened))
    };
    let lookup = match tokenizer.model.kind() {
        _ if reopens(Loader::new()) => None,
        ModelKind::Lookup(unit) if reopens(Loader::new().lookup(Some(unit))) => Some(unit),
        ModelKind::Lookup(_) => {
            return Err("it holds only the tokens, not the other pipeline stages; export tokenizer.json instead".into());
        }
        kind => {
            return Err(format!(
                "it holds only the tokens, not the rules of {}; export tokenizer.json instead",
                kind.name()
            ));
        }
    };
    let notes = lookup.iter().map(|unit| format!("open it with --lookup {}", unit.name())).collect();
    Ok(Draft { contents, notes, pattern: None, lookup })
}

/// Whether the two behave the same, given that they have the same tokens. `reopened` is always either a plain lookup or
/// a recognised built-in.
fn behaves_alike(original: &Tokenizer, reopened: &Tokenizer) -> bool {
    let same_model = match (original.model.algorithm(), reopened.model.algorithm()) {
        (Algorithm::Lookup(ours), Algorithm::Lookup(theirs)) => {
            ours.unmatched.rule == theirs.unmatched.rule && ours.kept_whole == theirs.kept_whole
        }
        (Algorithm::WordPiece(ours), Algorithm::WordPiece(theirs)) => {
            ours.unmatched.rule == theirs.unmatched.rule
                && ours.max_chars == theirs.max_chars
                && original.vocab().notation().continuation == reopened.vocab().notation().continuation
        }
        (Algorithm::Bpe(ours), Algorithm::Bpe(_)) => {
            let pairs = |tokenizer: &Tokenizer| MergeOrder::of(&tokenizer.model).pairs().collect::<Vec<_>>();
            ours.rank_limit().is_none() && pairs(original) == pairs(reopened)
        }
        _ => false,
    };
    let contents = |tokenizer: &Tokenizer| {
        tokenizer
            .added
            .tokens()
            .iter()
            .map(|token| (token.id, token.lstrip, token.rstrip, token.single_word))
            .collect::<std::collections::BTreeSet<_>>()
    };
    same_model
        && contents(original) == contents(reopened)
        && Stage::ALL.iter().all(|&stage| original.describe(stage) == reopened.describe(stage))
}
