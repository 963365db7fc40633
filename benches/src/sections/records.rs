//! What it costs that a text comes as short records.

use crate::{
    bench::Bench,
    job::Job,
    race,
    table::{Table, Target, megabytes},
    texts::{self, ENGLISH},
};
use anyhow::Result;
use std::{fs, path::Path};

const RECORDS: usize = 1_000_000;
const RECORD_LEN: usize = 100;

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let [plain, lines] = ["records.txt", "records.jsonl"].map(|name| bench.scratch(name));
    let parts = texts::cut(&corpus.text, RECORD_LEN, ' ');
    let parts = Vec::from_iter(parts.iter().copied().cycle().take(RECORDS));
    fs::write(&plain, parts.concat())?;
    fs::write(
        &lines,
        String::from_iter(parts.iter().map(|text| format!("{}\n", serde_json::json!({ "text": text })))),
    )?;
    let count = |file: &Path, flags: &[&str]| Job::Run {
        program: program.clone(),
        arguments: ["count", "--threads=1", &file.to_string_lossy()]
            .iter()
            .chain(flags)
            .map(|&word| word.into())
            .collect(),
        input: None,
        is_pinned: true,
    };
    let [text, records] = race::each(bench, [count(&plain, &[]), count(&lines, &["--field=text"])]);
    let text = fs::metadata(plain)?.len() as f64 / text?.wall_seconds();
    let records = fs::metadata(lines)?.len() as f64 / records?.wall_seconds();

    let caption = "MB of the file per wall second, for `mergewalk count` with cl100k on one core.";
    let mut table = Table::new(caption, &["Input", "As one text", "As JSON Lines", "Ratio"]);
    let cells = [megabytes(text), megabytes(records), Target::AtLeast(0.5).judge(records / text)];
    table.row(format!("{}, a million times up to {RECORD_LEN} bytes", corpus.name), cells);
    Ok(table)
}
