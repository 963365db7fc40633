//! A tokenizer's file, and the files beside it.

use super::{Loader, MAX_FILE_LEN, Problem, Result};
use crate::{pipeline::Folder, text::decode_text};
use std::{
    cell::RefCell,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// Where the settings of a model are.
#[derive(Default)]
pub(super) struct SettingsFolders {
    /// The folders with the tokenizer's settings. Each file is read from the first folder that has it.
    pub tokenizer: Vec<Folder>,
    /// The same for `config.json` and `generation_config.json`.
    pub model: Vec<Folder>,
    /// The folders with the settings of sentence-transformers, if this is one of its models.
    pub sentence: Vec<Folder>,
}

impl Folder {
    pub(super) fn child(&self, name: &str) -> Folder {
        Folder { path: self.path.join(name), prefix: format!("{}{name}/", self.prefix) }
    }

    /// The name to use in messages for one of its files.
    pub(crate) fn label(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The sorted names of its entries, except hidden ones. A subfolder's name ends in a slash.
    pub(crate) fn names(&self) -> Vec<String> {
        let path = if self.path.as_os_str().is_empty() { Path::new(".") } else { &self.path };
        let name_of = |entry: std::fs::DirEntry| {
            format!("{}{}", entry.file_name().to_string_lossy(), if entry.path().is_dir() { "/" } else { "" })
        };
        let mut names = Vec::from_iter(path.read_dir().into_iter().flatten().flatten().map(name_of));
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// The bytes of one of its files, or `None` if there is no such file.
    pub(crate) fn read(&self, name: &str) -> Option<Result<Vec<u8>>> {
        let path = self.path.join(name);
        if let Some(why) = broken_link(&path) {
            return Some(Err(io::Error::other(why).into()));
        }
        path.is_file().then(|| read_limited(File::open(&path)?, None))
    }
}

/// The message for a broken symlink. Copying a hub snapshot out of the cache breaks all of its links.
pub(super) fn broken_link(path: &Path) -> Option<String> {
    let target = path.read_link().ok().filter(|_| !path.exists())?;
    Some(format!("it is a link to `{}`, which is not there", target.display()))
}

/// Where a tokenizer's bytes came from, and the options for reading them.
pub(super) struct Source<'a> {
    pub path: Option<&'a Path>,
    pub loader: &'a Loader<'a>,
    /// The model's folders, if the user opened a folder instead of a single file.
    pub folders: Option<&'a SettingsFolders>,
    pub is_from_ollama: bool,
    own_folder: Option<Folder>,
    siblings_read: RefCell<Vec<PathBuf>>,
}

/// A file that accompanies the main tokenizer file.
pub(super) struct Sibling {
    /// Its name in messages.
    pub label: String,
    pub bytes: Result<Vec<u8>>,
}

impl<'a> Source<'a> {
    pub fn new(path: Option<&'a Path>, loader: &'a Loader<'a>) -> Self {
        let own_folder =
            path.and_then(Path::parent).map(|path| Folder { path: path.to_owned(), prefix: String::new() });
        Source { path, loader, folders: None, is_from_ollama: false, own_folder, siblings_read: RefCell::default() }
    }

    pub fn in_model(path: &'a Path, folders: &'a SettingsFolders, loader: &'a Loader<'a>) -> Self {
        Source { folders: Some(folders), ..Source::new(Some(path), loader) }
    }

    pub fn in_ollama(path: &'a Path, loader: &'a Loader<'a>) -> Self {
        Source { is_from_ollama: true, ..Source::new(Some(path), loader) }
    }

    pub fn file_name(&self) -> Option<&str> {
        self.path?.file_name()?.to_str()
    }

    /// The folders that may have the tokenizer's settings, highest precedence first.
    pub fn tokenizer_folders(&self) -> &[Folder] {
        self.folders.map_or(self.own_folder.as_slice(), |folders| &folders.tokenizer)
    }

    /// The folders that may have `config.json` and `generation_config.json`, highest precedence first.
    pub fn model_folders(&self) -> &[Folder] {
        self.folders.map_or(self.own_folder.as_slice(), |folders| &folders.model)
    }

    /// The file of this name in the first of `folders` that has one.
    pub fn read_in(&self, folders: &[Folder], name: &str) -> Option<Sibling> {
        let (folder, bytes) = folders.iter().find_map(|folder| Some((folder, folder.read(name)?)))?;
        self.siblings_read.borrow_mut().push(folder.path.join(name));
        Some(Sibling { label: folder.label(name), bytes })
    }

    /// The bytes of a file in the same folder as the tokenizer, if it exists.
    pub fn read_beside(&self, name: &str) -> Option<Result<Vec<u8>>> {
        self.read_in(self.own_folder.as_slice(), name).map(|sibling| sibling.bytes)
    }

    /// The text of a file in the same folder as the tokenizer, if it exists.
    pub fn sibling(&self, name: &str) -> Result<Option<String>> {
        let text = self.read_beside(name).map(|bytes| text_of(&bytes?));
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

/// Rejects the Git LFS pointer or HTML page that a failed clone or download leaves in place of a file.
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
