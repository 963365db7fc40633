//! Makes a folder that transformers opens, for a tokenizer that was trained, extended, pruned or converted.

use super::{
    added, class,
    draft::{Change, Draft, GENERATION_CONFIG, MODEL_CONFIG, TOKENIZER, TOKENIZER_CONFIG},
    error::{Result, refuse},
    renumber::Renumbering,
    rows::{self, OldTokens},
    templates,
};
use crate::{
    Tokenizer,
    compare::first_disagreement,
    export::{ExportFormat, export},
    text::{Sentence, grouped, list, quote},
    train::NewToken,
    vocab::{TokenId, TokenKind},
    weights::{NewRows, RowSource, Weights, WeightsError},
};
use serde_json::Value;

/// What the map from old ids to new is called in a folder.
pub const ID_MAP: &str = "tokenizer.map.json";
/// The files of other tokenizer formats. They would still describe the old vocabulary.
const OLD_TOKENIZERS: [&str; 7] =
    ["vocab.json", "merges.txt", "vocab.txt", "tekken.json", ".model", ".spm", ".tiktoken"];
/// The files of other weight formats. They would still have the old rows.
const OTHER_WEIGHTS: [&str; 12] =
    [".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".ot", ".onnx", ".onnx_data", ".gguf", ".tflite", ".orig"];

/// How the ids of a tokenizer relate to those of the model that it was made from.
#[derive(Clone, Copy)]
pub enum NewIds<'a> {
    /// They are the same, and these tokens follow them.
    Extended(&'a [NewToken]),
    /// For each old id, this has the new one if its token was kept.
    Pruned(&'a [Option<TokenId>]),
}

/// Fails if [`model_folder`] would refuse the weights of `base`, so that long work need not be done first.
pub fn check_resizable(base: &Tokenizer) -> Result<()> {
    match Weights::of(base) {
        Err(WeightsError::Absent) => Ok(()),
        weights => rows::resize(&mut Draft::of(base), &weights?, &NewRows::default()),
    }
}

/// The folder for `tokenizer`. It has all the files of `base`, with the weights and the ids in them changed to suit.
pub fn model_folder(tokenizer: &Tokenizer, base: &Tokenizer, ids: NewIds<'_>) -> Result<Draft> {
    if base.about().claims.weight_folders.first().is_some_and(|own| own.is_adapter) {
        return refuse(WeightsError::Adapter.to_string());
    }
    let mut draft = Draft::of(base);
    draft.drop_all_boms()?;
    let exported = export(tokenizer, ExportFormat::TokenizerJson)?;
    draft.set_text(&draft.locate(TOKENIZER), &exported.contents)?;
    draft.notes = exported.notes;
    class::pin(&mut draft, base)?;
    added::renumber_settings(&mut draft, tokenizer)?;
    if base.about().provenance.as_ref().is_some_and(|own| own.chat_template.is_some()) || draft.root.is_none() {
        templates::write_files(&mut draft, base)?;
    }
    if draft.root.is_none() {
        name_special_tokens(&mut draft, tokenizer, base)?;
    } else {
        let rows_change = change_rows(&mut draft, tokenizer, base, ids)?;
        leave_out_stale(&mut draft, rows_change);
    }

    let (reopened, _folder) = draft.try_out()?;
    if let Some(found) = first_disagreement([tokenizer, &reopened]) {
        return refuse(format!(
            "as a folder with tokenizer.json, it would give other ids for {}",
            quote(found.text.as_bytes())
        ));
    }
    let in_other_version = reopened.versions.as_ref().and_then(|all| first_disagreement(all.tokenizers.each_ref()));
    draft.notes.extend(in_other_version.map(|found| {
        let text = quote(found.text.as_bytes());
        let note = format!("transformers 5 has its own class for this type of model, and gives other ids for {text}");
        format!("{:#}", Sentence(note))
    }));
    Ok(draft)
}

/// Writes the settings of a tokenizer that had no folder.
fn name_special_tokens(draft: &mut Draft, tokenizer: &Tokenizer, base: &Tokenizer) -> Result<()> {
    let vocab = tokenizer.vocab();
    draft.edit(TOKENIZER_CONFIG, &mut |json| {
        let is_special = |kind| matches!(kind, TokenKind::Special | TokenKind::Unknown);
        for role in tokenizer.roles() {
            let Some(token) = role.id.and_then(|id| vocab.token(id)).filter(|token| is_special(token.kind())) else {
                continue;
            };
            // BERT's two markers frame a text, and transformers has other names for them.
            let key = match (role.name, &*token.spelling()) {
                (_, "[CLS]") => "cls_token".to_owned(),
                (_, "[SEP]") => "sep_token".to_owned(),
                (name, _) => format!("{}_token", name.to_lowercase()),
            };
            // Naming a token makes transformers look for it in every text.
            if json[&key].is_null() && tokenizer.added.tokens().iter().any(|added| added.id == token.id()) {
                json[key] = token.spelling().into();
            }
        }
        let named = Vec::from_iter(json.as_object().into_iter().flat_map(|settings| settings.values().cloned()));
        let specials =
            tokenizer.added.tokens().iter().filter(|token| token.special).map(|token| Value::from(&*token.content));
        let others = Vec::from_iter(specials.filter(|token| !named.contains(token)));
        if !others.is_empty() {
            json["additional_special_tokens"] = others.into();
        }
        json["clean_up_tokenization_spaces"] = false.into();
        if let Some(limit) = base.about().max_length {
            json["model_max_length"] = limit.into();
        }
        Ok(())
    })
}

/// Changes the weights and the ids in the configs. Returns whether any row is different.
fn change_rows(draft: &mut Draft, tokenizer: &Tokenizer, base: &Tokenizer, ids: NewIds<'_>) -> Result<bool> {
    let weights = match Weights::of(base) {
        Err(WeightsError::Absent) => None,
        weights => Some(weights?),
    };
    let added = base.about().provenance.iter().flat_map(|own| &own.added_tokens);
    let added = Vec::from_iter(
        added.filter(|text| !base.vocab().is_in_model(text)).filter_map(|text| base.vocab().id_of_spelling(text)),
    );
    if matches!(ids, NewIds::Extended([])) && added.is_empty() {
        return Ok(false);
    }
    let stated = base.about().claims.embedding_rows.as_ref().map(|rows| rows.value as usize);
    let old_len = match &weights {
        Some(weights) => weights.embedding()?.rows,
        None => stated.unwrap_or(base.vocab().id_limit() as usize),
    };
    let id_limit = tokenizer.vocab().id_limit() as usize;
    // Spare rows stay after an extension, since they round the size up for the GPU.
    let new_len = if matches!(ids, NewIds::Extended(_)) { id_limit.max(old_len) } else { id_limit };
    match &weights {
        Some(weights) => {
            rows::resize(draft, weights, &new_rows(base, ids, &added, [old_len, new_len]))?;
            draft.notes.push(match [new_len, old_len].map(grouped) {
                [new, old] if new == old => format!("the embedding keeps its {old} rows, since it had enough to spare"),
                [new, old] => format!("the embedding has {new} rows, and had {old}"),
            });
        }
        None => draft.notes.push("the base has no safetensors here, so the folder has no weights".to_owned()),
    }
    rows::set_size(draft, base, old_len, new_len)?;
    for name in [MODEL_CONFIG, GENERATION_CONFIG, TOKENIZER_CONFIG] {
        draft.edit(&draft.locate(name), &mut |json| {
            if let Some(size) = json.get_mut("vocab_size").filter(|_| name == TOKENIZER_CONFIG) {
                *size = id_limit.into();
            }
            if let NewIds::Pruned(new_ids) = ids { Renumbering(new_ids).apply(json) } else { Ok(()) }
        })?;
    }
    Ok(true)
}

/// `added` are the tokens that the base was given after it was opened.
fn new_rows(base: &Tokenizer, ids: NewIds<'_>, added: &[TokenId], [old_len, new_len]: [usize; 2]) -> NewRows {
    let old = OldTokens::of(base, old_len);
    let has_row = |id: TokenId| (id as usize) < old_len && !added.contains(&id);
    let source = |id: TokenId| if has_row(id) { RowSource::from_slice(&[id]) } else { old.spell(id) };
    match ids {
        NewIds::Pruned(new_ids) => {
            (0..).zip(new_ids).filter(|(_, new)| new.is_some()).map(|(id, _)| source(id)).collect()
        }
        NewIds::Extended(tokens) => {
            let mut rows = Vec::from_iter((0..new_len as TokenId).map(source));
            for token in tokens {
                rows[token.id as usize] = token.old_ids.iter().flat_map(|&id| source(id)).collect();
            }
            rows.into()
        }
    }
}

fn leave_out_stale(draft: &mut Draft, rows_change: bool) {
    let prefixes =
        std::collections::BTreeSet::from([TOKENIZER, MODEL_CONFIG].map(|name| draft.locate(name).replace(name, "")));
    let mut stale = Vec::new();
    for prefix in &prefixes {
        let entries = draft.root.iter().flat_map(|root| root.join(prefix).read_dir()).flatten().flatten();
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.trim_end_matches(".index.json");
            // sentence-transformers numbers its modules. Any other subfolder holds a conversion or a checkpoint.
            let is_part = name.split_once('_').is_some_and(|(number, _)| number.parse::<u8>().is_ok())
                || name.starts_with('.')
                || name == "additional_chat_templates"
                || prefixes.iter().any(|own| own.starts_with(&format!("{prefix}{name}/")));
            let has_old_rows =
                if entry.path().is_dir() { !is_part } else { OTHER_WEIGHTS.iter().any(|end| stem.ends_with(end)) };
            if (rows_change && has_old_rows) || OLD_TOKENIZERS.iter().any(|end| name.ends_with(end)) {
                stale.push(format!("{prefix}{name}"));
            }
        }
    }
    stale.sort();
    if !stale.is_empty() {
        draft.notes.push(format!("left out what may not suit the new tokenizer: {}", list(stale.clone(), "and")));
    }
    stale.extend(Some(ID_MAP.to_owned()).filter(|map| draft.has(map)));
    draft.changes.extend(stale.into_iter().map(|file| (file, Change::LeftOut)));
}
