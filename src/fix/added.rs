//! Fixes for added tokens, which a model may list in three files.

use super::{
    draft::{ADDED_TOKENS, Draft, TOKENIZER, TOKENIZER_CONFIG},
    error::{Result, refuse},
    remedy::{Case, Remedy},
};
use crate::{Tokenizer, check::some_of, text::quote, vocab::TokenId};
use rustc_hash::FxHashMap;
use serde_json::Value;

const DECODER_KEY: &str = "added_tokens_decoder";

fn real_ids(model: &Tokenizer) -> impl Fn(&str) -> Option<TokenId> {
    let added: FxHashMap<_, _> = model.added.tokens().iter().map(|token| (&*token.content, token.id)).collect();
    move |content| added.get(content).copied().or_else(|| model.vocab().id_of_spelling(content))
}

/// Stores each added token with the id that it has in `model`, in the two settings files. Others are dropped.
pub(super) fn renumber_settings(draft: &mut Draft, model: &Tokenizer) -> Result<()> {
    let id_of = real_ids(model);
    draft.edit(&draft.locate(TOKENIZER_CONFIG), &mut |json| {
        if let Some(Value::Object(tokens)) = json.get_mut(DECODER_KEY) {
            let numbered = |token: &Value| Some((id_of(token["content"].as_str()?)?.to_string(), token.clone()));
            *tokens = tokens.values().filter_map(numbered).collect();
        }
        Ok(())
    })?;
    draft.edit(&draft.locate(ADDED_TOKENS), &mut |json| {
        let contents = json.as_object().into_iter().flat_map(|ids| ids.keys());
        *json = Value::Object(contents.filter_map(|content| Some((content.clone(), id_of(content)?.into()))).collect());
        Ok(())
    })
}

/// The stored id is wrong if another file has the real one, or if the vocabulary has an ordinary token there.
pub(super) fn store_real_ids(case: Case<'_>) -> Result<Remedy> {
    let model = case.model;
    let id_of = real_ids(model);
    let stored = &model.about().claims.added_ids;
    let mut corrected = Vec::new();
    for (content, id) in stored.iter().map(|claim| &claim.value) {
        let name = quote(content.as_bytes());
        let Some(real) = id_of(content) else {
            return refuse(format!(
                "someone must choose between adding {name} to the tokenizer and removing its entry"
            ));
        };
        if u64::from(real) == *id {
            continue;
        }
        let is_confirmed = stored.iter().any(|claim| claim.value.0 == *content && claim.value.1 == u64::from(real));
        let holder = TokenId::try_from(*id).ok().and_then(|id| model.vocab().token(id));
        if !is_confirmed && !holder.is_some_and(|holder| holder.is_in_model()) {
            return refuse(format!(
                "someone must choose between {id}, which is stored for {name}, and {real}, which it gets, since no file \
                 shows which the model was trained with"
            ));
        }
        corrected.extend(Some(model.mention(real)).filter(|mention| !corrected.contains(mention)));
    }
    case.remedy(
        format!("Every file gets the id that the tokenizer gives: {}.", some_of(corrected.into_iter())),
        |draft| {
            renumber_settings(draft, model)?;
            edit_entries(draft, TOKENIZER, "added_tokens", &|content, token| {
                if let Some(id) = id_of(content) {
                    token["id"] = id.into();
                }
            })
        },
    )
}

pub(super) fn make_special(case: Case<'_>, ids: &[TokenId]) -> Result<Remedy> {
    let id_of = real_ids(case.model);
    let mark = |content: &str, token: &mut Value| {
        if id_of(content).is_some_and(|id| ids.contains(&id)) {
            token["special"] = true.into();
        }
    };
    let names = some_of(ids.iter().map(|&id| case.model.mention(id)));
    case.remedy(format!("The template's markers become special tokens: {names}."), |draft| {
        edit_entries(draft, TOKENIZER, "added_tokens", &mark)?;
        edit_entries(draft, TOKENIZER_CONFIG, DECODER_KEY, &mark)
    })
}

/// Visits each token in a list or a table of them, with its text.
fn edit_entries(draft: &mut Draft, name: &str, key: &str, change: &dyn Fn(&str, &mut Value)) -> Result<()> {
    draft.edit(&draft.locate(name), &mut |json| {
        let tokens = match json.get_mut(key) {
            Some(Value::Array(tokens)) => tokens.iter_mut().collect(),
            Some(Value::Object(tokens)) => tokens.values_mut().collect(),
            _ => Vec::new(),
        };
        for token in tokens {
            if let Some(content) = token["content"].as_str().map(str::to_owned) {
                change(&content, token);
            }
        }
        Ok(())
    })
}
