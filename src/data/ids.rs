//! A row that is tokenized already: its ids, and what says which of them are trained.

use super::{Loss, Rules, Shape, rules::USUAL};
use crate::corpus::{Fields, shard};
use serde::{Deserialize, de::DeserializeOwned};
use std::{borrow::Cow, iter::zip};

/// Where a record keeps its ids. All but the first are vLLM's, for what a model has generated.
pub(super) const ID_FIELDS: [&str; 4] = ["input_ids", "token_ids", "outputs.0.token_ids", "choices.0.token_ids"];
/// The label that PyTorch leaves out of the loss.
pub(super) const IGNORED_LABEL: i64 = -100;

pub(super) struct Ids {
    pub ids: Vec<i64>,
    pub labels: Vec<i64>,
    /// Empty if the row has no `attention_mask`.
    pub attention: Vec<bool>,
    /// The highest id that the row's shard can hold, if it is from one.
    pub max_id: Option<u64>,
    /// Where each document but the first starts, if the row says so.
    pub document_starts: Option<Vec<usize>>,
}

impl Ids {
    pub fn of(fields: &Fields<'_>, field: &str, rules: Rules) -> Result<(Shape, Ids), String> {
        // A classifier's `labels` is one number.
        let is_list = |name: &&str| {
            *name != field && fields.get(name).is_some_and(|json| json.starts_with('[') || json.starts_with("\"["))
        };
        let prompt = Some("prompt_token_ids").filter(|name| ID_FIELDS[1..].contains(&field) && is_list(name));
        let mut ids = prompt.map(|name| list(fields, name)).transpose()?.unwrap_or_default();
        let prompt_len = ids.len();
        ids.extend(list::<i64>(fields, field)?);
        let as_long = |name: &str, len: usize| match len == ids.len() {
            true => Ok(()),
            false => Err(format!("`{field}` has {} ids, and `{name}` has {len}", ids.len())),
        };
        let mask = |name: &str| {
            let mask = peek_mask(fields, name)?;
            fields.take(name);
            as_long(name, mask.len()).map(|()| mask)
        };
        let attention = Some("attention_mask").filter(is_list).map(mask).transpose()?.unwrap_or_default();

        let has_completion = ["prompt", "completion"].iter().all(|name| fields.get(name).is_some());
        let wants_completion = rules.loss.map_or(has_completion, |loss| loss == Loss::Completion);
        let masks = rules.defaults().masks.iter().copied().chain(wants_completion.then_some("completion_mask"));
        let masks = Vec::from_iter(
            masks.filter(is_list).filter(|&name| name == "attention_mask" || rules.loss != Some(Loss::All)),
        );
        let shape = match fields.take(shard::PART_KEY) {
            _ if is_list(&"labels") || prompt_len > 0 || masks.iter().any(|&name| name != "attention_mask") => {
                Shape::LabelledIds
            }
            Some(shard::BLOCK) => Shape::Block,
            Some(shard::DOCUMENT) => Shape::Document,
            _ => Shape::Ids,
        };
        let mut labels = if is_list(&"labels") { list(fields, "labels")? } else { ids.clone() };
        as_long("labels", labels.len())?;
        if !is_list(&"labels") {
            labels[..prompt_len].fill(IGNORED_LABEL);
            // Without a mask of its own, a collator masks the padding itself.
            for name in masks.into_iter().filter(|&name| name != "attention_mask" || shape != Shape::LabelledIds) {
                zip(&mut labels, mask(name)?)
                    .filter(|&(_, is_on)| !is_on)
                    .for_each(|(label, _)| *label = IGNORED_LABEL);
            }
        }
        // A further mask that says the same has been used too.
        let is_trained = || labels.iter().map(|&label| label != IGNORED_LABEL);
        for name in USUAL.masks.iter().copied().filter(is_list) {
            if peek_mask(fields, name).is_ok_and(|mask| is_trained().eq(mask)) {
                fields.take(name);
            }
        }
        let max_id = fields.take(shard::MAX_ID_KEY).and_then(|json| json.parse().ok());
        Ok((shape, Ids { document_starts: document_starts(fields, ids.len()), ids, labels, attention, max_id }))
    }
}

/// A packed row has the lengths of its documents, or positions that start again in each.
fn document_starts(fields: &Fields<'_>, len: usize) -> Option<Vec<usize>> {
    let numbers = |name| fields.get(name).and_then(|_| list::<usize>(fields, name).ok());
    let by_lengths = numbers("seq_lengths").map(|lengths| {
        let add = |end: &mut usize, length: &usize| Some(std::mem::replace(end, end.saturating_add(*length)));
        Vec::from_iter(lengths.iter().scan(0, add))
    });
    let by_positions = || {
        let positions = numbers("position_ids")?;
        Some(Vec::from_iter((1..positions.len()).filter(|&at| positions[at] < positions[at - 1])))
    };
    let mut starts = by_lengths.or_else(by_positions)?;
    starts.retain(|start| (1..len).contains(start));
    Some(starts)
}

/// The JSON of a list. A cell of a table has its list as text.
fn list_json<'a>(fields: &Fields<'a>, field: &str) -> Result<Cow<'a, str>, String> {
    let json = fields.get(field).ok_or_else(|| fields.lack(field).to_string())?;
    Ok(serde_json::from_str(json).map_or(Cow::Borrowed(json), Cow::Owned))
}

fn list<T: DeserializeOwned>(fields: &Fields<'_>, field: &str) -> Result<Vec<T>, String> {
    fields.take(field);
    serde_json::from_str(&list_json(fields, field)?).map_err(|_| format!("`{field}` is not a list of integers"))
}

/// A mask holds booleans, as JSON or Python writes them, or weights, of which all but zero count.
fn peek_mask(fields: &Fields<'_>, field: &str) -> Result<Vec<bool>, String> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Flag {
        Weight(f64),
        Boolean(bool),
    }
    let flags: Vec<Flag> = serde_json::from_str(&list_json(fields, field)?.to_ascii_lowercase())
        .map_err(|_| format!("`{field}` is not a list of numbers or booleans"))?;
    let is_on = |flag| match flag {
        Flag::Weight(weight) => weight != 0.0,
        Flag::Boolean(is_on) => is_on,
    };
    Ok(flags.into_iter().map(is_on).collect())
}
