//! Downloads a model's safetensors into its snapshot. Opening a model never does.

use super::{
    Download,
    client::{Answer, Client},
    id::Id,
};
use crate::load::{Problem, Result};
use serde_json::Value;
use std::{collections::BTreeSet, fs, path::Path};

const SINGLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// A file that the snapshot already has is not asked for.
pub(super) fn download(repo: &str, snapshot: &Path, progress: &dyn Fn(Download<'_>)) -> Result<()> {
    let commit = snapshot.file_name().unwrap_or_default().to_string_lossy();
    let id = Id { repo, revision: &commit };
    let mut client = Client::new(&id, false, progress);
    let mut has = |file: &str| -> Result<bool> {
        let path = snapshot.join(file);
        Ok(path.is_file() || matches!(client.save(file, path)?, Answer::Found(_)))
    };
    if !snapshot.join(INDEX).is_file() && has(SINGLE)? {
        return Ok(());
    }
    if !has(INDEX)? {
        return Err(Problem::Hub(format!("the hub has neither {SINGLE} nor {INDEX} for it")));
    }
    let index: Value = serde_json::from_slice(&fs::read(snapshot.join(INDEX))?)
        .map_err(|error| Problem::in_json(error).within(INDEX))?;
    let shards = index["weight_map"].as_object().into_iter().flat_map(|map| map.values()).filter_map(Value::as_str);
    for shard in BTreeSet::from_iter(shards) {
        if !Id::is_word(shard) || !has(shard)? {
            return Err(Problem::Hub(format!("{INDEX} lists `{shard}`, which the hub does not have")));
        }
    }
    Ok(())
}
