//! Reads text one line or record at a time. An invalid line does not prevent reading the later ones.

use super::{ReadOptions, TextError, TextReader};
use std::{io::Read, ops::Range};

/// The longest line that is read.
pub const MAX_LINE_LEN: usize = 64 << 20;
const BOM: &[u8] = "\u{FEFF}".as_bytes();

/// Yields each line that is not blank, without its line end, and with its number from 1.
pub struct Lines<R: Read> {
    reader: TextReader<R>,
    /// UTF-8 that has yet to be validated.
    buffer: Vec<u8>,
    /// The number of bytes that came before `buffer`.
    offset: usize,
    /// Where the unconsumed text starts in `buffer`.
    start: usize,
    /// The line number at `start`.
    number: usize,
    follows_return: bool,
    /// The error that ended the stream. It is returned after the text before it has been processed.
    failure: Option<TextError>,
    /// If it is asked for: the bytes that were consumed and are no longer in `buffer`, and where the others start.
    tape: Option<(Vec<u8>, usize)>,
}

/// Some bytes of a text that have yet to be validated.
#[derive(Clone, Copy)]
pub(crate) struct Excerpt<'a> {
    pub bytes: &'a [u8],
    offset: usize,
}

impl<'a> Excerpt<'a> {
    pub fn text(self) -> Result<&'a str, TextError> {
        str::from_utf8(self.bytes)
            .map_err(|error| TextError::Malformed { encoding: "UTF-8", offset: self.offset + error.valid_up_to() })
    }
}

impl<R: Read> Lines<R> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: R, options: ReadOptions) -> Self {
        let reader = TextReader::new(source, options.keep_bom(false));
        Lines {
            reader,
            buffer: Vec::new(),
            offset: 0,
            start: 0,
            number: 1,
            follows_return: false,
            failure: None,
            tape: None,
        }
    }

    /// Sets the number of the first line, for reading that starts in the middle of a file.
    pub(crate) fn numbered_from(self, number: usize) -> Self {
        Lines { number, ..self }
    }

    /// Keeps what is consumed, for [`take_tape`](Self::take_tape).
    pub(crate) fn with_tape(self) -> Self {
        Lines { tape: Some((Vec::new(), self.start)), ..self }
    }

    /// The bytes that were consumed since the last call, through the LF of a CRLF.
    pub(crate) fn take_tape(&mut self) -> Result<Vec<u8>, TextError> {
        if self.follows_return && (!self.rest().is_empty() || self.fill()?) && self.rest().starts_with(b"\n") {
            self.take_bytes(1);
        }
        let Some((tape, from)) = &mut self.tape else { return Ok(Vec::new()) };
        tape.extend(&self.buffer[std::mem::replace(from, self.start)..self.start]);
        Ok(std::mem::take(tape))
    }

    /// The number of bytes that have been consumed.
    pub(crate) fn position(&self) -> usize {
        self.offset + self.start
    }

    /// Whether the text started with a byte order mark.
    pub(crate) fn had_bom(&self) -> bool {
        self.reader.dropped_bom()
    }

    /// Whether the next line might have to wait for input. That is the moment to flush output.
    pub fn may_block(&self) -> bool {
        let mut rest = self.rest().trim_ascii_start();
        while let Some(end) = line_end(rest) {
            if !is_blank(&rest[..end]) {
                return false;
            }
            rest = rest[end..].trim_ascii_start();
        }
        true
    }

    /// The bytes that have been read but not yet consumed.
    pub(crate) fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The valid UTF-8 prefix of [`rest`](Self::rest), for detecting the format.
    pub(crate) fn valid_start(&self) -> &str {
        self.rest().utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    /// Whether nothing follows [`rest`](Self::rest).
    pub(crate) fn is_all_read(&self) -> bool {
        self.reader.is_finished()
    }

    /// The line on which [`rest`](Self::rest) starts.
    pub(crate) fn number(&self) -> usize {
        self.number
    }

    /// Reads ahead to the end of the first line that is not blank, and refuses what is not text.
    pub(crate) fn begin(&mut self) -> Result<(), TextError> {
        while self.may_block() && self.rest().len() < 1 << 16 && self.fill()? {}
        let text = self.rest().trim_ascii_start();
        let first = &text[..line_end(text).unwrap_or(text.len())];
        // The bytes so far may end inside a character.
        match str::from_utf8(first).err().and_then(|error| error.error_len()) {
            Some(_) if text.contains(&0) => Err(TextError::Binary("UTF-8")),
            None if first.contains(&0) => Err(TextError::Nul),
            _ => Ok(()),
        }
    }

    /// Adds to [`rest`](Self::rest), or returns false at the end of the stream.
    pub(crate) fn fill(&mut self) -> Result<bool, TextError> {
        if self.rest().len() > MAX_LINE_LEN {
            return Err(TextError::LineTooLong(MAX_LINE_LEN));
        }
        self.failure.take().map_or(Ok(()), Err)?;
        if let Some((tape, from)) = &mut self.tape {
            tape.extend(&self.buffer[std::mem::take(from)..self.start]);
        }
        self.offset += self.start;
        self.buffer.drain(..std::mem::take(&mut self.start));
        let len_before = self.buffer.len();
        match self.reader.read_unvalidated_into(&mut self.buffer) {
            Err(error) if self.buffer.len() > len_before => self.failure = Some(error),
            outcome => return outcome,
        }
        Ok(true)
    }

    /// Copies bytes from offset `at` of [`rest`](Self::rest) without consuming them, so a parser can find a record's
    /// end.
    pub(crate) fn peek_at(&mut self, at: usize, target: &mut [u8]) -> std::io::Result<usize> {
        while self.rest().len() <= at && self.fill().map_err(std::io::Error::other)? {}
        self.rest().get(at..).unwrap_or_default().read(target)
    }

    /// Consumes the first `len` bytes of [`rest`](Self::rest).
    pub(crate) fn take_bytes(&mut self, len: usize) -> Excerpt<'_> {
        let taken = &self.buffer[self.start..][..len];
        for at in memchr::memchr2_iter(b'\n', b'\r', taken) {
            let follows_return = if at == 0 { self.follows_return } else { taken[at - 1] == b'\r' };
            self.number += usize::from(!(follows_return && taken[at] == b'\n'));
        }
        self.follows_return = taken.last().map_or(self.follows_return, |&last| last == b'\r');
        self.start += len;
        self.excerpt(self.start - len..self.start)
    }

    fn excerpt(&self, range: Range<usize>) -> Excerpt<'_> {
        let mark_len = if self.reader.dropped_bom() { BOM.len() } else { 0 };
        Excerpt { offset: mark_len + self.offset + range.start, bytes: &self.buffer[range] }
    }

    /// The next line, blank or not, with its number. LF, CRLF or CR ends it.
    pub(crate) fn next_line(&mut self) -> Option<(usize, Result<Excerpt<'_>, TextError>)> {
        self.next_range().map(|(number, range)| (number, range.map(|range| self.excerpt(range))))
    }

    /// The next line that is not blank.
    pub(crate) fn next_filled_line(&mut self) -> Option<(usize, Result<&str, TextError>)> {
        loop {
            match self.next_range()? {
                (_, Ok(range)) if is_blank(&self.buffer[range.clone()]) => {}
                (number, range) => return Some((number, range.and_then(|range| self.excerpt(range).text()))),
            }
        }
    }

    fn next_range(&mut self) -> Option<(usize, Result<Range<usize>, TextError>)> {
        let number = self.number;
        let mut searched = 0;
        let mut failure = None;
        let len = loop {
            if self.follows_return && self.rest().starts_with(b"\n") {
                self.take_bytes(1);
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
                    self.take_bytes(std::mem::take(&mut searched));
                    failure = failure.or(Some(error));
                }
            }
        };
        let ending = self.rest().get(len).copied();
        let mut line = self.start..self.start + len;
        // Files that were joined with `cat` have their byte order marks at the start of a line.
        while self.buffer[line.clone()].starts_with(BOM) {
            line.start += BOM.len();
        }
        self.number += usize::from(ending.is_some());
        self.follows_return = ending == Some(b'\r');
        self.start += len + usize::from(ending.is_some());
        Some((number, failure.map_or(Ok(line), Err)))
    }
}

