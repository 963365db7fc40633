//! `mergewalk chess encode`

use super::{GameFiles, TOKENIZER_HELP, WritingFlags, selection::Selection};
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
    chess::Scheme,
    corpus::{Corpus, IdType, ShardWriter},
    text::{AtomicFile, counted},
    vocab::TokenId,
};
use std::{
    io::{self, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

/// Turn games into ids to train on: a line for each game, or a shard
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-atomic")), after_help = "\
A bad game, or one with an unknown token, is reported and left out, with exit status 1.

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
    #[command(flatten)]
    writing: WritingFlags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Encode {
    pub(super) fn run(self) -> Result<Status> {
        let scheme = self.writing.scheme_for(self.tokenizer.open_one()?)?;
        let Some(path) = &self.output else {
            let mut out = Output::new();
            let status = self.encode(&scheme, None, as_line, &mut |line| {
                out.write_all(&line)?;
                Ok(out.is_closed())
            })?;
            return out.finish(status);
        };
        let scheme_file = self.writing.scheme.clone().or_else(|| Scheme::file_of(&scheme.tokenizer));
        let inputs = Corpus::new(self.input.files.iter().chain(&scheme.tokenizer.about().files).chain(&scheme_file));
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
        let status = self.encode(scheme, end, |ids, all| all.extend(ids), &mut |ids: Vec<TokenId>| {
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
        if scheme.divides_games(self.special.options()) {
            return Ok(None);
        }
        let advice = "the tokenizer has no EOS or line end to put between games; write lines, or use a notation or scheme that marks where a game starts";
        scheme.end_of_game().context(advice).map(Some)
    }

    /// `write` gets what `append` makes of each game's rows of ids, and says whether to stop.
    fn encode<T: Send>(
        &self,
        scheme: &Scheme,
        end: Option<TokenId>,
        append: fn(&[TokenId], &mut Vec<T>),
        write: &mut dyn FnMut(Vec<T>) -> Result<bool>,
    ) -> Result<Status> {
        let options = self.special.options();
        let (_, status) = self.selection.run(
            &self.input,
            scheme.writing(),
            || scheme.encoder(),
            |encoder, game| {
                let mut ids = encoder.encode_known(game, options)?;
                ids.extend(end);
                let mut output = Vec::new();
                scheme.rows(&ids).for_each(|row| append(row, &mut output));
                Ok(output)
            },
            |output| Ok(if write(output)? { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }),
        )?;
        if !scheme.keeps_moves() {
            note("the games cannot be read back from these ids; `chess stats` shows what is lost");
        }
        Ok(status)
    }
}

fn as_line(ids: &[TokenId], output: &mut Vec<u8>) {
    output.reserve(5 * ids.len());
    // Writing to memory cannot fail.
    write_ids(output, ids).unwrap_or_default();
}

fn as_record(ids: &[TokenId], output: &mut Vec<u8>) {
    output.extend(format!("{}\n", serde_json::json!({ "input_ids": ids })).into_bytes());
}
