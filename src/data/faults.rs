//! What can be wrong with the tokens of any row.

use super::{Checker, Row, Shape, canonical, kinds::index_of};
use crate::{
    chat::{Source, markers},
    explain::{Finding, FindingKind},
    text::{counted, floor_char, grouped, printable},
    vocab::TokenId,
};
use std::{cell::LazyCell, ops::Range};

pub(super) fn unreadable(why: &str) -> Finding {
    Finding::at_token(
        FindingKind::Unreadable,
        0,
        format!("It cannot be read: {}.", printable(why).trim_end_matches('.')),
    )
}

pub(super) fn blank(row: &Row) -> Finding {
    let what = if row.shape == Some(Shape::Text) { "Its text" } else { "Its completion" };
    let problem = format!("{what} is empty, so the model is taught only to stop.");
    Finding::at_token(FindingKind::NothingTrained, row.ids.len().saturating_sub(1), problem)
}

/// `lost` are the prompt's own ids from `at` on, where the row has others.
pub(super) fn seam(checker: &Checker<'_>, row: &Row, lost: &[i64], at: usize) -> Option<Finding> {
    let [alone, joined] = [lost.first()?, row.ids.get(at)?].map(|&id| checker.tokenizer.mention(id));
    let problem = format!(
        "Alone, the prompt has {alone} where this row has {joined}, so the model is trained on other tokens than it will be prompted with."
    );
    Some(Finding::at_token(FindingKind::SeamRetokenized, at, problem))
}

/// Adds to the findings that a row has already. A pair gets those of its rejected side too.
pub(super) fn add_all(checker: &Checker<'_>, row: &mut Row) {
    let mut found = std::mem::take(&mut row.faults);
    found.extend(of_sequence(checker, row, &found));
    if let Some(rejected) = row.rejected.as_mut() {
        let mut own = std::mem::take(&mut rejected.faults);
        own.extend(of_sequence(checker, rejected, &own));
        found.extend(own.into_iter().map(|mut finding| {
            finding.token = finding.token.map(|at| row.ids.len() + at);
            finding.problem.0.insert_str(0, "Rejected side: ");
            finding
        }));
    }
    found.extend(identical_pair(checker, row));
    for finding in found {
        if row.faults.iter().all(|known| known.kind != finding.kind) {
            row.faults.push(finding);
        }
    }
    row.faults.sort_by_key(|fault| index_of(fault.kind));
}

fn identical_pair(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let shared = row.shared_len()?;
    let problem = if row.sequences().all(|side| side.ids.len() == shared) {
        "Chosen and rejected have the same tokens, so there is nothing to prefer.".to_owned()
    } else {
        let limit = checker.limit().filter(|&limit| limit <= shared)?;
        format!(
            "Chosen and rejected first differ at token {}, past the context of {}.",
            grouped(shared + 1),
            grouped(limit)
        )
    };
    Some(Finding::at_token(FindingKind::PairIdentical, shared.min(row.ids.len().saturating_sub(1)), problem))
}

fn of_sequence(checker: &Checker<'_>, row: &Row, known: &[Finding]) -> Vec<Finding> {
    let cut = row.cut(checker.limit());
    let has = |kind| known.iter().any(|finding| finding.kind == kind);
    let mut faults = Vec::new();
    if let Some(limit) = cut {
        let len = counted(row.ids.len(), "token");
        let lost = counted(row.lost(cut), "trained token");
        let problem = format!("It has {len}, and a context of {} cuts off {lost}.", grouped(limit));
        faults.push(Finding::at_token(FindingKind::OverContext, limit, problem));
    }
    let untrained = |at, problem: &str| Some(Finding::at_token(FindingKind::NothingTrained, at, problem.to_owned()));
    let inverted = inverted_chat(row);
    faults.extend(match row.trained.iter().position(|&is_trained| is_trained) {
        _ if row.shape == Some(Shape::PromptOnly) || has(FindingKind::MaskInverted) || inverted.is_some() => inverted,
        None => untrained(0, "No token is in the loss, so this row teaches nothing."),
        Some(first) if cut.is_some_and(|limit| first >= limit) => {
            untrained(first, "No token within the context is in the loss.")
        }
        Some(_) => untrained_stop(checker, row),
    });
    faults.extend(double_bos(checker, row));
    faults.extend(double_eos(checker, row).filter(|_| !has(FindingKind::PaddingTrained)));
    if checker.rules.canonical && row.shape.is_some_and(Shape::has_ids) {
        faults.extend(canonical::check(&checker.for_chats, row));
    }
    faults
}

/// A template's `{% generation %}` blocks may be around the wrong turns.
fn inverted_chat(row: &Row) -> Option<Finding> {
    row.mask_source?;
    let runs_of = |role: &'static str| {
        let is_own = move |source: &Source| matches!(*source, Source::Message(index) if row.roles[index] == role);
        row.runs.iter().filter(move |(_, source)| is_own(source)).map(|(run, _)| run.clone())
    };
    let is_trained = |run: Range<usize>| row.trained[run].iter().all(|&is_trained| is_trained);
    let reply = runs_of("assistant")
        .next()
        .filter(|_| runs_of("user").any(is_trained) && !runs_of("assistant").any(is_trained))?;
    Some(Finding::at_token(
        FindingKind::MaskInverted,
        reply.start,
        "The template marks the user's turns for the loss, and not the assistant's.".into(),
    ))
}

