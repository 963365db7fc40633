//! A text that is taken a line or a record at a time. A bad one does not lose those after it.

use super::{ReadOptions, TextError, TextReader};
use encoding_rs::{UTF_8, WINDOWS_1252};
use std::{collections::VecDeque, io::Read, ops::Range};

/// The longest line that is read.
pub const MAX_LINE_LEN: usize = 64 << 20;
/// A line with more malformed sequences than this is given up on, like one that is too long.
const MAX_FAULTS: usize = 1 << 18;

/// Yields each line that is not blank, without its line end, and with its number from 1.
pub struct Lines<R> {
    reader: TextReader<R>,
    buffer: String,
    /// Where the text that is not yet taken starts in `buffer`.
    start: usize,
    /// The line that it starts on.
    number: usize,
    follows_return: bool,
    /// The malformed sequences in it, each by the place of the U+FFFD that stands for it.
    faults: VecDeque<(usize, TextError)>,
    allows_latin1: bool,
    /// The place of the first byte that was read as Latin-1.
    first_latin1: Option<usize>,
}

impl<R: Read> Lines<R> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: R, options: ReadOptions) -> Self {
        Lines {
            reader: TextReader::new(source, options.keep_bom(false)),
            buffer: String::new(),
            start: 0,
            number: 1,
            follows_return: false,
            faults: VecDeque::new(),
            allows_latin1: false,
            first_latin1: None,
        }
    }

    /// Sets whether bytes that are not UTF-8 are Latin-1. Old game collections mix the two within a line.
    pub(crate) fn allowing_latin1(self, allows_latin1: bool) -> Self {
        Lines { allows_latin1, ..self }
    }

    /// Sets the number of the first line, for a file that was entered there.
    pub(crate) fn numbered_from(self, number: usize) -> Self {
        Lines { number, ..self }
    }

    pub(crate) fn met_latin1(&self) -> bool {
        self.first_latin1.is_some()
    }

    /// Whether the next line might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        line_end(self.rest().trim_start()).is_none()
    }

    /// The text that is read and not yet taken.
    pub(crate) fn rest(&self) -> &str {
        &self.buffer[self.start..]
    }

    /// The line on which [`rest`](Self::rest) starts.
    pub(crate) fn number(&self) -> usize {
        self.number
    }

    /// Reads ahead to the end of the first line that is not blank, and refuses what is not text.
    pub(crate) fn begin(&mut self) -> Result<(), TextError> {
        while self.may_block() && self.rest().len() < 1 << 16 && self.fill()? {}
        let text = self.rest().trim_start();
        let first = &text[..line_end(text).unwrap_or(text.len())];
        let end = self.buffer.len() - text.len() + first.len();
        let is_malformed = self.faults.front().map(|fault| fault.0).or(self.first_latin1).is_some_and(|at| at < end);
        match is_malformed {
            true if self.reader.holds_nul() => Err(TextError::Binary(UTF_8.name())),
            false if first.contains('\0') => Err(TextError::Nul),
            _ => Ok(()),
        }
    }

    /// Adds to [`rest`](Self::rest), or returns false at the end of the stream.
    pub(crate) fn fill(&mut self) -> Result<bool, TextError> {
        if self.rest().len() > MAX_LINE_LEN || self.faults.len() > MAX_FAULTS {
            return Err(TextError::LineTooLong(MAX_LINE_LEN));
        }
        self.faults.iter_mut().for_each(|(place, _)| *place -= self.start);
        self.buffer.drain(..std::mem::take(&mut self.start));
        let len_before = self.buffer.len();
        loop {
            match self.reader.decode_into(&mut self.buffer) {
                Ok(has_more) => return Ok(has_more || self.buffer.len() > len_before),
                Err(TextError::Malformed { encoding, .. }) if self.allows_latin1 && encoding == UTF_8.name() => {
                    self.first_latin1.get_or_insert(self.buffer.len());
                    self.buffer.push_str(&WINDOWS_1252.decode_without_bom_handling(self.reader.last_malformed()).0);
                }
                Err(fault @ TextError::Malformed { .. }) => {
                    self.faults.push_back((self.buffer.len(), fault));
                    self.buffer.push(char::REPLACEMENT_CHARACTER);
                }
                Err(error) => return Err(error),
            }
            if !self.reader.has_unread() {
                return Ok(true);
            }
        }
    }

    /// Takes the first `len` bytes of [`rest`](Self::rest), which fails if any of them were malformed.
    pub(crate) fn take_text(&mut self, len: usize) -> Result<&str, TextError> {
        let taken = &self.buffer[self.start..][..len];
        for at in memchr::memchr2_iter(b'\n', b'\r', taken.as_bytes()) {
            let follows_return = if at == 0 { self.follows_return } else { taken.as_bytes()[at - 1] == b'\r' };
            self.number += usize::from(!(follows_return && taken.as_bytes()[at] == b'\n'));
        }
        self.follows_return = taken.ends_with('\r') || (taken.is_empty() && self.follows_return);
        self.pass(len).map(|()| &self.buffer[self.start - len..self.start])
    }

    fn pass(&mut self, len: usize) -> Result<(), TextError> {
        self.start += len;
        if self.faults.is_empty() {
            return Ok(());
        }
        let count = self.faults.partition_point(|(place, _)| *place < self.start);
        self.faults.drain(..count).next().map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// The next line, blank or not, with its number. LF, CRLF or CR ends it.
    pub(crate) fn next_line(&mut self) -> Option<(usize, Result<&str, TextError>)> {
        self.next_range().map(|(number, range)| (number, range.map(|range| &self.buffer[range])))
    }

    /// The next line that is not blank.
    pub(crate) fn next_filled_line(&mut self) -> Option<(usize, Result<&str, TextError>)> {
        loop {
            match self.next_range()? {
                (_, Ok(range)) if self.buffer[range.clone()].chars().all(is_padding) => {}
                (number, range) => return Some((number, range.map(|range| &self.buffer[range]))),
            }
        }
    }

    fn next_range(&mut self) -> Option<(usize, Result<Range<usize>, TextError>)> {
        let (number, mut searched, mut failure) = (self.number, 0, None);
        let len = loop {
            if self.follows_return && self.rest().starts_with('\n') {
                self.take_text(1).ok();
            }
            if let Some(end) = line_end(&self.rest()[searched..]) {
                break searched + end;
            }
            searched = self.rest().len();
            match self.fill() {
                Ok(true) => {}
                Ok(false) if searched == 0 && failure.is_none() => return None,
                Ok(false) => break searched,
                Err(error) => {
                    let fault = self.take_text(std::mem::take(&mut searched)).err();
                    failure = failure.or(fault.filter(|_| matches!(error, TextError::LineTooLong(_)))).or(Some(error));
                }
            }
        };
        // Files that were joined with `cat` have their byte order marks at the start of a line.
        let (end, ending) = (self.start + len, self.rest().as_bytes().get(len).copied());
        let line = end - self.rest()[..len].trim_start_matches('\u{FEFF}').len()..end;
        (self.number, self.follows_return) = (self.number + usize::from(ending.is_some()), ending == Some(b'\r'));
        let line = self.pass(len + usize::from(ending.is_some())).map(|()| line);
        Some((number, failure.map_or(line, Err)))
    }
}

