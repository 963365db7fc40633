//! Writes a draft: as a new folder, or over the files that it came from.

use super::{
    draft::{Change, Draft},
    error::{FixError, Result, refuse},
};
use crate::text::Overwrite;
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};
use tempfile::TempDir;
use walkdir::WalkDir;

/// These hold another tool's record of the source folder, which would be wrong for a copy.
const NEVER_COPIED: [&str; 2] = [".git", ".cache"];

/// Where a folder is or would be, with all links resolved.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(_), Some(parent), Some(name)) if parent.is_dir() => Ok(parent.canonicalize()?.join(name)),
        (Err(_), ..) => Err(io::Error::new(io::ErrorKind::NotFound, "its folder does not exist")),
        (found, ..) => found,
    }
}

fn is_in_hub_cache(folder: &Path) -> bool {
    let names = Vec::from_iter(folder.iter().map(|name| name.to_string_lossy()));
    names.windows(2).any(|two| two[0].starts_with("models--") && ["snapshots", "blobs"].contains(&&*two[1]))
}

/// Fails if a folder cannot be written at `path`, so that long work need not be done first. Returns its real place.
pub fn check_destination(path: &Path, overwrite: Overwrite) -> Result<PathBuf> {
    let target = resolved(path).map_err(FixError::io("write", path))?;
    let obstacle = match target.read_dir().map(|mut entries| entries.next().is_some()) {
        _ if is_in_hub_cache(&target) => "it is in the Hugging Face cache, which other programs trust",
        Ok(true) if overwrite == Overwrite::Never => "it exists and is not empty",
        Err(_) if target.symlink_metadata().is_ok() => "it exists and is not a folder",
        _ => return Ok(target),
    };
    refuse(format!("cannot write {}: {obstacle}", path.display()))
}

fn workspace_in(folder: &Path) -> Result<TempDir> {
    tempfile::Builder::new().prefix(".mergewalk-").tempdir_in(folder).map_err(FixError::io("write in", folder))
}

