//! Errors in the words that the explorer and the commands show.

use mergewalk::{
    corpus::DocumentError,
    text::{TextError, printable},
};
use std::error::Error;

/// An error with its chain of causes and its way out, safe to print.
pub fn describe_error(error: &anyhow::Error) -> String {
    let causes: Vec<_> = error.chain().map(without_number).collect();
    let advice = match error.chain().find_map(as_text_error) {
        Some(TextError::Malformed { .. }) => "; name its encoding with --encoding, such as --encoding latin1".into(),
        Some(TextError::Unmarked(name)) => {
            format!("; say so with --encoding {}, or else use --encoding utf-8", name.to_lowercase())
        }
        _ => String::new(),
    };
    printable(&(causes.join(": ") + &advice))
}

/// The system's number for an error adds nothing to its words.
fn without_number(cause: &(dyn Error + 'static)) -> String {
    let text = cause.to_string();
    match text.rsplit_once(" (os error ") {
        Some((words, number)) if number.trim_start_matches(|c: char| c.is_ascii_digit()) == ")" => words.to_owned(),
        _ => text,
    }
}

fn as_text_error<'e>(cause: &'e (dyn Error + 'static)) -> Option<&'e TextError> {
    match cause.downcast_ref() {
        Some(DocumentError::Text(error)) => Some(error),
        _ => cause.downcast_ref(),
    }
}
