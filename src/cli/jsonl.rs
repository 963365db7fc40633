//! `--jsonl`: a line of JSON out for each record in.

use super::{Status, output::Output, progress::Reading};
use anyhow::{Result, ensure};
use mergewalk::{
    Tokenizer,
    corpus::{Corpus, DocumentError, Entry, Fields, Notice, Place, Record, Records},
    text::TextError,
};
use serde::Serialize;
use serde_json::value::RawValue;
use std::{borrow::Cow, collections::BTreeMap, io::Write};

#[derive(Serialize)]
struct Failure<'a> {
    error: String,
    line: Option<usize>,
    row: Option<usize>,
    file: Cow<'a, str>,
}

/// Answers each record of at most `limit` bytes. A bad one gives `{"error": …}`, and the rest go on.
///
/// A table must have one of the `usual` fields, unless the corpus names its own.
pub fn stream<Out: Serialize>(
    corpus: &Corpus,
    usual: &[&str],
    limit: usize,
    mut answer: impl FnMut(&Record) -> Result<Out>,
) -> Result<Status> {
    stream_keeping(&[], corpus, usual, limit, |record, _| answer(record))
}

/// Some fields of a record, just as they were written.
type Kept<'a> = BTreeMap<&'a str, Option<Box<RawValue>>>;

/// The records that will be answered next, as far as they have been read.
pub type Upcoming<'a, 'r> = &'a mut dyn Iterator<Item = &'r Record>;

/// Writes the line for a record. The outer error is the output's, and the inner one the record's.
type WriteLine<'a> = dyn FnMut(&Record, Upcoming<'_, '_>, &Kept<'_>, &mut Output) -> Result<Result<()>> + 'a;

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(flatten)]
    kept: &'a Kept<'a>,
    #[serde(flatten)]
    reply: T,
}

/// The same, with the fields in `keep` on every line, and null where a record lacks one. `answer` may work ahead.
pub fn stream_keeping<Out: Serialize>(
    keep: &[String],
    corpus: &Corpus,
    usual: &[&str],
    limit: usize,
    mut answer: impl FnMut(&Record, Upcoming<'_, '_>) -> Result<Out>,
) -> Result<Status> {
    stream_lines(keep, corpus, usual, limit, &mut |record, upcoming, kept, out| match answer(record, upcoming) {
        Ok(reply) if kept.is_empty() => out.json(&reply).map(Ok),
        Ok(reply) => out.json(&Line { kept, reply }).map(Ok),
        Err(error) => Ok(Err(error)),
    })
}

fn stream_lines(
    keep: &[String],
    corpus: &Corpus,
    usual: &[&str],
    limit: usize,
    write_line: &mut WriteLine<'_>,
) -> Result<Status> {
    let mut records = corpus.records(usual);
    let mut out = Output::new();
    let mut reading = Reading::unseen();
    let mut read = 0;
    let mut failed = 0;
    let mut batch = Vec::new().into_iter();
    while !out.is_closed() {
        if batch.len() == 0 {
            if records.may_block() {
                out.flush()?;
            }
            batch = next_batch(&mut records).into_iter();
        }
        let Some(entry) = batch.next() else { break };
        let mut upcoming = batch.as_slice().iter().map_while(|entry| match entry {
            Entry::Record(record) if record.json().len() <= limit => Some(record),
            _ => None,
        });
        let fields = if let (Entry::Record(record), [_, ..]) = (&entry, keep) { record.fields().ok() } else { None };
        // A record that is spread over lines has no line end within a string.
        let on_one_line = |name| RawValue::from_string(fields.as_ref()?.get(name)?.replace(['\r', '\n'], " ")).ok();
        let kept = &BTreeMap::from_iter(keep.iter().map(|name| (name.as_str(), on_one_line(name))));
        let outcome = match entry {
            Entry::Record(record) if record.json().len() > limit => {
                Err((record.place().clone(), DocumentError::Text(TextError::LineTooLong(limit)).into()))
            }
            Entry::Record(record) => {
                write_line(&record, &mut upcoming, kept, &mut out)?.map_err(|error| (record.place().clone(), error))
            }
            // The fault of a whole file stands for no record, so a line for it would put the rest out of step.
            Entry::Failed(place @ Place { row: None, .. }, error)
            | Entry::Failed(place, error @ DocumentError::Text(TextError::Io(_))) => {
                reading.notice(Notice::Failed(place, error));
                continue;
            }
            Entry::Failed(place, error) => Err((place, error.into())),
            Entry::Remark(remark) => {
                reading.notice(Notice::Remark(remark));
                continue;
            }
        };
        read += usize::from(!outcome.as_ref().is_err_and(|(_, error)| error.is::<DocumentError>()));
        if let Err((Place { path, line, row, .. }, error)) = outcome {
            failed += 1;
            let reply = Failure { error: format!("{error:#}"), line, row, file: path.to_string_lossy() };
            out.json(&Line { kept, reply })?;
        }
    }
    out.flush()?;
    let left_out = reading.finish();
    ensure!(read > 0 || (failed == 0 && !left_out.is_any()), "no record could be read");
    Ok(Status::fine_if(failed + left_out.failures == 0))
}

/// The next entry, and some more if they need no waiting for.
fn next_batch(records: &mut Records) -> Vec<Entry> {
    const BATCH_LEN: usize = 32 << 10;
    let mut batch = Vec::new();
    let mut len = 0;
    while len < BATCH_LEN
        && (batch.is_empty() || !records.may_block())
        && let Some(entry) = records.next()
    {
        len += entry.size();
        batch.push(entry);
    }
    batch
}

/// The fields of a record with a text to encode.
pub const TEXT_FIELDS: [&str; 2] = ["text", "pair"];

/// The text of a record, and its second text. With a `field`, that is all that is read.
pub fn texts_of(fields: &Fields<'_>, field: Option<&str>) -> Result<(String, Option<String>), DocumentError> {
    let pair = fields.get("pair").filter(|_| field.is_none()).map(|_| fields.text("pair")).transpose()?;
    Ok((fields.text(field.unwrap_or("text"))?, pair))
}

/// Under dropout, the tokenizer for one record. Each row takes the next seed, so that equal texts get their own draws.
pub fn redrawn_for(record: &Record, tokenizer: &Tokenizer) -> Result<Option<Tokenizer>> {
    let rows_before = record.place().row.map_or(0, |row| row as u64 - 1);
    let dropout = tokenizer.model().steering().dropout.map(|dropout| dropout.redrawn(rows_before));
    Ok(dropout.map(|dropout| tokenizer.with_dropout(Some(dropout))).transpose()?)
}
