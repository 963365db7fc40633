//! The size of a model's embedding, from the headers of its safetensors files alone.

use super::{WeightsError, file::read_header, names::is_embedding};
use crate::{
    account::{Account, Remark, Topic},
    pipeline::{Claim, FileKey, Folder, WeightFolder},
};
use serde::Deserialize;
use std::{collections::BTreeMap, path::Path};

/// Only the shape is read, so that any data type will do.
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
        match embeddings_in(&folder.path.join(name), &label) {
            Ok(tensors) => {
                found.extend(tensors.into_iter().map(|(key, rows)| FileKey::new(&label, &key).claims(rows)));
                account.mark_read(&label);
            }
            Err(problem) => {
                let why = problem.to_string();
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

fn embeddings_in(path: &Path, label: &str) -> Result<Vec<(String, u64)>, WeightsError> {
    let (tensors, _): (BTreeMap<String, Tensor>, _) = read_header(path, label)?;
    let embeddings = tensors.into_iter().filter(|(name, _)| is_embedding(name));
    Ok(embeddings.filter_map(|(name, tensor)| Some((name, tensor.shape.get(0)?.as_u64()?))).collect())
}
