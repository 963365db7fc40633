//! `mergewalk decode`

use super::{
    Status,
    args::{Format, Tokenizers},
    input::{Decoding, MAX_TEXT_LEN, name_of},
    jsonl,
    output::{Output, note},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    text::{ID_FIELDS, IdList, MAX_LINE_LEN, printable},
    vocab::TokenId,
};
use serde::Serialize;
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
    /// Ids, separated by spaces or commas, as Python or llama-tokenize prints them [default: standard input]
    #[arg(conflicts_with = "file", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// Read the ids from a file
    #[arg(short, long, help_heading = "Input")]
    file: Option<PathBuf>,
    /// `table` is the text itself: exact in a pipe, with controls made visible on a terminal
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// For each record with `ids`, `input_ids` or `labels`, write a line of {"text": …}
    #[arg(long, conflicts_with_all = ["ids", "format"])]
    jsonl: bool,
    /// With --jsonl, the field that has the ids
    #[arg(long, value_name = "NAME", requires = "jsonl", help_heading = "Input")]
    field: Option<String>,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Decoded {
    Text(String),
    /// A record has one line, even if it holds a batch.
    Texts(Vec<String>),
}

#[derive(Serialize)]
struct Reply {
    #[serde(flatten)]
    text: Decoded,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Decode {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let file = self.file.as_deref();
        if self.jsonl {
            let corpus = self.decoding.corpus(self.file.as_slice(), self.field.clone())?;
            return jsonl::stream(&corpus, &ID_FIELDS, MAX_LINE_LEN, |record| {
                let list = record.fields()?.ids(self.field.as_deref())?;
                ensure_text_within(MAX_DECODED_LEN, &tokenizer, &list.ids)?;
                let mut texts =
                    list.rows().map(|ids| tokenizer.decode_with_holes(ids)).collect::<Result<Vec<_>, _>>()?;
                Ok(Reply {
                    text: if texts.len() == 1 { Decoded::Text(texts.remove(0)) } else { Decoded::Texts(texts) },
                    notes: notes_on(&list, &tokenizer),
                })
            });
        }
        let list: IdList = if self.ids.is_empty() {
            self.decoding.read(file, MAX_TEXT_LEN)?.parse().with_context(|| format!("cannot read {}", name_of(file)))?
        } else {
            let typed = self.ids.join(" ");
            let list = typed.parse::<IdList>();
            let quoted = shell_words::quote(&typed);
            ensure!(list.is_ok() || !Path::new(&typed).is_file(), "`{typed}` is a file; to read it, use -f {quoted}");
            list?
        };
        let notes = notes_on(&list, &tokenizer);
        notes.iter().for_each(|remark| note(remark));
        ensure_text_within(MAX_DECODED_LEN, &tokenizer, &list.ids)?;
        let is_batch = list.rows().len() > 1;
        let decode = |(index, ids)| {
            let row = if is_batch { format!(" list {} of the batch", index + 1) } else { String::new() };
            tokenizer
                .decode_with_holes(ids)
                .with_context(|| format!("cannot decode{row} with `{}`", tokenizer.about().name))
        };
        let texts = list.rows().enumerate().map(decode).collect::<Result<Vec<_>>>()?;
        let mut out = Output::new();
        for text in texts {
            match self.format {
                Format::Json => out.json(&Reply { text: Decoded::Text(text), notes: notes.clone() })?,
                Format::Table if out.is_terminal => writeln!(out, "{}", printable(&text))?,
                Format::Table if is_batch => writeln!(out, "{text}")?,
                Format::Table => out.write_all(text.as_bytes())?,
            }
        }
        out.finish(Status::Fine)
    }
}

fn notes_on(list: &IdList, tokenizer: &Tokenizer) -> Vec<String> {
    let hole = list.ids.iter().find(|&&id| tokenizer.is_hole(id));
    let hole = hole.map(|id| format!("id {id} has a row in the embedding but no token, and is shown as <hole {id}>"));
    list.note().map(|remark| remark.to_string()).into_iter().chain(hole).collect()
}

/// A short list of long tokens can stand for more text than fits in memory.
pub fn ensure_text_within(limit: usize, tokenizer: &Tokenizer, ids: &[TokenId]) -> Result<()> {
    let tokens = ids.iter().filter_map(|&id| tokenizer.vocab().token(id));
    let len = tokens.map(|token| token.bytes().len()).fold(0, usize::saturating_add);
    ensure!(len <= limit, "the text of these ids is longer than the limit of {} MiB", limit >> 20);
    Ok(())
}
