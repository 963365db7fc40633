//! Fixes for the tokens that start, end and pad a text.

use super::{
    draft::{Draft, GENERATION_CONFIG, MODEL_CONFIG, SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG},
    error::{Result, refuse},
    remedy::{Case, Remedy},
};
use crate::{
    Tokenizer,
    check::{Finding, some_of},
    pipeline::{Claim, FileKey, Slot},
    text::list,
    vocab::{Token, TokenId, TokenKind},
};
use serde_json::Value;

fn token_of(model: &Tokenizer, id: i64) -> Option<Token<'_>> {
    model.vocab().token(id.try_into().ok()?)
}

fn is_control(model: &Tokenizer, id: i64) -> bool {
    token_of(model, id)
        .is_some_and(|token| matches!(token.kind(), TokenKind::Special | TokenKind::Added | TokenKind::Unknown))
}

/// One id is written as a number, and several as a list.
fn ids_value(ids: &[i64]) -> Value {
    if let [id] = ids { (*id).into() } else { ids.into() }
}

/// Gives a token the role in the tokenizer's own settings.
fn name_token(draft: &mut Draft, model: &Tokenizer, role: &str, id: TokenId) -> Result<()> {
    let key = format!("{role}_token");
    let spelling = Value::from(token_of(model, id.into()).map(Token::spelling).unwrap_or_default());
    for name in [TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP] {
        draft.edit(&draft.locate(name), &mut |json| {
            match json.get_mut(&key) {
                Some(Value::Object(token)) => _ = token.insert("content".into(), spelling.clone()),
                None if name == SPECIAL_TOKENS_MAP => {}
                _ => json[&key] = spelling.clone(),
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Gives a token the role in every file that names one. Where generation stops at other markers, it still does.
fn assign(draft: &mut Draft, model: &Tokenizer, role: &str, id: TokenId) -> Result<()> {
    if model.about().claims.role_tokens.iter().any(|(known, _)| *known == role) || model.named_id(role).is_some() {
        name_token(draft, model, role, id)?;
    }
    for Claim { value, place } in model.stated_ids(role).filter(|claim| !claim.value.contains(&id.into())) {
        let is_stop_list = model.about().claims.stop_ids.iter().any(|stops| stops.place == *place) || value.len() > 1;
        let kept = value.iter().copied().filter(|&other| role == "eos" && is_stop_list && is_control(model, other));
        let ids = Vec::from_iter(kept.chain([id.into()]));
        draft.replace(place, &|_| ids_value(&ids))?;
    }
    Ok(())
}

/// Adds to the stop ids, in the file that generation goes by.
fn add_stops(draft: &mut Draft, model: &Tokenizer, more: &[i64]) -> Result<()> {
    let claims = &model.about().claims;
    let stated = claims.stop_ids.first();
    let known = stated.map(|stops| stops.value.clone()).or(model.named_id("eos").map(|eos| vec![eos.value.into()]));
    let mut ids = known.unwrap_or_default();
    ids.extend(Vec::from_iter(more.iter().filter(|id| !ids.contains(id))));
    match stated {
        Some(stated) if claims.missing_stop.is_none() => draft.replace(&stated.place, &|_| ids_value(&ids)),
        // A new generation_config.json would hide the other ids of config.json.
        _ if draft.has(&draft.locate(MODEL_CONFIG)) && !draft.has(&draft.locate(GENERATION_CONFIG)) => {
            draft.set(MODEL_CONFIG, "eos_token_id", ids_value(&ids))
        }
        _ => draft.set(GENERATION_CONFIG, "eos_token_id", ids_value(&ids)),
    }
}

/// The token becomes EOS too, unless a template writes the present EOS.
pub(super) fn stop_at(case: Case<'_>, end: TokenId) -> Vec<Result<Remedy>> {
    let name = case.model.mention(end);
    let as_eos = case.remedy(format!("{name} becomes a stop id, and EOS."), |draft| {
        assign(draft, case.model, "eos", end)?;
        add_stops(draft, case.model, &[end.into()])
    });
    let as_stop =
        case.remedy(format!("{name} becomes a stop id."), |draft| add_stops(draft, case.model, &[end.into()]));
    if case.model.stop_ids().contains(&end.into()) { vec![as_stop] } else { vec![as_eos, as_stop] }
}

/// Adds the stop ids of `base` that the model lacks. They go by their spelling, since ids may have moved.
pub(super) fn restore_stops(case: Case<'_>, base: &Tokenizer) -> Result<Option<Remedy>> {
    let own_id = |id| case.model.vocab().id_of_spelling(&token_of(base, id)?.spelling());
    let mut lost = Vec::from_iter(base.stop_ids().into_iter().filter_map(own_id).map(i64::from));
    lost.retain(|id| !case.model.stop_ids().contains(id));
    if lost.is_empty() {
        return Ok(None);
    }
    let names = some_of(lost.iter().map(|&id| case.model.mention(id)));
    let summary = format!("The stop ids get {names} from the base model.");
    case.remedy(summary, |draft| add_stops(draft, case.model, &lost)).map(Some)
}

pub(super) fn settle(case: Case<'_>, finding: &Finding) -> Result<Remedy> {
    let model = case.model;
    let keys = Vec::from_iter(finding.places.iter().filter_map(|place| place.key.as_deref()));
    let is_named = |role: &&str| keys.iter().any(|key| key.contains(&format!("{role}_token")));
    let Some(role) = ["bos", "eos", "pad"].into_iter().find(is_named) else {
        return refuse("it is not in the model's JSON files");
    };
    let name = role.to_uppercase();
    if let Some(text) = model.about().claims.not_ids.iter().find(|text| finding.places.contains(&text.place)) {
        return as_numbers(case, &text.place, &text.value);
    }
    let is_token = |id: &i64| token_of(model, *id).is_some();
    let void = Vec::from_iter(model.stated_ids(role).filter(|claim| !claim.value.iter().all(is_token)));
    if void.iter().any(|claim| finding.places.contains(&claim.place)) {
        let others = model.stated_ids(role).flat_map(|claim| claim.value.iter().copied());
        let right = model.named_id(role).map(|own| own.value.into()).or(others.into_iter().find(is_token));
        let summary = match right {
            Some(id) => format!("The {name} id that names no token gives way to {}.", model.mention(id)),
            None => format!("The {name} id is removed, since the tokenizer has no {name}."),
        };
        return case.remedy(summary, |draft| {
            void.iter().try_for_each(|claim| {
                let valid = Vec::from_iter(claim.value.iter().copied().filter(is_token));
                draft.replace(&claim.place, &|_| if valid.is_empty() { right.into() } else { ids_value(&valid) })
            })
        });
    }
    let id = rightful(case, role)?;
    case.remedy(format!("{name} becomes {} in every file.", model.mention(id)), |draft| assign(draft, model, role, id))
}

/// Turns `"2"`, `2.0` or `"</s>"` into the id.
fn as_numbers(case: Case<'_>, place: &FileKey, json: &str) -> Result<Remedy> {
    let id_of = |value: &Value| match value {
        Value::String(text) => text.parse().ok().or(case.model.vocab().id_of_spelling(text).map(i64::from)),
        other => other.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64),
    };
    let ids: Option<Vec<_>> = match serde_json::from_str(json).unwrap_or_default() {
        Value::Array(values) => values.iter().map(id_of).collect(),
        value => id_of(&value).map(|id| vec![id]),
    };
    let Some(ids) = ids else { return refuse("it does not say which token is meant") };
    case.remedy(format!("{place} becomes a number."), |draft| draft.replace(place, &|_| ids_value(&ids)))
}

/// The token that has a role, where the files disagree.
fn rightful(case: Case<'_>, role: &str) -> Result<TokenId> {
    let model = case.model;
    let own = model.named_id(role).map(|own| i64::from(own.value));
    let spelled = model.about().claims.role_tokens.iter().filter(|(known, _)| *known == role);
    let spelled = spelled.filter_map(|(_, token)| model.vocab().id_of_spelling(&token.value)).map(i64::from);
    let stated = model.stated_ids(role).flat_map(|claim| claim.value.iter().copied());
    let mut candidates = Vec::from_iter(own.into_iter().chain(spelled).chain(stated));
    candidates.sort_unstable();
    candidates.dedup();

    let in_slot = |slot: Option<&Slot>| if let Some(&Slot::Token { id, .. }) = slot { Some(id.into()) } else { None };
    let in_use = match role {
        "bos" => in_slot(model.template.single.first()),
        "eos" => case.report.turn_end.map(i64::from).or(in_slot(model.template.single.last())),
        // The tokenizer is what pads a batch.
        _ => own.filter(|&pad| model.named_id("eos").is_none_or(|eos| i64::from(eos.value) != pad)),
    };
    // A config's default ids, such as 1 and 2, are ordinary tokens in most vocabularies.
    let controls = Vec::from_iter(candidates.iter().copied().filter(|&id| is_control(model, id)));
    let only_control = controls.first().copied().filter(|_| controls.len() == 1);
    match in_use.filter(|id| candidates.contains(id)).or(only_control).and_then(|id| id.try_into().ok()) {
        Some(id) => Ok(id),
        None if candidates.is_empty() => refuse("someone must choose between adding that token and naming another"),
        None => refuse(format!(
            "someone must choose between {}, since no file shows which the model was trained with",
            list(candidates.iter().map(|&id| model.mention(id)), "and")
        )),
    }
}

pub(super) fn pad_with_spare(case: Case<'_>) -> Result<Remedy> {
    let model = case.model;
    let Some(spare) = spare_token(case) else {
        return refuse(
            "no token is spare, so someone must choose between adding a PAD token and using a collator that masks by \
             position",
        );
    };
    case.remedy(format!("PAD becomes {}, which no text or chat has.", model.mention(spare)), |draft| {
        name_token(draft, model, "pad", spare)?;
        assign(draft, model, "pad", spare)
    })
}

/// A special token that has no other job, the most suitably named first.
fn spare_token(case: Case<'_>) -> Option<TokenId> {
    let model = case.model;
    let vocab = model.vocab();
    let about = model.about();
    let in_roles = ["bos", "eos", "pad"].into_iter().filter_map(|role| Some(model.named_id(role)?.value));
    let in_use = Vec::from_iter(in_roles.chain(case.report.turn_end).chain(model.template.tokens()));
    let rows = about.claims.embedding_rows.as_ref().map_or(u64::MAX, |rows| rows.value);
    let covers_all_text = vocab.is_byte_level() || (0..=255).all(|byte| vocab.fallback_id(byte).is_some());
    let suitability = |token: Token<'_>| {
        let spelling = token.spelling();
        let name = spelling.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_taken = in_use.contains(&token.id())
            || u64::from(token.id()) >= rows
            || has(&["image", "video", "vision", "audio", "fim"])
            || about.chat_templates.iter().any(|(_, template)| template.contains(&*spelling));
        let tiers = [
            has(&["pad"]),
            has(&["reserved", "unused"]),
            has(&["endoftext", "end_of_text"]),
            has(&["unk"]) && covers_all_text,
        ];
        Some((tiers.iter().position(|&fits| fits).filter(|_| !is_taken)?, token.id()))
    };
    let specials = vocab.tokens().filter(|token| matches!(token.kind(), TokenKind::Special | TokenKind::Unknown));
    specials.filter_map(suitability).min().map(|(_, id)| id)
}