fn is_blank(line: &[u8]) -> bool {
    !line.first().is_some_and(u8::is_ascii_graphic)
        && str::from_utf8(line).is_ok_and(|line| line.chars().all(is_padding))
}

fn line_end(text: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text)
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
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let bytes = "first line\r\n\r\nRéti\r€x\né".as_bytes();
        let expected = [(1, "first line"), (3, "Réti"), (4, "€x"), (5, "é")].map(|(at, line)| (at, line.to_owned()));
        for source in [Box::new(bytes) as Box<dyn Read>, Box::new(Trickle(bytes))] {
            let lines = Lines::new(source, ReadOptions::default());
            assert_eq!(lines.map(|(number, line)| (number, line.unwrap())).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_fault_in_another_encoding_ends_the_text_after_the_lines_before_it() {
        let lines = Lines::new(&b"\xFF\xFEa\0\n\0b\0\0\xD8c\0\n\0d\0"[..], ReadOptions::default());
        let lines = Vec::from_iter(lines.map(|(_, line)| line.unwrap_or_else(|error| error.to_string())));
        assert_eq!(lines, ["a", "invalid UTF-16LE at byte 8"]);
    }

    #[test]
    fn blank_lines_of_any_kind_do_not_spare_a_wait() {
        for (rest, may_block) in
            [("\n \n", true), ("\u{A0}\n\x0B\r\n", true), ("\u{A0}\nb", true), ("\u{A0}\né\n", false)]
        {
            let text = format!("a\n{rest}");
            let mut lines = Lines::new(text.as_bytes(), ReadOptions::default());
            lines.next();
            assert_eq!((lines.rest().ends_with(rest.as_bytes()), lines.may_block()), (true, may_block), "{rest:?}");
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
