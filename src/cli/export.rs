//! `mergewalk export`

use super::{
    Status,
    args::{Tokenizers, WeightFlags},
    output::{Force, interruptibly, note},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    corpus::Corpus,
    export::{ExportFormat, export},
    fix::{ID_MAP, NewIds, check_destination, check_resizable, model_folder},
    train::NewToken,
    vocab::TokenId,
};
use serde::Serialize;
use std::{collections::BTreeMap, path::PathBuf};

const MAP_VERSION: u32 = 1;

/// Write a tokenizer as a model folder, tokenizer.json, vocab.json or a rank file, if that keeps its ids
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk export -t cl100k -o tokenizer.json
  mergewalk export -t cl100k -o folder/
  mergewalk export -t tiny -o vocab.json
  mergewalk export -t gpt2 --max-merges 1000 -o small.tiktoken")]
pub struct Export {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    weights: WeightFlags,
}

/// A tokenizer file or a model folder to write.
#[derive(Args)]
pub struct Destination {
    /// DIR/ for a folder that transformers opens, vocab.json, any other .json for tokenizer.json, or .tiktoken for ranks
    #[arg(short, long, value_name = "PATH")]
    pub output: PathBuf,
    #[command(flatten)]
    pub force: Force,
}

/// The file that says how the ids of a base became those of the result.
#[derive(Serialize)]
#[serde(untagged)]
enum IdMap<'a> {
    Extended { version: u32, new_tokens: &'a [NewToken] },
    Pruned { version: u32, old_to_new: BTreeMap<usize, TokenId> },
}

impl Destination {
    pub fn is_folder(&self) -> bool {
        self.output.to_string_lossy().ends_with(std::path::is_separator)
    }

    /// Where the map of ids goes: to `given`, or else to `tokenizer.map.json` for `tokenizer.json`. Without `given`, a
    /// folder has it inside.
    pub fn map_file(&self, given: Option<PathBuf>) -> Result<Option<Destination>> {
        let Some(output) = given.or_else(|| (!self.is_folder()).then(|| self.output.with_extension("map.json"))) else {
            return Ok(None);
        };
        ensure!(
            std::path::absolute(&output)? != std::path::absolute(&self.output)?,
            "--map and --output name one file"
        );
        self.force.check(&output).map(|()| Some(Destination { output, force: self.force }))
    }

    /// The tokenizer's format, unless writing would be refused. Ask before doing long work.
    pub fn check(&self) -> Result<ExportFormat> {
        if self.is_folder() {
            check_destination(&self.output, self.force.overwrite())?;
            return Ok(ExportFormat::TokenizerJson);
        }
        self.force.check(&self.output)?;
        ExportFormat::of_path(&self.output).with_context(|| self.cannot_write())
    }

    /// Sees that the weights of `base` are at hand and can be resized, if they are needed.
    pub fn prepare_for(&self, base: &Tokenizer, weights: WeightFlags) -> Result<()> {
        if self.is_folder() {
            weights.provide(base)?;
            check_resizable(base).with_context(|| self.cannot_write())?;
        }
        Ok(())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.output.display())
    }

    /// Fails if the output is among `inputs`, under whatever name.
    pub fn spare(&self, inputs: &Corpus) -> Result<()> {
        if self.is_folder() { Ok(()) } else { super::output::spare(&self.output, inputs) }
    }

    pub fn write(&self, tokenizer: &Tokenizer) -> Result<()> {
        if self.is_folder() {
            return self.write_folder(tokenizer, tokenizer, NewIds::Extended(&[]), None);
        }
        let exported = export(tokenizer, self.check()?).with_context(|| self.cannot_write())?;
        self.force.write(&self.output, exported.contents.as_bytes())?;
        exported.notes.iter().for_each(|remark| note(remark));
        Ok(())
    }

    /// Writes a tokenizer that was made from `base`, and the map of its ids. Returns the name of the map.
    pub fn write_derived(
        &self,
        tokenizer: &Tokenizer,
        (base, ids): (&Tokenizer, NewIds<'_>),
        map_file: Option<&Destination>,
    ) -> Result<String> {
        let map = match ids {
            NewIds::Extended(new_tokens) => IdMap::Extended { version: MAP_VERSION, new_tokens },
            NewIds::Pruned(new_ids) => {
                let old_to_new = new_ids.iter().enumerate().filter_map(|(old, &new)| Some((old, new?))).collect();
                IdMap::Pruned { version: MAP_VERSION, old_to_new }
            }
        };
        let map = serde_json::to_string(&map)? + "\n";
        if self.is_folder() {
            self.write_folder(tokenizer, base, ids, Some(&*map).filter(|_| map_file.is_none()))?;
        } else {
            self.write(tokenizer)?;
            note("a model needs its embedding and its configs changed to suit; -o DIR/ writes those too");
        }
        let Some(Destination { output, force }) = map_file else {
            return Ok(self.output.join(ID_MAP).display().to_string());
        };
        force.write(output, map.as_bytes()).map(|()| output.display().to_string())
    }

    fn write_folder(&self, tokenizer: &Tokenizer, base: &Tokenizer, ids: NewIds<'_>, map: Option<&str>) -> Result<()> {
        let mut draft = model_folder(tokenizer, base, ids).with_context(|| self.cannot_write())?;
        map.iter().try_for_each(|map| draft.set_text(ID_MAP, map))?;
        let overwrite = self.force.overwrite();
        interruptibly(&self.output, |is_interrupted| Ok(draft.write_copy(&self.output, overwrite, is_interrupted)?))?;
        draft.notes.iter().for_each(|remark| note(remark));
        Ok(())
    }
}

impl Export {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        self.destination.spare(&Corpus::new(tokenizer.about().files.iter()))?;
        if self.destination.is_folder() {
            self.weights.provide(&tokenizer)?;
        }
        self.destination.write(&tokenizer)?;
        Ok(Status::Fine)
    }
}
