//! Files that are written whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};
use tempfile::TempPath;

/// Whether an existing file may be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    /// Fail with [`io::ErrorKind::AlreadyExists`].
    Never,
    /// Replace it once the new file is complete.
    Allowed,
}

impl Overwrite {
    /// Fails if writing `path` would be refused, so that long work need not be done first.
    pub fn check(self, path: &Path) -> io::Result<()> {
        if path.is_dir() {
            Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"))
        } else if self == Overwrite::Never && path.exists() {
            Err(io::Error::new(io::ErrorKind::AlreadyExists, "it already exists"))
        } else if !folder_of(path).is_dir() {
            Err(io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"))
        } else {
            Ok(())
        }
    }
}

/// A file that appears under its name only on [`commit`](Self::commit). Dropping it leaves nothing.
pub struct AtomicFile {
    draft: BufWriter<File>,
    draft_path: TempPath,
    target: PathBuf,
    overwrite: Overwrite,
}

impl AtomicFile {
    /// Starts a draft beside `path`.
    pub fn create(path: &Path, overwrite: Overwrite) -> io::Result<Self> {
        overwrite.check(path)?;
        // Follow symlinks, as an ordinary write would.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        if let Some(existing) = existing {
            use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
            options.mode(existing.permissions().mode());
        }
        // Open the file here, because `tempfile` would add the temporary name to its error messages.
        let draft =
            tempfile::Builder::new().prefix(".mergewalk-").make_in(folder_of(&target), |path| options.open(path))?;
        let (file, draft_path) = draft.into_parts();
        Ok(AtomicFile { draft: BufWriter::new(file), draft_path, target, overwrite })
    }

    /// Moves the finished draft into place.
    pub fn commit(self) -> io::Result<()> {
        self.draft.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        Ok(match self.overwrite {
            Overwrite::Allowed => self.draft_path.persist(&self.target),
            Overwrite::Never => self.draft_path.persist_noclobber(&self.target),
        }?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

impl io::Seek for AtomicFile {
    fn seek(&mut self, place: io::SeekFrom) -> io::Result<u64> {
        self.draft.seek(place)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stays_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.json");
        fs::write(&path, "old").unwrap();
        assert!(AtomicFile::create(&path, Overwrite::Never).is_err());

        let mut abandoned = AtomicFile::create(&path, Overwrite::Allowed).unwrap();
        abandoned.write_all(b"half").unwrap();
        drop(abandoned);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        let mut finished = AtomicFile::create(&path, Overwrite::Allowed).unwrap();
        finished.write_all(b"new").unwrap();
        finished.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_folder_that_takes_no_files_gives_the_bare_cause() {
        let error = AtomicFile::create(Path::new("/proc/out.json"), Overwrite::Never).err().unwrap();
        assert!(error.raw_os_error().is_some(), "{error}");
    }
}
