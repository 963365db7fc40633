//! Picks a tokenizer: a built-in, a cached model, a file, or a hub id.

use super::{
    Picker,
    chooser::{Choice, Chooser},
};
use crate::{
    settings::{Freshness, TokenizerSpec},
    tui::{Kind, Session},
};
use indicatif::HumanBytes;
use mergewalk::{
    Tokenizer,
    load::{built_in_of_model, built_ins, cached_models, ollama_models},
};
use std::sync::Arc;

const HINT: &str = "Type a name, a path or a hub id. Add --pattern NAME for a rank file.";

impl Picker<Tokenizer> {
    pub fn of_tokenizers(title: &'static str, session: &Session) -> Self {
        let mut named: Vec<_> =
            built_ins().iter().map(|built_in| Choice::new(built_in.name, built_in.summary)).collect();
        named.extend(cached_models().iter().map(|model| Choice::new(model, "in the Hugging Face cache")));
        named.extend(ollama_models().iter().map(|model| Choice::new(model, "in Ollama's store")));
        named.push(Choice { label: "Browse for a file…".into(), is_folder: true, ..Choice::new("./", "") });
        let as_model = |name: &str| built_in_of_model(name).map(|built_in| format!("uses {}", built_in.name));
        Picker::new(Chooser::new(title, HINT, named).recognising(as_model), Kind::Tokenizer, session, Arc::new(open))
    }
}

fn open(line: &str, report: &(dyn Fn(String) + Sync)) -> anyhow::Result<Tokenizer> {
    spec_of(line)?.open(Freshness::Cached, &|download| {
        let total = download.total.map_or_else(String::new, |total| format!(" of {}", HumanBytes(total)));
        report(format!("Downloading {}: {}{total}", download.file, HumanBytes(download.received)));
    })
}

/// A name, and one of the flags that a file may need in order to open.
fn spec_of(line: &str) -> anyhow::Result<TokenizerSpec> {
    Ok(match (line.split_once(" --pattern "), line.split_once(" --lookup ")) {
        (Some((name, pattern)), _) => TokenizerSpec { pattern: Some(pattern.to_owned()), ..TokenizerSpec::named(name) },
        (_, Some((name, unit))) => TokenizerSpec {
            lookup: Some(unit.trim().parse().map_err(anyhow::Error::msg)?),
            ..TokenizerSpec::named(name)
        },
        _ => TokenizerSpec::named(line),
    })
}
