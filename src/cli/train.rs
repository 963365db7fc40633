//! `mergewalk train`

use super::{
    Status,
    args::Format,
    export::Destination,
    input::{CorpusFlags, Decoding},
    output::{Output, note},
    progress::{LeftOut, Reading, byte_bar},
    table::Table,
};
use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use indicatif::ProgressStyle;
use mergewalk::{
    corpus::Corpus,
    export::{ExportFormat, export},
    load::Loader,
    text::{counted, grouped},
    train::{Alphabet, Recipe, TrainError, Trainer},
};
use serde::Serialize;
use std::path::PathBuf;

const HEADING: &str = "Training";

/// Learn a BPE vocabulary from files, folders or records
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk train corpus/ --vocab-size 8192 -o tokenizer.json
  mergewalk train a.txt --vocab-size 1000 --pattern cl100k -o small.tiktoken
  mergewalk train a.txt --vocab-size 4096 --alphabet chars --special-token '<|end|>' -o chars.json")]
pub struct Train {
    /// Files and folders [default: standard input]
    files: Vec<PathBuf>,
    /// The number of tokens, with the alphabet and the special tokens
    #[arg(long, value_name = "N")]
    vocab_size: usize,
    #[command(flatten)]
    destination: Destination,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Split by gpt2, cl100k, o200k, llama3, qwen2, tekken, none, or a regex
    #[arg(long, value_name = "NAME|REGEX", default_value = "gpt2", allow_hyphen_values = true, help_heading = HEADING)]
    pattern: String,
    /// The tokens that merging starts from
    #[arg(long, value_enum, default_value_t, help_heading = HEADING)]
    alphabet: Symbols,
    /// Stop when no pair occurs N times
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = HEADING)]
    min_count: u64,
    /// Cut TEXT out of the corpus, and give it an id after the last merge
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    special_token: Vec<String>,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Symbols {
    /// The 256 bytes
    #[default]
    Bytes,
    /// The corpus's characters, with byte fallback for the rest
    Chars,
}

#[derive(Serialize)]
struct Summary {
    vocab_size: usize,
    merges: usize,
    distinct_words: usize,
    tokens_before: u64,
    tokens_after: u64,
}

impl Train {
    pub(super) fn run(self) -> Result<Status> {
        let (mut corpus, output) = (self.corpus.corpus(&self.files, self.decoding)?, &self.destination.output);
        // In a corpus folder, a tokenizer at that path is an earlier output. Anything else there is an input.
        if output.is_file() && Loader::new().open_path(output).is_ok() {
            corpus = corpus.excluding(output);
        }
        self.destination.spare(&corpus)?;
        let format = self.destination.check()?;
        let recipe = self.recipe(format)?;
        recipe.check_size(self.vocab_size)?;
        self.check_format(&recipe, format)?;
        let (mut trainer, failures) = read(&recipe, &corpus)?;
        let (wanted, tokens_before) = (trainer.merges_for(self.vocab_size)?, trainer.token_count());
        learn(&mut trainer, wanted)?;
        self.destination.write(&trainer.tokenizer()?)?;

        if trainer.skipped_bytes() > 0 {
            let skipped = counted(trainer.skipped_bytes() as usize, "byte");
            note(&format!("the pattern does not match {skipped} of the corpus; the tokenizer drops such text"));
        }
        if trainer.merges().len() < wanted {
            let (size, asked) = (grouped(trainer.vocab_size()), grouped(self.vocab_size));
            let often =
                if self.min_count > 1 { format!(" that occur {} times", self.min_count) } else { String::new() };
            note(&format!("the corpus ran out of pairs{often}, so the vocabulary has {size} tokens, not {asked}"));
        }
        let summary = Summary {
            vocab_size: trainer.vocab_size(),
            merges: trainer.merges().len(),
            distinct_words: trainer.words().len(),
            tokens_before,
            tokens_after: trainer.token_count(),
        };
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&summary)?,
            Format::Table => summary.table().print(&mut out)?,
        }
        out.finish(Status::fine_if(failures == 0))
    }

    fn recipe(&self, format: ExportFormat) -> Result<Recipe, TrainError> {
        let alphabet = match self.alphabet {
            Symbols::Bytes => Alphabet::Bytes,
            Symbols::Chars => Alphabet::Chars,
        };
        let recipe = Recipe::default().pattern_for(&self.pattern, format)?.alphabet(alphabet).min_count(self.min_count);
        self.special_token.iter().try_fold(recipe, |recipe, token| recipe.special_token(token))
    }

    /// Whatever would refuse the result does so before the corpus is read.
    fn check_format(&self, recipe: &Recipe, format: ExportFormat) -> Result<()> {
        let path = self.destination.output.display();
        ensure!(
            format != ExportFormat::VocabJson,
            "cannot write {path}: vocab.json holds no merges; name it tokenizer.json, or end it in .tiktoken"
        );
        export(&recipe.untrained()?, format).map(drop).with_context(|| format!("cannot write {path}"))
    }
}

/// Step 0, and the number of documents that failed.
fn read(recipe: &Recipe, corpus: &Corpus) -> Result<(Trainer, usize)> {
    let mut reading = Reading::start("reading", corpus.byte_len());
    let started = recipe.start_on_corpus(corpus, |notice| reading.notice(notice));
    let LeftOut { failures, passed_over } = reading.finish();
    match (&started, failures) {
        (Err(TrainError::EmptyCorpus), _) if failures + passed_over > 0 => bail!("nothing could be read"),
        (Ok(_), 1..) => note(&format!("training leaves out {} that failed", counted(failures, "document"))),
        _ => {}
    }
    Ok((started?, failures))
}

fn learn(trainer: &mut Trainer, merges: usize) -> Result<()> {
    let style = ProgressStyle::with_template("{msg} {bar:30} {human_pos}/{human_len} merges")?;
    let bar = byte_bar("learning", Some(merges as u64)).with_style(style.progress_chars("━╸─"));
    std::iter::from_fn(|| trainer.merge()).take(merges).for_each(|_| bar.inc(1));
    Ok(())
}

impl Summary {
    fn table(&self) -> Table {
        let mut table = Table::new([">vocabulary", ">merges", ">distinct words", ">tokens before", ">tokens after"]);
        let (before, after) = (self.tokens_before as usize, self.tokens_after as usize);
        table.row([self.vocab_size, self.merges, self.distinct_words, before, after].map(grouped));
        table
    }
}
