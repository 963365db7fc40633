//! A model folder with changes that have not been written yet.

use super::{
    error::{FixError, Result, refuse},
    json,
};
use crate::{
    Tokenizer,
    load::Loader,
    pipeline::FileKey,
    text::{decode_text, starts_with_bom},
    weights::Resized,
};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
    path::{Component, Path, PathBuf},
    sync::Arc,
};
use tempfile::TempDir;

pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
pub(super) const ADDED_TOKENS: &str = "added_tokens.json";
pub(super) const MODEL_CONFIG: &str = "config.json";
pub(super) const GENERATION_CONFIG: &str = "generation_config.json";

const BOM: &str = "\u{FEFF}";
/// No tokenizer's file is larger, so a trial of the draft can do without those that are.
const MAX_STAGED_LEN: u64 = 128 << 20;

#[derive(Clone, Debug)]
pub(super) enum Change {
    /// `old` is absent for a new file.
    Text {
        old: Option<Arc<str>>,
        new: Arc<str>,
    },
    Weights(Resized),
    /// The file or folder is not copied.
    LeftOut,
}

#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The folder that it starts from, if there is one.
    pub(super) root: Option<PathBuf>,
    /// What comes before the names of the tokenizer's files, and before those of the network's.
    tokenizer_prefix: String,
    model_prefix: String,
    /// The files under the root that opening the model reads.
    read_files: Vec<String>,
    /// By the file's path under the root.
    pub(super) changes: BTreeMap<String, Change>,
    /// What the user should know about the result.
    pub notes: Vec<String>,
}

