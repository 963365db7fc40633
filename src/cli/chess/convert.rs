//! `mergewalk chess convert`

use super::{DECODER_HELP, GameFile, WritingFlags};
use crate::cli::{
    Status,
    args::Tokenizers,
    output::{Output, note},
    progress::Reading,
};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use mergewalk::{
    chess::{Notation, ReadError},
    text::counted,
};
use std::io::Write;

/// Write games in another notation, one per line
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(DECODER_HELP)), mut_arg("notation", |arg| arg.help("The notation of the ids, if the input is ids [default: the tokenizer's own]")), after_help = "\
A game that cannot be converted gives an empty line, a message on standard error, and exit status 1.

Examples:
  mergewalk chess convert --to extended games.pgn
  mergewalk chess convert --to uci lichess.pgn.zst > games.txt")]
pub struct Convert {
    /// What to write
    #[arg(long, value_enum, value_name = "NOTATION", ignore_case = true)]
    to: Target,
    #[command(flatten)]
    input: GameFile,
    #[command(flatten)]
    writing: WritingFlags,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    /// WPe2e4 BPe7e5 WNg1f3
    Extended,
    /// e2e4 e7e5 g1f3
    Uci,
    /// e4 e5 Nf3
    San,
    /// 1.e4 e5 2.Nf3
    Numbered,
    /// ;1.e4 e5 2.Nf3
    Movetext,
    /// 1. e4 e5 2. Nf3
    Spaced,
    /// Tags and the main line, on several lines
    Pgn,
    /// A line for each position, from the first to the last
    Fen,
}

impl Target {
    fn notation(self) -> Option<Notation> {
        match self {
            Target::Extended => Some(Notation::Extended),
            Target::Uci => Some(Notation::Uci),
            Target::San => Some(Notation::San),
            Target::Numbered => Some(Notation::Numbered),
            Target::Movetext => Some(Notation::Movetext),
            Target::Spaced => Some(Notation::Spaced),
            Target::Pgn | Target::Fen => None,
        }
    }
}

impl Convert {
    pub(super) fn run(self) -> Result<Status> {
        let mut games = self.input.games(self.writing.decoder(&self.tokenizer, &self.input.reading)?)?;
        let mut out = Output::new();
        let mut reading = Reading::unseen();
        let mut has_read = false;
        let mut status = Status::Fine;
        let mut lost_starts = 0;
        while let Some(game) = games.next().filter(|_| !out.is_closed()) {
            has_read |= match &game {
                Err(ReadError::Game(bad)) => bad.game.has_moves() || bad.game.tag("Event").is_some(),
                game => game.is_ok(),
            };
            match (game, self.to.notation()) {
                (Ok(game), Some(notation)) => {
                    lost_starts += usize::from(!game.has_usual_start());
                    writeln!(out, "{}", game.transcript(notation).text())?;
                }
                (Ok(game), None) if self.to == Target::Fen => game.fens().try_for_each(|fen| writeln!(out, "{fen}"))?,
                (Ok(game), None) => writeln!(out, "{}", game.to_pgn())?,
                (Err(ReadError::Game(bad)), _) => {
                    status = Status::Findings;
                    writeln!(out)?;
                    self.input.reading.report(&bad);
                }
                (Err(error), _) => return Err(error).with_context(|| self.input.cannot_read()),
            }
            if games.may_block() {
                out.flush()?;
            }
        }
        out.flush()?;
        for notice in games.take_notices() {
            reading.notice(notice);
        }
        let is_empty = !reading.finish().is_any() && status == Status::Fine;
        ensure!(has_read || is_empty, "{} has no games", self.input.name());
        if lost_starts > 0 {
            note(&format!(
                "a line of moves leaves out the set-up position of {}; --to pgn and --to fen keep it",
                counted(lost_starts, "game")
            ));
        }
        Ok(status)
    }
}
