//! What it costs that a text comes as short records.

use crate::{
    bench::Bench,
    job::{Job, Run},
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
    let [plain, long, short] = ["records.txt", "long.jsonl", "short.jsonl"].map(|name| bench.scratch(name));
    let parts = texts::cut(&corpus.text, RECORD_LEN, ' ');
    let parts = Vec::from_iter(parts.iter().copied().cycle().take(RECORDS));
    let text = parts.concat();
    fs::write(&plain, &text)?;
    fs::write(&long, as_records(&texts::documents(&text)))?;
    fs::write(&short, as_records(&parts))?;

    let caption = "MB of the file per wall second, with cl100k on one core. The long form of the text is one plain \
                   file, or records of 100 KB for a command that reads only records.";
    let mut table = Table::new(caption, &["A million records of up to 100 bytes", "Long form", "Records", "Ratio"]);
    for (name, command, long_form) in [
        ("count", "count --threads=1", &plain),
        ("count, with its tables", "count --threads=1 --format=json", &plain),
        ("compare -f", "compare --threads=1 -tcl100k -tgpt2 --format=json -f", &plain),
        ("encode --jsonl", "encode --jsonl -f", &long),
        ("data check", "data check --threads=1", &long),
        ("data export", "data export --threads=1", &long),
    ] {
        let job = |file: &Path| {
            let path = file.to_string_lossy();
            let field = (file != plain).then_some("--field=text");
            let arguments = command.split(' ').chain([&*path]).chain(field);
            Job::Run(Run { discards_output: true, ..Run::new(&program, arguments) })
        };
        let [as_long, as_short] = race::each(bench, [job(long_form), job(&short)]);
        let as_long = fs::metadata(long_form)?.len() as f64 / as_long?.wall_seconds();
        let as_short = fs::metadata(&short)?.len() as f64 / as_short?.wall_seconds();
        table.row(name, [megabytes(as_long), megabytes(as_short), Target::AtLeast(0.7).judge(as_short / as_long)]);
    }
    Ok(table)
}

fn as_records(texts: &[&str]) -> String {
    texts.iter().map(|text| format!("{}\n", serde_json::json!({ "text": text }))).collect()
}
