//! JSON that is an array of records, or records spread over several lines each.

use super::{DocumentError, Row, Text};
use crate::text::{TextError, is_padding};

pub(super) enum Layout {
    /// A record on each line.
    Lines,
    Spread,
}

impl Layout {
    /// How `text` is laid out, if it is JSON. PGN opens with a bracket or a brace too.
    pub fn of(text: &mut Text<'_>, extension: &str) -> Result<Option<Layout>, TextError> {
        let only_opens = |text: &str| text.chars().all(|c| c.is_whitespace() || matches!(c, '[' | '{'));
        while text.rest().len() < 1 << 16 && only_opens(text.rest()) && text.fill()? {}
        let start = text.rest().trim_start();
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

/// Cuts a stream into its values without parsing them, so that one which is bad spoils only itself.
#[derive(Default)]
pub(super) struct Values {
    is_in_array: bool,
    has_ended: bool,
}

impl Values {
    pub fn next(&mut self, text: &mut Text<'_>) -> Option<Row> {
        if self.has_ended {
            return None;
        }
        let found = self.find(text).inspect_err(|_| self.has_ended = true).transpose()?;
        let line = text.number();
        Some((Some(line), found.and_then(|len| Ok(text.take_text(len)?.to_owned()))))
    }

    /// Moves on to the next value, and gives its length.
    fn find(&mut self, text: &mut Text<'_>) -> Result<Option<usize>, DocumentError> {
        let cut_short = || DocumentError::Record("the JSON is cut short".to_owned());
        loop {
            let is_between = |&c: &char| match (c, self.is_in_array) {
                ('[', false) | (']', true) => {
                    self.is_in_array = !self.is_in_array;
                    true
                }
                _ => is_padding(c) || matches!(c, ',' | '\u{FEFF}'),
            };
            let gap_len = text.rest().chars().take_while(is_between).map(char::len_utf8).sum();
            text.take_text(gap_len)?;
            if !text.rest().is_empty() {
                break;
            }
            if !text.fill()? {
                return if self.is_in_array { Err(cut_short()) } else { Ok(None) };
            }
        }
        let mut scan = Scan::default();
        loop {
            match scan.end_in(text.rest().as_bytes()) {
                None if text.fill()? => {}
                None => return Err(cut_short()),
                len => return Ok(len),
            }
        }
    }
}

/// How far the search for the end of a value has come.
#[derive(Default)]
struct Scan {
    at: usize,
    depth: usize,
    is_in_string: bool,
}

impl Scan {
    fn end_in(&mut self, json: &[u8]) -> Option<usize> {
        loop {
            if self.is_in_string {
                let rest = json.get(self.at..)?;
                self.at += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
            }
            let byte = *json.get(self.at)?;
            self.at += 1;
            match (byte, self.depth) {
                (b'"', _) => self.is_in_string = !self.is_in_string,
                (b'\\', _) if self.is_in_string => self.at += 1,
                (b'{' | b'[', _) => self.depth += 1,
                (b'}' | b']', 1) => return Some(self.at),
                (b',' | b']' | b'\n' | b'\r', 0) if self.at > 1 => return Some(self.at - 1),
                (b'}' | b']', 2..) => self.depth -= 1,
                _ => {}
            }
        }
    }
}
