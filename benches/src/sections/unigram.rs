//! Unigram's training, against sentencepiece's with the same split.

use super::unless_missing;
use crate::{
    bench::Bench,
    job::{Job, Run},
    race,
    table::{Table, Target, megabytes, milliseconds},
    texts::ENGLISH,
};
use anyhow::Result;
use std::fs;

const VOCAB_SIZE: usize = 8000;
const HELD_OUT_EVERY: usize = 20;
/// sentencepiece reads a line at a time, and starts a word at each space.
const PATTERN: &str = r" ?[^ \n]+| |\n";

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let [text, held_out, output] = ["corpus.txt", "held-out.txt", "unigram.json"].map(|name| bench.scratch(name));
    let lines = |is_held_out: bool| {
        let own = corpus.text.lines().enumerate().filter(|(number, _)| (number % HELD_OUT_EVERY == 0) == is_held_out);
        Vec::from_iter(own.map(|(_, line)| line))
    };
    fs::write(&text, lines(false).join("\n"))?;
    fs::write(&held_out, lines(true).join("\n"))?;
    let arguments = vec![
        "train".to_owned(),
        text.display().to_string(),
        "--algorithm=unigram".to_owned(),
        format!("--vocab-size={VOCAB_SIZE}"),
        format!("--pattern={PATTERN}"),
        "--threads=1".to_owned(),
        format!("--output={}", output.display()),
        "--force".to_owned(),
    ];
    let jobs = [Job::Run(Run::new(&program, arguments)), Job::SentencePiece { text, held_out, vocab_size: VOCAB_SIZE }];
    let [ours, peer] = race::each(bench, jobs);
    let ours = ours?;
    let tokenizer = mergewalk::load::open(&output.to_string_lossy())?;
    let tokens = lines(true).into_iter().map(|line| Ok(tokenizer.encode(line)?.len())).sum::<Result<usize>>()?;

    let caption = format!(
        "{VOCAB_SIZE} tokens on one core, with one line in {HELD_OUT_EVERY} held out ({}). \
         mergewalk is timed from start to exit, sentencepiece for its training call.",
        corpus.name
    );
    let headings =
        ["Trainer", "CPU ms", "Peak MB", "Held-out tokens", "Time ÷ mergewalk's", "mergewalk's tokens ÷ these"];
    let mut table = Table::new(caption, &headings);
    table.row("mergewalk", [milliseconds(ours.cpu_seconds()), megabytes(ours.peak_bytes()), tokens.to_string()]);
    if let Some(peer) = unless_missing(&mut table, "sentencepiece", peer)? {
        let cells = [
            milliseconds(peer.cpu_seconds()),
            megabytes(peer.peak_bytes()),
            peer.answer().to_owned(),
            Target::AtLeast(1.0).judge(peer.cpu_seconds() / ours.cpu_seconds()),
            Target::AtMost(1.02).judge(tokens as f64 / peer.answer().parse::<f64>()?),
        ];
        table.row("sentencepiece", cells);
    }
    Ok(table)
}
