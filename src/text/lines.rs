//! The records of a file that has one per line. A bad line does not lose those after it.

use super::{ReadOptions, TextError, TextReader};
use std::io::Read;

/// The longest line that is read.
pub const MAX_LINE_LEN: usize = 64 << 20;

/// Yields each line that is not blank, without its line end, and with its number from 1.
pub struct Lines<R> {
    reader: TextReader<R>,
    buffer: String,
    /// Where the next line starts in `buffer`.
    start: usize,
    number: usize,
    /// A fault in the last, unfinished line of `buffer`.
    deferred: Option<TextError>,
}

impl<R: Read> Lines<R> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: R, options: ReadOptions) -> Self {
        let reader = TextReader::new(source, ReadOptions { keep_bom: false, ..options });
        Lines { reader, buffer: String::new(), start: 0, number: 0, deferred: None }
    }

    /// Whether the next line might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        !self.buffer[self.start..].trim_start().contains('\n')
    }

    /// The next line, blank or not.
    fn read_line(&mut self) -> Option<Result<String, TextError>> {
        let (mut searched, mut fault) = (self.start, None);
        let end = loop {
            if let Some(found) = memchr::memchr(b'\n', &self.buffer.as_bytes()[searched..]) {
                break searched + found + 1;
            }
            fault = fault.or(self.deferred.take());
            self.buffer.drain(..std::mem::take(&mut self.start));
            if self.buffer.len() > MAX_LINE_LEN {
                self.buffer.clear();
                fault = Some(TextError::LineTooLong(MAX_LINE_LEN));
            }
            searched = self.buffer.len();
            match self.reader.read_into(&mut self.buffer) {
                Ok(true) => {}
                Ok(false) if self.buffer.is_empty() && fault.is_none() => return None,
                Ok(false) => break self.buffer.len(),
                Err(error) => self.deferred = Some(error),
            }
        };
        let line = &self.buffer[std::mem::replace(&mut self.start, end)..end];
        Some(fault.map_or_else(|| Ok(line.trim_matches(['\r', '\n', '\u{FEFF}']).to_owned()), Err))
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = (usize, Result<String, TextError>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.number += 1;
            match self.read_line()? {
                Ok(line) if line.trim().is_empty() => {}
                line => return Some((self.number, line)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_spoils_only_itself() {
        let bytes = b"\xEF\xBB\xBFa\r\n\r\nb\n\xE9c\xE9\nd\n\xFF\ne";
        let lines: Vec<_> =
            Lines::new(&bytes[..], ReadOptions::default()).map(|(number, line)| (number, line.ok())).collect();
        let expected = [(1, Some("a")), (3, Some("b")), (4, None), (5, Some("d")), (6, None), (7, Some("e"))];
        assert_eq!(lines, expected.map(|(number, line)| (number, line.map(String::from))));
    }
}
