//! `mergewalk compare`

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    costs,
    costs::{Format, Row},
    input::{CorpusFlags, Decoding, MAX_TEXT_LEN, Text},
    output::{DIFFERENT, Output, QUIET, note},
    survey::Report,
    table::{Table, optional},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Options, Tokenizer,
    compare::{Cost, Stretch, costliest, differences, gallery, layout, ranking, verdict},
    text::{as_pairs, printable, short_names},
    vocab::TokenId,
};
use serde::Serialize;
use std::{io::Write, ops::Range, path::PathBuf};
use unicode_width::UnicodeWidthStr;

/// Every token of every tokenizer is held, with its span.
const MAX_HELD_LEN: usize = 4 << 20;
/// A longer text has its figures printed, but is not lined up.
const MAX_ALIGNED_LEN: usize = 16 << 10;
const LISTED_STRETCHES: usize = 100;

/// Compare tokenizers on a text, on the sample gallery, or on a corpus
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk compare -t gpt2 -t cl100k -t o200k \"strawberry jam\"
  mergewalk compare -t gpt2 -t gpt2 --add-token ht \"the light\"
  mergewalk compare -t cl100k -t o200k --gallery
  mergewalk compare -t cl100k -t o200k -f corpus/ --by extension --format markdown")]
pub struct Compare {
    /// The text [default: standard input]
    #[arg(conflicts_with_all = ["file", "gallery", "field", "by"])]
    text: Option<String>,
    /// Report on files, folders or records instead
    #[arg(short, long, num_args = 1.., value_name = "PATH", help_heading = "Input")]
    file: Vec<PathBuf>,
    /// Count the samples of the gallery instead: a dozen languages, code, numbers, JSON and emoji
    #[arg(long, conflicts_with_all = ["file", "by"], help_heading = "Input")]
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
struct Reply<'a> {
    tokenizers: Vec<CostReply<'a>>,
    #[serde(serialize_with = "as_pairs")]
    differences: &'a [Range<usize>],
    costliest: &'a [Stretch],
    best: Option<usize>,
    verdict: Option<&'a str>,
}

#[derive(Serialize)]
struct CostReply<'a> {
    #[serde(flatten)]
    cost: &'a Cost,
    ids: &'a [TokenId],
    #[serde(serialize_with = "as_pairs")]
    spans: &'a [Range<usize>],
}

#[derive(Serialize)]
struct GalleryReply<'a> {
    tokenizers: &'a [&'a str],
    samples: Vec<SampleReply>,
}

#[derive(Serialize)]
struct SampleReply {
    name: &'static str,
    text: &'static str,
    tokens: Vec<Option<usize>>,
    lost_bytes: Vec<Option<usize>>,
    best: Option<usize>,
}

impl Compare {
    pub(super) fn run(self) -> Result<Status> {
        ensure!(
            self.tokenizers.specs.len() > 1,
            "name at least two tokenizers, as in `mergewalk compare -t gpt2 -t cl100k TEXT`"
        );
        let tokenizers = self.tokenizers.open_all()?;
        let options = self.special.options();
        if !self.file.is_empty() || self.corpus.field.is_some() || self.report.by.is_some() {
            let corpus = self.corpus.corpus_with_chats(&self.file, self.decoding, self.report.by.as_ref())?;
            return self.report.run(&corpus, &tokenizers, options, false);
        }
        let format = self.report.format.unwrap_or(Format::Table);
        let mut out = Output::new();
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
        print_text(&mut out, &tokenizers, &text, &costs, format)?;
        out.finish(Status::Fine)
    }
}

fn names_of(tokenizers: &[Tokenizer]) -> Vec<&str> {
    tokenizers.iter().map(|tokenizer| tokenizer.about().name.as_str()).collect()
}

