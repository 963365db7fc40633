//! `--jsonl`: a line of JSON out for each record in.

use super::{Status, output::Output, progress::Reading};
use anyhow::{Result, ensure};
use mergewalk::{
    corpus::{Corpus, DocumentError, Entry, Fields, Notice, Place, Record},
    text::TextError,
};
use serde::Serialize;
use std::{borrow::Cow, io::Write};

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
    let (mut records, mut out, mut reading) = (corpus.records(usual), Output::new(), Reading::unseen());
    let (mut read, mut failed) = (0, 0);
    while let Some(entry) = records.next().filter(|_| !out.is_closed()) {
        let reply = match entry {
            Entry::Record(record) if record.json().len() > limit => {
                Err((record.place().clone(), DocumentError::Text(TextError::LineTooLong(limit)).into()))
            }
            Entry::Record(record) => answer(&record).map_err(|error| (record.place().clone(), error)),
            // The fault of a whole file stands for no record, so a line for it would put the rest out of step.
            Entry::Failed(place @ Place { row: None, .. }, error)
            | Entry::Failed(place, error @ DocumentError::Text(TextError::Io(_))) => {
                reading.notice(Notice::Failed(place, error));
                continue;
            }
            Entry::Failed(place, error) => Err((place, error.into())),
            Entry::PassedOver(place) => {
                reading.notice(Notice::PassedOver(place));
                continue;
            }
            _ => continue,
        };
        read += usize::from(!reply.as_ref().is_err_and(|(_, error)| error.is::<DocumentError>()));
        match reply {
            Ok(reply) => out.json(&reply)?,
            Err((Place { path, line, row, .. }, error)) => {
                failed += 1;
                out.json(&Failure { error: format!("{error:#}"), line, row, file: path.to_string_lossy() })?;
            }
        }
        if records.may_block() {
            out.flush()?;
        }
    }
    out.flush()?;
    let left_out = reading.finish();
    ensure!(read > 0 || failed + left_out.failures + left_out.passed_over == 0, "no record could be read");
    Ok(Status::fine_if(failed + left_out.failures == 0))
}

/// The fields of a record with a text to encode.
pub const TEXT_FIELDS: [&str; 2] = ["text", "pair"];

/// The text of a record, and its second text. With a `field`, that is all that is read.
pub fn texts_of(fields: &Fields<'_>, field: Option<&str>) -> Result<(String, Option<String>), DocumentError> {
    let pair = fields.get("pair").filter(|_| field.is_none()).map(|_| fields.text("pair")).transpose()?;
    Ok((fields.text(field.unwrap_or("text"))?, pair))
}
