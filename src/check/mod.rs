//! What is wrong with a model: its special ids, its added tokens and its chat template.
//!
//! ```
//! use mergewalk::{chat::InProcess, check::check};
//!
//! let report = check(&mergewalk::load::open("gpt2")?, &InProcess);
//! assert!(report.findings.is_empty() && !report.unchecked.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod added;
mod ids;
mod merges;
mod ollama;
mod stale;
mod stops;
mod stored;
mod template;
mod trial;
mod untrained;
mod versions;

pub use crate::explain::{Example, Finding, FindingKind, Severity, Unchecked};

use crate::{
    Tokenizer,
    account::{Account, Topic::*},
    chat::Renderer,
    explain::Checks,
    pipeline::FileKey,
    text::{counted, list, printable, starts_with_bom},
    vocab::TokenId,
    weights::{Weights, WeightsError},
};
use serde::Serialize;
use std::path::PathBuf;

const CHECKS: &Checks = &[
    (FindingKind::FileUnreadable, &[Files]),
    (FindingKind::NeverStops, &[Chats, Stops]),
    (FindingKind::IdPastEmbedding, &[Embedding, SpecialTokens]),
    (FindingKind::SpecialIdConflict, &[SpecialTokens]),
    (FindingKind::TemplateFails, &[Chats]),
    (FindingKind::PadIsEos, &[SpecialTokens]),
    (FindingKind::DoubleBos, &[Chats, Ids]),
    (FindingKind::AddedTokenConflict, &[SpecialTokens]),
    (FindingKind::AddedTokenGarbled, &[SpecialTokens]),
    (FindingKind::MarkerNotToken, &[Markers, SpecialTokens]),
    (FindingKind::MessageDropped, &[Chats]),
    (FindingKind::PrefixRewritten, &[Chats]),
    (FindingKind::MergeOrder, &[]),
    (FindingKind::StoredLength, &[]),
    (FindingKind::StaleVocab, &[]),
    (FindingKind::MarkerUntrained, &[Markers]),
    (FindingKind::VersionDependent, &[Ids]),
];

/// The kinds that [`check`] looks for, most severe first.
#[doc(hidden)]
pub fn kinds() -> impl Iterator<Item = FindingKind> {
    CHECKS.iter().map(|&(kind, _)| kind)
}

/// The outcome of a [`check`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name that the model was opened by.
    pub model: String,
    /// The number of findings that are errors.
    pub errors: usize,
    /// The number of findings that are warnings.
    pub warnings: usize,
    /// The findings, with errors first.
    pub findings: Vec<Finding>,
    /// The checks that could not be run, in whole or in part.
    pub unchecked: Vec<Unchecked>,
    /// What was ignored, reinterpreted or assumed in the model's files.
    #[serde(rename = "ignored")]
    pub account: Account,
    /// The token that ends an assistant's turn.
    #[serde(skip)]
    pub(crate) turn_end: Option<TokenId>,
}

/// Checks the model that `tokenizer` was opened from. Of its weights, only the embedding is read.
pub fn check(tokenizer: &Tokenizer, renderer: &dyn Renderer) -> Report {
    let about = tokenizer.about();
    let mut report = Report { model: about.name.clone(), account: about.account.clone(), ..Report::default() };
    report.look_at_files(tokenizer);
    let for_chats = tokenizer.for_chats();
    let trial = match &about.claims.go_template {
        // Ollama ignores the Jinja template when there is a Go one, so checking it would give false alarms.
        Some(template) => {
            ollama::check(&for_chats, template, &mut report);
            None
        }
        None => trial::Trial::start(&for_chats, renderer, &mut report),
    };
    report.turn_end = trial.as_ref().and_then(|trial| stops::check(trial, &mut report));
    trial.iter().for_each(|trial| template::check(trial, &mut report));
    ids::check(tokenizer, report.turn_end, &mut report);
    untrained::check(tokenizer, trial.as_ref(), &mut report);
    stale::check(tokenizer, &mut report);
    added::check(tokenizer, &mut report);
    versions::check(tokenizer, &mut report);
    report.findings.extend(merges::check(tokenizer));
    report.findings.extend(stored::check(tokenizer));
    report.unchecked.extend(Unchecked::by_account(CHECKS, &report.account));
    report.findings.sort_by_key(|finding| (finding.severity, finding.kind));
    report.errors = report.count(Severity::Error);
    report.warnings = report.count(Severity::Warning);
    report
}

impl Report {
    /// The number of findings of this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// The kinds that were fully checked and had no findings.
    pub fn passed(&self) -> impl Iterator<Item = FindingKind> {
        kinds().filter(|kind| {
            self.findings.iter().all(|finding| finding.kind != *kind)
                && self.unchecked.iter().all(|unchecked| !unchecked.kinds.contains(kind))
        })
    }

    /// A summary, such as `1 error and 2 warnings`.
    pub fn verdict(&self) -> String {
        let counts = [Severity::Error, Severity::Warning].map(|severity| (self.count(severity), severity.name()));
        let found = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun));
        Some(list(found, "and")).filter(|found| !found.is_empty()).unwrap_or_else(|| "no findings".to_owned())
    }

    fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// `reason` must already be safe to print.
    fn cannot_check(&mut self, kinds: &[FindingKind], reason: impl Into<String>) {
        self.unchecked.push(Unchecked::new(kinds, reason));
    }

    fn look_at_files(&mut self, tokenizer: &Tokenizer) {
        let claims = &tokenizer.about().claims;
        for stated in &claims.not_ids {
            let problem =
                format!("{} is not an id, so generation cannot use it.", crate::text::quote(stated.value.as_bytes()));
            let finding = Finding::new(FindingKind::SpecialIdConflict, problem).at([&stated.place]);
            self.add(finding.with_fix("Write the token's id as an integer, or a list of integers."));
        }
        let is_marked = |path: &&PathBuf| path.extension().is_some_and(|end| end == "json") && starts_with_bom(path);
        let marked = tokenizer.about().files.iter().filter(is_marked);
        let marked =
            marked.filter_map(|path| Some(FileKey::whole(path.strip_prefix(claims.root.as_ref()?).ok()?.to_str()?)));
        for place in marked {
            let problem =
                format!("{place} starts with a byte order mark. mergewalk reads it, but transformers cannot.");
            let finding = Finding::new(FindingKind::FileUnreadable, problem).into_warning().at([&place]);
            self.add(finding.with_fix("Save it as UTF-8 without the mark."));
        }
        if let Err(damage @ WeightsError::Unreadable { .. }) = Weights::of(tokenizer) {
            self.cannot_check(&[FindingKind::FileUnreadable], format!("The weights: {damage}."));
        }
        for damage in &claims.unreadable {
            let problem = format!(
                "{} cannot be read: {}. transformers cannot use it either, and the other checks ran without it.",
                damage.place,
                printable(&damage.value)
            );
            let finding = Finding::new(FindingKind::FileUnreadable, problem).at([&damage.place]);
            self.add(finding.with_fix("Correct the file, or download it again."));
        }
    }
}

/// Lists the first few of `mentions`, and says how many more there are.
pub(crate) fn some_of(mentions: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 3;
    let more = mentions.len().saturating_sub(SHOWN);
    list(mentions.take(SHOWN).chain((more > 0).then(|| format!("{} more", crate::text::grouped(more)))), "and")
}
