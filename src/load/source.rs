//! A tokenizer's file, and the files beside it.

use super::{Loader, MAX_FILE_LEN, Problem, Result, folder::broken_link};
use crate::text::decode_text;
use std::{
    cell::RefCell,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// Where some bytes came from, and the choices to read them with.
pub(super) struct Source<'a> {
    pub path: Option<&'a Path>,
    pub loader: &'a Loader<'a>,
    /// Its folder was named, and not the file itself.
    pub is_model: bool,
    pub is_from_ollama: bool,
    siblings_read: RefCell<Vec<PathBuf>>,
}

impl<'a> Source<'a> {
    pub fn new(path: Option<&'a Path>, loader: &'a Loader<'a>) -> Self {
        Source { path, loader, is_model: false, is_from_ollama: false, siblings_read: RefCell::default() }
    }

    pub fn in_model(path: &'a Path, loader: &'a Loader<'a>) -> Self {
        Source { is_model: true, ..Source::new(Some(path), loader) }
    }

    pub fn in_ollama(path: &'a Path, loader: &'a Loader<'a>) -> Self {
        Source { is_from_ollama: true, ..Source::new(Some(path), loader) }
    }

    pub fn file_name(&self) -> Option<&str> {
        self.path?.file_name()?.to_str()
    }

    /// A file that may be beside it.
    pub fn sibling_bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path.map(|path| path.with_file_name(name));
        if let Some(why) = path.as_deref().and_then(broken_link) {
            return Err(Problem::from(io::Error::other(why)).within(name));
        }
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(None) };
        self.siblings_read.borrow_mut().push(path.clone());
        let read = || read_limited(File::open(&path)?, None);
        read().map(Some).map_err(|problem| problem.within(name))
    }

    /// The same as text.
    pub fn sibling(&self, name: &str) -> Result<Option<String>> {
        self.sibling_bytes(name)?.map(|bytes| text_of(&bytes)).transpose().map_err(|problem| problem.within(name))
    }

    /// The names in a folder that may be beside it, sorted.
    pub fn siblings_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path.and_then(|path| path.with_file_name(folder).read_dir().ok()).into_iter().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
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

pub(super) fn text_of(bytes: &[u8]) -> Result<String> {
    let text = decode_text(bytes)?.into_owned();
    reject_placeholder(text.as_bytes()).map(|()| text)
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
