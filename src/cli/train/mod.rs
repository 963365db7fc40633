//! `mergewalk train`

mod sizes;
mod unigram;

use super::{
    Status,
    args::{self, Format, WeightFlags},
    export::Destination,
    input::{CorpusFlags, Decoding},
    output::{Force, Output, note},
    progress::{Reading, byte_bar},
    recipe::RecipeFlags,
    table::Table,
};
use crate::settings::{Freshness, TokenizerSpec};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::ProgressStyle;
use mergewalk::{
    Tokenizer,
    compare::{Detail, survey},
    corpus::{Corpus, Notice},
    export::{ExportFormat, export},
    fix::NewIds,
    load::Loader,
    teach::slides::training_deck,
    text::{counted, grouped, percent, text_or_visible, visible},
    train::{Algorithm, Alphabet, Merge, Recipe, TrainError, Trainer},
    vocab::TokenId,
};
use serde::Serialize;
use sizes::SizeCost;
use std::{io::Write, path::PathBuf};

const EXTENDING: &str = "Extending";

/// Learn a BPE, WordPiece or Unigram vocabulary from files, folders or records, or add tokens to one
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk train corpus/ --vocab-size 8192 -o tokenizer.json
  mergewalk train a.txt --vocab-size 1000 --pattern cl100k -o small.tiktoken
  mergewalk train a.txt --vocab-size 4096 --alphabet chars --special-token '<|end|>' -o chars.json
  mergewalk train corpus/ --algorithm unigram --vocab-size 8000 -o unigram.json
  mergewalk train corpus/ --vocab-size 4000,8000,16000
  mergewalk train --sample sennrich --steps
  mergewalk train -t model/ --add 2000 chinese.txt -o extended/")]
pub struct Train {
    /// Files and folders [default: standard input]
    #[arg(conflicts_with = "sample")]
    files: Vec<PathBuf>,
    /// The number of tokens, with the alphabet and the special tokens; several give the held-out cost of each [default with --steps: until no pair is left]
    #[arg(long, value_name = "N", value_delimiter = ',', required_unless_present_any = ["steps", "slides", "add"])]
    vocab_size: Vec<usize>,
    /// DIR/ for a folder that transformers opens, .json for tokenizer.json, or .tiktoken for ranks; of several sizes, the largest is written
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Print each merge, or each step of Unigram's rounds
    #[arg(long)]
    steps: bool,
    /// Write the first merges and the chart as slides, in one HTML file
    #[arg(long, value_name = "FILE")]
    slides: Option<PathBuf>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    settings: RecipeFlags,
    /// Continue this tokenizer's merges, with its own pipeline or under another --pattern
    #[arg(short, long, value_name = "BASE", conflicts_with_all = ["sample", "alphabet", "end_of_word", "special_token"], help_heading = EXTENDING)]
    tokenizer: Option<String>,
    /// The number of tokens to add to it
    #[arg(long, value_name = "N", requires = "tokenizer", conflicts_with = "vocab_size", help_heading = EXTENDING)]
    add: Option<usize>,
    /// Measure the saving, or several sizes, on these files [default: one line in twenty, kept out of the corpus]
    #[arg(long, value_name = "PATH", help_heading = EXTENDING)]
    held_out: Vec<PathBuf>,
    /// Where to write the old ids of each new token [default: the output's name, with .map.json]
    #[arg(long, value_name = "FILE", requires_all = ["tokenizer", "output"], help_heading = EXTENDING)]
    map: Option<PathBuf>,
    #[command(flatten)]
    weights: WeightFlags,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
}

#[derive(Serialize)]
struct Summary {
    vocab_size: usize,
    merges: usize,
    distinct_words: usize,
    tokens_before: u64,
    tokens_after: u64,
    #[serde(flatten)]
    extension: Option<Extension>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sizes: Vec<SizeCost>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Step>>,
}

#[derive(Serialize)]
struct Extension {
    added: usize,
    held_out: Option<Saving>,
    map: Option<String>,
}

#[derive(Serialize)]
struct Saving {
    tokens_before: u64,
    tokens_after: u64,
    saving: f64,
}

#[derive(Serialize)]
struct Step {
    left: String,
    right: String,
    count: u64,
    id: TokenId,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
}

