//! The size of a model's embedding, from the headers of its safetensors files. The weights are never read.

use super::{Problem, Result, source::read_limited};
use crate::{
    pipeline::{Claim, FileKey},
    text::check_value_count,
};
use serde::Deserialize;
use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

/// How the names of token embeddings end.
const EMBEDDINGS: [&str; 8] = [
    "embed_tokens.weight",
    "wte.weight",
    "word_embeddings.weight",
    "embed_in.weight",
    "tok_embeddings.weight",
    "token_embedding.weight",
    "shared.weight",
    "backbone.embeddings.weight",
];
/// Parts of a model that embed something else than the tokenizer's ids.
const OTHER_PARTS: [&str; 8] =
    ["audio", "vision", "visual", "codec", "talker", "depth_decoder", "code_predictor", "lora_"];
/// The limit of the format itself.
const MAX_HEADER_LEN: u64 = 100_000_000;
/// Enough for 200,000 tensors in one file.
const MAX_VALUES: usize = 2_000_000;

#[derive(Deserialize)]
struct Tensor {
    #[serde(default)]
    shape: serde_json::Value,
}

/// The largest embedding in the safetensors files of `folder`, or why none was found.
pub(crate) fn embedding_rows(folder: &Path) -> Result<Claim<u64>, String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".safetensors") && !name.starts_with('.'));
    names.sort();
    let (mut found, mut failure) = (Vec::new(), None);
    for name in &names {
        match embeddings_in(&folder.join(name)) {
            Ok(tensors) => found.extend(tensors.into_iter().map(|(key, rows)| FileKey::new(name, &key).claims(rows))),
            Err(problem) => failure = failure.or(Some(format!("{name} is not readable ({problem})"))),
        }
    }
    let absent =
        if names.is_empty() { "no safetensors file is at hand" } else { "no tensor is named like an embedding" };
    found.into_iter().max_by_key(|rows| rows.value).ok_or_else(|| failure.unwrap_or_else(|| absent.to_owned()))
}

fn embeddings_in(path: &Path) -> Result<Vec<(String, u64)>> {
    let (mut file, mut len) = (File::open(path)?, [0; 8]);
    file.read_exact(&mut len).map_err(|_| Problem::damaged("it is cut short"))?;
    let len = u64::from_le_bytes(len);
    if len > MAX_HEADER_LEN {
        return Err(Problem::damaged("it has no safetensors header; it may be a Git LFS pointer"));
    }
    let header = read_limited(file.take(len), None)?;
    let header = String::from_utf8_lossy(&header);
    check_value_count(&header, MAX_VALUES).map_err(Problem::damaged)?;
    let tensors: BTreeMap<String, Tensor> = serde_json::from_str(&header).map_err(Problem::in_json)?;
    let is_embedding = |name: &str| {
        EMBEDDINGS.iter().any(|end| name.ends_with(end)) && !OTHER_PARTS.iter().any(|part| name.contains(part))
    };
    let embeddings = tensors.into_iter().filter(|(name, _)| is_embedding(name));
    Ok(embeddings.filter_map(|(name, tensor)| Some((name, tensor.shape.get(0)?.as_u64()?))).collect())
}