fn print_text(out: &mut Output, tokenizers: &[Tokenizer], text: &str, costs: &[Cost], format: Format) -> Result<()> {
    let names = short_names(names_of(tokenizers));
    let cuts = Vec::from_iter(costs.iter().map(|cost| cost.cuts(text)));
    let stretches = costliest(text, &cuts, &differences(text, &cuts), LISTED_STRETCHES);
    let verdict = verdict(&Vec::from_iter(names.iter().zip(costs).map(|(&name, cost)| (name, Some(cost.figures)))));
    match format {
        Format::Json => {
            return out.json(&Reply {
                tokenizers: costs
                    .iter()
                    .map(|cost| CostReply { cost, ids: &cost.encoding.ids, spans: &cost.encoding.spans })
                    .collect(),
                differences: &differences(text, &Vec::from_iter(costs.iter().map(Cost::spans))),
                costliest: &stretches,
                best: ranking(costs.iter().map(|cost| Some(cost.figures))).first().copied(),
                verdict: verdict.as_deref(),
            });
        }
        Format::Csv => return Ok(Table::of_records(costs, |_| String::new())?.print_csv(out)?),
        Format::Table if text.len() > MAX_ALIGNED_LEN => {
            note(&format!("a text over {} KiB is lined up only in the explorer", MAX_ALIGNED_LEN >> 10));
        }
        Format::Table => print_alignment(out, &names, tokenizers, text, costs)?,
        Format::Markdown => {}
    }
    let row = |(name, cost): (_, &Cost)| Row { name, figures: cost.figures, renyi_efficiency: cost.renyi_efficiency };
    let rows = Vec::from_iter(names.iter().copied().zip(costs).map(row));
    let totals = costs::totals(&rows, &["round trip"], |index| {
        vec![if costs[index].round_trips { "yes" } else { "no" }.to_owned()]
    });
    let details = [Some(costs::parts(&rows)), costs::costliest("costliest differences", &names, &stretches)];
    let details = details.into_iter().filter(|_| format == Format::Table);
    Ok(costs::print(out, format, [Some(totals)].into_iter().chain(details), verdict.as_deref())?)
}

fn print_alignment(
    out: &mut Output,
    names: &[&str],
    tokenizers: &[Tokenizer],
    text: &str,
    costs: &[Cost],
) -> Result<()> {
    let names: Vec<_> = names.iter().map(|name| printable(name).replace('\n', "↵")).collect();
    let margin = names.iter().map(|name| name.width()).max().unwrap_or(0) + 2;
    let width = out.width().saturating_sub(margin).max(20);
    let mut at = 0;
    while at < text.len() {
        let block = layout::block_at(text, at);
        at = block.end;
        for mut line in layout::lay_out(
            text,
            block,
            costs.len(),
            |row, from| costs[row].tokens_from(from).map(|(_, span)| span),
            width,
        ) {
            for (row, (tokenizer, cost)) in tokenizers.iter().zip(costs).enumerate() {
                line.mark_unknown(row, tokenizer.vocab(), cost.tokens_from(line.range.start));
            }
            for (name, segments) in names.iter().zip(&line.rows) {
                let mut drawn = out.paint(QUIET, name);
                let mut column = name.width();
                for segment in segments {
                    let edge = out.paint(if segment.is_shared { QUIET } else { DIFFERENT }, segment.edge());
                    let label = if segment.is_lost {
                        out.paint(QUIET.strikethrough(), &segment.label)
                    } else {
                        segment.label.clone()
                    };
                    drawn.extend([" ".repeat(margin + segment.columns.start - column), edge, label]);
                    column = margin + segment.columns.start + 1 + segment.label.width();
                }
                writeln!(out, "{drawn}")?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn print_gallery(out: &mut Output, tokenizers: &[Tokenizer], options: Options, format: Format) -> Result<()> {
    let names = names_of(tokenizers);
    let samples = Vec::from_iter(gallery().into_iter().map(|sample| (sample, sample.figures(tokenizers, options))));
    let replies = samples.iter().map(|(sample, figures)| SampleReply {
        name: sample.name,
        text: sample.text,
        tokens: figures.iter().map(|figures| figures.map(|figures| figures.tokens)).collect(),
        lost_bytes: figures.iter().map(|figures| figures.map(|figures| figures.lost)).collect(),
        best: ranking(figures.iter().copied()).first().copied(),
    });
    match format {
        Format::Json => out.json(&GalleryReply { tokenizers: &names, samples: replies.collect() })?,
        Format::Csv => {
            let columns = [" ", " lost_bytes"]
                .into_iter()
                .flat_map(|what| names.iter().map(move |name| format!(">{name}{}", what.trim_end())));
            let mut table = Table::new(["sample".to_owned(), "bytes".to_owned()].into_iter().chain(columns));
            for SampleReply { name, text, tokens, lost_bytes, .. } in replies {
                table.row(
                    [name.to_owned(), text.len().to_string()]
                        .into_iter()
                        .chain(tokens.into_iter().chain(lost_bytes).map(optional)),
                );
            }
            table.print_csv(out)?;
        }
        Format::Table | Format::Markdown => {
            let table = costs::heat_table(
                "sample",
                &short_names(names),
                samples.iter().map(|(sample, figures)| (sample.name, figures.clone())),
            );
            costs::print(out, format, [Some(table)], Some("The passage and its translations are model-written."))?;
        }
    }
    Ok(())
}