fn double_bos(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let markers = &checker.markers;
    let bos = i64::from(markers.bos?);
    let found = |at, problem: &str| {
        Finding::at_token(FindingKind::DoubleBos, at, format!("{problem}: {}.", checker.tokenizer.mention(bos)))
    };
    // Further on in a flat shard, one token can both end a document and start the next.
    let is_start = row.shape != Some(Shape::Block) || row.place.row == Some(1);
    if is_start && row.ids.starts_with(&[bos, bos]) {
        // Padding on the left may be the same token.
        let is_padding = row.ids.get(2) == Some(&bos) && !row.trained[1];
        return (!is_padding).then(|| found(1, "It starts with BOS twice"));
    }
    let is_blank = |id: i64| {
        let token = TokenId::try_from(id).ok().and_then(|id| checker.tokenizer.vocab().token(id));
        token.is_some_and(|token| token.text().trim_ascii().is_empty())
    };
    let is_stray = |&at: &usize| {
        let before = row.ids[..at].iter().copied().rfind(|&id| !is_blank(id));
        let follows_end = before.is_none_or(|id| markers.is_closer(id) || markers.pad.map(i64::from) == Some(id));
        let starts_document = row.document_starts.contains(&at) && before != Some(bos);
        !follows_end && !starts_document && row.source(at) != Some(Source::Template)
    };
    let at = (1..row.ids.len()).filter(|&at| row.ids[at] == bos && !markers.is_closer(bos)).find(is_stray)?;
    Some(found(at, "BOS comes again where no document has ended"))
}

fn double_eos(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let markers = &checker.markers;
    // Most rows have no closer twice in a row, and this finds that out faster than going through their runs.
    row.ids.windows(2).find(|two| two[0] == two[1] && markers.is_closer(two[0]))?;
    let mut start = 0;
    row.ids.chunk_by(|a, b| a == b).find_map(|run| {
        let own = start;
        start += run.len();
        let is = |role: Option<TokenId>| role.map(i64::from) == Some(run[0]);
        let is_between_documents = is(markers.bos) && (start < row.ids.len() || row.shape == Some(Shape::Block));
        let is_padding = run.len() > 2 && (own == 0 || start == row.ids.len());
        let is_doubled =
            run.len() > 1 && markers.is_closer(run[0]) && row.trained[own + 1] && !is_between_documents && !is_padding;
        is_doubled.then(|| {
            Finding::at_token(
                FindingKind::DoubleEos,
                own + 1,
                format!("EOS comes twice in a row: {}.", checker.tokenizer.mention(run[0])),
            )
        })
    })
}

fn trained_runs(trained: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let runs =
        trained.chunk_by(|a, b| a == b).scan(0, |start, run| Some((std::mem::replace(start, *start + run.len()), run)));
    runs.filter(|(_, run)| run[0]).map(|(start, run)| start..start + run.len())
}

fn untrained_stop(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let token = |at: usize| checker.tokenizer.vocab().token(row.ids[at].try_into().ok()?);
    let is_closer = |at: usize| checker.markers.is_closer(row.ids[at]);
    let has_text = |&at: &usize| token(at).is_none_or(|token| !token.text().trim_ascii().is_empty());
    // Among bare ids, a reply shows by the masked turn that is closed before it.
    let first_turn_end = LazyCell::new(|| {
        (0..row.ids.len()).skip_while(|&at| is_closer(at)).find(|&at| is_closer(at) && !row.trained[at])
    });
    trained_runs(&row.trained).find_map(|run| {
        let last = run.clone().rfind(has_text).unwrap_or(run.end - 1);
        if is_closer(last) {
            return None;
        }
        if let Some(next) = (run.end..row.ids.len()).find(has_text).filter(|&next| is_closer(next)) {
            let closer = checker.tokenizer.mention(row.ids[next]);
            return Some(Finding::at_token(
                FindingKind::StopNotTrained,
                next,
                format!("The {closer} that closes a reply is masked, so the model is not taught to stop."),
            ));
        }
        let is_missing = match &row.text {
            Some((text, spans)) if row.is_chat() => {
                // The last piece of a marker may run on into what follows it.
                let [from, to] = [spans[last].start.saturating_sub(64), spans[last].end].map(|at| floor_char(text, at));
                markers(&text[from..to]).last().is_none_or(|marker| from + marker.end <= spans[last].start)
            }
            _ => row.shape == Some(Shape::LabelledIds) && first_turn_end.is_some_and(|end| end < run.start),
        };
        is_missing.then(|| {
            Finding::at_token(
                FindingKind::StopNotTrained,
                last,
                "A reply ends without a closing token, so the model is not taught to stop.".into(),
            )
        })
    })
}
