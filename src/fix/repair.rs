//! Fixes a model's findings one at a time, and checks the model again after each.

use super::{
    added, class,
    draft::Draft,
    error::{Result, refuse},
    remedy::{Case, Remedy},
    roles, rows, templates,
};
use crate::{
    Tokenizer,
    chat::{Conversation, Detail, Renderer, samples::sample},
    check::{Finding, FindingKind, Report, Severity, check},
    compare::first_disagreement,
    pipeline::Format,
    text::{Sentence, quote},
    weights::{Weights, WeightsError},
};
use serde::Serialize;
use tempfile::TempDir;

/// What to fix, and with what.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// If it is empty, every kind is fixed.
    pub only: &'a [FindingKind],
    /// The model to take a lost template and stop ids from.
    pub base: Option<&'a Tokenizer>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fixed {
    /// The finding's kind. What is restored from a base has none.
    pub kind: Option<FindingKind>,
    pub summary: Sentence,
}

/// A finding that the result still has.
#[derive(Clone, Debug, Serialize)]
pub struct Left {
    #[serde(flatten)]
    pub finding: Finding,
    /// Why it was not fixed.
    pub reason: Sentence,
}

#[derive(Clone, Debug)]
pub struct Repair {
    pub draft: Draft,
    pub fixed: Vec<Fixed>,
    pub left: Vec<Left>,
}

/// The model as it would be with a draft.
struct State {
    draft: Draft,
    model: Tokenizer,
    report: Report,
    _folder: Option<TempDir>,
}

impl State {
    fn case<'a>(&'a self, original: &'a Tokenizer) -> Case<'a> {
        Case { draft: &self.draft, model: &self.model, report: &self.report, original }
    }

    fn of(draft: Draft, renderer: &dyn Renderer) -> Result<State> {
        let (model, folder) = draft.try_out()?;
        Ok(State { report: check(&model, renderer), draft, model, _folder: Some(folder) })
    }
}

/// Works out the changes that fix `model`. Nothing is written.
pub fn repair(model: &Tokenizer, scope: Scope<'_>, renderer: &dyn Renderer) -> Result<Repair> {
    let about = model.about();
    if about.claims.root.is_none() || about.format == Format::Gguf {
        return refuse(match about.path.as_deref().and_then(std::path::Path::parent) {
            _ if about.format == Format::Gguf => {
                "a GGUF is not edited; fix the folder that it was made from".to_owned()
            }
            Some(folder) => format!("this is one file of a model; name its folder, `{}`", folder.join(".").display()),
            None => "only a model's folder can be fixed".to_owned(),
        });
    }
    if !model.is_as_opened() {
        return refuse("the model was changed after it was opened, so its files do not describe it");
    }
    let report = check(model, renderer);
    // A trial has no weights to read, and no fix trains them.
    let untrained = report.findings.iter().find(|finding| finding.kind == FindingKind::MarkerUntrained).cloned();
    let mut state = State { draft: Draft::of(model), model: model.clone(), report, _folder: None };
    let mut fixed = Vec::new();
    for restore in [templates::restore, roles::restore_stops] {
        let Some(remedy) = scope.base.map(|base| restore(state.case(model), base)).transpose()?.flatten() else {
            continue;
        };
        fixed.push(Fixed { kind: None, summary: Sentence(remedy.summary) });
        state = State::of(remedy.draft, renderer)?;
    }

    // Every fix that is kept lowers the count of its kind, and only a new template may raise another, so this ends.
    let mut left = Vec::new();
    while let Some(finding) = state.report.findings.get(left.len()).cloned() {
        let is_wanted = scope.only.is_empty() || scope.only.contains(&finding.kind);
        let outcome =
            if is_wanted { fix(&finding, state.case(model), scope, renderer) } else { refuse("it was not asked for") };
        match outcome {
            Ok((summary, next)) => {
                fixed.push(Fixed { kind: Some(finding.kind), summary: Sentence(summary) });
                state = next;
                left.clear();
            }
            Err(why) => left.push(Left { finding, reason: Sentence(as_sentence(&why.with_causes())) }),
        }
    }
    if let Err(damage @ WeightsError::Unreadable { .. }) = Weights::of(model) {
        state.draft.notes.push(format!("the weights were not checked: {damage}"));
    }
    if scope.base.is_some_and(|base| base.about().chat_templates.is_empty()) {
        state.draft.notes.push("the base model has no chat template".to_owned());
    }
    let untrained = untrained.filter(|_| !fixed.is_empty());
    left.extend(untrained.map(|finding| Left { finding, reason: Sentence(as_sentence(NEEDS_TRAINING)) }));
    Ok(Repair { draft: state.draft, fixed, left })
}

