//! `mergewalk vocab`

use super::{
    Status,
    args::{Format, Tokenizers, WeightFlags},
    output::{Output, QUIET, STRONG},
    table::{Table, optional},
};
use anyhow::{Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    explain::{Order, Overview, Query, hex},
    text::{counted, grouped, printable, visible_within},
    vocab::Token,
};
use serde::Serialize;
use std::io::Write;

/// On a terminal, a longer list is cut short unless `--limit` is given.
const TERMINAL_ROWS: usize = 40;

/// List or search the tokens of a vocabulary, or set two side by side
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk vocab berry
  mergewalk vocab -t gpt2 '/^ [A-Z]{6,}$/' --sort length
  mergewalk vocab '#15717'
  mergewalk vocab --audit -t cl100k
  mergewalk vocab --undertrained -t model/
  mergewalk vocab -t gpt2 -t p50k")]
pub struct Vocab {
    /// Text, an id (496, or #496 for the id alone), bytes (0xE4B8) or a regex (/^un/)
    query: Option<Query>,
    /// Report missing bytes, duplicates, id holes and unreachable tokens instead
    #[arg(long, conflicts_with_all = ["query", "sort", "limit", "jsonl"])]
    audit: bool,
    /// Rank the tokens by how little the model's safetensors seem to have been trained on them
    #[arg(long, conflicts_with_all = ["audit", "sort"])]
    undertrained: bool,
    #[command(flatten)]
    weights: WeightFlags,
    /// id, rank, length or text
    #[arg(long, value_name = "ORDER", default_value = "id")]
    sort: Order,
    /// List at most N tokens [default: 40 on a terminal, all in a pipe]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write one JSON object per token
    #[arg(long, conflicts_with = "format")]
    jsonl: bool,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(Serialize)]
struct Listing<'a> {
    #[serde(flatten)]
    overview: Overview,
    matches: usize,
    tokens: &'a [Token<'a>],
}

impl Vocab {
    pub(super) fn run(self) -> Result<Status> {
        let mut out = Output::new();
        let is_for_reading = out.is_terminal && self.format == Format::Table && !self.jsonl;
        let limit = self.limit.unwrap_or(if is_for_reading { TERMINAL_ROWS } else { usize::MAX });
        if self.tokenizer.specs.len() > 1 {
            ensure!(self.tokenizer.specs.len() == 2, "vocabularies are compared two at a time");
            ensure!(
                !self.audit && !self.jsonl && !self.undertrained,
                "--audit, --undertrained and --jsonl take one tokenizer"
            );
            let both = self.tokenizer.open_all()?;
            let search = self.query.as_ref().map(|query| (query, limit));
            super::overlap::report(&mut out, [&both[0], &both[1]], search, self.format)?;
            return out.finish(Status::Fine);
        }
        let tokenizer = self.tokenizer.open_one()?;
        if self.audit {
            super::audit::report(&mut out, &tokenizer, self.format)?;
            return out.finish(Status::Fine);
        }
        let vocab = tokenizer.vocab();
        let found = self.query.map_or_else(|| "".parse(), Ok)?.search(vocab, self.sort);
        if self.undertrained {
            self.weights.provide(&tokenizer)?;
            super::undertrained::report(&mut out, &tokenizer, found, limit, Some(self.format).filter(|_| !self.jsonl))?;
            return out.finish(Status::Fine);
        }
        let tokens: Vec<_> = found.iter().take(limit).filter_map(|&id| vocab.token(id)).collect();
        match self.format {
            _ if self.jsonl => tokens.iter().try_for_each(|token| out.json(token))?,
            Format::Json => {
                out.json(&Listing { overview: Overview::of(&tokenizer), matches: found.len(), tokens: &tokens })?
            }
            Format::Table => print_tokens(&mut out, &tokenizer, &tokens, found.len())?,
        }
        out.finish(Status::Fine)
    }
}

fn print_tokens(out: &mut Output, tokenizer: &Tokenizer, tokens: &[Token<'_>], matches: usize) -> Result<()> {
    let vocab = tokenizer.vocab();
    let model = tokenizer.model();
    let facts =
        [model.kind().name(), &counted(vocab.len(), "token"), &counted(vocab.merge_count(), "merge")].join(", ");
    writeln!(out, "{}: {facts}", out.paint(STRONG, &printable(&tokenizer.about().name)))?;
    if matches == 0 {
        return Ok(writeln!(out, "No token matches.")?);
    }
    let has_ranks = model.kind().is_bpe();
    let mut table = Table::new([">id", "token", "kind", if has_ranks { ">rank" } else { ">score" }, "bytes"]);
    for token in tokens {
        let priority =
            if has_ranks { optional(token.rank()) } else { optional(token.score().map(|score| format!("{score:.3}"))) };
        let bytes = visible_within(hex(token.bytes()).as_bytes(), 48).replace('·', " ");
        table.row([
            token.id().to_string(),
            visible_within(token.label(), 32),
            token.kind().name().into(),
            priority,
            bytes,
        ]);
    }
    table.print(out)?;
    if matches > tokens.len() {
        writeln!(
            out,
            "{}",
            out.paint(QUIET, &format!("{} more; --limit shows them", grouped(matches - tokens.len())))
        )?;
    }
    if let Some(tree) = tokens
        .first()
        .filter(|_| matches == 1)
        .and_then(|token| model.merge_tree(token.id()))
        .filter(|tree| !tree.parts.is_empty())
    {
        write!(out, "\n{tree}")?;
    }
    Ok(())
}
