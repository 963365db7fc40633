//! How long the explorer makes a person wait.

mod script;

use super::unless_missing;
use crate::{
    bench::Bench,
    stats::{median, percentile},
    table::{BLANK, Table, Target, milliseconds},
    texts::{self, ENGLISH, KB, MB},
};
use anyhow::Result;
use script::Timings;
use std::{fs::File, path::Path};

/// One frame at 60 Hz, in milliseconds.
const FRAME: Target = Target::AtMost(16.0);
const STARTS_PER_ROUND: usize = 5;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let caption = "Wall milliseconds from a key to the frame that shows its effect, in a 120 × 40 pseudo-terminal, \
                   with cl100k. Pairs are the median and the 99th percentile of the keys of all rounds.";
    let headings = ["Action", "1 KB text", "1 MB text", "1 MB, 99th percentile", "÷ 1 KB's"];
    let mut table = Table::new(caption, &headings);
    let gemma3 = unless_missing(&mut table, "Search", bench.model("gemma3/tokenizer.json").map_err(Into::into))?;

    let mut small = Timings::default();
    let mut large = Timings::default();
    let text = bench.scratch("explored.txt");
    for _ in 0..bench.rounds() {
        for (len, timings) in [(KB, &mut small), (MB, &mut large)] {
            texts::write_repeated(File::create(&text)?, &corpus.text, len)?;
            timings.walk_and_type(&program, &text)?;
            timings.use_views(&program, &text)?;
            timings.jump(&program, &text)?;
            if let Some(gemma3) = &gemma3 {
                timings.search(&program, gemma3, &text)?;
            }
        }
    }

    for (action, small, large, most_growth) in [
        ("Step", &small.step, &large.step, Some(2.0)),
        ("Step back", &small.back, &large.back, Some(2.0)),
        ("Scroll", &small.scroll, &large.scroll, Some(2.0)),
        ("Search gemma3, to the matches", &small.search, &large.search, Some(2.0)),
        ("Type", &small.typing, &large.typing, None),
    ] {
        if !large.is_empty() {
            table.row(action, latency_cells(small, large, most_growth));
        }
    }
    for ((name, ..), (small, large)) in script::VIEWS.into_iter().zip(small.views.iter().zip(&large.views)) {
        table.row(name, latency_cells(small, large, None));
    }
    table.note(start_up(bench, &program)?);
    note_jump(&mut table, &small, &large);
    Ok(table)
}

fn latency_cells(small: &[f64], large: &[f64], most_growth: Option<f64>) -> [String; 4] {
    let [small, large] = [small, large].map(|seconds| [50, 99].map(|at| percentile(seconds.iter().copied(), at)));
    let [_, small_tail] = small;
    let [_, large_tail] = large;
    [
        small.map(milliseconds).join(", "),
        large.map(milliseconds).join(", "),
        FRAME.judge(large_tail * 1e3),
        most_growth.map_or(BLANK.to_owned(), |most| Target::AtMost(most).judge(large_tail / small_tail)),
    ]
}

fn start_up(bench: &Bench, program: &Path) -> Result<String> {
    let start = |_| Ok((script::version(program)? * 1e3, script::first_frame(program)? * 1e3));
    let (versions, frames): (Vec<f64>, Vec<f64>) =
        (0..bench.rounds() * STARTS_PER_ROUND).map(start).collect::<Result<_>>()?;
    let version = median(versions);
    let frame = median(frames);
    let verdict = Target::AtMost((3.0 * version).max(30.0)).judge(frame);
    Ok(format!("First frame, in ms: {verdict}. That is {:.2} times `--version`, at {version:.2} ms.", frame / version))
}

fn note_jump(table: &mut Table, small: &Timings, large: &Timings) {
    let longest = percentile(large.during_jump.iter().copied(), 100) * 1e3;
    let keys = large.during_jump.len();
    table.note(format!("Jumping to the end of 1 MB, the longest wait among {keys} keys: {longest:.1} ms."));
    let [small, large] = [small, large].map(|timings| median(timings.peak_bytes.iter().copied()) / MB as f64);
    table.note(format!(
        "Peak memory after that jump, in bytes per input byte: {}, or {:.2} beyond the peak on 1 KB.",
        Target::AtMost(100.0).judge(large),
        large - small
    ));
}
