//! All the safetensors files of a model, and the tables among their tensors.

use super::{WeightsError, file::WeightFile, names, table::Table};
use crate::{
    Tokenizer,
    pipeline::Folder,
    text::{grouped, printable},
};
use safetensors::tensor::TensorInfo;
use serde::Deserialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

const EXTENSION: &str = ".safetensors";
const INDEX_EXTENSION: &str = ".safetensors.index.json";

/// Whether the folder that `model` was opened from has safetensors. They are not opened.
pub fn has_weights(model: &Tokenizer) -> bool {
    let own = model.about().claims.weight_folders.first().filter(|own| !own.is_adapter);
    own.is_some_and(|own| own.folder.names().iter().any(|name| name.ends_with(EXTENSION)))
}

#[derive(Debug)]
pub(crate) struct Weights {
    pub files: Vec<Arc<WeightFile>>,
    /// The labels of the files that say which shard holds each tensor.
    pub indexes: Vec<String>,
}

impl Weights {
    pub fn of(model: &Tokenizer) -> Result<Weights, WeightsError> {
        let own = model.about().claims.weight_folders.first().ok_or(WeightsError::Absent)?;
        if own.is_adapter {
            return Err(WeightsError::Adapter);
        }
        let folder = &own.folder;
        let names = folder.names();
        let ending_in = |end: &'static str| names.iter().filter(move |name| name.ends_with(end));
        let open = |name: &String| WeightFile::open(folder.path.join(name), folder.label(name)).map(Arc::new);
        let files: Vec<_> = ending_in(EXTENSION).map(open).collect::<Result<_, _>>()?;
        if files.is_empty() {
            return Err(WeightsError::Absent);
        }
        for index in ending_in(INDEX_EXTENSION) {
            check_shards(folder, index, &names)?;
        }
        Ok(Weights { files, indexes: ending_in(INDEX_EXTENSION).map(|name| folder.label(name)).collect() })
    }

    fn tensors(&self) -> impl Iterator<Item = (&Arc<WeightFile>, String, &TensorInfo)> {
        self.files.iter().flat_map(|file| file.tensors().map(move |(name, info)| (file, name, info)))
    }

    fn tables(&self, is_wanted: fn(&str) -> bool) -> Result<Vec<Table>, WeightsError> {
        let wanted = self.tensors().filter(|(_, name, _)| is_wanted(name));
        wanted.map(|(file, name, info)| Table::of(file, &name, info)).collect()
    }

    pub fn embedding(&self) -> Result<Table, WeightsError> {
        self.tables(names::is_embedding)?.into_iter().max_by_key(|table| table.rows).ok_or(WeightsError::NoEmbedding)
    }

    /// The output head's weight, unless it is tied to the embedding and so not stored.
    pub(super) fn head(&self) -> Result<Option<Table>, WeightsError> {
        Ok(self.tables(names::is_of_head)?.into_iter().find(|table| table.width > 1))
    }

    /// Every tensor that must change with the vocabulary. One that may have to, and is not known, is an error.
    pub(super) fn per_token(&self) -> Result<Vec<Table>, WeightsError> {
        if let Some((_, name, _)) = self.tensors().find(|(_, name, _)| names::is_of_quantization(name)) {
            return Err(WeightsError::Quantized(format!("they have `{}`", printable(&name))));
        }
        let embedding = self.embedding()?;
        let is_known = |name: &str| names::is_embedding(name) || names::is_of_head(name);
        let tables = self.tables(is_known)?;
        if let Some(other) = tables.iter().find(|table| table.rows != embedding.rows) {
            let [own, usual] = [other.rows, embedding.rows].map(grouped);
            return Err(WeightsError::unsuitable(
                &other.name,
                format!("has {own} rows, and the embedding has {usual}"),
            ));
        }
        let is_suspect = |name: &str, info: &TensorInfo| {
            let rows = embedding.rows;
            info.shape.contains(&rows) && rows != embedding.width && !is_known(name) && !names::is_unrelated(name)
        };
        match self.tensors().find(|(_, name, info)| is_suspect(name, info)) {
            Some((_, name, _)) => Err(WeightsError::unsuitable(
                &name,
                "has the size of the vocabulary, and mergewalk does not know how to resize it",
            )),
            None => Ok(tables),
        }
    }
}

fn check_shards(folder: &Folder, index: &str, present: &[String]) -> Result<(), WeightsError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let label = folder.label(index);
    let text = std::fs::read(folder.path.join(index)).map_err(|error| WeightsError::unreadable(&label, error))?;
    let text = crate::text::decode_text(&text).map_err(|error| WeightsError::unreadable(&label, error))?;
    let index: Index = serde_json::from_str(&text).map_err(|error| WeightsError::unreadable(&label, error))?;
    match BTreeSet::from_iter(index.weight_map.into_values()).iter().find(|shard| !present.contains(shard)) {
        Some(shard) => Err(WeightsError::unreadable(shard, format!("{label} lists it, and it is not there"))),
        None => Ok(()),
    }
}
