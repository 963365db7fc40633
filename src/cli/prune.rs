//! `mergewalk prune`

use super::{
    Status,
    args::{Format, Tokenizers, WeightFlags},
    export::Destination,
    input::{CorpusFlags, Decoding},
    output::{Force, Output, note},
    table::Table,
    train::{read_with_progress, without_held_out},
};
use anyhow::{Result, ensure};
use clap::Args;
use mergewalk::{
    corpus::Corpus,
    export::ExportFormat,
    fix::NewIds,
    text::{grouped, printable, signed_percent},
    train::{Pruned, Pruner},
};
use serde::Serialize;
use std::{io::Write, path::PathBuf};

/// Make a BPE or Unigram vocabulary smaller, keeping the tokens that a corpus uses most
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk prune -t model/ --vocab-size 8000,16000,32000 corpus/
  mergewalk prune -t model/ --vocab-size 16000 corpus/ -o small/")]
pub struct Prune {
    /// Files and folders [default: standard input]
    files: Vec<PathBuf>,
    /// The number of tokens to keep, with the bytes and the special tokens; several give the cost of each
    #[arg(long, value_name = "N", required = true, value_delimiter = ',')]
    vocab_size: Vec<usize>,
    /// DIR/ for the whole model, or .json for tokenizer.json; of several sizes, the largest is written
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Measure the cost on these files [default: one line in twenty of the corpus]
    #[arg(long, value_name = "PATH")]
    held_out: Vec<PathBuf>,
    /// Where to write the map from old ids to new [default: the output's name, with .map.json]
    #[arg(long, value_name = "FILE", requires = "output")]
    map: Option<PathBuf>,
    #[command(flatten)]
    weights: WeightFlags,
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
struct Summary<'a> {
    #[serde(flatten)]
    largest: &'a Size,
    map: Option<String>,
    sizes: &'a [Size],
}

#[derive(Serialize)]
struct Size {
    vocab_size: usize,
    removed: usize,
    tokens_before: u64,
    tokens_after: u64,
    held_out: Option<Cost>,
}

#[derive(Serialize)]
struct Cost {
    tokens_before: u64,
    tokens_after: u64,
    cost: f64,
}

fn growth(before: u64, after: u64) -> f64 {
    after as f64 / before.max(1) as f64 - 1.0
}

impl Size {
    fn of(pruned: &Pruned, base_size: usize) -> Size {
        let vocab_size = pruned.tokenizer.vocab().len();
        let [tokens_before, tokens_after] = pruned.corpus;
        let cost = |[tokens_before, tokens_after]: [u64; 2]| Cost {
            tokens_before,
            tokens_after,
            cost: growth(tokens_before, tokens_after),
        };
        let held_out = pruned.held_out.filter(|&[before, _]| before > 0).map(cost);
        Size { vocab_size, removed: base_size.saturating_sub(vocab_size), tokens_before, tokens_after, held_out }
    }
}

impl Prune {
    pub(super) fn run(mut self) -> Result<Status> {
        ensure!(self.tokenizer.are_named, "name the tokenizer to prune with -t");
        let destination = self.output.take().map(|output| Destination { output, force: self.force });
        for destination in destination.iter() {
            ensure!(
                destination.check()? == ExportFormat::TokenizerJson,
                "a pruned vocabulary is written as tokenizer.json"
            );
        }
        let base = self.tokenizer.open_one()?;
        destination.iter().try_for_each(|destination| destination.prepare_for(&base, self.weights))?;
        let map = destination.as_ref().map(|output| output.map_file(self.map.take())).transpose()?.flatten();
        let corpus = without_held_out(self.corpus.corpus(&self.files, self.decoding)?, &self.held_out)?;
        let others = Corpus::new(base.about().files.iter().chain(&self.held_out));
        for output in destination.iter().chain(&map) {
            output.spare(&corpus).and_then(|()| output.spare(&others))?;
        }
        let (mut pruner, mut failures) = read_with_progress(&corpus, |notify| Pruner::new(&base, &corpus, notify))?;
        if !self.held_out.is_empty() {
            let text = self.corpus.corpus(&self.held_out, self.decoding)?;
            failures += read_with_progress(&text, |notify| pruner.measure_on(&text, notify))?.1;
        }

        self.vocab_size.sort_unstable();
        self.vocab_size.dedup();
        let mut sizes = Vec::new();
        let mut last = None;
        for &size in &self.vocab_size {
            sizes.push(Size::of(last.insert(pruner.prune(size)?), base.vocab().len()));
        }
        let written = destination.zip(last).map(|(destination, Pruned { tokenizer, new_ids, .. })| {
            destination.write_derived(&tokenizer, (&base, NewIds::Pruned(&new_ids)), map.as_ref())
        });
        let summary = Summary { largest: &sizes[sizes.len() - 1], map: written.transpose()?, sizes: &sizes };
        if self.vocab_size.last().is_some_and(|&size| size > base.vocab().len()) {
            note(&format!("the base has only {} tokens", grouped(base.vocab().len())));
        }
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&summary)?,
            Format::Table => summary.print(&mut out)?,
        }
        out.finish(Status::fine_if(failures == 0))
    }
}

impl Summary<'_> {
    fn print(&self, out: &mut Output) -> Result<()> {
        let mut table =
            Table::new([">vocabulary", ">removed", ">tokens before", ">tokens after", ">on the corpus", ">held out"]);
        for size in self.sizes {
            let counts = [size.vocab_size, size.removed, size.tokens_before as usize, size.tokens_after as usize];
            let held_out =
                size.held_out.as_ref().map_or_else(|| "?".to_owned(), |held_out| signed_percent(held_out.cost));
            table.row(
                counts
                    .map(grouped)
                    .into_iter()
                    .chain([signed_percent(growth(size.tokens_before, size.tokens_after)), held_out]),
            );
        }
        table.print(out)?;
        match &self.largest.held_out {
            Some(Cost { tokens_before, .. }) => writeln!(
                out,
                "\nExpect the held-out cost, which was measured on {} tokens.",
                grouped(*tokens_before as usize)
            )?,
            None => writeln!(
                out,
                "\nThe corpus has too few lines to hold any out. Other text will cost more, as --held-out shows."
            )?,
        }
        Ok(self.map.iter().try_for_each(|map| writeln!(out, "The new ids are in {}.", printable(map)))?)
    }
}