const NEEDS_TRAINING: &str = "only training can change that";

fn as_sentence(reason: &str) -> String {
    let is_file_name = reason.split(' ').next().is_some_and(|word| word.contains(['.', '_']));
    let (first, rest) = reason.split_at(reason.chars().next().filter(|_| !is_file_name).map_or(0, char::len_utf8));
    format!("{}{rest}.", first.to_uppercase())
}

/// Takes the first remedy that works. The error is that of the last, which changes least.
fn fix(finding: &Finding, case: Case<'_>, scope: Scope<'_>, renderer: &dyn Renderer) -> Result<(String, State)> {
    let mut outcome = refuse("no change is known for it");
    for remedy in remedies(finding, case, scope) {
        outcome = remedy.and_then(|Remedy { summary, draft }| {
            let next = State::of(draft, renderer)?;
            confirm(finding, case, &next, renderer).map(|()| (summary, next))
        });
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn remedies(finding: &Finding, case: Case<'_>, scope: Scope<'_>) -> Vec<Result<Remedy>> {
    use FindingKind::*;
    let from_base = |choice: &str| match scope.base {
        Some(base) => templates::replace(case, base),
        None => refuse(choice),
    };
    let choice = "someone must choose between editing the chat template and restoring the base model's";
    match finding.kind {
        FileUnreadable if finding.severity == Severity::Warning => {
            let place = &finding.places[0];
            vec![case.remedy(format!("{place} loses its byte order mark."), |draft| draft.drop_bom(&place.file))]
        }
        NeverStops if finding.ids.is_empty() => vec![from_base(choice)],
        NeverStops => roles::stop_at(case, finding.ids[0]),
        IdPastEmbedding => vec![rows::grow(case)],
        SpecialIdConflict => vec![roles::settle(case, finding)],
        PadIsEos => vec![roles::pad_with_spare(case)],
        AddedTokenConflict => vec![added::store_real_ids(case)],
        MarkerNotToken if finding.ids.is_empty() => vec![from_base(
            "someone must choose between adding the marker as a token, which must then be trained, and changing the \
             template to use one that the model knows",
        )],
        MarkerNotToken => vec![added::make_special(case, &finding.ids)],
        TemplateFails | MessageDropped | PrefixRewritten => vec![from_base(choice)],
        StoredLength => vec![class::clear_stored_length(case, finding)],
        StaleVocab => vec![class::rewrite_stale(case, finding)],
        VersionDependent => class::pin_version(case),
        DoubleBos => vec![refuse(
            "someone must choose between the template's BOS and the tokenizer's, since chats need the one and plain \
             text needs the other",
        )],
        AddedTokenGarbled => vec![refuse("someone must choose between another spelling of the token and removing it")],
        MarkerUntrained => vec![refuse(NEEDS_TRAINING)],
        _ => vec![refuse("the right contents cannot be told from the other files")],
    }
}

/// Fails unless the finding is gone, no other has come, and nothing else that a user would see has changed.
fn confirm(finding: &Finding, before: Case<'_>, after: &State, renderer: &dyn Renderer) -> Result<()> {
    let count = |report: &Report, kind| report.findings.iter().filter(|finding| finding.kind == kind).count();
    if count(&after.report, finding.kind) >= count(before.report, finding.kind) {
        return refuse(match finding.kind {
            FindingKind::VersionDependent => {
                "transformers 5 goes by this model's type and not by its class, so pin the version"
            }
            _ => "the usual change does not help for this model",
        });
    }
    let replaces_template = before.model.about().chat_templates != after.model.about().chat_templates;
    // A template that now renders shows findings that were there all along.
    let is_new = |other: &&Finding| {
        count(&after.report, other.kind) > count(before.report, other.kind)
            && !(replaces_template && (other.severity != Severity::Error || finding.kind == FindingKind::TemplateFails))
    };
    if let Some(new) = after.report.findings.iter().find(is_new) {
        return refuse(format!("the usual change would cause `{}`", new.kind.name()));
    }
    if let Some(found) = first_disagreement([before.model, &after.model]) {
        return refuse(format!("the usual change would give other ids for {}", quote(found.text.as_bytes())));
    }
    let chat = |model: &Tokenizer| {
        Conversation::of_sample(&sample("uav>")).try_on(model, renderer, Detail::Text).ok().map(|chat| chat.text)
    };
    match chat(before.model) {
        old if replaces_template || old.is_none() || old == chat(&after.model) => Ok(()),
        _ => refuse("the usual change would alter the text of chats"),
    }
}
