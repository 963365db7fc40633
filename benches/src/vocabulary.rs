//! One vocabulary, in each of the forms that engines read.

use crate::bench::Bench;
use anyhow::Result;
use mergewalk::{
    export::{ExportFormat, export},
    load::Loader,
};
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Vocabulary {
    pub built_in: Option<&'static str>,
    pub json: Option<PathBuf>,
    /// The same without special tokens, where those leave a gap in the ids.
    pub gapless_json: Option<PathBuf>,
    /// A tiktoken rank file, named after its encoding.
    pub ranks: Option<PathBuf>,
    pub sentencepiece: Option<PathBuf>,
}

impl Vocabulary {
    /// By the name of a built-in, or of a file in the models folder.
    pub fn find(bench: &Bench, name: &'static str) -> Result<Self> {
        let none = Vocabulary::default();
        Ok(match name {
            "gpt2" => Vocabulary { built_in: Some(name), json: Some(export_built_in(bench, name, "json")?), ..none },
            "cl100k" | "o200k" => Vocabulary {
                built_in: Some(name),
                json: Some(export_built_in(bench, name, "json")?),
                gapless_json: Some(without_special_tokens(&export_built_in(bench, name, "json")?)?),
                ranks: Some(export_built_in(bench, name, "tiktoken")?),
                ..none
            },
            "mistral/tokenizer.model.v1" => Vocabulary {
                sentencepiece: Some(bench.model(name)?),
                json: bench.model("mistral-json/tokenizer.json").ok(),
                ..none
            },
            _ if name.ends_with(".json") => Vocabulary { json: Some(bench.model(name)?), ..none },
            _ => Vocabulary { sentencepiece: Some(bench.model(name)?), ..none },
        })
    }
}

fn export_built_in(bench: &Bench, built_in: &str, extension: &str) -> Result<PathBuf> {
    let path = bench.scratch(&format!("{built_in}.{extension}"));
    if !path.exists() {
        // The peers' fast paths know cl100k's pattern only as Llama 3 spells it. The two differ on
        // whitespace at the very end of a text, which the comparison of ids would show.
        let tokenizer = Loader::new().pattern((built_in == "cl100k").then_some("llama3")).open(built_in)?;
        fs::write(&path, export(&tokenizer, ExportFormat::of_path(&path)?)?.contents)?;
    }
    Ok(path)
}

fn without_special_tokens(json: &Path) -> Result<PathBuf> {
    let mut file: serde_json::Value = serde_json::from_slice(&fs::read(json)?)?;
    let special = std::mem::replace(&mut file["added_tokens"], serde_json::json!([]));
    if let (Some(special), Some(vocab)) = (special.as_array(), file["model"]["vocab"].as_object_mut()) {
        vocab.retain(|token, _| special.iter().all(|special| special["content"] != **token));
    }
    let path = json.with_extension("gapless.json");
    fs::write(&path, file.to_string())?;
    Ok(path)
}
