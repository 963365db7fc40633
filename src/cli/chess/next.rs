//! `mergewalk chess next`

use super::{TOKENIZER_HELP, WritingFlags};
use crate::cli::{Status, args::Tokenizers, encode::write_ids, input::Decoding, jsonl, output::Output, table::Table};
use anyhow::Result;
use clap::{Args, ValueEnum};
use mergewalk::{
    chess::{self, Continuations},
    text::visible,
    vocab::{TokenId, Vocab},
};
use serde::Serialize;
use std::path::PathBuf;

const MAX_MOVES_LEN: usize = 1 << 20;
const FIELDS: [&str; 4] = ["ids", "input_ids", "moves", "text"];

/// List the tokens that can continue a game towards a legal move
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-atomic")), after_help = "\
Examples:
  mergewalk chess next -t chess-uci e2e4
  mergewalk chess next -t gpt2 --notation spaced '1. e4 e5 2. N' --format table
  mergewalk chess next -t chess-squares --jsonl      a mask for each line, as it comes")]
pub struct Next {
    /// The moves so far, or their ids. The last move may be unfinished [default: standard input]
    #[arg(conflicts_with_all = ["file", "jsonl"], allow_hyphen_values = true)]
    moves: Option<String>,
    /// Read them from a file
    #[arg(short, long, help_heading = "Input")]
    file: Option<PathBuf>,
    /// Answer each record, which has `ids`, `input_ids`, `moves` or `text`, with a line of JSON
    #[arg(long, conflicts_with = "format")]
    jsonl: bool,
    #[command(flatten)]
    writing: WritingFlags,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// The ids on one line
    #[default]
    Ids,
    /// Each id with its token
    Table,
    /// `ids`, `tokens` and `may_end`
    Json,
}

#[derive(Serialize)]
struct Reply {
    ids: Vec<TokenId>,
    tokens: Vec<String>,
    may_end: bool,
}

impl Reply {
    fn new(next: chess::Next, vocab: &Vocab) -> Self {
        let tokens = next.ids.iter().filter_map(|&id| vocab.token(id));
        let tokens = tokens.map(|token| String::from_utf8_lossy(token.label()).into_owned()).collect();
        Reply { ids: next.ids, tokens, may_end: next.may_end }
    }
}

impl Next {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let continuations = Continuations::new(self.writing.scheme_for(tokenizer.clone())?);
        if self.jsonl {
            let corpus = self.decoding.corpus(self.file.as_slice(), None)?;
            return jsonl::stream(&corpus, &FIELDS, MAX_MOVES_LEN, |record| {
                let fields = record.fields()?;
                let next = match FIELDS.into_iter().find(|name| fields.get(name).is_some()) {
                    Some(name @ ("ids" | "input_ids")) => {
                        continuations.after_ids(&fields.ids(Some(name))?.single()?.ids)
                    }
                    Some(name) if fields.get(name).is_some_and(|json| json.starts_with('[')) => continuations
                        .after(&serde_json::from_str::<Vec<String>>(fields.get(name).unwrap_or_default())?.join(" ")),
                    name => continuations.after(&fields.text(name.unwrap_or("moves"))?),
                };
                Ok(Reply::new(next?, tokenizer.vocab()))
            });
        }
        let moves = self.moves.map_or_else(|| self.decoding.read(self.file.as_deref(), MAX_MOVES_LEN), Ok)?;
        let reply = Reply::new(continuations.after(&moves)?, tokenizer.vocab());
        let mut out = Output::new();
        match self.format {
            Format::Ids => write_ids(&mut out, &reply.ids)?,
            Format::Json => out.json(&reply)?,
            Format::Table => {
                let rows =
                    reply.ids.iter().zip(&reply.tokens).map(|(id, token)| [id.to_string(), visible(token.as_bytes())]);
                Table::new([">id", "token"]).stream(&mut out, rows)?;
            }
        }
        out.finish(Status::Fine)
    }
}
