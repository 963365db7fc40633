//! Measures mergewalk against other tokenizers and against its own targets. Linux only.
//!
//! A [section](sections) describes [jobs](job), which [`race`] runs in interleaved rounds, each in
//! a fresh process: this program again (see [`worker`]), or `peers.py`.

mod bench;
mod engine;
mod job;
mod race;
mod sections;
mod stats;
mod system;
mod table;
mod terminal;
mod texts;
mod vocabulary;
mod worker;

use anyhow::Result;
use bench::{Bench, Missing, Options};
use clap::{Parser, ValueEnum};
use sections::Section;
use std::{env, process::ExitCode};

/// Measures mergewalk against other tokenizers and its own targets, and prints Markdown tables
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// What to measure [default: everything]
    #[arg(value_name = "SECTION")]
    sections: Vec<Section>,
}

fn main() -> ExitCode {
    let result = match env::var(job::VARIABLE) {
        Ok(job) => worker::perform(&job).map(|()| ExitCode::SUCCESS),
        Err(_) => report(Arguments::parse()),
    };
    result.unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

/// A missed target is a result. Only a measurement that breaks makes the run fail.
fn report(Arguments { options, sections }: Arguments) -> Result<ExitCode> {
    let bench = Bench::new(options)?;
    println!("{}. Medians of interleaved rounds: {}.", system::describe()?, bench.options.rounds);
    let mut status = ExitCode::SUCCESS;
    for section in if sections.is_empty() { Section::value_variants() } else { &sections } {
        println!("\n## {}\n", section.title());
        match section.measure(&bench) {
            Ok(table) => print!("{table}"),
            Err(error) if error.is::<Missing>() => println!("Skipped: {error}."),
            Err(error) => {
                println!("Failed: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
