//! `mergewalk chess stats`

use super::{GameFile, ModelInput, TOKENIZER_HELP};
use crate::cli::{
    Status,
    args::{Format, SpecialTokens, Tokenizers},
    costs::two_places,
    output::{Output, error, note},
    progress::Reading,
    table::Table,
};
use anyhow::{Context, Result, bail};
use clap::Args;
use mergewalk::{
    chess::{self, Scheme, SchemeStats, StatsNotice},
    corpus::Corpus,
    text::{counted, grouped, short_names},
};
use std::{cmp::Reverse, io::Write, num::NonZeroUsize};

const MAX_LISTED: usize = 8;
const BAR_WIDTH: usize = 8;

/// Compare what tokenizers make of a file of games
#[derive(Args)]
#[command(
    mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_values(Scheme::built_in_names())),
    after_help = "\
Examples:
  mergewalk chess stats games.pgn
  mergewalk chess stats -t chess-atomic -t cl100k --context 512 games.pgn
  mergewalk chess stats -t vocab.json --notation uci --format json games.jsonl"
)]
pub struct Stats {
    #[command(flatten)]
    input: GameFile,
    #[command(flatten)]
    model: ModelInput,
    /// How to print the figures
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Input")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Stats {
    pub(super) fn run(self) -> Result<Status> {
        let schemes = self.tokenizers.open_all()?.into_iter().map(|tokenizer| self.model.writing.scheme_for(tokenizer));
        let schemes = schemes.collect::<Result<Vec<_>>>()?;
        let stats = self.scan(&schemes)?;
        let results = Results { stats: &stats, schemes: &schemes };
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&stats)?,
            Format::Table => results.print(&mut out)?,
        }
        out.finish(Status::fine_if(stats.failures == 0 && stats.schemes.iter().all(|scheme| scheme.failures == 0)))
    }

    fn scan(&self, schemes: &[Scheme]) -> Result<chess::Stats> {
        let decoder = self.input.reading.of_ids(schemes[0].tokenizer.clone(), Some(schemes[0].writing().clone()));
        let games = self.input.games(self.tokenizers.are_named.then_some(decoder))?;
        let games =
            if schemes.iter().any(|scheme| scheme.writing().uses_ratings()) { games.with_ratings() } else { games };
        let mut reading =
            Reading::start("reading", self.input.file.as_ref().and_then(|path| Corpus::new([path]).byte_len()));
        let stats =
            chess::stats(
                games,
                schemes,
                self.special.options(),
                self.model.context,
                self.threads,
                |notice| match notice {
                    StatsNotice::Reading(notice) => reading.notice(notice),
                    StatsNotice::Bad(bad) => reading.fail(|| self.input.reading.report(&bad)),
                    StatsNotice::Unencodable { number, scheme, error: cause } => {
                        let name = &schemes[scheme].tokenizer.about().name;
                        reading.fail(|| error(&format!("{}, game {number}, with {name}: {cause}", self.input.name())));
                    }
                },
            );
        reading.finish();
        let stats = stats.with_context(|| self.input.cannot_read())?;
        if stats.games == 0 {
            bail!("{} has no games{}", self.input.name(), if stats.failures > 0 { " that can be read" } else { "" });
        }
        let scheme_failures = schemes
            .iter()
            .zip(&stats.schemes)
            .map(|(scheme, stats)| (stats.failures, format!("encoded with {}", scheme.tokenizer.about().name)));
        for (failures, done) in [(stats.failures, "read".to_owned())].into_iter().chain(scheme_failures) {
            if failures > 0 {
                note(&format!("the figures leave out {} that could not be {done}", counted(failures, "game")));
            }
        }
        Ok(stats)
    }
}

struct Results<'a> {
    stats: &'a chess::Stats,
    schemes: &'a [Scheme],
}

impl Results<'_> {
    fn each(&self) -> impl Iterator<Item = (&Scheme, &SchemeStats)> {
        self.schemes.iter().zip(&self.stats.schemes)
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let names = Vec::from_iter(self.schemes.iter().map(|scheme| &*scheme.tokenizer.about().name));
        short_names(names).into_iter().map(str::to_owned)
    }

    fn print(&self, out: &mut Output) -> Result<()> {
        let plies = if self.stats.plies == 1 { "ply" } else { "plies" };
        writeln!(out, "{}, {} {plies}", counted(self.stats.games, "game"), grouped(self.stats.plies))?;
        out.account(&self.stats.account)?;
        for table in [self.totals(), self.losses(), self.histogram()] {
            writeln!(out)?;
            table.print(out)?;
        }
        Ok(())
    }

    fn totals(&self) -> Table {
        let over = format!(">over {}", grouped(self.stats.context));
        let mut table =
            Table::new(["tokenizer", "notation", ">tokens", ">per ply", &over, ">round trips", ">unknown", ">dropped"]);
        for (name, (scheme, stats)) in self.names().zip(self.each()) {
            table.row([
                name,
                scheme.writing().name().to_owned(),
                grouped(stats.tokens),
                two_places(stats.tokens_per_ply),
                grouped(stats.over_context),
                grouped(stats.round_trips),
                grouped(stats.unknown),
                grouped(stats.dropped),
            ]);
        }
        table
    }

    /// Which tokens go unused, and which characters are dropped.
    fn losses(&self) -> Table {
        let drops_any = self.stats.schemes.iter().any(|stats| stats.dropped > 0);
        let mut table =
            Table::new(["tokenizer", ">unused tokens", "", if drops_any { "dropped characters" } else { "" }]);
        for (name, (scheme, stats)) in self.names().zip(self.each()) {
            let vocab = scheme.tokenizer.vocab();
            let named =
                stats.unused.iter().filter(|_| stats.unused.len() <= MAX_LISTED).filter_map(|&id| vocab.token(id));
            let mut dropped: Vec<_> = stats.dropped_characters.iter().collect();
            dropped.sort_by_key(|&(_, &count)| Reverse(count));
            table.row([
                name,
                format!("{} of {}", grouped(stats.unused.len()), grouped(vocab.len())),
                named.map(|token| token.to_string()).collect::<Vec<_>>().join(" "),
                dropped.iter().map(|(c, _)| c.to_string()).collect::<Vec<_>>().join(" "),
            ]);
        }
        table
    }

    fn histogram(&self) -> Table {
        let schemes = &self.stats.schemes;
        let mut table = Table::new([">tokens".to_owned()].into_iter().chain(self.names()));
        for (index, bin) in schemes[0].histogram.iter().enumerate() {
            let cells = schemes.iter().map(|scheme| {
                let tallest = scheme.histogram.iter().map(|bin| bin.games).max().unwrap_or(0);
                match scheme.histogram[index].games {
                    0 => String::new(),
                    games => {
                        format!("{:>digits$} {}", grouped(games), bar(games, tallest), digits = grouped(tallest).len())
                    }
                }
            });
            table.row([format!("{}–{}", bin.min, bin.max)].into_iter().chain(cells));
        }
        table
    }
}

pub fn bar(value: usize, full: usize) -> String {
    let eighths = (value * BAR_WIDTH * 8).div_ceil(full);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
