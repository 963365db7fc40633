//! The lines of a file of games. Old collections mix Latin-1 with UTF-8, even within a line.

use super::ReadError;
use crate::text::{Charset, MAX_LINE_LEN, ReadOptions, SIGNATURE_LEN, TextError, TextReader, packing_of};
use encoding_rs::WINDOWS_1252;
use std::io::{self, BufRead, BufReader, Cursor, Read};

pub(super) struct GameLines<'r> {
    source: BufReader<Box<dyn Read + 'r>>,
    bytes: Vec<u8>,
    follows_return: bool,
    /// The number of the last line that was read, from 1.
    pub number: usize,
}

impl<'r> GameLines<'r> {
    pub fn open(mut source: Box<dyn Read + 'r>, charset: Option<Charset>) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        source.by_ref().take(SIGNATURE_LEN as u64).read_to_end(&mut start).map_err(TextError::from)?;
        if let Some(packing) = packing_of(&start) {
            return Err(TextError::Packed(packing).into());
        }
        let needs_decoding = charset.is_some() || matches!(start[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        let mut source: Box<dyn Read + 'r> = Box::new(Cursor::new(start).chain(source));
        if needs_decoding {
            let reader = TextReader::new(source, ReadOptions { charset, keep_bom: false });
            source = Box::new(Decoded { reader, text: Cursor::default() });
        }
        Ok(GameLines {
            source: BufReader::with_capacity(1 << 16, source),
            bytes: Vec::new(),
            follows_return: false,
            number: 0,
        })
    }

    /// Whether the next line might have to wait for input.
    pub fn may_block(&self) -> bool {
        self.source.buffer().trim_ascii().is_empty()
    }

    /// Replaces `line` with the next one, which LF, CRLF or CR ends. False at the end of the file.
    pub fn read(&mut self, line: &mut String) -> Result<bool, ReadError> {
        line.clear();
        self.number += 1;
        if !self.read_bytes()? {
            return Ok(false);
        }
        if self.number == 1 && self.bytes.contains(&0) {
            return Err(ReadError::NotGames("it is not text; if it is UTF-16, say so with --encoding utf-16le"));
        }
        for chunk in self.bytes.utf8_chunks() {
            line.push_str(chunk.valid());
            line.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
        }
        Ok(true)
    }

    fn read_bytes(&mut self) -> Result<bool, TextError> {
        self.bytes.clear();
        loop {
            let block = match self.source.fill_buf() {
                Ok([]) => return Ok(!self.bytes.is_empty()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                block => block?,
            };
            if std::mem::take(&mut self.follows_return) && block[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', block);
            self.bytes.extend(&block[..end.unwrap_or(block.len())]);
            self.follows_return = end.is_some_and(|end| block[end] == b'\r');
            let taken = end.map_or(block.len(), |end| end + 1);
            self.source.consume(taken);
            if self.bytes.len() > MAX_LINE_LEN {
                return Err(TextError::LineTooLong(MAX_LINE_LEN));
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// A stream in another encoding, as UTF-8.
struct Decoded<R> {
    reader: TextReader<R>,
    text: Cursor<String>,
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            self.text.set_position(0);
            self.text.get_mut().clear();
            if !self.reader.read_into(self.text.get_mut()).map_err(io::Error::other)? {
                break;
            }
        }
        self.text.read(buffer)
    }
}
