//! A copy of a dataset without its faulty rows.

use super::{Checker, Row, RowReport, kinds};
use crate::{
    corpus::{Corpus, Notice, Sieve},
    explain::FindingKind,
    text::{counted, grouped, list},
};
use serde::Serialize;
use serde_json::value::RawValue;
use std::{
    cell::RefCell,
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

/// Where the rows go.
pub struct Outputs<'w> {
    /// Gets the rows that are kept, in their own format.
    pub kept: &'w mut (dyn Write + Send),
    /// The name of that file, which may ask for compression.
    pub name: &'w Path,
    /// Gets a line of JSON for each of the others.
    pub rejected: Option<&'w mut dyn Write>,
}

/// What [`Checker::clean`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cleaned {
    pub records: usize,
    pub kept: usize,
    pub dropped: usize,
    /// The dropped rows with each kind of finding. A row may have several.
    pub reasons: BTreeMap<FindingKind, usize>,
    /// The same for the rows that were kept.
    pub remaining: BTreeMap<FindingKind, usize>,
    /// The rows that could not be read, dropped or not.
    #[serde(skip)]
    pub unreadable: usize,
}

#[derive(Serialize)]
struct Rejected<'a> {
    #[serde(flatten)]
    report: RowReport,
    /// A record that is not JSON is given as a string.
    record: &'a RawValue,
}

impl Cleaned {
    /// What went and why, as a sentence.
    pub fn summary(&self) -> String {
        let kept = format!("Kept {} of {}", grouped(self.kept), counted(self.records, "row"));
        match (self.dropped, Cleaned::in_words(&self.reasons)) {
            (0, _) => format!("{kept}."),
            (dropped, None) => format!("{kept}, and dropped {}.", grouped(dropped)),
            (dropped, Some(reasons)) => format!("{kept}, and dropped {}: {reasons}.", grouped(dropped)),
        }
    }

    /// Some counts by kind, the gravest first.
    pub fn in_words(counts: &BTreeMap<FindingKind, usize>) -> Option<String> {
        let each = kinds().filter_map(|kind| Some(format!("{} {}", grouped(*counts.get(&kind)?), kind.name())));
        (!counts.is_empty()).then(|| list(each, "and"))
    }
}

#[doc(hidden)]
impl Checker<'_> {
    /// Copies the rows for which `drops` does not hold, until `is_done` does. The corpus is read twice, so it cannot
    /// be a pipe. It fails if part of a file cannot be read, since those rows would be lost.
    pub fn clean(
        &self,
        corpus: &Corpus,
        drops: impl Fn(&Row) -> bool + Sync,
        Outputs { kept, name, mut rejected }: Outputs<'_>,
        is_done: &dyn Fn() -> bool,
        mut notify: impl FnMut(Notice),
    ) -> io::Result<Cleaned> {
        let stamp = corpus.stamp();
        let mut sieve = Sieve::new(corpus.opener(&super::content::USUAL_FIELDS), kept, name);
        let mut cleaned = Cleaned::default();
        let failure = RefCell::new(None);
        let mut pass = |(is_dropped, mut report): (bool, RowReport)| {
            let record = sieve.pass(&report.place, !is_dropped)?;
            cleaned.records += 1;
            cleaned.unreadable += usize::from(report.shape.is_none());
            *(if is_dropped { &mut cleaned.dropped } else { &mut cleaned.kept }) += 1;
            let counts = if is_dropped { &mut cleaned.reasons } else { &mut cleaned.remaining };
            report.findings.iter().for_each(|finding| *counts.entry(finding.kind).or_default() += 1);
            let Some(target) = rejected.as_mut().filter(|_| is_dropped) else { return Ok(()) };
            report.row = cleaned.records;
            // In JSON that parses, a line end is only ever a space between values.
            let as_json = serde_json::from_str::<&RawValue>(&record)
                .and_then(|_| RawValue::from_string(record.replace(['\r', '\n'], " ")));
            let record = as_json.or_else(|_| serde_json::value::to_raw_value(&record))?;
            serde_json::to_writer(&mut *target, &Rejected { report, record: &record })?;
            writeln!(target)
        };
        let decide = |row: Row| (drops(&row), RowReport::of(row));
        self.scan(corpus, &|| is_done() || failure.borrow().is_some(), decide, |rows, notices| {
            notices.into_iter().for_each(&mut notify);
            if failure.borrow().is_none() {
                failure.replace(rows.into_iter().try_for_each(&mut pass).err());
            }
        });
        failure.into_inner().map_or(Ok(()), Err)?;
        if corpus.stamp() != stamp {
            return Err(io::Error::other("the dataset changed while it was being read"));
        }
        sieve.finish().map(|()| cleaned)
    }
}
