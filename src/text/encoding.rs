//! Turns a file's bytes into text, by its byte order mark or a named encoding.

use super::signature::{packing_of, unmarked_utf16};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use std::{borrow::Cow, io, io::Read, ops::Range, str::FromStr};

const BLOCK_LEN: usize = 64 * 1024;

/// A character encoding, parsed from a name such as `latin1`, `utf-16le` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset(&'static Encoding);

impl FromStr for Charset {
    type Err = TextError;

    fn from_str(name: &str) -> Result<Self, TextError> {
        let spellings = [name.to_owned(), name.replace('-', ""), name.replace("cp", "windows-")];
        let found = spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        found.map(Charset).ok_or_else(|| TextError::UnknownEncoding(name.to_owned()))
    }
}

/// Why bytes could not be read as text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The bytes are not text in the encoding in use.
    #[error("invalid {encoding} at byte {offset}")]
    #[non_exhaustive]
    Malformed {
        /// The name of the encoding.
        encoding: &'static str,
        /// Where the first bad byte is.
        offset: usize,
    },
    /// The bytes are of an archive or the like, as described here.
    #[error("{0}")]
    Packed(&'static str),
    /// No encoding was named and there is no byte order mark, but the text starts as in this one.
    #[error("it looks like {0} without a byte order mark")]
    Unmarked(&'static str),
    /// No encoding has this name.
    #[error("unknown encoding `{0}`; try utf-8, utf-16le, utf-16be, latin1, shift_jis or gbk")]
    UnknownEncoding(String),
    /// A line is longer than the caller allows.
    #[error("the line is longer than the limit of {} MiB", .0 >> 20)]
    LineTooLong(usize),
    /// The text is longer than the caller allows.
    #[error("the text is longer than the limit of {} MiB", .0 >> 20)]
    TooLong(usize),
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// How to read bytes as text. The default is UTF-8, unless a byte order mark says otherwise.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The encoding of input that has no byte order mark.
    pub charset: Option<Charset>,
    /// Keep a leading byte order mark as part of the text.
    pub keep_bom: bool,
}

impl ReadOptions {
    /// Sets the encoding of input that has no byte order mark.
    pub fn charset(self, charset: Option<Charset>) -> Self {
        ReadOptions { charset, ..self }
    }

    /// Sets whether a leading byte order mark is part of the text.
    pub fn keep_bom(self, keep_bom: bool) -> Self {
        ReadOptions { keep_bom, ..self }
    }
}

/// Decodes a stream block by block.
pub struct TextReader<R> {
    source: R,
    options: ReadOptions,
    decoder: Option<Decoder>,
    block: Vec<u8>,
    unread: Range<usize>,
    decoded: String,
    offset: usize,
    dropped_bom: bool,
    finished: bool,
}

impl<R: Read> TextReader<R> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: R, options: ReadOptions) -> Self {
        let (block, decoded) = (vec![0; BLOCK_LEN], String::with_capacity(3 * BLOCK_LEN + 16));
        TextReader {
            source,
            options,
            decoder: None,
            block,
            unread: 0..0,
            decoded,
            offset: 0,
            dropped_bom: false,
            finished: false,
        }
    }

    /// Whether a leading byte order mark was left out of the text.
    pub fn dropped_bom(&self) -> bool {
        self.dropped_bom
    }

    /// Appends the next block to `text`, or returns false at the end of the stream. After a
    /// [malformed](TextError::Malformed) sequence, reading may go on behind it.
    pub(crate) fn read_into(&mut self, text: &mut String) -> Result<bool, TextError> {
        if self.finished {
            return Ok(false);
        }
        if self.unread.is_empty() {
            self.unread = 0..self.fill_block().inspect_err(|_| self.finished = true)?;
            self.finished = self.unread.is_empty();
        }
        if self.decoder.is_none() {
            self.check_signature().inspect_err(|_| self.finished = true)?;
        }
        let decoder = self.decoder.get_or_insert_with(|| {
            let named = self.options.charset.map_or(UTF_8, |charset| charset.0);
            let (encoding, mark_len) = Encoding::for_bom(&self.block[self.unread.clone()]).unwrap_or((named, 0));
            if mark_len > 0 && !self.options.keep_bom {
                (self.unread.start, self.offset, self.dropped_bom) = (mark_len, mark_len, true);
            }
            encoding.new_decoder_without_bom_handling()
        });
        // A scratch string, because the decoder touches all the spare capacity of its target.
        self.decoded.clear();
        let bytes = &self.block[self.unread.clone()];
        let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut self.decoded, self.finished);
        text.push_str(&self.decoded);
        self.unread.start += read;
        self.offset += read;
        if let DecoderResult::Malformed(bad, after) = result {
            let offset = self.offset - usize::from(bad) - usize::from(after);
            return Err(TextError::Malformed { encoding: decoder.encoding().name(), offset });
        }
        Ok(!self.finished)
    }

    /// Reads the rest of the stream, refusing more than `limit` bytes of text.
    pub fn read_all(&mut self, limit: usize) -> Result<String, TextError> {
        let mut text = String::new();
        while self.read_into(&mut text)? {
            if text.len() > limit {
                return Err(TextError::TooLong(limit));
            }
        }
        Ok(text)
    }

    fn check_signature(&self) -> Result<(), TextError> {
        let start = &self.block[self.unread.clone()];
        match (packing_of(start), unmarked_utf16(start), self.options.charset) {
            (Some(packing), ..) => Err(TextError::Packed(packing)),
            (_, Some(encoding), None) => Err(TextError::Unmarked(encoding.name())),
            _ => Ok(()),
        }
    }

    /// Takes what one read gives, so that a live pipe is answered line by line.
    fn fill_block(&mut self) -> io::Result<usize> {
        let wanted = if self.decoder.is_none() { "\u{FEFF}".len() } else { 1 };
        let mut len = 0;
        while len < wanted {
            match self.source.read(&mut self.block[len..]) {
                Ok(0) => break,
                Ok(read) => len += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(len)
    }
}

/// The text of a structured file, in which a byte order mark, UTF-16 or lines that end in CR change nothing.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let charset = unmarked_utf16(bytes).map(Charset);
    let text: Cow<'_, str> = match (str::from_utf8(bytes), charset) {
        (Ok(text), None) => text.trim_start_matches('\u{FEFF}').into(),
        _ => TextReader::new(bytes, ReadOptions::default().charset(charset)).read_all(usize::MAX)?.into(),
    };
    Ok(if !text.contains('\n') && text.contains('\r') { text.replace('\r', "\n").into() } else { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8], options: ReadOptions) -> Result<String, TextError> {
        TextReader::new(bytes, options).read_all(usize::MAX)
    }

    #[test]
    fn a_mark_names_the_encoding_and_line_ends_stay() {
        for bytes in [&b"\xEF\xBB\xBFa\r\n"[..], b"\xFF\xFEa\0\r\0\n\0", b"\xFE\xFF\0a\0\r\0\n"] {
            assert_eq!(read(bytes, ReadOptions::default()).unwrap(), "a\r\n");
            assert_eq!(read(bytes, ReadOptions { keep_bom: true, charset: None }).unwrap(), "\u{FEFF}a\r\n");
        }
    }

    #[test]
    fn utf16_without_a_mark_must_be_named_unless_the_file_is_structured() {
        for (bytes, name) in [(b"a\0 \0b\0\r\0", "UTF-16LE"), (b"\0a\0 \0b\0\r", "UTF-16BE")] {
            assert!(matches!(read(bytes, ReadOptions::default()), Err(TextError::Unmarked(found)) if found == name));
            let named = |name: &str| read(bytes, ReadOptions::default().charset(name.parse().ok())).unwrap();
            assert_eq!((named(name).as_str(), named("utf-8").as_bytes()), ("a b\r", &bytes[..]));
            assert_eq!(decode_text(bytes).unwrap(), "a b\n");
        }
    }

    #[test]
    fn a_bad_byte_is_located_across_blocks() {
        let mut bytes = "é".repeat(BLOCK_LEN).into_bytes();
        bytes.insert(0, b'a');
        assert_eq!(read(&bytes, ReadOptions::default()).unwrap().len(), bytes.len());
        let offset = bytes.len();
        bytes.extend(b"\xE9 ");
        let error = read(&bytes, ReadOptions::default()).unwrap_err();
        assert_eq!(error.to_string(), format!("invalid UTF-8 at byte {offset}"));
    }

    #[test]
    fn a_character_cut_by_the_end_is_an_error() {
        assert!(matches!(read(b"ab\xE4\xB8", ReadOptions::default()), Err(TextError::Malformed { offset: 2, .. })));
    }

    #[test]
    fn named_encodings_are_read() {
        for name in ["latin1", "latin-1", "cp1252"] {
            let options = ReadOptions { charset: Some(name.parse().unwrap()), keep_bom: false };
            assert_eq!(read(b"caf\xE9", options).unwrap(), "café");
        }
    }
}
