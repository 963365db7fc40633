//! Throughput on one thread.

use super::{engine_table, unless_missing};
use crate::{
    bench::Bench,
    engine::Engine::{self, Fastokens, Gigatoken, Sentencepiece, Snaptokens, Tiktoken, Tokenizers, Toktok},
    job::Job,
    race::{Contest, Series},
    stats::geometric_mean,
    table::{BLANK, Table, Target, megabytes},
    texts::{self, CHINESE, CODE, ENGLISH},
    vocabulary::Vocabulary,
};
use anyhow::Result;
use std::fs;

const CAPTION: &str = "MB per CPU second, on one core: the first pass over documents of up to 100 KB, once loaded.";
const BEST_ROUNDS: &str = "By the best round of each";

pub fn measure_bpe(bench: &Bench) -> Result<Table> {
    let peers = [Fastokens, Gigatoken, Snaptokens, Tokenizers, Toktok, Tiktoken, Sentencepiece];
    let mut table = engine_table(CAPTION, "Input", &peers, &["÷ fastest peer", BEST_ROUNDS]);
    let mut ratios = Vec::<[f64; 2]>::new();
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
        let mean = |column: usize| geometric_mean(&Vec::from_iter(ratios.iter().map(|row| row[column])));
        cells.extend([0, 1].map(|column| Target::AtLeast(1.5).judge(mean(column))));
        table.row(format!("Geometric mean of {}", ratios.len()), cells);
    }
    Ok(table)
}

pub fn measure_other_models(bench: &Bench) -> Result<Table> {
    let peers = [Tokenizers, Sentencepiece];
    let mut table = engine_table(CAPTION, "Input", &peers, &["÷ peer", BEST_ROUNDS]);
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
    /// Adds the row, and returns mergewalk's speed over the fastest peer's if any gave the same ids: by the
    /// medians, and by the best rounds.
    fn measure(&self, bench: &Bench, peers: &[Engine], table: &mut Table) -> Result<Option<[f64; 2]>> {
        let corpus = bench.texts.get(self.corpus)?;
        let vocabulary = Vocabulary::find(bench, self.vocabulary)?;
        let documents = bench.scratch("documents.json");
        fs::write(&documents, serde_json::to_vec(&texts::documents(&corpus.text))?)?;
        let job = |engine, source| Job::Encode { engine, source, documents: documents.clone() };
        let contest = Contest::run(bench, &vocabulary, peers, job)?;

        let label = format!("{}, {}", self.name, corpus.name);
        let len = corpus.text.len() as f64;
        let mut cells = contest.cells(table, &label, peers, |series| megabytes(len / series.cpu_seconds()));
        let ratios = [Series::cpu_seconds, Series::least_cpu_seconds].map(|seconds| contest.lead(seconds));
        cells.extend(ratios.map(|ratio| ratio.map_or(BLANK.to_owned(), |ratio| self.target.judge(ratio))));
        table.row(label, cells);
        Ok(ratios[0].zip(ratios[1]).map(Into::into))
    }
}
