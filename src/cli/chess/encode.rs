//! `mergewalk chess encode`

use super::{GameFiles, TOKENIZER_HELP, selection::Selection};
use crate::cli::{
    Status,
    args::{SpecialTokens, Tokenizers},
    encode::write_ids,
    export::Destination,
    output::{Force, Output, note},
};
use anyhow::{Context, Result, bail};
use clap::Args;
use mergewalk::{
    chess::{Notation, Scheme},
    corpus::{Corpus, IdType, ShardWriter},
    text::{AtomicFile, counted},
    vocab::{TokenId, TokenKind},
};
use std::{
    io::{self, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

/// Turn games into ids to train on: a line for each game, or a shard
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-atomic")), after_help = "\
A bad game is reported and left out, with exit status 1.

Examples:
  mergewalk chess encode -t chess-uci games.pgn > ids.txt
  mergewalk chess encode -t chess-uci --min-elo 2000 --min-plies 20 lichess.pgn.zst -o train.npy")]
pub struct Encode {
    #[command(flatten)]
    input: GameFiles,
    /// .npy or .bin for one flat list with a token between games, .jsonl for records, .txt for lines
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// extended, uci, san, numbered, spaced or movetext [default: the tokenizer's own]
    #[arg(long)]
    notation: Option<Notation>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Encode {
    pub(super) fn run(self) -> Result<Status> {
        let scheme = Scheme::new(self.tokenizer.open_one()?, self.notation);
        let Some(path) = &self.output else {
            let mut out = Output::new();
            let status = self.encode(&scheme, None, as_line, &mut |line| {
                out.write_all(&line)?;
                Ok(out.is_closed())
            })?;
            return out.finish(status);
        };
        let inputs = Corpus::new(self.input.files.iter().chain(&scheme.tokenizer.about().files));
        Destination { output: path.clone(), force: self.force }.spare(&inputs)?;
        let (status, summary) =
            self.force.stream(path, |file, is_stopped| self.write(&scheme, path, file, is_stopped))?;
        summary.as_deref().inspect(|summary| note(summary));
        Ok(status)
    }

    /// Also gives what to say of a shard once the file is in place.
    fn write(
        &self,
        scheme: &Scheme,
        path: &Path,
        file: &mut AtomicFile,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<(Status, Option<String>)> {
        let cannot_write = || format!("cannot write {}", path.display());
        let go_on = |written: io::Result<()>| written.map(|()| is_stopped()).with_context(cannot_write);
        let id_type = self.input.reading.dtype.unwrap_or(IdType::fitting(scheme.tokenizer.vocab()));
        let mut shard = match path
            .extension()
            .map(|extension| extension.to_ascii_lowercase())
            .as_ref()
            .and_then(|end| end.to_str())
        {
            Some("npy") => ShardWriter::npy(file, id_type).with_context(cannot_write)?,
            Some("bin") => ShardWriter::raw(file, id_type),
            Some("jsonl" | "ndjson") => {
                return Ok((self.encode(scheme, None, as_record, &mut |line| go_on(file.write_all(&line)))?, None));
            }
            Some(
                end @ ("json" | "csv" | "tsv" | "parquet" | "arrow" | "npz" | "pt" | "gz" | "zst" | "xz" | "bz2"
                | "zip"),
            ) => {
                bail!("{}: ids are written as .npy, .bin, .jsonl or plain lines, not as .{end}", cannot_write())
            }
            _ => return Ok((self.encode(scheme, None, as_line, &mut |line| go_on(file.write_all(&line)))?, None)),
        };
        let end = self.end_of_game(scheme).with_context(cannot_write)?;
        let mut len = 0;
        let status = self.encode(scheme, end, |ids| ids, &mut |ids: Vec<TokenId>| {
            len += ids.len();
            go_on(shard.push(&ids))
        })?;
        shard.finish().with_context(cannot_write)?;
        let end = end.and_then(|id| scheme.tokenizer.vocab().token(id));
        let end = end.map_or_else(String::new, |token| format!(", with {token} (id {}) after each game", token.id()));
        Ok((status, Some(format!("wrote {} as {}{end}", counted(len, "id"), id_type.name()))))
    }

    /// The token to add after each game of a shard, unless the template or the notation divides them already.
    fn end_of_game(&self, scheme: &Scheme) -> Result<Option<TokenId>> {
        if scheme.notation == Notation::Movetext
            || !scheme.tokenizer.encode(self.special.options().input(""))?.is_empty()
        {
            return Ok(None);
        }
        let advice =
            "the tokenizer has no EOS or line end to put between games; write lines, or use --notation movetext";
        scheme.end_of_game().context(advice).map(Some)
    }

    /// `write` gets what `finish` makes of each game's ids, and says whether to stop.
    fn encode<R: Send>(
        &self,
        scheme: &Scheme,
        end: Option<TokenId>,
        finish: fn(Vec<TokenId>) -> R,
        write: &mut dyn FnMut(R) -> Result<bool>,
    ) -> Result<Status> {
        let tokenizer = &scheme.tokenizer;
        let options = self.special.options();
        let mut with_unknown = 0;
        let (_, status) = self.selection.run(
            &self.input,
            || tokenizer.encoder(),
            |encoder, game| {
                let mut ids = encoder.encode(options.input(game.transcript(scheme.notation).text()))?;
                let has_unknown = ids
                    .iter()
                    .any(|&id| tokenizer.vocab().token(id).is_some_and(|token| token.kind() == TokenKind::Unknown));
                ids.extend(end);
                Ok((finish(ids), has_unknown))
            },
            |(result, has_unknown)| {
                with_unknown += usize::from(has_unknown);
                Ok(if write(result)? { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            },
        )?;
        if with_unknown > 0 {
            let games = counted(with_unknown, "game");
            let notation = scheme.notation.name();
            note(&format!(
                "there are unknown tokens in {games}, written as {notation}; `chess stats` shows what is lost"
            ));
        } else if !scheme.keeps_moves() {
            let notation = scheme.notation.name();
            note(&format!("games in {notation} cannot be read back from these ids; `chess stats` shows what is lost"));
        }
        Ok(status)
    }
}

fn as_line(ids: Vec<TokenId>) -> Vec<u8> {
    let mut line = Vec::with_capacity(5 * ids.len());
    // Writing to memory cannot fail.
    write_ids(&mut line, &ids).map(|()| line).unwrap_or_default()
}

fn as_record(ids: Vec<TokenId>) -> Vec<u8> {
    format!("{}\n", serde_json::json!({ "input_ids": ids })).into_bytes()
}