impl Train {
    pub(super) fn run(mut self) -> Result<Status> {
        self.vocab_size.sort_unstable();
        self.vocab_size.dedup();
        ensure!(
            self.output.is_some() || self.steps || self.slides.is_some() || self.compares_sizes(),
            "say where to write the result, with --output PATH"
        );
        ensure!(
            self.held_out.is_empty() || self.tokenizer.is_some() || self.compares_sizes(),
            "--held-out measures an extension or several sizes, and neither was asked for"
        );
        let to = |output: &PathBuf| Destination { output: output.clone(), force: self.force };
        let destination = self.output.as_ref().map(to);
        let slides = self.slides.as_ref().map(to);
        let format = destination.as_ref().map(Destination::check).transpose();
        let base = self
            .tokenizer
            .as_deref()
            .map(|name| args::open(&TokenizerSpec::named(name), Freshness::Latest))
            .transpose()?;
        destination
            .iter()
            .zip(&base)
            .try_for_each(|(destination, base)| destination.prepare_for(base, self.weights))?;
        let map = destination
            .as_ref()
            .filter(|_| base.is_some())
            .map(|output| output.map_file(self.map.clone()))
            .transpose()?
            .flatten();
        let sample = self.settings.sample();
        let corpus = sample.is_none().then(|| self.corpus()).transpose()?;
        let others = Corpus::new(base.iter().flat_map(|base| &base.about().files).chain(&self.held_out));
        for output in [&destination, &map, &slides].into_iter().flatten() {
            corpus.iter().chain([&others]).try_for_each(|inputs| output.spare(inputs))?;
        }
        let format = format?;
        slides.iter().try_for_each(|slides| self.force.check(&slides.output))?;

        let size = self
            .add
            .zip(base.as_ref())
            .map(|(more, base)| more.saturating_add(base.vocab().len()))
            .or(self.vocab_size.last().copied());
        let recipe = self.recipe(base.as_ref(), size, format)?;
        if recipe.learns_by() == Algorithm::Unigram {
            return self.train_unigram(&recipe, corpus.as_ref(), destination.as_ref());
        }
        let (mut trainer, failures) = match (&corpus, sample) {
            (Some(corpus), _) => read_with_progress(corpus, |notify| recipe.start_on_corpus(corpus, notify))?,
            (None, sample) => (recipe.start(sample.map_or("", |sample| sample.text))?, 0),
        };
        let wanted = size.map(|size| trainer.merges_for(size)).transpose()?;
        let tokens_before = trainer.token_count();
        let mut sizes = Vec::new();
        if let Some(text) = self.text_for_sizes(&recipe, trainer.held_out())? {
            for &size in &self.vocab_size {
                let merges = trainer.merges_for(size)?;
                learn(&mut trainer, Some(merges))?;
                sizes.push(SizeCost::of(&trainer.tokenizer()?, &text));
            }
        }
        learn(&mut trainer, wanted)?;
        let map = match (&destination, &base) {
            (Some(destination), Some(base)) => {
                let ids = NewIds::Extended(&trainer.new_tokens());
                Some(destination.write_derived(&trainer.tokenizer()?, (base, ids), map.as_ref())?)
            }
            _ => destination
                .iter()
                .try_for_each(|destination| destination.write(&trainer.tokenizer()?))
                .map(|()| None)?,
        };
        let often = if recipe.least_count() > 1 {
            format!(" that occur {} times", recipe.least_count())
        } else {
            String::new()
        };
        self.remark_on(&recipe, trainer.skipped_bytes(), trainer.vocab_size(), size, &format!("pairs{often}"));

        let extension = |base| -> Result<Extension> {
            Ok(Extension { added: trainer.new_tokens().len(), held_out: self.saving(base, &trainer)?, map })
        };
        let summary = Summary {
            vocab_size: trainer.vocab_size(),
            merges: trainer.merges().len(),
            distinct_words: trainer.words().len(),
            tokens_before,
            tokens_after: trainer.token_count(),
            extension: base.as_ref().map(extension).transpose()?,
            sizes,
            steps: self.steps.then(|| steps_of(&trainer)),
        };
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&summary)?,
            Format::Table => summary.print(&mut out, &trainer)?,
        }
        if let Some(slides) = slides {
            let held_out =
                sample.map(|sample| trainer.curve_on(sample.held_out)).transpose()?.or(trainer.held_out_curve());
            // WordPiece does not encode by its merges, so they do not give the length of other text.
            let held_out = held_out.filter(|_| recipe.learns_by() == Algorithm::Bpe);
            self.force.write(&slides.output, training_deck(trainer, held_out.as_deref()).as_bytes())?;
        }
        out.finish(Status::fine_if(failures == 0))
    }

    fn corpus(&self) -> Result<Corpus> {
        let corpus = self.corpus.corpus(&self.files, self.decoding)?;
        // In a corpus folder, a tokenizer at that path is an earlier output. Anything else there is an input.
        let earlier = self.output.as_ref().filter(|output| output.is_file() && Loader::new().open_path(output).is_ok());
        without_held_out(earlier.into_iter().fold(corpus, Corpus::excluding), &self.held_out)
    }

    /// Whatever would refuse the result does so here, before the corpus is read.
    fn recipe(&self, base: Option<&Tokenizer>, size: Option<usize>, format: Option<ExportFormat>) -> Result<Recipe> {
        let mut recipe = self.settings.recipe(format.unwrap_or(ExportFormat::TokenizerJson))?;
        let name = recipe.learns_by().name();
        ensure!(
            base.is_none() || recipe.learns_by() == Algorithm::Bpe,
            "only BPE can continue a tokenizer, and {name} cannot"
        );
        ensure!(
            self.slides.is_none() || recipe.learns_by() != Algorithm::Unigram,
            "slides show merges, and Unigram has none; use --steps"
        );
        if let Some(base) = base {
            let count = size.context("say how many tokens to add, with --add")?.saturating_sub(base.vocab().len());
            let resplit = self.settings.pattern.as_ref().map(|pattern| base.with_pattern(pattern)).transpose()?;
            recipe = recipe.extending(resplit.as_ref().unwrap_or(base), count)?;
        }
        // transformers can give a token the role of UNK only if it is also looked for in text.
        let is_folder = self
            .output
            .as_ref()
            .is_some_and(|output| Destination { output: output.clone(), force: self.force }.is_folder());
        if let Some(unknown) = recipe.learns_by().unknown_token().filter(|_| is_folder)
            && recipe.special_tokens().iter().all(|token| token != unknown)
        {
            recipe = recipe.special_token(unknown)?;
        }
        let measures = base.is_some() || (self.compares_sizes() && self.settings.sample().is_none());
        recipe = recipe.hold_out(measures && self.held_out.is_empty());
        self.vocab_size.iter().copied().chain(size).try_for_each(|size| recipe.check_size(size))?;
        if let Some((format, path)) = format.zip(self.output.as_ref().map(|path| path.display())) {
            ensure!(
                format != ExportFormat::VocabJson,
                "cannot write {path}: vocab.json holds no merges; name it tokenizer.json, or end it in .tiktoken"
            );
            ensure!(
                base.is_none() || format == ExportFormat::TokenizerJson,
                "an extended vocabulary is written as tokenizer.json"
            );
            ensure!(
                recipe.word_end().is_none(),
                "cannot write {path}: no format has an end-of-word symbol of its own (tokenizer.json marks a word's \
                 last character, which gives other merges); --steps prints the merges"
            );
            export(&recipe.untrained()?, format).with_context(|| format!("cannot write {path}"))?;
        }
        Ok(if self.slides.is_some() { recipe } else { recipe.without_undo() })
    }

    /// `material` is what the corpus runs out of if the size that was asked for is not reached.
    fn remark_on(&self, recipe: &Recipe, skipped_bytes: u64, reached: usize, asked: Option<usize>, material: &str) {
        if skipped_bytes > 0 {
            let skipped = counted(skipped_bytes as usize, "byte");
            note(&format!("the pattern does not match {skipped} of the corpus; the tokenizer drops such text"));
        }
        if recipe.starts_from() == Alphabet::Seen && self.output.is_some() {
            note(match recipe.learns_by() {
                Algorithm::Bpe => "the tokenizer drops any character that the corpus lacks",
                _ => "the tokenizer gives its unknown token for any character that the corpus lacks",
            });
        }
        if let Some(asked) = asked.filter(|&asked| reached < asked) {
            note(&format!(
                "the corpus ran out of {material}, so the vocabulary has {} tokens, not {}",
                grouped(reached),
                grouped(asked)
            ));
        }
    }

    fn saving(&self, base: &Tokenizer, trainer: &Trainer) -> Result<Option<Saving>> {
        let tokens = if self.held_out.is_empty() {
            let before = trainer.held_out().map(|lines| lines.tokens_under(base));
            before.zip(trainer.held_out_curve().and_then(|curve| curve.last().copied()))
        } else {
            let corpus = self.corpus.corpus(&self.held_out, self.decoding)?;
            let both = [base.clone(), trainer.tokenizer()?];
            let count =
                |notify: &mut dyn FnMut(Notice)| Ok(survey(&corpus, &both, Default::default(), Detail::Counts, notify));
            let (survey, _) = read_with_progress(&corpus, count)?;
            Some((survey.tokenizers[0].tokens as u64, survey.tokenizers[1].tokens as u64))
        };
        let saving = |(tokens_before, tokens_after)| Saving {
            tokens_before,
            tokens_after,
            saving: 1.0 - tokens_after as f64 / tokens_before as f64,
        };
        Ok(tokens.filter(|&(before, _)| before > 0).map(saving))
    }
}

