//! From PGN to ids, against python-chess from PGN to UCI.

use super::unless_missing;
use crate::{
    bench::Bench,
    job::Job,
    race,
    table::{BLANK, Table, Target, milliseconds},
};
use anyhow::{Result, ensure};
use mergewalk::{
    chess::{Continuations, Games, Scheme},
    load,
};
use std::{fs, path::Path};

const GAMES: usize = 4_000;
const PLIES: usize = 70;
/// How many times as many games show whether memory grows.
const REPEATS: usize = 25;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let scheme = Scheme::new(load::open("chess-uci")?, None)?;
    let [games, more, ids, uci] = ["games.pgn", "more.pgn", "ids.txt", "uci.txt"].map(|name| bench.scratch(name));
    let pgn = random_games(&scheme)?;
    fs::write(&more, pgn.repeat(REPEATS))?;
    fs::write(&games, pgn)?;
    let encode = |games: &Path, output: &Path| {
        let flags = ["chess", "encode", "--tokenizer=chess-uci", "--threads=1", "--force"].map(str::to_owned);
        let arguments =
            flags.into_iter().chain([games.display().to_string(), format!("--output={}", output.display())]);
        Job::Run { program: program.clone(), arguments: arguments.collect(), input: None, is_pinned: true }
    };
    let peer = Job::Chess { games: games.clone(), output: uci.clone() };
    let [few, many, peer] = race::each(bench, [encode(&games, &ids), encode(&more, &bench.scratch("more.txt")), peer]);
    let few = few?;
    let many = many?;

    let caption = format!(
        "{GAMES} games of up to {PLIES} random legal plies as PGN, on one core. mergewalk is timed from start to exit, \
         python-chess for its loop."
    );
    let mut table = Table::new(caption, &["What", "Wall ms", "Peak MB", "Times as fast"]);
    let peer = unless_missing(&mut table, "python-chess", peer)?;
    if peer.is_some() {
        let expected: Result<Vec<_>, _> =
            fs::read_to_string(uci)?.lines().map(|line| scheme.tokenizer.encode(line)).collect();
        let written: Result<Vec<_>, _> = fs::read_to_string(ids)?.lines().map(mergewalk::text::parse_ids).collect();
        ensure!(expected? == written?, "python-chess read other moves");
    }
    let cost =
        |series: &race::Series| [milliseconds(series.wall_seconds()), format!("{:.0}", series.peak_bytes() / 1e6)];
    let ratio = peer.as_ref().map(|peer| Target::AtLeast(30.0).judge(peer.wall_seconds() / few.wall_seconds()));
    table.row("`chess encode`", cost(&few).into_iter().chain([ratio.unwrap_or(BLANK.to_owned())]));
    table.row(format!("The same games {REPEATS} times"), cost(&many));
    peer.iter().for_each(|peer| table.row("python-chess", [milliseconds(peer.wall_seconds())]));
    Ok(table)
}

fn random_games(scheme: &Scheme) -> Result<String> {
    let continuations = Continuations::new(scheme.clone());
    let mut state = 1_u64;
    let mut pgn = String::new();
    for _ in 0..GAMES {
        let mut ids = Vec::new();
        for _ in 0..PLIES {
            let legal = continuations.after_ids(&ids)?.ids;
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            ids.extend(legal.get((state >> 33) as usize % legal.len().max(1)));
        }
        for game in Games::new(scheme.tokenizer.decode(&ids)?.as_bytes()) {
            pgn += &(game?.to_pgn() + "\n");
        }
    }
    Ok(pgn)
}
