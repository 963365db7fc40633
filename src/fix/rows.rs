//! Gives a model's weights and its configuration a new number of rows.

use super::{
    draft::{Change, Draft, MODEL_CONFIG},
    error::{Result, refuse},
    remedy::{Case, Remedy},
};
use crate::{
    Options, Tokenizer,
    explain::Lineage,
    pipeline::{AddedTokens, Matching},
    text::grouped,
    vocab::TokenId,
    weights::{NewRows, RowSource, Weights, WeightsError},
};
use serde_json::Value;
use std::sync::Arc;

const SIZE_KEYS: [&str; 4] = ["vocab_size", "padded_vocab_size", "decoder_vocab_size", "text_vocab_size"];

/// Spells tokens in those of a model's tokens that have a row.
pub(super) struct OldTokens {
    /// The model's tokenizer without its added tokens, so that one of them is spelled in pieces.
    plain: Tokenizer,
    lineage: Lineage,
    rows: usize,
}

impl OldTokens {
    pub fn of(model: &Tokenizer, rows: usize) -> OldTokens {
        let plain =
            Tokenizer { added: Arc::new(AddedTokens::verbatim(Vec::new(), Matching::Leftmost)), ..model.clone() };
        OldTokens { plain, lineage: Lineage::of(&model.model), rows }
    }

    /// The rows for the model's own token `id`: those of the halves that it is merged from, or of its text.
    pub fn spell(&self, id: TokenId) -> RowSource {
        let mut pending = match (self.lineage.merge_of(id), self.plain.vocab().token(id)) {
            (Some(rule), _) => rule.halves.into_iter().flatten().collect(),
            (None, Some(token)) => {
                let text = String::from_utf8_lossy(&token.text()).into_owned();
                self.plain.encode(Options::default().input(&text)).unwrap_or_default()
            }
            (None, None) => Vec::new(),
        };
        let mut rows = RowSource::new();
        while let Some(part) = pending.pop() {
            if (part as usize) < self.rows {
                rows.push(part);
            } else {
                pending.extend(self.lineage.merge_of(part).into_iter().flat_map(|rule| rule.halves).flatten());
            }
        }
        rows
    }
}

pub(super) fn grow(case: Case<'_>) -> Result<Remedy> {
    let weights = match Weights::of(case.original) {
        Err(WeightsError::Absent) => {
            return refuse("the folder has no safetensors to resize, and a larger `vocab_size` alone would not load");
        }
        weights => weights?,
    };
    let old_len = weights.embedding()?.rows;
    let old = OldTokens::of(case.model, old_len);
    let source = |id: TokenId| if (id as usize) < old_len { [id][..].into() } else { old.spell(id) };
    let rows: NewRows = (0..case.model.vocab().id_limit()).map(source).collect();
    let summary = format!(
        "The embedding gets {} rows in place of {}. Each new row is the mean of the tokens that spell its text.",
        grouped(rows.len()),
        grouped(old_len)
    );
    case.remedy(summary, |draft| {
        resize(draft, &weights, &rows)?;
        set_size(draft, case.model, old_len, rows.len())
    })
}

pub(super) fn resize(draft: &mut Draft, weights: &Weights, rows: &NewRows) -> Result<()> {
    let config = draft.json(&draft.locate(MODEL_CONFIG))?;
    if let Some(settings) =
        ["quantization_config", "quantization"].iter().map(|key| &config[key]).find(|it| it.is_object())
    {
        let method = settings["quant_method"].as_str().unwrap_or("a method without a name");
        return Err(WeightsError::Quantized(format!("config.json names {}", crate::text::printable(method))).into());
    }
    let files = weights.resized(rows)?;
    for index in &weights.indexes {
        draft.edit(index, &mut |json| {
            let shards =
                Vec::from_iter(json["weight_map"].as_object().into_iter().flat_map(|map| map.values().cloned()));
            let listed = files
                .iter()
                .filter(|it| shards.iter().filter_map(Value::as_str).any(|shard| it.file.label.ends_with(shard)));
            for (at, key) in ["/metadata/total_parameters", "/metadata/total_size"].into_iter().enumerate() {
                let growth: i64 = listed.clone().map(|resized| resized.growth()[at]).sum();
                if let Some(total) = json.pointer_mut(key) {
                    *total = total.as_i64().map_or(total.clone(), |old| old.saturating_add(growth).into());
                }
            }
            Ok(())
        })?;
    }
    draft.changes.extend(files.into_iter().map(|resized| (resized.file.label.clone(), Change::Weights(resized))));
    Ok(())
}

/// Changes every key of `config.json` that gives the embedding's old size.
pub(super) fn set_size(draft: &mut Draft, model: &Tokenizer, old: usize, new: usize) -> Result<()> {
    fn replace(json: &mut Value, old: usize, new: usize) {
        for (key, value) in json.as_object_mut().into_iter().flatten() {
            if SIZE_KEYS.contains(&key.as_str()) && *value == old {
                *value = new.into();
            }
            replace(value, old, new);
        }
    }
    draft.edit(&draft.locate(MODEL_CONFIG), &mut |json| {
        replace(json, old, new);
        Ok(())
    })?;
    let stated = model.about().claims.embedding_rows.as_ref().filter(|rows| draft.has(&rows.place.file));
    stated.map_or(Ok(()), |rows| draft.replace(&rows.place, &|_| new.into()))
}
