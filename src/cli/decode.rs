//! `mergewalk decode`

use super::{
    Status,
    args::{Format, Tokenizers},
    input::{Decoding, MAX_TEXT_LEN, name_of},
    jsonl,
    output::Output,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    text::{parse_ids, printable},
    vocab::TokenId,
};
use serde_json::json;
use std::{
    io::Write,
    path::{Path, PathBuf},
};

/// Twice what `encode` takes, since a token such as `▁a` is longer than its text.
const MAX_DECODED_LEN: usize = 2 * MAX_TEXT_LEN;

/// Turn token ids back into text
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk decode 496 675 15717
  mergewalk decode -t gpt2 \"tensor([[31373, 995]])\"")]
pub struct Decode {
    /// Ids, separated by spaces or commas, with or without brackets [default: standard input]
    #[arg(conflicts_with = "file", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// Read the ids from a file
    #[arg(short, long, help_heading = "Input")]
    file: Option<PathBuf>,
    /// `table` is the text itself: exact in a pipe, with controls made visible on a terminal
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Read {"ids": …} on each line, and write {"text": …}
    #[arg(long, conflicts_with_all = ["ids", "format"])]
    jsonl: bool,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(serde::Deserialize)]
struct Record {
    ids: Vec<TokenId>,
}

impl Decode {
    pub(super) fn run(self) -> Result<Status> {
        let (tokenizer, file) = (self.tokenizer.open_one()?, self.file.as_deref());
        if self.jsonl {
            return jsonl::stream(file, self.decoding, |Record { ids }| {
                ensure_text_within(MAX_DECODED_LEN, &tokenizer, &ids)?;
                Ok(json!({ "text": tokenizer.decode(&ids)? }))
            });
        }
        let ids = if self.ids.is_empty() {
            parse_ids(&self.decoding.read(file, MAX_TEXT_LEN)?.0)
                .with_context(|| format!("cannot read {}", name_of(file)))?
        } else {
            let list = self.ids.join(" ");
            let ids = parse_ids(&list);
            ensure!(ids.is_ok() || !Path::new(&list).is_file(), "`{list}` is a file; to read it, use -f {list}");
            ids?
        };
        ensure_text_within(MAX_DECODED_LEN, &tokenizer, &ids)?;
        let text =
            tokenizer.decode(&ids).with_context(|| format!("cannot decode with `{}`", tokenizer.about().name))?;
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&json!({ "text": text }))?,
            Format::Table if out.is_terminal => writeln!(out, "{}", printable(&text))?,
            Format::Table => out.write_all(text.as_bytes())?,
        }
        out.finish(Status::Fine)
    }
}

/// A short list of long tokens can stand for more text than fits in memory.
pub fn ensure_text_within(limit: usize, tokenizer: &Tokenizer, ids: &[TokenId]) -> Result<()> {
    let tokens = ids.iter().filter_map(|&id| tokenizer.vocab().token(id));
    let len = tokens.map(|token| token.bytes().len()).fold(0, usize::saturating_add);
    ensure!(len <= limit, "the text of these ids is longer than the limit of {} MiB", limit >> 20);
    Ok(())
}
