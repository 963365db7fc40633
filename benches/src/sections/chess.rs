//! From PGN to ids, against python-chess from PGN to UCI.

use super::unless_missing;
use crate::{
    bench::Bench,
    job::{Job, Run},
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
const POSITIONS_PER_GAME: usize = 4;
/// How many times as many games show whether memory grows.
const REPEATS: usize = 25;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let scheme = Scheme::new(load::open("chess-uci")?, None)?;
    let [games, more, ids, uci] = ["games.pgn", "more.pgn", "ids.txt", "uci.txt"].map(|name| bench.scratch(name));
    let pgn = random_games(&scheme)?;
    fs::write(&more, pgn.repeat(REPEATS))?;
    fs::write(&games, pgn)?;
    let [model, spelled, prefixes] = ["scheme", "spelled.txt", "prefixes.jsonl"].map(|name| bench.scratch(name));
    fs::write(&prefixes, write_model(&model, &fs::read(&games)?)?)?;
    let run = |command: &str, tokenizer: &Path, more: &[String]| {
        let arguments = command.split(' ').map(str::to_owned).chain([format!("--tokenizer={}", tokenizer.display())]);
        Job::Run(Run::new(&program, arguments.chain(more.iter().cloned())))
    };
    let encode = |tokenizer: &Path, games: &Path, output: &Path| {
        run(
            "chess encode --threads=1 --force",
            tokenizer,
            &[games.display().to_string(), format!("--output={}", output.display())],
        )
    };
    let built_in = Path::new("chess-uci");
    let [few, many, by_scheme, next, peer] = race::each(
        bench,
        [
            encode(built_in, &games, &ids),
            encode(built_in, &more, &bench.scratch("more.txt")),
            encode(&model, &games, &spelled),
            run("chess next --jsonl", &model, &[format!("--file={}", prefixes.display())]),
            Job::Chess { games: games.clone(), output: uci.clone() },
        ],
    );
    let few = few?;
    let many = many?;
    let by_scheme = by_scheme?;
    let next = next?;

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
    for (label, series) in [("`chess encode` with a scheme of four tokens", &by_scheme), ("`chess encode`", &few)] {
        let ratio = peer.as_ref().map(|peer| Target::AtLeast(30.0).judge(peer.wall_seconds() / series.wall_seconds()));
        table.row(label, cost(series).into_iter().chain([ratio.unwrap_or(BLANK.to_owned())]));
    }
    table.row(format!("The same games {REPEATS} times"), cost(&many));
    peer.iter().for_each(|peer| table.row("python-chess", [milliseconds(peer.wall_seconds())]));
    ensure!(next.answer().lines().count() == GAMES * POSITIONS_PER_GAME, "`chess next` left a position unanswered");
    let microseconds = Target::AtMost(100.0).judge(1e6 * next.wall_seconds() / (GAMES * POSITIONS_PER_GAME) as f64);
    table.note(format!(
        "Microseconds for `chess next --jsonl` on a position, given as that scheme's ids: {microseconds}."
    ));
    Ok(table)
}

/// Writes a vocabulary with a scheme, and gives records with the first ids of each game, cut at even intervals.
fn write_model(folder: &Path, pgn: &[u8]) -> Result<String> {
    let squares =
        ('a'..='h').flat_map(|file| (1..=8).flat_map(move |rank| ["f", "t"].map(|end| format!("{file}{rank}_{end}"))));
    let tokens = "WP WN WB WR WQ WK BP BN BB BR BQ BK q r b n".split(' ').map(str::to_owned).chain(squares);
    fs::create_dir_all(folder)?;
    fs::write(folder.join("vocab.json"), serde_json::to_string(&Vec::from_iter(tokens))?)?;
    fs::write(
        folder.join("chess.json"),
        r#"{"version": 1, "move": ["{side}{piece}", "{from}_f", "{to}_t", "{promotion}"]}"#,
    )?;
    let scheme = Scheme::new(load::open(&folder.to_string_lossy())?, None)?;
    let mut records = String::new();
    for game in Games::new(pgn) {
        let ids = scheme.encoder().encode(&game?, Default::default())?;
        let cuts = (1..=POSITIONS_PER_GAME).map(|part| part * ids.len() / POSITIONS_PER_GAME);
        records.extend(cuts.map(|cut| format!("{{\"ids\": {:?}}}\n", &ids[..cut])));
    }
    Ok(records)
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
