//! What can be wrong with one row.

use super::{
    Checker, Row, Shape,
    shape::{Content, Ids},
};
use crate::{
    chat::{Chat, Conversation, Source, markers},
    explain::{Finding, FindingKind},
    text::{counted, floor_char, grouped, printable},
    vocab::TokenId,
};
use std::{iter::zip, ops::Range};

pub(super) fn unreadable(why: &str) -> Finding {
    Finding::at_token(
        FindingKind::Unreadable,
        0,
        format!("It cannot be read: {}.", printable(why).trim_end_matches('.')),
    )
}

/// Sets the mask of a row that came as ids, and gives the faults that only such a row can have.
pub(super) fn of_ids(checker: &Checker<'_>, row: &mut Row, given: Ids) -> Vec<Finding> {
    let labels = &given.labels[..];
    let attention = &given.attention;
    row.ids = given.ids;
    row.trained = labels.iter().map(|&label| !Content::is_ignored(label)).collect();
    let agree = |ids: &[i64]| zip(labels, ids).all(|(&label, &id)| label == id || Content::is_ignored(label));
    let shifted = row.trained.iter().position(|&is_trained| is_trained).filter(|_| !agree(&row.ids));
    let shifted = shifted.filter(|&first| first + 1 < row.ids.len() && agree(&row.ids[1..])).map(|first| {
        row.trained.rotate_right(1);
        row.trained[0] = false;
        let problem =
            "Its labels are the ids shifted by one, and are read that way here. transformers shifts them once more.";
        Finding::at_token(FindingKind::LabelsShifted, first + 1, problem.into())
    });
    let hidden = || zip(attention, &row.trained).map(|(&is_seen, &is_trained)| !is_seen && is_trained);
    let padding = hidden().position(|is_hidden| is_hidden).map(|at| {
        let count = counted(hidden().filter(|&is_hidden| is_hidden).count(), "token");
        Finding::at_token(
            FindingKind::PaddingTrained,
            at,
            format!("The loss counts {count} where `attention_mask` is 0."),
        )
    });
    let padding = padding.or_else(|| attention.is_empty().then(|| trained_padding(checker, row))?);
    let unknown = unknown_id(checker, row, labels);
    let foreign = (shifted.is_none() && unknown.is_none()).then(|| foreign_label(checker, row, labels)).flatten();
    let overflow = given.max_id.and_then(|max_id| id_overflow(checker, row, max_id));
    [overflow, unknown, shifted, foreign, padding].into_iter().flatten().collect()
}

/// An id that wrapped around looks like any other, so this is a fault of the whole shard, reported at its first row.
fn id_overflow(checker: &Checker<'_>, row: &Row, max_id: u64) -> Option<Finding> {
    let last = checker.tokenizer.vocab().id_limit().saturating_sub(1);
    (row.place.row == Some(1) && max_id < last.into()).then(|| {
        let [max_id, last] = [max_id as usize, last as usize].map(grouped);
        let problem = format!(
            "This shard's type holds ids up to {max_id}, and the vocabulary's go up to {last}. A higher id has wrapped \
             around to another token, in any row of the shard."
        );
        Finding::at_token(FindingKind::IdOverflow, 0, problem)
    })
}

fn foreign_label(checker: &Checker<'_>, row: &Row, labels: &[i64]) -> Option<Finding> {
    let at = zip(labels, &row.ids).position(|(&label, &id)| label != id && !Content::is_ignored(label))?;
    let [token, label] = [row.ids[at], labels[at]].map(|id| checker.tokenizer.mention(id));
    Some(Finding::at_token(
        FindingKind::LabelsDiffer,
        at,
        format!("Where it has {token}, the model is taught {label}."),
    ))
}

/// Without an attention mask, padding shows as a run of PAD at either end. One or two may be BOS or EOS.
fn trained_padding(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let pad = checker.pad.filter(|_| row.shape == Some(Shape::LabelledIds))?;
    let is_padding = |&at: &usize| row.ids[at] == i64::from(pad) && row.trained[at];
    let [left, right] =
        [(0..row.ids.len()).take_while(is_padding).count(), (0..row.ids.len()).rev().take_while(is_padding).count()];
    let (count, at) = (left, 0).max((right, row.ids.len() - right));
    let problem =
        || format!("The loss counts a run of {} of the padding, {}.", grouped(count), checker.tokenizer.mention(pad));
    (count > 2).then(|| Finding::at_token(FindingKind::PaddingTrained, at, problem()))
}

