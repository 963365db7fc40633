//! The totals and findings of a whole dataset.

use super::{Checker, Shape, Summary, kinds, kinds::index_of, totals::Totals};
use crate::{
    account::Account,
    chat::MaskSource,
    corpus::Place,
    explain::{Finding, FindingKind, Unchecked},
    pipeline::FileKey,
    text::{grouped, list},
};
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// A finding names this many rows.
const MAX_LISTED_ROWS: usize = 20;

/// The outcome of [`Checker::check`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The name of the tokenizer.
    pub tokenizer: String,
    /// The context that rows were held to.
    pub context: Option<usize>,
    /// The key and the file that set it, unless it was given.
    pub context_source: Option<FileKey>,
    /// The sums.
    pub totals: Totals,
    /// One for each kind that occurs, the gravest first. Its problem is that of its first row.
    pub findings: Vec<Finding>,
    /// What could not be looked at, in whole or in part.
    pub unchecked: Vec<Unchecked>,
    /// What was ignored or respelled in the dataset, and what bears on its rows in the model's files.
    pub account: Account,
}

fn fix_for(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::OverContext => "Raise the context, or split or drop those rows.",
        FindingKind::NothingTrained => {
            "Drop those rows, or see whether their roles are the ones that the template trains."
        }
        FindingKind::StopNotTrained => "Put the closing token within the trained span, and do not pad with it.",
        FindingKind::DoubleBos => "Encode rendered chats without special tokens, or take BOS out of the text.",
        FindingKind::SpecialInText => "Take the token out of the text, or escape it.",
        FindingKind::MessageDropped => "Use a role that the template renders, or merge the message into another.",
        FindingKind::UnknownId => "Use the tokenizer that made these ids, and for a raw shard the right type.",
        FindingKind::BadContent => {
            "Put each message's text in `content`, as a string, and name a reply's role `assistant`."
        }
        FindingKind::IdOverflow => "Make the shard again with uint32, unless another tokenizer made it.",
        FindingKind::PaddingTrained => "Set the labels of the padding to -100.",
        FindingKind::LabelsShifted => {
            "Store each token's own id as its label, unless the trainer expects them shifted."
        }
        FindingKind::LabelsDiffer => "Make the labels from the same ids, after any cutting or padding.",
        _ => "Correct or drop those rows. If a file is cut short or damaged, copy it again.",
    }
}

impl Report {
    pub(super) fn new(checker: &Checker<'_>) -> Self {
        let tokenizer = checker.tokenizer.about().name.clone();
        let context_source = checker.tokenizer.about().max_length_source.clone().filter(|_| !checker.context_is_given);
        Report { tokenizer, context: checker.context, context_source, ..Report::default() }
    }

    pub(super) fn add(&mut self, summary: Summary, place: &Place, faults: Vec<Finding>) {
        self.totals.add(summary);
        for Finding { kind, problem, .. } in faults {
            let known = self.findings.iter().position(|finding| finding.kind == kind).unwrap_or_else(|| {
                self.findings.push(Finding::new(kind, problem.0).with_fix(fix_for(kind)));
                self.findings.len() - 1
            });
            let finding = &mut self.findings[known];
            if finding.rows.len() < MAX_LISTED_ROWS {
                finding.rows.push(self.totals.records);
                finding.places.push(FileKey {
                    key: place.row.map(|row| format!("row {row}")),
                    ..FileKey::whole(&Place::of_file(place.path.clone()).to_string())
                });
            }
        }
    }

    pub(super) fn finished(mut self, checker: &Checker<'_>) -> Self {
        self.account = checker.account(&self.totals, &self.account);
        self.unchecked = checker.doubts(&self.totals, &self.account);
        self.unchecked.extend(checker.gaps(&self.totals));
        self.findings.sort_by_key(|finding| index_of(finding.kind));
        self.findings.iter_mut().for_each(|finding| finding.count = self.totals.count(finding.kind));
        self
    }

    /// The kinds that were looked for in full, and not found.
    pub fn passed(&self) -> impl Iterator<Item = FindingKind> {
        let is_checked = |kind: &FindingKind| self.unchecked.iter().all(|unchecked| !unchecked.kinds.contains(kind));
        kinds().filter(|&kind| self.totals.can_have(kind) && self.totals.count(kind) == 0).filter(is_checked)
    }

    /// How the rows were read, such as `20 as messages`.
    pub fn shapes(&self) -> String {
        let each = self
            .totals
            .shapes
            .iter()
            .map(|(shape, &count)| format!("{} as {} ({})", grouped(count), shape.name(), shape.meaning()));
        list(each, "and")
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            tokenizer: &'a str,
            shape: Option<&'a str>,
            shapes: BTreeMap<&'a str, usize>,
            records: usize,
            tokens: usize,
            trained_tokens: usize,
            context: Option<usize>,
            context_source: Option<String>,
            trained_tokens_lost: usize,
            length_min: usize,
            length_median: usize,
            length_p90: usize,
            length_p99: usize,
            length_max: usize,
            mask_sources: &'a BTreeMap<MaskSource, usize>,
            findings: &'a [Finding],
            unchecked: &'a [Unchecked],
            passed_over: Vec<&'a str>,
            ignored: &'a Account,
        }
        let totals = &self.totals;
        let [length_min, length_median, length_p90, length_p99, length_max] =
            [0, 50, 90, 99, 100].map(|percent| totals.lengths.percentile(percent));
        Keys {
            tokenizer: &self.tokenizer,
            shape: totals.shape().map(Shape::name),
            shapes: totals.shapes.iter().map(|(shape, &count)| (shape.name(), count)).collect(),
            records: totals.records,
            tokens: totals.tokens,
            trained_tokens: totals.trained_tokens,
            context: self.context,
            context_source: self.context_source.as_ref().map(ToString::to_string),
            trained_tokens_lost: totals.lost_tokens,
            length_min,
            length_median,
            length_p90,
            length_p99,
            length_max,
            mask_sources: &totals.masks,
            findings: &self.findings,
            unchecked: &self.unchecked,
            passed_over: self.account.skipped_files().collect(),
            ignored: &self.account,
        }
        .serialize(serializer)
    }
}
