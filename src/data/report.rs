//! The totals and findings of a whole dataset.

use super::{Checker, Counts, Row, Rules, Shape, kinds, kinds::index_of, totals::Totals};
use crate::{
    account::Account,
    corpus::Place,
    explain::{Finding, FindingKind, Unchecked},
    pipeline::FileKey,
    text::{Sentence, as_text, counted, grouped, list, percent},
};
use serde::{Serialize, Serializer, ser::SerializeMap};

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
    /// The trainer and the mask that were asked for.
    #[serde(flatten)]
    pub rules: Rules,
    /// What gives this mask in TRL, if that is a choice for these rows.
    pub trainer_setting: Option<&'static str>,
    /// The rows of ids that are not canonical, and all rows of ids, if that was checked. JSON has their ratio.
    #[serde(rename = "not_canonical_share", serialize_with = "as_share")]
    pub drift: Option<[usize; 2]>,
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

fn as_share<S: Serializer>(rows: &Option<[usize; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    rows.map(|[part, whole]| part as f64 / whole as f64).serialize(serializer)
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
        FindingKind::DoubleEos => "Add EOS in one place only: the text, the template or the trainer.",
        FindingKind::MaskInverted => "Give the prompt the label -100, and the reply its own ids.",
        FindingKind::PairIdentical => "Drop those rows, or raise the context until the replies differ.",
        FindingKind::SeamRetokenized => {
            "End the prompt where a token ends: move its last space to the start of the completion."
        }
        FindingKind::ContentDropped => {
            "Use a template that renders it, or put it in `content`. For reasoning in earlier turns, make a row of each turn."
        }
        FindingKind::ArgumentsEncodedTwice => {
            "Store `arguments` as an object with only its own keys, in JSON Lines or in a column of the type JSON."
        }
        FindingKind::NotCanonical => "Train on the ids that were sampled, and do not encode their text again.",
        _ => "Correct or drop those rows. If a file is cut short or damaged, copy it again.",
    }
}

impl Report {
    pub(super) fn new(checker: &Checker<'_>) -> Self {
        let tokenizer = checker.tokenizer.about().name.clone();
        let context_source = checker
            .tokenizer
            .about()
            .max_length_source
            .clone()
            .filter(|_| checker.rules.cut(checker.given_context).is_none());
        Report { tokenizer, context: checker.limit(), rules: checker.rules, context_source, ..Report::default() }
    }

    pub(super) fn add(&mut self, counts: &Counts, place: &Place, faults: Vec<Finding>) {
        self.totals.add(counts);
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
        self.trainer_setting = self.totals.shape().and_then(|shape| self.rules.setting(shape));
        let with_ids = self.totals.rows(Shape::has_ids);
        let drifted = self.totals.count(FindingKind::NotCanonical);
        self.drift = (self.rules.canonical && with_ids > 0).then_some([drifted, with_ids]);
        self.findings.sort_by_key(|finding| index_of(finding.kind));
        self.findings.iter_mut().for_each(|finding| finding.count = self.totals.count(finding.kind));
        self
    }

    /// The kinds that were looked for in full, and not found.
    pub fn passed(&self) -> impl Iterator<Item = FindingKind> {
        let is_checked = |kind: &FindingKind| self.unchecked.iter().all(|unchecked| !unchecked.kinds.contains(kind));
        kinds()
            .filter(|&kind| self.totals.can_have(kind, self.rules) && self.totals.count(kind) == 0)
            .filter(is_checked)
    }

    /// Whose rules the counts follow, and what gives their mask in TRL.
    pub fn assumption(&self) -> Option<String> {
        let totals = &self.totals;
        let setting = self.trainer_setting.map(|setting| format!("In TRL, this mask takes {setting}."));
        let rules = match self.rules.trainer {
            Some(_) => Some(format!(
                "TRL cuts rows to {}, leaves out {} with nothing to train, and trains {}.",
                grouped(self.context.unwrap_or(0)),
                counted(totals.untrained_rows, "row"),
                counted(totals.trained_tokens - totals.lost_tokens, "token")
            )),
            None if self.rules.loss.is_none() && !totals.masks.is_empty() => Some(format!(
                "It is assumed that only the assistant's turns are trained, as in axolotl and LLaMA-Factory. TRL's defaults would train {}.",
                counted(totals.trl_trained_tokens, "token")
            )),
            None => None,
        };
        rules.into_iter().chain(setting).reduce(|first, second| first + " " + &second)
    }

    /// How often the chosen reply is the longer, if there are pairs.
    pub fn length_bias(&self) -> Option<String> {
        let pairs = Some(self.totals.rows(|shape| shape == Shape::Preference)).filter(|&pairs| pairs > 0)?;
        let share = percent(self.totals.chosen_longer as f64 / pairs as f64);
        Some(format!(
            "The chosen reply is the longer in {} of {} ({share}).",
            grouped(self.totals.chosen_longer),
            counted(pairs, "pair")
        ))
    }

    /// How the rows were read, such as `20 as messages`.
    pub fn shapes(&self) -> String {
        let each =
            self.totals.shapes.iter().map(|(shape, &count)| {
                format!("{} as {} ({})", grouped(count), shape.name(), self.rules.meaning(*shape))
            });
        list(each, "and")
    }
}

/// One row's length and findings.
#[derive(Clone, Debug, Serialize)]
pub struct RowReport {
    /// Its number among all rows, from 1. It is 0 until whoever counts the rows sets it.
    pub row: usize,
    /// Its file, and its row there.
    #[serde(flatten, serialize_with = "as_file_and_row")]
    pub place: Place,
    pub shape: Option<Shape>,
    /// Its length, or that of the longer side of a pair.
    pub tokens: usize,
    pub trained_tokens: usize,
    pub findings: Vec<RowFinding>,
}

/// A finding of one row.
#[derive(Clone, Debug, Serialize)]
pub struct RowFinding {
    pub kind: FindingKind,
    pub problem: Sentence,
    /// The index of the token to look at.
    pub token: Option<usize>,
}

fn as_file_and_row<S: Serializer>(place: &Place, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("file", &place.path.to_string_lossy())?;
    map.serialize_entry("row_in_file", &place.row)?;
    map.end()
}

impl RowReport {
    pub fn of(row: Row) -> RowReport {
        RowReport {
            row: 0,
            shape: row.shape,
            tokens: row.sequences().map(|side| side.ids.len()).max().unwrap_or(0),
            trained_tokens: row.trained_len(),
            findings: row
                .faults
                .into_iter()
                .map(|Finding { kind, problem, token, .. }| RowFinding { kind, problem, token })
                .collect(),
            place: row.place,
        }
    }
}
