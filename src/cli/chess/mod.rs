//! `mergewalk chess`

mod check;
mod convert;
mod encode;
mod next;
mod scheme;
mod selection;
mod stats;
mod train;

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    input::{existing, name_of},
    look::{HEADING, Look},
    output::{error, note},
    progress::Reading,
};
use crate::tui::{App, Kind, Session, ViewFlags};
use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use mergewalk::{
    Tokenizer,
    chess::{BadGame, DEFAULT_CONTEXT, Games, IdReading, Notation, Scheme, Spelling, Writing},
    corpus::{Corpus, IdType},
    text::Charset,
};
use std::{
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
    sync::Arc,
};

/// The text that the other screens start with.
const SAMPLE_MOVES: &str = "WPe2e4 BPe7e5 WBf1c4 BNb8c6 WQd1h5 BNg8f6 WQh5f7(x+*)";
const SAMPLE_POSITION: &str = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
const DECODER_HELP: &str = "The tokenizer that decodes the input, if that is ids";
const TOKENIZER_HELP: &str = "A built-in, a file, a model folder or a hub id";

/// See what a model gets of chess games. Without a command, opens the Chess screen
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-atomic")),
    mut_arg("file", |arg| arg.help("PGN, a game per line, records, ids, or a folder [default: piped input, else famous games]")),
    after_help = "\
Examples:
  mergewalk chess games.pgn                     board, moves and tokens in step
  mergewalk chess -t chess-uci -t cl100k        two tokenizers on the same moves
  mergewalk chess -t chess-uci samples.txt      a model's ids, on the board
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
    /// Open this game, counting from 1
    #[arg(long, value_name = "N", help_heading = HEADING)]
    at: Option<usize>,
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
    Encode(encode::Encode),
    Train(train::Train),
    Check(check::Check),
    Next(next::Next),
    Scheme(scheme::Draft),
}

impl Chess {
    pub(super) fn run(self) -> Result<Status> {
        match self.command {
            Some(Command::Convert(command)) => command.run(),
            Some(Command::Stats(command)) => command.run(),
            Some(Command::Encode(command)) => command.run(),
            Some(Command::Train(command)) => command.run(),
            Some(Command::Check(command)) => command.run(),
            Some(Command::Next(command)) => command.run(),
            Some(Command::Scheme(command)) => command.run(),
            None => self.explore(),
        }
    }

    fn explore(self) -> Result<Status> {
        self.look.check("in a pipe or a script, use `mergewalk chess convert` or `mergewalk chess stats`")?;
        let tokenizers = self.tokenizers.with_freshness(self.look.freshness()).open_all()?;
        let sample = if Scheme::reads_positions(&tokenizers[0]) { SAMPLE_POSITION } else { SAMPLE_MOVES };
        let session = Session::new(tokenizers[0].clone(), self.special.options(), sample.to_owned(), None);
        let mut app = App::new(session, self.look.theme);
        let writing = self.model.writing.asked()?;
        let decoder =
            self.tokenizers.are_named.then(|| self.input.reading.of_ids(tokenizers[0].clone(), writing.clone()));
        app.screens.chess.set_up(tokenizers, writing, self.model.context)?;
        if self.input.file.is_some() || self.look.has_piped_input() {
            let name = self.input.name();
            let file_name = name.rsplit(std::path::is_separator).next().unwrap_or(&name);
            let paths = self.input.paths()?;
            let reading = self.input.reading.clone();
            let can_reopen = paths[0].is_file() || paths[0].is_dir();
            let open = move || reading.open(&paths, None);
            app.has_users_input = true;
            app.screens
                .chess
                .open_games(file_name, open, decoder, can_reopen, &mut app.session)
                .with_context(|| self.input.cannot_read())?;
        }
        app.apply_flags(&ViewFlags { step: self.step, at: self.at, ..ViewFlags::of_view("chess") })?;
        self.look.show(app, self.input.file.as_deref().map(|path| (Kind::Games, path)), &[])
    }
}

/// How games are written for the model.
#[derive(Args, Clone, Debug)]
struct WritingFlags {
    /// extended, uci, san, numbered, spaced or movetext [default: the tokenizer's own]
    #[arg(long)]
    notation: Option<Notation>,
    /// A file that lists the tokens of a move [default: the chess.json beside the tokenizer]
    #[arg(long, value_name = "FILE", conflicts_with = "notation")]
    scheme: Option<PathBuf>,
}

