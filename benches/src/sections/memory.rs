//! Whether counting streams in bounded memory.

use crate::{
    bench::Bench,
    job::{Job, Piped, Run},
    race,
    table::{Table, Target, megabytes},
    texts::{ENGLISH, MB},
};
use anyhow::Result;
use std::fs;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let text = bench.scratch("corpus.txt");
    fs::write(&text, &corpus.text)?;
    let count = |len| {
        Job::Run(Run {
            input: Some(Piped { text: text.clone(), len }),
            is_pinned: false,
            ..Run::new(&program, ["count"])
        })
    };
    let [small, large] = race::each(bench, [count(100 * MB), count(1000 * MB)]);
    let small = small?.peak_bytes();
    let large = large?.peak_bytes();

    let caption = "Peak MB of `mergewalk count` with cl100k, on all cores, reading a pipe.";
    let mut table = Table::new(caption, &["Input", "100 MB", "1 GB", "Growth"]);
    let cells = [megabytes(small), megabytes(large), Target::AtMost(1.5).judge(large / small)];
    table.row(format!("{}, repeated", corpus.name), cells);
    Ok(table)
}
