//! The files in a model's folder that point to other folders.

use super::{Problem, Result, settings::parse_json};
use serde::Deserialize;
use std::path::{Component, Path};

/// sentence-transformers lists the parts of a model in this file.
pub(super) const MODULES: &str = "modules.json";
pub(super) const ADAPTER_CONFIG: &str = "adapter_config.json";

#[derive(Deserialize)]
pub(super) struct Module {
    path: String,
    #[serde(rename = "type")]
    pub class: String,
}

impl Module {
    /// The first module, which receives the text.
    pub fn first_in(modules: &[u8]) -> Result<Module> {
        let first = parse_json::<Vec<Module>>(modules)?.into_iter().next();
        let first = first.ok_or_else(|| Problem::damaged("it lists no module"))?;
        let is_inside =
            Path::new(&first.path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        is_inside.then_some(first).ok_or_else(|| Problem::damaged("its first module lies outside the model's folder"))
    }

    /// Its subfolder, unless it lies in the model's own folder.
    pub fn subfolder(&self) -> Option<&str> {
        Some(self.path.trim_start_matches("./").trim_end_matches('/')).filter(|path| !["", "."].contains(path))
    }
}
