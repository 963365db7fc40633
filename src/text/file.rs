//! Files that are written whole or not at all.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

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
    draft: BufWriter<NamedTempFile>,
    target: PathBuf,
    overwrite: Overwrite,
}

impl AtomicFile {
    /// Starts a draft beside `path`.
    pub fn create(path: &Path, overwrite: Overwrite) -> io::Result<Self> {
        overwrite.check(path)?;
        // Through a link, as a plain write would go.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        if let Ok(existing) = fs::metadata(&target) {
            if !existing.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            #[cfg(unix)]
            builder.permissions(existing.permissions());
        }
        let draft = builder.prefix(".mergewalk-").tempfile_in(folder_of(&target))?;
        Ok(AtomicFile { draft: BufWriter::new(draft), target, overwrite })
    }

    /// Moves the finished draft into place.
    pub fn commit(self) -> io::Result<()> {
        let draft = self.draft.into_inner().map_err(io::IntoInnerError::into_error)?;
        draft.as_file().sync_all()?;
        match self.overwrite {
            Overwrite::Allowed => draft.persist(&self.target)?,
            Overwrite::Never => draft.persist_noclobber(&self.target)?,
        };
        Ok(())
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
}
