//! The parts of the report. Each measures one target and returns a table.

mod chats;
mod chess;
mod encode;
mod explorer;
mod load;
mod memory;
mod records;
mod threads;
mod train;
mod unigram;
mod words;

use crate::{
    bench::{Bench, Missing},
    engine::Engine,
    table::Table,
};
use anyhow::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Section {
    /// BPE on one thread, against the fastest peer
    Encode,
    /// WordPiece and Unigram, against tokenizers and sentencepiece
    Models,
    /// The time and memory that opening a tokenizer.json takes
    Load,
    /// Words of 1 MB and 10 MB, against tiktoken-rs
    Words,
    /// `count` on two threads against one
    Threads,
    /// `count` on a million short records against one file of the same text
    Records,
    /// The peak of `count` on 1 GB against 100 MB
    Memory,
    /// `train` against rustbpe
    Train,
    /// `train --algorithm unigram` against sentencepiece
    Unigram,
    /// `count` and `encode --jsonl` on conversations, against transformers
    Chats,
    /// `data export` against TRL
    Export,
    /// `chess encode` against python-chess, and `chess next`
    Chess,
    /// From a key to its frame, in a pseudo-terminal
    Explorer,
}

impl Section {
    pub fn title(self) -> &'static str {
        match self {
            Section::Encode => "Encoding",
            Section::Models => "WordPiece and Unigram",
            Section::Load => "Loading",
            Section::Words => "Long words",
            Section::Threads => "Threads",
            Section::Records => "Short records",
            Section::Memory => "Memory",
            Section::Train => "Training",
            Section::Unigram => "Training Unigram",
            Section::Chats => "Conversations",
            Section::Export => "Preparing a dataset",
            Section::Chess => "Chess",
            Section::Explorer => "Explorer",
        }
    }

    pub fn measure(self, bench: &Bench) -> Result<Table> {
        match self {
            Section::Encode => encode::measure_bpe(bench),
            Section::Models => encode::measure_other_models(bench),
            Section::Load => load::measure(bench),
            Section::Words => words::measure(bench),
            Section::Threads => threads::measure(bench),
            Section::Records => records::measure(bench),
            Section::Memory => memory::measure(bench),
            Section::Train => train::measure(bench),
            Section::Unigram => unigram::measure(bench),
            Section::Chats => chats::measure(bench),
            Section::Export => chats::measure_export(bench),
            Section::Chess => chess::measure(bench),
            Section::Explorer => explorer::measure(bench),
        }
    }
}

/// A table with a column for mergewalk and each peer, between `first` and `last`.
fn engine_table(caption: &str, first: &str, peers: &[Engine], last: &[&str]) -> Table {
    let mut headings = vec![first, Engine::Mergewalk.name()];
    headings.extend(peers.iter().map(|peer| peer.name()));
    headings.extend(last);
    Table::new(caption, &headings)
}

/// Turns a missing input into a note, so that the other rows are still measured.
fn unless_missing<T>(table: &mut Table, label: &str, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Missing>() => {
            table.note(format!("{label} skipped: {error}."));
            Ok(None)
        }
        result => result.map(Some),
    }
}
