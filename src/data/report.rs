//! The totals and findings of a whole dataset.

use super::{Checker, Summary, kinds, kinds::index_of, totals::Totals};
use crate::{
    account::Account,
    corpus::Place,
    explain::{Finding, FindingKind, Unchecked},
    pipeline::FileKey,
    text::{as_text, grouped, list},
};
use serde::Serialize;

/// A finding names this many rows.
const MAX_LISTED_ROWS: usize = 20;

/// The outcome of [`Checker::check`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name of the tokenizer.
    pub tokenizer: String,
    /// The context that rows were held to.
    pub context: Option<usize>,
    /// The key and the file that set it, unless it was given.
    #[serde(serialize_with = "as_text")]
    pub context_source: Option<FileKey>,
    /// The sums.
    #[serde(flatten)]
    pub totals: Totals,
    /// One for each kind that occurs, the gravest first. Its problem is that of its first row.
    pub findings: Vec<Finding>,
    /// What could not be looked at, in whole or in part.
    pub unchecked: Vec<Unchecked>,
    /// The files in folders that hold no rows.
    pub passed_over: Vec<String>,
    /// What was ignored or respelled in the dataset, and what bears on its rows in the model's files.
    #[serde(rename = "ignored")]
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
        self.passed_over = self.account.skipped_files().map(str::to_owned).collect();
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
