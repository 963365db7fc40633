//! `mergewalk export`

use super::{
    Status,
    args::Tokenizers,
    output::{Force, note},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    corpus::Corpus,
    export::{ExportFormat, export},
};
use std::path::PathBuf;

/// Write a tokenizer as tokenizer.json, vocab.json or a rank file, if that keeps its ids
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk export -t cl100k -o tokenizer.json
  mergewalk export -t tiny -o vocab.json
  mergewalk export -t gpt2 --max-merges 1000 -o small.tiktoken")]
pub struct Export {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

/// A tokenizer file to write.
#[derive(Args)]
pub struct Destination {
    /// vocab.json, any other .json for tokenizer.json, or .tiktoken for ranks
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub force: Force,
}

impl Destination {
    /// The same for a file that goes with it: `given`, or else `tokenizer.map.json` for `tokenizer.json`.
    pub fn map_file(&self, given: Option<PathBuf>) -> Result<Destination> {
        let output = given.unwrap_or_else(|| self.output.with_extension("map.json"));
        ensure!(
            std::path::absolute(&output)? != std::path::absolute(&self.output)?,
            "--map and --output name one file"
        );
        self.force.check(&output).map(|()| Destination { output, force: self.force })
    }

    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.force.write(&self.output, (serde_json::to_string(value)? + "\n").as_bytes())
    }

    /// The format, unless writing would be refused. Ask before doing long work.
    pub fn check(&self) -> Result<ExportFormat> {
        self.force.check(&self.output)?;
        ExportFormat::of_path(&self.output).with_context(|| format!("cannot write {}", self.output.display()))
    }

    /// Fails if the output is among `inputs`, under whatever name.
    pub fn spare(&self, inputs: &Corpus) -> Result<()> {
        super::output::spare(&self.output, inputs)
    }

    pub fn write(&self, tokenizer: &Tokenizer) -> Result<()> {
        let exported =
            export(tokenizer, self.check()?).with_context(|| format!("cannot write {}", self.output.display()))?;
        self.force.write(&self.output, exported.contents.as_bytes())?;
        exported.notes.iter().for_each(|remark| note(remark));
        Ok(())
    }
}

impl Export {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        self.destination.spare(&Corpus::new(tokenizer.about().files.iter()))?;
        self.destination.write(&tokenizer)?;
        Ok(Status::Fine)
    }
}