fn unknown_id(checker: &Checker<'_>, row: &Row, labels: &[i64]) -> Option<Finding> {
    let vocab = checker.tokenizer.vocab();
    let is_unknown = |id: i64| TokenId::try_from(id).ok().and_then(|id| vocab.kind(id)).is_none();
    let in_ids = row.ids.iter().position(|&id| is_unknown(id)).map(|at| (at, "Id", row.ids[at]));
    let in_labels = || {
        let at = labels.iter().position(|&label| !Content::is_ignored(label) && is_unknown(label))?;
        Some((at, "The label", labels[at]))
    };
    let (at, what, id) = in_ids.or_else(in_labels)?;
    let last = vocab.id_limit().saturating_sub(1);
    Some(Finding::at_token(FindingKind::UnknownId, at, format!("{what} {id} names no token; the ids end at {last}.")))
}

pub(super) fn of_chat(checker: &Checker<'_>, chat: &Chat, conversation: &Conversation) -> Vec<Finding> {
    let name = |index| conversation.describe(Source::Message(index));
    let smuggled = chat.smuggled(&checker.tokenizer, conversation).next().map(|(message, at)| {
        let token = checker.tokenizer.mention(chat.encoding.ids[at]);
        Finding::at_token(
            FindingKind::SpecialInText,
            at,
            format!("The text of {} spells {token}, which the model takes as a control token.", name(message)),
        )
    });
    let at = |message| chat.start_of(message).min(chat.encoding.ids.len().saturating_sub(1));
    let dropped = chat.dropped.first().map(|&message| (message, name(message)));
    let dropped = dropped
        .or_else(|| {
            chat.dropped_call(conversation).map(|message| (message, format!("the tool call of {}", name(message))))
        })
        .map(|(message, what)| {
            Finding::at_token(FindingKind::MessageDropped, at(message), format!("The template leaves out {what}."))
        });
    let bad_content = chat.bad_content(conversation);
    let bad_content =
        bad_content.map(|(message, problem)| Finding::at_token(FindingKind::BadContent, at(message), problem));
    [smuggled, dropped, bad_content].into_iter().flatten().collect()
}

/// The faults that any shape of row can have.
pub(super) fn of_tokens(checker: &Checker<'_>, row: &Row) -> Vec<Finding> {
    let cut = row.cut(checker.context);
    let mut faults = Vec::new();
    if let Some(limit) = cut {
        let len = counted(row.ids.len(), "token");
        let lost = counted(row.lost(cut), "trained token");
        faults.push(Finding::at_token(
            FindingKind::OverContext,
            limit,
            format!("It has {len}, and a context of {} cuts off {lost}.", grouped(limit)),
        ));
    }
    match row.trained.iter().position(|&is_trained| is_trained) {
        None => faults.push(Finding::at_token(
            FindingKind::NothingTrained,
            0,
            "No token is in the loss, so this row teaches nothing.".into(),
        )),
        Some(first) if cut.is_some_and(|limit| first >= limit) => {
            faults.push(Finding::at_token(
                FindingKind::NothingTrained,
                first,
                "No token within the context is in the loss.".into(),
            ));
        }
        Some(_) => faults.extend(untrained_stop(checker, row)),
    }
    // Further on in a flat shard, one token can both end a document and start the next.
    let is_start = row.shape != Some(Shape::Block) || row.place.row == Some(1);
    if let Some(bos) = checker.bos.map(i64::from).filter(|&bos| is_start && row.ids.starts_with(&[bos, bos])) {
        // Padding on the left may be the same token.
        let is_padding = row.ids.get(2) == Some(&bos) && !row.trained[1];
        let problem = format!("It starts with BOS twice: {}.", checker.tokenizer.mention(bos));
        faults.extend((!is_padding).then(|| Finding::at_token(FindingKind::DoubleBos, 1, problem)));
    }
    faults
}

fn trained_runs(trained: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let runs =
        trained.chunk_by(|a, b| a == b).scan(0, |start, run| Some((std::mem::replace(start, *start + run.len()), run)));
    runs.filter(|(_, run)| run[0]).map(|(start, run)| start..start + run.len())
}

fn untrained_stop(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let token = |at: usize| checker.tokenizer.vocab().token(row.ids[at].try_into().ok()?);
    let is_closer = |at: usize| token(at).is_some_and(|token| checker.closers.contains(&token.id()));
    let has_text = |&at: &usize| token(at).is_none_or(|token| !token.text().trim_ascii().is_empty());
    // Among bare ids, a reply shows by the masked turn that is closed before it.
    let first_turn_end =
        (0..row.ids.len()).skip_while(|&at| is_closer(at)).find(|&at| is_closer(at) && !row.trained[at]);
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
        let is_missing = match (&row.text, row.mask_source) {
            (Some((text, spans)), Some(_)) => {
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
