//! JSON that is an array of records, or records spread over several lines each.

use super::{DocumentError, Row, Text};
use crate::{corpus::record::at_column, text::TextError};
use serde::de::IgnoredAny;
use serde_json::Deserializer;
use std::io::{self, Read};

pub(super) enum Layout {
    /// A record on each line.
    Lines,
    Spread,
}

impl Layout {
    /// How `text` is laid out, if it is JSON. PGN opens with a bracket or a brace too.
    pub fn of(text: &mut Text<'_>, extension: &str) -> Result<Option<Layout>, TextError> {
        let only_opens = |text: &[u8]| text.iter().all(|byte| byte.is_ascii_whitespace() || b"[{".contains(byte));
        while text.rest().len() < 1 << 16 && only_opens(text.rest()) && text.fill()? {}
        let start = text.valid_start().trim_start();
        let first_line = start.split(['\r', '\n']).next().unwrap_or_default().trim_end();
        let items = start.strip_prefix('[').map(str::trim_start);
        let is_spread = match items {
            Some(items) => items.starts_with(']') || opens_object(items) || extension == "json",
            None => opens_object(start) && (first_line == "{" || (extension == "json" && !first_line.ends_with('}'))),
        };
        let is_lines = opens_object(start) || matches!(extension, "json" | "jsonl" | "ndjson");
        Ok(if is_spread { Some(Layout::Spread) } else { is_lines.then_some(Layout::Lines) })
    }
}

/// Whether `text` opens with `{"key":`.
fn opens_object(text: &str) -> bool {
    let key = text.strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix('"'));
    key.and_then(|key| key.split_once('"')).is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
}

/// Cuts a stream into its values without building them.
#[derive(Default)]
pub(super) struct Values {
    is_in_array: bool,
    pub has_ended: bool,
    /// The spaces before the last value.
    indent: Vec<u8>,
}

fn cut_short() -> DocumentError {
    DocumentError::Record("the JSON is cut short".to_owned())
}

impl Values {
    pub fn next(&mut self, text: &mut Text<'_>) -> Option<Row> {
        if std::mem::replace(&mut self.has_ended, true) {
            return None;
        }
        let found = self.pass_gap(text).map(|has_value| has_value.then_some(())).transpose()?;
        let row = (Some(text.number()), found.and_then(|()| self.take_value(text)));
        self.indent.clear();
        Some(row)
    }

    /// Moves on to the next value, and says whether there is one.
    fn pass_gap(&mut self, text: &mut Text<'_>) -> Result<bool, DocumentError> {
        loop {
            let is_between = |&&byte: &&u8| match (byte, self.is_in_array) {
                (b'[', false) | (b']', true) => {
                    self.is_in_array = !self.is_in_array;
                    true
                }
                _ => byte.is_ascii_whitespace() || ",\u{1A}\u{FEFF}".as_bytes().contains(&byte),
            };
            let gap_len = text.rest().iter().take_while(is_between).count();
            for &byte in text.take_bytes(gap_len).bytes {
                if matches!(byte, b' ' | b'\t') { self.indent.push(byte) } else { self.indent.clear() }
            }
            if !text.rest().is_empty() {
                return Ok(true);
            }
            if !text.fill()? {
                return if self.is_in_array { Err(cut_short()) } else { Ok(false) };
            }
        }
    }

    fn take_value(&mut self, text: &mut Text<'_>) -> Result<String, DocumentError> {
        match value_len(text) {
            Ok(len) => {
                self.has_ended = false;
                Ok(text.take_bytes(len).text()?.to_owned())
            }
            Err(error) if error.is_eof() => Err(cut_short()),
            Err(error) if error.is_io() => Err(io::Error::from(error).downcast().unwrap_or_else(TextError::Io).into()),
            Err(error) => {
                self.has_ended = !self.find_next_record(text)?;
                let rest = if self.has_ended { "; whatever follows it is left out" } else { "" };
                Err(DocumentError::Record(format!("invalid JSON: {}{rest}", at_column(&error))))
            }
        }
    }

    /// After a record that does not parse, the next is on the first line that opens one at the same indentation.
    fn find_next_record(&self, text: &mut Text<'_>) -> Result<bool, TextError> {
        let opening = [&self.indent[..], b"{"].concat();
        while text.next_line().is_some() {
            while text.rest().len() <= opening.len() && text.fill()? {}
            if text.rest().strip_prefix(b"\n").unwrap_or(text.rest()).starts_with(&opening) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The length of the value that `text` starts with. More is read as the parser asks for it.
fn value_len(text: &mut Text<'_>) -> serde_json::Result<usize> {
    let mut at_hand = Deserializer::from_slice(text.rest()).into_iter::<IgnoredAny>();
    if matches!(at_hand.next(), Some(Ok(_))) && at_hand.byte_offset() < text.rest().len() {
        return Ok(at_hand.byte_offset());
    }
    let mut streamed = Deserializer::from_reader(Finite { text, at: 0, is_in_word: false }).into_iter::<IgnoredAny>();
    streamed.next().transpose().map(|_| streamed.byte_offset())
}

/// Shows the parser a number in place of each word that starts as Python's `NaN` and `Infinity` do.
/// Within a string that changes nothing, since only the length of the value is wanted.
struct Finite<'t, 'r> {
    text: &'t mut Text<'r>,
    at: usize,
    is_in_word: bool,
}

impl Read for Finite<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.text.peek_at(self.at, buffer)?;
        self.at += len;
        for byte in &mut buffer[..len] {
            self.is_in_word = matches!(byte, b'N' | b'I') || (self.is_in_word && byte.is_ascii_alphabetic());
            *byte = if self.is_in_word { b'1' } else { *byte };
        }
        Ok(len)
    }
}