/// Leaves the held-out files out of a corpus, unless that would take only part of them.
pub fn without_held_out(corpus: Corpus, held_out: &[PathBuf]) -> Result<Corpus> {
    let corpus = held_out.iter().fold(corpus, Corpus::excluding);
    if !held_out.is_empty()
        && let Some(file) = corpus.overlap(&Corpus::new(held_out))
    {
        bail!("{file} is both in the corpus and held out, so the measure would be too good");
    }
    Ok(corpus)
}

/// What `read` makes of a corpus, and the number of documents that failed.
pub fn read_with_progress<T>(
    corpus: &Corpus,
    read: impl FnOnce(&mut dyn FnMut(Notice)) -> Result<T, TrainError>,
) -> Result<(T, usize)> {
    let mut reading = Reading::start("reading", corpus.byte_len());
    let result = read(&mut |notice| reading.notice(notice));
    let left_out = reading.finish();
    let failures = left_out.failures;
    match (&result, failures) {
        (Err(TrainError::EmptyCorpus), _) if left_out.is_any() => bail!("nothing could be read"),
        (Ok(_), 1..) => note(&format!("training leaves out {} that failed", counted(failures, "document"))),
        _ => {}
    }
    Ok((result?, failures))
}

/// Goes on until there are `merges` in all.
pub fn learn(trainer: &mut Trainer, merges: Option<usize>) -> Result<()> {
    let style = ProgressStyle::with_template("{msg} {bar:30} {human_pos}/{human_len} merges")?;
    let bar = byte_bar("learning", merges.map(|merges| merges as u64)).with_style(style.progress_chars("━╸─"));
    let done = trainer.merges().len();
    bar.set_position(done as u64);
    std::iter::from_fn(|| trainer.merge())
        .take(merges.unwrap_or(usize::MAX).saturating_sub(done))
        .for_each(|_| bar.inc(1));
    Ok(())
}

