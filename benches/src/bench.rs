//! What every section works with: the options, the texts and a folder for generated files.

use crate::texts::Texts;
use anyhow::Result;
use std::{
    error::Error,
    fmt,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};
use tempfile::TempDir;

const DEFAULT_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/mergewalk");

#[derive(clap::Args)]
pub struct Options {
    /// A folder with en.txt, code.txt and zh.txt. Any other folder of text takes the place of en.txt
    #[arg(long, value_name = "FOLDER")]
    pub texts: PathBuf,
    /// A folder with {gpt2,qwen3,gemma3,bert,t5,mistral-json}/tokenizer.json, t5/spiece.model,
    /// qwen3/tokenizer_config.json and mistral/tokenizer.model.v1
    #[arg(long, value_name = "FOLDER")]
    pub models: Option<PathBuf>,
    /// The mergewalk program, for the sections that run commands [default: target/release/mergewalk]
    #[arg(long, value_name = "PATH", default_value = DEFAULT_PROGRAM, hide_default_value = true)]
    pub program: PathBuf,
    /// A Python with numpy, gigatoken, sentencepiece, rustbpe, transformers, trl, jinja2 and chess
    #[arg(long, value_name = "PATH", default_value = "python3")]
    pub python: PathBuf,
    /// How many times each measurement is made
    #[arg(long, value_name = "N", default_value = "3")]
    pub rounds: NonZeroUsize,
}

/// Something that was not supplied. It skips a measurement, where any other error fails it.
#[derive(Debug)]
pub struct Missing(pub String);

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "no {}", self.0)
    }
}

impl Error for Missing {}

pub struct Bench {
    pub options: Options,
    pub texts: Texts,
    scratch: TempDir,
}

impl Bench {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Bench { texts: Texts::read(&options.texts)?, scratch: TempDir::new()?, options })
    }

    pub fn rounds(&self) -> usize {
        self.options.rounds.get()
    }

    pub fn program(&self) -> Result<PathBuf, Missing> {
        let program = &self.options.program;
        existing(program).ok_or_else(|| Missing(format!("program at {}", program.display())))
    }

    /// A file of the models folder.
    pub fn model(&self, name: &str) -> Result<PathBuf, Missing> {
        let path = self.options.models.as_ref().and_then(|folder| existing(&folder.join(name)));
        path.ok_or_else(|| Missing(format!("{name} under --models")))
    }

    /// A path for a file that lasts until the end of the run.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

/// Absolute, because a program in a pseudo-terminal starts in another folder.
fn existing(file: &Path) -> Option<PathBuf> {
    std::path::absolute(file).ok().filter(|file| file.is_file())
}
