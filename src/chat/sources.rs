//! Finds each message's content in the rendered text.
//!
//! A second rendering, with a placeholder for each content, shows what the template writes just
//! before it. That keeps a message such as `user` from being found in the template's own text.

use super::Conversation;
use crate::text::ceil_char;
use serde_json::Value;
use std::ops::Range;

const LEAD_LEN: usize = 24;
const MARK: char = '\u{F8FF}';

/// A message's text, whether it is a string or a list of parts.
fn texts(message: &mut Value) -> Vec<&mut String> {
    let values = match message.get_mut("content") {
        Some(Value::Array(parts)) => parts.iter_mut().filter_map(|part| part.get_mut("text")).collect(),
        content => Vec::from_iter(content),
    };
    values
        .into_iter()
        .filter_map(|value| if let Value::String(text) = value { Some(text) } else { None })
        .filter(|text| !text.trim().is_empty())
        .collect()
}

/// Every text of a conversation, with the index of its message.
fn all_texts(conversation: &mut Conversation) -> impl Iterator<Item = (usize, &mut String)> {
    let messages = conversation.0.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    messages.enumerate().flat_map(|(index, message)| texts(message).into_iter().map(move |text| (index, text)))
}

fn placeholder(number: usize) -> String {
    format!("{MARK}{number}{MARK}")
}

pub(super) fn with_placeholders(conversation: &Conversation) -> Conversation {
    let mut skeleton = conversation.clone();
    all_texts(&mut skeleton).enumerate().for_each(|(number, (_, text))| *text = placeholder(number));
    skeleton
}

/// The place of each content that is in `rendered`, with its message, in order.
pub(super) fn locate(conversation: &Conversation, rendered: &str, skeleton: &str) -> Vec<(Range<usize>, usize)> {
    let mut conversation = conversation.clone();
    let texts: Vec<_> = all_texts(&mut conversation).collect();
    // The skeleton alternates between the template's text and a placeholder's number.
    let parts: Vec<_> = skeleton.split(MARK).collect();
    let mut order: Vec<(&str, usize)> =
        parts.chunks_exact(2).filter_map(|part| Some((part[0], part[1].parse().ok()?))).collect();
    if order.is_empty() {
        order = (0..texts.len()).map(|number| ("", number)).collect();
    }

    let (mut found, mut done) = (Vec::new(), 0);
    for (before, (message, text)) in order.into_iter().filter_map(|(before, number)| Some((before, texts.get(number)?)))
    {
        let lead = &before[ceil_char(before, before.len().saturating_sub(LEAD_LEN))..];
        // Templates trim a content, or keep only what follows its reasoning.
        let forms = [text.as_str(), text.trim(), text.rsplit("</think>").next().unwrap_or("").trim()];
        let mut attempts =
            [lead, ""].into_iter().flat_map(|lead| forms.map(|form| (lead, form))).filter(|(_, form)| !form.is_empty());
        let place = attempts.find_map(|(lead, form)| {
            rendered[done..].find(&[lead, form].concat()).map(|at| done + at + lead.len()).map(|at| at..at + form.len())
        });
        if let Some(place) = place {
            done = place.end;
            found.push((place, *message));
        }
    }
    found
}
