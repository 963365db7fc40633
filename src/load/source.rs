//! A tokenizer's file, and the files beside it.

use super::{Loader, MAX_FILE_LEN, Problem, Result, layout::Layout};
use crate::{pipeline::Folder, text::decode_text};
use std::{
    cell::RefCell,
    io::Read,
    path::{Path, PathBuf},
};

/// Where some bytes came from, and the choices to read them with.
pub(super) struct Source<'a> {
    pub path: Option<&'a Path>,
    pub loader: &'a Loader<'a>,
    /// The model, if its folder was named and not the file itself.
    pub layout: Option<&'a Layout>,
    pub is_from_ollama: bool,
    own_folder: Option<Folder>,
    siblings_read: RefCell<Vec<PathBuf>>,
}

/// A file that goes with a tokenizer's own.
pub(super) struct Sibling {
    /// Its name in messages.
    pub label: String,
    pub bytes: Result<Vec<u8>>,
}

impl<'a> Source<'a> {
    pub fn new(path: Option<&'a Path>, loader: &'a Loader<'a>) -> Self {
        let own_folder =
            path.and_then(Path::parent).map(|path| Folder { path: path.to_owned(), prefix: String::new() });
        Source { path, loader, layout: None, is_from_ollama: false, own_folder, siblings_read: RefCell::default() }
    }

    pub fn in_model(path: &'a Path, layout: &'a Layout, loader: &'a Loader<'a>) -> Self {
        Source { layout: Some(layout), ..Source::new(Some(path), loader) }
    }

    pub fn in_ollama(path: &'a Path, loader: &'a Loader<'a>) -> Self {
        Source { is_from_ollama: true, ..Source::new(Some(path), loader) }
    }

    pub fn file_name(&self) -> Option<&str> {
        self.path?.file_name()?.to_str()
    }

    /// The folders that may have the tokenizer's settings, the one that counts first.
    pub fn tokenizer_folders(&self) -> &[Folder] {
        self.layout.map_or(self.own_folder.as_slice(), |layout| &layout.tokenizer_folders)
    }

    /// The same for the settings of the network.
    pub fn model_folders(&self) -> &[Folder] {
        self.layout.map_or(self.own_folder.as_slice(), |layout| &layout.model_folders)
    }

    /// The file of this name in the first of `folders` that has one.
    pub fn read_in(&self, folders: &[Folder], name: &str) -> Option<Sibling> {
        let (folder, bytes) = folders.iter().find_map(|folder| Some((folder, folder.read(name)?)))?;
        self.siblings_read.borrow_mut().push(folder.path.join(name));
        Some(Sibling { label: folder.label(name), bytes })
    }

    /// The text of a file that may be beside it.
    pub fn sibling(&self, name: &str) -> Result<Option<String>> {
        let text = self.read_in(self.own_folder.as_slice(), name).map(|sibling| text_of(&sibling.bytes?));
        text.transpose().map_err(|problem| problem.within(name))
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
