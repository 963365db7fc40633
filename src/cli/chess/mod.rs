//! `mergewalk chess`

mod convert;
mod stats;

use super::{
    Status,
    input::{name_of, open},
    output::error,
};
use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use mergewalk::{
    chess::{BadGame, Games},
    text::Charset,
};
use std::{
    io::{self, IsTerminal, Read},
    path::PathBuf,
};

const TOKENIZER_HELP: &str = "A built-in, a file, a model folder or a hub id";

/// Convert chess games, and see what tokenizers make of them
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk chess convert --to uci games.pgn       one game per line
  mergewalk chess stats games.pgn                  compare the chess tokenizers")]
pub struct Chess {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Convert(convert::Convert),
    Stats(stats::Stats),
}

impl Chess {
    pub(super) fn run(self) -> Result<Status> {
        match self.command {
            Command::Convert(command) => command.run(),
            Command::Stats(command) => command.run(),
        }
    }
}

#[derive(Args, Clone, Debug)]
struct GameFile {
    /// PGN, a game per line, or JSON Lines [default: standard input]
    file: Option<PathBuf>,
    /// The field of JSON Lines that has the moves (dots reach into objects) [default: text, moves, pgn …]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    field: Option<String>,
    /// The encoding of input without a byte order mark [default: utf-8, mixed with latin1]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    encoding: Option<Charset>,
}

impl GameFile {
    fn name(&self) -> String {
        name_of(self.file.as_deref())
    }

    fn open(&self) -> Result<Box<dyn Read>> {
        ensure!(self.file.is_some() || !io::stdin().is_terminal(), "there are no games; name a file, or pipe them in");
        open(self.file.as_deref())
    }

    fn games<'r>(&self, source: impl Read + 'r) -> Games<'r> {
        Games::new(source).field(self.field.clone()).charset(self.encoding)
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.name())
    }

    fn report(&self, bad: &BadGame) {
        error(&format!("{}, {bad}", self.name()));
    }
}
