//! `mergewalk compare`

use super::{
    Status,
    aligned::print_columns,
    args::{SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding, MAX_TEXT_LEN, Text},
    output::{DIFFERENT, Output, QUIET, note},
    survey::{Format, Report, two_places},
    table::Table,
};
use anstyle::Style;
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Options, Tokenizer,
    compare::{Cost, align, differences, gallery},
    text::{as_pairs, grouped},
    vocab::TokenId,
};
use serde::Serialize;
use std::{io::Write, ops::Range, path::PathBuf};

/// Every token of every tokenizer is held, with its span.
const MAX_HELD_LEN: usize = 4 << 20;
/// A longer text has its figures printed, but is not lined up.
const MAX_ALIGNED_LEN: usize = 16 << 10;
const BAR_WIDTH: usize = 16;

/// Compare tokenizers on a text, on the sample gallery, or on a corpus
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk compare -t gpt2 -t cl100k -t o200k \"strawberry jam\"
  mergewalk compare -t gpt2 -t gpt2 --add-token ht \"the light\"
  mergewalk compare -t cl100k -t o200k --gallery
  mergewalk compare -t cl100k -t o200k -f corpus/ --format csv")]
pub struct Compare {
    /// The text [default: standard input]
    #[arg(conflicts_with_all = ["file", "gallery", "field"])]
    text: Option<String>,
    /// Report on files, folders or records instead
    #[arg(short, long, num_args = 1.., value_name = "PATH", help_heading = "Input")]
    file: Vec<PathBuf>,
    /// Count the samples of the gallery instead: a dozen languages, code, numbers, JSON and emoji
    #[arg(long, conflicts_with = "file", help_heading = "Input")]
    gallery: bool,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Serialize)]
struct Reply<'a, Figures> {
    tokenizers: Vec<CostReply<'a, Figures>>,
    #[serde(serialize_with = "as_pairs")]
    differences: &'a [Range<usize>],
}

#[derive(Serialize)]
struct CostReply<'a, Figures> {
    #[serde(flatten)]
    figures: Figures,
    ids: &'a [TokenId],
    #[serde(serialize_with = "as_pairs")]
    spans: &'a [Range<usize>],
}

#[derive(Serialize)]
struct GalleryReply<'a> {
    tokenizers: Vec<&'a String>,
    samples: Vec<SampleReply>,
}

#[derive(Serialize)]
struct SampleReply {
    name: &'static str,
    text: &'static str,
    tokens: Vec<Option<usize>>,
}

impl Compare {
    pub(super) fn run(self) -> Result<Status> {
        ensure!(
            self.tokenizers.specs.len() > 1,
            "name at least two tokenizers, as in `mergewalk compare -t gpt2 -t cl100k TEXT`"
        );
        let (tokenizers, options) = (self.tokenizers.open_all()?, self.special.options());
        if !self.file.is_empty() || self.corpus.field.is_some() {
            return self.report.run(&self.corpus.corpus(&self.file, self.decoding)?, &tokenizers, options, false);
        }
        let (format, mut out) = (self.report.format.unwrap_or(Format::Table), Output::new());
        if self.gallery {
            print_gallery(&mut out, &tokenizers, options, format)?;
            return out.finish(Status::Fine);
        }
        let text =
            Text { text: self.text, file: None, field: None, row: None, decoding: self.decoding }.read(MAX_TEXT_LEN)?;
        let mib = MAX_HELD_LEN >> 20;
        ensure!(
            text.len() <= MAX_HELD_LEN,
            "the text is longer than the limit of {mib} MiB; `-f -` streams any amount"
        );
        let cost_of = |tokenizer: &Tokenizer| {
            Cost::of(tokenizer, options.input(&text))
                .with_context(|| format!("cannot encode with `{}`", tokenizer.about().name))
        };
        let costs: Vec<_> = tokenizers.iter().map(cost_of).collect::<Result<_>>()?;
        let rows: Vec<_> = costs.iter().map(Cost::spans).collect();
        let figures: Vec<_> = tokenizers.iter().zip(&costs).map(|(tokenizer, cost)| cost.report(tokenizer)).collect();
        match format {
            Format::Json => {
                let tokenizers = figures.into_iter().zip(&costs).map(|(figures, Cost { encoding, .. })| CostReply {
                    figures,
                    ids: &encoding.ids,
                    spans: &encoding.spans,
                });
                out.json(&Reply { tokenizers: tokenizers.collect(), differences: &differences(&text, &rows) })?;
            }
            Format::Csv => Table::of_records(&figures, |_| String::new())?.print_csv(&mut out)?,
            Format::Table => {
                match text.len() {
                    0 => {}
                    1..=MAX_ALIGNED_LEN => print_alignment(&mut out, &tokenizers, &text, &rows)?,
                    _ => note(&format!("a text over {} KiB is lined up only in the explorer", MAX_ALIGNED_LEN >> 10)),
                }
                print_costs(&mut out, &tokenizers, &costs)?;
            }
        }
        out.finish(Status::Fine)
    }
}

