//! Turns a file's bytes into text, by its byte order mark or a named encoding.

use super::{ContainerKind, unpack::Unpacked};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use std::{borrow::Cow, io, io::Read, ops::Range, str::FromStr};

const BLOCK_LEN: usize = 64 * 1024;

/// The message for a text that contains NUL. It follows the text's name.
pub const HOLDS_NUL: &str = "holds NUL, so it may be UTF-16 without a byte order mark, UTF-32 or binary data";

/// A character encoding, parsed from a name such as `latin1`, `utf-16le` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset(&'static Encoding);

impl Charset {
    /// The encoding's name, which parses back to the same `Charset`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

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
pub enum TextError {
    /// The bytes are not text in the encoding in use.
    #[error("invalid {encoding} at byte {offset}")]
    Malformed {
        /// The name of the encoding.
        encoding: &'static str,
        /// Where the first bad byte is.
        offset: usize,
    },
    /// The bytes are an archive or another container format. The string says which.
    #[error("{0}")]
    Packed(&'static str),
    /// The bytes do not decode, and they contain NUL.
    #[error("it is binary, not text (it holds NUL and is not valid {0})")]
    Binary(&'static str),
    /// The text holds NUL where a structured format was expected.
    #[error("it {HOLDS_NUL}")]
    Nul,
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

/// Decodes a stream block by block, decompressing gzip or zstd if necessary.
pub struct TextReader<R: Read> {
    source: Unpacked<R>,
    options: ReadOptions,
    decoder: Option<Decoder>,
    block: Vec<u8>,
    decoded: String,
    /// The bytes of the source that have been read.
    offset: usize,
    dropped_bom: bool,
    holds_nul: bool,
    finished: bool,
}

impl<R: Read> TextReader<R> {
    /// Wraps `source` without reading from it yet.
    pub fn new(source: R, options: ReadOptions) -> Self {
        TextReader {
            source: Unpacked::Unread(Some(source)),
            options,
            decoder: None,
            block: vec![0; BLOCK_LEN],
            decoded: String::with_capacity(3 * BLOCK_LEN + 16),
            offset: 0,
            dropped_bom: false,
            holds_nul: false,
            finished: false,
        }
    }

    /// Whether a leading byte order mark was left out of the text.
    pub fn dropped_bom(&self) -> bool {
        self.dropped_bom
    }

    /// Whether the text so far holds NUL, which is a sign of the wrong encoding.
    pub fn holds_nul(&self) -> bool {
        self.holds_nul
    }

    pub(super) fn is_finished(&self) -> bool {
        self.finished
    }

    /// Appends the next block to `text`, or returns false at the end of the stream.
    pub(crate) fn read_into(&mut self, text: &mut String) -> Result<bool, TextError> {
        let Some(block) = self.next_block()? else { return Ok(false) };
        self.decode(block)?;
        text.push_str(&self.decoded);
        Ok(true)
    }

    /// Like `read_into`, but passes UTF-8 through unvalidated, so that the caller can validate each record and skip
    /// only the bad ones. In any other encoding, an invalid byte ends the stream after the text before it is appended.
    pub(super) fn read_unvalidated_into(&mut self, bytes: &mut Vec<u8>) -> Result<bool, TextError> {
        let Some(block) = self.next_block()? else { return Ok(false) };
        if self.decoder.as_ref().is_some_and(|decoder| decoder.encoding() == UTF_8) {
            bytes.extend_from_slice(&self.block[block]);
            return Ok(true);
        }
        let outcome = self.decode(block);
        bytes.extend_from_slice(self.decoded.as_bytes());
        outcome.map(|()| true).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error.to_string()).into())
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

    /// Decodes this range of the block into `decoded`, up to the first invalid byte.
    fn decode(&mut self, block: Range<usize>) -> Result<(), TextError> {
        self.decoded.clear();
        let (bytes, Some(decoder)) = (&self.block[block], &mut self.decoder) else { return Ok(()) };
        let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut self.decoded, self.finished);
        self.holds_nul |= memchr::memchr(0, self.decoded.as_bytes()).is_some();
        let DecoderResult::Malformed(bad, after) = result else { return Ok(()) };
        self.finished = true;
        let encoding = decoder.encoding();
        let unread = &bytes[read..];
        Err(if self.holds_nul || (encoding.is_ascii_compatible() && unread.contains(&0)) {
            TextError::Binary(encoding.name())
        } else {
            let offset = self.offset - unread.len() - usize::from(bad) - usize::from(after);
            TextError::Malformed { encoding: encoding.name(), offset }
        })
    }

    /// Returns as soon as one read gives data, so that a live pipe is processed line by line. The last block is empty.
    fn next_block(&mut self) -> Result<Option<Range<usize>>, TextError> {
        if std::mem::replace(&mut self.finished, true) {
            return Ok(None);
        }
        let mut block = 0..0;
        let wanted = if self.decoder.is_none() { "\u{FEFF}".len() } else { 1 };
        while block.end < wanted {
            match self.source.read(&mut self.block[block.end..]) {
                Ok(0) => break,
                Ok(read) => block.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.offset += block.end;
        if self.decoder.is_none() {
            let start = &self.block[block.clone()];
            if let Some(container) = ContainerKind::of(start) {
                return Err(TextError::Packed(container.advice()));
            }
            let named = self.options.charset.map_or(UTF_8, |charset| charset.0);
            let (encoding, mark_len) = Encoding::for_bom(start).unwrap_or((named, 0));
            self.dropped_bom = mark_len > 0 && !self.options.keep_bom;
            block.start = if self.dropped_bom { mark_len } else { 0 };
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
        self.finished = block.end == 0;
        Ok(Some(block))
    }
}

/// Decodes a structured file, dropping any byte order mark and converting CR-only line endings to LF.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let text: Cow<'_, str> = match (Encoding::for_bom(bytes), simdutf8::basic::from_utf8(bytes)) {
        // Nothing to decode, so a tokenizer's megabytes are not copied.
        (None, Ok(text)) => text.into(),
        _ => TextReader::new(bytes, ReadOptions::default()).read_all(usize::MAX)?.into(),
    };
    if text.chars().take(2).any(|c| c == '\0') {
        return Err(TextError::Nul);
    }
    Ok(if !text.contains('\n') && text.contains('\r') { text.replace('\r', "\n").into() } else { text })
}

/// Whether a file starts with a byte order mark, which Python's JSON reader refuses.
pub(crate) fn starts_with_bom(path: &std::path::Path) -> bool {
    let mut start = [0; 3];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && Encoding::for_bom(&start).is_some()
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
    fn utf16_without_a_mark_is_not_guessed_but_its_nul_is_noticed() {
        for (bytes, name) in [(b"a\0 \0b\0\r\0", "UTF-16LE"), (b"\0a\0 \0b\0\r", "UTF-16BE")] {
            let mut reader = TextReader::new(&bytes[..], ReadOptions::default());
            assert_eq!(reader.read_all(99).unwrap().as_bytes(), bytes);
            assert!(reader.holds_nul());
            let mut named = TextReader::new(&bytes[..], ReadOptions::default().charset(name.parse().ok()));
            assert_eq!(named.read_all(99).unwrap(), "a b\r");
            assert!(!named.holds_nul());
            assert!(matches!(decode_text(bytes), Err(TextError::Nul)));
        }
    }

    #[test]
    fn what_does_not_decode_and_holds_nul_is_binary() {
        for bytes in [&b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR"[..], b"\0\0\xFE\xFF\0\0\0a"] {
            assert!(matches!(read(bytes, ReadOptions::default()), Err(TextError::Binary("UTF-8"))));
        }
        let half_a_pair = b"\xFF\xFE\0\xD8a\0b\0";
        assert!(matches!(read(half_a_pair, ReadOptions::default()), Err(TextError::Malformed { .. })));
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
