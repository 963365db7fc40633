//! Short conversations through Qwen3's chat template, against transformers on a batch, and against TRL.

use super::unless_missing;
use crate::{
    bench::Bench,
    job::{Job, Run},
    race,
    table::{BLANK, Table, Target, megabytes, milliseconds},
    texts::ENGLISH,
};
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::fs;

const CHATS: usize = 50_000;
const WORDS_IN_A_MESSAGE: usize = 12;

#[derive(Deserialize, PartialEq)]
struct Encoded {
    ids: Vec<u32>,
}

pub fn measure(bench: &Bench) -> Result<Table> {
    let program = bench.program()?;
    let corpus = bench.texts.get(ENGLISH)?;
    let model = bench.model("qwen3/tokenizer_config.json")?.with_file_name("");
    let [chats, peer_ids] = ["chats.jsonl", "ids.jsonl"].map(|name| bench.scratch(name));
    fs::write(&chats, conversations(&corpus.text))?;
    let run = |command: &[&str]| {
        let files = [chats.display().to_string(), format!("--tokenizer={}", model.display())];
        Job::Run(Run::new(&program, command.iter().map(|&word| word.to_owned()).chain(files)))
    };
    let jobs = [
        run(&["count", "--field=messages"]),
        run(&["encode", "--jsonl", "--file"]),
        Job::Transformers { model: model.clone(), chats: chats.clone(), output: peer_ids.clone() },
    ];
    let [count, encode, peer] = race::each(bench, jobs);
    let count = count?;
    let encode = encode?;

    let caption = format!(
        "{CHATS} chats of two or four short messages ({}) with Qwen3's template, on one core. mergewalk is timed \
         from start to exit, transformers for its one call of `apply_chat_template`.",
        corpus.name
    );
    let mut table = Table::new(caption, &["What", "Wall ms", "Chats a second", "Times as fast"]);
    let peer = unless_missing(&mut table, "transformers", peer)?;
    if let Some(peer) = &peer {
        ensure!(count.answer() == peer.answer(), "counted {}, and transformers {}", count.answer(), peer.answer());
        ensure!(ids(encode.answer())? == ids(&fs::read_to_string(peer_ids)?)?, "transformers gave other ids");
    }
    let speed = |seconds: f64| [milliseconds(seconds), format!("{:.0}", CHATS as f64 / seconds)];
    for (label, seconds, target) in
        [("`count`", count.wall_seconds(), 10.0), ("`encode --jsonl`", encode.wall_seconds(), 3.0)]
    {
        let ratio = peer.as_ref().map(|peer| Target::AtLeast(target).judge(peer.wall_seconds() / seconds));
        table.row(label, speed(seconds).into_iter().chain([ratio.unwrap_or(BLANK.to_owned())]));
    }
    peer.iter().for_each(|peer| table.row("transformers", speed(peer.wall_seconds())));
    Ok(table)
}

pub fn measure_export(bench: &Bench) -> Result<Table> {
    let corpus = bench.texts.get(ENGLISH)?;
    let model = bench.model("qwen3/tokenizer_config.json")?.with_file_name("");
    let [chats, ours, theirs] = ["chats.jsonl", "ours.jsonl", "theirs.jsonl"].map(|name| bench.scratch(name));
    fs::write(&chats, conversations(&corpus.text))?;
    let flags = ["data", "export", "--trainer=trl", "--threads=1", "--force"].map(str::to_owned);
    let files = [
        chats.display().to_string(),
        format!("--tokenizer={}", model.display()),
        format!("--output={}", ours.display()),
    ];
    let export = Job::Run(Run::new(&bench.program()?, flags.into_iter().chain(files)));
    let [export, peer] = race::each(bench, [export, Job::Trl { model, chats, output: theirs.clone() }]);
    let export = export?;

    let caption = format!(
        "{CHATS} chats of two or four short messages ({}) with Qwen3's template, on one core. mergewalk is timed \
         from start to exit, TRL for making its SFTTrainer from a dataset in memory.",
        corpus.name
    );
    let mut table = Table::new(caption, &["What", "Wall ms", "Peak MB", "Times as fast"]);
    let peer = unless_missing(&mut table, "TRL", peer)?;
    ensure!(peer.is_none() || fs::read(ours)? == fs::read(theirs)?, "TRL prepared other rows");
    let ratio = peer.as_ref().map(|peer| Target::AtLeast(10.0).judge(peer.wall_seconds() / export.wall_seconds()));
    table.row(
        "`data export`",
        [milliseconds(export.wall_seconds()), megabytes(export.peak_bytes()), ratio.unwrap_or(BLANK.to_owned())],
    );
    peer.iter().for_each(|peer| table.row("TRL", [milliseconds(peer.wall_seconds())]));
    Ok(table)
}

fn conversations(text: &str) -> String {
    let mut words = text.split_whitespace().cycle();
    let mut message = |role: &str| json!({ "role": role, "content": Vec::from_iter(words.by_ref().take(WORDS_IN_A_MESSAGE)).join(" ") });
    let roles = |chat: usize| ["user", "assistant"].repeat(1 + chat % 2);
    (0..CHATS)
        .map(|chat| json!({ "messages": Vec::from_iter(roles(chat).into_iter().map(&mut message)) }).to_string() + "\n")
        .collect()
}

fn ids(lines: &str) -> serde_json::Result<Vec<Encoded>> {
    lines.lines().map(serde_json::from_str).collect()
}