fn line_end(text: &str) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text.as_bytes())
}

/// Whether `c` is whitespace, or the mark that DOS leaves at the end of a file.
pub(crate) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\x1A'
}

impl<R: Read> Iterator for Lines<R> {
    type Item = (usize, Result<String, TextError>);

    fn next(&mut self) -> Option<Self::Item> {
        self.next_filled_line().map(|(number, line)| (number, line.map(str::to_owned)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives one byte for each read, as a slow pipe may.
    struct Trickle<'a>(&'a [u8]);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    #[test]
    fn lines_and_latin1_do_not_depend_on_how_the_bytes_arrive() {
        let bytes = b"first line\r\n\r\nR\xE9ti \xC3\xA9\r\xE2\x82x\n\xE9";
        let expected = [(1, "first line"), (3, "Réti é"), (4, "â‚x"), (5, "é")].map(|(at, line)| (at, line.to_owned()));
        for source in [Box::new(&bytes[..]) as Box<dyn Read>, Box::new(Trickle(bytes))] {
            let lines = Lines::new(source, ReadOptions::default()).allowing_latin1(true);
            assert_eq!(lines.map(|(number, line)| (number, line.unwrap())).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_bad_line_spoils_only_itself() {
        let bytes = b"\xEF\xBB\xBFa\r\n\r\nb\n\xE9c\xE9\nd\n\xFF\ne";
        let lines: Vec<_> =
            Lines::new(&bytes[..], ReadOptions::default()).map(|(number, line)| (number, line.ok())).collect();
        let expected = [(1, Some("a")), (3, Some("b")), (4, None), (5, Some("d")), (6, None), (7, Some("e"))];
        assert_eq!(lines, expected.map(|(number, line)| (number, line.map(String::from))));
    }
}
