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
    /// The folders with the tokenizer's settings. The first that has a file counts.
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

    /// What messages call one of its files.
    pub(crate) fn label(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The names in it that are not hidden, sorted. That of a folder ends in a slash.
    pub(super) fn names(&self) -> Vec<String> {
        let path = if self.path.as_os_str().is_empty() { Path::new(".") } else { &self.path };
        let name_of = |entry: std::fs::DirEntry| {
            format!("{}{}", entry.file_name().to_string_lossy(), if entry.path().is_dir() { "/" } else { "" })
        };
        let mut names = Vec::from_iter(path.read_dir().into_iter().flatten().flatten().map(name_of));
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// The bytes of one of its files, if it has that.
    pub(super) fn read(&self, name: &str) -> Option<Result<Vec<u8>>> {
        let path = self.path.join(name);
        if let Some(why) = broken_link(&path) {
            return Some(Err(io::Error::other(why).into()));
        }
        path.is_file().then(|| read_limited(File::open(&path)?, None))
    }
}

/// What to say of a link that leads nowhere, as all do in a copy of a hub snapshot.
pub(super) fn broken_link(path: &Path) -> Option<String> {
    let target = path.read_link().ok().filter(|_| !path.exists())?;
    Some(format!("it is a link to `{}`, which is not there", target.display()))
}

/// Where some bytes came from, and the choices to read them with.
pub(super) struct Source<'a> {
    pub path: Option<&'a Path>,
    pub loader: &'a Loader<'a>,
    /// Those of the model, if its folder was named and not the file itself.
    pub folders: Option<&'a SettingsFolders>,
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

    /// The folders that may have the tokenizer's settings, the one that counts first.
    pub fn tokenizer_folders(&self) -> &[Folder] {
        self.folders.map_or(self.own_folder.as_slice(), |folders| &folders.tokenizer)
    }

    /// The same for the settings of the network.
    pub fn model_folders(&self) -> &[Folder] {
        self.folders.map_or(self.own_folder.as_slice(), |folders| &folders.model)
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