impl WritingFlags {
    fn asked(&self) -> Result<Option<Writing>> {
        let spelling = self.scheme.as_deref().map(Spelling::open).transpose()?;
        Ok(spelling.map(|spelling| Writing::Spelled(Arc::new(spelling))).or(self.notation.map(Writing::Text)))
    }

    fn scheme_for(&self, tokenizer: Tokenizer) -> Result<Scheme> {
        let scheme = Scheme::new(tokenizer, self.asked()?)?;
        if scheme.is_guessed() {
            let name = &scheme.tokenizer.about().name;
            note(&format!(
                "{name} has no chess.json, so the scheme `{}` was guessed; `mergewalk chess scheme` shows it",
                scheme.writing().name()
            ));
        }
        Ok(scheme)
    }

    /// How to read ids, if a tokenizer is named.
    fn decoder(&self, tokenizer: &Tokenizers, reading: &GameReading) -> Result<Option<IdReading>> {
        ensure!(tokenizer.are_named || self.scheme.is_none(), "--scheme needs its vocabulary; name that with -t");
        tokenizer.are_named.then(|| Ok(reading.of_ids(tokenizer.open_one()?, self.asked()?))).transpose()
    }
}

/// How games reach the model.
#[derive(Args, Clone, Debug)]
struct ModelInput {
    #[command(flatten)]
    writing: WritingFlags,
    /// The most tokens that the model takes
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CONTEXT)]
    context: NonZeroUsize,
}

#[derive(Args, Clone, Debug)]
struct GameFile {
    /// PGN, a game per line, records, ids, or a folder [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    reading: GameReading,
}

#[derive(Args, Clone, Debug)]
struct GameFiles {
    /// PGN, a game per line, records, ids, or folders [default: standard input]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: GameReading,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Input")]
    threads: Option<NonZeroUsize>,
}

#[derive(Args, Clone, Debug)]
struct GameReading {
    /// The field of a record that has the moves (dots reach into objects) [default: text, moves, pgn …]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    field: Option<String>,
    /// The encoding of input without a byte order mark [default: utf-8, and latin1 in tags]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    encoding: Option<Charset>,
    /// The type of the ids in a shard: uint16, uint32, int32 or int64 [default: the smaller that fits the vocabulary]
    #[arg(long, value_name = "TYPE", help_heading = "Input")]
    dtype: Option<IdType>,
}

impl GameReading {
    /// Ids are read only with a `decoder`.
    fn open(&self, paths: &[PathBuf], decoder: Option<IdReading>) -> Games<'static> {
        let games = Games::open_all(paths).field(self.field.clone()).charset(self.encoding);
        decoder.into_iter().fold(games, Games::decoded_by)
    }

    fn of_ids(&self, tokenizer: Tokenizer, writing: Option<Writing>) -> IdReading {
        IdReading { tokenizer, writing, id_type: self.dtype }
    }

    fn report(&self, bad: &BadGame) {
        let lacks_field = self.field.is_none() && bad.reason.starts_with("there is no field");
        let advice = if lacks_field { "; name the one with the moves with --field" } else { "" };
        error(&format!("{}, {bad}{advice}", name_of(bad.path.as_deref())));
    }
}

/// The files, which must be there, or else standard input.
fn paths_of(files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    ensure!(!files.is_empty() || !io::stdin().is_terminal(), "there are no games; name a file, or pipe them in");
    let named = files.iter().map(|file| Some(file.as_path())).chain(files.is_empty().then_some(None));
    named.map(|file| Ok(existing(file)?.to_owned())).collect()
}

impl GameFile {
    fn name(&self) -> String {
        name_of(self.file.as_deref())
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        paths_of(self.file.as_slice())
    }

    fn games(&self, decoder: Option<IdReading>) -> Result<Games<'static>> {
        Ok(self.reading.open(&self.paths()?, decoder))
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.name())
    }
}

impl GameFiles {
    fn name(&self) -> String {
        if self.files.len() > 1 { "the files".to_owned() } else { name_of(self.files.first().map(PathBuf::as_path)) }
    }

    fn games(&self, decoder: Option<IdReading>) -> Result<Games<'static>> {
        Ok(self.reading.open(&paths_of(&self.files)?, decoder))
    }

    fn progress(&self, label: &str) -> Reading {
        Reading::start(label, Corpus::new(&self.files).byte_len().filter(|_| !self.files.is_empty()))
    }
}
