//! What can be wrong with a conversation on its way through the template.

use super::{Checker, Row};
use crate::{
    chat::{Chat, Conversation, Source},
    corpus::format_extension,
    explain::{Finding, FindingKind},
    text::{counted, list, quote},
};

/// Adds the findings to a row, and counts the tokens that never reach its text.
pub(super) fn add_all(checker: &Checker<'_>, row: &mut Row, chat: &Chat, conversation: &Conversation) {
    row.faults.extend(of_messages(checker, chat, conversation));
    row.faults.extend(of_arguments(row, chat, conversation));

    let reasoning = chat.dropped_reasoning(conversation);
    let tools = chat.dropped_tools(conversation);
    let texts = reasoning.iter().map(|&(_, text)| text).chain(tools.iter().map(String::as_str));
    row.dropped_tokens = texts.map(|text| checker.tokenizer.encode(text).map_or(0, |ids| ids.len())).sum();
    let of_reasoning = reasoning.first().map(|&(first, _)| match reasoning.len() {
        1 => format!("the reasoning of {}", conversation.describe(Source::Message(first))),
        count => format!("the reasoning of {count} messages"),
    });
    let parts = Vec::from_iter(
        of_reasoning.into_iter().chain((!tools.is_empty()).then(|| counted(tools.len(), "tool definition"))),
    );
    if !parts.is_empty() {
        let at = reasoning.first().map_or(0, |&(message, _)| token_of(chat, message));
        let problem =
            format!("The template leaves out {}: {}.", list(parts, "and"), counted(row.dropped_tokens, "token"));
        row.faults.push(Finding::at_token(FindingKind::ContentDropped, at, problem));
    }
}

/// The token at which a message starts, or would have.
fn token_of(chat: &Chat, message: usize) -> usize {
    let own = chat.runs.iter().find(|(_, source)| *source == Source::Message(message)).map(|(run, _)| run.start);
    own.unwrap_or_else(|| chat.start_of(message)).min(chat.encoding.ids.len().saturating_sub(1))
}

fn of_arguments(row: &Row, chat: &Chat, conversation: &Conversation) -> Option<Finding> {
    let quoted = |name: &str| quote(name.as_bytes());
    let twice = chat.arguments_encoded_twice(conversation).map(|(name, byte)| {
        let problem = format!(
            "The arguments of {} are a string, which the template quotes again, so the model learns escaped JSON.",
            quoted(name)
        );
        (byte, problem)
    });
    let has_schema = || ["parquet", "arrow"].contains(&&*format_extension(&row.place.path));
    let has_calls = conversation.messages().iter().any(|message| message["tool_calls"].is_array());
    let (byte, problem) = twice.or_else(|| {
        let (name, argument, byte) = chat.null_argument(conversation, has_calls && has_schema())?;
        let [name, argument] = [name, argument].map(quoted);
        Some((byte, format!("The call to {name} has the argument {argument} as null. A table's merged schema adds those of other calls.")))
    })?;
    let at = chat.encoding.spans.iter().position(|span| span.end > byte).unwrap_or(0);
    Some(Finding::at_token(FindingKind::ArgumentsEncodedTwice, at, problem))
}

fn of_messages(checker: &Checker<'_>, chat: &Chat, conversation: &Conversation) -> Vec<Finding> {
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
