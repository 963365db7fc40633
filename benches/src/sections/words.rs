//! Texts that no pattern splits, where naive merging takes quadratic time.

use super::engine_table;
use crate::{
    bench::Bench,
    engine::Engine,
    job::Job,
    race::Contest,
    table::{BLANK, Table, Target, milliseconds},
    texts::MB,
    vocabulary::Vocabulary,
};
use anyhow::Result;
use std::fs;

const PEERS: [Engine; 1] = [Engine::Tiktoken];

pub fn measure(bench: &Bench) -> Result<Table> {
    let caption = "CPU milliseconds for one word with cl100k.";
    let mut table = engine_table(caption, "Word", &PEERS, &["Speed ÷ peer's", "Time ÷ 1 MB's"]);
    let longest = 10 * MB;
    for (name, word) in [
        ("one letter", "a".repeat(longest)),
        ("spaces", " ".repeat(longest)),
        ("random letters", random_letters(longest)),
    ] {
        let short = encode(bench, &word[..MB], &PEERS)?;
        let speed = short.fastest_peer().map(|peer| peer.cpu_seconds() / short.ours.cpu_seconds());
        let speed = speed.map_or(BLANK.to_owned(), |speed| Target::AtLeast(3.0).judge(speed));
        add_row(&mut table, format!("{name}, 1 MB"), &short, [speed, BLANK.to_owned()]);

        // No target needs the peer here, and it would take most of the benchmark's time.
        let long = encode(bench, &word, &[])?;
        let growth = Target::AtMost(15.0).judge(long.ours.cpu_seconds() / short.ours.cpu_seconds());
        add_row(&mut table, format!("{name}, 10 MB"), &long, [BLANK.to_owned(), growth]);
    }
    Ok(table)
}

fn encode(bench: &Bench, word: &str, peers: &[Engine]) -> Result<Contest> {
    let documents = bench.scratch("word.json");
    fs::write(&documents, serde_json::to_vec(&[word])?)?;
    let vocabulary = Vocabulary { built_in: Some("cl100k"), ..Vocabulary::default() };
    let job = |engine, source| Job::Encode { engine, source, documents: documents.clone() };
    Contest::run(bench, &vocabulary, peers, job)
}

fn add_row(table: &mut Table, label: String, contest: &Contest, ratios: [String; 2]) {
    let times = contest.cells(table, &label, &PEERS, |series| milliseconds(series.cpu_seconds()));
    table.row(label, times.into_iter().chain(ratios));
}

/// The same letters in every run, from a linear congruential generator.
fn random_letters(len: usize) -> String {
    let mut state = 0u64;
    let letter = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        char::from(b'a' + ((state >> 33) % 26) as u8)
    };
    (0..len).map(letter).collect()
}
