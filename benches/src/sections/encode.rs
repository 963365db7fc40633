//! Throughput on one thread.

use super::{engine_table, unless_missing};
use crate::{
    bench::Bench,
    engine::Engine::{self, Fastokens, Gigatoken, Sentencepiece, Snaptokens, Tiktoken, Tokenizers, Toktok},
    job::Job,
    race::Contest,
    stats::geometric_mean,
    table::{BLANK, Table, Target, megabytes},
    texts::{self, CHINESE, CODE, ENGLISH},
    vocabulary::Vocabulary,
};
use anyhow::Result;
use std::fs;

const CAPTION: &str = "MB per CPU second, on one core: the first pass over documents of up to 100 KB, once loaded.";

pub fn measure_bpe(bench: &Bench) -> Result<Table> {
    let peers = [Fastokens, Gigatoken, Snaptokens, Tokenizers, Toktok, Tiktoken, Sentencepiece];
    let mut table = engine_table(CAPTION, "Input", &peers, &["÷ fastest peer"]);
    let mut ratios = Vec::new();
    for (name, vocabulary, corpus) in [
        ("gpt2", "gpt2", ENGLISH),
        ("cl100k", "cl100k", ENGLISH),
        ("cl100k", "cl100k", CODE),
        ("cl100k", "cl100k", CHINESE),
        ("o200k", "o200k", ENGLISH),
        ("Mistral v1", "mistral/tokenizer.model.v1", ENGLISH),
        ("qwen3", "qwen3/tokenizer.json", CODE),
        ("qwen3", "qwen3/tokenizer.json", CHINESE),
    ] {
        let ratio = Row { name, vocabulary, corpus, target: Target::AtLeast(1.1) }.measure(bench, &peers, &mut table);
        ratios.extend(unless_missing(&mut table, name, ratio)?.flatten());
    }
    if !ratios.is_empty() {
        let mut cells = vec![String::new(); 1 + peers.len()];
        cells.push(Target::AtLeast(1.5).judge(geometric_mean(&ratios)));
        table.row(format!("Geometric mean of {}", ratios.len()), cells);
    }
    Ok(table)
}

pub fn measure_other_models(bench: &Bench) -> Result<Table> {
    let peers = [Tokenizers, Sentencepiece];
    let mut table = engine_table(CAPTION, "Input", &peers, &["÷ peer"]);
    for (name, vocabulary, least) in [
        ("bert WordPiece", "bert/tokenizer.json", 3.0),
        ("t5 Unigram", "t5/tokenizer.json", 3.0),
        ("t5 spiece.model", "t5/spiece.model", 1.5),
    ] {
        let row = Row { name, vocabulary, corpus: ENGLISH, target: Target::AtLeast(least) };
        let ratio = row.measure(bench, &peers, &mut table);
        unless_missing(&mut table, name, ratio)?;
    }
    Ok(table)
}

struct Row {
    name: &'static str,
    vocabulary: &'static str,
    corpus: &'static str,
    target: Target,
}

impl Row {
    /// Adds the row, and returns mergewalk's speed over the fastest peer's if any gave the same ids.
    fn measure(&self, bench: &Bench, peers: &[Engine], table: &mut Table) -> Result<Option<f64>> {
        let corpus = bench.texts.get(self.corpus)?;
        let vocabulary = Vocabulary::find(bench, self.vocabulary)?;
        let documents = bench.scratch("documents.json");
        fs::write(&documents, serde_json::to_vec(&texts::documents(&corpus.text))?)?;
        let job = |engine, source| Job::Encode { engine, source, documents: documents.clone() };
        let contest = Contest::run(bench, &vocabulary, peers, job)?;

        let label = format!("{}, {}", self.name, corpus.name);
        let len = corpus.text.len() as f64;
        let mut cells = contest.cells(table, &label, peers, |series| megabytes(len / series.cpu_seconds()));
        let ratio = contest.fastest_peer().map(|peer| peer.cpu_seconds() / contest.ours.cpu_seconds());
        cells.push(ratio.map_or(BLANK.to_owned(), |ratio| self.target.judge(ratio)));
        table.row(label, cells);
        Ok(ratio)
    }
}
