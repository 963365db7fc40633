//! Finds the text that the assistant is trained to write, in a template that does not mark it.
//!
//! A turn starts where the conversation before it ends with a generation prompt, and ends where the
//! conversation through it ends. That holds only while both are prefixes of the whole text. If they
//! are not, the turn is looked for by its content and the template's usual framing.

use super::{
    Rendering,
    framing::{Framing, markers},
    invocation::Invocation,
    memo::Memo,
    rendering::MaskSource,
};
use std::ops::Range;

/// Each turn renders all that is before it twice. Beyond this many bytes, the framing alone is used.
const MAX_RENDERED: usize = 16 << 20;
/// The roles that templates treat as the model's own.
const ASSISTANT_ROLES: [&str; 2] = ["assistant", "model"];

/// `spans` cut to the text. A block within a macro is placed as transformers places it, which may be too far.
pub(super) fn within(spans: Vec<Range<usize>>, text: &str) -> Vec<Range<usize>> {
    let bound = |at| crate::text::floor_char(text, at);
    spans.into_iter().map(|span| bound(span.start)..bound(span.end)).collect()
}

pub(super) fn infer(
    invocation: &Invocation<'_>,
    memo: &Memo,
    rendering: &Rendering,
) -> (Vec<Range<usize>>, MaskSource) {
    let is_turn = |index: &usize| ASSISTANT_ROLES.contains(&invocation.conversation.role(*index));
    let turns: Vec<_> = (0..invocation.messages.len()).filter(is_turn).collect();
    if turns.is_empty() {
        return (Vec::new(), MaskSource::Inferred);
    }
    let tries_prefixes = turns.len().saturating_mul(rendering.text.len()) <= MAX_RENDERED;
    let mut contents = vec![None::<Range<usize>>; invocation.messages.len()];
    for (place, message) in &rendering.contents {
        contents[*message].get_or_insert(place.clone()).end = place.end;
    }
    let finder =
        Finder { invocation, text: &rendering.text, framing: memo.framing(invocation), contents, tries_prefixes };

    let mut spans = Vec::<Range<usize>>::new();
    let mut source = MaskSource::Inferred;
    for index in turns {
        let (span, is_sure) = finder.turn(index, spans.last().map_or(0, |last| last.end));
        spans.extend(span.filter(|span| !span.is_empty()));
        if !is_sure || finder.framing.unprompted_header.is_some() {
            source = MaskSource::InDoubt;
        }
    }
    (spans, source)
}

struct Finder<'a> {
    invocation: &'a Invocation<'a>,
    text: &'a str,
    framing: &'a Framing,
    /// By message, from its first text to its last.
    contents: Vec<Option<Range<usize>>>,
    tries_prefixes: bool,
}

impl Finder<'_> {
    /// The span of the turn at `index`, from `floor` on, and whether it is beyond doubt.
    fn turn(&self, index: usize, floor: usize) -> (Option<Range<usize>>, bool) {
        let messages = &self.invocation.messages;
        let is_last = index + 1 == self.invocation.messages.len();
        let content = self.contents[index].clone().filter(|content| content.start >= floor);
        let previous = self.contents[..index].iter().rev().flatten().next().map_or(0, |before| before.end);
        let floor = floor.max(previous).min(content.as_ref().map_or(usize::MAX, |content| content.start));
        let reached = content.as_ref().map_or(floor, |content| content.end);
        let mut later = self.contents[index + 1..].iter().flatten().map(|later| later.start);
        let ceiling = later.find(|&start| start >= reached).unwrap_or(self.text.len());
        let prefix = |count: usize, prompt| {
            self.tries_prefixes.then(|| self.invocation.text(&messages[..count], prompt)).flatten()
        };

        let latest_start = content.as_ref().map_or(ceiling, |content| content.start);
        let prompt = prefix(index, true).filter(|prompt| self.text.starts_with(prompt));
        let sure_start = prompt.map(|prompt| prompt.len()).filter(|start| (floor..=latest_start).contains(start));
        let header = &self.framing.header;
        let by_header =
            || Some(floor + self.text[floor..latest_start].find(header).filter(|_| !header.is_empty())? + header.len());
        let Some(start) = sure_start.or_else(by_header).or(content.map(|content| content.start)) else {
            return (None, false);
        };
        if is_last && self.invocation.is_continued() {
            return (Some(start..self.text.len()), sure_start.is_some());
        }

        let ends_the_text =
            is_last && self.invocation.conversation.0.get("add_generation_prompt").is_none_or(|flag| flag != true);
        let through = if ends_the_text { Some(self.text.to_owned()) } else { prefix(index + 1, false) };
        let through =
            through.as_deref().map(|text| text.strip_suffix(&self.framing.trailer).unwrap_or(text).trim_end());
        let reached = reached.max(start);
        let trimmed = self.text[..reached].trim_end().len();
        let sure_end = through
            .filter(|through| self.text.starts_with(through))
            .map(str::len)
            .filter(|end| (trimmed..=ceiling).contains(end));
        let by_closer = || {
            let own = through
                .and_then(|through| Some(&through[markers(through).last().filter(|last| last.end == through.len())?]));
            let closers = own.into_iter().chain([&*self.framing.closer]).filter(|closer| !closer.is_empty());
            closers.filter_map(|closer| Some(reached + self.text[reached..ceiling].find(closer)? + closer.len())).next()
        };
        (
            Some(start..sure_end.or_else(by_closer).unwrap_or(trimmed).max(start)),
            sure_start.is_some() && sure_end.is_some(),
        )
    }
}
