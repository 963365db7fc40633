//! What a second thread gains.

use crate::{
    bench::Bench,
    job::{Job, Run},
    race,
    table::{Table, Target, milliseconds},
    texts::{self, ENGLISH, MB},
};
use anyhow::{Result, ensure};
use std::fs::File;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let file = bench.scratch("100MB.txt");
    texts::write_repeated(File::create(&file)?, &corpus.text, 100 * MB)?;
    let count = |threads: &str| {
        Job::Run(Run {
            is_pinned: false,
            ..Run::new(&program, ["count", "--threads", threads, &file.to_string_lossy()])
        })
    };
    let [one, two] = race::each(bench, [count("1"), count("2")]);
    let one = one?;
    let two = two?;
    ensure!(one.answer() == two.answer(), "one thread counted {}, and two {}", one.answer(), two.answer());

    let caption = "Wall milliseconds for `mergewalk count` with cl100k, from start to exit.";
    let mut table = Table::new(caption, &["Input", "One thread", "Two threads", "Speed-up"]);
    let [one, two] = [one.wall_seconds(), two.wall_seconds()];
    let cells = [milliseconds(one), milliseconds(two), Target::AtLeast(1.8).judge(one / two)];
    table.row(format!("{}, repeated to 100 MB", corpus.name), cells);
    Ok(table)
}
