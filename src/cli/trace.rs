//! `mergewalk trace`

use super::{
    Status,
    args::{SpecialTokens, TokenizersWithDropout},
    encode::write_ids,
    input::Text,
    jsonl,
    output::{Output, QUIET, note},
    table::{Table, optional},
};
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use mergewalk::{
    Stepper, Tokenizer,
    explain::{RankedPair, caveats, narrate},
    model::Step,
    pipeline::Input,
    teach::slides,
    vocab::{Rank, TokenId},
};
use serde::Serialize;
use std::io::Write;

/// A trace holds every step, which is over a hundred bytes for each byte of text.
const MAX_TRACED_LEN: usize = 4 << 20;

/// List every step from a text to its tokens
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk trace \"strawberry jam\"
  mergewalk trace -t gpt2 --format json \"hello\"
  mergewalk trace --format svg \"strawberry jam\" > trees.svg
  mergewalk trace --format html \"strawberry jam\" > walk.html")]
pub struct Trace {
    #[command(flatten)]
    text: Text,
    /// A second text, for models that take pairs
    #[arg(long, value_name = "TEXT")]
    pair: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// For each record with `text`, write a line of {"steps": …, "ids": …}
    #[arg(long, conflicts_with_all = ["text", "row", "pair", "format"])]
    jsonl: bool,
    #[command(flatten)]
    tokenizer: TokenizersWithDropout,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    /// The merge trees, drawn over the text
    Svg,
    /// The table of steps
    Markdown,
    /// One page that steps through the walk in a browser
    Html,
    /// One page with a slide for each step
    Slides,
}

#[derive(Serialize)]
struct Reply {
    steps: Vec<StepReply>,
    ids: Vec<TokenId>,
}

#[derive(Serialize)]
struct StepReply {
    kind: &'static str,
    span: [usize; 2],
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<RankedPair>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Merge { rank: Rank, left: Option<TokenId>, right: Option<TokenId>, merged: Option<TokenId> },
    Other { ids: Vec<TokenId> },
}

impl From<Step> for StepReply {
    fn from(step: Step) -> Self {
        let outcome = match (step.rank, step.joined) {
            (Some(rank), Some([left, right])) => {
                Outcome::Merge { rank, left: left.id, right: right.id, merged: step.made[0].id }
            }
            _ => Outcome::Other { ids: step.made.iter().filter_map(|made| made.id).collect() },
        };
        StepReply {
            kind: step.kind.name(),
            span: [step.source.start, step.source.end],
            outcome,
            skipped: step.skipped.map(Into::into),
        }
    }
}

fn start_walk(tokenizer: &Tokenizer, input: Input<'_>) -> Result<Stepper> {
    let len = input.text.len() + input.pair.map_or(0, str::len);
    ensure!(len <= MAX_TRACED_LEN, "the text is longer than the limit of {} MiB for a trace", MAX_TRACED_LEN >> 20);
    Ok(tokenizer.walk(input)?)
}

fn steps(walk: &Stepper) -> impl Iterator<Item = Step> {
    (1..).map_while(|number| walk.step(number))
}

fn reply(walk: Stepper) -> Reply {
    Reply { steps: steps(&walk).map(Into::into).collect(), ids: walk.final_ids().collect() }
}

impl Trace {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let options = self.special.options();
        if self.jsonl {
            let corpus = self.text.decoding.corpus(self.text.file.as_slice(), self.text.field.clone())?;
            return jsonl::stream(&corpus, &jsonl::TEXT_FIELDS, mergewalk::text::MAX_LINE_LEN, |record| {
                let (text, pair) = jsonl::texts_of(&record.fields()?, self.text.field.as_deref())?;
                let redrawn = jsonl::redrawn_for(record, &tokenizer)?;
                start_walk(redrawn.as_ref().unwrap_or(&tokenizer), options.input(&text).with_pair(pair.as_deref()))
                    .map(reply)
            });
        }
        let text = self.text.read(MAX_TRACED_LEN)?;
        let mut out = Output::new();
        let walk = start_walk(&tokenizer, options.input(&text).with_pair(self.pair.as_deref()))?;
        caveats(&tokenizer, &text, walk.final_ids().len()).iter().for_each(|caveat| note(&format!("{caveat:#}")));
        match self.format {
            Format::Json => out.json(&reply(walk))?,
            Format::Svg => out.write_all(slides::svg(walk)?.as_bytes())?,
            Format::Slides => out.write_all(slides::walk_deck(walk, &tokenizer.about().name)?.as_bytes())?,
            Format::Markdown => out.write_all(slides::markdown(walk).as_bytes())?,
            Format::Html => out.write_all(slides::page(walk, &tokenizer.about().name)?.as_bytes())?,
            Format::Table => print_steps(&mut out, &walk)?,
        }
        out.finish(Status::Fine)
    }
}

fn print_steps(out: &mut Output, walk: &Stepper) -> Result<()> {
    let rows = steps(walk).zip(1_usize..).map(|(step, number)| {
        [number.to_string(), optional(step.rank), step.source.start.to_string(), narrate(walk, &step).to_string()]
    });
    Table::new([">step", ">rank", ">at", "what happened"]).stream(out, rows)?;
    write!(out, "\n{}", out.paint(QUIET, "tokens"))?;
    walk.final_spans_from(0).try_for_each(|span| write!(out, " {}", walk.show(&span)))?;
    write!(out, "\n{}    ", out.paint(QUIET, "ids"))?;
    Ok(write_ids(out, &walk.final_ids().collect::<Vec<_>>())?)
}
