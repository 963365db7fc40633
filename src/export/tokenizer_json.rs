//! Writes `tokenizer.json`.

use super::{Attempt, components, pretty};
use crate::{
    Tokenizer,
    load::json::schema,
    model::{Algorithm, Bpe, LookupUnit, MergeOrder, Missing, Precision, Resolve, Symbol, WholePiece},
    pipeline::{AddedToken, Matching},
    text::char_ranges,
    vocab::{ListedMerge, Merges, Token, TokenId, TokenKind, Vocab},
};
use serde_json::{Map, Value, json};

pub(super) fn write(tokenizer: &Tokenizer) -> Attempt<String> {
    pretty(&json!({
        "version": "1.0",
        "truncation": tokenizer.about.stored_length.truncation,
        "padding": tokenizer.about.stored_length.padding,
        "added_tokens": added_tokens(tokenizer)?,
        "normalizer": components::normalizer(tokenizer)?,
        "pre_tokenizer": components::pre_tokenizer(tokenizer)?,
        "post_processor": components::post_processor(tokenizer),
        "decoder": components::decoder(tokenizer)?,
        "model": model(tokenizer)?,
    }))
}

fn added_tokens(tokenizer: &Tokenizer) -> Attempt<Vec<schema::AddedToken>> {
    let mut tokens: Vec<&AddedToken> = tokenizer.added.tokens().iter().collect();
    if tokenizer.added.matching == Matching::LongestFirst && !tokens.is_empty() {
        return Err(
            "llama.cpp matches special tokens differently from Hugging Face; export the model that the GGUF was \
            made from"
                .into(),
        );
    }
    if let Some(token) = tokens
        .iter()
        .find(|token| tokenizer.vocab().token(token.id).is_none_or(|known| known.spelling() != token.content))
    {
        return Err(format!(
            "it allows only one name per id, and `{}` is a second name for {}",
            token.content, token.id
        ));
    }
    if tokenizer.about.format == crate::pipeline::Format::SentencePiece && tokens.iter().any(|token| token.normalized) {
        return Err("Hugging Face matches user-defined pieces differently from SentencePiece".into());
    }
    tokens.sort_by_key(|token| token.id);
    let convert =
        |&AddedToken { id, ref content, special, lstrip, rstrip, single_word, normalized }| schema::AddedToken {
            id,
            content: content.clone(),
            single_word,
            lstrip,
            rstrip,
            normalized: Some(normalized),
            special,
        };
    Ok(tokens.into_iter().map(convert).collect())
}

