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
    let bytes = |file: &Path| fs::metadata(file).map(|file| file.len() as f64);
    let caption = "MB of the file per wall second, with cl100k on one core.";
    let mut table =
        Table::new(caption, &["A million records of up to 100 bytes", "As one text", "As JSON Lines", "Ratio"]);
    for (name, command) in [
        ("count", &["count"][..]),
        ("count, with its tables", &["count", "--format=json"]),
        ("compare -f", &["compare", "-tcl100k", "-tgpt2", "--format=json", "-f"]),
    ] {
        let job = |file: &Path, flags: &[&str]| Job::Run {
            program: program.clone(),
            arguments: [command, &[&file.to_string_lossy(), "--threads=1"], flags]
                .concat()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            input: None,
            is_pinned: true,
        };
        let [text, records] = race::each(bench, [job(&plain, &[]), job(&lines, &["--field=text"])]);
        let text = bytes(&plain)? / text?.wall_seconds();
        let records = bytes(&lines)? / records?.wall_seconds();
        table.row(name, [megabytes(text), megabytes(records), Target::AtLeast(0.7).judge(records / text)]);
    }
    Ok(table)
}
