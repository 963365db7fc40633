//! What a model will be trained on: the tokens of each row of a dataset, its loss mask, and its faults.
//!
//! ```
//! use mergewalk::{chat::InProcess, corpus::Corpus, data::Checker};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rows.jsonl");
//! std::fs::write(&path, r#"{"input_ids": [5, 6, 7], "labels": [-100, 6, 7]}"#)?;
//! let checker = Checker::new(&mergewalk::load::open("gpt2")?, &InProcess);
//! let report = checker.check(&Corpus::new([path]), |_| {});
//! assert_eq!((report.totals.tokens, report.totals.trained_tokens), (3, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canonical;
mod chat_faults;
mod clean;
mod content;
mod coverage;
mod encode;
mod export;
mod faults;
mod id_faults;
mod ids;
mod index;
mod kinds;
mod markers;
mod report;
mod row;
mod rules;
mod shape;
mod texts;
mod totals;

#[doc(hidden)]
pub use clean::{Cleaned, Outputs};
#[doc(hidden)]
pub use export::{Exported, Prepared};
#[doc(hidden)]
pub use index::{Index, Summary};
#[doc(hidden)]
pub use kinds::KindSet;
#[doc(hidden)]
pub use kinds::kinds;
pub use report::Report;
#[doc(hidden)]
pub use report::{RowFinding, RowReport};
#[doc(hidden)]
pub use row::{Query, Row};
pub use rules::{Loss, Rules, Trainer};
#[doc(hidden)]
pub use shape::Shape;
#[doc(hidden)]
pub use totals::Counts;
pub use totals::Totals;

use crate::{
    Options, Tokenizer,
    account::{Account, Remark, Treatment},
    chat::Renderer,
    corpus::{Corpus, DocumentError, Entry, Notice, Place, Record},
};
use encode::{Depth, Worker};
use markers::Markers;

/// Works out what a model gets of each row.
#[derive(Clone)]
pub struct Checker<'r> {
    tokenizer: Tokenizer,
    for_chats: Tokenizer,
    renderer: &'r dyn Renderer,
    options: Options,
    rules: Rules,
    given_context: Option<usize>,
    markers: Markers,
    keeps_texts: bool,
}

impl<'r> Checker<'r> {
    /// Its context is the limit that the model's files state, if they do.
    pub fn new(tokenizer: &Tokenizer, renderer: &'r dyn Renderer) -> Self {
        let for_chats = tokenizer.for_chats();
        Checker {
            markers: Markers::of(tokenizer, &for_chats, renderer),
            tokenizer: tokenizer.clone(),
            for_chats,
            renderer,
            options: Options::default(),
            rules: Rules::default(),
            given_context: None,
            keeps_texts: false,
        }
    }

    /// Sets the trainer to follow, and the mask.
    pub fn rules(self, rules: Rules) -> Self {
        Checker { rules, ..self }
    }

    /// The totals and findings of a whole dataset.
    pub fn check(&self, corpus: &Corpus, mut notify: impl FnMut(Notice)) -> Report {
        let mut report = Report::new(self);
        let keep = |row: Row| (row.counts(self.limit()), row.place, row.faults);
        self.scan(corpus, &|| false, keep, |rows, notices| {
            for (counts, place, faults) in rows {
                report.add(&counts, &place, faults);
            }
            for notice in notices {
                if let Notice::Remark(remark) = &notice {
                    report.account.add(remark.clone());
                }
                notify(notice);
            }
        });
        report.finished(self)
    }
}

#[doc(hidden)]
impl<'r> Checker<'r> {
    /// Sets how text is encoded.
    pub fn options(self, options: Options) -> Self {
        Checker { options, ..self }
    }

    /// Sets the most tokens that the model takes, if one is given.
    pub fn context(self, context: Option<usize>) -> Self {
        Checker { given_context: context, ..self }
    }

    /// Makes [`scan`](Self::scan) keep the text of every row, which [`Row::find`] needs.
    pub fn searchable(self) -> Self {
        Checker { keeps_texts: true, ..self }
    }

    /// The files of its tokenizer, which no output may replace.
    pub fn model_files(&self) -> Corpus {
        Corpus::new(&self.tokenizer.about().files)
    }

    /// The context in force.
    pub fn limit(&self) -> Option<usize> {
        self.rules.context(self.given_context, &self.tokenizer)
    }

    /// One record of `corpus` in full, or what stands for one that could not be read.
    pub fn examine(&self, corpus: &Corpus, place: &Place, record: Result<Record, DocumentError>) -> Row {
        Worker::new(self, corpus.field_name()).examine(place, record, Depth::Findings)
    }

    /// Examines every row on several threads, until `is_done` holds. `report` gets what `keep`
    /// makes of each, in order, a batch at a time, along with anything else that there is to tell.
    /// A row may lack its text, unless this checker is [searchable](Self::searchable).
    pub fn scan<T: Send>(
        &self,
        corpus: &Corpus,
        is_done: &dyn Fn() -> bool,
        keep: impl Fn(Row) -> T + Sync,
        report: impl FnMut(Vec<T>, Vec<Notice>),
    ) {
        self.scan_to(Depth::Findings, corpus, is_done, keep, report);
    }

    fn scan_to<T: Send>(
        &self,
        depth: Depth,
        corpus: &Corpus,
        is_done: &dyn Fn() -> bool,
        keep: impl Fn(Row) -> T + Sync,
        mut report: impl FnMut(Vec<T>, Vec<Notice>),
    ) {
        let new_state = || (Worker::new(self, corpus.field_name()), Account::default());
        let work = |(worker, reported): &mut (Worker<'_>, Account), entries: Vec<Entry>| {
            let mut kept = Vec::with_capacity(entries.len());
            let mut remarks = Vec::new();
            worker.examine_all(entries, depth, &mut |row| match row {
                Ok(mut row) => {
                    remarks.extend(row.remarks.drain(..).filter(|remark| reported.add(remark.clone())));
                    kept.push(keep(row));
                }
                // The reader leaves columns out only beside a plain text.
                Err(Remark { file: None, key: Some(key), treatment: Treatment::Unused, .. }) => {
                    remarks.push(coverage::unused_field(&key, Shape::Text));
                }
                Err(remark) => remarks.push(remark),
            });
            (kept, remarks)
        };
        corpus.map_records(&content::USUAL_FIELDS, is_done, new_state, work, |(kept, remarks), bytes| {
            report(kept, remarks.into_iter().map(Notice::Remark).chain([Notice::Progress(bytes)]).collect());
        });
    }
}
