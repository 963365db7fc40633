//! What can be wrong with a row that came as ids.

use super::{
    Checker, Row, Shape,
    ids::{IGNORED_LABEL, Ids},
};
use crate::{
    explain::{Finding, FindingKind},
    text::{counted, grouped},
    vocab::TokenId,
};
use std::iter::zip;

/// Fills an empty row, with the faults that depend on its labels and its attention mask.
pub(super) fn row_of(checker: &Checker<'_>, mut row: Row, given: Ids) -> Row {
    row.ids = given.ids;
    row.document_starts = given.document_starts.unwrap_or_else(|| documents_by_ends(checker, &row));
    row.faults = of_labels(checker, &mut row, &given.labels, &given.attention);
    row.faults.extend(given.max_id.and_then(|max_id| id_overflow(checker, &row, max_id)));
    Row { labels: Some(given.labels), ..row }
}

fn documents_by_ends(checker: &Checker<'_>, row: &Row) -> Vec<usize> {
    let markers = &checker.markers;
    let is_end = |id: i64| markers.document_ends.iter().any(|&end| i64::from(end) == id);
    // Some shards have a BOS before each document, and no EOS after it.
    let is_start = |id: i64| {
        row.shape == Some(Shape::Block)
            && markers.reply_header.first() != Some(&id)
            && markers.bos.map(i64::from) == Some(id)
    };
    let is_padding = |id: i64| is_end(id) || markers.pad.map(i64::from) == Some(id);
    (1..row.ids.len())
        .filter(|&at| !is_padding(row.ids[at]) && (is_start(row.ids[at]) || (at > 1 && is_end(row.ids[at - 1]))))
        .collect()
}

/// Also sets the row's mask.
fn of_labels(checker: &Checker<'_>, row: &mut Row, labels: &[i64], attention: &[bool]) -> Vec<Finding> {
    row.trained = labels.iter().map(|&label| label != IGNORED_LABEL).collect();
    let agree = |ids: &[i64]| zip(labels, ids).all(|(&label, &id)| label == id || label == IGNORED_LABEL);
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
    [unknown, shifted, foreign, padding, inverted_mask(checker, row, attention)].into_iter().flatten().collect()
}

/// A reply starts after the chat template's header. Without one, it is what follows a trained start to the row's end.
fn inverted_mask(checker: &Checker<'_>, row: &Row, attention: &[bool]) -> Option<Finding> {
    let markers = &checker.markers;
    let header = &markers.reply_header;
    row.trained
        .iter()
        .position(|&is_trained| is_trained)
        .filter(|&first| row.shape == Some(Shape::LabelledIds) && first < row.ids.len() - 1)?;
    let is_text = |&at: &usize| {
        let id = row.ids[at];
        let token = TokenId::try_from(id).ok().and_then(|id| checker.tokenizer.vocab().token(id));
        let is_blank = token.is_none_or(|token| token.text().trim_ascii().is_empty());
        !is_blank
            && !markers.is_closer(id)
            && markers.pad.map(i64::from) != Some(id)
            && attention.get(at) != Some(&false)
    };
    let starts = (header.len()..=row.ids.len()).filter(|&end| !header.is_empty() && row.ids[..end].ends_with(header));
    let replies = starts.flat_map(|start| (start..row.ids.len()).take_while(|&at| !markers.is_closer(row.ids[at])));
    let mut replies = Vec::from_iter(replies.filter(is_text));
    if replies.is_empty() && row.trained[1] {
        let masked = (1..row.ids.len()).skip_while(|&at| row.trained[at]);
        // Padding may be any one id, over and over.
        replies = Vec::from_iter(masked.filter(is_text));
        replies.first().filter(|&&first| replies.iter().any(|&at| row.ids[at] != row.ids[first]))?;
    }
    let first = *replies.first().filter(|_| replies.iter().all(|&at| !row.trained[at]))?;
    (0..first).filter(is_text).any(|at| row.trained[at]).then(|| {
        Finding::at_token(
            FindingKind::MaskInverted,
            first,
            "The prompt is in the loss, and the reply that starts here is not.".into(),
        )
    })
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
    let at = zip(labels, &row.ids).position(|(&label, &id)| label != id && label != IGNORED_LABEL)?;
    let [token, label] = [row.ids[at], labels[at]].map(|id| checker.tokenizer.mention(id));
    Some(Finding::at_token(
        FindingKind::LabelsDiffer,
        at,
        format!("Where it has {token}, the model is taught {label}."),
    ))
}

/// Without an attention mask, padding shows as a run of PAD at either end. One or two may be BOS or EOS.
fn trained_padding(checker: &Checker<'_>, row: &Row) -> Option<Finding> {
    let pad = checker.markers.pad.filter(|_| row.shape == Some(Shape::LabelledIds))?;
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
        let at = labels.iter().position(|&label| label != IGNORED_LABEL && is_unknown(label))?;
        Some((at, "The label", labels[at]))
    };
    let (at, what, id) = in_ids.or_else(in_labels)?;
    let last = vocab.id_limit().saturating_sub(1);
    let problem = match TokenId::try_from(id).is_ok_and(|id| checker.tokenizer.is_hole(id)) {
        true => format!("{what} {id} is a hole: the embedding has a row for it, but no token has that id."),
        false => format!("{what} {id} names no token; the ids end at {last}."),
    };
    Some(Finding::at_token(FindingKind::UnknownId, at, problem))
}
