//! Enters a plain file at a line.

use crate::text::{ReadOptions, peek};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

/// The start of every so many lines is remembered.
const LINES_PER_MARK: usize = 1024;

/// The offsets of one file's marked lines, as far as it has been entered.
#[derive(Debug)]
pub(crate) struct LineIndex(Vec<u64>);

impl Default for LineIndex {
    fn default() -> Self {
        LineIndex(vec![0])
    }
}

impl LineIndex {
    /// Whether the file's bytes can be searched for line ends: it is neither compressed nor UTF-16.
    pub fn suits(path: &Path, options: ReadOptions) -> bool {
        let start = || File::open(path).and_then(peek).ok().filter(|(container, _)| container.is_none());
        options.charset.is_none()
            && path.is_file()
            && start().is_some_and(|(_, start)| !start.get_ref().0.get_ref().contains(&0))
    }

    /// The file from the start of this line, counted from 1.
    pub fn open_at(&mut self, path: &Path, line: usize) -> io::Result<BufReader<File>> {
        let marks = &mut self.0;
        let nearest = (line.saturating_sub(1) / LINES_PER_MARK).min(marks.len() - 1);
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut offset = marks[nearest];
        file.seek(SeekFrom::Start(offset))?;
        for passed in nearest * LINES_PER_MARK + 1..line {
            offset += skip_line(&mut file)?;
            marks.extend((passed == marks.len() * LINES_PER_MARK).then_some(offset));
        }
        Ok(file)
    }
}

/// Passes the next LF, CRLF or CR, as [`Lines`](crate::text::Lines) counts them, and gives the bytes passed.
fn skip_line(file: &mut impl BufRead) -> io::Result<u64> {
    let mut passed = 0;
    loop {
        let bytes = file.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let len = end.map_or(bytes.len(), |end| end + 1);
        let is_return = end.is_some_and(|end| bytes[end] == b'\r');
        file.consume(len);
        passed += len as u64;
        if is_return && file.fill_buf()?.starts_with(b"\n") {
            file.consume(1);
            passed += 1;
        }
        if end.is_some() || len == 0 {
            return Ok(passed);
        }
    }
}
