//! The cost of opening a `tokenizer.json`.

use super::{engine_table, unless_missing};
use crate::{
    bench::Bench,
    engine::Engine::{Fastokens, Gigatoken, Snaptokens, Tokenizers},
    job::Job,
    race::{Contest, Series},
    table::{Table, Target, megabytes, milliseconds},
    vocabulary::Vocabulary,
};
use anyhow::Result;

pub fn measure(bench: &Bench) -> Result<Table> {
    let peers = [Fastokens, Gigatoken, Snaptokens, Tokenizers];
    let caption = "CPU time and added peak memory, on one core, up to and including encoding one word.";
    let mut table = engine_table(caption, "File", &peers, &["Time ÷ fastest peer's", "Memory ÷ that peer's"]);
    for file in ["gpt2/tokenizer.json", "qwen3/tokenizer.json", "gemma3/tokenizer.json"] {
        let Some(vocabulary) = unless_missing(&mut table, file, Vocabulary::find(bench, file))? else { continue };
        let job = |engine, source| Job::Load { engine, source };
        let contest = Contest::run(bench, &vocabulary, &peers, job)?;
        let mut cells = contest.cells(&mut table, file, &peers, time_and_memory);
        if let Some(peer) = contest.fastest_peer() {
            cells.push(Target::AtMost(1.0 / 3.0).judge(contest.ours.cpu_seconds() / peer.cpu_seconds()));
            cells.push(Target::AtMost(1.0).judge(contest.ours.peak_bytes() / peer.peak_bytes()));
        }
        table.row(file, cells);
    }
    Ok(table)
}

fn time_and_memory(series: &Series) -> String {
    format!("{} ms, {} MB", milliseconds(series.cpu_seconds()), megabytes(series.peak_bytes()))
}
