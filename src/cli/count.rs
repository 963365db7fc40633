//! `mergewalk count`

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding},
    jsonl::{self, TextRecord},
    survey::Report,
};
use anyhow::{Result, ensure};
use clap::Args;
use std::path::PathBuf;

/// Count the tokens in files, folders or JSON Lines
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk count notes.txt
  mergewalk count -t gpt2 -t o200k corpus/
  mergewalk count texts.jsonl --field text --context 8192 --format json")]
pub struct Count {
    /// Files and folders [default: standard input]
    files: Vec<PathBuf>,
    /// One more file or folder
    #[arg(short, long, help_heading = "Input")]
    file: Vec<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// Read {"text": …} on each line, and write {"tokens": …}
    #[arg(long, conflicts_with_all = ["format", "field", "context"])]
    jsonl: bool,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Count {
    pub(super) fn run(self) -> Result<Status> {
        let (paths, options) = ([self.files, self.file].concat(), self.special.options());
        if self.jsonl {
            ensure!(paths.len() <= 1, "--jsonl reads one file; to total several, use --field text");
            let tokenizer = self.tokenizers.open_one()?;
            let mut encoder = tokenizer.encoder();
            return jsonl::stream(paths.first().map(PathBuf::as_path), self.decoding, |TextRecord { text, pair }| {
                Ok(
                    serde_json::json!({ "tokens": encoder.encode(options.input(&text).with_pair(pair.as_deref()))?.len() }),
                )
            });
        }
        let corpus = self.corpus.corpus(&paths, self.decoding)?;
        let tokenizers = self.tokenizers.open_all()?;
        self.report.run(&corpus, &tokenizers, options, paths.len() <= 1 && tokenizers.len() == 1)
    }
}
