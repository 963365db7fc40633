//! Errors and notices in the words that the explorer and the commands show.

use mergewalk::{
    account::Account,
    chat::ChatError,
    chess::{ReadError, SchemeError},
    corpus::DocumentError,
    text::{TextError, counted, printable},
};
use std::error::Error;

const MAX_LISTED_FILES: usize = 20;

/// An error with its chain of causes and its way out, safe to print.
pub fn describe_error(error: &anyhow::Error) -> String {
    let causes: Vec<_> = error.chain().map(without_number).collect();
    printable(&(causes.join(": ") + &error.chain().find_map(advice).unwrap_or_default()))
}

/// The files of a folder that hold no records or games.
pub fn describe_skipped_files(account: &Account) -> Option<String> {
    let count = account.skipped_files().count();
    let names = account.skipped_files().take(MAX_LISTED_FILES).chain((count > MAX_LISTED_FILES).then_some("…"));
    let names = Vec::from_iter(names).join(", ");
    (count > 0).then(|| format!("passed over {} without such records: {names}", counted(count, "file")))
}

fn advice(cause: &(dyn Error + 'static)) -> Option<String> {
    match cause.downcast_ref() {
        Some(ChatError::NoTemplate) => return Some("; --chat-template FILE gives it one".into()),
        Some(ChatError::NoDefaultTemplate(_)) => return Some("; pick one with --chat-template NAME".into()),
        _ => {}
    }
    let of_games = cause.downcast_ref().or_else(|| cause.downcast_ref::<Box<ReadError>>().map(AsRef::as_ref));
    if let (Some(SchemeError::NoneFits(name)), _) | (_, Some(ReadError::Scheme(SchemeError::NoneFits(name)))) =
        (cause.downcast_ref(), of_games)
    {
        let name = shell_words::quote(name);
        return Some(format!(
            "; `mergewalk chess scheme -t {name}` drafts a scheme, to be saved as chess.json beside it"
        ));
    }
    let text_error = match (cause.downcast_ref(), of_games) {
        (Some(DocumentError::NeedsField { suggestion, .. }), _) => {
            return Some(format!("; name the field to read, as in {}", field_flag(suggestion.as_deref()?)));
        }
        (Some(DocumentError::NeedsTemplate { cause, .. }), _) => return advice(&**cause),
        (Some(DocumentError::NeedsIdType), _) => return Some("; give --dtype uint16, uint32, int32 or int64".into()),
        (_, Some(ReadError::Ids)) => {
            return Some("; `chess`, `chess check`, `convert` and `stats` decode them with -t".into());
        }
        (_, Some(ReadError::Records(DocumentError::MissingField { .. }))) => {
            return Some("; name the one with the moves with --field".into());
        }
        (Some(DocumentError::Text(error)), _) | (_, Some(ReadError::Text(error))) => error,
        _ => cause.downcast_ref()?,
    };
    match text_error {
        TextError::Malformed { .. } => Some("; name its encoding with --encoding, such as --encoding latin1".into()),
        TextError::Nul => Some("; --encoding utf-16le reads the first of those".into()),
        _ => None,
    }
}

/// `--field` as it can be pasted into a shell.
pub fn field_flag(field: &str) -> String {
    format!("--field{}{}", if field.starts_with('-') { '=' } else { ' ' }, shell_words::quote(field))
}

/// The system's number for an error adds nothing to its words.
fn without_number(cause: &(dyn Error + 'static)) -> String {
    let text = cause.to_string();
    match text.rsplit_once(" (os error ") {
        Some((words, number)) if number.trim_start_matches(|c: char| c.is_ascii_digit()) == ")" => words.to_owned(),
        _ => text,
    }
}
