//! The files of a corpus.

use super::{Corpus, DocumentError, Place, file_name::Found, is_stdin};
use same_file::Handle;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

/// Every file of a corpus, in order of name within each folder.
pub(crate) type Files = Box<dyn Iterator<Item = Result<Found, (Place, DocumentError)>>>;

/// Changes whenever one of some files is written, replaced, added or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub(crate) fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Stamp {
        let mut hasher = DefaultHasher::new();
        for path in paths {
            let metadata = path.as_ref().metadata().ok();
            (path.as_ref(), metadata.as_ref().map(|found| (found.len(), found.modified().ok()))).hash(&mut hasher);
            // A copy can keep the time of its original, but not the time of its last change.
            #[cfg(unix)]
            metadata.map(|found| (found.ino(), found.ctime(), found.ctime_nsec())).hash(&mut hasher);
        }
        Stamp(hasher.finish())
    }
}

#[doc(hidden)]
impl Corpus {
    /// The present state of its files.
    pub fn stamp(&self) -> Stamp {
        Stamp::of(self.files().flatten().map(|found| found.place.path))
    }

    pub(crate) fn files(&self) -> Files {
        let excluded = self.excluded.clone();
        Box::new(self.inputs.clone().into_iter().flat_map(move |input| -> Files {
            if is_stdin(&input) || !input.is_dir() {
                return Box::new(std::iter::once(Ok(Found { place: Place::of_file(input), is_in_folder: false })));
            }
            let outputs: Vec<_> = excluded.iter().filter_map(|path| handle_of(path, Handle::stdout)).collect();
            let is_output = move |path: &Path| {
                !outputs.is_empty() && handle_of(path, Handle::stdout).is_some_and(|file| outputs.contains(&file))
            };
            let is_shown = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            let walk = walkdir::WalkDir::new(&input).follow_links(true).sort_by_file_name();
            let folder = Place::of_file(input);
            let empty = (folder.clone(), io::Error::other("it has no files").into());
            let mut files = walk.into_iter().filter_entry(is_shown).filter_map(move |entry| match entry {
                Ok(entry) => (entry.file_type().is_file() && !is_output(entry.path()))
                    .then(|| Ok(Found { place: Place::of_file(entry.into_path()), is_in_folder: true })),
                Err(error) => {
                    Some(Err((error.path().map_or(folder.clone(), Place::of_file), io::Error::from(error).into())))
                }
            });
            Box::new(std::iter::once(files.next().unwrap_or(Err(empty))).chain(files))
        }))
    }

    /// Whether reading it would read `file`, under whatever name.
    pub fn reads(&self, file: &Path) -> bool {
        handle_of(file, Handle::stdout).is_some_and(|file| {
            self.files().flatten().any(|found| handle_of(&found.place.path, Handle::stdin).as_ref() == Some(&file))
        })
    }

    /// The first of its files that `other` reads too.
    pub fn overlap(&self, other: &Corpus) -> Option<Place> {
        let real_path = |found: &Found| found.place.path.canonicalize().ok();
        let others: HashSet<_> = other.files().flatten().filter_map(|found| real_path(&found)).collect();
        self.files()
            .flatten()
            .find(|found| real_path(found).is_some_and(|path| others.contains(&path)))
            .map(|found| found.place)
    }

    /// The size of all its files, unless one is a stream.
    pub fn byte_len(&self) -> Option<u64> {
        let len = |Found { place, .. }| {
            (!is_stdin(&place.path)).then(|| place.path.metadata().map_or(0, |metadata| metadata.len()))
        };
        self.files().flatten().map(len).sum()
    }
}

/// The identity of a regular file, or of the `standard` stream for `-`. Opening a pipe could block.
fn handle_of(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    if is_stdin(path) { standard().ok() } else { path.is_file().then(|| Handle::from_path(path).ok())? }
}