impl Draft {
    /// Starts from the folder that `model` was opened from, or from nothing.
    pub(super) fn of(model: &Tokenizer) -> Draft {
        let claims = &model.about().claims;
        let Some(root) = &claims.root else { return Draft::default() };
        let under_root = |path: &PathBuf| Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"));
        Draft {
            root: Some(root.clone()),
            tokenizer_prefix: claims.tokenizer_folder.as_ref().map(|own| own.prefix.clone()).unwrap_or_default(),
            model_prefix: claims.weight_folders.first().map(|own| own.folder.prefix.clone()).unwrap_or_default(),
            read_files: model.about().files.iter().filter_map(under_root).collect(),
            ..Draft::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The names of the files that it changes.
    pub fn changed_files(&self) -> impl Iterator<Item = &str> {
        self.changes.keys().map(String::as_str)
    }

    /// Where the model keeps the file with this usual name.
    pub(super) fn locate(&self, name: &str) -> String {
        let is_of_network = [MODEL_CONFIG, GENERATION_CONFIG].contains(&name);
        [if is_of_network { &self.model_prefix } else { &self.tokenizer_prefix }, name].concat()
    }

    pub(super) fn has(&self, file: &str) -> bool {
        match self.changes.get(file) {
            Some(change) => !matches!(change, Change::LeftOut),
            None => self.root.as_ref().is_some_and(|root| root.join(file).is_file()),
        }
    }

    pub(super) fn original(&self, file: &str) -> Result<Option<Arc<str>>> {
        let Some(path) = self.root.as_ref().map(|root| root.join(file)).filter(|path| path.is_file()) else {
            return Ok(None);
        };
        // The mark stays in the text, so that dropping it counts as a change.
        let mark = if starts_with_bom(&path) { BOM } else { "" };
        let read = || Ok([mark, &decode_text(&fs::read(&path)?).map_err(io::Error::other)?].concat().into());
        read().map(Some).map_err(FixError::io("read", &path))
    }

    fn text(&self, file: &str) -> Result<Option<Arc<str>>> {
        match self.changes.get(file) {
            Some(Change::Text { new, .. }) => Ok(Some(Arc::clone(new))),
            Some(_) => Ok(None),
            None => Ok(self.original(file)?.map(|text| text.trim_start_matches(BOM).into())),
        }
    }

    pub fn set_text(&mut self, file: &str, new: &str) -> Result<()> {
        // An adapter's base model goes by a prefix that is no folder here.
        let path = Path::new(file);
        let is_own = |prefix: &&String| self.root.as_ref().is_none_or(|root| root.join(prefix).is_dir());
        let mut prefixes = [&self.tokenizer_prefix, &self.model_prefix].into_iter().filter(is_own);
        let is_own = self.has(file) || !file.contains('/') || prefixes.any(|prefix| file.starts_with(prefix));
        if !is_own || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return refuse(format!("{file} is not in this folder; fix the model that it belongs to"));
        }
        match self.original(file)? {
            Some(old) if *old == *new => self.changes.remove(file),
            old => self.changes.insert(file.to_owned(), Change::Text { old, new: new.into() }),
        };
        Ok(())
    }

    /// Makes a file plain UTF-8, if it is not.
    pub(super) fn drop_bom(&mut self, file: &str) -> Result<()> {
        self.text(file)?.map_or(Ok(()), |text| self.set_text(file, &text))
    }

    /// The same for every JSON file that opening the model reads.
    pub(super) fn drop_all_boms(&mut self) -> Result<()> {
        self.read_files.clone().iter().filter(|file| file.ends_with(".json")).try_for_each(|file| self.drop_bom(file))
    }

    /// The contents of a JSON file, or null if there is none.
    pub(super) fn json(&self, file: &str) -> Result<Value> {
        let parsed = self.text(file)?.map_or(Ok(Value::Null), |text| json::parse(&text));
        parsed.or_else(|error| refuse(format!("{file} is damaged: {error}")))
    }

    /// Changes a file that holds a JSON object. It is made if it does not exist, and something is put into it.
    pub(super) fn edit(&mut self, file: &str, change: &mut dyn FnMut(&mut Value) -> Result<()>) -> Result<()> {
        let text = self.text(file)?.unwrap_or_else(|| "{}\n".into());
        let damaged = |error| refuse(format!("{file} is damaged: {error}"));
        let old = json::parse(&text).or_else(damaged)?;
        if !old.is_object() {
            return refuse(format!("{file} does not hold a JSON object"));
        }
        let mut new = old.clone();
        change(&mut new)?;
        if new == old {
            return Ok(());
        }
        match json::patch(&text, &old, &new) {
            Ok(patched) => self.set_text(file, &patched),
            Err(error) => refuse(format!("{file} cannot be edited: {error}")),
        }
    }

    /// Sets top-level keys of the model's file with this usual name.
    pub(super) fn set(&mut self, name: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.edit(&self.locate(name), &mut |json| {
            json[key] = value.clone();
            Ok(())
        })
    }

    /// Replaces the value that a finding points to.
    pub(super) fn replace(&mut self, place: &FileKey, new: &dyn Fn(&Value) -> Value) -> Result<()> {
        let elsewhere = || refuse(format!("{place} is not part of this folder; fix the model that it belongs to"));
        let Some(key) = place.key.as_ref().filter(|_| self.has(&place.file) && place.file.ends_with(".json")) else {
            return elsewhere();
        };
        self.edit(&place.file, &mut |json| {
            let Some(value) = json.pointer_mut(&format!("/{}", key.replace('.', "/"))) else { return elsewhere() };
            *value = new(value);
            Ok(())
        })
    }

    /// Opens the model as it would be. Of the weights it has only the headers, and only while the folder is kept.
    pub(super) fn try_out(&self) -> Result<(Tokenizer, TempDir)> {
        let folder = tempfile::tempdir().map_err(FixError::io("make a folder in", &std::env::temp_dir()))?;
        let mut files = std::collections::BTreeSet::from_iter(self.changes.keys().chain(&self.read_files).cloned());
        for prefix in [&self.tokenizer_prefix, &self.model_prefix] {
            let entries = self.root.iter().flat_map(|root| root.join(prefix).read_dir()).flatten().flatten();
            files.extend(entries.filter_map(|entry| Some([prefix, entry.file_name().to_str()?].concat())));
        }
        for file in
            files.iter().filter(|file| Path::new(file).components().all(|part| matches!(part, Component::Normal(_))))
        {
            let target = folder.path().join(file);
            self.stage(file, &target).map_err(FixError::io("write", &target))?;
        }
        let model = Loader::new().open_path(folder.path()).map_err(|error| FixError::Reopen(error.into()))?;
        Ok((model, folder))
    }

    fn stage(&self, file: &str, target: &Path) -> io::Result<()> {
        let source = self.root.as_ref().map(|root| root.join(file)).filter(|source| source.is_file());
        let bytes = match (self.changes.get(file), source) {
            (Some(Change::Text { new, .. }), _) => new.as_bytes().to_vec(),
            (Some(Change::Weights(resized)), _) => resized.header()?,
            (None, Some(source)) if file.ends_with(".safetensors") => header_of(&source)?,
            (None, Some(source)) if source.metadata()?.len() <= MAX_STAGED_LEN => fs::read(source)?,
            _ => return Ok(()),
        };
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(target, bytes)
    }
}

/// The start of a safetensors file, as far as its header goes.
fn header_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(8).read_to_end(&mut bytes)?;
    let len = bytes.first_chunk().copied().map(u64::from_le_bytes).filter(|&len| len <= MAX_STAGED_LEN);
    file.take(len.unwrap_or(0)).read_to_end(&mut bytes).map(|_| bytes)
}
