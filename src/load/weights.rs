//! The size of a model's embedding, from the headers of its safetensors files. The weights are never read.

use super::{Problem, Result, source::read_limited};
use crate::{
    account::{Account, Remark, Topic},
    pipeline::{Claim, FileKey, Folder, WeightFolder},
    text::check_value_count,
};
use serde::Deserialize;
use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

/// The name suffixes of the modules that embed tokens.
const EMBEDDINGS: [&str; 10] = [
    "embed_tokens",
    "embed_text_tokens",
    "text_embedding",
    "wte",
    "word_embeddings",
    "embed_in",
    "tok_embeddings",
    "token_embedding",
    "shared",
    "backbone.embeddings",
];
/// Parts of a model that embed something other than the tokenizer's ids.
const OTHER_PARTS: [&str; 8] =
    ["audio", "vision", "visual", "codec", "talker", "depth_decoder", "code_predictor", "lora_"];
/// PEFT puts these between the name of a module that it wraps and `.weight`.
const WRAPPERS: [&str; 5] = ["base_layer", "default", "modules_to_save", "original_module", "token_adapter"];
/// This limit is set by the safetensors format.
const MAX_HEADER_LEN: u64 = 100_000_000;
/// Enough for 200,000 tensors in one file.
const MAX_VALUES: usize = 2_000_000;

#[derive(Deserialize)]
struct Tensor {
    #[serde(default)]
    shape: serde_json::Value,
}

/// What a model's weights say about its embedding.
pub(crate) enum Embedding {
    Rows(Claim<u64>),
    /// There is no safetensors file.
    NoWeights,
    /// There are weights, but the embedding was not found in them. The string says why.
    Unknown(String),
    /// An adapter's weights could not be read, for this reason. They may hold a larger embedding than its base has.
    MayBeResized(String, Option<Claim<u64>>),
}

/// The embedding in the first of `folders` that has one. Files that it reads are marked as read in `account`.
pub(crate) fn embedding_of(folders: &[WeightFolder], account: &mut Account) -> Embedding {
    let Some((WeightFolder { folder, is_adapter }, bases)) = folders.split_first() else {
        return Embedding::NoWeights;
    };
    let names = Vec::from_iter(folder.names().into_iter().filter(|name| name.ends_with(".safetensors")));
    if names.is_empty() && !is_adapter {
        return Embedding::NoWeights;
    }
    match (largest_embedding(folder, &names, account), is_adapter) {
        (Ok(Some(rows)), _) => Embedding::Rows(rows),
        (Ok(None), true) => embedding_of(bases, account),
        (Ok(None), false) => Embedding::Unknown("no tensor is named like an embedding".to_owned()),
        (Err(why), true) => match embedding_of(bases, account) {
            Embedding::Rows(rows) => Embedding::MayBeResized(why, Some(rows)),
            _ => Embedding::MayBeResized(why, None),
        },
        (Err(why), false) => Embedding::Unknown(why),
    }
}

fn largest_embedding(folder: &Folder, names: &[String], account: &mut Account) -> Result<Option<Claim<u64>>, String> {
    let mut failure = names.is_empty().then(|| "no safetensors file was found".to_owned());
    let mut found = Vec::new();
    for name in names {
        let label = folder.label(name);
        match embeddings_in(&folder.path.join(name)) {
            Ok(tensors) => {
                found.extend(tensors.into_iter().map(|(key, rows)| FileKey::new(&label, &key).claims(rows)));
                account.mark_read(&label);
            }
            Err(problem) => {
                let why = format!("{label} cannot be read: {problem}");
                account.mark_read(&label);
                account.add(Remark::unused_file(&label).because(&why).affecting(&[Topic::Files]));
                failure.get_or_insert(why);
            }
        }
    }
    match (found.into_iter().max_by_key(|rows| rows.value), failure) {
        (None, Some(why)) => Err(why),
        (largest, _) => Ok(largest),
    }
}

fn is_embedding(tensor: &str) -> bool {
    let Some(module) = tensor.strip_suffix(".weight") else { return false };
    let module = Vec::from_iter(module.split('.').filter(|part| !WRAPPERS.contains(part))).join(".");
    EMBEDDINGS.iter().any(|end| module.ends_with(end)) && !OTHER_PARTS.iter().any(|part| module.contains(part))
}

fn embeddings_in(path: &Path) -> Result<Vec<(String, u64)>> {
    let mut file = File::open(path)?;
    let mut len = [0; 8];
    file.read_exact(&mut len).map_err(|_| Problem::damaged("it is cut short"))?;
    let len = u64::from_le_bytes(len);
    if len > MAX_HEADER_LEN {
        return Err(Problem::damaged("it has no safetensors header; it may be a Git LFS pointer"));
    }
    let header = read_limited(file.take(len), None)?;
    let header = String::from_utf8(header).map_err(|_| Problem::damaged("its header is not UTF-8"))?;
    check_value_count(&header, MAX_VALUES).map_err(Problem::damaged)?;
    let tensors: BTreeMap<String, Tensor> = serde_json::from_str(&header).map_err(Problem::in_json)?;
    let embeddings = tensors.into_iter().filter(|(name, _)| is_embedding(name));
    Ok(embeddings.filter_map(|(name, tensor)| Some((name, tensor.shape.get(0)?.as_u64()?))).collect())
}
