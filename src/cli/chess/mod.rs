//! `mergewalk chess`

mod convert;
mod stats;

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    input::{existing, name_of},
    look::{HEADING, Look},
    output::error,
};
use crate::tui::{App, Kind, Place, Session};
use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use mergewalk::{
    chess::{BadGame, DEFAULT_CONTEXT, Games, Notation},
    text::Charset,
};
use std::{
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
};

/// The text that the other screens start with.
const SAMPLE_MOVES: &str = "WPe2e4 BPe7e5 WBf1c4 BNb8c6 WQd1h5 BNg8f6 WQh5f7(x+*)";
const TOKENIZER_HELP: &str = "A built-in, a file, a model folder or a hub id";

/// See what a model gets of chess games. Without a command, opens the Chess screen
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-atomic")),
    mut_arg("file", |arg| arg.help("PGN, a game per line, records, or a folder [default: piped input, else famous games]")),
    after_help = "\
Examples:
  mergewalk chess games.pgn                     board, moves and tokens in step
  mergewalk chess -t chess-uci -t cl100k        two tokenizers on the same moves
  mergewalk chess convert --to uci games.pgn    one game per line
  mergewalk chess stats games.pgn               compare the chess tokenizers"
)]
pub struct Chess {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    model: ModelInput,
    /// Open after this many plies
    #[arg(long, value_name = "N", help_heading = HEADING)]
    step: Option<usize>,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    input: GameFile,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Subcommand)]
enum Command {
    Convert(convert::Convert),
    Stats(stats::Stats),
}

impl Chess {
    pub(super) fn run(self) -> Result<Status> {
        match self.command {
            Some(Command::Convert(command)) => command.run(),
            Some(Command::Stats(command)) => command.run(),
            None => self.explore(),
        }
    }

    fn explore(self) -> Result<Status> {
        self.look.check("in a pipe or a script, use `mergewalk chess convert` or `mergewalk chess stats`")?;
        let tokenizers = self.tokenizers.open_all()?;
        let session = Session::new(tokenizers[0].clone(), self.special.options(), SAMPLE_MOVES.to_owned(), None);
        let mut app = App::new(session, self.look.theme);
        app.chess(tokenizers, self.model.notation, self.model.context)?;
        if self.input.file.is_some() || self.look.has_piped_input() {
            let name = self.input.name();
            let file_name = name.rsplit(std::path::is_separator).next().unwrap_or(&name);
            app.read_games(file_name, self.input.games()?).with_context(|| self.input.cannot_read())?;
        }
        app.open_at(&Place { step: self.step, ..Place::of([("chess", true)]) }, Vec::new())?;
        self.look.show(app, self.input.file.as_deref().map(|path| (Kind::Games, path)))
    }
}

/// How games reach the model.
#[derive(Args, Clone, Copy, Debug)]
struct ModelInput {
    /// extended, uci, san, numbered or movetext [default: each tokenizer's own]
    #[arg(long)]
    notation: Option<Notation>,
    /// The most tokens that the model takes
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CONTEXT)]
    context: NonZeroUsize,
}

#[derive(Args, Clone, Debug)]
struct GameFile {
    /// PGN, a game per line, records, or a folder [default: standard input]
    file: Option<PathBuf>,
    /// The field of a record that has the moves (dots reach into objects) [default: text, moves, pgn …]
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

    fn games(&self) -> Result<Games<'static>> {
        ensure!(self.file.is_some() || !io::stdin().is_terminal(), "there are no games; name a file, or pipe them in");
        Ok(Games::open(existing(self.file.as_deref())?).field(self.field.clone()).charset(self.encoding))
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.name())
    }

    fn report(&self, bad: &BadGame) {
        let lacks_field = self.field.is_none() && bad.reason.starts_with("there is no field");
        let advice = if lacks_field { "; name the one with the moves with --field" } else { "" };
        error(&format!("{}, {bad}{advice}", name_of(bad.path.as_deref())));
    }
}
