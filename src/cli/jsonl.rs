//! `--jsonl`: one JSON object per line in, one out.

use super::{
    Status,
    input::{self, Decoding},
    output::Output,
};
use anyhow::{Context, Result, anyhow};
use mergewalk::{
    corpus::parse_record,
    text::{Lines, MAX_LINE_LEN, TextError},
};
use serde::{Serialize, de::DeserializeOwned};
use std::{io::Write, path::Path};

/// Answers each record. A bad one gives `{"error": …}`, and the rest go on.
pub fn stream<In: DeserializeOwned, Out: Serialize>(
    file: Option<&Path>,
    decoding: Decoding,
    mut answer: impl FnMut(In) -> Result<Out>,
) -> Result<Status> {
    stream_lines(MAX_LINE_LEN, file, decoding, |line| answer(parse_record(line)?))
}

/// The same for unparsed lines, where one of more than `limit` bytes is a bad one.
pub fn stream_lines<Out: Serialize>(
    limit: usize,
    file: Option<&Path>,
    decoding: Decoding,
    mut answer: impl FnMut(&str) -> Result<Out>,
) -> Result<Status> {
    if let Some(folder) = file.filter(|path| path.is_dir()) {
        return Err(anyhow!("it is a folder")).with_context(|| format!("cannot read {}", folder.display()));
    }
    let (mut lines, mut out, mut is_fine) = (Lines::new(input::open(file)?, decoding.options()), Output::new(), true);
    while let Some((number, line)) = lines.next() {
        let line = line.and_then(|line| if line.len() > limit { Err(TextError::LineTooLong(limit)) } else { Ok(line) });
        match line.map_err(Into::into).and_then(|line| answer(&line)) {
            Ok(reply) => out.json(&reply)?,
            Err(error) => {
                is_fine = false;
                out.json(&serde_json::json!({ "error": format!("{error:#}"), "line": number }))?;
            }
        }
        if lines.may_block() {
            out.flush()?;
        }
    }
    out.finish(Status::fine_if(is_fine))
}

/// A record with a text to encode.
#[derive(serde::Deserialize)]
pub struct TextRecord {
    pub text: String,
    pub pair: Option<String>,
}
