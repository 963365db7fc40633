//! `mergewalk chess check`

use super::{DECODER_HELP, GameFiles, WritingFlags, stats::bar};
use crate::cli::{
    Status,
    args::{Format, Tokenizers},
    output::Output,
    table::Table,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    chess::{self, Event, Scheme},
    text::{counted, grouped, percent, visible},
};
use std::{cmp::Reverse, io::Write, ops::ControlFlow};

const MAX_LISTED_POSITIONS: usize = 20;

/// Judge each game, such as a model's samples, and say where it first goes wrong
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(DECODER_HELP)), after_help = "\
Faults give exit status 1.

Examples:
  mergewalk chess check samples.txt
  mergewalk chess check -t chess-uci ids.txt --format json")]
pub struct Check {
    #[command(flatten)]
    input: GameFiles,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    writing: WritingFlags,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

impl Check {
    pub(super) fn run(self) -> Result<Status> {
        let decoder = self.writing.decoder(&self.tokenizer, &self.input.reading)?;
        let reads_positions = decoder.as_ref().is_some_and(|decoder| Scheme::reads_positions(&decoder.tokenizer));
        let games = self.input.games(decoder)?;
        let mut check = chess::Check::default();
        let mut reading = self.input.progress("judging");
        let outcome = games.in_parallel(
            self.input.threads,
            || (),
            |(), text| text.judge(),
            |event| {
                match event {
                    Event::Reading(notice) => reading.notice(notice),
                    Event::Game(judgement) => check.add(&judgement),
                }
                ControlFlow::Continue(())
            },
        );
        check.account_for(reading.finish().account);
        outcome.with_context(|| format!("cannot read {}", self.input.name()))?;
        let positions = if reads_positions { check.games } else { 0 };
        ensure!(check.plies + check.faults.len() + positions > 0, "there are no moves in {}", self.input.name());
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&check)?,
            Format::Table if reads_positions => print_positions(&mut out, &check)?,
            Format::Table => print(&mut out, &check)?,
        }
        out.finish(Status::fine_if(check.faults.is_empty()))
    }
}

fn print_positions(out: &mut Output, check: &chess::Check) -> Result<()> {
    writeln!(out, "Sound: {} of {}.", grouped(check.legal_games), counted(check.games, "position"))?;
    for first in check.faults.iter().take(MAX_LISTED_POSITIONS) {
        writeln!(out, "position {}: {}", grouped(first.game), first.fault.reason)?;
    }
    out.account(&check.ignored)?;
    Ok(())
}

fn print(out: &mut Output, check: &chess::Check) -> Result<()> {
    let share = |part, whole| if whole == 0 { String::new() } else { percent(part as f64 / whole as f64) };
    let mut totals = Table::new(["", ">legal", ">of", ">share"]);
    for (what, legal, all) in [("games", check.legal_games, check.games), ("moves", check.legal_plies, check.plies)] {
        totals.row([what.to_owned(), grouped(legal), grouped(all), share(legal, all)]);
    }
    totals.print(out)?;
    for (count, how) in [(check.empty_games, "without moves"), (check.games_with_null_moves, "with a null move")] {
        if count > 0 {
            writeln!(out, "\nAmong the legal ones: {} {how}.", counted(count, "game"))?;
        }
    }
    if let Some((game, first)) = &check.first_respelled {
        writeln!(
            out,
            "\nRespelled: {}. The first is `{}` in game {}, which its notation writes as `{}`.",
            counted(check.respelled, "move"),
            visible(first.written.as_bytes()),
            grouped(*game),
            first.usual
        )?;
    }
    if check.ignored.summary().is_some() {
        writeln!(out)?;
    }
    for unchecked in &check.unchecked {
        out.labelled("not checked", &format!("{:#}", unchecked.reason))?;
    }
    out.account(&check.ignored)?;
    if check.faults.is_empty() {
        return Ok(());
    }

    let mut causes = Table::new(["cause", ">games", "first"]);
    let mut by_count = Vec::from_iter(&check.causes);
    by_count.sort_by_key(|&(_, &count)| Reverse(count));
    for (&cause, &count) in by_count {
        let first = check.faults.iter().find(|first| first.fault.cause == cause);
        let first = first.map(|first| format!("game {}: {}", grouped(first.game), first.fault.reason));
        causes.row([cause.name().to_owned(), grouped(count), first.unwrap_or_default()]);
    }
    let mut plies = Table::new([">wrong at ply", ">games", ""]);
    let bins = check.histogram();
    let tallest = bins.iter().map(|&(_, games)| games).max().unwrap_or(1);
    for (range, games) in bins {
        let (first, last) = range.into_inner();
        let range = if first == last { first.to_string() } else { format!("{first}–{last}") };
        plies.row([range, grouped(games), bar(games, tallest)]);
    }
    for table in [causes, plies] {
        writeln!(out)?;
        table.print(out)?;
    }
    writeln!(
        out,
        "\nMoves are counted only up to each game's first fault. With `--at {}` in place of `check`, that game opens on screen at the fault.",
        check.faults[0].game
    )?;
    Ok(())
}