/// The paths of the files under `root`, relative to it.
fn files_under(root: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<BTreeSet<PathBuf>> {
    let relative = |entry: &walkdir::DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
    let mut files = BTreeSet::new();
    for entry in
        WalkDir::new(root).min_depth(1).follow_links(true).into_iter().filter_entry(|it| is_wanted(&relative(it)))
    {
        let entry = entry.or_else(|error| match error.path().unwrap_or(root) {
            path if path.is_symlink() => refuse(format!("{} is a link that leads nowhere; remove it", path.display())),
            path => {
                Err(FixError::io("read", path)(error.io_error().map_or(io::ErrorKind::Other, io::Error::kind).into()))
            }
        })?;
        files.extend(entry.file_type().is_file().then(|| relative(&entry)));
    }
    Ok(files)
}

impl Draft {
    /// Writes the whole model as the folder `path`. A folder that is there is replaced only if all its files are.
    pub fn write_copy(&self, path: &Path, overwrite: Overwrite, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        let target = check_destination(path, overwrite)?;
        let root = self.root.as_deref().map(|root| resolved(root).map_err(FixError::io("read", root))).transpose()?;
        if root.as_ref().is_some_and(|root| target.starts_with(root) || root.starts_with(&target)) {
            return refuse(format!("cannot write {}: it overlaps the model that it is made from", path.display()));
        }
        let is_unchanged = |file: &Path| {
            NEVER_COPIED.iter().all(|name| file != Path::new(name))
                && self.changes.keys().all(|changed| file != Path::new(changed))
        };
        let copied = root.as_ref().map(|root| files_under(root, &is_unchanged)).transpose()?.unwrap_or_default();
        if target.exists() {
            let is_replaced = |file: &&PathBuf| copied.contains(*file) || file.to_str().is_some_and(|it| self.has(it));
            if let Some(other) = files_under(&target, &|_| true)?.iter().find(|file| !is_replaced(file)) {
                return refuse(format!("cannot replace {}: its {} would be lost", path.display(), other.display()));
            }
        }

        let workspace = workspace_in(target.parent().unwrap_or(&target))?;
        let [new, old] = ["new", "old"].map(|name| workspace.path().join(name));
        fs::create_dir(&new).map_err(FixError::io("write", path))?;
        self.write_changes(&new, path, is_cancelled)?;
        // A hard link would be quicker, but saving the copy again from Python would then overwrite the source.
        for (root, file) in root.iter().flat_map(|root| copied.iter().map(move |file| (root, file))) {
            let copy = |out: &mut File| io::copy(&mut File::open(root.join(file))?, out).map(drop);
            create(&new.join(file), is_cancelled, copy).map_err(FixError::io("copy", &root.join(file)))?;
        }
        if let Some(root) = &root {
            let entries = WalkDir::new(&new).into_iter().flatten();
            for entry in entries {
                let source = root.join(entry.path().strip_prefix(&new).unwrap_or(entry.path()));
                inherit_permissions(&source, entry.path()).map_err(FixError::io("write", path))?;
            }
        }
        if target.exists() {
            fs::rename(&target, &old).map_err(FixError::io("replace", path))?;
        }
        fs::rename(&new, &target).inspect_err(|_| _ = fs::rename(&old, &target)).map_err(FixError::io("write", path))
    }

    /// Fails if the model's own files must not be changed.
    pub fn check_in_place(&self) -> Result<&Path> {
        let Some(root) = &self.root else { return refuse("the model has no folder") };
        let folders = self.changes.keys().filter_map(|file| root.join(file).parent()?.canonicalize().ok());
        if folders.chain(root.canonicalize()).any(|folder| is_in_hub_cache(&folder)) {
            return refuse("the model is in the Hugging Face cache, which other programs trust; write a copy instead");
        }
        Ok(root)
    }

    /// Replaces the changed files, and returns the names under which the originals are kept.
    pub fn write_in_place(&self, is_cancelled: &dyn Fn() -> bool) -> Result<Vec<String>> {
        let root = self.check_in_place()?;
        let workspace = workspace_in(root)?;
        self.write_changes(workspace.path(), root, is_cancelled)?;
        let mut kept = Vec::new();
        for (file, change) in &self.changes {
            if matches!(change, Change::Text { old, .. } if self.original(file)? != *old) {
                return refuse(format!("{file} has changed since it was read, so nothing was written"));
            }
        }
        for file in self.changes.keys().filter(|file| root.join(file).exists()) {
            let [path, draft] = [root, workspace.path()].map(|folder| folder.join(file));
            let mut names = (1..).map(|n| if n == 1 { format!("{file}.orig") } else { format!("{file}.{n}.orig") });
            let name = names.find(|name| root.join(name).symlink_metadata().is_err()).unwrap_or_default();
            // Not every file system has hard links.
            let keep = fs::hard_link(&path, root.join(&name)).or_else(|_| fs::copy(&path, root.join(&name)).map(drop));
            keep.and_then(|()| fs::set_permissions(draft, path.metadata()?.permissions()))
                .map_err(FixError::io("keep a copy of", &path))?;
            kept.push(name);
        }
        // Renaming replaces a link itself, and never the file that it points to.
        for file in self.changes.keys() {
            let path = root.join(file);
            let moved = path.parent().map_or(Ok(()), fs::create_dir_all);
            moved
                .and_then(|()| fs::rename(workspace.path().join(file), &path))
                .map_err(FixError::io("write", &path))?;
        }
        Ok(kept)
    }

    /// Errors name the file as it will be called, in `final_folder`.
    fn write_changes(&self, folder: &Path, final_folder: &Path, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        for (file, change) in &self.changes {
            let path = folder.join(file);
            let written = match change {
                Change::Text { new, .. } => create(&path, is_cancelled, |out| out.write_all(new.as_bytes())),
                Change::Weights(resized) => create(&path, is_cancelled, |out| {
                    let mut out = BufWriter::with_capacity(1 << 20, out);
                    resized.write(&mut out, is_cancelled).and_then(|()| out.flush())
                }),
                Change::LeftOut => Ok(()),
            };
            written.map_err(FixError::io("write", &final_folder.join(file)))?;
        }
        Ok(())
    }
}

/// A private model stays private. The owner may always change the copy.
fn inherit_permissions(source: &Path, copy: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if let Ok(source) = source.metadata() {
        use std::os::unix::fs::PermissionsExt;
        let owner = if source.is_dir() { 0o700 } else { 0o600 };
        fs::set_permissions(copy, fs::Permissions::from_mode(source.permissions().mode() & 0o777 | owner))?;
    }
    #[cfg(not(unix))]
    let _ = (source, copy);
    Ok(())
}

fn create(
    path: &Path,
    is_cancelled: &dyn Fn() -> bool,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create_new(path)?;
    fill(&mut file)?;
    file.sync_all()?;
    if is_cancelled() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}
