//! A tokenizer's file, and the files beside it.

use super::{Loader, MAX_FILE_LEN, Problem, Result};
use crate::text::decode_text;
use std::{
    cell::RefCell,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// Where some bytes came from, and the choices to read them with.
pub(super) struct Source<'a> {
    pub path: Option<&'a Path>,
    pub loader: &'a Loader<'a>,
    siblings_read: RefCell<Vec<PathBuf>>,
}

impl<'a> Source<'a> {
    pub fn new(path: Option<&'a Path>, loader: &'a Loader<'a>) -> Self {
        Source { path, loader, siblings_read: RefCell::default() }
    }

    pub fn file_name(&self) -> Option<&str> {
        self.path?.file_name()?.to_str()
    }

    /// The text of a file that may be beside it.
    pub fn sibling(&self, name: &str) -> Result<Option<String>> {
        let path = self.path.map(|path| path.with_file_name(name));
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(None) };
        self.siblings_read.borrow_mut().push(path.clone());
        let read = || {
            let text = decode_text(&read_limited(File::open(&path)?, None)?)?.into_owned();
            reject_placeholder(text.as_bytes()).map(|()| Some(text))
        };
        read().map_err(|problem: Problem| problem.within(name))
    }

    pub fn into_files_read(self) -> Vec<PathBuf> {
        self.path.map(Path::to_owned).into_iter().chain(self.siblings_read.into_inner()).collect()
    }
}

pub(super) fn read_limited(reader: impl Read, len: Option<u64>) -> Result<Vec<u8>> {
    if len.is_some_and(|len| len > MAX_FILE_LEN) {
        return Err(Problem::TooLarge);
    }
    let mut bytes = Vec::with_capacity(len.unwrap_or(0) as usize);
    match reader.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes)? {
        len if len as u64 > MAX_FILE_LEN => Err(Problem::TooLarge),
        _ => Ok(bytes),
    }
}

/// Names what a failed download or clone leaves in a file's place.
pub(super) fn reject_placeholder(bytes: &[u8]) -> Result<()> {
    let start = bytes[..bytes.len().min(256)].trim_ascii_start().to_ascii_lowercase();
    let what = if start.starts_with(b"version https://git-lfs") {
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    } else if ["<!doctype html", "<html", "<head>", "<?xml"].iter().any(|tag| start.starts_with(tag.as_bytes())) {
        "this is an HTML page, probably an error or a viewer saved in place of the file; download the raw file"
    } else {
        return Ok(());
    };
    Err(Problem::NotATokenizer(what.into()))
}
