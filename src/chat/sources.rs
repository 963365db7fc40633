//! Finds each message's content in the rendered text.
//!
//! A second rendering, with a placeholder for each content, shows what the template writes just
//! before it. That keeps a message such as `user` from being found in the template's own text.

use super::{invocation::Invocation, memo::Memo};
use crate::text::ceil_char;
use memchr::memmem;
use minijinja::value::Serde;
use serde_json::Value;
use std::ops::Range;

const LEAD_LEN: usize = 24;
const MARK: char = '\u{F8FF}';

/// A message's texts, whether its content is a string or a list of parts, each with the number of its part.
fn texts(message: &Value) -> impl Iterator<Item = (Option<usize>, &str)> {
    let parts = message["content"].as_array().into_iter().flatten().enumerate();
    let values = [(None, &message["content"])].into_iter().chain(parts.map(|(at, part)| (Some(at), &part["text"])));
    values.filter_map(|(part, value)| Some((part, value.as_str()?))).filter(|(_, text)| !text.trim().is_empty())
}

/// The rendered text with a numbered placeholder for each of the messages' texts.
fn skeleton(invocation: &Invocation<'_>) -> String {
    let mut placeholders = (0..).map(|number| format!("{MARK}{number}{MARK}"));
    let blanked = invocation.conversation.messages().iter().map(|message| {
        let mut blanked = message.clone();
        for ((part, _), placeholder) in texts(message).zip(&mut placeholders) {
            let content = &mut blanked["content"];
            *(if let Some(part) = part { &mut content[part]["text"] } else { content }) = placeholder.into();
        }
        Serde(&blanked).into()
    });
    invocation.whole(&Vec::from_iter(blanked)).unwrap_or_default().text
}

/// The roles, a line each, if they alone decide the skeleton: every message is just a role and one placeholder.
fn roles_of_plain_chat(invocation: &Invocation<'_>) -> Option<String> {
    let mut roles = String::new();
    for message in invocation.conversation.messages() {
        let role = message["role"].as_str()?;
        let mut keys = message.as_object()?.keys();
        let (part, _) = texts(message).next()?;
        if keys.len() > 2 || part.is_some() || role.contains('\n') {
            return None;
        }
        // A template may write the keys in their order.
        roles.extend([keys.next()?, role, "\n"]);
    }
    (!invocation.is_continued()).then_some(roles)
}

/// The place of each content that is in `rendered`, with its message, in order. Then the messages that are not in it.
pub(super) fn locate(
    invocation: &Invocation<'_>,
    memo: &Memo,
    rendered: &str,
) -> (Vec<(Range<usize>, usize)>, Vec<usize>) {
    let messages = invocation.conversation.messages().iter().enumerate();
    let contents =
        Vec::from_iter(messages.flat_map(|(index, message)| texts(message).map(move |(_, text)| (index, text))));
    let skeleton = match roles_of_plain_chat(invocation) {
        Some(roles) => memo.skeleton(roles, || skeleton(invocation)),
        None => skeleton(invocation).into(),
    };
    // The skeleton alternates between the template's text and a placeholder's number.
    let parts: Vec<_> = skeleton.split(MARK).collect();
    let mut order: Vec<(&str, usize)> =
        parts.chunks_exact(2).filter_map(|part| Some((part[0], part[1].parse().ok()?))).collect();
    if order.is_empty() {
        order = (0..contents.len()).map(|number| ("", number)).collect();
    }

    let mut found = Vec::new();
    let mut done = 0;
    let mut is_written = vec![false; invocation.messages.len()];
    for (before, &(message, text)) in
        order.into_iter().filter_map(|(before, number)| Some((before, contents.get(number)?)))
    {
        let lead = &before[ceil_char(before, before.len().saturating_sub(LEAD_LEN))..];
        // Templates trim a content, or keep only what follows its reasoning.
        let forms = [text, text.trim(), text.rsplit("</think>").next().unwrap_or("").trim()];
        let mut attempts =
            [lead, ""].into_iter().flat_map(|lead| forms.map(|form| (lead, form))).filter(|(_, form)| !form.is_empty());
        let place = attempts.find_map(|(lead, form)| {
            let start =
                done + memmem::find(&rendered.as_bytes()[done..], [lead, form].concat().as_bytes())? + lead.len();
            Some(start..start + form.len())
        });
        // A content that is escaped has its placeholder, but is not found as it is.
        is_written[message] |= place.is_some() || parts.len() > 1;
        if let Some(place) = place {
            done = place.end;
            found.push((place, message));
        }
    }
    let mut dropped: Vec<_> =
        contents.iter().map(|&(message, _)| message).filter(|&message| !is_written[message]).collect();
    dropped.dedup();
    // JSON may spell the mark as an escape.
    dropped.retain(|_| !skeleton.contains("\\uf8ff"));
    (found, dropped)
}
