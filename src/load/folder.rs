//! Picks the file that best describes the tokenizer of a model folder.

use super::{formats::preference, source::broken_link};
use std::{
    fs, io,
    path::{Path, PathBuf},
};

pub(super) fn best_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut candidates = Vec::new();
    let mut broken = None;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // A GGUF projector has no vocabulary.
        let is_candidate = |name: &&str| !name.starts_with('.') && !name.starts_with("mmproj");
        let name = path.file_name().and_then(|name| name.to_str()).filter(is_candidate);
        match name.and_then(preference) {
            Some(preference) if path.is_file() => candidates.push((preference, path)),
            Some(_) => broken = broken.or_else(|| Some(format!("{}: {}", name?, broken_link(&path)?))),
            None => {}
        }
    }
    if let Some((_, best)) = candidates.into_iter().min() {
        return Ok(Some(best));
    }
    if let Some(why) = broken {
        return Err(io::Error::other(why));
    }
    // Diffusion pipelines and Meta's releases keep the tokenizer in these subfolders.
    let nested = ["tokenizer", "original"].map(|name| folder.join(name));
    nested.iter().find(|nested| nested.is_dir() && !nested.is_symlink()).map_or(Ok(None), |nested| best_file(nested))
}
