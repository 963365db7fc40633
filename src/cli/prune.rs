//! `mergewalk prune`

use super::{
    Status,
    args::{Format, Tokenizers},
    export::Destination,
    input::{CorpusFlags, Decoding},
    output::{Output, note},
    table::Table,
    train::{MAP_VERSION, read_with_progress},
};
use anyhow::{Result, ensure};
use clap::Args;
use mergewalk::{
    corpus::Corpus,
    export::ExportFormat,
    text::{grouped, signed_percent},
    train::prune,
    vocab::TokenId,
};
use serde::Serialize;
use std::{collections::BTreeMap, path::PathBuf};

/// Make a BPE vocabulary smaller, keeping the tokens that a corpus uses most
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk prune -t model/ --vocab-size 16000 corpus/ -o small.json")]
pub struct Prune {
    /// Files and folders [default: standard input]
    files: Vec<PathBuf>,
    /// The number of tokens to keep, with the bytes and the special tokens
    #[arg(long, value_name = "N")]
    vocab_size: usize,
    #[command(flatten)]
    destination: Destination,
    /// Where to write the map from old ids to new [default: the output's name, with .map.json]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(Serialize)]
struct IdMap {
    version: u32,
    old_to_new: BTreeMap<usize, TokenId>,
}

#[derive(Serialize)]
struct Summary {
    vocab_size: usize,
    removed: usize,
    tokens_before: u64,
    tokens_after: u64,
    map: String,
}

impl Prune {
    pub(super) fn run(self) -> Result<Status> {
        ensure!(self.tokenizer.are_named, "name the tokenizer to prune with -t");
        ensure!(
            self.destination.check()? == ExportFormat::TokenizerJson,
            "a pruned vocabulary is written as tokenizer.json"
        );
        let base = self.tokenizer.open_one()?;
        let map = self.destination.map_file(self.map)?;
        let corpus = self.corpus.corpus(&self.files, self.decoding)?;
        for output in [&self.destination, &map] {
            output.spare(&corpus).and_then(|()| output.spare(&Corpus::new(&base.about().files)))?;
        }
        let (pruned, failures) = read_with_progress(&corpus, |notify| prune(&base, self.vocab_size, &corpus, notify))?;
        self.destination.write(&pruned.tokenizer)?;
        let old_to_new = pruned.new_ids.iter().enumerate().filter_map(|(old, &new)| Some((old, new?))).collect();
        map.write_json(&IdMap { version: MAP_VERSION, old_to_new })?;

        let vocab_size = pruned.tokenizer.vocab().len();
        let before = pruned.tokens_before;
        let after = pruned.tokens_after;
        let removed = base.vocab().len().saturating_sub(vocab_size);
        if vocab_size < self.vocab_size {
            note(&format!("the base has only {} tokens", grouped(vocab_size)));
        }
        note(
            "the tokens are counted on the corpus that it was pruned to; other text will cost more, as `compare` shows",
        );
        note(
            "ids have moved: reorder the embedding by the map, renumber the ids in the model's configs, then run `check`",
        );
        let mut out = Output::new();
        let map = map.output.display().to_string();
        if self.format == Format::Json {
            out.json(&Summary { vocab_size, removed, tokens_before: before, tokens_after: after, map })?;
        } else {
            let mut table =
                Table::new([">vocabulary", ">removed", ">tokens before", ">tokens after", ">change", "map"]);
            let change = signed_percent(after as f64 / before.max(1) as f64 - 1.0);
            table.row(
                [vocab_size, removed, before as usize, after as usize].map(grouped).into_iter().chain([change, map]),
            );
            table.print(&mut out)?;
        }
        out.finish(Status::fine_if(failures == 0))
    }
}