fn steps_of(trainer: &Trainer) -> Vec<Step> {
    let step = |merge: &Merge| {
        let [left, right] = [merge.left, merge.right].map(|id| text_or_visible(trainer.label(id)));
        let score = (trainer.recipe().learns_by() == Algorithm::WordPiece).then(|| merge.score().value());
        Step { left, right, count: merge.count, id: merge.id, score }
    };
    trainer.merges().iter().map(step).collect()
}

impl Summary {
    fn print(&self, out: &mut Output, trainer: &Trainer) -> Result<()> {
        if self.steps.is_some() {
            let rows = (1..).zip(trainer.merges()).map(|(number, merge)| {
                let [left, right, made] = [merge.left, merge.right, merge.id].map(|id| visible(trainer.label(id)));
                [grouped(number), left, right, made, grouped(merge.count as usize), merge.score().to_string()]
            });
            let score = (trainer.recipe().learns_by() == Algorithm::WordPiece).then_some("score");
            Table::new([">step", "left", "right", "token", ">count"].into_iter().chain(score)).stream(out, rows)?;
            writeln!(out)?;
        }
        let mut table = Table::new([">vocabulary", ">merges", ">distinct words", ">tokens before", ">tokens after"]);
        let before = self.tokens_before as usize;
        let after = self.tokens_after as usize;
        table.row([self.vocab_size, self.merges, self.distinct_words, before, after].map(grouped));
        table.print(out)?;
        sizes::print(out, &self.sizes)?;
        let Some(Extension { added, held_out, map }) = &self.extension else { return Ok(()) };
        let saving = held_out.as_ref().map_or_else(
            || "The corpus has too few lines to hold any out; --held-out measures the saving on other text.".to_owned(),
            |held| {
                let [before, after] = [held.tokens_before, held.tokens_after].map(|tokens| grouped(tokens as usize));
                format!("On held-out text they save {}: {before} tokens become {after}.", percent(held.saving.max(0.0)))
            },
        );
        writeln!(out, "\nAdded {}. {saving}", counted(*added, "token"))?;
        Ok(map.iter().try_for_each(|map| writeln!(out, "Their old ids are in {}.", mergewalk::text::printable(map)))?)
    }
}