fn print_alignment(
    out: &mut Output,
    tokenizers: &[Tokenizer],
    text: &str,
    rows: &[Vec<std::ops::Range<usize>>],
) -> Result<()> {
    let names: Vec<_> = tokenizers.iter().map(|tokenizer| tokenizer.about().name.clone()).collect();
    let columns = align(text, 0..text.len(), rows).into_iter().map(|column| {
        let cell = |(row, cell): (usize, &mergewalk::compare::Cell)| {
            let (edge, style) = match (cell.has_boundary, column.is_shared()) {
                (true, true) => ("┊", Style::new()),
                (true, false) => ("┃", DIFFERENT),
                (false, _) => (" ", Style::new()),
            };
            (
                format!("{edge}{}", column.label(text, row)),
                if cell.token.is_some() { style } else { QUIET.strikethrough() },
            )
        };
        column.cells.iter().enumerate().map(cell).collect()
    });
    print_columns(out, &names, columns)?;
    Ok(writeln!(out)?)
}

fn print_costs(out: &mut Output, tokenizers: &[Tokenizer], costs: &[Cost]) -> Result<()> {
    let most = costs.iter().map(Cost::tokens).max().unwrap_or(0).max(1);
    let mut totals =
        Table::new(["tokenizer", ">tokens", "", ">bytes/token", ">tokens/word", ">unknown", ">fallback", "round trip"]);
    let mut causes = Table::new(["cost by cause", ">pieces (the floor)", ">missing merges", ">split characters"]);
    for (tokenizer, cost) in tokenizers.iter().zip(costs) {
        let (name, bar) = (&tokenizer.about().name, "█".repeat((cost.tokens() * BAR_WIDTH).div_ceil(most)));
        let [per_token, per_word] = [cost.bytes_per_token(), cost.tokens_per_word()].map(two_places);
        let round_trip = if cost.round_trips { "yes" } else { "no" }.to_owned();
        totals.row([
            name.clone(),
            grouped(cost.tokens()),
            bar,
            per_token,
            per_word,
            grouped(cost.unknown),
            grouped(cost.fallback),
            round_trip,
        ]);
        causes.row([name.clone(), grouped(cost.pieces), grouped(cost.missing_merges), grouped(cost.split_characters)]);
    }
    totals.print(out)?;
    writeln!(out)?;
    Ok(causes.print(out)?)
}

fn print_gallery(out: &mut Output, tokenizers: &[Tokenizer], options: Options, format: Format) -> Result<()> {
    let names: Vec<_> = tokenizers.iter().map(|tokenizer| &tokenizer.about().name).collect();
    let mut table = Table::new(
        ["sample".to_owned(), ">bytes".to_owned()].into_iter().chain(names.iter().map(|name| format!(">{name}"))),
    );
    let mut samples = Vec::new();
    for sample in gallery() {
        let counts = sample.counts(tokenizers, options);
        table.row(
            [sample.name.to_owned(), sample.text.len().to_string()]
                .into_iter()
                .chain(counts.iter().copied().map(super::table::optional)),
        );
        samples.push(SampleReply { name: sample.name, text: sample.text, tokens: counts });
    }
    match format {
        Format::Json => out.json(&GalleryReply { tokenizers: names, samples })?,
        Format::Csv => table.print_csv(out)?,
        Format::Table => {
            table.print(out)?;
            writeln!(out, "{}", out.paint(QUIET, "The passage and its translations are model-written."))?;
        }
    }
    Ok(())
}