/// The tokens to list in the model's vocabulary. Hugging Face numbers any other added tokens from the length of that
/// list, so an added token is left out only if that numbering gives it the right id.
fn model_tokens<'t>(tokenizer: &'t Tokenizer, is_kept: impl Fn(&Token<'_>) -> bool) -> Vec<Token<'t>> {
    let added: rustc_hash::FxHashSet<TokenId> = tokenizer.added.tokens().iter().map(|token| token.id).collect();
    let all = || tokenizer.vocab().tokens().filter(|token| added.contains(&token.id()) || is_kept(token));
    let is_apart = |token: &Token<'_>| !token.is_in_model() && added.contains(&token.id());
    let mut tokens: Vec<_> = all().collect();
    let listed = tokens.len() - tokens.iter().rev().take_while(|token| is_apart(token)).count();
    if tokens[listed..].iter().zip(listed as TokenId..).all(|(token, id)| token.id() == id) {
        tokens.truncate(listed);
    }
    tokens
}

fn vocab_map(tokens: &[Token<'_>]) -> Attempt<Map<String, Value>> {
    let mut map = Map::new();
    for token in tokens {
        if let Some(first) = map.insert(token.spelling().into_owned(), token.id().into()) {
            return Err(format!("tokens {first} and {} would have the same spelling", token.id()));
        }
    }
    Ok(map)
}

fn spelling(vocab: &Vocab, id: Option<TokenId>) -> Option<String> {
    Some(vocab.token(id?)?.spelling().into_owned())
}

fn model(tokenizer: &Tokenizer) -> Attempt<Value> {
    let vocab = tokenizer.vocab();
    let listed = || vocab_map(&model_tokens(tokenizer, |_| true));
    // A name that is not in the vocabulary makes Hugging Face fail on unknown text, as the original does.
    let unknown =
        |missing: Missing| spelling(vocab, missing.unknown).or(missing.fail.then(|| "[no unknown token]".into()));
    Ok(match tokenizer.model.algorithm() {
        Algorithm::Bpe(bpe) => bpe_model(tokenizer, bpe)?,
        Algorithm::WordPiece(model) => json!({
            "type": "WordPiece",
            "unk_token": unknown(model.unmatched.rule),
            "continuing_subword_prefix": vocab.notation().continuation.as_deref().unwrap_or(""),
            "max_input_chars_per_word": model.max_chars,
            "vocab": listed()?,
        }),
        Algorithm::Unigram(model) if model.precision == Precision::Single => {
            return Err("SentencePiece sums scores in single precision, which breaks near ties differently".into());
        }
        Algorithm::Unigram(model) => {
            let entries = vocab
                .tokens()
                .filter(|token| token.is_in_model())
                .map(|token| json!([token.spelling(), token.score().map(rereadable)]));
            let Missing { unknown, byte_fallback, .. } = model.unmatched.rule;
            json!({ "type": "Unigram", "unk_id": unknown, "byte_fallback": byte_fallback, "vocab": entries.collect::<Vec<_>>() })
        }
        Algorithm::Lookup(model) => match model.unit {
            // Without merges, BPE looks up each character.
            LookupUnit::Char => {
                let Missing { fuse, byte_fallback, .. } = model.unmatched.rule;
                let unk_token = unknown(model.unmatched.rule);
                let mut tokens = model_tokens(tokenizer, |token| token.kind() != TokenKind::Unused);
                if tokens.iter().all(|token| token.kind() != TokenKind::Unknown) {
                    tokens = vocab.tokens().collect();
                }
                json!({ "type": "BPE", "unk_token": unk_token, "fuse_unk": fuse, "byte_fallback": byte_fallback, "vocab": vocab_map(&tokens)?, "merges": [] })
            }
            LookupUnit::Word => {
                json!({ "type": "WordLevel", "unk_token": unknown(model.unmatched.rule), "vocab": listed()? })
            }
            LookupUnit::Longest => {
                return Err("Hugging Face has no longest-match model that continues after an unknown character".into());
            }
        },
    })
}

/// A number that serde_json, which Hugging Face also uses, reads back as exactly `score`. Its parser can be off in the
/// last digit, so the neighbouring floats are tried too.
fn rereadable(score: f64) -> f64 {
    let nearby = [score, score.next_up(), score.next_down(), score.next_up().next_up(), score.next_down().next_down()];
    nearby
        .into_iter()
        .find(|near| serde_json::from_str::<f64>(&json!(near).to_string()).is_ok_and(|read| read == score))
        .unwrap_or(score)
}

fn bpe_model(tokenizer: &Tokenizer, bpe: &Bpe) -> Attempt<Value> {
    let vocab = tokenizer.vocab();
    let missing = bpe.unmatched.rule;
    if bpe.splits_unused || bpe.whole_piece == WholePiece::RunsOfNewlines {
        return Err("Hugging Face has no rule for unused pieces or for runs of newlines".into());
    }
    let within_limit = |rank| bpe.rank_limit().is_none_or(|limit| rank < limit);
    let (merges, takes_whole_pieces): (Vec<ListedMerge>, bool) = match vocab.merges() {
        Some(Merges::Listed(list)) => (
            list.iter().filter(|&(rank, _)| within_limit(rank)).map(|(_, merge)| merge).collect(),
            bpe.whole_piece == WholePiece::Always,
        ),
        _ => {
            let order = MergeOrder::of(&tokenizer.model);
            if order.merges.windows(2).any(|two| two[0].0 == two[1].0) {
                return Err(
                    "some merges have equal scores and are applied leftmost first, which a list of merges cannot \
                     express"
                        .into(),
                );
            }
            if order.pairs().any(|merge| merge.left == Symbol::NO_ID || merge.right == Symbol::NO_ID) {
                return Err("some merges join a character that is not a token itself".into());
            }
            let has_unreachable =
                !MergeOrder::of(&tokenizer.model.with_max_merges(usize::MAX).unwrap_or(tokenizer.model.clone()))
                    .unreachable
                    .is_empty();
            (order.pairs().collect(), bpe.whole_piece == WholePiece::Always && has_unreachable)
        }
    };
    if bpe.resolve == Resolve::AfterMerging && !missing.fail && !bpe.unmatched.covers_everything(vocab) {
        return Err("Hugging Face drops a symbol that has no token before merging, not after".into());
    }
    let is_kept = |token: &Token<'_>| {
        !takes_whole_pieces
            || bpe.rank_limit().is_none()
            || token.kind() != TokenKind::Ordinary
            || is_symbol(vocab, token)
            || token.rank().is_some_and(within_limit)
    };
    // A merge may use a token that only a later merge makes. If that token is dropped, the merge can never apply.
    let has_halves = |merge: &&ListedMerge| {
        [merge.left, merge.right].into_iter().all(|id| vocab.token(id).is_some_and(|half| is_kept(&half)))
    };
    let spell = |merge: &ListedMerge| [merge.left, merge.right].map(|id| spelling(vocab, Some(id)));
    let merges: Vec<_> = merges.iter().filter(has_halves).map(spell).collect();
    Ok(json!({
        "type": "BPE",
        "dropout": null,
        "unk_token": spelling(vocab, missing.unknown),
        "continuing_subword_prefix": vocab.notation().continuation,
        "end_of_word_suffix": vocab.notation().word_end,
        "fuse_unk": missing.fuse,
        "byte_fallback": missing.byte_fallback,
        "ignore_merges": takes_whole_pieces,
        "vocab": vocab_map(&model_tokens(tokenizer, is_kept))?,
        "merges": merges,
    }))
}

/// Whether this token is a base symbol: a single byte, or a single character.
fn is_symbol(vocab: &Vocab, token: &Token<'_>) -> bool {
    let bytes = token.bytes();
    if vocab.is_byte_level() { bytes.len() == 1 } else { char_ranges(bytes).count() == 1 }
}
