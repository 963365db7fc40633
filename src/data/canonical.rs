//! Whether a row's ids are those that their own text gives. A model may generate others.

use super::Row;
use crate::{
    Options, Tokenizer,
    explain::{Finding, FindingKind},
    vocab::{TokenId, TokenKind},
};
use std::{iter::zip, ops::Range};

/// A row may start or end inside a character, whose bytes can each be a token.
const MAX_PARTIAL_TOKENS: usize = 3;

/// The first place where they are not. The text between two special tokens is encoded by itself.
pub(super) fn check(tokenizer: &Tokenizer, row: &Row) -> Option<Finding> {
    let (bytes, spans) = row.decoded(tokenizer);
    let kind = |at: usize| tokenizer.vocab().kind(TokenId::try_from(row.ids[at]).ok()?);
    let is_text =
        |at| kind(at).is_some_and(|kind| !matches!(kind, TokenKind::Special | TokenKind::Added | TokenKind::Unknown));
    let text_of = |tokens: &Range<usize>| {
        str::from_utf8(&bytes[spans.get(tokens.clone())?.first()?.start..spans[tokens.end - 1].end]).ok()
    };
    let places = Vec::from_iter(0..row.ids.len());
    let runs = places.chunk_by(|&a, &b| is_text(a) == is_text(b) && !row.document_starts.contains(&b));
    runs.filter(|run| is_text(run[0])).find_map(|run| {
        let [start, end] = [run[0], run[0] + run.len()];
        let slack = |is_edge: bool| 0..=if is_edge { MAX_PARTIAL_TOKENS } else { 0 };
        let mut trimmed = slack(start == 0)
            .flat_map(|left| slack(end == row.ids.len()).map(move |right| start + left..end.saturating_sub(right)));
        let Some((tokens, text)) = trimmed.find_map(|tokens| Some((tokens.clone(), text_of(&tokens)?))) else {
            return Some(Finding::at_token(
                FindingKind::NotCanonical,
                start,
                "The tokens from here on are not valid UTF-8, so no text gives them.".into(),
            ));
        };
        let own = &row.ids[tokens.clone()];
        let marker = tokens
            .start
            .checked_sub(1)
            .and_then(|before| text_of(&(before..tokens.start)))
            .filter(|_| tokens.start == start);
        // A tokenizer may put a space of its own before a text, at the start or after a special token.
        let texts = [Some(text), text.strip_prefix(' ')].into_iter().flatten();
        let candidates =
            texts.flat_map(|text| [marker, None].map(|marker| encode_after(tokenizer, marker, text))).flatten();
        let shared_len = |ids: &Vec<i64>| zip(ids, own).take_while(|(a, b)| a == b).count();
        let canonical = candidates.max_by_key(|ids| (ids == own, shared_len(ids))).filter(|ids| ids != own)?;
        let at = shared_len(&canonical).min(own.len() - 1).min(canonical.len().checked_sub(1)?);
        let [has, gives] = [own[at], canonical[at]].map(|id| tokenizer.mention(id));
        Some(Finding::at_token(
            FindingKind::NotCanonical,
            tokens.start + at,
            format!("It has {has} where its own text gives {gives}."),
        ))
    })
}

fn encode_after(tokenizer: &Tokenizer, marker: Option<&str>, text: &str) -> Option<Vec<i64>> {
    let lead = marker.unwrap_or("");
    let skipped = if lead.is_empty() { 0 } else { tokenizer.encode(lead).ok()?.len() };
    let ids = tokenizer.encode(Options::default().input(&[lead, text].concat())).ok()?;
    Some(ids.into_iter().skip(skipped).map(i64::from).collect())
}
