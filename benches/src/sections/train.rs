//! Training, against rustbpe. Both break ties the same way, so their rank files must be equal.

use super::unless_missing;
use crate::{
    bench::Bench,
    job::{Job, Run},
    race,
    table::{Table, Target, megabytes, milliseconds},
    texts::{ENGLISH, MB},
};
use anyhow::Result;
use std::fs;

const VOCAB_SIZE: usize = 32_768;
const GPT2_PATTERN: &str = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let [text, our_ranks, peer_ranks] =
        ["corpus.txt", "ours.tiktoken", "peer.tiktoken"].map(|name| bench.scratch(name));
    fs::write(&text, &corpus.text)?;
    let arguments = vec![
        "train".to_owned(),
        text.display().to_string(),
        format!("--vocab-size={VOCAB_SIZE}"),
        "--pattern=gpt2".to_owned(),
        "--threads=1".to_owned(),
        format!("--output={}", our_ranks.display()),
        "--force".to_owned(),
    ];
    let jobs = [
        Job::Run(Run::new(&program, arguments)),
        Job::Rustbpe { text, pattern: GPT2_PATTERN.to_owned(), vocab_size: VOCAB_SIZE, output: peer_ranks.clone() },
    ];
    let [ours, peer] = race::each(bench, jobs);
    let ours = ours?;

    let caption = format!(
        "{VOCAB_SIZE} tokens with the gpt2 pattern, on one core ({}). \
         mergewalk is timed from start to exit, rustbpe for its training call.",
        corpus.name
    );
    let mut table = Table::new(caption, &["Trainer", "CPU ms", "Peak MB", "Time ÷ mergewalk's"]);
    let peak = Target::AtMost(300.0).judge(ours.peak_bytes() / MB as f64);
    table.row("mergewalk", [milliseconds(ours.cpu_seconds()), peak]);
    if let Some(peer) = unless_missing(&mut table, "rustbpe", peer)? {
        let ratio = if fs::read(our_ranks)? == fs::read(peer_ranks)? {
            Target::AtLeast(2.0).judge(peer.cpu_seconds() / ours.cpu_seconds())
        } else {
            "other tokens".to_owned()
        };
        table.row("rustbpe", [milliseconds(peer.cpu_seconds()), megabytes(peer.peak_bytes()), ratio]);
    }
    Ok(table)
}
